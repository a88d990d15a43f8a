//! `terrace test`.

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::CommandFactory;
use terrace_check::runner::{self, Progress, Settings};

use crate::output::{Output, refuse_to_replace, refuse_to_replace_source};
use crate::tools;
use crate::{Outcome, Stop, args};
use terrace_driver::Registry;

/// Runs the RUN lines of test files, as LLVM's lit does
#[derive(clap::Parser)]
#[command(name = "terrace test", version)]
pub(super) struct Flags {
    /// Test files, and folders to search for them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// How many tests to run at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
    /// Stop a test after this long; 0 for never
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u64,
    /// Run only the tests whose path matches
    #[arg(long, value_name = "REGEX")]
    filter: Option<regex::Regex>,
    /// Write the results as JUnit XML
    #[arg(long, alias = "xunit-xml-output", value_name = "FILE")]
    junit: Option<PathBuf>,
    /// Take mlir-opt, FileCheck and the like from PATH, not from this binary
    #[arg(long)]
    external_tools: bool,
    /// Fail a test that requires a tool which is not installed, rather than skip it
    #[arg(long)]
    require_tools: bool,
    /// Rewrite the CHECK lines from the present output
    #[arg(long)]
    update: bool,
    /// List the tests that pass too
    #[arg(short, long)]
    verbose: bool,
}

pub fn run(_: &Registry, arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let mut tests = runner::discover(&flags.paths).map_err(Stop::Message)?;
    tests.retain(|test| flags.filter.as_ref().is_none_or(|filter| filter.is_match(&test.path.to_string_lossy())));
    if tests.is_empty() {
        return Err(Stop::Message("no tests were found".into()));
    }
    let settings = Settings {
        tools: tools::command_lines(&super::links::own_path()?, !flags.external_tools),
        time_limit: if flags.timeout == 0 { Duration::MAX } else { Duration::from_secs(flags.timeout) },
        require_tools: flags.require_tools,
        update: flags.update,
    };
    if let Some(junit) = &flags.junit {
        refuse_to_replace(tests.iter().map(|test| &test.path), junit)?;
        refuse_to_replace_source(junit)?;
    }
    let junit = flags.junit.as_deref().map(Output::open).transpose()?;
    let switches = [("--external-tools", flags.external_tools), ("--require-tools", flags.require_tools)];
    let program = std::env::args_os().next().unwrap_or_default().to_string_lossy().into_owned();
    let repeat: Vec<String> = [program, "test".into()]
        .into_iter()
        .chain(switches.iter().filter(|switch| switch.1).map(|switch| switch.0.into()))
        .collect();
    let progress = Progress::new(tests.len(), &repeat, flags.verbose);
    let reports = runner::run_all(&tests, &settings, flags.jobs.unwrap_or(0), &progress).map_err(Stop::Message)?;
    drop(progress);
    _ = std::io::stdout().write_all(runner::summary(&reports).as_bytes());
    if let Some(mut output) = junit {
        output.write(|out| runner::junit(&reports, out))?;
        output.commit()?;
    }
    if reports.iter().any(|report| report.status.is_failure()) { Err(Stop::Status(ExitCode::FAILURE)) } else { Ok(()) }
}
