//! Flang's command line. Its order matters to the linker and its flags have many forms, so clap does not read it.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use terrace_driver::Program;
use terrace_exec::Flang;
use terrace_exec::inputs::{goes_to_clang, is_machine_code};
use terrace_ir::{Architecture, Options, Target, suggestion};

use super::dependencies::Dependencies;
use crate::lowering::mpi_abi;

/// For the front end, as they are. One that ends with `=` takes a value.
#[rustfmt::skip]
const FRONT_END: &[&str] = &[
    "-cpp", "-falternative-parameter-statement", "-fapprox-func", "-fbackslash", "-fcomplex-arithmetic=", "-fconvert=",
    "-fd-lines-as-code", "-fd-lines-as-comments", "-fdefault-double-8", "-fdefault-integer-4", "-fdefault-integer-8",
    "-fdefault-real-4", "-fdefault-real-8", "-ffixed-form", "-ffixed-line-length=", "-ffree-form",
    "-fhermetic-module-files", "-fimplicit-none", "-fimplicit-none-ext", "-finit-global-zero", "-finput-charset=",
    "-flarge-sizes", "-flogical-abbreviations", "-fno-automatic", "-fno-backslash", "-fno-implicit-none",
    "-fno-init-global-zero", "-fno-realloc-lhs", "-fno-repack-arrays", "-fno-save-main-program", "-fno-signed-zeros",
    "-fno-stack-repack-arrays", "-frealloc-lhs", "-freciprocal-math", "-frepack-arrays", "-frepack-arrays-contiguity=",
    "-fsave-main-program", "-fstack-repack-arrays", "-funsigned", "-fwrapv", "-fxor-operator", "-nocpp", "-pedantic",
    "-std=", "-w",
];

/// For clang's code generator, as they are.
#[rustfmt::skip]
const BACK_END: &[&str] = &[
    "-fno-omit-frame-pointer", "-fno-slp-vectorize", "-fno-unroll-loops", "-fno-vectorize", "-fomit-frame-pointer",
    "-fslp-vectorize", "-funroll-loops", "-fveclib=", "-fvectorize", "-mcmodel=", "-mlarge-data-threshold=",
    "-mprefer-vector-width=", "-mtune=",
];

/// For the linker, in their place among the inputs.
#[rustfmt::skip]
const LINKER: &[&str] = &[
    "--sysroot=", "-fuse-ld=", "-no-pie", "-nodefaultlibs", "-nostdlib", "-pie", "-pthread", "-rdynamic", "-rtlib=", "-s",
    "-shared-libflangrt", "-static", "-static-libflangrt", "-static-libgcc", "-static-pie", "-v",
];

/// They ask for what Terrace does anyway, or choose between ways to the same result.
#[rustfmt::skip]
const HINTS: &[&str] = &[
    "-Qunused-arguments", "-fPIC", "-fPIE", "-fcolor-diagnostics", "-fdiagnostics-color",
    "-fdiagnostics-color=", "-fintegrated-as", "-floop-interchange", "-fno-PIC", "-fno-PIE", "-fno-color-diagnostics",
    "-fno-loop-interchange", "-fno-lto", "-fno-pic", "-fno-pie", "-fno-stack-arrays", "-fno-version-loops-for-stride",
    "-fpic", "-fpie", "-fstack-arrays", "-fversion-loops-for-stride", "-m64",
];

/// gfortran's warnings, which Flang's driver accepts and drops.
#[rustfmt::skip]
const FOREIGN_WARNINGS: &[&str] = &[
    "aliasing", "align-commons", "all", "ampersand", "array-bounds", "c-binding-type", "character-truncation",
    "conversion", "do-subscript", "extra", "frontend-loop-interchange", "function-elimination", "implicit-interface",
    "implicit-procedure", "intrinsic-shadow", "intrinsics-std", "line-truncation", "overwrite-recursive", "real-q-constant",
    "realloc-lhs", "realloc-lhs-all", "surprising", "tabs", "target-lifetime", "underflow", "unused-parameter",
    "use-without-only",
];

/// The parts of `-ffast-math`, less the contraction of products with sums.
const RELAXED_MATH: [&str; 6] = [
    "-menable-no-infs",
    "-menable-no-nans",
    "-fapprox-func",
    "-fno-signed-zeros",
    "-mreassociate",
    "-freciprocal-math",
];

#[derive(Clone, Copy, PartialEq, PartialOrd, Default)]
pub enum Action {
    #[default]
    Link,
    Compile,
    /// Flang's driver does it alone, since no code is made: `-E`, `-fsyntax-only`, or a question.
    Delegate,
    Version,
    Help,
}

/// A word of the linker's command line.
pub enum LinkWord {
    AsGiven(OsString),
    /// A source, for which its object stands.
    Source,
}

#[derive(Default)]
pub struct Flags {
    pub action: Action,
    pub output: Option<PathBuf>,
    pub is_shared: bool,
    pub dependencies: Dependencies,
    /// Its inputs are the sources.
    pub program: Program,
    pub options: Options,
    /// Objects and libraries.
    pub linked: Vec<PathBuf>,
    pub link_line: Vec<LinkWord>,
    /// The command line, less what Flang's driver would not know.
    pub for_flang: Vec<OsString>,
    triple: Option<String>,
    cpu: Option<String>,
    contraction: Option<String>,
}

fn is_among(flag: &str, table: &[&str]) -> bool {
    table.iter().any(|known| if known.ends_with('=') { flag.starts_with(known) } else { flag == *known })
}

/// `arguments`, with the words of each response file in place of its `@name`.
fn expanded(arguments: &[OsString]) -> Result<Vec<OsString>, String> {
    let mut words = Vec::new();
    for argument in arguments {
        let Some(name) = argument.as_bytes().strip_prefix(b"@").map(OsStr::from_bytes) else {
            words.push(argument.clone());
            continue;
        };
        let text = std::fs::read(name).map_err(|error| format!("cannot read '{}': {error}", name.display()))?;
        let text: Vec<u8> = text.into_iter().map(|byte| if byte == b'\r' { b' ' } else { byte }).collect();
        let own = shlex::bytes::split(&text).ok_or_else(|| format!("a quote is not closed in '{}'", name.display()))?;
        words.extend(own.iter().map(|word| OsStr::from_bytes(word).to_owned()));
    }
    Ok(words)
}

impl Flags {
    pub fn parse(arguments: &[OsString]) -> Result<Flags, String> {
        let mut flags = Flags::default();
        (flags.program.module_folder, flags.options.external_names) = (Some(".".into()), true);
        let mut words = expanded(arguments)?.into_iter();
        while let Some(word) = words.next() {
            let flag = word.to_string_lossy();
            if !flags.take_own(&flag)? && !flags.dependencies.take(&flag, &mut words)? {
                flags.for_flang.push(word.clone());
                flags.take(&word, &mut words)?;
            }
        }
        flags.settle()?;
        Ok(flags)
    }

    /// Whether `flag` is one that Flang lacks.
    fn take_own(&mut self, flag: &str) -> Result<bool, String> {
        let options = &mut self.options;
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-fcheck", "all" | "bounds" | "pointer") | ("-fbounds-check", "") => options.checks = true,
            ("-fcheck", _) => {
                return Err(format!("'{flag}' is not supported; there are -fcheck=bounds and -fcheck=all"));
            }
            ("--remarks", "") => options.remarks = true,
            ("--mpi", name) => options.mpi = Some(mpi_abi(name).map_err(|why| format!("invalid '{flag}': {why}"))?),
            ("--threads", count) => options.threads = count.parse().map_err(|_| format!("'{flag}' needs a number"))?,
            ("-Minform", _) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn link(&mut self, words: impl IntoIterator<Item = impl Into<OsString>>) {
        self.link_line.extend(words.into_iter().map(|word| LinkWord::AsGiven(word.into())));
    }

    fn take(&mut self, word: &OsStr, rest: &mut impl Iterator<Item = OsString>) -> Result<(), String> {
        let flag = &*word.to_string_lossy();
        let joined = ["-o", "-I", "-J", "-D", "-U", "-L", "-l"].into_iter().find(|name| flag.starts_with(name));
        let apart = ["-module-dir", "-module", "-fintrinsic-modules-path", "-Xlinker", "-Xflang", "-rpath", "-target"];
        let joined = joined.or(flag.starts_with("-module-dir").then_some("-module-dir"));
        let Some(name) = joined.or(apart.into_iter().find(|&name| flag == name)) else {
            if flag.starts_with('-') && flag != "-" {
                return self.take_switch(flag, word);
            }
            self.take_input(word);
            return Ok(());
        };
        let mut value = OsStr::from_bytes(&word.as_bytes()[name.len()..]).to_owned();
        if value.is_empty() {
            value = rest.next().ok_or_else(|| format!("'{name}' needs a value"))?;
            self.for_flang.push(value.clone());
        }
        let program = &mut self.program;
        match name {
            "-o" => self.output = Some(value.into()),
            "-I" => program.include_folders.push(value.into()),
            "-J" | "-module-dir" | "-module" => program.module_folder = Some(value.into()),
            "-D" | "-U" => program.macros.extend([name.into(), value]),
            "-Xflang" => program.fortran_flags.push(value),
            "-fintrinsic-modules-path" => program.fortran_flags.extend([name.into(), value]),
            // Meson before 1.6 asks for the run-time libraries of the classic Flang.
            "-l" if value == "flang" || value == "pgmath" => {}
            "-target" => self.triple = Some(value.to_string_lossy().into_owned()),
            _ => {
                match name {
                    "-L" => program.library_folders.push(value.clone().into()),
                    "-l" => program.libraries.push(value.clone()),
                    _ => {}
                }
                self.link([name.into(), value]);
            }
        }
        Ok(())
    }

    fn take_input(&mut self, word: &OsStr) {
        let path = Path::new(word);
        let is_mlir =
            path.extension().is_some_and(|suffix| ["mlir", "fir"].iter().any(|it| suffix.eq_ignore_ascii_case(it)));
        if Flang::reads(path) || is_mlir || word == "-" || (goes_to_clang(path) && !is_machine_code(path)) {
            self.program.inputs.push(path.to_owned());
            self.link_line.push(LinkWord::Source);
        } else {
            self.linked.push(path.to_owned());
            self.link([word]);
        }
    }

    fn take_switch(&mut self, flag: &str, word: &OsStr) -> Result<(), String> {
        let (program, options) = (&mut self.program, &mut self.options);
        let mut ask = |action| self.action = if action > self.action { action } else { self.action };
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        match name {
            "-c" => ask(Action::Compile),
            "-E" | "-fsyntax-only" | "-dumpversion" | "-dumpmachine" => ask(Action::Delegate),
            _ if name.trim_start_matches('-').starts_with("print-") => ask(Action::Delegate),
            "--version" => ask(Action::Version),
            "--help" | "-help" | "-h" => ask(Action::Help),
            // They change only what `-E` writes.
            "-P" | "-dM" => {}
            "-shared" => {
                self.is_shared = true;
                self.link([word]);
            }
            "-O0" => options.level = 0,
            "-O" | "-O1" | "-Og" => options.level = 1,
            "-O2" | "-Os" | "-Oz" => options.level = 2,
            "-O3" | "-O4" => options.level = 3,
            "-Ofast" | "-ffast-math" => {
                (program.fast_math, self.contraction) = (true, None);
                options.level = if name == "-Ofast" { 3 } else { options.level };
                // The driver then links what flushes subnormal numbers to zero.
                self.link(["-ffast-math"]);
            }
            "-fno-fast-math" => {
                program.fast_math = false;
                self.link([word]);
            }
            "-ffp-contract" => match value {
                "fast" => self.contraction = Some(value.to_owned()),
                "on" | "off" => self.contraction = Some("off".to_owned()),
                _ => return Err(format!("invalid '{flag}': expected fast, on or off")),
            },
            "-g0" => options.debug_info = false,
            "-g" | "-g1" | "-g2" | "-g3" | "-ggdb" | "-ggdb3" | "-gdwarf" | "-gdwarf-4" | "-gline-tables-only" => {
                options.debug_info = true;
            }
            "-march" | "-mcpu" => self.cpu = Some(value.to_owned()),
            "--target" => self.triple = Some(value.to_owned()),
            "-fopenmp" | "-fno-openmp" if ["", "libomp"].contains(&value) => program.openmp = name == "-fopenmp",
            "-fopenmp-version" => {
                program.openmp_version = Some(value.parse().map_err(|_| format!("'{flag}' needs a number"))?);
            }
            "-funderscoring" | "-fno-underscoring" => {
                options.underscoring = name == "-funderscoring";
                program.fortran_flags.push(word.to_owned());
            }
            _ if let Some(columns) = flag.strip_prefix("-ffixed-line-length-") => {
                program.fortran_flags.push(format!("-ffixed-line-length={columns}").into());
            }
            _ if flag.starts_with("-Wl,") || is_among(flag, LINKER) => self.link([word]),
            _ if let Some(warning) = flag.strip_prefix("-W") => {
                // The driver also drops clang's `-Werror=NAME`, which Meson passes.
                let warning = warning.trim_start_matches("no-");
                if !FOREIGN_WARNINGS.contains(&warning) && !warning.starts_with("error=") {
                    program.fortran_flags.push(word.to_owned());
                }
            }
            _ if is_among(flag, FRONT_END) => program.fortran_flags.push(word.to_owned()),
            _ if is_among(flag, BACK_END) => program.code_flags.push(word.to_owned()),
            _ if is_among(flag, HINTS) => {}
            _ => {
                let hint = suggestion(flag, [FRONT_END, BACK_END, LINKER, HINTS].concat());
                return Err(format!("the flag '{flag}' is not supported{hint}"));
            }
        }
        Ok(())
    }

    /// Applies the flags that depend on others.
    fn settle(&mut self) -> Result<(), String> {
        if self.dependencies.are_wanted && self.action == Action::Link {
            return Err("-MD needs -c".into());
        }
        let mut target = Target::HOST;
        if let Some(triple) = self.triple.take() {
            target = Target::named(&triple).map_err(|why| format!("invalid target '{triple}': {why}"))?;
            self.link([format!("--target={triple}")]);
        }
        // Unlike `build`, Flang compiles for every processor of the architecture.
        let baseline = if target.architecture() == Architecture::X86_64 { "x86-64" } else { "generic" };
        if let Some(cpu) = self.cpu.as_deref().or(target.triple().is_none().then_some(baseline)) {
            target = target.with_cpu(cpu).map_err(|why| format!("invalid processor '{cpu}': {why}"))?;
        }
        self.options.target = target;
        let (program, contraction) = (&mut self.program, self.contraction.as_deref().unwrap_or("fast"));
        if contraction == "off" && std::mem::take(&mut program.fast_math) {
            program.fortran_flags.extend(RELAXED_MATH.map(OsString::from));
        }
        program.fortran_flags.push(format!("-ffp-contract={contraction}").into());
        if program.openmp {
            self.link(["-fopenmp"]);
        }
        Ok(())
    }
}
