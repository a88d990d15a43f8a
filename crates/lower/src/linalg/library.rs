//! From structured ops on memrefs to calls of functions with a C interface.

use std::fmt::Write;
use std::sync::LazyLock;

use terrace_dialects::linalg::{self, Broadcast, Generic, Map, Reduce, Structured, Transpose};
use terrace_dialects::{func, memref};
use terrace_ir::{
    Attr, Body, Builder, DYNAMIC, FunctionType, MemRefType, Name, Op, Placement, Result, Strided, Type, Values, View,
    bail, ensure, function, smallvec,
};
use terrace_rewrite::{Conversion, ConversionSet, KeepTypes, Legality, PassInfo, convert, on_each_body};

pub(super) static PASS: PassInfo =
    PassInfo::new("convert-linalg-to-std", "Turn linalg ops on memrefs into library calls", |_, _| {
        let conversions = ConversionSet::new([&CONVERSIONS[..]]);
        Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)))
    });

static CONVERSIONS: LazyLock<[Conversion<KeepTypes>; Structured::KINDS.len()]> = LazyLock::new(|| {
    Structured::KINDS.map(|kind| Conversion {
        kind,
        apply: |op, _, cx| {
            let name = function_name(cx, op)?;
            call(cx, op, name)?;
            Ok(cx.replace(op, []))
        },
    })
});

fn legality(ir: &Body, op: Op) -> Legality {
    if *ir.kind(op).dialect() == linalg::DIALECT { Legality::Illegal } else { Legality::Legal }
}

/// The op's name and its operand types, as in `linalg_dot_viewsxf32_viewsxf32_viewf32`.
fn function_name(ir: &Body, op: Op) -> Result<Name> {
    if [Generic::KIND, Map::KIND, Reduce::KIND, Transpose::KIND, Broadcast::KIND].contains(&ir.kind(op)) {
        let given = ir.view::<Generic>(op).and_then(|generic| generic.library_call);
        return Ok(given.unwrap_or_else(|| Name::new("op_has_no_registered_library_name")));
    }
    let mut name = ir.kind(op).name.replace('.', "_");
    for ty in ir.operand_types(op) {
        name.push('_');
        mangle(ty, &mut name)?;
    }
    Ok(Name::new(name))
}

fn mangle(ty: Type, name: &mut String) -> Result {
    if let Some(memref) = ty.as_memref() {
        name.push_str("view");
        for &size in memref.shape {
            _ = if size == DYNAMIC { write!(name, "sx") } else { write!(name, "{size}x") };
        }
        mangle(memref.element, name)?;
        if let Some(space) = memref.space {
            let Some(number) = space.as_i64() else { bail!("the memory space {space} has no mangled name") };
            _ = write!(name, "as{number}");
        }
    } else if let Some(vector) = ty.as_vector() {
        _ = write!(name, "vector{}", vector.shape.iter().map(i64::to_string).collect::<Vec<_>>().join("x"));
        mangle(vector.element, name)?;
    } else {
        ensure!(ty.is_signless_int_or_index() || ty.is_float(), "'{ty}' has no mangled name");
        _ = write!(name, "{ty}");
    }
    Ok(())
}

/// The callee takes memrefs of any offset and strides.
fn parameter_type(ty: Type) -> Result<Type> {
    let Some(memref) = ty.as_memref() else { return Ok(ty) };
    ensure!(memref.strided().is_some(), "the layout of '{ty}' is not strided");
    let layout = Strided { offset: DYNAMIC, strides: smallvec![DYNAMIC; memref.rank()] }.to_attr();
    Ok(MemRefType { layout: Some(layout), ..memref }.to_type())
}

/// Calls `name` with the operands of `op`, and declares it if the module does not.
pub(super) fn call(b: &mut Builder<'_>, op: Op, name: Name) -> Result {
    ensure!(b.results(op).is_empty(), "only an op on memrefs can become a call");
    let types = b.operand_types(op).into_iter().map(parameter_type).collect::<Result<Vec<_>>>()?;
    let signature = FunctionType { inputs: &types, results: &[] };
    let declared = b.scope.lookup(b, op, name).map(|callee| function::signature(callee.ir, callee.op));
    let declared = declared.or_else(|| Some(b.requested_function_type(name)?.and_then(Type::as_function)));
    ensure!(
        declared.is_none_or(|declared| declared == Some(signature)),
        "'@{name}' is not a function of type '{}'",
        Type::function(&types, &[])
    );
    b.request_symbol(name, Placement::BeforeLast, |b| {
        let callee = func::func(b, name, signature).id;
        b.set_attr(callee, "sym_visibility", Some(Attr::string("private")));
        b.set_attr(callee, "llvm.emit_c_interface", Some(Attr::unit()));
    });
    let mut arguments = Values::from_slice(b.operands(op));
    for (argument, &ty) in arguments.iter_mut().zip(&types).filter(|(_, ty)| ty.is_memref()) {
        *argument = memref::cast(b, *argument, ty);
    }
    func::call(b, name, &arguments, &[]);
    Ok(())
}
