//! The text of one directive: literals, `{{regexes}}` and `[[variables]]`.

use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use memchr::memmem;

use super::Options;
use super::numeric::{Block, BlockReader, Declarations, Expression, Format, variable_name};
use super::regex::{self, Part, Program, Sequence};
use super::text::eat;
use super::variables::Variables;

enum Piece {
    Literal(Vec<u8>),
    Regex(Rc<Program>),
    /// The value that a string variable has when matching starts.
    Variable(String),
    /// What an earlier piece of this pattern matched.
    Repeat(usize),
    /// The value of an expression, which is kept as written for messages.
    Number(Expression, Format, String),
}

pub(super) struct Pattern {
    pieces: Vec<Piece>,
    /// Each variable defined, the piece that gives its value, and its format if it is numeric.
    definitions: Vec<(String, usize, Option<Format>)>,
    ignore_case: bool,
}

/// A message, and the length of the pattern's text from the place of the fault on.
pub(super) type Fault = (String, usize);

/// What reading one pattern leaves for those after it.
pub(super) struct Reader<'a> {
    options: &'a Options,
    regexes: HashMap<Vec<u8>, Rc<Program>>,
    strings: HashSet<String>,
    numbers: Declarations,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a Options) -> Reader<'a> {
        Reader { options, regexes: HashMap::default(), strings: HashSet::default(), numbers: Declarations::default() }
    }

    fn regex(&mut self, text: &[u8]) -> Result<Piece, String> {
        if !self.regexes.contains_key(text) {
            let program =
                regex::compile(text, self.options.ignore_case).map_err(|why| format!("invalid regex: {why}"))?;
            self.regexes.insert(text.to_vec(), program.into());
        }
        Ok(Piece::Regex(Rc::clone(&self.regexes[text])))
    }

    pub fn declare_string(&mut self, name: &str) -> Result<(), String> {
        self.strings.insert(name.to_owned());
        if self.numbers.contains_key(name) {
            Err(format!("numeric variable with name '{name}' already exists"))
        } else {
            Ok(())
        }
    }

    pub fn numeric_block(&mut self, text: &[u8], line: Option<usize>) -> Result<Block, String> {
        let block = BlockReader { declarations: &mut self.numbers, line, formats: Vec::new() }.block(text)?;
        match &block.defines {
            Some(name) if self.strings.contains(name) => {
                Err(format!("string variable with name '{name}' already exists"))
            }
            _ => Ok(block),
        }
    }

    fn of(&self, pieces: Vec<Piece>) -> Pattern {
        Pattern { pieces, definitions: Vec::new(), ignore_case: self.options.ignore_case }
    }

    pub fn literal(&self, text: &[u8]) -> Pattern {
        self.of(vec![Piece::Literal(text.to_vec())])
    }

    /// A newline and then the end of a line.
    pub fn empty_line(&mut self) -> Pattern {
        let piece = self.regex(b"\n$").expect("a valid regex");
        self.of(vec![piece])
    }

    pub fn pattern(&mut self, mut text: &[u8], line: Option<usize>, full_line: bool) -> Result<Pattern, Fault> {
        let mut pattern = self.of(Vec::new());
        let [start, end]: [&[u8]; 2] = if self.options.strict_whitespace { [b"^", b"$"] } else { [b"^ *", b" *$"] };
        pattern.pieces.extend(full_line.then(|| self.regex(start).expect("a valid regex")));
        while !text.is_empty() {
            let remaining = text.len();
            let piece = self.piece(&mut text, line, &mut pattern).map_err(|message| (message, remaining))?;
            pattern.pieces.push(piece);
        }
        pattern.pieces.extend(full_line.then(|| self.regex(end).expect("a valid regex")));
        Ok(pattern)
    }

    fn piece(&mut self, text: &mut &[u8], line: Option<usize>, pattern: &mut Pattern) -> Result<Piece, String> {
        let take = |text: &mut &[u8], length: usize, closing: usize| {
            let taken = text[..length].to_vec();
            *text = &text[length + closing..];
            taken
        };
        if eat(text, "{{") {
            let length = memmem::find(text, b"}}").ok_or("found start of regex string with no end '}}'")?;
            return self.regex(&take(text, length, 2));
        }
        if !text.starts_with(b"[[[") && eat(text, "[[") {
            let length = substitution_length(text)?;
            return self.substitution(&take(text, length, 2), line, pattern);
        }
        let length = text[1..]
            .windows(2)
            .position(|pair| pair == b"{{" || pair == b"[[")
            .map_or(text.len(), |length| length + 1);
        Ok(Piece::Literal(take(text, length, 0)))
    }

    /// What is between `[[` and `]]`.
    fn substitution(&mut self, mut text: &[u8], line: Option<usize>, pattern: &mut Pattern) -> Result<Piece, String> {
        let written = String::from_utf8_lossy(text).into_owned();
        if eat(&mut text, "#") || is_line_offset(text) {
            let Block { format, defines, expression } = self.numeric_block(text, line)?;
            pattern.definitions.extend(defines.map(|name| (name, pattern.pieces.len(), Some(format))));
            return expression.map_or_else(
                || self.regex(format.wildcard().as_bytes()),
                |expression| Ok(Piece::Number(expression, format, written)),
            );
        }
        let name = variable_name(&mut text)?;
        if name.starts_with('@') || !matches!(text, [] | [b':', ..]) {
            return Err(format!("invalid variable use or definition '{written}'"));
        }
        if !eat(&mut text, ":") {
            let earlier = pattern.definitions.iter().rfind(|definition| definition.0 == name && definition.2.is_none());
            return Ok(earlier.map_or(Piece::Variable(name), |definition| Piece::Repeat(definition.1)));
        }
        self.declare_string(&name)?;
        pattern.definitions.push((name, pattern.pieces.len(), None));
        if text.is_empty() { Ok(Piece::Literal(Vec::new())) } else { self.regex(text) }
    }
}

/// `@LINE`, `@LINE+n` or `@LINE-n`, which need no `#`.
fn is_line_offset(mut text: &[u8]) -> bool {
    eat(&mut text, "@LINE")
        && (text.is_empty() || matches!(text, [b'+' | b'-', digits @ ..] if digits.iter().all(u8::is_ascii_digit)))
}

/// The distance to the `]]` that is outside any bracket of a regex.
fn substitution_length(text: &[u8]) -> Result<usize, String> {
    let (mut at, mut depth) = (0, 0_usize);
    loop {
        match *text.get(at..).unwrap_or_default() {
            [] => return Err("invalid substitution block, no ]] found".into()),
            [b']', b']', ..] if depth == 0 => return Ok(at),
            [b'\\', ..] => at += 1,
            [b'[', ..] => depth += 1,
            [b']', ..] => depth = depth.checked_sub(1).ok_or("missing closing \"]\" for regex variable")?,
            _ => {}
        }
        at += 1;
    }
}

impl Piece {
    fn part<'a>(&'a self, variables: &'a Variables) -> Result<Part<'a>, String> {
        Ok(match self {
            Piece::Literal(bytes) => Part::Literal(bytes.into()),
            Piece::Regex(program) => Part::Regex(program),
            Piece::Repeat(source) => Part::Repeat(*source),
            Piece::Variable(name) => {
                Part::Literal(variables.strings.get(name).ok_or_else(|| format!("undefined variable: {name}"))?.into())
            }
            Piece::Number(expression, format, _) => {
                Part::Literal(Cow::Owned(format.write(&expression.evaluate(&variables.numbers)?)?.into()))
            }
        })
    }
}

impl Pattern {
    /// Whether it uses a variable, or defines a string one.
    pub fn has_variables(&self) -> bool {
        self.definitions.iter().any(|definition| definition.2.is_none())
            || self.pieces.iter().any(|piece| matches!(piece, Piece::Variable(_) | Piece::Number(..)))
    }

    /// The first match in `text`, which sets the variables that the pattern defines.
    ///
    /// The error says why there is nothing to look for.
    pub fn find(&self, text: &[u8], variables: &mut Variables) -> Result<Option<Range<usize>>, String> {
        let parts = self.pieces.iter().map(|piece| piece.part(variables)).collect::<Result<_, _>>()?;
        let Some((found, bounds)) =
            (Sequence { parts, ignore_case: self.ignore_case }).find(text, !self.definitions.is_empty())
        else {
            return Ok(None);
        };
        for (name, piece, format) in &self.definitions {
            let matched = &text[bounds[*piece]..bounds[piece + 1]];
            match format {
                Some(format) => _ = variables.numbers.insert(name.clone(), format.read(matched)),
                None => _ = variables.strings.insert(name.clone(), matched.to_vec()),
            }
        }
        Ok(Some(found))
    }

    /// Each variable or expression that it uses, with its value.
    pub fn substitutions(&self, variables: &Variables) -> Vec<(String, String)> {
        let describe = |piece: &Piece| match (piece, piece.part(variables)) {
            (Piece::Variable(name) | Piece::Number(.., name), Ok(Part::Literal(value))) => {
                Some((name.clone(), String::from_utf8_lossy(&value).into()))
            }
            _ => None,
        };
        self.pieces.iter().filter_map(describe).collect()
    }

    /// The text that it would match, less what its regexes would.
    pub fn outline(&self, variables: &Variables) -> Vec<u8> {
        let literal = |piece: &Piece| {
            if let Ok(Part::Literal(bytes)) = piece.part(variables) { bytes.into_owned() } else { Vec::new() }
        };
        self.pieces.iter().flat_map(literal).collect()
    }
}
