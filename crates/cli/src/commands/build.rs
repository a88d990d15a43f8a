//! `terrace build`: an executable, a shared library or an object.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use terrace_exec::{Clang, DeviceCode, Product, header_file};
use terrace_ir::Severity;

use crate::frontend::reporting;
use crate::lowering::Building;
use crate::output::{Output, refuse_to_replace, refuse_to_replace_source, tell, work_folder};
use crate::progress::StatusLine;
use crate::{Outcome, args, colour};
use terrace_driver::Registry;
use terrace_driver::{Driver, Purpose};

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
    building: Building,
    /// The output, replaced only on success
    #[arg(short, value_name = "FILE")]
    output: PathBuf,
    /// What to make
    #[arg(long, default_value = "exe")]
    emit: Emit,
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    let (program, options) = (flags.building.program(), flags.building.options()?);
    let (context, instruments) = (registry.context(), flags.building.watching.instruments(&flags.building.timing));
    let (driver, reader) =
        (Driver::new(&context, options, &instruments)?, flags.building.editions.reader(registry, &instruments)?);
    refuse_to_replace(program.all_inputs(), &flags.output)?;
    refuse_to_replace_source(&flags.output)?;
    let (mut output, work) = (Output::open(&flags.output)?, work_folder(&std::env::temp_dir())?);
    let (work, mut header) = (work.path(), None);
    let mut link = |product| {
        reporting(&context, |_| {
            let progress = &StatusLine::start(&instruments);
            let purpose = Purpose {
                product,
                is_run: false,
                prints_result: false,
                is_launched: false,
                launcher: None,
                progress,
                adapt: None,
            };
            let lowered = program.lower(&driver, &reader, &purpose, work)?;
            let path = program.build(&driver, &lowered, &Clang::find()?, &purpose, work)?;
            header = lowered.header;
            Ok(path)
        })
    };
    let compile = |form| reporting(&context, |_| program.build_device_code(&driver, &reader, form, work));
    match flags.emit {
        Emit::Exe => output.copy_from(&link(Product::Executable)?)?,
        Emit::Shared => output.copy_from(&link(Product::Shared)?)?,
        Emit::Obj => output.copy_from(&link(Product::Object)?)?,
        Emit::Spirv => compile(DeviceCode::Spirv).and_then(|code| output.write(|out| out.write_all(&code)))?,
        Emit::Ptx => compile(DeviceCode::Ptx).and_then(|code| output.write(|out| out.write_all(&code)))?,
    }
    instruments.check_all_were_printed()?;
    instruments.report_times();
    if let Some(text) = header.filter(|_| output.is_file()) {
        write_header(&header_file::path(&flags.output), &text)?;
    }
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
