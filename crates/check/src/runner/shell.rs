//! The small shell language of `RUN:` lines: words, quotes, pipes, redirections, `&&`, `||` and `;`.
//!
//! Any other syntax of a shell is an error. Taken as text, it would make a command fail, and so make `not` pass.

use super::word::Word;

#[derive(Clone, Default)]
pub(super) struct Command {
    pub words: Vec<Word>,
    pub redirections: Vec<Redirection>,
}

#[derive(Clone)]
pub(super) enum Redirection {
    Input(Word),
    Output {
        stream: usize,
        path: Word,
        append: bool,
    },
    /// `2>&1` makes stream 2 a copy of stream 1.
    Copy {
        stream: usize,
        of: usize,
    },
}

/// Commands joined by pipes.
#[derive(Clone, Default)]
pub(super) struct Pipeline {
    /// Whether what came before must have succeeded (`&&`) or failed (`||`) for this to run.
    pub condition: Option<bool>,
    pub commands: Vec<Command>,
}

enum Token {
    Word(Word),
    Operator(&'static str),
}

/// Longest first.
const OPERATORS: [&str; 21] = [
    "2>&1", "1>&2", "1>&1", "2>&2", ">&2", ">&1", "2>>", "1>>", "&>>", "0<", "2>", "1>", "&>", ">&", ">>", "&&", "||",
    ">", "<", "|", ";",
];

/// How a token of a shell's other syntax starts, and what that is.
const UNSUPPORTED: [(&str, &str); 12] = [
    ("<<", "a here-document"),
    ("<(", "process substitution"),
    (">(", "process substitution"),
    ("<>", "'<>'"),
    ("<&", "'<&'"),
    (">|", "'>|'"),
    ("|&", "'|&'"),
    (";;", "';;'"),
    ("(", "a subshell"),
    (")", "a subshell"),
    ("#", "a comment"),
    ("~", "'~'"),
];

fn unsupported(what: &str) -> String {
    format!("{what} is not supported; put it in single quotes, or use 'sh -c'")
}

/// Fails if `text` starts with a redirection of a stream other than the three, or one that closes a stream.
fn check_streams(text: &str) -> Result<(), String> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let stream = &text[..text.len() - rest.len()];
    let mut is_known = match rest.chars().next() {
        Some('<') => ["", "0"].contains(&stream),
        Some('>') => ["", "1", "2"].contains(&stream),
        _ => true,
    };
    if let Some(target) = rest.strip_prefix(">&").and_then(|target| target.split(ends_word).next()) {
        let is_file = stream.is_empty() && target != "-" && target.parse::<u32>().is_err();
        is_known &= is_file || ["1", "2"].contains(&target);
    }
    if is_known { Ok(()) } else { Err(unsupported(&format!("'{}'", text.split(' ').next().unwrap_or(text)))) }
}

fn tokenize(mut text: &str) -> Result<Vec<Token>, String> {
    let (mut tokens, mut is_for_shell) = (Vec::new(), false);
    loop {
        text = text.trim_start();
        check_streams(text)?;
        if let Some((_, what)) = UNSUPPORTED.into_iter().find(|(start, _)| text.starts_with(start)) {
            return Err(unsupported(what));
        } else if let Some(operator) = OPERATORS.into_iter().find(|operator| text.starts_with(operator)) {
            text = &text[operator.len()..];
            tokens.push(Token::Operator(operator));
            is_for_shell = false;
        } else if text.starts_with('&') {
            return Err("a command cannot run in the background".into());
        } else if text.is_empty() {
            return Ok(tokens);
        } else {
            let word = word(&mut text, is_for_shell)?;
            is_for_shell |= ["sh", "bash"].contains(&word.text.rsplit('/').next().unwrap_or_default());
            tokens.push(Token::Word(word));
        }
    }
}

fn ends_word(next: char) -> bool {
    next.is_whitespace() || "|&;<>".contains(next)
}

/// Fails if a shell would put a variable or a command's output into `text`.
fn check_expansions(text: &str) -> Result<(), String> {
    let is_variable = |after: &str| after.starts_with(|c: char| c.is_ascii_alphanumeric() || "_{?$!#@*".contains(c));
    if text.contains('`') || text.contains("$(") {
        return Err(unsupported("command substitution"));
    }
    if text.split('$').skip(1).any(is_variable) || text.contains("$$") {
        return Err(unsupported("a variable"));
    }
    Ok(())
}

/// Whether `text` has a list such as `{a,b}` or `{1..3}`.
fn has_brace_list(text: &str) -> bool {
    let mut insides = text.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0));
    insides.any(|inside| inside.contains(',') || inside.contains(".."))
}

/// Takes a word off the front of `rest`. If it `is_for_shell`, that expands what is in double quotes.
fn word(rest: &mut &str, is_for_shell: bool) -> Result<Word, String> {
    let mut word = Word::default();
    loop {
        let (plain, after) = rest.split_at(rest.find(|c| ends_word(c) || "\\\"'".contains(c)).unwrap_or(rest.len()));
        check_expansions(plain)?;
        word.push(plain, false)?;
        // A pass takes its options in braces.
        if has_brace_list(plain) && !word.text.starts_with('-') {
            return Err(unsupported("brace expansion"));
        }
        *rest = after;
        match rest.chars().next() {
            Some('\\') => {
                let length = rest[1..].chars().next().map_or(0, char::len_utf8);
                word.push(&rest[1..1 + length], true)?;
                *rest = &rest[1 + length..];
            }
            Some('\'') if plain.ends_with('$') => return Err(unsupported("$'...'")),
            Some('\'') => {
                let (inside, after) = rest[1..].split_once('\'').ok_or("a closing ' is missing")?;
                word.push(inside, true)?;
                *rest = after;
            }
            Some('"') => word.push(&double_quoted(rest, is_for_shell)?, true)?,
            _ => return Ok(word),
        }
    }
}

/// Takes a text in double quotes off the front of `rest`, and returns it without its escapes.
fn double_quoted(rest: &mut &str, is_for_shell: bool) -> Result<String, String> {
    let mut text = String::new();
    *rest = &rest[1..];
    loop {
        let (plain, after) = rest.split_at(rest.find(['"', '\\']).ok_or("a closing \" is missing")?);
        if !is_for_shell {
            check_expansions(plain)?;
        }
        text += plain;
        let length = match after.as_bytes() {
            [b'"', ..] => {
                *rest = &after[1..];
                return Ok(text);
            }
            [_, escaped @ (b'"' | b'\\'), ..] => {
                text.push(char::from(*escaped));
                2
            }
            // As in lit, this backslash stays.
            [_, b'$' | b'`', ..] => {
                text += &after[..2];
                2
            }
            _ => {
                text.push('\\');
                1
            }
        };
        *rest = &after[length..];
    }
}

pub(super) fn parse(text: &str) -> Result<Vec<Pipeline>, String> {
    let (mut pipelines, mut pipeline, mut command) = (Vec::new(), Pipeline::default(), Command::default());
    let mut tokens = tokenize(text)?.into_iter().chain([Token::Operator(";")]);
    while let Some(token) = tokens.next() {
        let operator = match token {
            Token::Word(word) => {
                command.words.push(word);
                continue;
            }
            Token::Operator(operator) => operator,
        };
        match operator {
            ";" if command.words.is_empty() && pipeline.commands.is_empty() && pipeline.condition.is_none() => {}
            "|" | "&&" | "||" | ";" if command.words.is_empty() => {
                return Err("a command is missing beside '|', '&&' or '||'".into());
            }
            "|" => pipeline.commands.push(std::mem::take(&mut command)),
            "&&" | "||" | ";" => {
                pipeline.commands.push(std::mem::take(&mut command));
                let next = Pipeline { condition: (operator != ";").then_some(operator == "&&"), commands: Vec::new() };
                pipelines.push(std::mem::replace(&mut pipeline, next));
            }
            "1>&1" | ">&1" | "2>&2" => {}
            "2>&1" => command.redirections.push(Redirection::Copy { stream: 2, of: 1 }),
            "1>&2" | ">&2" => command.redirections.push(Redirection::Copy { stream: 1, of: 2 }),
            _ => {
                let Some(Token::Word(path)) = tokens.next() else {
                    return Err(format!("'{operator}' needs a file after it"));
                };
                let (stream, append) = (if operator.starts_with('2') { 2 } else { 1 }, operator.ends_with(">>"));
                command.redirections.push(if operator.ends_with('<') {
                    Redirection::Input(path)
                } else {
                    Redirection::Output { stream, path, append }
                });
                command.redirections.extend(operator.contains('&').then_some(Redirection::Copy { stream: 2, of: 1 }));
            }
        }
    }
    Ok(pipelines)
}

/// `word` as a POSIX shell would need it.
pub(super) fn quoted(word: &str) -> String {
    let is_plain = !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "%+,-./:=@_".contains(c));
    if is_plain { word.to_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
}
