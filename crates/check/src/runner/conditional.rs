//! `%if FEATURES %{ TEXT %} %else %{ TEXT %}` in a `RUN:` line.

use super::condition::holds;

const MAX_NESTING: usize = 256;

/// `text` with each conditional replaced by the branch that `features` choose.
pub(super) fn resolve(text: &str, features: &[String]) -> Result<String, String> {
    let mut reader = Reader { rest: text, features };
    reader.text(0)
}

struct Reader<'a> {
    rest: &'a str,
    features: &'a [String],
}

impl Reader<'_> {
    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    /// Reads to the end of the line or, inside a branch, past the `%}` that ends that.
    fn text(&mut self, depth: usize) -> Result<String, String> {
        let mut text = String::new();
        while let Some((before, after)) = self.rest.split_once('%') {
            text += before;
            self.rest = after;
            if self.eat("%") {
                text += "%%";
            } else if self.eat("if ") {
                text += &self.conditional(depth + 1)?;
            } else if depth > 0 && self.eat("}") {
                return Ok(text);
            } else {
                text += "%";
            }
        }
        if depth > 0 { Err("a branch of '%if' has no '%}'".into()) } else { Ok(text + self.rest) }
    }

    /// Reads what follows an `%if`.
    fn conditional(&mut self, depth: usize) -> Result<String, String> {
        if depth > MAX_NESTING {
            return Err(format!("'%if' is nested more than {MAX_NESTING} deep"));
        }
        let (condition, rest) = self.rest.split_once("%{").ok_or("'%if' has no '%{'")?;
        self.rest = rest;
        let (when_true, mut when_false) = (self.text(depth)?, String::new());
        if let Some(rest) = self.rest.trim_start().strip_prefix("%else") {
            self.rest = rest.trim_start().strip_prefix("%{").ok_or("'%else' has no '%{'")?;
            when_false = self.text(depth)?;
        }
        Ok(if holds(condition.trim(), self.features)? { when_true } else { when_false })
    }
}
