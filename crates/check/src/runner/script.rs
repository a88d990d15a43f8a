//! The directives of a test file.

use super::condition::holds;
use super::conditional;
use super::config::Config;
use super::shell::{self, Pipeline};

/// A `RUN:` line with its continuations, and with all but the path substitutions made.
pub(super) struct RunLine {
    pub number: usize,
    pub text: String,
}

impl RunLine {
    pub fn parse(&self) -> Result<Vec<Pipeline>, String> {
        shell::parse(&self.text).map_err(|message| format!("RUN at line {}: {message}", self.number))
    }
}

#[derive(Default)]
pub(super) struct Script {
    pub commands: Vec<RunLine>,
    /// What stands before the first `RUN:`, such as `//`.
    pub comment: String,
    /// How many more times the test is run if it fails.
    pub retries: u32,
    requires: Vec<String>,
    unsupported: Vec<String>,
    expected_failures: Vec<String>,
}

const KEYWORDS: [&str; 9] =
    ["RUN:", "ALLOW_RETRIES:", "REQUIRES-ANY:", "DEFINE:", "REDEFINE:", "REQUIRES:", "UNSUPPORTED:", "XFAIL:", "END."];

/// The most that substitutions may make of one command, in bytes.
const MAX_COMMAND: usize = 1 << 20;

/// Each directive's line number, the text before it, its keyword and its text.
fn directives(text: &str) -> impl Iterator<Item = (usize, &str, &str, &str)> {
    let directive = |(index, line): (usize, &'_ str)| {
        let (at, keyword) = KEYWORDS.into_iter().filter_map(|keyword| Some((line.find(keyword)?, keyword))).min()?;
        Some((index + 1, at, keyword))
    };
    let lines = text.trim_start_matches('\u{FEFF}').lines().enumerate();
    let found = lines.filter_map(move |(index, line)| {
        directive((index, line))
            .map(|(number, at, keyword)| (number, line[..at].trim(), keyword, line[at + keyword.len()..].trim()))
    });
    found.take_while(|&(_, _, keyword, rest)| !(keyword == "END." && rest.is_empty()))
}

/// Fails at a line that starts as a directive but for a space before its colon, since it would be skipped.
fn check_spelling(text: &str) -> Result<(), String> {
    for (index, line) in text.lines().enumerate() {
        let line = line.trim_start_matches(|c: char| !c.is_alphanumeric()).trim_end();
        if line == "END." {
            break;
        }
        let Some((name, _)) = line.split_once(':').filter(|(name, _)| name.ends_with([' ', '\t'])) else { continue };
        if KEYWORDS.iter().any(|keyword| keyword.strip_suffix(':') == Some(name.trim_end())) {
            return Err(format!("line {}: '{name}:' must have no space before its colon", index + 1));
        }
    }
    Ok(())
}

impl Script {
    pub fn parse(text: &str, config: &Config) -> Result<Script, String> {
        check_spelling(text)?;
        let mut script = Script::default();
        // Longest first, so that `%lib` does not take the front of `%library`.
        let mut substitutions: Vec<(String, String)> = config.substitutions.clone().into_iter().rev().collect();
        let (mut directives, mut has_command) = (directives(text), false);
        while let Some((number, comment, keyword, first)) = directives.next() {
            let mut text = with_line_numbers(first, number);
            while let Some(start) = text.strip_suffix('\\') {
                let Some((next, .., rest)) = directives.next().filter(|next| next.2 == keyword) else {
                    return Err(format!(
                        "the '{keyword}' on line {number} ends with '\\', but no '{keyword}' line continues it"
                    ));
                };
                text = format!("{} {}", start.trim_end(), with_line_numbers(rest, next));
            }
            if keyword == "RUN:" && !text.is_empty() {
                has_command = true;
            }
            let conditions = || text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from);
            match keyword {
                "RUN:" => {
                    if script.commands.is_empty() {
                        script.comment = comment.to_owned();
                    }
                    let text = substitutions.iter().try_fold(text, |text, (name, value)| {
                        Some(substitute(&text, name, value)).filter(|text| text.len() <= MAX_COMMAND)
                    });
                    let text = text.ok_or_else(|| format!("the command on line {number} expands past 1 MiB"))?;
                    let text = conditional::resolve(&text, &config.features)
                        .map_err(|message| format!("RUN at line {number}: {message}"))?;
                    script.commands.push(RunLine { number, text });
                }
                "DEFINE:" | "REDEFINE:" => {
                    define(&mut substitutions, keyword, &text).map_err(|message| format!("line {number}: {message}"))?
                }
                "REQUIRES:" => script.requires.extend(conditions()),
                "UNSUPPORTED:" => script.unsupported.extend(conditions()),
                "XFAIL:" => script.expected_failures.extend(conditions()),
                "ALLOW_RETRIES:" => {
                    script.retries = text.parse().map_err(|_| format!("line {number}: '{keyword}' needs one number"))?
                }
                "REQUIRES-ANY:" => {
                    return Err(format!("line {number}: '{keyword}' is not supported; use 'REQUIRES:' with '||'"));
                }
                _ => {}
            }
        }
        if has_command { Ok(script) } else { Err("the test has no 'RUN:' line with a command".into()) }
    }

    /// With `require_tools`, tools that are not installed count as present, so that their tests fail.
    pub fn reason_to_skip(&self, config: &Config, require_tools: bool) -> Result<Option<String>, String> {
        let features = [&config.features[..], if require_tools { &config.tools } else { &[] }].concat();
        for (conditions, skips_if, reason) in
            [(&self.requires, false, "requires"), (&self.unsupported, true, "is unsupported with")]
        {
            for condition in conditions {
                if holds(condition, &features)? == skips_if {
                    return Ok(Some(format!("{reason} {condition}")));
                }
            }
        }
        Ok(None)
    }

    pub fn is_expected_to_fail(&self, config: &Config) -> Result<bool, String> {
        self.expected_failures
            .iter()
            .try_fold(false, |any, condition| Ok(any | (condition == "*" || holds(condition, &config.features)?)))
    }
}

/// Replaces `name`, except where `%%` escapes it.
fn substitute(text: &str, name: &str, value: &str) -> String {
    text.split("%%").map(|part| part.replace(name, value)).collect::<Vec<_>>().join("%%")
}

/// Fills in `%(line)` and `%(line+n)`, except where `%%` escapes them.
fn with_line_numbers(text: &str, number: usize) -> String {
    text.split("%%").map(|part| fill_line_numbers(part, number)).collect::<Vec<_>>().join("%%")
}

fn fill_line_numbers(text: &str, number: usize) -> String {
    let mut parts = text.split("%(line");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |text, part| {
        let offset =
            |offset: &str| if offset.is_empty() { Some(0) } else { offset.replace(' ', "").parse::<i64>().ok() };
        match part.split_once(')').and_then(|(inside, rest)| Some((offset(inside)?, rest))) {
            Some((offset, rest)) => format!("{text}{}{rest}", offset.saturating_add(number as i64)),
            None => format!("{text}%(line{part}"),
        }
    })
}

/// A new substitution is made before the others, so its value may use them.
fn define(substitutions: &mut Vec<(String, String)>, keyword: &str, text: &str) -> Result<(), String> {
    let definition = text.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
    let (name, value) = definition
        .filter(|(name, _)| name.starts_with("%{") && name.ends_with('}'))
        .ok_or(format!("expected '{keyword} %{{name}} = value'"))?;
    match (keyword, substitutions.iter_mut().find(|substitution| substitution.0 == name)) {
        ("DEFINE:", None) => substitutions.insert(0, (name.into(), value.into())),
        ("DEFINE:", Some(_)) => return Err(format!("{name} is already defined; use 'REDEFINE:'")),
        (_, Some(substitution)) => substitution.1 = value.into(),
        (_, None) => return Err(format!("{name} is not defined; use 'DEFINE:'")),
    }
    Ok(())
}
