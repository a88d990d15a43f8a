//! The llvm dialect's types in edition 10, where they were LLVM's own: `!llvm.i64` and `!llvm<"{ float*, i64 }">`.

use terrace_dialects::llvm;
use terrace_ir::{Diagnostic, Notation, Parser, Printer, Result, Type, VectorType, emit, limits};

const FLOATS: [(&str, Type); 6] = [
    ("half", Type::F16),
    ("bfloat", Type::BF16),
    ("float", Type::F32),
    ("double", Type::F64),
    ("x86_fp80", Type::F80),
    ("fp128", Type::F128),
];

fn scalar(word: &str) -> Option<Type> {
    let int = || {
        word.strip_prefix('i')?.parse().ok().filter(|width| (1..=limits::INTEGER_WIDTH).contains(width)).map(Type::int)
    };
    FLOATS
        .iter()
        .find(|known| known.0 == word)
        .map(|known| known.1)
        .or_else(int)
        .or_else(|| (word == "void").then(llvm::void))
}

/// Reads a type that starts with `!llvm`, unless it is in a later syntax.
pub fn parse(p: &mut Parser<'_>) -> Option<Result<Type>> {
    let token = str::from_utf8(p.token_text()).ok()?;
    if let Some(ty) = token.strip_prefix("!llvm.").and_then(scalar) {
        return Some(p.expect(token).map(|()| ty));
    }
    p.eat("!llvm").then(|| {
        let text = p.angled(Parser::string)?;
        let mut reader = Reader { rest: text.as_str() };
        let ty = reader.ty(0).filter(|_| reader.rest.trim().is_empty());
        ty.ok_or_else(|| Diagnostic::unplaced(format!("\"{text}\" is not an LLVM type")))
    })
}

struct Reader<'a> {
    rest: &'a str,
}

impl<'a> Reader<'a> {
    fn eat(&mut self, text: &str) -> Option<()> {
        self.rest.trim_start().strip_prefix(text).map(|rest| self.rest = rest)
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest.trim_start();
        let word;
        (word, self.rest) =
            rest.split_at(rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len()));
        word
    }

    fn member(&mut self, depth: u32) -> Option<Type> {
        self.ty(depth + 1).filter(|&ty| ty != llvm::void() && !ty.is(&llvm::FUNCTION))
    }

    /// The types up to `close`, and whether `...` ends them.
    fn list(&mut self, close: &str, depth: u32) -> Option<(Vec<Type>, bool)> {
        let mut types = Vec::new();
        while self.eat(close).is_none() {
            if !types.is_empty() {
                self.eat(",")?;
            }
            if close == ")" && self.eat("...").is_some() {
                return self.eat(close).map(|()| (types, true));
            }
            types.push(self.member(depth)?);
        }
        Some((types, false))
    }

    /// `4 x float`, and then `close`.
    fn sequence(&mut self, close: &str, depth: u32) -> Option<(u64, Type)> {
        let len = self.word().parse().ok()?;
        self.eat("x")?;
        let element = self.member(depth)?;
        self.eat(close).map(|()| (len, element))
    }

    fn ty(&mut self, mut depth: u32) -> Option<Type> {
        if depth >= limits::NESTING {
            return None;
        }
        let mut ty = if self.eat("<{").is_some() {
            llvm::literal_struct(&self.list("}>", depth)?.0, true)
        } else if self.eat("{").is_some() {
            llvm::struct_type(&self.list("}", depth)?.0)
        } else if self.eat("[").is_some() {
            self.sequence("]", depth).map(|(len, element)| llvm::array_type(len, element))?
        } else if self.eat("<").is_some() {
            let is_scalable = self.eat("vscale").is_some();
            if is_scalable {
                self.eat("x")?;
            }
            let (len, element) =
                self.sequence(">", depth).filter(|&(len, element)| len > 0 && element.is_vector_element())?;
            VectorType { shape: &[len.try_into().ok()?], scalable: &[is_scalable], element }.to_type()
        } else {
            scalar(self.word())?
        };
        while depth < limits::NESTING {
            depth += 1;
            ty = if self.eat("(").is_some() {
                self.list(")", depth).map(|(params, variadic)| llvm::func_type(ty, &params, variadic))?
            } else if self.eat("addrspace(").is_some() {
                let space = self.word().parse().ok()?;
                self.eat(")").and_then(|()| self.eat("*")).map(|()| llvm::typed_pointer(ty, space))?
            } else if self.eat("*").is_some() {
                llvm::typed_pointer(ty, 0)
            } else {
                return Some(ty);
            };
        }
        None
    }
}

/// How types print in an op of the llvm dialect, where even a number's is one of LLVM's.
pub struct WrappedTypes;

impl Notation for WrappedTypes {
    fn print_type(&self, ty: Type, p: &mut Printer<'_>) -> bool {
        let is_word = ty.is_signless_int() || FLOATS.iter().any(|known| known.1 == ty) || ty == llvm::void();
        let Some(text) = text(ty) else { return false };
        if is_word {
            emit!(p, "!llvm.", text)
        } else {
            emit!(p, "!llvm<\"", text, "\">")
        }
        true
    }
}

/// `ty` as LLVM 10 wrote it, if that had it.
fn text(ty: Type) -> Option<String> {
    let list = |types: &[Type]| types.iter().map(|&ty| text(ty)).collect::<Option<Vec<_>>>();
    Some(if let Some(pointee) = llvm::pointee(ty) {
        match llvm::address_space(ty)? {
            0 => format!("{}*", text(pointee)?),
            space => format!("{} addrspace({space})*", text(pointee)?),
        }
    } else if let Some(array) = llvm::as_array(ty) {
        format!("[{} x {}]", array.len, text(array.element)?)
    } else if let Some(element) = llvm::vector_element(ty) {
        let vector = ty.as_vector()?;
        format!("<{}{} x {}>", if vector.scalable[0] { "vscale x " } else { "" }, vector.shape[0], text(element)?)
    } else if let Some(parts) = llvm::as_struct(ty).filter(|parts| parts.name.is_none()) {
        let body =
            if parts.fields.is_empty() { "{}".to_owned() } else { format!("{{ {} }}", list(parts.fields)?.join(", ")) };
        if parts.packed { format!("<{body}>") } else { body }
    } else if let Some(function) = llvm::as_func(ty) {
        let mut params = list(function.params)?;
        params.extend(function.variadic.then(|| "...".to_owned()));
        format!("{} ({})", text(function.result)?, params.join(", "))
    } else if ty.is_signless_int() {
        format!("i{}", ty.int_width().filter(|&width| width > 0)?)
    } else if ty == llvm::void() {
        "void".to_owned()
    } else {
        FLOATS.iter().find(|known| known.1 == ty)?.0.to_owned()
    })
}
