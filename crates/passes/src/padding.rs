//! `convert-tensor-to-linalg`: padding as a fill and an insertion.

use terrace_dialects::arith;
use terrace_dialects::linalg::{self, Fill};
use terrace_dialects::mixed::{Mixed, MixedList};
use terrace_dialects::shaping::Window;
use terrace_dialects::tensor::{self, Pad};
use terrace_ir::{Body, Builder, DYNAMIC, Mapping, Point, Value, Values, smallvec};
use terrace_rewrite::{PassInfo, on_each_body};

pub static PASS: PassInfo =
    PassInfo::new("convert-tensor-to-linalg", "Turn tensor.pad into a fill and an insertion", |_, _| {
        Ok(on_each_body(|ir, scope| {
            for op in ir.post_order(ir.root()) {
                if let Some(pad) = ir.view::<Pad>(op) {
                    let loc = ir.loc(op);
                    let padded = decompose(&mut Builder::new(ir, scope, Point::Before(op), loc), &pad);
                    ir.replace_op(op, &[padded]);
                }
            }
            Ok(())
        }))
    });

/// What the body yields, if that is the same for every element.
fn uniform_filler(ir: &Body, pad: &Pad) -> Option<Value> {
    let filler = ir.operands(ir.terminator(ir.entry(pad.body)?)?)[0];
    (ir.is_defined_outside(filler, pad.id) || ir.constant(filler).is_some()).then_some(filler)
}

fn decompose(b: &mut Builder<'_>, pad: &Pad) -> Value {
    let (ty, margins, mut dynamic) = (b.ty(pad.result), pad.margins(), Values::new());
    let margins = margins.map(|side| side.into_iter().map(|margin| margin.folded(b)).collect::<MixedList>());
    let shape = ty.shape().unwrap_or_default();
    for dim in (0..shape.len()).filter(|&dim| shape[dim] == DYNAMIC) {
        let mut size = linalg::size_of(b, pad.source, dim).to_value(b);
        for side in &margins {
            let margin = side[dim].to_value(b);
            let sum = arith::addi(b, size, margin);
            size = b.folded(sum);
        }
        dynamic.push(size);
    }
    let (empty, mapping) = (tensor::empty(b, &dynamic, ty), &mut Mapping::default());
    let filled = if let Some(mut filler) = uniform_filler(b, pad) {
        if let Some(constant) = b.def_op(filler).filter(|_| !b.is_defined_outside(filler, pad.id)) {
            let copy = b.copy(constant, mapping);
            filler = b.result(copy);
        }
        Fill::of(b, filler, empty)
    } else {
        let generate = tensor::Generate::build(b, &dynamic, ty);
        b.clone_region(pad.body, generate.body, None, mapping);
        generate.result
    };
    let sizes: MixedList = (0..shape.len()).map(|dim| linalg::size_of(b, pad.source, dim)).collect();
    let ([offsets, _], strides) = (margins, smallvec![Mixed::Static(1); shape.len()]);
    tensor::InsertSlice::with_window(b, pad.source, filled, &Window { offsets, sizes, strides }).result
}
