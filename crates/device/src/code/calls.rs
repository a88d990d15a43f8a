//! The ops that the host lowers to calls of its libraries: copies, `printf` and assertions.

use terrace_dialects::linalg::{self, Generic, IteratorType};
use terrace_dialects::llvm::{self, Linkage};
use terrace_dialects::{arith, cf, memref, scf};
use terrace_gpu::Printf;
use terrace_ir::{AffineMap, Body, Builder, Name, Placement, Point, Result, Scope, Type, Value, Values};

use super::refusal;
use crate::{DeviceKind, space};

const SPIRV_PRINTF: &str = "_Z18__spirv_ocl_printfPU3AS2Kcz";
/// What CUDA's driver links into any module.
pub(super) const BUILTINS: [&str; 2] = ["vprintf", "__assertfail"];

pub(super) fn replace(ir: &mut Body, scope: Scope<'_>, kind: DeviceKind) -> Result {
    for op in ir.pre_order(ir.root()) {
        let loc = ir.loc(op);
        let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
        if let Some(copy) = b.view::<memref::CopyOp>(op) {
            if b.operand_types(op).iter().any(|ty| ty.rank().is_none()) {
                return Err(refusal(b, op, "it copies only ranked memrefs"));
            }
            build_copy(b, copy.source, copy.target);
        } else if let Some(print) = b.view::<Printf>(op) {
            build_print(b, &print, kind)?;
        } else if let Some(assert) = b.view::<cf::Assert>(op) {
            if kind == DeviceKind::Spir {
                return Err(refusal(b, op, "a kernel in SPIR-V cannot stop the program"));
            }
            build_assert(b, assert);
        } else {
            continue;
        }
        b.erase_op(op);
    }
    Ok(())
}

/// A `linalg.generic` that sets each element of `target` to that of `source`, or to `source` if that is no memref.
pub(crate) fn build_copy(b: &mut Builder<'_>, source: Value, target: Value) -> Generic {
    let (rank, element) = (b.ty(target).rank().unwrap_or(0), b.ty(target).element_or_self());
    let inputs = Some(source).filter(|&source| b.ty(source).is_memref());
    let (maps, iterators) =
        (vec![AffineMap::identity(rank); 1 + inputs.iter().len()], vec![IteratorType::Parallel; rank]);
    let copy = Generic::with_maps(b, inputs.as_slice(), &[target], &maps, &iterators);
    b.fill(copy.body, &vec![element; maps.len()], |b, elements| {
        linalg::yield_(b, &[if inputs.is_some() { elements[0] } else { source }]);
    });
    copy
}

fn text(b: &mut Builder<'_>, bytes: &[u8], space: u32) -> Value {
    let name = b.request_new_symbol("text", Placement::Front, |b, name| {
        let global = llvm::global_string(b, name, Linkage::Internal, &[bytes, &[0]].concat());
        b.set(global, llvm::Global::ADDR_SPACE, space.into());
    });
    llvm::mlir_addressof(b, name, llvm::ptr_type(space))
}

fn generic_text(b: &mut Builder<'_>, bytes: &[u8]) -> Value {
    let global = text(b, bytes, space::GLOBAL);
    llvm::addrspacecast(b, global, llvm::ptr())
}

fn call(b: &mut Builder<'_>, name: &str, ty: Type, arguments: &[Value]) {
    let name = Name::new(name);
    b.request_symbol(name, Placement::Front, |b| _ = llvm::declare(b, name, ty));
    llvm::call_direct(b, name, ty, arguments);
}

/// `value` as C passes it to a variadic function.
fn promoted(b: &mut Builder<'_>, value: Value) -> Option<Value> {
    let ty = b.ty(value);
    Some(match ty {
        Type::INDEX => arith::index_cast(b, value, Type::I64),
        Type::I32 | Type::I64 | Type::F64 => value,
        Type::I1 => arith::extui(b, value, Type::I32),
        Type::I8 | Type::I16 => arith::extsi(b, value, Type::I32),
        Type::F16 | Type::BF16 | Type::F32 => arith::extf(b, value, Type::F64),
        _ => return None,
    })
}

/// `format` for OpenCL, whose `l` has 64 bits and which has no other such length.
fn for_opencl(format: &[u8]) -> Vec<u8> {
    let (mut converted, mut is_inside) = (Vec::with_capacity(format.len()), false);
    for &byte in format {
        let is_length = is_inside && b"lzjt".contains(&byte);
        if is_length && converted.last() == Some(&b'l') {
            continue;
        }
        converted.push(if is_length { b'l' } else { byte });
        is_inside = if is_inside { is_length || b"-+ #0123456789.h".contains(&byte) } else { byte == b'%' };
    }
    converted
}

fn build_print(b: &mut Builder<'_>, op: &Printf, kind: DeviceKind) -> Result {
    let mut values = Values::new();
    for &argument in &op.arguments {
        let value = promoted(b, argument);
        values.push(value.ok_or_else(|| refusal(b, op.id, format_args!("it cannot print a '{}'", b.ty(argument))))?);
    }
    if kind == DeviceKind::Spir {
        let format = text(b, &for_opencl(op.format.as_bytes()), space::CONSTANT);
        values.insert(0, format);
        call(b, SPIRV_PRINTF, llvm::func_type(Type::I32, &[llvm::ptr_type(space::CONSTANT)], true), &values);
        return Ok(());
    }
    let (format, record) = (generic_text(b, op.format.as_bytes()), llvm::struct_type(&b.types(&values)));
    let (_, entry) = terrace_lower::stack::frame_of(b, b.block()).expect("the op is in a function");
    let slot = b.at(b.start_of(entry), |b| {
        let one = llvm::int(b, Type::I32, 1);
        llvm::Alloca::build(b, one, record, Some(8), false, llvm::ptr()).result
    });
    for (index, value) in (0..).zip(values) {
        let field = llvm::gep(b, record, slot, &[0.into(), index.into()]);
        llvm::store(b, value, field);
    }
    call(b, "vprintf", llvm::func_type(Type::I32, &[llvm::ptr(); 2], false), &[format, slot]);
    Ok(())
}

fn build_assert(b: &mut Builder<'_>, op: cf::Assert) {
    let position = b.scope.context.file_position(b.loc);
    let function = b.symbol_name(b.root()).map_or(&[][..], Name::as_bytes);
    let fail = |b: &mut Builder<'_>| {
        let arguments = [
            generic_text(b, op.message.as_bytes()),
            generic_text(b, position.map_or(&[], |at| at.file.as_bytes())),
            llvm::int(b, Type::I32, position.map_or(0, |at| at.start.0.into())),
            generic_text(b, function),
            llvm::int(b, Type::I64, 1),
        ];
        let ty = llvm::func_type(llvm::void(), &b.types(&arguments), false);
        call(b, "__assertfail", ty, &arguments);
        []
    };
    scf::build_if_else(b, op.condition, &[], |_| [], fail);
}
