//! Runs each file under `tests/` at the root of the repository as a test of its own.
//!
//! One that needs a tool which is not installed is ignored, unless `TERRACE_REQUIRE_TOOLS` is set.

use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use libtest_mimic::{Arguments, Trial};
use terrace_check::runner::{self, Settings};
use terrace_cli::tools;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
    let settings = Settings {
        tools: tools::command_lines(env!("CARGO_BIN_EXE_terrace").as_ref(), true),
        time_limit: Duration::from_secs(120),
        require_tools: std::env::var_os("TERRACE_REQUIRE_TOOLS").is_some(),
        update: false,
    };
    let trial = |test: runner::Test| {
        let (name, settings) = (test.path.strip_prefix(&root).unwrap().display().to_string(), settings.clone());
        let skipped = test.reason_to_skip(&settings);
        let name = skipped.as_ref().map_or(name.clone(), |reason| format!("{name} (skipped: {reason})"));
        let run = move || {
            Some(test.run(&settings))
                .filter(|report| report.status.is_failure())
                .map_or(Ok(()), |report| Err(report.detail.into()))
        };
        Trial::test(name, run).with_ignored_flag(skipped.is_some())
    };
    let trials = runner::discover(std::slice::from_ref(&root)).unwrap().into_iter().map(trial).collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
