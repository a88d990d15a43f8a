//! `terrace build`: an executable, a shared library or an object.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use terrace_exec::{Clang, DeviceCode, Product};

use crate::cli::frontend::reporting;
use crate::cli::output::{Output, work_folder};
use crate::cli::program::{Program, Purpose};
use crate::cli::{Outcome, Stop, args};
use crate::registry;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    /// A program
    Exe,
    /// A shared library, and beside it a C header
    Shared,
    /// One object file
    Obj,
    /// The device code, for OpenCL
    Spirv,
    /// The device code, for NVIDIA's GPUs
    Ptx,
}

/// Compiles and links, through clang, for this machine unless --target names another
#[derive(clap::Parser)]
#[command(name = "terrace build", version)]
pub(super) struct Flags {
    #[command(flatten)]
    program: Program,
    /// The output, replaced only on success
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// What to make
    #[arg(long, default_value = "exe")]
    emit: Emit,
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let existing = flags.output.canonicalize().ok();
    if existing.is_some() && flags.program.inputs.iter().any(|input| input.canonicalize().ok() == existing) {
        return Err(Stop::Message(format!("the output '{}' is one of the inputs", flags.output.display())));
    }
    let (mut output, work) = (Output::open(&flags.output)?, work_folder(&std::env::temp_dir())?);
    let product = match flags.emit {
        Emit::Exe => Product::Executable,
        Emit::Shared => Product::Shared,
        Emit::Obj => Product::Object,
        Emit::Spirv => return write_device_code(&flags.program, DeviceCode::Spirv, work.path(), output),
        Emit::Ptx => return write_device_code(&flags.program, DeviceCode::Ptx, work.path(), output),
    };
    let purpose = Purpose { product, is_run: false, prints_result: false, is_launched: false, launcher: None };
    let (path, header) = reporting(&registry::context(), |context| {
        let lowered = flags.program.lower(context, &purpose, work.path())?;
        Ok((flags.program.build(context, &lowered, &Clang::find()?, product, work.path())?, lowered.header))
    })?;
    output.copy_from(&path)?;
    if let Some(text) = header.filter(|_| output.is_file()) {
        let mut header = Output::open(&header_path(flags.output))?;
        header.write(|out| out.write_all(text.as_bytes()))?;
        header.commit()?;
    }
    output.commit()
}

fn write_device_code(program: &Program, form: DeviceCode, work: &Path, mut output: Output) -> Outcome {
    let code = reporting(&registry::context(), |context| program.build_device_code(context, form, work))?;
    output.write(|out| out.write_all(&code))?;
    output.commit()
}

/// `libx.h` for `libx.so`, and never the library's own name.
fn header_path(library: PathBuf) -> PathBuf {
    match library.extension().is_some_and(|extension| extension == "h") {
        true => library.with_added_extension("h"),
        false => library.with_extension("h"),
    }
}
