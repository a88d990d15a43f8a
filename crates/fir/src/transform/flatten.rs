//! From ops that take shapes and slices to those of `fircg`, which take integers.

use terrace_dialects::arith;
use terrace_ir::{Body, Builder, Op, Result, Scope};

use super::rewrite_each;
use crate::ops::{self as fir, Bounds};
use crate::{cg, types};

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// Keep what `fir.declare` says, for a debugger.
    pub keep_declarations: bool,
    /// Leave a `fir.embox` that has no shape to flatten, as upstream's pass does.
    pub keep_scalar_boxes: bool,
}

pub fn flatten(ir: &mut Body, scope: Scope<'_>, settings: Settings) -> Result {
    let wanted = |ir: &Body, op| {
        ir.is::<fir::Declare>(op)
            || ir.is::<fir::ArrayCoor>(op)
            || ir.is::<fir::Embox>(op)
            || ir.is::<fir::Rebox>(op)
            || ir.is::<fir::DummyScope>(op)
            || ir.is::<fir::UseStmt>(op)
    };
    rewrite_each(ir, scope, wanted, |b, op| flatten_op(b, op, settings))
}

fn flatten_op(b: &mut Builder<'_>, op: Op, settings: Settings) -> Result {
    let Some(&ty) = b.result_types(op).first() else {
        b.erase_op(op);
        return Ok(());
    };
    let result = if let Some(op) = b.view::<fir::ArrayCoor>(op) {
        let it = Bounds::of(b, op.shape, op.slice)?;
        cg::ext_array_coor(
            b,
            op.memref,
            &it.extents,
            &it.origins,
            &it.triples,
            &it.path,
            &op.indices,
            &op.typeparams,
            ty,
        )
    } else if let Some(op) = b.view::<fir::Rebox>(op) {
        let it = Bounds::of(b, op.shape, op.slice)?;
        cg::ext_rebox(b, op.source, &it.extents, &it.origins, &it.triples, &it.path, &it.substring, ty)
    } else if let Some(op) = b.view::<fir::Embox>(op) {
        let Bounds { mut extents, origins, triples, path, substring } = Bounds::of(b, op.shape, op.slice)?;
        if op.shape.or(op.slice).is_none() && settings.keep_scalar_boxes {
            let fixed =
                types::box_contents(ty).filter(|&data| !types::has_dynamic_size(data)).and_then(types::as_array);
            let Some(array) = fixed else { return Ok(()) };
            extents.extend(array.shape.iter().map(|&extent| arith::index(b, extent)));
        }
        let (lengths, source, allocator) = (&op.typeparams, op.source_box, op.allocator_idx);
        cg::ext_embox(b, op.memref, &extents, &origins, &triples, &path, &substring, lengths, source, allocator, ty)
    } else if let Some(op) = b.view::<fir::Declare>(op) {
        if settings.keep_declarations {
            let Bounds { extents, origins, .. } = Bounds::of(b, op.shape, None)?;
            let fir::Declare { memref, dummy_scope, storage, storage_offset: offset, uniq_name: name, .. } = op;
            cg::Declare::build(
                b,
                memref,
                &extents,
                &origins,
                &op.typeparams,
                dummy_scope,
                storage,
                offset,
                name,
                op.dummy_arg_no,
                ty,
            )
            .result
        } else if op.memref == op.result {
            // All that is left of a cycle in dead code.
            fir::undefined(b, ty)
        } else {
            fir::cast(b, op.memref, ty)
        }
    } else {
        fir::undefined(b, ty)
    };
    b.replace_op(op, &[result]);
    Ok(())
}

/// Erases the ops for which `may_go` holds and whose results nothing needs.
pub fn erase_unused(ir: &mut Body, may_go: impl Fn(&Body, Op) -> bool) {
    for op in ir.pre_order(ir.root()).into_iter().rev() {
        let is_plain = !ir.results(op).is_empty() && ir.regions(op).is_empty();
        if is_plain && ir.is_unused(op) && may_go(ir, op) {
            ir.erase_op(op);
        }
    }
}
