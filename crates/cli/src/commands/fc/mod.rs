//! `terrace fc`: a Fortran compiler with Flang's command line.

mod dependencies;
mod flags;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use clap::{Arg, ArgAction};
use terrace_driver::{Driver, Edition, Lowered, Program, Purpose, Reader, Registry};
use terrace_exec::{Clang, Flang, Product, Sources, Unwatched};
use terrace_ir::Severity;
use terrace_process::{Forward, run_in_foreground};
use terrace_rewrite::Instruments;

use crate::frontend::reporting;
use crate::output::{Output, refuse_to_replace, refuse_to_replace_source, tell, work_folder};
use crate::{Outcome, Stop, colour};
use flags::{Action, Flags, LinkWord};

/// Meson knows Flang's flags by the words "flang LLVM compiler".
const SUMMARY: &str = "Compiles and links Fortran, with the flags and the defaults of the flang LLVM compiler";

const COMMON_FLAGS: [(&str, &str); 20] = [
    ("-c", "Compile each source to an object, and do not link"),
    ("-E, -fsyntax-only", "Only preprocess, or only check"),
    ("-o FILE", "The output [default: a.out, or with -c the source's name and .o]"),
    ("-O0 ... -O3, -Ofast", "How hard to optimise"),
    ("-g", "Describe lines and variables for a debugger"),
    ("-fcheck=bounds|all", "Check subscripts, substrings, shapes and allocation at run time"),
    ("-cpp, -D, -U", "Preprocess whatever the suffix; define and undefine a macro"),
    ("-I DIR", "Look for modules and included files here too"),
    ("-J, -module-dir DIR", "Write module files here [default: the current folder]"),
    ("-MD, -MF FILE", "With -c, write a rule for make that lists the included files"),
    ("-march=CPU", "The processor, or native [default: any of this architecture]"),
    ("-mcmodel=medium", "Allow more than 2 GiB of static data"),
    ("-ffast-math", "Let sums be reordered, and ignore NaNs and infinities"),
    ("-ffp-contract=off", "Never fuse a product with a sum"),
    ("-fopenmp", "Heed OpenMP's directives"),
    ("-shared, -l, -L, -Wl,", "For the linker"),
    ("--mpi=LIBRARY", "The MPI library: mpich or openmpi [default: the first on PATH]"),
    ("--threads=N", "Share independent loops among this many threads"),
    ("--remarks", "Say what was tiled, fused, vectorised or shared among threads, and why not"),
    ("--version", "Print the versions of Flang and Terrace"),
];

/// For the help and for completions.
pub fn described() -> clap::Command {
    let rows: String = COMMON_FLAGS.iter().map(|(flag, effect)| format!("  {flag:<24}{effect}\n")).collect();
    clap::Command::new("terrace fc")
        .about(SUMMARY)
        .disable_help_flag(true)
        .arg(
            Arg::new("FILE")
                .action(ArgAction::Append)
                .value_hint(clap::ValueHint::FilePath)
                .help("Sources, objects and libraries"),
        )
        .after_help(format!("Options, beside Flang's for source forms, default kinds and warnings:\n{rows}"))
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let flags = &Flags::parse(arguments).map_err(Stop::Message)?;
    if flags.action == Action::Help {
        super::say(described().render_help().to_string().trim_end())?;
        return Err(Stop::Status(ExitCode::SUCCESS));
    }
    let flang = &Flang::find()?;
    if flags.action == Action::Version {
        start(flang.command().arg("--version"))?;
        return super::say(concat!("Optimiser: terrace ", env!("CARGO_PKG_VERSION")));
    }
    let (context, instruments) = (registry.context(), &Instruments::default());
    let compiler = Compiler {
        flags,
        flang,
        driver: &Driver::new(&context, flags.options, instruments)?,
        reader: &Reader { registry, edition: Edition::Mlir22, instruments, on_old_edition: &|_, _, _| {} },
    };
    if let Some(output) = flags.output.as_deref().filter(|_| flags.action != Action::Link) {
        refuse_to_replace(&flags.program.inputs, output)?;
    }
    match flags.action {
        Action::Link => compiler.link(),
        Action::Compile => compiler.compile_each(),
        _ => compiler.delegate(),
    }
}

/// Runs Flang's driver, which reports for itself.
fn start(command: &mut Command) -> Outcome {
    let status = run_in_foreground(command, Forward::Same)
        .map_err(|error| Stop::Message(format!("cannot run '{}': {error}", command.get_program().display())))?;
    if status.success() { Ok(()) } else { Err(Stop::Status(ExitCode::FAILURE)) }
}

const OBJECT: Purpose<'static> = Purpose {
    product: Product::Object,
    is_run: false,
    prints_result: false,
    is_launched: false,
    launcher: None,
    progress: &Unwatched,
    adapt: None,
};

struct Compiler<'a> {
    flags: &'a Flags,
    flang: &'a Flang,
    driver: &'a Driver<'a>,
    reader: &'a Reader<'a>,
}

impl Compiler<'_> {
    fn lower(&self, program: &Program, work: &Path) -> Outcome<Lowered> {
        if program.inputs.iter().any(|input| input == Path::new("-")) {
            return Err(Stop::Message("Fortran cannot be compiled from standard input".into()));
        }
        reporting(self.driver.context, |_| program.lower(self.driver, self.reader, &OBJECT, work))
    }

    fn delegate(&self) -> Outcome {
        let (program, work) = (&self.flags.program, work_folder(&std::env::temp_dir())?);
        let paths: Vec<&Path> = program.inputs.iter().map(PathBuf::as_path).filter(|path| Flang::reads(path)).collect();
        let sources = Sources::read(&paths, &program.include_folders);
        let mut command = self.flang.command();
        let interface = program.mpi_interface(self.driver, self.flang, &sources, None, work.path())?;
        if let Some(interface) = &interface {
            command.arg("-I").arg(&interface.folder);
        }
        start(command.args(&self.flags.for_flang))
    }

    fn compile_each(&self) -> Outcome {
        let Flags { program, output, linked, .. } = self.flags;
        match (&program.inputs[..], linked.first()) {
            ([], None) => return Err(Stop::Message("no input files".into())),
            ([], Some(file)) => return Err(Stop::Message(format!("'{}' has no source's suffix", file.display()))),
            ([_, _, ..], _) if output.is_some() => {
                return Err(Stop::Message("-o cannot name the objects of several sources".into()));
            }
            (_, Some(file)) => {
                tell(format_args!(
                    "terrace: {} '{}' is not used, since -c does not link",
                    colour::label(Severity::Warning),
                    file.display()
                ));
            }
            _ => {}
        }
        for source in &program.inputs {
            let beside = || Path::new(source.file_name().unwrap_or_default()).with_extension("o");
            let path = output.clone().unwrap_or_else(beside);
            refuse_to_replace_source(&path)?;
            let (mut output, work) = (Output::open(&path)?, work_folder(&std::env::temp_dir())?);
            let program = Program { inputs: vec![source.clone()], ..program.clone() };
            let lowered = self.lower(&program, work.path())?;
            let build = |_: &_| program.build(self.driver, &lowered, &Clang::find()?, &OBJECT, work.path());
            output.copy_from(&reporting(self.driver.context, build)?)?;
            self.flags.dependencies.write(source, &program.include_folders, &path)?;
            output.commit()?;
        }
        Ok(())
    }

    fn link(&self) -> Outcome {
        let Flags { program, output, linked, link_line, is_shared, .. } = self.flags;
        let product = if *is_shared { Product::Shared } else { Product::Executable };
        let whole = Program { inputs: [&program.inputs[..], linked].concat(), ..program.clone() };
        let output = output.as_deref().unwrap_or(Path::new("a.out"));
        refuse_to_replace(whole.all_inputs(), output)?;
        refuse_to_replace_source(output)?;
        let work = work_folder(&std::env::temp_dir())?;
        let (mut objects, mut last, mut mpi) = (Vec::new(), Vec::new(), None);
        if !program.inputs.is_empty() {
            let lowered = self.lower(program, work.path())?;
            let compile = |_: &_| program.compile(self.driver, &lowered, &Clang::find()?, &OBJECT, work.path());
            objects = reporting(self.driver.context, compile)?;
            (last, mpi) = (lowered.code_link_flags(&self.driver.options, product), lowered.mpi);
        }
        if !whole.names_mpi() {
            let mpi = mpi.or_else(|| whole.mpi_of_objects(self.driver.abi(), product));
            last.extend(mpi.iter().flat_map(|mpi| mpi.link_flags(true)));
        }
        let mut command = self.flang.command();
        for word in link_line {
            match word {
                LinkWord::AsGiven(word) => command.arg(word),
                // At the first source's place, the objects come before each library that any of them may need.
                LinkWord::Source => command.args(std::mem::take(&mut objects)),
            };
        }
        start(command.args(last).arg("-Qunused-arguments").arg("-o").arg(output))
    }
}
