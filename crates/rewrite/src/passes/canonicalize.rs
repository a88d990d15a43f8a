use terrace_ir::{Context, Result, ensure};

use crate::{Greedy, Pass, PassInfo, PassOption, PassOptions, PatternSet, RegionSimplification, on_each_body};

pub(super) static PASS: PassInfo = PassInfo {
    options: &[
        PassOption::new("top-down", "true", "Visit ops first to last"),
        PassOption::new(
            "region-simplify",
            "normal",
            "How far to simplify control flow: disabled, normal or aggressive",
        ),
        PassOption::new("max-iterations", "10", "Most sweeps over a function; -1 for no limit"),
        PassOption::new("max-num-rewrites", "-1", "Most rewrites in one sweep; -1 for no limit"),
        PassOption::new("test-convergence", "false", "Fail if the sweeps do not reach a fixed point"),
        PassOption::new("disable-patterns", "", "Names of patterns to leave out"),
        PassOption::new("enable-patterns", "", "Names of the only patterns to apply"),
    ],
    ..PassInfo::new("canonicalize", "Fold ops, remove dead code and apply each dialect's simplifications", create)
};

fn create(options: &PassOptions, context: &Context) -> Result<Pass> {
    let limit = |name| options.number::<i64>(name).map(|limit| limit.try_into().unwrap_or(usize::MAX));
    let levels = [
        ("disabled", RegionSimplification::Disabled),
        ("normal", RegionSimplification::Normal),
        ("aggressive", RegionSimplification::Aggressive),
    ];
    let greedy = Greedy {
        top_down: options.flag("top-down")?,
        regions: options.choice("region-simplify", &levels)?,
        max_iterations: limit("max-iterations")?,
        max_rewrites: limit("max-num-rewrites")?,
    };
    let must_converge = options.flag("test-convergence")?;
    let (disabled, enabled) = (options.list("disable-patterns"), options.list("enable-patterns"));
    let mut patterns = PatternSet::canonical(context);
    patterns
        .retain(|pattern| !disabled.contains(&pattern.name) && (enabled.is_empty() || enabled.contains(&pattern.name)));
    Ok(on_each_body(move |ir, scope| {
        ensure!(greedy.apply(ir, scope, &patterns) || !must_converge, "canonicalization did not converge");
        Ok(())
    })
    .keeping_symbols())
}
