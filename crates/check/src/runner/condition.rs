//! The expressions of `REQUIRES`, `UNSUPPORTED` and `XFAIL`: features, `{{regexes}}`, `!`, `&&`, `||`.

const MAX_NESTING: usize = 256;

/// Whether `text` holds, given the features that are present.
pub(super) fn holds(text: &str, features: &[String]) -> Result<bool, String> {
    let mut reader = Reader { rest: text, features };
    let value = reader.any(0).filter(|_| reader.rest.trim().is_empty());
    value.ok_or_else(|| format!("'{text}' is not a valid condition"))
}

struct Reader<'a> {
    rest: &'a str,
    features: &'a [String],
}

impl Reader<'_> {
    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn any(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.all(depth)?;
        while self.eat("||") {
            value |= self.all(depth)?;
        }
        Some(value)
    }

    fn all(&mut self, depth: usize) -> Option<bool> {
        let mut value = self.operand(depth)?;
        while self.eat("&&") {
            value &= self.operand(depth)?;
        }
        Some(value)
    }

    fn operand(&mut self, depth: usize) -> Option<bool> {
        if depth > MAX_NESTING {
            None
        } else if self.eat("!") {
            self.operand(depth + 1).map(|value| !value)
        } else if self.eat("(") {
            self.any(depth + 1).filter(|_| self.eat(")"))
        } else {
            self.feature()
        }
    }

    fn feature(&mut self) -> Option<bool> {
        self.rest = self.rest.trim_start();
        let (start, mut pattern) = (self.rest, String::new());
        loop {
            let length =
                self.rest.find(|c: char| !c.is_alphanumeric() && !"-+=._".contains(c)).unwrap_or(self.rest.len());
            pattern += &regex::escape(&self.rest[..length]);
            self.rest = &self.rest[length..];
            let Some((inside, rest)) = self.rest.strip_prefix("{{").and_then(|rest| rest.split_once("}}")) else {
                break;
            };
            pattern += &format!("(?:{inside})");
            self.rest = rest;
        }
        let written = Some(&start[..start.len() - self.rest.len()]).filter(|written| !written.is_empty())?;
        if !written.contains("{{") {
            return Some(written == "true" || self.features.iter().any(|feature| feature == written));
        }
        let pattern = regex::Regex::new(&format!("^{pattern}$")).ok()?;
        Some(self.features.iter().any(|feature| pattern.is_match(feature)))
    }
}
