//! `terrace run --input --output`: NumPy files as the arguments and the results of the entry function.
//!
//! The program gets a new entry function, which reads bare elements from one file of the work folder and writes them to
//! another. So it needs to know nothing of NumPy, and no output is touched until it has ended well.

mod caller;
mod npy;

use std::cell::OnceCell;
use std::fs;
use std::path::{Path, PathBuf};

use terrace_dialects::func::Func;
use terrace_driver::Program;
use terrace_ir::{Body, Context, Diagnostic, Result, Type, ensure, shapes_compatible, suggestion};

use crate::output::{Output, refuse_to_replace, refuse_to_replace_source};
use crate::{Outcome, Stop};
use npy::{Array, Element};

#[derive(clap::Args)]
pub struct ArrayFlags {
    /// A .npy file for the entry function's next argument
    #[arg(long = "input", value_name = "FILE", conflicts_with_all = ["ranks", "mpiexec", "entry_point_result"])]
    argument_files: Vec<PathBuf>,
    /// The .npy file for its next result
    #[arg(long = "output", value_name = "FILE", conflicts_with_all = ["ranks", "mpiexec", "entry_point_result"])]
    result_files: Vec<PathBuf>,
}

/// One call of the entry function.
pub struct Call {
    entry: String,
    inputs: Vec<(PathBuf, Array)>,
    outputs: Vec<PathBuf>,
    /// The files through which the program gets its arguments and gives its results.
    exchange: [PathBuf; 2],
    /// The element and the rank of each result.
    results: OnceCell<Vec<(Element, usize)>>,
}

impl ArrayFlags {
    /// Reads the inputs, and has `program` start from the function that [`Call::add_caller`] adds.
    pub fn prepare(&self, program: &mut Program, work: &Path) -> Outcome<Option<Call>> {
        if self.argument_files.is_empty() && self.result_files.is_empty() {
            return Ok(None);
        }
        let mut places = Vec::new();
        for output in &self.result_files {
            refuse_to_replace(self.argument_files.iter().chain(&program.all_inputs()), output)?;
            refuse_to_replace_source(output)?;
            let place = identity(output);
            if places.contains(&place) {
                return Err(Stop::Message(format!("the output '{}' is named twice", output.display())));
            }
            places.push(place);
        }
        let read = |path: &PathBuf| match Array::read(path) {
            Ok(array) => Ok((path.clone(), array)),
            Err(error) => Err(Stop::Message(format!("cannot read '{}': {error}", path.display()))),
        };
        Ok(Some(Call {
            inputs: self.argument_files.iter().map(read).collect::<Outcome<_>>()?,
            entry: program.entry.replace(caller::NAME.into()).unwrap_or_else(|| "main".into()),
            outputs: self.result_files.clone(),
            exchange: ["arguments", "results"].map(|name| work.join(name)),
            results: OnceCell::new(),
        }))
    }
}

/// One name for a file that need not exist yet.
fn identity(path: &Path) -> PathBuf {
    let in_folder = || {
        let path = std::path::absolute(path).ok()?;
        Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
    };
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The sizes of `ty`, of which a number has none, unless it is unranked.
fn shape(ty: Type) -> Option<&'static [i64]> {
    if ty.is_shaped() { ty.shape() } else { Some(&[]) }
}

impl Call {
    /// Checks the inputs against the entry function, and adds its caller to the one of `modules` that has it.
    pub fn add_caller(&self, context: &Context, modules: &mut [Body]) -> Result {
        let functions = |ir: &Body| -> Vec<Func> {
            ir.items().filter(|&op| ir.has_contents(op)).filter_map(|op| ir.view(op)).collect()
        };
        let mut names = Vec::new();
        for ir in modules {
            for function in functions(ir) {
                if function.sym_name == self.entry.as_str() {
                    let loc = ir.loc(function.id);
                    self.check(&function).map_err(|error| error.or_at(loc))?;
                    let arrays: Vec<&Array> = self.inputs.iter().map(|(_, array)| array).collect();
                    return caller::add(context, ir, &function, &arrays, &self.exchange);
                }
                names.push(function.sym_name.as_str());
            }
        }
        let hint = Some(suggestion(&self.entry, names)).filter(|hint| !hint.is_empty());
        let hint = hint.unwrap_or_else(|| "; name the one to start from with -e".into());
        Err(Diagnostic::unplaced(format!("no function '{}' is defined{hint}", self.entry)))
    }

    fn check(&self, function: &Func) -> Result {
        let (name, signature) = (&self.entry, function.function_type);
        for (types, noun, given, flag) in [
            (signature.inputs, "argument", self.inputs.len(), "--input"),
            (signature.results, "result", self.outputs.len(), "--output"),
        ] {
            let (wanted, times) = (counted(types.len(), noun), counted(given, "time"));
            ensure!(types.len() == given, "'{name}' has {wanted}, but {flag} is given {times}");
        }
        let element = |ty: Type| {
            let element = Element::of(ty.element_or_self()).filter(|_| !ty.is_vector());
            element.ok_or_else(|| Diagnostic::unplaced(format!("'{name}' has a '{ty}', which no .npy file can hold")))
        };
        for (position, (&ty, (path, array))) in signature.inputs.iter().zip(&self.inputs).enumerate() {
            let fits =
                element(ty)? == array.element && shape(ty).is_none_or(|own| shapes_compatible(own, &array.shape));
            let (path, held, sizes) = (path.display(), array.element, &array.shape);
            ensure!(fits, "argument {position} of '{name}' is a '{ty}', but '{path}' has {held} of shape {sizes:?}");
        }
        let mut results = Vec::new();
        for &ty in signature.results {
            let Some(shape) = shape(ty) else { terrace_ir::bail!("'{name}' gives a '{ty}', which must have a rank") };
            results.push((element(ty)?, shape.len()));
        }
        self.results.get_or_init(|| results);
        Ok(())
    }

    /// Runs the program by `start`, and then replaces the outputs.
    pub fn make(self, start: impl FnOnce() -> Outcome) -> Outcome {
        let mut outputs = self.outputs.iter().map(|path| Output::open(path)).collect::<Outcome<Vec<_>>>()?;
        let mut arguments = Output::open(&self.exchange[0])?;
        for (_, array) in self.inputs {
            arguments.write(|out| out.write_all(&array.bytes))?;
        }
        arguments.commit()?;
        start()?;
        let written = fs::read(&self.exchange[1]).unwrap_or_default();
        let mut rest = &written[..];
        for (output, &(element, rank)) in outputs.iter_mut().zip(self.results.get().into_iter().flatten()) {
            let Some(array) = caller::next_result(&mut rest, element, rank) else {
                return Err(Stop::Message(format!("the program ended before '{}' returned", self.entry)));
            };
            output.write(|out| array.write(out))?;
        }
        outputs.into_iter().try_for_each(Output::commit)
    }
}
