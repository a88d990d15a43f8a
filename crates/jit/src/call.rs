//! Calling compiled functions from Rust, with their signatures checked.

#![expect(unsafe_code, reason = "it calls the generated code")]

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Once;

use foldhash::HashMap;
use terrace_ir::{Body, Context, FunctionType, Name, Options, Type, suggestion};

use crate::host::{self, Call, Guard};
use crate::{Argument, Array, Image, Number, Output};

/// Why a module cannot be compiled, or a function cannot be called or has failed. It displays as `terrace` would report it.
#[derive(Debug)]
pub struct Error(String);

impl Error {
    #[doc(hidden)]
    pub fn new(report: String) -> Error {
        Error(report)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.trim_end())
    }
}

impl std::error::Error for Error {}

/// A public function, with a memref for each tensor.
#[doc(hidden)]
pub struct Offer {
    pub name: Name,
    pub signature: FunctionType<'static>,
    /// The symbol that takes its arguments from one array of words, and puts its results in another.
    pub caller: Name,
}

/// What the lowering says about a guest.
#[doc(hidden)]
pub struct Offers {
    pub functions: Vec<Offer>,
    /// Whether memory may be in use after the call that allocated it.
    pub keeps_addresses: bool,
    /// Whether it has no threads of its own, and takes those of `pool`.
    pub is_hosted: bool,
    pub pool: fn() -> usize,
}

/// A module as machine code.
pub struct Compiled {
    image: ManuallyDrop<Image>,
    /// Workers wait in the image between calls and never end, so it must stay.
    has_threads: bool,
    functions: HashMap<&'static str, Offer>,
    keeps_addresses: bool,
    pool: fn() -> usize,
    warnings: Vec<String>,
    initialized: Once,
}

impl Drop for Compiled {
    fn drop(&mut self) {
        if !self.has_threads {
            // SAFETY: nothing uses the field after this.
            unsafe { ManuallyDrop::drop(&mut self.image) }
        }
    }
}

/// How many words a function returns for a `ty`, if Rust can have it.
fn words_of(ty: Type) -> Option<usize> {
    Number::read(ty, 0).map(|_| 1).or_else(|| Array::words(ty))
}

impl Compiled {
    /// Compiles the module `ir`, which is lowered as a guest.
    #[doc(hidden)]
    pub fn new(context: &Context, ir: Body, options: &Options, offers: Offers) -> terrace_ir::Result<Compiled> {
        let Offers { functions, keeps_addresses, is_hosted, pool } = offers;
        let is_defined = |name| ir.symbol_in(ir.root(), Name::new(name)).is_some_and(|it| it.ir.has_contents(it.op));
        let mut symbols = host::symbols();
        symbols.retain(|&(name, _)| !is_defined(name));
        let image = ManuallyDrop::new(Image::with_symbols(context, &[ir], &[], options.level > 0, &symbols)?);
        Ok(Compiled {
            image,
            has_threads: !is_hosted && options.threads > 1,
            functions: functions.into_iter().map(|function| (function.name.as_str(), function)).collect(),
            keeps_addresses,
            pool,
            warnings: context.take_reports().iter().map(|it| context.render(it).trim_end().to_owned()).collect(),
            initialized: Once::new(),
        })
    }

    /// The warnings and remarks of the compilation, each as the `terrace` command would show it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// As [`Compiled::run`], for a function that returns only numbers.
    ///
    /// # Errors
    ///
    /// As [`Compiled::run`], and if a result is not a [`Number`].
    ///
    /// # Safety
    ///
    /// As [`Compiled::run`].
    pub unsafe fn call(&self, name: &str, arguments: &[Argument<'_>]) -> Result<Vec<Number>, Error> {
        if let Some(ty) = self.find(name)?.signature.results.iter().find(|&&ty| Number::read(ty, 0).is_none()) {
            return Err(Error(format!("'{name}' returns '{ty}', which is not a number; call it with `run`")));
        }
        let number = |output| if let Output::Number(number) = output { Some(number) } else { None };
        Ok(unsafe { self.run(name, arguments) }?.into_iter().filter_map(number).collect())
    }

    /// Calls the public `func.func` called `name`, and returns its results.
    ///
    /// # Errors
    ///
    /// If there is no such function, if a result of it is not an [`Output`], or if an argument does not have the type,
    /// rank, sizes and strides that the function declares. Nothing has run then.
    ///
    /// If an assert or a check fails, with its place. What the call had allocated is freed. In a module that has OpenMP,
    /// MPI or constructors, such a failure ends the process instead.
    ///
    /// # Safety
    ///
    /// The function can do whatever C can. It must stay within its memrefs, must not keep or free them, and
    /// must not write to one that was made from a shared reference.
    pub unsafe fn run(&self, name: &str, arguments: &[Argument<'_>]) -> Result<Vec<Output>, Error> {
        let &Offer { signature, caller, .. } = self.find(name)?;
        let refuse = |ty| Error(format!("'{name}' returns '{ty}', for which Rust has no array or number"));
        let counts = signature.results.iter().map(|&ty| words_of(ty).ok_or_else(|| refuse(ty)));
        let counts = counts.collect::<Result<Vec<usize>, Error>>()?;
        let (wanted, given) = (signature.inputs.len(), arguments.len());
        if wanted != given {
            return Err(Error(format!("'{name}' takes {wanted} arguments, but got {given}")));
        }
        let (mut words, mut results) = (Vec::new(), vec![0_u64; counts.iter().sum()]);
        for (index, (argument, &ty)) in arguments.iter().zip(signature.inputs).enumerate() {
            let refuse = || Error(format!("argument #{index} of '{name}' must be '{ty}', but is {argument}"));
            words.extend(argument.words_for(ty).ok_or_else(refuse)?);
        }
        let [guard, caller] =
            ["terrace.guard", caller.as_str()].map(|name| self.image.address(name).expect("a guest has it"));
        // SAFETY: both have these types, the words fit the signature, and the rest is promised above.
        let mut state = unsafe {
            self.initialized.call_once(|| self.image.initialize());
            let call = Call::new(std::mem::transmute::<usize, Guard>(guard), self.pool);
            call.run(caller, words.as_ptr().expose_provenance(), results.as_mut_ptr().expose_provenance());
            call.into_state()
        };
        if self.keeps_addresses {
            state.allocations.clear();
        }
        // SAFETY: the call allocated each, and nothing refers to it any more.
        let free = |address: usize| unsafe { libc::free(std::ptr::with_exposed_provenance_mut(address)) };
        if let Some(failure) = state.failure {
            state.allocations.into_iter().for_each(free);
            return Err(Error(failure));
        }
        let (mut outputs, mut owned, mut rest) = (Vec::new(), Vec::new(), &results[..]);
        for (&ty, count) in signature.results.iter().zip(counts) {
            let words = rest.split_off(..count).expect("each result has its words");
            if let Some(number) = Number::read(ty, words[0]) {
                outputs.push(Output::Number(number));
            } else {
                // SAFETY: no result is freed before all are read.
                outputs.extend(unsafe { Array::read(ty, words) }.map(Output::Array));
                owned.extend(state.allocations.take(&(words[0] as usize)));
            }
        }
        owned.into_iter().for_each(free);
        Ok(outputs)
    }

    fn find(&self, name: &str) -> Result<&Offer, Error> {
        let hint = || suggestion(name, self.functions.keys().copied());
        self.functions.get(name).ok_or_else(|| Error(format!("there is no public function '{name}'{}", hint())))
    }
}
