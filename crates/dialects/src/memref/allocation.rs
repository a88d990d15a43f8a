//! Getting and releasing memory.

use terrace_ir::class::{AnyMemRef, AnyType, I64Attr, RankedMemRef};
use terrace_ir::{
    Draft, Parser, Printer, RegionStyle, Result, Traits, Type, Verifier, attr_classes, ensure, ops, type_classes,
};
use terrace_rewrite::{RegionBranch, Structure};

use super::{
    DIALECT, check_dynamic_sizes, check_identity_layout, check_same_element, check_same_space, fold_operand_casts,
    ranked_type,
};

attr_classes! {
    pub Alignment("a 64-bit integer that is a power of two") -> i64 {
        read: |attr| I64Attr::read(attr).filter(|&bytes| bytes > 0 && bytes.count_ones() == 1),
        make: I64Attr::make,
    }
}

type_classes! {
    pub LinearMemRef("a memref of rank 1") = |ty| ty.is_memref() && ty.rank() == Some(1);
}

ops! {
    /// `sizes` gives each `?` in the shape, and `symbols` each symbol in the layout.
    #[format("`(` $sizes `)` (`` `[` $symbols^ `]`)? attr-dict `:` type($result)")]
    struct Allocation {
        sizes: Vec<Operand<{ Type::INDEX }>>,
        symbols: Vec<Operand<{ Type::INDEX }>>,
        #[build]
        alignment: Option<Prop<Alignment>>,
        #[allocate]
        result: Def<RankedMemRef>,
    }

    /// Allocates on the heap.
    ///
    ///     %m = memref.alloc(%n) {alignment = 64} : memref<8x?xf32>
    #[op("memref.alloc", verify = verify_allocation, names = |op, namer| namer.set(op.result, "alloc"))]
    struct Alloc(Allocation);

    /// Allocates on the stack, until the nearest allocation scope ends.
    ///
    ///     func.func @scratch(%n: index) {
    ///       %m = memref.alloca(%n) : memref<?xf32>
    ///       return
    ///     }
    #[op("memref.alloca", verify = verify_alloca, names = |op, namer| namer.set(op.result, "alloca"))]
    struct Alloca(Allocation);

    /// Resizes a buffer, keeping the elements that fit. The source must not be used afterwards.
    ///
    ///     %r = memref.realloc %m(%n) : memref<64xf32> to memref<?xf32>
    #[op("memref.realloc", verify = verify_realloc)]
    #[format("$source (`(` $size^ `)`)? attr-dict `:` type($source) `to` type($result)")]
    struct Realloc {
        #[free]
        source: Operand<LinearMemRef>,
        size: Option<Operand<{ Type::INDEX }>>,
        alignment: Option<Prop<Alignment>>,
        #[allocate]
        result: Def<LinearMemRef>,
    }

    /// Frees what `memref.alloc` gave.
    ///
    ///     memref.dealloc %m : memref<8x?xf32>
    #[op("memref.dealloc", fold = fold_operand_casts)]
    #[format("$memref attr-dict `:` type($memref)")]
    struct Dealloc {
        #[free]
        memref: Operand<AnyMemRef>,
    }

    /// Runs its body, and then frees what that allocated on the stack.
    ///
    ///     %r = memref.alloca_scope -> (f32) {
    ///       %m = memref.alloca() : memref<f32>
    ///       %x = memref.load %m[] : memref<f32>
    ///       memref.alloca_scope.return %x : f32
    ///     }
    #[op("memref.alloca_scope", traits(AllocationScope, RecursiveEffects, NoRegionArguments))]
    #[op(terminator = AllocaScopeReturn, parse = parse_scope, print = print_scope, verify_regions = verify_scope)]
    #[op(implements(RegionBranch::new(Structure::Choice)))]
    struct AllocaScope {
        results: Vec<Def<AnyType>>,
        #[blocks(1)]
        body: Region,
    }

    /// Gives the results of a `memref.alloca_scope`.
    ///
    ///     %r = memref.alloca_scope -> (f32) {
    ///       memref.alloca_scope.return %x : f32
    ///     }
    #[op("memref.alloca_scope.return", traits(Pure, Terminator, ReturnLike), parent(AllocaScope))]
    #[format("attr-dict ($values^ `:` type($values))?")]
    struct AllocaScopeReturn {
        values: Vec<Operand<AnyType>>,
    }
}

fn verify_allocation(op: Allocation, v: &Verifier<'_>) -> Result {
    check_dynamic_sizes(v.ty(op.result), &op.sizes)?;
    let ty = ranked_type(v, op.result);
    let (found, expected) = (op.symbols.len(), ty.layout.map_or(0, |_| ty.layout_map().symbols()));
    ensure!(found == expected, "has {found} symbol operands, but its layout has {expected} symbols");
    Ok(())
}

fn verify_alloca(op: Allocation, v: &Verifier<'_>) -> Result {
    let has_scope = v.scope.ancestors(v.ir, op.id).any(|at| at.ir.kind(at.op).has(Traits::AllocationScope));
    ensure!(has_scope, "must be inside an allocation scope, such as a function");
    verify_allocation(op, v)
}

fn verify_realloc(op: Realloc, v: &Verifier<'_>) -> Result {
    let (source, result) = (v.ty(op.source), v.ty(op.result));
    check_identity_layout(source)?;
    check_identity_layout(result)?;
    check_same_space(source, result)?;
    check_same_element(source, result)?;
    check_dynamic_sizes(result, op.size.as_slice())
}

fn verify_scope(op: AllocaScope, v: &Verifier<'_>) -> Result {
    let returned = v.entry(op.body).and_then(|block| v.last_op(block)).map(|last| v.operand_types(last));
    ensure!(returned == Some(v.types(&op.results)), "has results of other types than those its body returns");
    Ok(())
}

fn parse_scope(p: &mut Parser<'_>, draft: &mut Draft) -> Result {
    draft.add_types(AllocaScope::RESULTS, &p.optional_arrow_types()?);
    let body = p.region(&[])?;
    p.complete_region(body, draft.kind, draft.loc);
    draft.add_region(AllocaScope::BODY, body);
    p.attr_dict(draft)
}

fn print_scope(op: AllocaScope, p: &mut Printer<'_>) {
    // Upstream prints two spaces after the name.
    p.put("  ");
    if !op.results.is_empty() {
        p.put("-> (");
        p.types_of(&op.results);
        p.put(") ");
    }
    p.region(op.body, RegionStyle::NO_ARGUMENTS.with_terminator(!op.results.is_empty()));
    p.attr_dict(op.id, &[]);
}
