//! `--edition`: reading text of today's release or, with the `legacy` feature, of an old one.

use std::ops::Range;
use std::sync::Arc;

use clap::ValueEnum;
use terrace_ir::{Body, Context, Diagnostic, Result, Source};
#[cfg(feature = "legacy")]
use terrace_legacy::{Edition, Input, Old};
use terrace_rewrite::{Instruments, PassInfo};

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

/// A verified module.
pub enum Module {
    Today(Box<Body>),
    #[cfg(feature = "legacy")]
    Old(Box<Old>),
}

/// What a command means to run on a module. Of the editions that read it, one that has those passes is preferred.
#[derive(Clone, Copy)]
#[cfg_attr(not(feature = "legacy"), expect(dead_code))]
pub struct Needs<'a> {
    pub are_met_today: bool,
    pub are_met_by: &'a dyn Fn(&[&'static PassInfo]) -> bool,
}

impl Needs<'_> {
    pub const NONE: Needs<'static> = Needs { are_met_today: true, are_met_by: &|_| true };
}

/// The passes of the old editions.
pub fn old_passes() -> Vec<&'static PassInfo> {
    #[cfg(feature = "legacy")]
    return Edition::ALL.map(Edition::passes).concat();
    #[cfg(not(feature = "legacy"))]
    Vec::new()
}

impl Editions {
    fn choice(&self) -> Result<Choice> {
        let from_environment = || match std::env::var(VARIABLE).ok().filter(|text| !text.is_empty()) {
            Some(text) => Choice::from_str(&text, false)
                .map_err(|_| Diagnostic::unplaced(format!("{VARIABLE} is '{text}', which is no edition"))),
            None => Ok(Choice::Auto),
        };
        self.edition.map_or_else(from_environment, Ok)
    }

    /// Parses and verifies a part of `source`. `context` can show the error.
    #[cfg_attr(not(feature = "legacy"), expect(unused_variables))]
    pub fn read(
        &self,
        context: &Context,
        source: &Arc<Source>,
        range: Range<usize>,
        needs: Needs<'_>,
        instruments: &Instruments,
    ) -> Result<Module> {
        let parse = || instruments.time("Parser", || terrace_ir::parse_range(context, source, range.clone()));
        let verified = |ir: Body| {
            instruments.time("Verifier", || terrace_ir::verify(context, &ir)).map(|()| Module::Today(Box::new(ir)))
        };
        let choice = self.choice()?;
        #[cfg(feature = "legacy")]
        {
            let new_context = || {
                let mut new = crate::registry::context();
                (new.allow_unregistered, new.parallel, new.keeps_names) =
                    (context.allow_unregistered, context.parallel, context.keeps_names);
                new
            };
            let input = Input { source, range: range.clone(), new_context: &new_context };
            if let Choice::Fourteen | Choice::Ten = choice {
                context.load(source)?;
                return input
                    .read_as(if choice == Choice::Ten { Edition::Ten } else { Edition::Fourteen })
                    .map(|old| Module::Old(Box::new(old)));
            }
            let has_passes = |edition: &Edition| (needs.are_met_by)(&edition.passes());
            let old = match parse() {
                Ok(ir) if needs.are_met_today || choice == Choice::Today => return verified(ir),
                Ok(ir) => {
                    match Edition::ALL.into_iter().filter(has_passes).find_map(|edition| input.read_as(edition).ok()) {
                        Some(old) => old,
                        None => return verified(ir),
                    }
                }
                Err(mut error) if choice == Choice::Today => {
                    terrace_legacy::add_hint(context, source, &mut error);
                    return Err(error);
                }
                Err(error) => {
                    let mut editions = Edition::ALL;
                    editions.sort_by_key(|edition| !has_passes(edition));
                    input.read_instead(&editions, context, error)?
                }
            };
            super::output::tell(format_args!(
                "{}:{}: note: reading this as {}",
                source.name(),
                source.position(range.start).start.0,
                old.edition
            ));
            Ok(Module::Old(Box::new(old)))
        }
        #[cfg(not(feature = "legacy"))]
        verified(parse()?)
    }

    /// As [`Editions::read`], for all of `source`, and then upgraded.
    pub fn read_upgraded(&self, context: &Context, source: &Arc<Source>) -> Result<Body> {
        self.read(context, source, 0..source.text().len(), Needs::NONE, &Instruments::default())?.upgraded(context)
    }
}

impl Module {
    /// The module in today's edition, for the context that it was read with.
    #[cfg_attr(not(feature = "legacy"), expect(unused_variables))]
    pub fn upgraded(self, context: &Context) -> Result<Body> {
        match self {
            Module::Today(ir) => Ok(*ir),
            #[cfg(feature = "legacy")]
            Module::Old(old) => old.upgrade(context),
        }
    }
}
