//! The C `main` that calls a program's entry function.

use signal_hook::consts::{SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP};
use terrace_dialects::llvm::LINK_NAME;
use terrace_dialects::llvm::link_name;
use terrace_dialects::llvm::{self, Linkage};
use terrace_ir::{Attr, Body, Builder, Context, Diagnostic, Result, Scope, Type, Value, suggestion};
use terrace_runtime::source_name;

use crate::additions::{Imports, plain_loc};

/// How a program starts and ends.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub name: &'a str,
    /// Whether an `i32` result is the exit status. Any other number is printed, as by `mlir-runner`.
    pub returns_status: bool,
    /// Whether what was printed is written out if the program crashes.
    pub flushes_on_crash: bool,
}

fn definitions(ir: &Body) -> impl Iterator<Item = llvm::Func> {
    ir.items().filter(|&op| ir.has_contents(op)).filter_map(|op| ir.view(op))
}

/// Whether one of the lowered `modules` defines the function `name`.
pub fn is_defined(modules: &[Body], name: &str) -> bool {
    modules.iter().flat_map(definitions).any(|function| source_name(function.sym_name) == name)
}

/// Whether `function` can start the program as it is. In Flang's, the integers have the default kind.
fn is_c_main(ir: &Body, function: &llvm::Func) -> bool {
    let signature = llvm::as_func(function.function_type).expect("the function was verified");
    let is_int = |ty: Type| [Type::I32, Type::I64].contains(&ty);
    matches!(*signature.params, [count, words, variables] if is_int(count) && [words, variables] == [llvm::ptr(); 2])
        && signature.params[0] == signature.result
        && function.linkage == Linkage::External
        && link_name(ir, function.id).is_some_and(|name| name == "main")
}

impl Entry<'_> {
    /// Adds a `main` to the one of the lowered `modules` that has the entry function.
    pub fn add_main(self, context: &Context, modules: &mut [Body]) -> Result {
        let find = |(at, ir)| Some((at, definitions(ir).find(|function| source_name(function.sym_name) == self.name)?));
        let Some((holder, function)) = modules.iter().enumerate().find_map(find) else {
            let names = modules.iter().flat_map(definitions).map(|function| function.sym_name.as_str());
            let hint = Some(suggestion(self.name, names)).filter(|hint| !hint.is_empty());
            let hint = hint.unwrap_or_else(|| "; name the one to start from with -e".into());
            return Err(Diagnostic::unplaced(format!("no function '{}' is defined{hint}", self.name)));
        };
        if self.returns_status && !self.flushes_on_crash && is_c_main(&modules[holder], &function) {
            return Ok(());
        }
        for ir in modules.iter_mut() {
            for op in ir.items().filter(|&op| link_name(ir, op).is_some_and(|name| name == "main")).collect::<Vec<_>>()
            {
                ir.set_attr(op, LINK_NAME, Some(Attr::string("terrace.entry.own_main")));
            }
        }
        let ir = &mut modules[holder];
        let (point, loc) = (ir.after(function.id), plain_loc(context, ir.loc(function.id)));
        self.build_main(&mut Builder::new(ir, Scope::new(context), point, loc), function)
            .map_err(|error| error.or_at(loc))
    }

    fn build_main(self, b: &mut Builder<'_>, function: llvm::Func) -> Result {
        let signature = llvm::as_func(function.function_type).expect("the function was verified");
        let c_params = [Type::I32, llvm::ptr(), llvm::ptr()];
        terrace_ir::ensure!(
            c_params.starts_with(signature.params),
            "the entry function '{}' must take no arguments, or those of C's main",
            self.name
        );
        let imports = &mut Imports::new("entry", b.point);
        let main = imports.declare(b, "main", llvm::func_type(Type::I32, &c_params, false));
        b.fill(main.body, &c_params, |b, arguments| {
            for signal in [SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGTRAP].iter().filter(|_| self.flushes_on_crash) {
                let signal = llvm::int(b, Type::I32, (*signal).into());
                imports.call(b, "terrace_flush_on", llvm::func_type(llvm::void(), &[Type::I32], false), &[signal]);
            }
            let arguments = &arguments[..signature.params.len()];
            let started = llvm::call_direct(b, function.sym_name, function.function_type, arguments);
            b.set(started.id, llvm::Call::CCONV, function.cconv);
            let status = match started.result {
                Some(result) if self.returns_status && b.ty(result) == Type::I32 => result,
                Some(result) => print(b, imports, result).map(|()| llvm::int(b, Type::I32, 0))?,
                None => llvm::int(b, Type::I32, 0),
            };
            llvm::return_(b, Some(status));
            Result::<()>::Ok(())
        })?;
        b.outline(main.id);
        Ok(())
    }
}

fn print(b: &mut Builder<'_>, imports: &mut Imports, value: Value) -> Result {
    let (format, value) = match (b.ty(value), b.ty(value).int_width()) {
        (Type::F32, _) => ("%e\n\0", llvm::fpext(b, value, Type::F64)),
        (Type::F64, _) => ("%e\n\0", value),
        (_, Some(width @ ..=64)) => ("%ld\n\0", terrace_lower::llvm::resize(b, value, Type::I64, width > 1)),
        (ty, _) => terrace_ir::bail!("the entry function must return nothing or one number, not '{ty}'"),
    };
    b.at(imports.module, |b| llvm::global_string(b, imports.own_name("format"), Linkage::Private, format.as_bytes()));
    let format = llvm::mlir_addressof(b, imports.own_name("format"), llvm::ptr());
    imports.call(b, "printf", llvm::func_type(Type::I32, &[llvm::ptr()], true), &[format, value]);
    Ok(())
}
