//! The entry points of a shared library that return a failure to their caller. `attempts.mlir` is their run-time half.

use terrace_dialects::llvm::{self, IntPredicate, LINK_NAME, link_name};
use terrace_ir::{Attr, Body, Builder, Context, Name, Op, Point, Scope, Type, Value};

use crate::additions::{Imports, plain_loc};

pub(crate) const PREFIX: &str = "terrace_try_";

/// The words of an attempt, with its `jmp_buf`.
const ATTEMPT_WORDS: i64 = 72;

const REDIRECTED: [&str; 7] =
    ["aligned_alloc", "calloc", "free", "malloc", "realloc", "terrace_check_failed", "terrace_parallel"];

fn declarations(ir: &Body) -> Vec<(Op, &'static str)> {
    let declared = ir.items().filter(|&op| ir.is::<llvm::Func>(op) && !ir.has_contents(op));
    declared.filter_map(|op| Some((op, link_name(ir, op)?.as_str()))).collect()
}

/// Gives each of `functions` in the lowered `modules` such an entry point. A failure frees memory only if it `may_free`.
pub fn add(context: &Context, modules: &mut [Body], functions: &[Name], may_free: bool) {
    // Without a way to fail, LLVM keeps its knowledge of `malloc`.
    let may_fail = modules.iter().flat_map(declarations).any(|(_, name)| name == "terrace_check_failed");
    let entries: foldhash::HashSet<String> = functions.iter().map(|name| format!("_mlir_ciface_{name}")).collect();
    for ir in modules {
        if may_fail {
            redirect(ir);
        }
        let is_entry =
            |function: &llvm::Func| ir.has_contents(function.id) && entries.contains(function.sym_name.as_str());
        let found: Vec<llvm::Func> = ir.items().filter_map(|op| ir.view(op)).filter(is_entry).collect();
        let Some(last) = found.last() else { continue };
        let mut imports = Imports::new("attempt", ir.after(last.id));
        for entry in found {
            let loc = plain_loc(context, ir.loc(entry.id));
            let point = Point::Before(entry.id);
            add_entry(&mut Builder::new(ir, Scope::new(context), point, loc), &entry, &mut imports, may_free);
        }
    }
}

/// Has failures, threads and allocations go through the current attempt.
fn redirect(ir: &mut Body) {
    for (op, name) in declarations(ir) {
        if REDIRECTED.contains(&name) {
            let own = format!("terrace_attempt_{}", name.trim_start_matches("terrace_"));
            ir.set_attr(op, LINK_NAME, Some(Attr::string(own.as_str())));
        }
    }
}

fn add_entry(b: &mut Builder<'_>, entry: &llvm::Func, imports: &mut Imports, may_free: bool) {
    let signature = llvm::as_func(entry.function_type).expect("it is a function's type");
    let has_result = signature.result != llvm::void();
    let params: Vec<Type> = has_result.then(llvm::ptr).into_iter().chain(signature.params.iter().copied()).collect();
    let name = Name::new(entry.sym_name.as_str().replacen("_mlir_ciface_", PREFIX, 1));
    let function = llvm::declare(b, name, llvm::func_type(llvm::ptr(), &params, false));
    let [start, work, end] = [&params[..], &[], &[]].map(|types| b.append_block(function.body, types));
    let arguments: Vec<Value> = b.args(start).to_vec();
    let pointer = llvm::ptr();
    let attempt = b.at(Point::End(start), |b| {
        let words = llvm::int(b, Type::I64, ATTEMPT_WORDS / 2);
        // The type gives the alignment that a `jmp_buf` may need.
        let attempt = llvm::alloca(b, words, Type::vector(&[2], Type::I64), pointer);
        let jump = imports.call(b, "terrace_attempt_begin", llvm::func_type(pointer, &[pointer], false), &[attempt]);
        let status = imports.call(b, "_setjmp", llvm::func_type(Type::I32, &[pointer], false), jump.as_slice());
        let zero = llvm::int(b, Type::I32, 0);
        let is_first = llvm::icmp(b, IntPredicate::Eq, status.expect("it has a result"), zero);
        llvm::cond_br(b, is_first, work, &[], end, &[]);
        attempt
    });
    b.at(Point::End(work), |b| {
        let call = llvm::call_direct(b, entry.sym_name, entry.function_type, &arguments[has_result.into()..]);
        // LLVM optimises less where a function may return twice.
        b.set(call.id, llvm::Call::NO_INLINE, ());
        if let Some(result) = call.result {
            llvm::store(b, result, arguments[0]);
        }
        llvm::br(b, end, &[]);
    });
    b.at(Point::End(end), |b| {
        let (may_free, ty) =
            (llvm::int(b, Type::I32, may_free.into()), llvm::func_type(pointer, &[pointer, Type::I32], false));
        let message = imports.call(b, "terrace_attempt_end", ty, &[attempt, may_free]);
        llvm::return_(b, message);
    });
    b.outline(function.id);
}
