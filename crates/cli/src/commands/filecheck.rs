//! `terrace filecheck`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::CommandFactory;
use terrace_check::filecheck::{Checks, Dump, Options, Text, Verdict};

use crate::{Outcome, Stop, args};
use terrace_driver::Registry;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
enum DumpInput {
    Never,
    /// The lines around each failure
    Fail,
    Always,
}

/// Checks standard input against the CHECK lines of a file. Exits with 0 if they hold, 1 if they
/// do not, and 2 if they cannot be checked
#[derive(clap::Parser)]
#[command(name = "terrace filecheck", version)]
pub(super) struct Flags {
    /// The file with the CHECK lines
    check_file: Option<PathBuf>,
    /// The text to check, in place of standard input
    #[arg(long, default_value = "-", value_name = "FILE")]
    input_file: PathBuf,
    /// The prefixes of directives [default: CHECK]
    #[arg(long, alias = "check-prefix", value_delimiter = ',', value_name = "PREFIXES")]
    check_prefixes: Vec<String>,
    /// The prefixes of comments, which hide directives on their line [default: COM,RUN]
    #[arg(long, value_delimiter = ',', value_name = "PREFIXES")]
    comment_prefixes: Vec<String>,
    /// Accept a prefix that no directive has
    #[arg(long)]
    allow_unused_prefixes: bool,
    /// Add a CHECK-NOT of this pattern around every directive
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    implicit_check_not: Vec<String>,
    /// Make each pattern match a whole line
    #[arg(long)]
    match_full_lines: bool,
    /// Tell spaces, tabs and runs of them apart
    #[arg(long)]
    strict_whitespace: bool,
    /// Match letters of either case
    #[arg(long)]
    ignore_case: bool,
    /// Forget variables at each CHECK-LABEL, unless they start with $
    #[arg(long)]
    enable_var_scope: bool,
    /// Accept an empty input
    #[arg(long)]
    allow_empty: bool,
    /// Let the matches of CHECK-DAG overlap
    #[arg(long)]
    allow_deprecated_dag_overlap: bool,
    /// Define a variable: NAME=TEXT, or #NAME=NUMBER
    #[arg(short = 'D', value_name = "DEFINITION")]
    definitions: Vec<String>,
    /// When to show the input [default: fail]
    #[arg(long, value_name = "WHEN")]
    dump_input: Vec<DumpInput>,
    /// How many lines to show around a failure [default: 5]
    #[arg(long, value_name = "LINES")]
    dump_input_context: Vec<usize>,
}

/// Upstream's flags that change only how it words its report.
const COSMETIC: [&str; 4] = ["v", "vv", "color", "dump-input-filter"];

pub fn run(_: &Registry, arguments: &[OsString]) -> Outcome {
    let from_environment = std::env::var("FILECHECK_OPTS").unwrap_or_default();
    // Upstream takes two dashes even before its one-letter flag.
    let with_one_dash = |word: &OsString| {
        word.to_str().filter(|word| word.starts_with("--D")).map_or(word.clone(), |word| word[1..].into())
    };
    let arguments: Vec<OsString> =
        from_environment.split_whitespace().map(OsString::from).chain(arguments.iter().map(with_one_dash)).collect();
    let flags: Flags = args::parse(Flags::command(), &arguments, |name, _| COSMETIC.contains(&name))?;
    let options = Options {
        check_prefixes: flags.check_prefixes,
        comment_prefixes: flags.comment_prefixes,
        implicit_check_not: flags.implicit_check_not,
        definitions: flags.definitions,
        allow_unused_prefixes: flags.allow_unused_prefixes,
        allow_empty: flags.allow_empty,
        allow_dag_overlap: flags.allow_deprecated_dag_overlap,
        enable_var_scope: flags.enable_var_scope,
        ignore_case: flags.ignore_case,
        match_full_lines: flags.match_full_lines,
        strict_whitespace: flags.strict_whitespace,
        dump: match flags.dump_input.into_iter().max() {
            Some(DumpInput::Always) => Dump::Always,
            Some(DumpInput::Never) => Dump::Never,
            Some(DumpInput::Fail) | None => Dump::Fail,
        },
        context_lines: flags.dump_input_context.into_iter().max().unwrap_or(5),
    };
    let read = |path: &Path| {
        terrace_driver::read_bytes(path)
            .map(|(name, bytes)| Text { name, bytes })
            .map_err(|message| format!("error: {message}\n"))
    };
    let checked = flags
        .check_file
        .ok_or_else(|| "error: no check file was given\n".to_owned())
        .and_then(|path| read(&path))
        .and_then(|file| Checks::parse(file, options))
        .and_then(|checks| Ok(checks.check(read(&flags.input_file)?)));
    let (verdict, report) = checked.unwrap_or_else(|message| (Verdict::Invalid, message));
    eprint!("{report}");
    if verdict == Verdict::Pass { Ok(()) } else { Err(Stop::Status(ExitCode::from(verdict as u8))) }
}
