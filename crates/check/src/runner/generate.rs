//! From a tool's output to the `CHECK` lines that match it.

use std::sync::LazyLock;

use foldhash::HashMap;
use regex::{Captures, Regex};

/// The checks for one function, or for what comes before the first.
#[derive(Default)]
pub(super) struct Section {
    /// The function's `@name`.
    pub symbol: Option<String>,
    /// Each line's suffix, such as `-NEXT`, and its pattern.
    pub lines: Vec<(&'static str, String)>,
}

static FUNCTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"^\s*(?:(?:\w+\.)?func|define)\b[^@]*(@(?:[\w.$-]+|"[^"]*"))\("#).expect("a valid regex")
});

/// Strings, values, aliases, and brackets that FileCheck would take for its own.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"|%[\w.$-]+|#[A-Za-z_][\w.]*|\[{2,}|\{{2,}"#).expect("a valid regex")
});

static BRACKETS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\[{2,}|\{{2,}").expect("a valid regex"));

/// The `@name` of the function that `line` starts, and the length of the line up to its arguments.
pub(super) fn function_start(line: &str) -> Option<(&str, usize)> {
    FUNCTION.captures(line).and_then(|found| Some((found.get(1)?.as_str(), found.get_match().end())))
}

fn escaped(text: &str) -> String {
    BRACKETS.replace_all(text, |run: &Captures<'_>| format!("{{{{{}}}}}", regex::escape(&run[0]))).into_owned()
}

/// The variable for each value of the current function, and for each alias.
#[derive(Default)]
struct Variables {
    values: HashMap<String, String>,
    values_made: usize,
    aliases: HashMap<String, String>,
}

impl Variables {
    /// `line` with its values and aliases captured where they are defined, and used elsewhere.
    fn pattern(&mut self, line: &str) -> String {
        let results_end = line.starts_with(['%', '#']).then(|| line.find(" = ")).flatten().unwrap_or(0);
        let replace = |found: &Captures<'_>| {
            let (token, at) = (&found[0], found.get_match());
            let is_definition = at.end() <= results_end
                || line[at.end()..].starts_with(": ")
                || (line[at.end()..].starts_with(" = ") && !line.starts_with('#'));
            match token.split_at(1) {
                ("%", _) if is_definition || !self.values.contains_key(token) => {
                    let name = format!("VAL_{}", self.values_made);
                    self.values_made += 1;
                    self.values.insert(token.to_owned(), name.clone());
                    format!("%[[{name}:[^ ,]+]]")
                }
                ("%", _) => format!("%[[{}]]", self.values[token]),
                ("#", alias) if at.end() == results_end => {
                    let name = format!("${}", alias.to_uppercase().replace('.', "_"));
                    self.aliases.insert(token.to_owned(), name.clone());
                    format!("#[[{name}:[^ ]+]]")
                }
                _ => self.aliases.get(token).map_or_else(|| escaped(token), |name| format!("#[[{name}]]")),
            }
        };
        TOKEN.replace_all(line, replace).into_owned()
    }
}

pub(super) fn sections(output: &str) -> Vec<Section> {
    let (mut sections, mut current, mut variables) = (Vec::new(), Section::default(), Variables::default());
    let mut follows_a_check = false;
    for line in output.lines().map(str::trim) {
        // A split marker would split the test itself, and a module's name is a path.
        if line.is_empty()
            || line.contains("// -----")
            || line.starts_with("; ModuleID")
            || line.starts_with("source_filename")
        {
            follows_a_check = false;
            continue;
        }
        match function_start(line) {
            Some((symbol, length)) => {
                sections.push(std::mem::replace(
                    &mut current,
                    Section { symbol: Some(symbol.to_owned()), lines: Vec::new() },
                ));
                variables = Variables { aliases: variables.aliases, ..Variables::default() };
                current.lines.push(("-LABEL", escaped(&line[..length])));
                current.lines.extend((length < line.len()).then(|| ("-SAME", variables.pattern(&line[length..]))));
            }
            None => current.lines.push((if follows_a_check { "-NEXT" } else { "" }, variables.pattern(line))),
        }
        follows_a_check = true;
    }
    sections.push(current);
    sections
}
