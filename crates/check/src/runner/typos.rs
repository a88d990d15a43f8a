//! Lines that look like directives of FileCheck, and that it would pass over without a word.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::script::Script;

const SUFFIXES: [&str; 6] = ["NEXT", "SAME", "EMPTY", "NOT", "DAG", "LABEL"];

/// The check prefixes of the RUN lines. `None` if FileCheck is not run.
fn prefixes(script: &Script) -> Option<BTreeSet<&str>> {
    static CALL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\b(?:FileCheck|filecheck)\b[^|;&]*").expect("a valid regex"));
    static FLAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"-(check|comment)-prefix(?:es)?[= ]+['"]?([\w,-]+)"#).expect("a valid regex"));
    let mut found = BTreeSet::new();
    for call in script.commands.iter().flat_map(|line| CALL.find_iter(&line.text)) {
        let mut has_own = false;
        for flag in FLAG.captures_iter(call.as_str()) {
            has_own |= &flag[1] == "check";
            found.extend(flag.get(2)?.as_str().split(','));
        }
        found.extend((!has_own).then_some("CHECK"));
    }
    (!found.is_empty()).then_some(found)
}

/// What is wrong with a line that starts with `word`, and then has `gap` before a colon.
fn complaint(word: &str, gap: &str, prefixes: &BTreeSet<&str>) -> Option<String> {
    let is_suffix = |suffix: &str| SUFFIXES.contains(&suffix) || suffix.starts_with("COUNT-");
    let suffix_of = |prefix: &str| word.strip_prefix(prefix)?.strip_prefix('-');
    if prefixes.iter().any(|&prefix| word == prefix || suffix_of(prefix).is_some_and(is_suffix)) {
        return (!gap.is_empty())
            .then(|| format!("'{word}{gap}:' is not checked, since it has a space before its colon"));
    }
    for (prefix, suffix) in prefixes.iter().filter_map(|&prefix| Some((prefix, suffix_of(prefix)?))) {
        if let Some(meant) = SUFFIXES.iter().find(|known| strsim::osa_distance(known, &suffix.to_uppercase()) <= 1) {
            return Some(format!("'{word}:' is not checked; did you mean '{prefix}-{meant}:'?"));
        }
    }
    let (stem, suffix) = word.rsplit_once('-').filter(|parts| SUFFIXES.contains(&parts.1)).unwrap_or((word, ""));
    let is_upper = !stem.contains(|c: char| c.is_ascii_lowercase());
    let is_directive =
        stem.starts_with("CHECK") || !suffix.is_empty() || (stem.len() > 3 && strsim::osa_distance(stem, "CHECK") == 1);
    (is_upper && is_directive).then(|| format!("'{word}:' is not checked, since no RUN line has the prefix '{stem}'"))
}

/// Each line of `text` that seems meant for FileCheck and will not be checked, with its number.
pub(super) fn find(text: &str, script: &Script) -> Vec<(usize, String)> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^[\s/#;!*]*([A-Za-z][\w-]*)(?:\{LITERAL\})?([ \t]*):").expect("a valid regex"));
    let Some(prefixes) = prefixes(script) else { return Vec::new() };
    // The parts of a file that is split may be tests of their own.
    let is_split = script.commands.iter().any(|line| line.text.contains("split-file"));
    let lines = text.lines().take_while(|line| {
        !(is_split && line.get(1..).is_some_and(|it| it.trim_start_matches('/').starts_with("--- ")))
    });
    let checked = |(index, line)| {
        let parts = START.captures(line)?;
        Some((index + 1, complaint(&parts[1], &parts[2], &prefixes)?))
    };
    lines.enumerate().filter_map(checked).collect()
}
