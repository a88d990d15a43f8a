//! The reductions that Terrace computes itself, since a common library gets them wrong.

use terrace_dialects::llvm::{self, IntPredicate, Linkage};
use terrace_ir::{Builder, Name, Placement, Point, Type, Value};

use crate::Reduction;
use crate::abi::Datatype;

/// Builds what a reduction makes of two elements.
type Combine = fn(&mut Builder<'_>, Value, Value) -> Value;

/// How to combine two elements, if the predefined `reduction` cannot be trusted with `datatype`.
///
/// The choice holds for every ABI, since a program may run on another library than it was built with.
fn combiner(datatype: Datatype, reduction: Reduction) -> Option<Combine> {
    use Datatype::*;
    let combine: Combine = match (datatype, reduction) {
        // MPICH 4.0 compares these as signed.
        (UInt8 | UInt16 | UInt32 | UInt64, Reduction::Max) => |b, x, y| llvm::intr_umax(b, x, y),
        (UInt8 | UInt16 | UInt32 | UInt64, Reduction::Min) => |b, x, y| llvm::intr_umin(b, x, y),
        // Open MPI 4.1 saturates these where it uses AVX.
        (Int8 | Int16 | UInt8 | UInt16, Reduction::Sum) => |b, x, y| llvm::add(b, x, y),
        // Both libraries keep or lose a NaN by its rank and its place in the buffer.
        (Float | Double, Reduction::Max) => |b, x, y| llvm::intr_maximum(b, x, y),
        (Float | Double, Reduction::Min) => |b, x, y| llvm::intr_minimum(b, x, y),
        _ => return None,
    };
    Some(combine)
}

/// The address of an `MPI_User_function` for `reduction`, if one is needed. `element` is the llvm type of `datatype`.
pub(super) fn user_function(
    b: &mut Builder<'_>,
    datatype: Datatype,
    reduction: Reduction,
    element: Type,
) -> Option<Value> {
    let combine = combiner(datatype, reduction)?;
    let name = Name::new(format!("terrace.mpi.{}.{element}", reduction.keyword()));
    let ty = llvm::func_type(llvm::void(), &[llvm::ptr(); 4], false);
    b.request_declaration(name, ty, Placement::Back, move |b, name, ty| define(b, name, ty, element, combine));
    Some(llvm::mlir_addressof(b, name, llvm::ptr()))
}

/// Builds `void name(T *in, T *inout, int *length, MPI_Datatype *)`.
fn define(b: &mut Builder<'_>, name: Name, ty: Type, element: Type, combine: Combine) {
    let parameters = [llvm::ptr(); 4];
    let function = llvm::declare(b, name, ty);
    b.set(function.id, llvm::Func::LINKAGE, Linkage::Internal);
    b.fill(function.body, &parameters, |b, arguments| {
        let header = b.append_block(function.body, &[Type::I64]);
        let (body, exit) = (b.append_block(function.body, &[]), b.append_block(function.body, &[]));
        let length = llvm::load(b, arguments[2], Type::I32);
        let (length, zero) = (llvm::sext(b, length, Type::I64), llvm::int(b, Type::I64, 0));
        llvm::br(b, header, &[zero]);

        b.point = Point::End(header);
        let index = b.args(header)[0];
        let has_more = llvm::icmp(b, IntPredicate::Slt, index, length);
        llvm::cond_br(b, has_more, body, &[], exit, &[]);

        b.point = Point::End(body);
        let [from, to] = [0, 1].map(|buffer| llvm::gep(b, element, arguments[buffer], &[index.into()]));
        let (incoming, total) = (llvm::load(b, from, element), llvm::load(b, to, element));
        let combined = combine(b, incoming, total);
        llvm::store(b, combined, to);
        let one = llvm::int(b, Type::I64, 1);
        let next = llvm::add(b, index, one);
        llvm::br(b, header, &[next]);

        b.point = Point::End(exit);
        llvm::return_(b, None);
    });
}
