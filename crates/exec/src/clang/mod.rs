//! Compiling LLVM IR and linking, with clang.

mod data;
mod older;
mod stand_ins;

use std::ffi::OsString;
use std::fmt;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use foldhash::HashMap;
use terrace_dialects::llvm;
use terrace_ir::{Architecture, Body, Context, Diagnostic, Error, Loc, Result, Severity, Target, bail, ensure};
use terrace_ll::{FloatKind, Ident, Linkage, Renames, Symbol, TypeKind};

use crate::tool;
use data::Assembler;

const OLDEST: u32 = 16;

/// The last version whose numbered name, such as `clang-22`, is looked for.
const NEWEST: u32 = 30;

/// Where it can, LLVM rounds to `bf16` with `vcvtneps2bf16`, which flushes subnormal numbers to zero.
const EXACT_BF16: [&str; 2] = ["-mno-avx512bf16", "-mno-avxneconvert"];

pub struct Clang {
    path: PathBuf,
    version: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Executable,
    Shared,
    Object,
}

/// What to make, and from what.
pub struct Job<'a> {
    pub product: Product,
    /// In the llvm dialect.
    pub modules: &'a [Body],
    /// Sources, objects and libraries that clang reads itself.
    pub files: &'a [PathBuf],
    /// Search paths and libraries.
    pub flags: &'a [OsString],
    pub level: u8,
    pub target: Target,
}

impl fmt::Display for Clang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, version {}", self.path.display(), self.version)
    }
}

impl Clang {
    /// `TERRACE_CLANG`, or else `clang` if it is new enough, or else the newest numbered one.
    pub fn find() -> Result<Clang> {
        let examine = |path: PathBuf| -> Result<Clang> {
            let version = tool::version_of(&path)?;
            ensure!(version >= OLDEST, "'{}' is clang {version}, but {OLDEST} or newer is needed", path.display());
            Ok(Clang { path, version })
        };
        if let Some(path) = tool::named_by("TERRACE_CLANG")? {
            return examine(path);
        }
        let numbered = |version| Some(Ok(Clang { path: which::which(format!("clang-{version}")).ok()?, version }));
        match which::which("clang").ok().map(examine) {
            Some(Ok(clang)) => Ok(clang),
            unfit => (OLDEST..=NEWEST).rev().find_map(numbered).or(unfit).unwrap_or_else(|| {
                bail!("cannot find clang on PATH; install clang {OLDEST} or newer, or name one in TERRACE_CLANG")
            }),
        }
    }

    /// Does `job` in the folder `work`, and returns the path of the product there.
    pub fn build(&self, context: &Context, job: &Job<'_>, work: &Path) -> Result<PathBuf> {
        let (mut command, product) = (self.command(job, work), work.join("program"));
        let mut inputs = Vec::new();
        for (number, module) in job.modules.iter().enumerate() {
            let assembler = Assembler::of(job.target);
            let is_wanted = |symbol: &Symbol| assembler.is_some_and(|assembler| assembler.can_define(symbol));
            let (mut module, blobs) = terrace_export::to_llvm_ir_and_blobs(context, module, &is_wanted)?;
            let mut renames = Renames::default();
            for (assembler, blob) in blobs.iter().filter_map(|blob| Some((assembler?, blob))) {
                let (variable, own) =
                    (&mut module.variables[blob.variable], format!("terrace.{number}.{}", blob.variable));
                let is_local = data::is_local(&variable.symbol);
                let name = if is_local { own.clone() } else { variable.symbol.name.to_string() };
                module.asm.push(assembler.define(variable, &name, blob, &work.join(own))?.into());
                variable.symbol.linkage = Linkage::External;
                variable.symbol.dso_local |= is_local;
                renames.insert(variable.symbol.name.clone(), name.into());
            }
            inputs.push(self.input(module, &renames, job, work, number)?);
        }
        let is_one_source =
            job.files.is_empty() && matches!(&inputs[..], [only] if only.extension() == Some("ll".as_ref()));
        command.args(inputs);
        command.args(job.files.iter().map(|file| tool::as_operand(file))).args(job.flags).arg("-o").arg(&product);
        command.args(match job.product {
            Product::Executable => &["-lm"][..],
            Product::Shared => &["-lm", "-shared"],
            Product::Object if is_one_source => &["-c"],
            Product::Object => &["-r", "-nostdlib"],
        });
        let output = tool::capture(&mut command)?;
        if let Some(error) = undefined_symbols(&String::from_utf8_lossy(&output.stderr), job.modules) {
            return Err(error);
        }
        self.report(&output).map(|()| product)
    }

    fn command(&self, job: &Job<'_>, work: &Path) -> Command {
        let mut command = Command::new(&self.path);
        // A signal can make clang leave its own temporary files behind.
        command.env("TMPDIR", work);
        command.arg(format!("-O{}", job.level)).args(["-fPIC", "-Wno-override-module", "-Qunused-arguments"]);
        command.args(job.target.triple().map(|triple| format!("--target={triple}")));
        if let Some(cpu) = if job.target.is_host() { Some("native") } else { job.target.cpu() } {
            let flag = if job.target.architecture() == Architecture::X86_64 { "-march" } else { "-mcpu" };
            command.arg(format!("{flag}={cpu}"));
        }
        command
    }

    /// Writes `module` into the folder `work`, and returns the file that stands for it in the build.
    fn input(
        &self,
        mut module: terrace_ll::Module,
        renames: &Renames,
        job: &Job<'_>,
        work: &Path,
        number: usize,
    ) -> Result<PathBuf> {
        let path = work.join(format!("module{number}.ll"));
        older::adapt(&mut module, self.version);
        File::create(&path)
            .and_then(|mut file| module.write_renamed(renames, &mut file))
            .map_err(|error| cannot_write(&path, &error))?;
        let is_baseline = job.target.triple().is_some() && job.target.cpu().is_none();
        let may_flush = job.target.architecture() == Architecture::X86_64 && !is_baseline;
        if !may_flush || !module.functions.iter().any(has_bf16) || module.functions.iter().any(is_bf16_intrinsic) {
            return Ok(path);
        }
        // By itself, so that the user's C keeps all its instructions.
        let (mut command, object) = (self.command(job, work), path.with_extension("o"));
        command.args(EXACT_BF16).arg("-c").arg(path).arg("-o").arg(&object);
        self.report(&tool::capture(&mut command)?).map(|()| object)
    }

    fn report(&self, output: &Output) -> Result {
        _ = std::io::stderr().write_all(&output.stderr);
        ensure!(output.status.success(), "'{}' failed", self.path.display());
        Ok(())
    }
}

fn cannot_write(path: &Path, error: &std::io::Error) -> Error {
    Diagnostic::unplaced(format!("cannot write '{}': {error}", path.display()))
}

/// Whether an instruction of `function` gives a `bfloat`, or a vector of those.
fn has_bf16(function: &terrace_ll::Function) -> bool {
    let results = function.blocks.iter().flat_map(|block| &block.instructions).filter_map(|each| each.result);
    results
        .map(|result| function.type_of(result))
        .any(|ty| *ty.sequence().map_or(ty, |(_, element)| element).kind() == TypeKind::Float(FloatKind::BFloat))
}

/// Whether `function` is an intrinsic of x86 that needs the features which [`EXACT_BF16`] turns off.
fn is_bf16_intrinsic(function: &terrace_ll::Function) -> bool {
    const FAMILIES: [&str; 4] = ["llvm.x86.avx512bf16.", "llvm.x86.avx10.", "llvm.x86.vbcstne", "llvm.x86.vcvtne"];
    let Ident::Named(name) = &function.symbol.name else { return false };
    FAMILIES.iter().any(|family| name.as_bytes().starts_with(family.as_bytes()))
}

/// An error for each symbol that the linker's `messages` call undefined, at its declaration if a module has one.
fn undefined_symbols(messages: &str, modules: &[Body]) -> Option<Error> {
    let mut names: Vec<&str> = messages
        .lines()
        .filter_map(|line| line.split_once("undefined reference to ").or_else(|| line.split_once("undefined symbol: ")))
        .map(|(_, name)| name.trim_end_matches(" follow").trim_matches(['`', '\'']))
        .collect();
    names.sort_unstable();
    names.dedup();
    let declarations = modules.iter().flat_map(|ir| {
        let symbols = ir.items().filter(|&op| ir.is::<llvm::Func>(op) || ir.is::<llvm::Global>(op));
        symbols.filter_map(|op| Some((llvm::link_name(ir, op)?.as_str(), ir.loc(op))))
    });
    let declarations: HashMap<&str, Loc> = declarations.collect();
    let mut errors = names.into_iter().map(|name| {
        let message = format!("undefined symbol '{name}'; add the file or the library that defines it");
        Diagnostic::new(Severity::Error, declarations.get(name).copied(), message)
    });
    let mut first = errors.next()?;
    first.related.extend(errors.map(|error| *error));
    Some(first)
}
