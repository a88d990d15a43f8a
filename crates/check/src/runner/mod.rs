//! Running lit-style tests: files whose `RUN:` lines are shell commands.

mod builtins;
mod condition;
mod conditional;
mod config;
mod execute;
mod generate;
mod report;
mod script;
mod shell;
mod typos;
mod update;
mod word;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

pub use report::{Progress, junit, summary};

use config::Config;
use execute::Shell;
use script::{RunLine, Script};

/// How tests are run.
#[derive(Clone)]
pub struct Settings {
    /// Command names that mean another command line, rather than a program on `PATH`.
    pub tools: Vec<(String, Vec<OsString>)>,
    /// For each test as a whole.
    pub time_limit: Duration,
    /// Fail, rather than skip, a test that requires a tool which is not installed.
    pub require_tools: bool,
    /// Rewrite each test's `CHECK` lines from the present output before running it.
    pub update: bool,
}

#[derive(Clone)]
pub struct Test {
    pub path: PathBuf,
    config: Arc<Config>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Status {
    Passed,
    /// A feature that it requires is absent.
    Skipped,
    FailedAsExpected,
    Failed,
    PassedUnexpectedly,
    TimedOut,
    /// It cannot be read as a test.
    Unresolved,
}

impl Status {
    pub fn is_failure(self) -> bool {
        self >= Status::Failed
    }
}

pub struct Report {
    pub path: PathBuf,
    pub status: Status,
    /// Why it failed or was skipped.
    pub detail: String,
    /// The lines that look like mistyped directives, which do not change the status.
    pub warnings: String,
    pub time: Duration,
}

/// The tests at `paths`, in order. A file is a test; a folder is searched.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<Test>, String> {
    let (mut tests, mut configs) = (Vec::new(), config::Cache::default());
    for root in paths {
        let entries = walkdir::WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| entry.depth() == 0 || entry.file_name() != "Inputs") {
            let entry = entry.map_err(|error| error.to_string())?;
            let config = configs.for_file(entry.path())?;
            if entry.file_type().is_file() && (entry.depth() == 0 || config.has_test_suffix(entry.path())) {
                tests.push(Test { path: entry.into_path(), config });
            }
        }
    }
    Ok(tests)
}

/// Runs `tests`, `jobs` at a time, telling `progress` of each as it ends.
pub fn run_all(tests: &[Test], settings: &Settings, jobs: usize, progress: &Progress) -> Result<Vec<Report>, String> {
    use rayon::prelude::*;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(jobs).build().map_err(|error| error.to_string())?;
    let run = |test: &Test| {
        let report = test.run(settings);
        terrace_process::wait_if_signalled();
        progress.record(&report);
        report
    };
    Ok(pool.install(|| tests.par_iter().with_max_len(1).map(run).collect()))
}

impl Test {
    /// Why the test cannot run here, if it cannot.
    pub fn reason_to_skip(&self, settings: &Settings) -> Option<String> {
        self.script().ok()?.reason_to_skip(&self.config, settings.require_tools).ok()?
    }

    fn script(&self) -> Result<Script, String> {
        Script::parse(&String::from_utf8_lossy(&read(&self.path)?), &self.config)
    }

    pub fn run(&self, settings: &Settings) -> Report {
        let start = Instant::now();
        let (status, detail) = self
            .outcome(settings)
            .unwrap_or_else(|message| (Status::Unresolved, format!("{}: {message}\n", self.path.display())));
        Report {
            path: self.path.clone(),
            status,
            detail,
            warnings: self.warnings().unwrap_or_default(),
            time: start.elapsed(),
        }
    }

    fn warnings(&self) -> Result<String, String> {
        let text = String::from_utf8_lossy(&read(&self.path)?).into_owned();
        let typos = typos::find(&text, &Script::parse(&text, &self.config)?);
        Ok(typos
            .iter()
            .map(|(line, message)| format!("{}:{line}: warning: {message}\n", self.path.display()))
            .collect())
    }

    fn outcome(&self, settings: &Settings) -> Result<(Status, String), String> {
        let script = self.script()?;
        if let Some(reason) = script.reason_to_skip(&self.config, settings.require_tools)? {
            return Ok((Status::Skipped, reason));
        }
        // A line that is not understood is an error even if an earlier one fails as expected.
        let lines = script.commands.iter().map(RunLine::parse).collect::<Result<Vec<_>, _>>()?;
        let shell = || Shell::new(&self.path, settings).map_err(|error| format!("cannot set up the test: {error}"));
        let fails = script.is_expected_to_fail(&self.config)?;
        if settings.update && !fails {
            update::update(&self.path, &script, shell()?)?;
        }
        let mut retries = script.retries;
        let outcome = loop {
            let mut shell = shell()?;
            match script.commands.iter().zip(&lines).try_for_each(|(line, pipelines)| shell.run(line, pipelines, None))
            {
                Err((Status::Failed, _)) if retries > 0 && !fails => retries -= 1,
                outcome => break outcome,
            }
        };
        Ok(match outcome {
            Ok(()) if fails => (Status::PassedUnexpectedly, "it is marked XFAIL, but passed\n".into()),
            Ok(()) => (Status::Passed, String::new()),
            Err((Status::Failed, _)) if fails => (Status::FailedAsExpected, String::new()),
            Err(failure) => failure,
        })
    }
}

fn read(path: &Path) -> Result<Vec<u8>, String> {
    std::fs::read(path).map_err(|error| format!("cannot read '{}': {error}", path.display()))
}
