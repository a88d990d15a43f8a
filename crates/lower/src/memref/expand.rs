//! `--memref-expand`: a reshape to a static rank becomes a `memref.reinterpret_cast`.

use terrace_dialects::arith;
use terrace_dialects::memref::{self, ReinterpretCast, Reshape};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_ir::{Body, Builder, Context, DYNAMIC, Result, Type, Value, bail, smallvec};
use terrace_rewrite::{
    Conversion, ConversionSet, KeepTypes, Legality, Lowering, Pass, PassInfo, PassOptions, Rewritten, conversions,
    convert, on_each_body,
};

pub(super) static PASS: PassInfo =
    PassInfo::new("memref-expand", "Turn reshapes to a static rank into reinterpreting casts", create);

fn create(_: &PassOptions, _: &Context) -> Result<Pass> {
    const CONVERSIONS: &[Conversion<KeepTypes>] = conversions![expand_reshape];
    let conversions = ConversionSet::new([CONVERSIONS]);
    let legality = |ir: &Body, op| match ir.view::<Reshape>(op) {
        Some(reshape) if ir.ty(reshape.result).rank().is_some() => Legality::Illegal,
        _ if [&arith::DIALECT, &memref::DIALECT].contains(&ir.kind(op).dialect()) => Legality::Legal,
        _ => Legality::Unknown,
    };
    Ok(on_each_body(move |ir, scope| convert(ir, scope, &KeepTypes, &conversions, &legality)))
}

fn load_size(b: &mut Builder<'_>, shape: Value, dim: usize) -> Value {
    let index = arith::index(b, dim as i64);
    let size = memref::load(b, shape, &[index]);
    if b.ty(size) == Type::INDEX { size } else { arith::index_cast(b, size, Type::INDEX) }
}

fn expand_reshape(op: Reshape, new: Reshape, cx: &mut Lowering<'_, KeepTypes>) -> Result<Rewritten> {
    let ty = cx.ty(op.result);
    let Some(shape) = ty.shape() else { bail!("the result has no rank") };
    let (mut sizes, mut strides, mut stride) = (MixedList::new(), MixedList::new(), Mixed::Static(1));
    for (dim, &known) in shape.iter().enumerate().rev() {
        let size = if known == DYNAMIC { load_size(cx, new.shape, dim) } else { arith::index(cx, known) };
        sizes.push(if known == DYNAMIC { size.into() } else { known.into() });
        strides.push(stride);
        stride = match stride {
            _ if dim == 0 => break,
            Mixed::Static(inner) if known != DYNAMIC && inner.checked_mul(known).is_some() => (inner * known).into(),
            inner => {
                let inner = inner.to_value(cx);
                arith::muli(cx, inner, size).into()
            }
        };
    }
    sizes.reverse();
    strides.reverse();
    let window = Window { offsets: smallvec![Mixed::Static(0)], sizes, strides };
    let reinterpreted = ReinterpretCast::with_window(cx, new.source, &window, ty);
    Ok(cx.replace(op, reinterpreted))
}
