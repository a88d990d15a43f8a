//! Printing a vector by loops over its elements.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::scf;
use terrace_dialects::vector::{self, Dim, PrintOp, Punctuation, dims, extract_at, extract_mixed};
use terrace_ir::{Builder, Type, TypeKind, Value, Values};
use terrace_rewrite::{Pattern, Rewriter, Rewritten, patterns};

pub const PATTERNS: &[Pattern] = patterns![print];

/// Back ends handle vectors of integers of odd widths poorly, so those are widened to a power of two.
fn widened(b: &mut Builder<'_>, source: Value) -> Value {
    let ty = b.ty(source);
    let TypeKind::Integer { width, signedness } = *ty.element_or_self().kind() else { return source };
    let wide = width.max(8).next_power_of_two();
    let mut value = vector::bitcast(b, source, ty.with_element(Type::int(width)));
    if wide != width {
        let extend = if width == 1 || ty.element_or_self().is_unsigned() { arith::extui } else { arith::extsi };
        value = extend(b, value, ty.with_element(Type::int(wide)));
    }
    vector::bitcast(b, value, ty.with_element(Type::new(TypeKind::Integer { width: wide, signedness })))
}

fn print(op: PrintOp, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    let ty = rw.ty(op.source?);
    let vector = ty.as_vector().filter(|vector| !vector.is_scalable() || vector.rank() == 1)?;
    let count = vector.shape.iter().try_fold(1_i64, |count, &size| count.checked_mul(size))?;
    let mut flat = widened(rw, op.source?);
    if vector.rank() > 1 {
        let flat_type = Type::vector(&[count], rw.ty(flat).element_or_self());
        flat = vector::shape_cast(rw, flat, flat_type);
    }
    let (dims, outside) = (if vector.rank() == 0 { [Dim::UNIT][..].into() } else { dims(ty) }, rw.point);
    let ivs: Values = dims.iter().map(|&dim| enter_list(rw, dim)).collect();
    let (mut stride, mut place) = (1, None);
    for (dim, &iv) in dims.iter().zip(&ivs).rev() {
        let step = arith::index(rw, stride);
        let offset = arith::muli(rw, step, iv);
        place = Some(place.map_or(offset, |place| arith::addi(rw, place, offset)));
        stride *= dim.size;
    }
    let element =
        if vector.rank() == 0 { extract_at(rw, flat, &[]) } else { extract_mixed(rw, flat, &[place?.into()]) };
    vector::print(rw, Some(element), Punctuation::None);
    rw.point = outside;
    vector::print(rw, None, op.punctuation);
    Some(rw.erase(op))
}

/// Builds a loop that prints the brackets and commas of a list, and goes to where it prints an item.
fn enter_list(b: &mut Builder<'_>, dim: Dim) -> Value {
    let [zero, mut count, one] = [0, dim.size, 1].map(|number| arith::index(b, number));
    if dim.scalable {
        let scale = vector::vscale(b);
        count = arith::muli(b, count, scale);
    }
    let last = arith::subi(b, count, one);
    vector::print(b, None, Punctuation::Open);
    let items = scf::build_for(b, [zero, count, one], &[], |b, iv, _| {
        let has_next = arith::cmpi(b, IntPredicate::Ult, iv, last);
        scf::build_if(b, has_next, |b| _ = vector::print(b, None, Punctuation::Comma));
        []
    });
    vector::print(b, None, Punctuation::Close);
    b.point = b.start_of(scf::block(b, items.body));
    b.entry_args(items.body)[0]
}
