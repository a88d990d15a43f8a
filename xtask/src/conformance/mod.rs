//! Scoring Terrace against LLVM 22's tools, on a checkout of LLVM's tests.

mod cases;
mod tools;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rayon::prelude::*;
use regex::Regex;

use cases::{Scope, Suite};
use tools::{Answer, Tools};

#[derive(clap::Args)]
pub struct Flags {
    /// A folder of MLIR tests, such as `mlir/test` in a checkout of LLVM
    tests: PathBuf,
    /// Take only the files whose path matches
    #[arg(long = "match", value_name = "REGEX", default_value = "")]
    filter: Regex,
    /// List the cases that differ
    #[arg(long)]
    failures: bool,
}

/// A case's suite, and its name if it failed.
type Verdict = (Suite, Option<String>);

/// Each part of the file that is in scope is a case of `syntax` or `verify`, and of each RUN line that is in scope.
fn score_file(path: &Path, scope: &Scope, tools: &Tools<'_>) -> Result<Vec<Verdict>> {
    let text = String::from_utf8_lossy(&std::fs::read(path)?).into_owned();
    let (lines, parts): (Vec<usize>, Vec<&str>) = cases::parts(&text).filter(|part| scope.covers(part.1)).unzip();
    let mut verdicts = Vec::new();
    for (suite, flags) in scope.runs(&text).into_iter().filter(|_| !parts.is_empty()) {
        for (index, expected) in tools.upstream(suite, &flags, &parts)?.into_iter().enumerate() {
            let suite = match expected {
                Answer::Output(_) => suite,
                Answer::ErrorOnLine(_) if suite == Suite::Syntax && parts[index].contains("expected-error") => {
                    Suite::Verify
                }
                _ => continue,
            };
            let differs = tools.terrace(suite, &flags, parts[index])? != expected;
            verdicts.push((suite, differs.then(|| format!("{}:{} {}", path.display(), lines[index], flags.join(" ")))));
        }
    }
    Ok(verdicts)
}

pub fn run(flags: &Flags, terrace: &Path) -> Result<()> {
    let tools = Tools { terrace };
    let scope = Scope::new(&tools)?;
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new(&flags.tests).sort_by_file_name() {
        let path = entry?.into_path();
        let is_chosen =
            path.extension().is_some_and(|it| it == "mlir") && flags.filter.is_match(&path.to_string_lossy());
        files.extend(is_chosen.then_some(path));
    }
    ensure!(!files.is_empty(), "there is no such .mlir file in {}", flags.tests.display());
    let verdicts: Vec<_> = files.par_iter().map(|file| score_file(file, &scope, &tools)).collect::<Result<_>>()?;
    let mut scores = BTreeMap::<Suite, (u32, u32)>::new();
    for (suite, failure) in verdicts.into_iter().flatten() {
        let (passed, total) = scores.entry(suite).or_default();
        (*passed, *total) = (*passed + u32::from(failure.is_none()), *total + 1);
        failure.filter(|_| flags.failures).into_iter().for_each(|case| println!("{}: {case}", suite.name()));
    }
    println!("| Suite | Passed | Cases | Share |\n| --- | --- | --- | --- |");
    for (suite, (passed, total)) in scores {
        println!("| `{}` | {passed} | {total} | {:.1}% |", suite.name(), 100.0 * f64::from(passed) / f64::from(total));
    }
    Ok(())
}
