//! `terrace opt`: named passes, with upstream's flags.

use std::ffi::OsString;
use std::fmt::Write;

use clap::CommandFactory;
use terrace_ir::PrintOptions;
use terrace_rewrite::{Instruments, PassInfo, Pipeline};

use crate::cli::frontend::{Files, Testing};
use crate::cli::{Outcome, Stop, args};
use crate::registry;

/// Reads MLIR, runs the passes named by flags in their order, and prints the result
#[derive(clap::Parser)]
#[command(name = "terrace opt", version)]
struct Flags {
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    testing: Testing,
    /// Passes as text, such as 'builtin.module(func.func(cse))'
    #[arg(long, short = 'p', value_name = "PIPELINE")]
    pass_pipeline: Option<String>,
    /// Print every op in generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print attributes in place, with no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Print the IR after each pass, on standard error
    #[arg(long)]
    mlir_print_ir_after_all: bool,
}

fn pass_help(passes: &[&PassInfo]) -> String {
    let mut help = String::from("Passes (give options as --pass='name=value other=value'):\n");
    for pass in passes {
        _ = writeln!(help, "  --{:<36} {}", pass.name, pass.summary);
        for option in pass.options {
            _ = writeln!(help, "      {:<36} {}", format!("{}={}", option.name, option.default), option.help);
        }
    }
    help
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let passes = registry::passes();
    let wants_help = arguments.iter().any(|argument| ["-h", "-help", "--help"].iter().any(|flag| argument == flag));
    let command = if wants_help { Flags::command().after_help(pass_help(&passes)) } else { Flags::command() };
    let own_flags: Vec<String> =
        command.get_arguments().filter_map(|argument| argument.get_long().map(String::from)).collect();
    let (mut chosen, mut misspelt) = (Vec::new(), None);
    let mut flags: Flags = args::parse(command, arguments, |name, options| {
        if let Some(&pass) = passes.iter().find(|pass| pass.name == name) {
            chosen.push((pass, options.to_owned()));
            return true;
        }
        let is_unknown = name.contains('-') && !own_flags.iter().any(|flag| flag == name);
        if is_unknown {
            let hint = terrace_ir::suggestion(
                name,
                passes.iter().map(|pass| pass.name).chain(own_flags.iter().map(String::as_str)),
            );
            misspelt = Some(format!("'--{name}' is not a pass or flag that Terrace has{hint}"));
        }
        is_unknown
    })?;
    misspelt.map_or(Ok(()), |message| Err(Stop::Message(message)))?;

    let context = registry::context();
    let mut pipeline = match &flags.pass_pipeline {
        Some(_) if !chosen.is_empty() => {
            return Err(Stop::Message("'--pass-pipeline' can't be used with individual pass flags".into()));
        }
        Some(text) => Pipeline::parse(&context, &passes, text)?,
        None => Pipeline::default(),
    };
    chosen.into_iter().try_for_each(|(pass, options)| pipeline.add(&context, pass, &options))?;

    let print = PrintOptions {
        generic: flags.mlir_print_op_generic,
        debug_info: flags.mlir_print_debuginfo,
        local_scope: flags.mlir_print_local_scope,
    };
    let mut instruments = Instruments::default();
    instruments.print_after_all = flags.mlir_print_ir_after_all.then_some(print);
    flags.files.disable_threading |= flags.mlir_print_ir_after_all;
    flags.files.process(&flags.testing, &instruments, |context, ir, output| {
        pipeline.run(context, ir, &instruments)?;
        let ending: &[u8] = if print.local_scope { b"" } else { b"\n" };
        Ok(instruments.time("Output", || {
            output.write(|out| terrace_ir::print(context, ir, print, out).and_then(|()| out.write_all(ending)))
        })?)
    })
}
