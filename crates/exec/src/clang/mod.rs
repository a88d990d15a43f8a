//! Compiling LLVM IR and linking, with clang.

mod data;
mod older;
mod split;
mod stand_ins;
mod units;

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicUsize, Ordering};

use foldhash::HashMap;
use terrace_dialects::llvm;
use terrace_ir::{Architecture, Body, Context, Diagnostic, Error, Loc, Result, Severity, System, Target, bail, ensure};
use terrace_ll::{Linkage, Symbol};

use crate::{Progress, tool};
use units::{Unit, Units};

const OLDEST: u32 = 16;

/// The last version whose numbered name, such as `clang-22`, is looked for.
const NEWEST: u32 = 30;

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
    pub progress: &'a dyn Progress,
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
            let version = version_in_name(&path).map_or_else(|| tool::version_of(&path), Ok)?;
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
        job.progress.show("Writing LLVM IR and constants");
        let Units { sources, objects, .. } = Units::write(context, job, self.version, work)?;
        // The flags for `bf16` must not reach the user's C, which keeps all its instructions.
        let is_one_step = matches!(&sources[..], [only] if !only.may_flush_bf16 || job.files.is_empty());
        if is_one_step {
            job.progress.show("Compiling with clang");
            command.args(sources[0].flags()).arg(&sources[0].path);
        } else {
            command.args(self.compile_all(context, &sources, job, work)?);
            job.progress.show(if job.files.is_empty() { "Linking" } else { "Compiling the other inputs, and linking" });
        }
        let is_one_source = is_one_step && job.files.is_empty();
        command.args(objects);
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
        self.report(&output, job).map(|()| product)
    }

    fn command(&self, job: &Job<'_>, work: &Path) -> Command {
        let mut command = Command::new(&self.path);
        // A signal can make clang leave its own temporary files behind.
        command.env("TMPDIR", work);
        command.arg(format!("-O{}", job.level)).args(["-Wno-override-module", "-Qunused-arguments"]);
        // clang refuses the flag for Windows.
        command.args((job.target.system() != System::Windows).then_some("-fPIC"));
        command.args(job.target.triple().map(|triple| format!("--target={triple}")));
        if let Some(cpu) = if job.target.is_host() { Some("native") } else { job.target.cpu() } {
            let flag = if job.target.architecture() == Architecture::X86_64 { "-march" } else { "-mcpu" };
            command.arg(format!("{flag}={cpu}"));
        }
        command
    }

    /// Compiles `sources` on all cores, and returns their objects.
    fn compile_all(&self, context: &Context, sources: &[Unit], job: &Job<'_>, work: &Path) -> Result<Vec<PathBuf>> {
        let show = |done| job.progress.show(&format!("Compiling with clang: {done} of {} parts done", sources.len()));
        let (done, object) = (AtomicUsize::new(0), |source: &Unit| source.path.with_extension("o"));
        let compile = |source: &Unit| {
            let mut command = self.command(job, work);
            command.args(source.flags()).arg("-c").arg(&source.path).arg("-o").arg(object(source));
            let output = tool::capture(&mut command);
            show(done.fetch_add(1, Ordering::Relaxed) + 1);
            output
        };
        show(0);
        for output in context.parallel_map(sources.iter().collect(), usize::MAX, compile) {
            self.report(&output?, job)?;
        }
        Ok(sources.iter().map(object).collect())
    }

    fn report(&self, output: &Output, job: &Job<'_>) -> Result {
        job.progress.relay(&output.stderr);
        ensure!(output.status.success(), "'{}' failed", self.path.display());
        Ok(())
    }
}

fn cannot_write(path: &Path, error: &std::io::Error) -> Error {
    Diagnostic::unplaced(format!("cannot write '{}': {error}", path.display()))
}

fn is_local(symbol: &Symbol) -> bool {
    matches!(symbol.linkage, Linkage::Private | Linkage::Internal)
}

/// The version in the name of the file that `path` leads to, such as `clang-22`. Asking would take a start of clang.
fn version_in_name(path: &Path) -> Option<u32> {
    let file = path.canonicalize().ok()?;
    let number_after = |path: &Path, prefix| path.file_name()?.to_str()?.strip_prefix(prefix)?.parse().ok();
    let is_debians = file.ends_with("bin/clang");
    number_after(&file, "clang-").or_else(|| number_after(file.ancestors().nth(2).filter(|_| is_debians)?, "llvm-"))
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
