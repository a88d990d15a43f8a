//! Facts about every op of a kind.

bitflags::bitflags! {
    /// Facts about every op of a kind. They are spelt as `traits(...)` lists them.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Traits: u32 {
        /// Touches no memory, so it may be removed when unused.
        const NoEffect = 1 << 0;
        /// May run where the program would not have run it.
        const Speculatable = 1 << 1;
        /// Both of those.
        const Pure = Self::NoEffect.bits() | Self::Speculatable.bits();
        /// Has the effects of the ops inside it, and those that its fields declare.
        const RecursiveEffects = 1 << 2;
        /// Ends a block.
        const Terminator = 1 << 3;
        /// A terminator that hands its operands to the parent op.
        const ReturnLike = 1 << 4;
        /// Its operands may be reordered. Folding puts constants last.
        const Commutative = 1 << 5;
        /// `f(f(x))` and `f(x, x)` fold.
        const Idempotent = 1 << 6;
        /// `f(f(x))` folds to `x`.
        const Involution = 1 << 7;
        /// Applies to each element; operands that are not scalars have the results' shape.
        const Elementwise = 1 << 8;
        /// Its operands and results have compatible shapes.
        const SameOperandsAndResultShape = 1 << 9;
        /// Folds away when it does not change the type.
        const Cast = 1 << 10;
        /// Its regions use no value from outside. Without operands or results, it owns its arena.
        const IsolatedFromAbove = 1 << 11;
        /// Each region has at most one block.
        const SingleBlock = 1 << 12;
        /// Its blocks need no terminator.
        const NoTerminator = 1 << 13;
        /// Its regions have no arguments.
        const NoRegionArguments = 1 << 14;
        /// Values in its regions may be used before they are defined.
        const GraphRegions = 1 << 15;
        /// Defines the name in its `sym_name` property.
        const Symbol = 1 << 16;
        /// The symbols directly inside it have distinct names, and are looked up there.
        const SymbolTable = 1 << 17;
        /// Has the properties `function_type`, `arg_attrs` and `res_attrs`, and a body.
        const Function = 1 << 18;
        /// Stack allocations inside it are freed when it ends.
        const AllocationScope = 1 << 19;
        /// Values defined directly inside it are symbols to the affine dialect.
        const AffineScope = 1 << 20;
        /// Nothing is known about it.
        #[doc(hidden)]
        const Unregistered = 1 << 21;
    }
}
