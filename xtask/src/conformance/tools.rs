//! Asking LLVM 22's tools and Terrace the same question.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::{Command, Output};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::Regex;

use super::cases::Suite;

const MARKER: &str = "// ----- next case\n";
const GENERIC: &str = "--mlir-print-op-generic";

#[derive(Clone, PartialEq)]
pub enum Answer {
    Output(String),
    ErrorOnLine(usize),
    /// A crash, or an error with no place in the input.
    None,
}

pub struct Tools<'a> {
    pub terrace: &'a Path,
}

/// Runs `command` on `input`, for at most a minute.
fn execute(command: &[&str], flags: &[String], input: &str) -> Result<Output> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input.as_bytes()).and_then(|()| file.rewind())?;
    let mut process = Command::new("timeout");
    process.arg("60").args(command).args(flags).env("TERRACE_EDITION", "22").stdin(file);
    let output = process.env("LLVM_DISABLE_SYMBOLIZATION", "1").output().context("cannot run timeout")?;
    anyhow::ensure!(output.status.code() != Some(127), "cannot run {}", command[0]);
    Ok(output)
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn ask(command: &[&str], flags: &[String], input: &str) -> Result<Answer> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<stdin>:(\d+):\d+: error:").expect("it is valid"));
    let output = execute(command, flags, input)?;
    Ok(match (output.status.code(), ERROR.captures(&text(&output.stderr))) {
        (Some(0), _) => Answer::Output(text(&output.stdout)),
        (Some(1), Some(error)) => Answer::ErrorOnLine(error[1].parse()?),
        _ => Answer::None,
    })
}

/// What `mlir-opt` says of each part. It is slow to start, so it gets them all at once, unless one makes it crash.
fn ask_mlir_opt(flags: &[String], parts: &[&str]) -> Result<Vec<Answer>> {
    static ERROR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"split at <stdin>:(\d+) offset :(\d+):\d+: error:").expect("it is valid"));
    let markers = ["--split-input-file", "--output-split-marker"].map(|flag| format!("{flag}={}", MARKER.trim_end()));
    let output = execute(&["mlir-opt-22", &markers[0], &markers[1]], flags, &parts.join(MARKER))?;
    let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
    if !matches!(output.status.code(), Some(0 | 1)) || stdout.split(MARKER).count() != parts.len() {
        return parts.iter().map(|part| ask(&["mlir-opt-22"], flags, part)).collect();
    }
    // Every part but the first counts its marker as line 1.
    let mut lines_before = 0;
    let answer = |(part, printed): (&&str, &str)| {
        let (start, skipped) = (lines_before.max(1), usize::from(lines_before > 0));
        lines_before += part.matches('\n').count() + 1;
        match ERROR.captures_iter(&stderr).find(|error| error[1] == start.to_string()) {
            _ if !printed.is_empty() => Ok(Answer::Output(printed.to_owned())),
            Some(error) if !part.is_empty() => Ok(Answer::ErrorOnLine(error[2].parse::<usize>()? - skipped)),
            _ => ask(&["mlir-opt-22"], flags, part),
        }
    };
    parts.iter().zip(stdout.split(MARKER)).map(answer).collect()
}

/// The LLVM IR that `translate` exports, as LLVM's `opt` prints it, less the module's name.
fn export(translate: &[&str], flags: &[String], part: &str) -> Result<Answer> {
    let Answer::Output(exported) = ask(&[translate, &["--mlir-to-llvmir"]].concat(), flags, part)? else {
        return Ok(Answer::None);
    };
    let Answer::Output(printed) = ask(&["opt-22", "-S"], &[], &exported)? else { return Ok(Answer::None) };
    let is_name = |line: &str| line.starts_with("; ModuleID") || line.starts_with("source_filename");
    Ok(Answer::Output(printed.split_inclusive('\n').filter(|line| !is_name(line)).collect()))
}

/// The custom form and then the generic one.
fn both_forms(custom: Answer, generic: Answer) -> Answer {
    match (custom, generic) {
        (Answer::Output(custom), Answer::Output(generic)) => Answer::Output(custom + &generic),
        (Answer::Output(_), _) => Answer::None,
        (refusal, _) => refusal,
    }
}

impl Tools<'_> {
    fn binary(&self) -> Result<&str> {
        self.terrace.to_str().context("the path of the binary is not UTF-8")
    }

    /// Upstream's, and Terrace's.
    pub fn dialects(&self) -> Result<[Vec<String>; 2]> {
        let listed = |command: &[&str]| -> Result<Vec<String>> {
            let listing = text(&execute(command, &["--show-dialects".into()], "")?.stdout);
            Ok(listing.trim().trim_start_matches("Available Dialects: ").split(',').map(String::from).collect())
        };
        Ok([listed(&["mlir-opt-22"])?, listed(&[self.binary()?, "opt"])?])
    }

    pub fn passes(&self) -> Result<Vec<String>> {
        let help = text(&execute(&[self.binary()?, "opt", "--help"], &[], "")?.stdout);
        let rows = help.split_once("\nPasses").context("the help lists no passes")?.1.lines();
        Ok(rows.filter_map(|row| row.strip_prefix("  --")?.split(' ').next()).map(String::from).collect())
    }

    pub fn upstream(&self, suite: Suite, flags: &[String], parts: &[&str]) -> Result<Vec<Answer>> {
        if suite == Suite::Export {
            return parts.iter().map(|part| export(&["mlir-translate-22"], flags, part)).collect();
        }
        let answers = ask_mlir_opt(flags, parts)?;
        if suite != Suite::Syntax || !answers.iter().any(|answer| matches!(answer, Answer::Output(_))) {
            return Ok(answers);
        }
        let generic = ask_mlir_opt(&[flags, &[GENERIC.into()]].concat(), parts)?;
        Ok(answers.into_iter().zip(generic).map(|(custom, generic)| both_forms(custom, generic)).collect())
    }

    pub fn terrace(&self, suite: Suite, flags: &[String], part: &str) -> Result<Answer> {
        let opt = [self.binary()?, "opt"];
        match suite {
            Suite::Export => export(&[opt[0], "translate"], flags, part),
            Suite::Syntax => Ok(both_forms(ask(&opt, flags, part)?, ask(&[opt[0], opt[1], GENERIC], flags, part)?)),
            _ => ask(&opt, flags, part),
        }
    }
}
