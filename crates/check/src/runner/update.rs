//! `--update`: rewriting a test's `CHECK` lines from what its commands print now.

use std::fs::File;
use std::io::{Seek, Write};
use std::path::Path;

use regex::Regex;

use super::execute::Shell;
use super::generate::{Section, function_start, sections};
use super::script::Script;
use super::shell::Command;

/// The prefix that a `FileCheck %s` command reads. Of several it is the last, which is the most specific.
fn prefix_of(command: &Command) -> Option<String> {
    let words: Vec<String> = command.words.iter().map(|word| word.text.clone()).collect();
    let is_filecheck = words[0] == "FileCheck" || words.get(1).is_some_and(|word| word == "filecheck");
    let given = words.iter().enumerate().rev().find_map(|(index, word)| {
        let (flag, value) = word
            .split_once('=')
            .map_or((word.as_str(), words.get(index + 1).map(String::as_str)), |(flag, value)| (flag, Some(value)));
        value
            .filter(|_| flag.starts_with('-') && flag.trim_start_matches('-').starts_with("check-prefix"))?
            .rsplit(',')
            .next()
    });
    (is_filecheck && words.iter().any(|word| word == "%s")).then(|| given.unwrap_or("CHECK").to_owned())
}

/// Runs the test, and returns each prefix with the checks for the first output that it reads.
fn collect(script: &Script, mut shell: Shell<'_>) -> Result<Vec<(String, Vec<Section>)>, String> {
    let mut checks: Vec<(String, Vec<Section>)> = Vec::new();
    for line in &script.commands {
        let mut pipelines = line.parse()?;
        let last = pipelines.last_mut().filter(|pipeline| pipeline.commands.len() > 1);
        let prefix =
            last.and_then(|pipeline| prefix_of(pipeline.commands.last()?).inspect(|_| _ = pipeline.commands.pop()));
        let mut output: File = tempfile::tempfile().map_err(|error| error.to_string())?;
        shell
            .run(line, &pipelines, Some(&output))
            .map_err(|(_, detail)| format!("not updated, because a command failed\n{detail}"))?;
        if let Some(prefix) = prefix.filter(|prefix| checks.iter().all(|known| known.0 != *prefix)) {
            let text = output
                .rewind()
                .and_then(|()| std::io::read_to_string(output))
                .map_err(|error| format!("cannot read the output: {error}"))?;
            checks.push((prefix, sections(&text)));
        }
    }
    Ok(checks)
}

/// The line before which each section goes: its function's, or else the same as the one before.
fn places(lines: &[&str], sections: &[Section]) -> Vec<usize> {
    let is_directive = |line: &&str| ["RUN:", "REQUIRES:", "DEFINE:"].iter().any(|keyword| line.contains(keyword));
    let first_directive = lines.iter().position(is_directive).unwrap_or(0);
    let mut place = first_directive
        + lines[first_directive..].iter().take_while(|line| is_directive(line) || line.trim().is_empty()).count();
    let mut searched = place;
    let mut find = |section: &Section| {
        let defines =
            |line: &&str| function_start(line).is_some_and(|(symbol, _)| Some(symbol) == section.symbol.as_deref());
        if let Some(distance) = section.symbol.as_ref().and_then(|_| lines[searched..].iter().position(defines)) {
            (place, searched) = (searched + distance, searched + distance + 1);
        }
        place
    };
    sections.iter().map(&mut find).collect()
}

pub(super) fn update(path: &Path, script: &Script, shell: Shell<'_>) -> Result<(), String> {
    let checks = collect(script, shell)?;
    if checks.is_empty() {
        return Ok(());
    }
    let old = String::from_utf8(super::read(path)?).map_err(|_| "not updated, because it is not UTF-8")?;
    let (comment, newline) = (&script.comment, if old.contains("\r\n") { "\r\n" } else { "\n" });
    let prefixes = checks.iter().map(|check| regex::escape(&check.0)).collect::<Vec<_>>().join("|");
    let directive = format!(
        r"\s*{}\s*(?:{prefixes})(?:-(?:NEXT|SAME|EMPTY|NOT|DAG|LABEL|COUNT-\d+))?(?:\{{LITERAL\}})?:.*",
        regex::escape(comment)
    );
    let directive = Regex::new(&directive).map_err(|error| error.to_string())?;
    // A check may also follow code on its line.
    let code = |line| {
        directive
            .find(line)
            .map_or(Some(line), |found| Some(str::split_at(line, found.start()).0).filter(|code| !code.is_empty()))
    };
    let lines: Vec<&str> = old.lines().filter_map(code).collect();
    let mut inserted = vec![String::new(); lines.len() + 1];
    for (prefix, sections) in &checks {
        for (place, section) in places(&lines, sections).into_iter().zip(sections) {
            for (suffix, pattern) in &section.lines {
                let name = format!("{prefix}{suffix}:");
                inserted[place] +=
                    &format!("{comment} {name:width$} {pattern}{newline}", width = prefix.len() + "-LABEL:".len());
            }
        }
    }
    let code_lines = lines.iter().map(|line| format!("{line}{newline}")).chain([String::new()]);
    let new: String = inserted.into_iter().zip(code_lines).flat_map(<[String; 2]>::from).collect();
    if new == old { Ok(()) } else { replace(path, &new).map_err(|error| format!("cannot write the test: {error}")) }
}

/// Replaces the file whole or not at all.
fn replace(path: &Path, text: &str) -> std::io::Result<()> {
    let mut replacement = terrace_process::Replacement::new(path)?;
    replacement.file().write_all(text.as_bytes())?;
    replacement.commit()
}
