//! The passes that lower to the llvm dialect: `--convert-to-llvm`, and the frame of each dialect's own.

use terrace_ir::{Result, Type, bail, ensure, limits};
use terrace_rewrite::{ConversionSet, Pass, PassInfo, PassOption, PassOptions, convert, on_each_body_with};

use crate::llvm::{Conversions, LlvmTypes, dialect_conversions, legality};
use crate::stack;

pub const INDEX_BITWIDTH: PassOption =
    PassOption::new("index-bitwidth", "0", "The width of index; 0 takes it from the data layout");

/// A pass that applies `lists` and leaves other ops. Where `types.index` is not set by `options`, the data layout gives it.
pub fn partial_pass(lists: &[Conversions], types: LlvmTypes, options: Option<&PassOptions>) -> Result<Pass> {
    let width: u32 = options.map_or(Ok(0), |options| options.number(INDEX_BITWIDTH.name))?;
    ensure!(
        width <= limits::INTEGER_WIDTH,
        "the option 'index-bitwidth' is past the limit of {}",
        limits::INTEGER_WIDTH
    );
    let conversions = ConversionSet::new(lists.iter().copied().chain([stack::TO_LLVM]));
    let types = LlvmTypes { reuses_slots: true, ..types };
    Ok(on_each_body_with(
        move |ir, scope| {
            if width > 0 { LlvmTypes { index: Type::int(width), ..types } } else { types.with_layout(scope, ir) }
        },
        move |ir, scope, types| {
            stack::mark_slots_in_loops(ir, scope, |kind| conversions.handles(kind));
            convert(ir, scope, types, &conversions, &|ir, op| stack::legality(ir, op, legality))?;
            stack::reuse_slots(ir, scope, false);
            Ok(())
        },
    ))
}

pub(crate) static PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("filter-dialects", "", "The dialects to convert; all if empty"),
        PassOption::new("dynamic", "false", "Has no effect: the data layout is always followed"),
        PassOption::new("allow-pattern-rollback", "true", "Has no effect: no conversion is ever undone"),
    ],
    ..PassInfo::new("convert-to-llvm", "Convert every dialect that can be to the llvm dialect", |options, context| {
        let (all, wanted) = (dialect_conversions(context), options.list("filter-dialects"));
        if let Some(name) = wanted.iter().find(|&name| all.iter().all(|(known, _)| known != name)) {
            bail!("the dialect '{name}' has no conversion to llvm");
        }
        let lists: Vec<Conversions> = all
            .into_iter()
            .filter(|(name, _)| wanted.is_empty() || wanted.contains(name))
            .map(|(_, list)| list)
            .collect();
        partial_pass(&lists, LlvmTypes::default(), None)
    })
};
