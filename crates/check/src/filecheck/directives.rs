//! Finding the directives in a check file.

use memchr::memmem::Finder;

use super::pattern::{Pattern, Reader};
use super::text::{eat, skip_blanks, take_while};
use super::{Options, Text};

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Kind {
    /// Matches this many times.
    Plain(u32),
    Next,
    Same,
    Empty,
    Not,
    Dag,
    Label,
}

const SUFFIXES: [(&str, Kind); 6] = [
    ("NEXT", Kind::Next),
    ("SAME", Kind::Same),
    ("EMPTY", Kind::Empty),
    ("NOT", Kind::Not),
    ("DAG", Kind::Dag),
    ("LABEL", Kind::Label),
];

pub(super) struct Directive {
    pub kind: Kind,
    /// As written, such as `CHECK-NEXT`.
    pub name: String,
    pub pattern: Pattern,
    /// Where the pattern is in the check file; `None` for `--implicit-check-not`.
    pub offset: Option<usize>,
}

/// A directive that moves on through the input, with the `-DAG` and `-NOT` ones before it.
#[derive(Default)]
pub(super) struct Step {
    pub before: Vec<Directive>,
    /// `None` is the end of the input.
    pub anchor: Option<Directive>,
}

fn is_word_byte(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')
}

struct Prefix<'a> {
    text: &'a str,
    is_comment: bool,
    is_used: bool,
    finder: Finder<'a>,
    /// Its next occurrence, as last looked up.
    next: Option<usize>,
}

fn prefixes<'a>(options: &'a Options, file: &[u8]) -> Result<Vec<Prefix<'a>>, String> {
    let or_default = |given: &'a [String], default: &[&'a str]| {
        if given.is_empty() { default.to_vec() } else { given.iter().map(String::as_str).collect() }
    };
    let checks = or_default(&options.check_prefixes, &["CHECK"]).into_iter().map(|text| (text, false));
    let mut prefixes: Vec<Prefix<'a>> = Vec::new();
    for (text, is_comment) in
        checks.chain(or_default(&options.comment_prefixes, &["COM", "RUN"]).into_iter().map(|text| (text, true)))
    {
        if text.is_empty() || !text.as_bytes().iter().all(is_word_byte) {
            return Err(format!(
                "error: a prefix must be made of letters, digits, hyphens and underscores: '{text}'\n"
            ));
        }
        if prefixes.iter().any(|prefix| prefix.text == text) {
            return Err(format!("error: a prefix must be unique among check and comment prefixes: '{text}'\n"));
        }
        let finder = Finder::new(text);
        prefixes.push(Prefix { text, is_comment, is_used: is_comment, next: finder.find(file), finder });
    }
    Ok(prefixes)
}

/// Reads what follows a check prefix, up to the colon: the kind, and whether it is `{LITERAL}`.
fn suffix(text: &mut &[u8]) -> Result<Option<(Kind, bool)>, &'static str> {
    let is_misspelt = eat(text, "_");
    let kind = if !is_misspelt && !eat(text, "-") {
        Kind::Plain(1)
    } else if eat(text, "COUNT-") {
        let count = String::from_utf8_lossy(take_while(text, u8::is_ascii_digit)).parse::<i32>().ok();
        Kind::Plain(
            count
                .filter(|&count| count > 0 && matches!(text, [b':' | b'{', ..]))
                .ok_or("invalid count in -COUNT specification")? as u32,
        )
    } else {
        let Some((_, kind)) = SUFFIXES.into_iter().find(|(name, _)| eat(text, name)) else { return Ok(None) };
        let partners: &[&str] = if kind == Kind::Not { &["-DAG:", "-NEXT:", "-SAME:", "-EMPTY:"] } else { &["-NOT:"] };
        if kind != Kind::Label && partners.iter().any(|partner| eat(text, partner)) {
            return Err("-NOT cannot be combined with another suffix");
        }
        kind
    };
    let is_literal = eat(text, "{");
    if is_literal {
        let inside = take_while(text, |&byte| byte != b'}' && byte != b'\n');
        if !inside.split(|&byte| byte == b',').all(|modifier| modifier.trim_ascii() == b"LITERAL") || !eat(text, "}") {
            return Ok(None);
        }
    }
    match (eat(text, ":"), is_misspelt) {
        (true, true) => Err("misspelled directive; write '-' for '_'"),
        (found, _) => Ok(found.then_some((kind, is_literal))),
    }
}

fn trim_blanks<'a>(mut text: &'a [u8], options: &Options) -> &'a [u8] {
    if options.strict_whitespace && options.match_full_lines {
        return text;
    }
    skip_blanks(&mut text);
    &text[..text.len() - text.iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count()]
}

/// The steps of `file`, and the directives that `--implicit-check-not` adds before each.
pub(super) fn read(
    file: &Text,
    options: &Options,
    reader: &mut Reader<'_>,
) -> Result<(Vec<Step>, Vec<Directive>), String> {
    let implicit_nots =
        options.implicit_check_not.iter().map(|text| implicit_not(text, reader)).collect::<Result<Vec<_>, _>>()?;
    let (bytes, mut steps) = (&file.bytes[..], vec![Step::default()]);
    let mut prefixes = prefixes(options, bytes)?;
    let (mut position, mut line, mut counted) = (0, 1, 0);
    loop {
        for prefix in prefixes.iter_mut().filter(|prefix| prefix.next.is_some_and(|next| next < position)) {
            prefix.next = prefix.finder.find(&bytes[position..]).map(|distance| position + distance);
        }
        let found = prefixes.iter_mut().filter_map(|prefix| Some((prefix.next?, prefix)));
        let Some((start, prefix)) = found.min_by_key(|(start, prefix)| (*start, std::cmp::Reverse(prefix.text.len())))
        else {
            break;
        };
        let after_prefix = &bytes[start + prefix.text.len()..];
        let mut rest = after_prefix;
        let found = match (start > position && is_word_byte(&bytes[start - 1]), prefix.is_comment) {
            (true, _) => None,
            (_, true) => eat(&mut rest, ":").then_some((Kind::Plain(1), false)),
            (_, false) => suffix(&mut rest).map_err(|message| file.point_at(start, "error", message))?,
        };
        let Some((kind, is_literal)) = found else {
            position =
                bytes.len() - after_prefix.len() + after_prefix.iter().take_while(|byte| is_word_byte(byte)).count();
            continue;
        };
        let name = String::from_utf8_lossy(&bytes[start..bytes.len() - rest.len() - 1]).into_owned();
        let written = take_while(&mut rest, |byte| !matches!(byte, b'\n' | b'\r'));
        position = bytes.len() - rest.len();
        if prefix.is_comment {
            continue;
        }
        prefix.is_used = true;
        line += memchr::memchr_iter(b'\n', &bytes[std::mem::replace(&mut counted, start)..start]).count();
        let text = trim_blanks(written, options);
        let offset = position - written.len() + memchr::memmem::find(written, text).unwrap_or(0);
        let fail = |remaining: usize, message: &str| file.point_at(offset + text.len() - remaining, "error", message);
        let pattern = match (kind, text.is_empty()) {
            (Kind::Empty, true) => reader.empty_line(),
            (Kind::Empty, false) => {
                return Err(fail(text.len(), &format!("found non-empty check string for '{name}:'")));
            }
            (_, true) => return Err(fail(0, &format!("found empty check string with prefix '{name}:'"))),
            _ if is_literal => reader.literal(text),
            _ => reader
                .pattern(text, Some(line), options.match_full_lines && kind != Kind::Not)
                .map_err(|(message, remaining)| fail(remaining, &message))?,
        };
        if kind == Kind::Label && pattern.has_variables() {
            return Err(file.point_at(start, "error", &format!("found '{name}:' with variable definition or use")));
        }
        if matches!(kind, Kind::Next | Kind::Same | Kind::Empty) && steps.len() == 1 {
            return Err(file.point_at(
                start,
                "error",
                &format!("found '{name}' without a previous '{}:' line", prefix.text),
            ));
        }
        let (directive, step) =
            (Directive { kind, name, pattern, offset: Some(offset) }, steps.last_mut().expect("one step is open"));
        if matches!(kind, Kind::Dag | Kind::Not) {
            step.before.push(directive);
        } else {
            step.anchor = Some(directive);
            steps.push(Step::default());
        }
    }
    let unused: Vec<String> =
        prefixes.iter().filter(|prefix| !prefix.is_used).map(|prefix| format!("'{}:'", prefix.text)).collect();
    let has_none = steps.len() == 1 && steps[0].before.is_empty();
    let is_excused = !implicit_nots.is_empty() && options.check_prefixes.is_empty();
    if (has_none || (!unused.is_empty() && !options.allow_unused_prefixes)) && !is_excused {
        return Err(format!("error: no check strings found in '{}' with prefix {}\n", file.name, unused.join(", ")));
    }
    Ok((steps, implicit_nots))
}

fn implicit_not(text: &str, reader: &mut Reader<'_>) -> Result<Directive, String> {
    let (name, trimmed) = (format!("--implicit-check-not='{text}'"), text.trim_end_matches([' ', '\t']));
    let pattern = if trimmed.is_empty() {
        Err(("the pattern is empty".to_owned(), 0))
    } else {
        reader.pattern(trimmed.as_bytes(), None, false)
    };
    let pattern = pattern.map_err(|(message, _)| format!("error: in {name}: {message}\n"))?;
    Ok(Directive { kind: Kind::Not, name, pattern, offset: None })
}
