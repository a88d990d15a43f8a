//! `terrace build`: an executable, a shared library or an object.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use terrace_exec::{Clang, DeviceCode, Product, header_file};
use terrace_ir::Severity;

use crate::cli::frontend::reporting;
use crate::cli::output::{Output, refuse_to_replace, refuse_to_replace_source, tell, work_folder};
use crate::cli::program::{Program, Purpose};
use crate::cli::{Outcome, args, colour};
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
    refuse_to_replace(flags.program.all_inputs(), &flags.output)?;
    refuse_to_replace_source(&flags.output)?;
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
        write_header(&header_file::path(&flags.output), &text)?;
    }
    output.commit()
}

fn write_device_code(program: &Program, form: DeviceCode, work: &Path, mut output: Output) -> Outcome {
    let code = reporting(&registry::context(), |context| program.build_device_code(context, form, work))?;
    output.write(|out| out.write_all(&code))?;
    output.commit()
}

fn write_header(path: &Path, text: &str) -> Outcome {
    if !header_file::may_replace(path) {
        let (label, path) = (colour::label(Severity::Warning), path.display());
        tell(format_args!("terrace: {label} the library gets no header, since '{path}' is not as Terrace wrote it"));
        return Ok(());
    }
    let mut header = Output::open(path)?;
    header.write(|out| out.write_all(header_file::with_checksum(text).as_bytes()))?;
    header.commit()
}
