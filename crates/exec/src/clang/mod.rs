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

use crate::inputs::is_machine_code;
use crate::{Flang, Progress, tool};
use units::Units;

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
    /// For the sources among `files`: search paths and macros.
    pub source_flags: &'a [OsString],
    /// For all code that clang generates.
    pub code_flags: &'a [OsString],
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

    /// Compiles the modules and sources of `job` in the folder `work`, on all cores, and returns what is to be linked.
    pub fn compile(&self, context: &Context, job: &Job<'_>, work: &Path) -> Result<Vec<PathBuf>> {
        job.progress.show("Writing LLVM IR and constants");
        let Units { sources, objects: data, .. } = Units::write(context, job, self.version, work)?;
        let (mut commands, mut objects) = (Vec::new(), Vec::new());
        let mut plan = |source: &Path, flags: &[OsString]| {
            let (mut command, object) = (self.command(job, work), work.join(format!("part{}.o", commands.len())));
            command.arg("-c").args(job.code_flags).args(flags).arg(tool::as_operand(source)).arg("-o").arg(&object);
            commands.push(command);
            object
        };
        for unit in &sources {
            objects.push(plan(&unit.path, &unit.flags()));
        }
        objects.extend(data);
        for file in job.files {
            objects.push(if is_machine_code(file) { tool::as_operand(file) } else { plan(file, job.source_flags) });
        }
        let (done, count) = (AtomicUsize::new(0), commands.len());
        let show = |done| match count {
            ..=1 => job.progress.show("Compiling with clang"),
            _ => job.progress.show(&format!("Compiling with clang: {done} of {count} parts done")),
        };
        let run = |mut command: Command| {
            let output = tool::capture(&mut command);
            show(done.fetch_add(1, Ordering::Relaxed) + 1);
            output
        };
        show(0);
        for output in context.parallel_map(commands, usize::MAX, run) {
            report(&self.path, &output?, job)?;
        }
        Ok(objects)
    }

    /// Links `objects` in the folder `work`, and returns the path of the product. With `flang`, that links them instead.
    pub fn link(
        &self,
        job: &Job<'_>,
        objects: &[PathBuf],
        flags: &[OsString],
        flang: Option<&Flang>,
        work: &Path,
    ) -> Result<PathBuf> {
        if let (Product::Object, [only]) = (job.product, objects)
            && !job.files.iter().any(|file| is_machine_code(file))
        {
            return Ok(only.clone());
        }
        job.progress.show("Linking");
        let (mut command, product) =
            (flang.map_or_else(|| Command::new(&self.path), Flang::command), work.join("program"));
        command.env("TMPDIR", work).arg("-Qunused-arguments");
        command.args(job.target.triple().map(|triple| format!("--target={triple}")));
        command.args(objects).args(flags).arg("-o").arg(&product).args(match job.product {
            Product::Executable => &["-lm"][..],
            Product::Shared => &["-lm", "-shared"],
            Product::Object => &["-r", "-nostdlib"],
        });
        let output = tool::capture(&mut command)?;
        if let Some(error) = undefined_symbols(&String::from_utf8_lossy(&output.stderr), job.modules) {
            return Err(error);
        }
        report(command.get_program().as_ref(), &output, job).map(|()| product)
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
}

fn report(program: &Path, output: &Output, job: &Job<'_>) -> Result {
    job.progress.relay(&output.stderr);
    ensure!(output.status.success(), "'{}' failed", program.display());
    Ok(())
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
