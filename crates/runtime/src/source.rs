//! The text of the run-time library, and picking from it what a program needs.
//!
//! The library is MLIR, in items that blank lines separate. Each defines the first symbol that it names, and:
//!
//! - `@c.NAME` is the C function `NAME`;
//! - `@"text"` is a global that holds that text and a zero;
//! - an item whose name has `$T` or `$P` stands for one of each of [`ELEMENTS`], and with `$R` of each rank,
//!   unless another item has exactly that name.

use std::fmt::Write;
use std::sync::LazyLock;

/// Starts the name of each of the library's symbols, which keeps them apart from the program's.
pub const PREFIX: &str = "terrace.";

const FILES: &[&str] = &[
    include_str!("library/bfloat.mlir"),
    include_str!("library/blas.mlir"),
    include_str!("library/descriptors.mlir"),
    include_str!("library/elements.mlir"),
    include_str!("library/libc.mlir"),
    include_str!("library/memrefs.mlir"),
    include_str!("library/mpi.mlir"),
    include_str!("library/scalars.mlir"),
    include_str!("library/system.mlir"),
    include_str!("library/threads.mlir"),
];

const PLACEHOLDERS: [&str; 4] = ["$T", "$t", "$size", "$P"];

/// What [`PLACEHOLDERS`] stand for: upstream's name for a type, the type, its size, and its letter in BLAS.
const ELEMENTS: [[&str; 4]; 11] = [
    ["I8", "i8", "1", "$P"],
    ["I16", "i16", "2", "$P"],
    ["I32", "i32", "4", "$P"],
    ["I64", "i64", "8", "$P"],
    ["Ind", "index", "8", "$P"],
    ["F16", "f16", "2", "$P"],
    ["BF16", "bf16", "2", "$P"],
    ["F32", "f32", "4", "s"],
    ["F64", "f64", "8", "d"],
    ["C32", "complex<f32>", "8", "$P"],
    ["C64", "complex<f64>", "16", "$P"],
];

const RANKS: [&str; 5] = ["0", "1", "2", "3", "4"];

/// Each item's name and text.
static ITEMS: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let items = FILES.iter().flat_map(|file| file.split("\n\n"));
    items.filter_map(|item| Some((split_symbol(item.split_once('@')?.1).0, item))).collect()
});

/// Divides what follows an `@` into the name or the quoted text, and the rest.
fn split_symbol(text: &str) -> (&str, &str) {
    let end = match text.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|length| length + 2),
        None => text.find(|c: char| !c.is_ascii_alphanumeric() && !"_.$".contains(c)),
    };
    text.split_at(end.unwrap_or(text.len()))
}

fn instantiate(template: &str, element: [&str; 4], rank: &str) -> String {
    let pairs = PLACEHOLDERS.into_iter().zip(element);
    pairs.fold(template.replace("$R", rank), |text, (placeholder, value)| text.replace(placeholder, value))
}

fn item(name: &str) -> Option<String> {
    let from_template = |&(pattern, template): &(&str, &str)| {
        pattern.split_once('$').filter(|(start, _)| name.starts_with(start))?;
        let ranks = if pattern.contains("$R") { &RANKS[..] } else { &RANKS[..1] };
        let mut choices = ELEMENTS.iter().flat_map(|&element| ranks.iter().map(move |&rank| (element, rank)));
        let (element, rank) = choices.find(|&(element, rank)| instantiate(pattern, element, rank) == name)?;
        Some(instantiate(template, element, rank))
    };
    let exact = ITEMS.iter().find(|item| item.0 == name).map(|item| item.1.to_owned());
    exact.or_else(|| ITEMS.iter().find_map(from_template)).filter(|_| !name.contains('$'))
}

/// Whether a program may call `name`. The other items serve those.
pub fn offers(name: &str) -> bool {
    const STARTS: [&str; 8] =
        ["print", "verifyMemRef", "_mlir_ciface_", "memrefCopy", "mlir", "rtclock", "terrace_", "__trunc"];
    STARTS.iter().any(|start| name.starts_with(start)) && !name.starts_with("print_") && item(name).is_some()
}

/// A module that defines `names`, each of which the library [`offers`], and all that they use.
pub fn assemble(names: &[&str]) -> String {
    let mut symbols: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
    let (mut module, mut done) = (String::new(), 0);
    let spelling = |symbol: &str, number| match symbol.starts_with('"') {
        true => format!("@{PREFIX}text.{number}"),
        false => format!("@{PREFIX}{symbol}"),
    };
    while let Some(symbol) = symbols.get(done) {
        if let Some(text) = symbol.strip_suffix('"') {
            _ = writeln!(module, "llvm.mlir.global private constant {}({text}\\00\")", spelling(symbol, done));
        } else {
            let item = item(symbol).unwrap_or_else(|| panic!("the run-time library lacks its own '{symbol}'"));
            let mut rest = item.as_str();
            while let Some((before, after)) = rest.split_once('@') {
                let used;
                (used, rest) = split_symbol(after);
                let number = symbols.iter().position(|known| known == used).unwrap_or_else(|| {
                    symbols.push(used.to_owned());
                    symbols.len() - 1
                });
                _ = write!(module, "{before}{}", spelling(used, number));
            }
            _ = writeln!(module, "{rest}");
        }
        done += 1;
    }
    module
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_that_is_offered_compiles() {
        let choices = ELEMENTS.iter().flat_map(|&element| RANKS.map(|rank| (element, rank)));
        let all = choices.flat_map(|(element, rank)| ITEMS.iter().map(move |item| instantiate(item.0, element, rank)));
        let names: std::collections::BTreeSet<String> = all.filter(|name| offers(name)).collect();
        assert!(names.contains("printMemrefC64") && names.contains("terrace_dgemm") && !names.contains("print_rows"));
        let extensions = [&terrace_rewrite::EXTENSION, &terrace_dialects::EXTENSION, &terrace_lower::EXTENSION];
        let context = terrace_rewrite::Extension::context(&extensions, &[]);
        let compiled = super::super::compile(&context, &names.iter().map(String::as_str).collect::<Vec<_>>());
        if let Err(error) = compiled.and_then(|library| terrace_ir::verify(&context, &library)) {
            panic!("{}", context.render(&error));
        }
    }
}
