//! `[[#%x,NAME:expression]]`: numeric variables, their formats, and expressions over them.

use foldhash::HashMap;
use num_bigint::{BigInt, Sign};

use super::text::{eat, skip_blanks, take_while};

const MAX_NESTING: usize = 256;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Format {
    /// `u`, `d`, `x` or `X`.
    letter: u8,
    /// The least number of digits.
    precision: usize,
    /// With `0x`.
    alternate: bool,
}

impl Format {
    const UNSIGNED: Format = Format { letter: b'u', precision: 0, alternate: false };

    fn radix(self) -> u32 {
        if self.letter.eq_ignore_ascii_case(&b'x') { 16 } else { 10 }
    }

    fn prefix(self) -> &'static str {
        if self.alternate { "0x" } else { "" }
    }

    /// A regex for any number in this format.
    pub fn wildcard(self) -> String {
        let (sign, letters) = match self.letter {
            b'x' => ("", "a-f"),
            b'X' => ("", "A-F"),
            b'd' => ("-?", ""),
            _ => ("", ""),
        };
        match self.precision {
            0 => format!("{sign}{}[0-9{letters}]+", self.prefix()),
            digits => format!("{sign}{}([1-9{letters}][0-9{letters}]*)?[0-9{letters}]{{{digits}}}", self.prefix()),
        }
    }

    pub fn write(self, value: &BigInt) -> Result<String, String> {
        let is_negative = value.sign() == Sign::Minus;
        if is_negative && self.letter != b'd' {
            return Err(format!("the value {value} is negative, but its format is unsigned"));
        }
        let digits = value.magnitude().to_str_radix(self.radix());
        let digits = if self.letter == b'X' { digits.to_uppercase() } else { digits };
        Ok(format!(
            "{}{}{}{digits}",
            if is_negative { "-" } else { "" },
            self.prefix(),
            "0".repeat(self.precision.saturating_sub(digits.len()))
        ))
    }

    /// The value of a text that this format matched.
    pub fn read(self, text: &[u8]) -> BigInt {
        BigInt::parse_bytes(&text[self.prefix().len()..], self.radix()).unwrap_or_default()
    }
}

pub(super) enum Expression {
    Literal(BigInt),
    Variable(String),
    /// Applied from left to right: each function joins the value so far with its operand.
    Chain(Box<Expression>, Vec<(Function, Expression)>),
}

type Function = fn(BigInt, BigInt) -> Option<BigInt>;

const FUNCTIONS: [(&str, Function); 6] = [
    ("add", |a, b| Some(a + b)),
    ("sub", |a, b| Some(a - b)),
    ("mul", |a, b| Some(a * b)),
    ("div", |a, b| a.checked_div(&b)),
    ("max", |a, b| Some(a.max(b))),
    ("min", |a, b| Some(a.min(b))),
];

impl Expression {
    pub fn evaluate(&self, values: &HashMap<String, BigInt>) -> Result<BigInt, String> {
        match self {
            Expression::Literal(value) => Ok(value.clone()),
            Expression::Variable(name) => {
                values.get(name).cloned().ok_or_else(|| format!("undefined variable: {name}"))
            }
            Expression::Chain(first, rest) => {
                rest.iter().try_fold(first.evaluate(values)?, |value, (function, operand)| {
                    function(value, operand.evaluate(values)?).ok_or_else(|| "division by zero".to_owned())
                })
            }
        }
    }
}

/// What is between `[[#` and `]]`.
pub(super) struct Block {
    pub format: Format,
    pub defines: Option<String>,
    /// Any number, if there is none.
    pub expression: Option<Expression>,
}

/// The format of each numeric variable seen so far, and the line that first defined it.
pub(super) type Declarations = HashMap<String, (Format, Option<usize>)>;

/// A variable's name: a word, perhaps after `$` or `@`.
pub(super) fn variable_name(text: &mut &[u8]) -> Result<String, String> {
    let (start, _) = (*text, eat(text, "$") || eat(text, "@"));
    match take_while(text, |&byte| byte.is_ascii_alphanumeric() || byte == b'_') {
        [] if text.is_empty() => Err("empty variable name".into()),
        [] | [b'0'..=b'9', ..] => Err("invalid variable name".into()),
        _ => Ok(String::from_utf8_lossy(&start[..start.len() - text.len()]).into_owned()),
    }
}

pub(super) struct BlockReader<'a> {
    pub declarations: &'a mut Declarations,
    /// `None` on the command line.
    pub line: Option<usize>,
    /// The formats of the variables used so far.
    pub formats: Vec<Format>,
}

impl BlockReader<'_> {
    pub fn block(mut self, mut text: &[u8]) -> Result<Block, String> {
        let split = |text, at: usize| <[u8]>::split_at(text, at);
        let (mut letter, mut precision, mut alternate) = (None, 0, false);
        if let Some(comma) = text.iter().position(|&byte| byte == b',' || byte == b'(').filter(|&at| text[at] == b',') {
            (letter, precision, alternate) = format_specifier(text[..comma].trim_ascii())?;
            text = &text[comma + 1..];
        }
        let definition = text.iter().position(|&byte| byte == b':').map(|colon| split(text, colon));
        text = definition.map_or(text, |(_, rest)| &rest[1..]).trim_ascii();
        let is_constrained = eat(&mut text, "==");
        let expression = (!text.is_empty() || is_constrained).then(|| self.sum(&mut text, 0)).transpose()?;
        if !text.is_empty() {
            return Err(format!("unexpected '{}' at the end of the expression", text.escape_ascii()));
        }
        let format = match (letter, &self.formats[..]) {
            (Some(letter), _) => Format { letter, precision, alternate },
            (None, []) => Format { precision, ..Format::UNSIGNED },
            (None, [first, rest @ ..]) if rest.iter().all(|other| other == first) => *first,
            (None, _) => return Err("the variables have different formats; give one, as in [[#%x,...]]".into()),
        };
        Ok(Block {
            format,
            expression,
            defines: definition.map(|(name, _)| self.declare(name.trim_ascii(), format)).transpose()?,
        })
    }

    fn declare(&mut self, mut text: &[u8], format: Format) -> Result<String, String> {
        let name = variable_name(&mut text)?;
        if name.starts_with('@') || !text.is_empty() {
            return Err("invalid name in numeric variable definition".into());
        }
        if self.declarations.entry(name.clone()).or_insert((format, self.line)).0 != format {
            return Err("format different from previous variable definition".into());
        }
        Ok(name)
    }

    fn sum(&mut self, text: &mut &[u8], depth: usize) -> Result<Expression, String> {
        let (first, mut rest) = (self.operand(text, depth)?, Vec::new());
        loop {
            skip_blanks(text);
            let Some(index) = ["+", "-"].into_iter().position(|sign| eat(text, sign)) else {
                return Ok(Expression::Chain(first.into(), rest));
            };
            rest.push((FUNCTIONS[index].1, self.operand(text, depth)?));
        }
    }

    fn operand(&mut self, text: &mut &[u8], depth: usize) -> Result<Expression, String> {
        let expect = |text: &mut &[u8], token| {
            if eat(text, token) { Ok(()) } else { Err(format!("expected '{token}' in the expression")) }
        };
        skip_blanks(text);
        if depth > MAX_NESTING {
            return Err(format!("the expression nests deeper than the limit of {MAX_NESTING}"));
        }
        if eat(text, "(") {
            let inside = self.sum(text, depth + 1)?;
            return expect(text, ")").map(|()| inside);
        }
        if matches!(text, [] | [b'-' | b'0'..=b'9', ..]) {
            return literal(text)
                .map(Expression::Literal)
                .ok_or_else(|| "missing or invalid operand in expression".into());
        }
        let name = variable_name(text)?;
        skip_blanks(text);
        if !eat(text, "(") {
            return self.variable(name);
        }
        let (_, function) = FUNCTIONS
            .into_iter()
            .find(|function| function.0 == name)
            .ok_or_else(|| format!("call to undefined function '{name}'"))?;
        let first = self.sum(text, depth + 1)?;
        expect(text, ",")?;
        let second = self.sum(text, depth + 1)?;
        expect(text, ")").map(|()| Expression::Chain(first.into(), vec![(function, second)]))
    }

    fn variable(&mut self, name: String) -> Result<Expression, String> {
        if name.starts_with('@') {
            self.formats.push(Format::UNSIGNED);
            return match self.line {
                _ if name != "@LINE" => Err(format!("invalid pseudo numeric variable '{name}'")),
                Some(line) => Ok(Expression::Literal(line.into())),
                None => Ok(Expression::Variable(name)),
            };
        }
        let (format, line) = *self.declarations.entry(name.clone()).or_insert((Format::UNSIGNED, None));
        if line.is_some() && line == self.line {
            return Err(format!("numeric variable '{name}' defined earlier in the same CHECK directive"));
        }
        self.formats.push(format);
        Ok(Expression::Variable(name))
    }
}

/// `%#.8x`: the letter if there is one, the precision, and whether there is a `#`.
fn format_specifier(mut text: &[u8]) -> Result<(Option<u8>, usize, bool), String> {
    let invalid = || "invalid matching format specification in expression".to_owned();
    let (is_format, alternate) = (eat(&mut text, "%"), eat(&mut text, "#"));
    let digits = if eat(&mut text, ".") { take_while(&mut text, u8::is_ascii_digit) } else { b"0" };
    let precision: u16 = String::from_utf8_lossy(digits).parse().map_err(|_| invalid())?;
    match *text {
        [letter @ (b'x' | b'X')] if is_format => Ok((Some(letter), precision.into(), alternate)),
        [] | [b'u' | b'd'] if is_format && !alternate => Ok((text.first().copied(), precision.into(), false)),
        _ => Err(invalid()),
    }
}

/// An integer as C writes it, or with `0b` or `0o`.
fn literal(text: &mut &[u8]) -> Option<BigInt> {
    let is_negative = eat(text, "-");
    let marked =
        [("0x", 16), ("0X", 16), ("0b", 2), ("0B", 2), ("0o", 8)].into_iter().find(|(prefix, _)| eat(text, prefix));
    let radix = marked.map_or(if matches!(text, [b'0', b'0'..=b'9', ..]) { 8 } else { 10 }, |(_, radix)| radix);
    let value = BigInt::parse_bytes(take_while(text, |&byte| char::from(byte).is_digit(radix)), radix)?;
    Some(if is_negative { -value } else { value })
}
