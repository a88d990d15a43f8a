//! Which folds and patterns a set of functions never makes use of.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use terrace_ir::{Builder, Dialect, Loc, Point};
use terrace_rewrite::{Canonicalize, Greedy, PatternSet};

use crate::refinement::parse;

pub struct Coverage {
    /// The names of those that have not fired yet.
    idle: Arc<Mutex<BTreeSet<String>>>,
    /// The dialects' patterns, each of which strikes its name out when it applies.
    patterns: PatternSet,
}

impl Coverage {
    pub fn of(dialects: &[&'static Dialect]) -> Coverage {
        let (idle, mut patterns) = (Arc::new(Mutex::new(BTreeSet::new())), PatternSet::default());
        for dialect in dialects {
            let folding = dialect.ops.iter().copied().flatten().filter(|kind| kind.fold.is_some());
            idle.lock().unwrap().extend(folding.map(|kind| format!("the fold of {kind}")));
            for &pattern in dialect.interface::<Canonicalize>().into_iter().flat_map(|it| it.0).copied().flatten() {
                let (name, idle) = (format!("{} on {}", pattern.name, pattern.kind), Arc::clone(&idle));
                idle.lock().unwrap().insert(name.clone());
                patterns.add_closure(pattern.name, pattern.kind, move |op, rw| {
                    let rewritten = (pattern.apply)(op, rw)?;
                    idle.lock().unwrap().remove(&name);
                    Some(rewritten)
                });
            }
        }
        Coverage { idle, patterns }
    }

    pub fn add(&self, functions: &[String]) {
        let edited = parse(functions).edit(|ir, scope| {
            for op in ir.post_order(ir.root()) {
                let kind = ir.kind(op);
                if kind.fold.is_some() && Builder::new(ir, scope, Point::Before(op), Loc::UNKNOWN).fold(op).is_some() {
                    self.idle.lock().unwrap().remove(&format!("the fold of {kind}"));
                }
            }
            Greedy { top_down: true, ..Greedy::default() }.apply(ir, scope, &self.patterns);
            Ok(())
        });
        edited.unwrap();
    }

    pub fn idle(&self) -> Vec<String> {
        self.idle.lock().unwrap().iter().cloned().collect()
    }
}
