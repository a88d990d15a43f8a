//! `terrace upgrade`: old MLIR or FIR to today's.

use std::ffi::OsString;

use clap::CommandFactory;
use terrace_ir::PrintOptions;
use terrace_rewrite::Instruments;

use crate::cli::editions::{Module, Needs};
use crate::cli::frontend::{Files, Testing};
use crate::cli::{Outcome, args};

/// Rewrites MLIR or FIR of an old edition for release 22, keeping the names of its values
#[derive(clap::Parser)]
#[command(name = "terrace upgrade", version)]
pub(super) struct Flags {
    #[command(flatten)]
    files: Files,
    /// Replace the input
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    #[command(flatten)]
    testing: Testing,
}

/// How many lines of `text` have a comment.
fn count_comments(text: &[u8]) -> usize {
    let has_comment = |mut line: &[u8]| {
        let mut is_quoted = false;
        loop {
            line = match line {
                [] => return false,
                [b'/', b'/', ..] if !is_quoted => return true,
                [b'\\', _, rest @ ..] => rest,
                [first, rest @ ..] => {
                    is_quoted ^= *first == b'"';
                    rest
                }
            };
        }
    };
    text.split(|&byte| byte == b'\n').filter(|line| has_comment(line)).count()
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let mut flags: Flags = args::parse(Flags::command(), arguments, |_, _| false)?;
    if flags.in_place {
        flags.files.output = flags.files.input.clone();
    }
    flags.files.keeps_names = true;
    flags.files.process_as_read(
        &flags.testing,
        &Instruments::default(),
        Needs::NONE,
        |context, module, text, output| {
            if let Module::Today(_) = module {
                return Ok(output.write(|out| out.write_all(text))?);
            }
            let ir = module.upgraded(context)?;
            if let count @ 1.. = count_comments(text) {
                eprintln!(
                    "terrace: warning: the upgrade drops the comments on {count} line{}",
                    if count == 1 { "" } else { "s" }
                );
            }
            Ok(output.write(|out| terrace_ir::print(context, &ir, PrintOptions::default(), out))?)
        },
    )
}
