//! `terrace run` on the embedded back end, and the hidden command that is one MPI rank of it.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use terrace_exec::process;
use terrace_ir::{Body, Context, Diagnostic, PrintOptions, Result, Source, ensure};
use terrace_jit::Image;

use super::run::Ready;
use crate::frontend::reporting;
use crate::{Outcome, args};
use terrace_driver::Registry;
use terrace_driver::{Driver, Lowered, Program, read_bytes};

pub const RANK_COMMAND: &str = "run-rank";

fn link(context: &Context, modules: &[Body], objects: &[PathBuf], optimize: bool) -> Result<Image> {
    let image = Image::new(context, modules, objects, optimize)?;
    ensure!(image.address("main").is_some(), "no function 'main' is defined");
    Ok(image)
}

/// Compiles the program here. If it is for other processes, which must each compile it again,
/// it is written to `rank_folder`.
pub fn compile(driver: &Driver<'_>, program: &Program, lowered: &Lowered, rank_folder: Option<&Path>) -> Result<Ready> {
    let (context, optimize) = (driver.context, driver.options.level > 0);
    let objects = program.shared_objects(&driver.options, lowered)?;
    let image = driver.instruments.time("Cranelift", || link(context, &lowered.modules, &objects, optimize))?;
    let Some(folder) = rank_folder else { return Ok(Ready::Image(Box::new(image))) };
    let prepare = || {
        let mut words: Vec<OsString> = vec![crate::tools::own_path()?.into(), RANK_COMMAND.into()];
        for (number, module) in lowered.modules.iter().enumerate() {
            let path = folder.join(format!("module{number}.mlir"));
            terrace_ir::print(context, module, PrintOptions::default(), &mut File::create(&path)?)?;
            words.push(path.into());
        }
        words.extend(objects.iter().flat_map(|object| ["--load".into(), object.into()]));
        words.extend(optimize.then(|| "--optimize".into()).into_iter().chain(["--".into()]));
        std::io::Result::Ok(Ready::Command(words))
    };
    prepare().map_err(|error| Diagnostic::unplaced(format!("cannot write the program for the ranks: {error}")))
}

pub fn start(image: Image, name: &OsStr, arguments: &[OsString]) -> ! {
    let describe =
        |signal| process::describe(signal).map(|crash| format!("terrace: error: {crash}\n")).unwrap_or_default();
    image.become_program(&[&[name.to_owned()], arguments].concat(), describe)
}

/// Runs modules that `terrace run -n` has lowered
#[derive(clap::Parser)]
#[command(name = "terrace run-rank", version)]
struct RankFlags {
    #[arg(required = true)]
    modules: Vec<PathBuf>,
    #[arg(long)]
    load: Vec<PathBuf>,
    #[arg(long)]
    optimize: bool,
    #[arg(last = true)]
    arguments: Vec<OsString>,
}

pub fn run_rank(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let flags: RankFlags = args::parse(RankFlags::command(), arguments, |_, _| false)?;
    let mut context = registry.context();
    // The other cores have ranks of their own.
    context.parallel = false;
    let image = reporting(&context, |context| {
        let read = |path: &PathBuf| {
            let (name, text) = read_bytes(path).map_err(Diagnostic::unplaced)?;
            let ir = terrace_ir::parse(context, &Source::new(name, text))?;
            terrace_ir::verify(context, &ir).map(|()| ir)
        };
        let modules = flags.modules.iter().map(read).collect::<Result<Vec<_>>>()?;
        link(context, &modules, &flags.load, flags.optimize)
    })?;
    start(image, flags.modules[0].as_os_str(), &flags.arguments)
}
