//! `terrace opt`: named passes, with upstream's flags.

use std::ffi::OsString;
use std::fmt::Write;

use clap::CommandFactory;
use terrace_ir::{Body, Context, PrintOptions, Result, bail};
use terrace_rewrite::{PassInfo, Pipeline};

use crate::frontend::{Failure, Files, Testing};
use crate::output::Output;
use crate::watching::Watching;
use crate::{Outcome, Stop, args, unsupported};
use terrace_driver::Registry;
use terrace_driver::{Module, Needs, old_passes};

/// Reads MLIR, runs the passes named by flags in their order, and prints the result
#[derive(clap::Parser)]
#[command(name = "terrace opt", version)]
pub(super) struct Flags {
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
    /// Write bytecode instead of text
    #[arg(long)]
    emit_bytecode: bool,
    #[command(flatten)]
    watching: Watching,
    /// List the dialects, and stop
    #[arg(long)]
    show_dialects: bool,
}

/// Upstream's flags that change only whether its printer verifies, and how much it says with an error.
const WITHOUT_EFFECT: [&str; 3] =
    ["mlir-print-assume-verified", "mlir-print-op-on-diagnostic", "mlir-print-stacktrace-on-diagnostic"];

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

/// The pipeline in `text`, or else the `chosen` names with their options, out of `passes`.
fn pipeline(
    context: &Context,
    passes: &[&'static PassInfo],
    text: Option<&str>,
    chosen: &[(String, String)],
) -> Result<Pipeline> {
    let mut pipeline = text.map_or_else(|| Ok(Pipeline::default()), |text| Pipeline::parse(context, passes, text))?;
    for (name, options) in chosen {
        let Some(pass) = passes.iter().find(|pass| pass.name == name) else { bail!("there is no pass '--{name}'") };
        pipeline.add(context, pass, options)?;
    }
    Ok(pipeline)
}

pub fn run(registry: &Registry, arguments: &[OsString]) -> Outcome {
    let passes = registry.passes();
    let wants_help = arguments.iter().any(|argument| ["-h", "-help", "--help"].iter().any(|flag| argument == flag));
    let command = if wants_help {
        let mut old = old_passes();
        old.retain(|&pass| passes.iter().all(|&today| !std::ptr::eq(today, pass)));
        Flags::command().after_help(pass_help(&[&passes[..], &old].concat()))
    } else {
        Flags::command()
    };
    let own_flags: Vec<String> =
        command.get_arguments().filter_map(|argument| argument.get_long().map(String::from)).collect();
    let letters: Vec<char> = command.get_arguments().filter_map(clap::Arg::get_short).collect();
    let (mut chosen, mut refusal) = (Vec::new(), None);
    let mut flags: Flags = args::parse(command, arguments, |name, options| {
        // A short flag may have its value attached, as in `-oout.mlir`.
        let is_short = name.len() <= 1 || name.starts_with(&letters[..]) && !name.contains('-');
        if is_short || ["help", "version"].contains(&name) || own_flags.iter().any(|flag| flag == name) {
            return false;
        }
        let is_among = |passes: &[&PassInfo]| passes.iter().any(|pass| pass.name == name);
        if is_among(&passes) || is_among(&old_passes()) {
            chosen.push((name.to_owned(), options.to_owned()));
        } else if !WITHOUT_EFFECT.contains(&name) {
            let known = passes.iter().map(|pass| pass.name).chain(own_flags.iter().map(String::as_str));
            refusal.get_or_insert(unsupported::message(name).unwrap_or_else(|| {
                format!("'--{name}' is not a pass or flag that Terrace has{}", terrace_ir::suggestion(name, known))
            }));
        }
        true
    })?;
    refusal.map_or(Ok(()), |message| Err(Stop::Message(message)))?;

    if flags.pass_pipeline.is_some() && !chosen.is_empty() {
        return Err(Stop::Message("'--pass-pipeline' can't be used with individual pass flags".into()));
    }
    let context = registry.context();
    if flags.show_dialects {
        let mut names: Vec<&str> = context.dialects().iter().map(|dialect| dialect.name).collect();
        names.sort_unstable();
        return Output::open("-".as_ref())?.write(|out| writeln!(out, "Available Dialects: {}", names.join(",")));
    }
    let build = |passes: &[&'static PassInfo]| pipeline(&context, passes, flags.pass_pipeline.as_deref(), &chosen);
    let are_met_by = |passes: &[&'static PassInfo]| build(passes).is_ok();
    let today = match build(&passes) {
        Err(error) if !are_met_by(&old_passes()) => {
            let mut names = flags.pass_pipeline.iter().flat_map(|text| text.split(['(', ')', '{', ',', ' ']));
            return Err(Stop::Message(names.find_map(unsupported::message).unwrap_or(error.message)));
        }
        today => today,
    };
    let print = PrintOptions {
        generic: flags.mlir_print_op_generic,
        debug_info: flags.mlir_print_debuginfo,
        local_scope: flags.mlir_print_local_scope,
    };
    let mut instruments = flags.watching.instruments(&flags.files.timing);
    instruments.print_options = print;
    flags.files.disable_threading |= instruments.prints();
    let finish = |context: &Context, ir: &Body, output: &mut Output| {
        instruments.check_all_were_printed()?;
        if flags.emit_bytecode {
            let write = || output.write(|out| terrace_driver::write_bytecode(context, ir, out));
            return instruments.time("Output", write).map_err(Failure::from);
        }
        let ending: &[u8] = if print.local_scope { b"" } else { b"\n" };
        let write =
            || output.write(|out| terrace_ir::print(context, ir, print, out).and_then(|()| out.write_all(ending)));
        instruments.time("Output", write).map_err(Failure::from)
    };
    let needs = Needs { are_met_today: today.is_ok(), are_met_by: &are_met_by, compiles: false };
    flags.files.process_as_read(
        registry,
        &flags.testing,
        &instruments,
        needs,
        |context, module, _, output| match module {
            Module::Today(mut ir) => {
                let in_today = |error: &terrace_ir::Error| {
                    Stop::Message(format!("the input is in edition 22, where {}", error.message))
                };
                today.as_ref().map_err(in_today)?.run(context, &mut ir, &instruments)?;
                finish(context, &ir, output).map(|()| flags.testing.discard(*ir))
            }
            #[cfg(feature = "legacy")]
            Module::Old(mut old) => {
                let hint = "'terrace upgrade' rewrites it for today's passes";
                if flags.emit_bytecode {
                    let message = format!("the input is in {}, which has no bytecode; {hint}", old.edition);
                    return Err(Stop::Message(message).into());
                }
                let pipeline = build(&old.edition.passes()).map_err(|error| {
                    Stop::Message(format!("the input is in {}, where {}; {hint}", old.edition, error.message))
                })?;
                old.run(&pipeline, &instruments)?;
                finish(&old.context, &old.ir, output)
            }
        },
    )
}
