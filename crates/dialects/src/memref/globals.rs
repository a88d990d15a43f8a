//! Buffers that last as long as the program.

use terrace_ir::class::{AnyAttr, FlatSymbol, StringAttr, SymbolName};
use terrace_ir::{Attr, Directive, Result, Type, Verifier, attr_classes, bail, ensure, ops, type_classes};
use terrace_rewrite::GlobalAddress;

use super::{Alignment, DIALECT};

fn is_static_memref(ty: Type) -> bool {
    ty.is_memref() && ty.has_static_shape()
}

type_classes! {
    pub StaticMemRef("a memref of static shape") = is_static_memref;
}

attr_classes! {
    pub StaticMemRefAttr("the type of a memref of static shape") -> Type {
        read: |attr| attr.as_type().filter(|&ty| is_static_memref(ty)),
        make: Attr::of_type,
    }
}

ops! {
    /// A named buffer. It is defined elsewhere if it has no initial value; a unit value leaves it uninitialised.
    ///
    ///     memref.global "private" constant @table : memref<2xi32> = dense<[1, 4]>
    ///     memref.global @scratch : memref<64xf32> = uninitialized {alignment = 64}
    #[op("memref.global", traits(Symbol), verify = verify_global)]
    #[format("($sym_visibility^)? (`constant` $constant^)? $sym_name `:` custom<TypeAndValue>($ty, $initial_value) attr-dict")]
    struct Global {
        sym_name: Prop<SymbolName>,
        sym_visibility: Option<Prop<StringAttr>>,
        #[name("type")]
        ty: Prop<StaticMemRefAttr>,
        initial_value: Option<Prop<AnyAttr>>,
        constant: Flag,
        alignment: Option<Prop<Alignment>>,
    }

    /// The buffer of a `memref.global`.
    ///
    ///     memref.global @counts : memref<2xi32>
    ///     %m = memref.get_global @counts : memref<2xi32>
    #[op("memref.get_global", traits(Pure), verify_symbols = verify_get_global)]
    #[op(implements(GlobalAddress(|ir, op| <GetGlobal as terrace_ir::Read>::read(ir, op).name)))]
    #[format("$name `:` type($result) attr-dict")]
    struct GetGlobal {
        name: Prop<FlatSymbol>,
        result: Def<StaticMemRef>,
    }
}

const TYPE_AND_VALUE: Directive = Directive {
    parse: |p, draft, _| {
        let ty = p.ty()?;
        let Some(memref) = ty.as_memref().filter(|_| ty.has_static_shape()) else {
            bail!("needs a memref of static shape, not '{ty}'")
        };
        draft.set(Global::TY, ty);
        if p.eat("=") {
            let tensor = Type::tensor(memref.shape, memref.element);
            let value = if p.eat("uninitialized") { Attr::unit() } else { p.attr_of_type(tensor)? };
            draft.set(Global::INITIAL_VALUE, value);
        }
        Ok(())
    },
    print: |op, p, _| {
        let Some(op) = p.ir.view::<Global>(op) else { return };
        p.put(op.ty);
        match op.initial_value {
            Some(elements) if elements.is_elements() => {
                p.put(" = ");
                p.attr_without_type(elements);
            }
            Some(_) => p.put(" = uninitialized"),
            None => {}
        }
    },
};

fn verify_global(op: Global, _: &Verifier<'_>) -> Result {
    let Some(value) = op.initial_value.filter(|&value| value != Attr::unit()) else { return Ok(()) };
    let Some(ty) = value.ty().filter(|_| value.is_elements()) else {
        bail!("needs elements, or 'uninitialized', as its initial value")
    };
    ensure!(
        ty.element() == op.ty.element() && ty.shape() == op.ty.shape(),
        "has an initial value of type '{ty}', which does not fit '{}'",
        op.ty
    );
    Ok(())
}

fn verify_get_global(op: GetGlobal, v: &Verifier<'_>) -> Result {
    let Some(global) = v.lookup(op, op.name).and_then(|symbol| symbol.view::<Global>()) else {
        bail!("refers to '{}', which is not a 'memref.global'", op.name)
    };
    ensure!(global.ty == v.ty(op.result), "gives '{}', but '{}' is a '{}'", v.ty(op.result), op.name, global.ty);
    Ok(())
}
