//! Which parts of a test file, and which of its RUN lines, are for what Terrace has.

use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;

use super::tools::Tools;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Suite {
    Syntax,
    Verify,
    Convert,
    Simplify,
    Export,
}

impl Suite {
    pub fn name(self) -> &'static str {
        ["syntax", "verify", "convert", "simplify", "export"][self as usize]
    }
}

const UNREGISTERED: &str = "allow-unregistered-dialect";
const SIMPLIFICATIONS: [&str; 5] = ["canonicalize", "cse", "inline", "loop-invariant-code-motion", "symbol-dce"];

/// Flags that say how the file is read and checked, which the scorer decides for itself.
const OF_THE_HARNESS: [&str; 5] =
    ["split-input-file", "verify-diagnostics", "verify-each", "mlir-disable-threading", UNREGISTERED];

fn regex(text: &str) -> Regex {
    Regex::new(text).expect("the expression is valid")
}

/// The text between the markers, each with the number of its first line.
pub fn parts(text: &str) -> impl Iterator<Item = (usize, &str)> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| regex(r"(?m)^// -----+[ \t]*\r?\n"));
    MARKER.split(text).scan(1, |line, part| Some((std::mem::replace(line, *line + part.lines().count() + 1), part)))
}

pub struct Scope {
    /// Matches a use of a dialect that upstream has and Terrace lacks.
    absent_dialect: Regex,
    passes: Vec<String>,
}

impl Scope {
    pub fn new(tools: &Tools<'_>) -> Result<Scope> {
        let [theirs, ours] = tools.dialects()?;
        let absent: Vec<String> = theirs.into_iter().filter(|dialect| !ours.contains(dialect)).collect();
        let absent_dialect = regex(&format!(r#"(?:^|[\s"!#<(\[{{,])(?:{})(?:\.\w|<|: \{{)"#, absent.join("|")));
        Ok(Scope { absent_dialect, passes: tools.passes()? })
    }

    /// Whether `part` has something in it, and only of Terrace's dialects.
    pub fn covers(&self, part: &str) -> bool {
        static ATTRIBUTE_NAME: LazyLock<Regex> = LazyLock::new(|| regex(r"[{,]\s*test\.\w+"));
        let code = || part.lines().filter_map(|line| line.split("//").next()).filter(|line| !line.trim().is_empty());
        code().next().is_some()
            && !code().any(|line| self.absent_dialect.is_match(&ATTRIBUTE_NAME.replace_all(line, "")))
    }

    /// The flags to run the file's parts with: none, and those of each RUN line that has only Terrace's passes.
    pub fn runs(&self, text: &str) -> Vec<(Suite, Vec<String>)> {
        let lines: Vec<&str> = text.lines().filter_map(|line| Some(line.split_once("RUN:")?.1.trim())).collect();
        let script = lines.join("\n").replace("\\\n", " ");
        let common: Vec<String> =
            script.contains(UNREGISTERED).then(|| format!("--{UNREGISTERED}")).into_iter().collect();
        let mut runs = vec![(Suite::Syntax, common.clone())];
        for words in script.lines().filter_map(|line| shlex::split(line.split('|').next()?)) {
            let Some((suite, passes)) = self.classify(&words) else { continue };
            let run = (suite, [common.clone(), passes].concat());
            runs.extend((!runs.contains(&run)).then_some(run));
        }
        runs
    }

    /// The suite of a command, and its flags that name passes.
    fn classify(&self, words: &[String]) -> Option<(Suite, Vec<String>)> {
        static IN_PIPELINE: LazyLock<Regex> = LazyLock::new(|| regex(r"\{[^}]*\}|[\w.]+\(|[),\s]"));
        let name = |flag: &str| flag.trim_start_matches('-').split('=').next().unwrap_or_default().to_owned();
        let (tool, words) = words.split_first()?;
        let is_telling =
            |word: &&String| !["%s", "<", "2>&1"].contains(&word.as_str()) && !OF_THE_HARNESS.contains(&&*name(word));
        let flags: Vec<String> = words.iter().filter(is_telling).cloned().collect();
        let names: Vec<String> = match &flags[..] {
            [flag] if tool == "mlir-translate" && name(flag) == "mlir-to-llvmir" => {
                return Some((Suite::Export, Vec::new()));
            }
            [flag] if name(flag) == "pass-pipeline" => {
                IN_PIPELINE.split(flag.split_once('=')?.1).filter(|pass| !pass.is_empty()).map(String::from).collect()
            }
            _ => flags.iter().map(|flag| name(flag)).collect(),
        };
        let simplifies = names.iter().any(|name| SIMPLIFICATIONS.contains(&name.as_str()));
        (tool == "mlir-opt" && !names.is_empty() && names.iter().all(|name| self.passes.contains(name)))
            .then_some((if simplifies { Suite::Simplify } else { Suite::Convert }, flags))
    }
}
