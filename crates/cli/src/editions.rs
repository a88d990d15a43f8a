//! `--edition`.

use clap::ValueEnum;
use terrace_ir::Source;
use terrace_rewrite::Instruments;

use super::output::tell;
use super::{Outcome, Stop};
use terrace_driver::{Edition, Reader, Registry};

const VARIABLE: &str = "TERRACE_EDITION";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Choice {
    Auto,
    #[value(name = "22")]
    Today,
    #[cfg(feature = "legacy")]
    #[value(name = "14")]
    Fourteen,
    #[cfg(feature = "legacy")]
    #[value(name = "10")]
    Ten,
}

#[derive(clap::Args)]
pub struct Editions {
    /// The release of MLIR that the input is written for [default: $TERRACE_EDITION, or auto]
    #[arg(long)]
    edition: Option<Choice>,
}

impl Editions {
    pub fn reader<'a>(&self, registry: &'a Registry, instruments: &'a Instruments) -> Outcome<Reader<'a>> {
        let choice = match (self.edition, std::env::var(VARIABLE).ok().filter(|text| !text.is_empty())) {
            (Some(choice), _) => choice,
            (None, Some(text)) => Choice::from_str(&text, false)
                .map_err(|_| Stop::Message(format!("{VARIABLE} is '{text}', which is no edition")))?,
            (None, None) => Choice::Auto,
        };
        let edition = match choice {
            Choice::Auto => Edition::Auto,
            Choice::Today => Edition::Mlir22,
            #[cfg(feature = "legacy")]
            Choice::Fourteen => Edition::Mlir14,
            #[cfg(feature = "legacy")]
            Choice::Ten => Edition::Mlir10,
        };
        Ok(Reader { registry, edition, instruments, on_old_edition: &note })
    }
}

fn note(source: &Source, start: usize, edition: &str) {
    tell(format_args!("{}:{}: note: reading this as {edition}", source.name(), source.position(start).start.0));
}
