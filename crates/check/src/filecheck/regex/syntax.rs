//! From a regex to its automaton, accepting what LLVM's regex library does.

use super::{ByteSet, Program, State, byte_state};
use crate::filecheck::text::{eat, take_while};

const MAX_REPEAT: usize = 255;
const MAX_NESTING: usize = 256;
const MAX_STATES: usize = 1 << 18;

type Result<T> = std::result::Result<T, &'static str>;

pub fn compile(mut text: &[u8], ignore_case: bool) -> Result<Program> {
    let program = Compiler { text: &mut text, ignore_case }.alternatives(0)?;
    if text.is_empty() { Ok(program) } else { Err("parentheses not balanced") }
}

struct Compiler<'a, 'b> {
    text: &'a mut &'b [u8],
    ignore_case: bool,
}

impl Compiler<'_, '_> {
    fn next(&mut self) -> Option<u8> {
        self.text.split_off_first().copied()
    }

    fn alternatives(&mut self, depth: usize) -> Result<Program> {
        let mut program = self.branch(depth)?;
        while eat(self.text, "|") {
            let other = self.branch(depth)?;
            program.insert(0, State::Fork(program.len() as isize + 2));
            program.push(State::Jump(other.len() as isize + 1));
            program.extend(other);
        }
        Ok(program)
    }

    fn branch(&mut self, depth: usize) -> Result<Program> {
        let at_end = |text: &[u8]| matches!(text, [] | [b'|' | b')', ..]);
        if at_end(self.text) {
            return Err("empty (sub)expression");
        }
        let mut program = Program::new();
        while !at_end(self.text) {
            let is_caret = self.text.starts_with(b"^");
            let atom = self.atom(depth)?;
            if is_caret && self.at_repetition() {
                return Err("repetition-operator operand invalid");
            }
            program.extend(self.repetition(atom)?);
            if program.len() > MAX_STATES {
                return Err("the regex is too large");
            }
        }
        Ok(program)
    }

    fn at_repetition(&self) -> bool {
        matches!(self.text, [b'*' | b'+' | b'?', ..] | [b'{', b'0'..=b'9', ..])
    }

    fn atom(&mut self, depth: usize) -> Result<Program> {
        if self.at_repetition() {
            return Err("repetition-operator operand invalid");
        }
        let state = match self.next().expect("a branch stops at the end") {
            b'(' if eat(self.text, ")") => return Ok(Program::new()),
            b'(' if depth >= MAX_NESTING => return Err("the regex nests too deeply"),
            b'(' => {
                let inside = self.alternatives(depth + 1)?;
                return if eat(self.text, ")") { Ok(inside) } else { Err("parentheses not balanced") };
            }
            b'^' => State::LineStart,
            b'$' => State::LineEnd,
            b'.' => State::Set(ByteSet([!(1 << b'\n'), !0, !0, !0])),
            b'[' if eat(self.text, "[:<:]]") => State::WordStart,
            b'[' if eat(self.text, "[:>:]]") => State::WordEnd,
            b'[' => State::Set(self.bracket()?),
            b'\\' => match self.next().ok_or("trailing backslash")? {
                b'1'..=b'9' => return Err("numbered back-references are not supported; use a [[NAME:...]] variable"),
                byte => byte_state(byte, self.ignore_case),
            },
            byte => byte_state(byte, self.ignore_case),
        };
        Ok(vec![state])
    }

    fn count(&mut self) -> Option<usize> {
        let digits = take_while(self.text, u8::is_ascii_digit);
        (!digits.is_empty()).then(|| {
            digits.iter().fold(0, |count: usize, digit| (count * 10 + usize::from(digit - b'0')).min(MAX_REPEAT + 1))
        })
    }

    fn repetition(&mut self, atom: Program) -> Result<Program> {
        let (least, most) = match self.at_repetition().then(|| self.next()).flatten() {
            None => return Ok(atom),
            Some(b'*') => (0, None),
            Some(b'+') => (1, None),
            Some(b'?') => (0, Some(1)),
            Some(_) => {
                let least = self.count().unwrap_or(0);
                let most = if eat(self.text, ",") { self.count() } else { Some(least) };
                if !eat(self.text, "}") {
                    return Err("braces not balanced");
                }
                (least, most)
            }
        };
        if !(least..=MAX_REPEAT).contains(&most.unwrap_or(least)) {
            return Err("invalid repetition count(s)");
        }
        if atom.len() * most.unwrap_or(least) > MAX_STATES {
            return Err("the regex is too large");
        }
        let (length, mut program) = (atom.len() as isize, atom.repeat(least));
        match most {
            Some(most) => program.extend([&[State::Fork(length + 1)], &atom[..]].concat().repeat(most - least)),
            None if least > 0 => program.push(State::Fork(-length)),
            None => program.extend([&[State::Fork(length + 2)], &atom[..], &[State::Fork(-length)]].concat()),
        }
        Ok(program)
    }

    /// What follows `[`.
    fn bracket(&mut self) -> Result<ByteSet> {
        let (negated, mut set, mut first) = (eat(self.text, "^"), ByteSet::default(), true);
        while first || !eat(self.text, "]") {
            if eat(self.text, "[:") {
                let class = named_class(take_while(self.text, u8::is_ascii_alphabetic))
                    .filter(|_| eat(self.text, ":]"))
                    .ok_or("invalid character class")?;
                set = ByteSet::of(|byte| set.contains(byte) || class(&byte));
            } else {
                // A hyphen stands for itself only first or last, and a leading one or `]` starts no range.
                let is_special = matches!(self.text, [b'-' | b']', ..]);
                if !first && matches!(self.text, [b'-', next, ..] if *next != b']') {
                    return Err("invalid character range");
                }
                let low = self.member()?;
                let is_range =
                    !is_special && matches!(self.text, [b'-', next, ..] if *next != b']') && eat(self.text, "-");
                let high = if is_range { self.member()? } else { low };
                if low > high {
                    return Err("invalid character range");
                }
                (low..=high).for_each(|byte| set.insert(byte));
            }
            first = false;
        }
        let holds = |byte: u8| {
            set.contains(byte) || (self.ignore_case && byte.is_ascii_alphabetic() && set.contains(byte ^ 0x20))
        };
        Ok(ByteSet::of(|byte| if negated { !holds(byte) && byte != b'\n' } else { holds(byte) }))
    }

    /// A byte, perhaps written `[.x.]` or `[=x=]`.
    fn member(&mut self) -> Result<u8> {
        match **self.text {
            [b'[', open @ (b'.' | b'='), byte, close, b']', ref rest @ ..] if open == close => {
                *self.text = rest;
                Ok(byte)
            }
            [b'[', b'.' | b'=', ..] => Err("invalid collating element"),
            _ => self.next().ok_or("brackets ([ ]) not balanced"),
        }
    }
}

fn named_class(name: &[u8]) -> Option<fn(&u8) -> bool> {
    Some(match name {
        b"alnum" => u8::is_ascii_alphanumeric,
        b"alpha" => u8::is_ascii_alphabetic,
        b"blank" => |byte| matches!(byte, b' ' | b'\t'),
        b"cntrl" => u8::is_ascii_control,
        b"digit" => u8::is_ascii_digit,
        b"graph" => u8::is_ascii_graphic,
        b"lower" => u8::is_ascii_lowercase,
        b"print" => |byte| matches!(byte, b' '..=b'~'),
        b"punct" => u8::is_ascii_punctuation,
        b"space" => |byte| matches!(byte, b' ' | b'\t'..=b'\r'),
        b"upper" => u8::is_ascii_uppercase,
        b"xdigit" => u8::is_ascii_hexdigit,
        _ => return None,
    })
}
