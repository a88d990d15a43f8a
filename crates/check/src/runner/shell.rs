//! The small shell language of `RUN:` lines: words, quotes, pipes, redirections, `&&`, `||` and `;`.

use std::iter::Peekable;
use std::str::Chars;

#[derive(Clone, Default)]
pub(super) struct Command {
    pub words: Vec<String>,
    pub redirections: Vec<Redirection>,
}

#[derive(Clone)]
pub(super) enum Redirection {
    Input(String),
    Output {
        stream: usize,
        path: String,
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
    Word(String),
    Operator(&'static str),
}

/// Longest first.
const OPERATORS: [&str; 16] =
    ["2>&1", "1>&2", ">&2", "2>>", "1>>", "&>>", "2>", "1>", "&>", ">&", ">>", "&&", "||", ">", "<", "|"];

fn tokenize(mut text: &str) -> Result<Vec<Token>, String> {
    let mut tokens = Vec::new();
    loop {
        text = text.trim_start();
        if let Some(operator) = OPERATORS.into_iter().chain([";"]).find(|operator| text.starts_with(operator)) {
            text = &text[operator.len()..];
            tokens.push(Token::Operator(operator));
        } else if text.starts_with('&') {
            return Err("a command cannot run in the background".into());
        } else if text.is_empty() {
            return Ok(tokens);
        } else {
            let mut chars = text.chars().peekable();
            tokens.push(Token::Word(word(&mut chars)?));
            text = &text[text.len() - chars.map(char::len_utf8).sum::<usize>()..];
        }
    }
}

fn word(chars: &mut Peekable<Chars<'_>>) -> Result<String, String> {
    let mut word = String::new();
    while let Some(next) = chars.next_if(|&next| !next.is_whitespace() && !"|&;<>".contains(next)) {
        match next {
            '\\' => word.extend(chars.next()),
            '"' | '\'' => loop {
                match chars.next().ok_or(format!("a closing {next} is missing"))? {
                    quote if quote == next => break,
                    '\\' if next == '"' => {
                        word.push(chars.next_if(|escaped| matches!(escaped, '"' | '\\')).unwrap_or('\\'))
                    }
                    other => word.push(other),
                }
            },
            _ => word.push(next),
        }
    }
    Ok(word)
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
            "2>&1" => command.redirections.push(Redirection::Copy { stream: 2, of: 1 }),
            "1>&2" | ">&2" => command.redirections.push(Redirection::Copy { stream: 1, of: 2 }),
            _ => {
                let Some(Token::Word(path)) = tokens.next() else {
                    return Err(format!("'{operator}' needs a file after it"));
                };
                let (stream, append) = (if operator.starts_with('2') { 2 } else { 1 }, operator.ends_with(">>"));
                command.redirections.push(if operator == "<" {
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
