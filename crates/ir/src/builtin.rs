//! The `builtin` dialect's ops.

use crate::class::{AnyType, StringAttr, SymbolName};
use crate::{Body, Dialect, Folded, Folder, Result, Verifier, ensure, ops};

pub static DIALECT: Dialect = Dialect { ops: &[OPS], ..Dialect::named("builtin") };

ops! {
    /// A container of functions and other symbols.
    ///
    ///     module @library {
    ///     }
    #[op("builtin.module", traits(IsolatedFromAbove, SymbolTable, Symbol, AffineScope))]
    #[op(traits(SingleBlock, NoTerminator, NoRegionArguments, GraphRegions))]
    #[op(default_dialect = "builtin", verify = verify_module)]
    #[format("($sym_name^)? attr-dict-with-keyword $body")]
    struct Module {
        sym_name: Option<Prop<SymbolName>>,
        sym_visibility: Option<Prop<StringAttr>>,
        #[blocks(1)]
        body: Region,
    }

    /// Stands between two type systems while a conversion is only partly done.
    ///
    ///     %r = builtin.unrealized_conversion_cast %a : index to i64
    #[op("builtin.unrealized_conversion_cast", traits(Pure), fold = fold_cast, verify = verify_cast)]
    #[format("($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict")]
    struct UnrealizedCast {
        inputs: Vec<Operand<AnyType>>,
        outputs: Vec<Def<AnyType>>,
    }
}

fn verify_module(op: Module, v: &Verifier<'_>) -> Result {
    for (name, _) in v.attrs(op.id).entries() {
        ensure!(
            name.as_str().contains('.'),
            "can only contain attributes with dialect-prefixed names, found: '{name}'"
        );
    }
    Ok(())
}

fn verify_cast(op: UnrealizedCast, _: &Verifier<'_>) -> Result {
    ensure!(!op.outputs.is_empty(), "expected at least one result for cast operation");
    Ok(())
}

impl UnrealizedCast {
    /// The cast whose results are exactly this one's inputs.
    pub fn feeder(&self, ir: &Body) -> Option<UnrealizedCast> {
        ir.producer::<UnrealizedCast>(*self.inputs.first()?).filter(|feeder| feeder.outputs == self.inputs)
    }
}

fn fold_cast(op: UnrealizedCast, f: &mut Folder<'_>) -> Option<Folded> {
    let wanted = f.types(&op.outputs);
    let candidates = [Some(op.inputs.clone()), op.feeder(f).map(|feeder| feeder.inputs)];
    candidates.into_iter().flatten().find(|values| f.types(values) == wanted).map(Folded::from_iter)
}
