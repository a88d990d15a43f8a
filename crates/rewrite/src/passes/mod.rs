//! The passes that work on any dialect.

mod canonicalize;
mod cse;
mod hoist;
mod inline;
mod symbol_dce;

use crate::{
    Extension, Greedy, Pass, PassInfo, PatternSet, Stage, Step, erase_unreachable_blocks, on_each_body,
    reconcile_casts, to_standard,
};

pub use cse::eliminate_common_subexpressions;
pub use inline::{Calls, Inlined, Inlining, inline_selected};

pub static EXTENSION: Extension = Extension { passes: &[PASSES], steps: STEPS, ..Extension::EMPTY };

const STEPS: &[Step] = &[
    Step::new(
        Stage::Import,
        &Step::pass(
            "lower-outside-dialects",
            "Apply the lowering of each dialect that is not Terrace's own",
            &[Step::LEVEL],
        ),
        |_, _| Pass::new(to_standard::lower_all),
    ),
    Step {
        when: |options| options.level > 0,
        ..Step::new(Stage::Tensors, &canonicalize::PASS, |_, context| {
            let patterns = PatternSet::canonical(context);
            on_each_body(move |ir, scope| {
                Greedy { top_down: true, ..Greedy::default() }.apply(ir, scope, &patterns);
                Ok(())
            })
        })
    },
    Step {
        when: |options| options.level > 0,
        ..Step::new(Stage::Tensors, &cse::PASS, |_, _| {
            on_each_body(|ir, _| {
                eliminate_common_subexpressions(ir);
                Ok(())
            })
        })
    },
    Step::new(
        Stage::Tensors,
        &Step::pass("erase-unreachable-blocks", "Erase the blocks that no path reaches, which conversions skip", &[]),
        |_, _| {
            on_each_body(|ir, _| {
                erase_unreachable_blocks(ir, ir.root());
                Ok(())
            })
        },
    ),
];

pub const PASSES: &[&PassInfo] =
    &[&canonicalize::PASS, &cse::PASS, &hoist::PASS, &inline::PASS, &RECONCILE_CASTS, &symbol_dce::PASS];

static RECONCILE_CASTS: PassInfo =
    PassInfo::new("reconcile-unrealized-casts", "Remove unrealized conversion casts that cancel out", |_, _| {
        Ok(on_each_body(|ir, _| {
            reconcile_casts(ir);
            Ok(())
        })
        .keeping_symbols())
    });
