use std::sync::Arc;

/// A string of any bytes that is cheap to clone.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Debug)]
pub struct Name(Arc<Box<[u8]>>);

impl Name {
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl From<&[u8]> for Name {
    fn from(bytes: &[u8]) -> Name {
        Name(Arc::new(bytes.into()))
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Name {
        text.as_bytes().into()
    }
}

impl From<String> for Name {
    fn from(text: String) -> Name {
        Name(Arc::new(text.into_bytes().into()))
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&String::from_utf8_lossy(self.as_bytes()))
    }
}

/// What follows the `@` of a symbol or the `%` of a struct type.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Ident {
    Named(Name),
    Numbered(u32),
}

impl<T: Into<Name>> From<T> for Ident {
    fn from(name: T) -> Ident {
        Ident::Named(name.into())
    }
}

/// With no sigil, quotes or escapes.
impl std::fmt::Display for Ident {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Ident::Named(name) => name.fmt(f),
            Ident::Numbered(number) => number.fmt(f),
        }
    }
}
