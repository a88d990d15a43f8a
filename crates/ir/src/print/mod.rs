//! Writing MLIR text, byte for byte as LLVM 22 does.

mod affine;
mod aliases;
mod attrs;
mod elements;
mod file;
mod format;
mod names;
mod ops;
mod templates;
mod types;
mod value_name;

use std::io;
use std::sync::{LazyLock, Mutex};

use crate::decl::dialect_bit;
use crate::parse::is_bare_identifier;
use crate::{Body, Context, Name, Notation, Type};

pub use file::{print, print_to_string};
pub use names::Namer;
pub use ops::RegionStyle;
pub use templates::PrintsLocally;

#[derive(Clone, Copy, Default, Debug)]
pub struct PrintOptions {
    /// Every op in generic form.
    pub generic: bool,
    /// With locations.
    pub debug_info: bool,
    /// With no aliases.
    pub local_scope: bool,
}

/// What all the printers of one file share.
#[derive(Default)]
struct Shared<'a> {
    context: Option<&'a Context>,
    options: PrintOptions,
    aliases: aliases::Aliases,
    /// Distinct attributes are numbered, and resources listed, in the order in which they print.
    distinct_ids: Mutex<foldhash::HashMap<u64, usize>>,
    resources: Mutex<Vec<Name>>,
}

impl<'a> Shared<'a> {
    fn notation(&self) -> Option<&'a dyn Notation> {
        self.context?.notation.as_deref()
    }
}

/// Writes one body. Hand-written syntax prints its pieces through this.
pub struct Printer<'a> {
    /// The body that is being written.
    pub ir: &'a Body,
    shared: &'a Shared<'a>,
    out: Vec<u8>,
    /// Where `out` is emptied as it fills, for a printer that is not one of several.
    sink: Option<file::Sink<'a>>,
    names: names::Names,
    /// Those of the last function, kept for their room.
    spare_names: names::Names,
    templates: templates::Templates,
    indent: usize,
    default_dialect: &'static str,
    default_dialect_bit: u64,
    /// That of the types being printed.
    notation: Option<&'a dyn Notation>,
    /// The named types whose bodies are being printed.
    open_types: Vec<Type>,
    /// Set in the dry run that finds which aliases are needed.
    collector: Option<aliases::Collector>,
}

/// Something that [`Printer::put`] can write. Slices are written with commas.
pub trait Print {
    /// Writes it to `p`.
    fn print(&self, p: &mut Printer<'_>);
}

/// Writes each argument to a printer in turn.
#[macro_export]
macro_rules! emit {
    ($printer:expr, $($item:expr),+ $(,)?) => {{
        $($crate::Print::print(&$item, $printer);)+
    }};
}

impl<'a> Printer<'a> {
    fn new(ir: &'a Body, shared: &'a Shared<'a>) -> Printer<'a> {
        Printer {
            ir,
            shared,
            out: Vec::new(),
            sink: None,
            names: Default::default(),
            spare_names: Default::default(),
            templates: Default::default(),
            indent: 0,
            default_dialect: "builtin",
            default_dialect_bit: dialect_bit("builtin"),
            notation: shared.notation(),
            open_types: Vec::new(),
            collector: None,
        }
    }

    /// `item` on its own, with no aliases.
    #[doc(hidden)]
    pub fn text_of(item: impl Print) -> String {
        static NO_BODY: LazyLock<Body> = LazyLock::new(Body::default);
        let shared = Shared::default();
        let mut printer = Printer::new(&NO_BODY, &shared);
        printer.put(item);
        String::from_utf8_lossy(&printer.out).into_owned()
    }

    /// `item` on its own, with its locations, and with these numbers for the ids of its distinct attributes.
    #[doc(hidden)]
    pub fn fragment(context: &Context, item: impl Print, distinct_ids: foldhash::HashMap<u64, usize>) -> Vec<u8> {
        let no_body = Body::default();
        let shared = Shared { context: Some(context), distinct_ids: Mutex::new(distinct_ids), ..Shared::default() };
        let mut printer = Printer::new(&no_body, &shared);
        printer.put(item);
        printer.out
    }

    /// Writes `item`.
    #[inline]
    pub fn put(&mut self, item: impl Print) {
        item.print(self);
    }

    #[inline(always)]
    fn bytes(&mut self, bytes: &[u8]) {
        // Most pieces are tiny, and a copy of a known length needs no call.
        match *bytes {
            [a] => self.out.push(a),
            [a, b] => self.out.extend_from_slice(&[a, b]),
            [a, b, c] => self.out.extend_from_slice(&[a, b, c]),
            _ => self.out.extend_from_slice(bytes),
        }
    }

    /// Writes each item, with commas between.
    #[inline]
    pub fn separated<T>(&mut self, items: impl IntoIterator<Item = T>, mut print: impl FnMut(&mut Self, T)) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(", ");
            }
            print(self, item);
        }
    }

    /// Starts a line, indented as the current op is.
    #[inline]
    pub fn newline(&mut self) {
        const SHALLOW: &[u8; 16] = b"\n               ";
        let end = self.out.len() + 1 + self.indent;
        self.out.extend_from_slice(SHALLOW);
        if self.indent < SHALLOW.len() { self.out.truncate(end) } else { self.out.resize(end, b' ') }
    }

    /// Runs `print` with lines indented one step more.
    #[doc(hidden)]
    pub fn indented(&mut self, print: impl FnOnce(&mut Self)) {
        self.indent += 2;
        print(self);
        self.indent -= 2;
    }

    /// `text` in quotes, with escapes.
    pub fn string(&mut self, text: &[u8]) {
        self.out.push(b'"');
        for &byte in text {
            match byte {
                b'\\' => self.put("\\\\"),
                b' '..=b'~' if byte != b'"' => self.out.push(byte),
                _ => _ = io::Write::write_fmt(&mut self.out, format_args!("\\{byte:02X}")),
            }
        }
        self.out.push(b'"');
    }

    #[doc(hidden)]
    pub fn keyword_or_string(&mut self, text: &[u8]) {
        if is_bare_identifier(text) { self.bytes(text) } else { self.string(text) }
    }

    /// `@name`.
    pub fn symbol_name(&mut self, name: Name) {
        self.put("@");
        self.keyword_or_string(name.as_bytes());
    }

    /// `sigil`, `dialect`, and what `body` writes: after a dot if that reads back, and else in `<>`.
    fn dialect_item(&mut self, sigil: &str, dialect: &str, body: impl FnOnce(&mut Self)) {
        emit!(self, sigil, dialect, ".");
        let start = self.out.len();
        body(self);
        let text = &self.out[start..];
        let name_length =
            text.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'.' || byte == b'_').count();
        if !(text.first().is_some_and(u8::is_ascii_alphabetic) && matches!(text[name_length..], [] | [b'<', .., b'>']))
        {
            self.out[start - 1] = b'<';
            self.put(">");
        }
    }
}

impl Print for str {
    #[inline(always)]
    fn print(&self, p: &mut Printer<'_>) {
        p.bytes(self.as_bytes());
    }
}

impl Print for String {
    fn print(&self, p: &mut Printer<'_>) {
        p.bytes(self.as_bytes());
    }
}

impl Print for bool {
    fn print(&self, p: &mut Printer<'_>) {
        p.put(if *self { "true" } else { "false" });
    }
}

macro_rules! print_integers {
    ($($integer:ty),*) => {$(
        impl Print for $integer {
            #[inline]
            fn print(&self, p: &mut Printer<'_>) {
                match *self {
                    0..10 => p.out.push(b'0' + *self as u8),
                    _ => p.put(itoa::Buffer::new().format(*self)),
                }
            }
        }
    )*};
}

print_integers!(i32, i64, u32, u64, usize);

impl<T: Print + ?Sized> Print for &T {
    #[inline]
    fn print(&self, p: &mut Printer<'_>) {
        T::print(self, p);
    }
}

impl<T: Print> Print for [T] {
    fn print(&self, p: &mut Printer<'_>) {
        p.separated(self, |p, item| p.put(item));
    }
}

impl<T: Print> Print for Vec<T> {
    fn print(&self, p: &mut Printer<'_>) {
        p.put(&self[..]);
    }
}

impl<A: smallvec::Array<Item: Print>> Print for smallvec::SmallVec<A> {
    fn print(&self, p: &mut Printer<'_>) {
        p.put(&self[..]);
    }
}
