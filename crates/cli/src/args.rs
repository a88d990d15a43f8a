//! Upstream's flag conventions, on top of clap.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue, ErrorKind};

use super::{Outcome, Stop};

/// Parses `arguments`, where a long flag may have one dash or two, and a switch `=true` or `=false`.
///
/// `claim` sees each long flag's name and value first, and returns whether it took the flag.
pub fn parse<T: clap::Parser>(
    command: clap::Command,
    arguments: &[OsString],
    mut claim: impl FnMut(&str, &str) -> bool,
) -> Outcome<T> {
    let is_long = |name: &str| {
        ["help", "version"].contains(&name) || command.get_arguments().any(|argument| argument.get_long() == Some(name))
    };
    let is_short = |name: &str| {
        command.get_arguments().any(|argument| argument.get_short().is_some_and(|short| name.starts_with(short)))
    };
    let mut normalised = vec![OsString::from(command.get_name())];
    let flags_end = arguments.iter().position(|argument| argument == "--").unwrap_or(arguments.len());
    for argument in &arguments[..flags_end] {
        let Some(flag) = argument.to_str().and_then(|text| text.strip_prefix("--").or_else(|| text.strip_prefix('-')))
        else {
            normalised.push(argument.clone());
            continue;
        };
        let (name, value) = flag.split_once('=').unwrap_or((flag, ""));
        let is_switch = command
            .get_arguments()
            .any(|argument| argument.get_long() == Some(name) && !argument.get_action().takes_values());
        if is_switch && ["true", "1"].contains(&value) {
            normalised.push(format!("--{name}").into());
        } else if !(is_switch && ["false", "0"].contains(&value) || claim(name, value)) {
            let is_word = name.len() > 1 && (is_long(name) || !is_short(name));
            // Upstream's `-O3` and `-e` may have two dashes too.
            let is_letter = name.len() == 1 || name.strip_prefix('O').is_some_and(|level| level.parse::<u8>().is_ok());
            normalised.push(match (is_word, is_letter) {
                (_, true) => format!("-{flag}").into(),
                (true, _) => format!("--{flag}").into(),
                _ => argument.clone(),
            });
        }
    }
    normalised.extend_from_slice(&arguments[flags_end..]);
    let parsed = command
        .args_override_self(true)
        .try_get_matches_from(normalised)
        .and_then(|matches| T::from_arg_matches(&matches));
    parsed.map_err(|mut error| {
        quote_as_written(&mut error, &arguments[..flags_end]);
        _ = error.print();
        Stop::Status(if error.use_stderr() { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    })
}

/// Has the `error` for an unknown flag show it as it is among `arguments`. clap sees other dashes, and drops the value.
fn quote_as_written(error: &mut clap::Error, arguments: &[OsString]) {
    let (ErrorKind::UnknownArgument, Some(ContextValue::String(seen))) =
        (error.kind(), error.get(ContextKind::InvalidArg))
    else {
        return;
    };
    let name = |flag: &str| Some(flag.strip_prefix('-')?.trim_start_matches('-').split('=').next()?.to_owned());
    let Some(unknown) = name(seen) else { return };
    if let Some(written) =
        arguments.iter().filter_map(|word| word.to_str()).find(|word| name(word).as_ref() == Some(&unknown))
    {
        error.insert(ContextKind::InvalidArg, ContextValue::String(written.to_owned()));
        // The tip on passing it as a value has the same misquotation.
        error.remove(ContextKind::Suggested);
    }
}
