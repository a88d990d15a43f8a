//! Calling compiled functions from Rust, with their signatures checked.

#![expect(unsafe_code, reason = "it calls the generated code")]

use std::fmt;
use std::mem::ManuallyDrop;
use std::sync::Once;

use foldhash::HashMap;
use terrace_dialects::{func, llvm};
use terrace_ir::{
    Body, Builder, Context, FunctionType, Name, Options, Point, Scope, Type, Value, Visibility, suggestion,
};

use crate::{Argument, Image};

/// Why a module cannot be compiled, or a function cannot be called. It displays as `terrace` would report it.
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

/// A result of a function.
#[derive(Clone, Copy, PartialEq, Debug)]
#[non_exhaustive]
pub enum Number {
    /// An `i1`.
    Bool(bool),
    /// An `index`, or an integer of up to 64 bits, extended with its sign unless its type is unsigned.
    Int(i64),
    /// An `f32`.
    F32(f32),
    /// An `f64`.
    F64(f64),
}

impl Number {
    fn read(ty: Type, word: u64) -> Option<Number> {
        Some(match ty {
            Type::I1 => Number::Bool(word & 1 == 1),
            Type::F32 => Number::F32(f32::from_bits(word as u32)),
            Type::F64 => Number::F64(f64::from_bits(word)),
            Type::INDEX => Number::Int(word as i64),
            _ => {
                let spare = 64u32.checked_sub(ty.int_width().filter(|&bits| bits > 0)?)?;
                Number::Int(if ty.is_unsigned() { word as i64 } else { (word << spare) as i64 >> spare })
            }
        })
    }
}

/// A module as machine code.
pub struct Compiled {
    image: ManuallyDrop<Image>,
    /// Workers wait in the image between calls and never end, so it must stay.
    has_threads: bool,
    /// Of each public function.
    signatures: HashMap<&'static str, FunctionType<'static>>,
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

fn caller_name(function: &str) -> String {
    format!("terrace.call.{function}")
}

fn refused_result(signature: FunctionType<'_>) -> Option<Type> {
    signature.results.iter().copied().find(|&ty| Number::read(ty, 0).is_none())
}

/// Adds a function that takes the arguments of `function` from one array of words, and puts its results in another.
fn add_caller(context: &Context, ir: &mut Body, function: llvm::Func) {
    let (point, loc, arrays) = (ir.after(function.id), ir.loc(function.id), [llvm::ptr(); 2]);
    let b = &mut Builder::new(ir, Scope::new(context), point, loc);
    let caller = llvm::declare(
        b,
        Name::new(caller_name(function.sym_name.as_str())),
        llvm::func_type(llvm::void(), &arrays, false),
    );
    let block = b.append_block(caller.body, &arrays);
    b.at(Point::End(block), |b| {
        let word = |b: &mut Builder<'_>, array: usize, index: i32| {
            let array = b.args(block)[array];
            llvm::gep(b, Type::I64, array, &[index.into()])
        };
        let params = llvm::as_func(function.function_type).map_or(&[][..], |ty| ty.params);
        let load = |(index, &ty)| {
            let address = word(b, 0, index);
            llvm::load(b, address, ty)
        };
        let arguments: Vec<Value> = (0..).zip(params).map(load).collect();
        if let Some(result) = llvm::call_direct(b, function.sym_name, function.function_type, &arguments).result {
            let count = llvm::as_struct(b.ty(result)).map(|several| several.fields.len() as i32);
            for index in 0..count.unwrap_or(1) {
                let value = if count.is_some() { llvm::extractvalue(b, result, &[index.into()]) } else { result };
                let address = word(b, 1, index);
                llvm::store(b, value, address);
            }
        }
        llvm::return_(b, None);
    });
    b.outline(caller.id);
}

impl Compiled {
    /// Compiles the verified module `ir`, which `lower` takes to the llvm dialect, with its run-time support.
    #[doc(hidden)]
    pub fn new(
        context: &Context,
        mut ir: Body,
        options: &Options,
        lower: impl FnOnce(&mut Body) -> terrace_ir::Result,
    ) -> terrace_ir::Result<Compiled> {
        let offered = ir.items().filter(|&op| ir.has_contents(op) && ir.visibility(op) == Visibility::Public);
        let functions = offered.filter_map(|op| ir.view::<func::Func>(op));
        let signatures: HashMap<_, _> = functions.map(|op| (op.sym_name.as_str(), op.function_type)).collect();
        lower(&mut ir)?;
        for function in ir.items().filter_map(|op| ir.view::<llvm::Func>(op)).collect::<Vec<_>>() {
            if signatures.get(function.sym_name.as_str()).is_some_and(|&signature| refused_result(signature).is_none())
            {
                add_caller(context, &mut ir, function);
            }
        }
        let image = ManuallyDrop::new(Image::new(context, &[ir], &[], options.level > 0)?);
        let warnings = context.take_reports().iter().map(|it| context.render(it).trim_end().to_owned()).collect();
        Ok(Compiled { image, has_threads: options.threads > 1, signatures, warnings, initialized: Once::new() })
    }

    /// The warnings and remarks of the compilation, each as the `terrace` command would show it.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Calls the public `func.func` called `name`, and returns its results.
    ///
    /// # Errors
    ///
    /// If there is no such function, if a result of it is not a [`Number`], or if an argument does not have
    /// the type, rank, sizes and strides that the function declares. Nothing has run then.
    ///
    /// # Safety
    ///
    /// The function can do whatever C can. It must stay within its memrefs, must not keep or free them, and
    /// must not write to one that was made from a shared reference.
    pub unsafe fn call(&self, name: &str, arguments: &[Argument<'_>]) -> Result<Vec<Number>, Error> {
        let Some(&signature) = self.signatures.get(name) else {
            return Err(Error(format!(
                "there is no public function '{name}'{}",
                suggestion(name, self.signatures.keys().copied())
            )));
        };
        if let Some(ty) = refused_result(signature) {
            return Err(Error(format!("'{name}' returns '{ty}', which is not a number; pass it a buffer to fill")));
        } else if arguments.len() != signature.inputs.len() {
            return Err(Error(format!(
                "'{name}' takes {} arguments, but got {}",
                signature.inputs.len(),
                arguments.len()
            )));
        }
        let (mut words, mut results) = (Vec::new(), vec![0; signature.results.len()]);
        for (index, (argument, &ty)) in arguments.iter().zip(signature.inputs).enumerate() {
            let refuse = || Error(format!("argument #{index} of '{name}' must be '{ty}', but is {argument}"));
            words.extend(argument.words_for(ty).ok_or_else(refuse)?);
        }
        let caller = self.image.address(&caller_name(name)).expect("each such function has a caller");
        // SAFETY: the caller has this type, the words fit its signature, and the rest is promised above.
        unsafe {
            self.initialized.call_once(|| self.image.initialize());
            std::mem::transmute::<usize, extern "C" fn(*const u64, *mut u64)>(caller)(
                words.as_ptr(),
                results.as_mut_ptr(),
            );
        }
        Ok(signature.results.iter().zip(results).filter_map(|(&ty, word)| Number::read(ty, word)).collect())
    }
}
