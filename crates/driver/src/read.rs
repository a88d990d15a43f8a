//! Reading bytecode, or text of today's release or, with the feature `legacy`, of an old one.

use std::io::Read;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use terrace_dialects::dlti;
use terrace_ir::{Attr, Body, Context, Diagnostic, Result, Source, Type};
#[cfg(feature = "legacy")]
use terrace_legacy::{Edition as OldEdition, Input, Old};
use terrace_rewrite::{Instruments, PassInfo};

use super::Registry;

/// The release of MLIR that a text is written for. An old text is upgraded as it is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
#[non_exhaustive]
pub enum Edition {
    /// The newest that reads the whole text. If that is an old one, a warning says so.
    #[default]
    Auto,
    /// LLVM 22.
    Mlir22,
    /// The MLIR and FIR of November 2021.
    #[cfg(feature = "legacy")]
    Mlir14,
    /// The MLIR of January 2020.
    #[cfg(feature = "legacy")]
    Mlir10,
}

/// A module in the edition that it was read in.
pub enum Module {
    Today(Box<Body>),
    #[cfg(feature = "legacy")]
    Old(Box<Old>),
}

/// What a command means to run on a module. Of the editions that read it, one that has those passes is preferred.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub are_met_today: bool,
    pub are_met_by: &'a dyn Fn(&[&'static PassInfo]) -> bool,
    /// Whether it is compiled, and so may have the data layout that Polygeist writes.
    pub compiles: bool,
}

impl Needs<'_> {
    pub const NONE: Needs<'static> = Needs { are_met_today: true, are_met_by: &|_| true, compiles: false };
    pub const TO_COMPILE: Needs<'static> = Needs { compiles: true, ..Needs::NONE };
}

/// The passes of the old editions.
pub fn old_passes() -> Vec<&'static PassInfo> {
    cfg_select! {
        feature = "legacy" => OldEdition::ALL.map(OldEdition::passes).concat(),
        _ => Vec::new(),
    }
}

/// How text is read.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    pub registry: &'a Registry,
    pub edition: Edition,
    pub instruments: &'a Instruments,
    /// Gets the source, the start of the part and the name of the edition, when an old one was chosen unasked.
    pub on_old_edition: &'a dyn Fn(&Source, usize, &str),
}

/// Gives the module's data layout entries of `i64` where it has those of `i32`, as LLVM wrote them until release 17.
fn widen_layout(ir: &mut Body) {
    let (root, name) = (ir.root(), "dlti.dl_spec");
    let Some(layout) = ir.attr(root, name).filter(|layout| layout.is(&dlti::LAYOUT)) else { return };
    let widened = |entry: Attr| {
        let dense =
            entry.as_dense().filter(|it| it.ty().element() == Some(Type::I32) && (1..=4).contains(&it.len()))?;
        let numbers: Vec<Attr> = dense.iter().filter_map(Attr::as_i64).map(|it| Attr::number(Type::I64, it)).collect();
        Some(Attr::dense(Type::vector(&[numbers.len() as i64], Type::I64), &numbers))
    };
    let pairs: Vec<(Attr, Attr)> = dlti::pairs(layout).map(|(key, it)| (key, widened(it).unwrap_or(it))).collect();
    ir.set_attr(root, name, Some(dlti::from_pairs(&dlti::LAYOUT, &pairs)));
}

impl Reader<'_> {
    /// Parses a part of `source`, which is verified only if it is in an old edition. `context` can show the error.
    #[cfg_attr(not(feature = "legacy"), expect(unused_variables))]
    pub fn parse(
        &self,
        context: &Context,
        source: &Arc<Source>,
        range: Range<usize>,
        needs: Needs<'_>,
    ) -> Result<Module> {
        if source.is_bytecode() {
            let ir = self.instruments.time("Parser", || terrace_bytecode::read(context, source))?;
            return Ok(Module::Today(Box::new(ir)));
        }
        let parse = || self.instruments.time("Parser", || terrace_ir::parse_range(context, source, range.clone()));
        cfg_select! {
            feature = "legacy" => {
                let new_context = || {
                    let mut new = self.registry.context();
                    (new.allow_unregistered, new.parallel, new.keeps_names) =
                        (context.allow_unregistered, context.parallel, context.keeps_names);
                    new
                };
                let input = Input { source, range: range.clone(), new_context: &new_context };
                self.choose_edition(context, &input, needs, parse)
            }
            _ => parse().map(|ir| Module::Today(Box::new(ir))),
        }
    }

    /// As [`Reader::parse`], and verified in any edition.
    pub fn read(
        &self,
        context: &Context,
        source: &Arc<Source>,
        range: Range<usize>,
        needs: Needs<'_>,
    ) -> Result<Module> {
        let mut module = self.parse(context, source, range, needs)?;
        #[cfg_attr(not(feature = "legacy"), expect(irrefutable_let_patterns))]
        if let Module::Today(ir) = &mut module {
            if needs.compiles {
                widen_layout(ir);
            }
            self.instruments.time("Verifier", || terrace_ir::verify(context, ir))?;
        }
        Ok(module)
    }

    /// As [`Reader::read`], for all of `source`, and then upgraded.
    pub fn read_upgraded(&self, context: &Context, source: &Arc<Source>) -> Result<Body> {
        self.read(context, source, 0..source.text().len(), Needs::TO_COMPILE)?.upgraded(context)
    }

    #[cfg(feature = "legacy")]
    fn choose_edition(
        &self,
        context: &Context,
        input: &Input<'_>,
        needs: Needs<'_>,
        parse: impl FnOnce() -> Result<Body>,
    ) -> Result<Module> {
        let (today, old) = (|ir| Module::Today(Box::new(ir)), |old| Module::Old(Box::new(old)));
        let read_as = |edition| context.load(input.source).and_then(|_| input.read_as(edition)).map(old);
        match self.edition {
            Edition::Mlir14 => return read_as(OldEdition::Fourteen),
            Edition::Mlir10 => return read_as(OldEdition::Ten),
            Edition::Mlir22 => {
                return parse().map(today).map_err(|mut error| {
                    terrace_legacy::add_hint(context, input.source, &mut error);
                    error
                });
            }
            Edition::Auto => {}
        }
        let has_passes = |edition: &OldEdition| (needs.are_met_by)(&edition.passes());
        let chosen = match parse() {
            Ok(ir) if needs.are_met_today => return Ok(today(ir)),
            Ok(ir) => match OldEdition::ALL.into_iter().filter(has_passes).find_map(|it| input.read_as(it).ok()) {
                Some(chosen) => chosen,
                None => return Ok(today(ir)),
            },
            Err(error) => {
                let mut editions = OldEdition::ALL;
                editions.sort_by_key(|edition| !has_passes(edition));
                input.read_instead(&editions, context, error)?
            }
        };
        (self.on_old_edition)(input.source, input.range.start, &chosen.edition.to_string());
        Ok(old(chosen))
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

/// The name and the contents of a file, or of standard input for `-`.
pub fn read_bytes(path: &Path) -> Result<(String, Vec<u8>), String> {
    let mut bytes = Vec::new();
    let (name, read) = match path == Path::new("-") {
        true => ("<stdin>".to_owned(), std::io::stdin().read_to_end(&mut bytes)),
        false => {
            (path.display().to_string(), std::fs::File::open(path).and_then(|mut file| file.read_to_end(&mut bytes)))
        }
    };
    read.map_err(|error| format!("cannot read '{name}': {error}")).map(|_| (name, bytes))
}

/// Fails if `source` has only blank lines and comments, as when the command before it in a pipe has failed.
pub fn refuse_empty(context: &Context, source: &Arc<Source>) -> Result {
    let text = source.text().strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(source.text());
    let mut lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start);
    if lines.all(|line| line.is_empty() || line.starts_with(b"//")) {
        return Err(Diagnostic::error(context.location_in(source, 0), "the input is empty"));
    }
    Ok(())
}
