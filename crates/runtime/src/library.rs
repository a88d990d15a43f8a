//! A library of MLIR files, and compiling the part of it that a program needs.

use terrace_dialects::llvm::{self, LINK_NAME, Linkage};
use terrace_ir::{Attr, Body, Context, Name, Options, Result, Source};
use terrace_rewrite::{Instruments, Stage, run_stages};

use crate::loader;
use crate::template::Instance;

/// Starts the name of each of a library's symbols, which keeps them apart from the program's.
pub(crate) const PREFIX: &str = "terrace.";

/// Follows [`PREFIX`] in the name of a C function that a library calls.
pub(crate) const C_PREFIX: &str = "c.";

/// Run-time support, in files of MLIR that parse and verify as they stand.
///
/// A public `func.func` is offered to programs, a `nested` one serves the other files, and a `private` one its own. An
/// `llvm.func` with no body is a C function. No two files define the same name. The loader acts on these:
///
/// | Written | Becomes |
/// | --- | --- |
/// | `llvm.mlir.undef {library.text = "..."}` | The address of that text, with a zero at its end |
/// | A declaration with `library.from = "file"` | The function of that name in the other file |
/// | A declaration with `library.found_by = @f` | A call of the function whose address `@f` gives for the name |
/// | `$T` in a function's name | One function for each element type, unless another has exactly that name |
/// | `$P` in a function's name | One for BLAS's `s` and one for `d`, with `f32` or `f64` in place of `f128` |
/// | `$R` in a function's name | One for each rank up to 4 |
/// | A constant with `library.element_size` or `library.rank` | That number, in each such function |
pub struct Library {
    pub files: &'static [File],
}

/// One file of a [`Library`].
pub struct File {
    /// What `library.from` calls the file.
    pub name: &'static str,
    pub text: &'static str,
    /// The names of the file's public functions, so that a file is parsed only if it is needed.
    /// [`Library::check`] holds the list to the text.
    pub offers: &'static [&'static str],
}

impl File {
    pub(crate) fn parse(&self, context: &Context) -> Result<Body> {
        terrace_ir::parse(context, &Source::new("<run-time library>", self.text))
    }
}

impl Library {
    /// The file that offers `name`, the function's name there, and which instance of it `name` is.
    pub(crate) fn find(&self, name: &str) -> Option<(usize, &'static str, Instance)> {
        for (index, file) in self.files.iter().enumerate() {
            for &pattern in file.offers {
                if let Some(instance) = Instance::named(pattern, name) {
                    return Some((index, pattern, instance));
                }
            }
        }
        None
    }

    /// A module in the llvm dialect that defines `names`, which the library offers, and all that they use.
    ///
    /// Only `names` are exported. They are weak, so a definition in another object wins.
    pub fn compile(&self, context: &Context, names: &[Name]) -> Result<Body> {
        let mut ir = loader::gather(context, self, names)?;
        if cfg!(debug_assertions) {
            terrace_ir::verify(context, &ir)?;
        }
        run_stages(context, &mut ir, &Options::default(), Stage::Source..=Stage::Finish, &Instruments::default())?;
        for op in ir.items().collect::<Vec<_>>() {
            let Some(function) = ir.view::<llvm::Func>(op) else { continue };
            let name = function.sym_name.as_str().strip_prefix(PREFIX).expect("the library calls only its own symbols");
            let (exported, linkage) = match name.strip_prefix(C_PREFIX) {
                Some(external) => (Some(external), Linkage::External),
                None if names.iter().any(|&wanted| wanted == name) => (Some(name), Linkage::Weak),
                None => (None, Linkage::Internal),
            };
            ir.set(op, llvm::Func::LINKAGE, linkage);
            ir.set_attr(op, LINK_NAME, exported.map(Attr::string));
        }
        Ok(ir)
    }
}
