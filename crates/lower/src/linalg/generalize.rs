//! Spelling named ops out as `linalg.generic`.

use terrace_dialects::linalg::{Generic, Structured};
use terrace_ir::{Op, Read};
use terrace_rewrite::{Greedy, PassInfo, PatternSet, Rewriter, Rewritten, on_each_body};

pub(super) static PASS: PassInfo =
    PassInfo::new("linalg-generalize-named-ops", "Turn named linalg ops into linalg.generic", |_, _| {
        let mut patterns = PatternSet::default();
        super::add_for_structured(&mut patterns, "generalize", generalize);
        Ok(on_each_body(move |ir, scope| {
            Greedy::AS_UPSTREAM.apply(ir, scope, &patterns);
            Ok(())
        }))
    });

fn generalize(op: Op, rw: &mut Rewriter<'_>) -> Option<Rewritten> {
    if rw.is::<Generic>(op) {
        return None;
    }
    let named = Structured::read(rw, op);
    let generic = Generic::with_maps(rw, &named.inputs, &named.outputs, &named.maps, &named.iterators);
    rw.move_blocks(named.body, generic.body, None);
    Some(rw.replace(op, &generic.results))
}
