//! Asking MPI for the thread level that a program needs.

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm;
use terrace_dialects::llvm::link_name;
use terrace_ir::{Body, Builder, Context, Op, Result, System, Target, Traits, Type};

use super::{LinkNames, call, calls_mpi, edit_calls};
use crate::{Abi, OPEN_MPI, agree_on_abi};

/// The run-time library's function that runs a loop on threads, and the positions of two of its arguments.
const PARALLEL_LOOP: &str = "terrace_parallel";
const LOOP_BODY: usize = 0;
const LOOP_THREADS: usize = 3;

/// What is known of a program's threads before it is lowered.
pub struct Threading {
    abi: Option<&'static Abi>,
    has_threads: bool,
    /// The functions that the program declares and does not define, any of which may call MPI.
    foreign: HashSet<&'static str>,
}

/// Which function uses which, by their link names.
#[derive(Default)]
struct CallGraph {
    /// For each function, those that call it or take its address.
    users: HashMap<&'static str, Vec<&'static str>>,
    /// The functions whose address is taken. Only those can be started on another thread.
    address_taken: HashSet<&'static str>,
}

/// Stands in the call graph for whatever an indirect call reaches.
const INDIRECT: &str = "";

impl CallGraph {
    fn of(modules: &[Body]) -> CallGraph {
        let mut graph = CallGraph::default();
        for ir in modules {
            let names = LinkNames::of(ir);
            for item in ir.items() {
                let Some(user) = link_name(ir, item) else { continue };
                let (body, root) = ir.inner(item).map_or((ir, item), |body| (body, body.root()));
                for op in body.walk(root) {
                    let used = if let Some(address) = body.view::<llvm::AddressOf>(op) {
                        graph.address_taken.insert(names.get(address.global_name));
                        names.get(address.global_name)
                    } else if body.is::<llvm::Call>(op) {
                        names.callee(body, op).unwrap_or(INDIRECT)
                    } else {
                        continue;
                    };
                    graph.users.entry(used).or_default().push(user.as_str());
                }
            }
        }
        graph
    }

    /// The functions that satisfy `is_target`, and all that use one of those, directly or not.
    fn reaching(&self, is_target: impl Fn(&str) -> bool) -> HashSet<&'static str> {
        let mut pending: Vec<&str> = self.users.keys().copied().filter(|name| is_target(name)).collect();
        let mut found = HashSet::default();
        while let Some(function) = pending.pop() {
            if found.insert(function) {
                pending.extend(self.users.get(function).into_iter().flatten());
            }
        }
        found
    }
}

/// Whether `function` is MPI's, in C or in Fortran.
fn is_mpi(function: &str) -> bool {
    function.starts_with("MPI_") || (function.starts_with("mpi_") && function.ends_with('_'))
}

impl Threading {
    /// `has_threads` tells whether the lowering gives the program threads.
    pub fn before_lowering(context: &Context, modules: &[Body], has_threads: bool) -> Threading {
        let abi = modules.iter().find_map(|ir| agree_on_abi(context, ir, None).ok()?);
        let (mut foreign, mut defined) = (HashSet::default(), Vec::new());
        for ir in modules.iter().filter(|_| abi.is_some()) {
            for function in ir.items().filter(|&op| ir.kind(op).has(Traits::Function)) {
                let name = link_name(ir, function).map(|name| name.as_str());
                if ir.has_contents(function) { defined.extend(name) } else { foreign.extend(name) }
            }
        }
        for name in defined {
            foreign.remove(name);
        }
        let has_threads = has_threads || foreign.contains("pthread_create") || foreign.contains("thrd_create");
        Threading { abi, has_threads, foreign }
    }

    /// Has the lowered `modules` ask for `MPI_THREAD_MULTIPLE` if another thread may call MPI, and otherwise for
    /// `MPI_THREAD_FUNNELED`. A program with no threads keeps `MPI_Init`.
    pub fn apply(self, context: &Context, modules: &mut [Body]) -> Result {
        let Some(abi) = self.abi.filter(|_| self.has_threads && modules.iter().any(calls_mpi)) else { return Ok(()) };
        let graph = CallGraph::of(modules);
        let mpi_callers = graph.reaching(is_mpi);
        let possible_callers = graph.reaching(|name| is_mpi(name) || name == INDIRECT || self.foreign.contains(name));
        let level =
            if possible_callers.is_disjoint(&graph.address_taken) { abi.thread_funneled } else { abi.thread_multiple };
        let has_parallel_loops = graph.users.contains_key(PARALLEL_LOOP);
        for ir in modules {
            let unbinds =
                has_parallel_loops && abi.name == OPEN_MPI.name && Target::of_module(ir).system() == System::Linux;
            edit_calls(
                context,
                ir,
                |callee| ["MPI_Init", PARALLEL_LOOP].contains(&callee),
                |b, op, callee| {
                    if callee == "MPI_Init" {
                        request_level(b, op, level);
                    } else {
                        if unbinds {
                            let threads = b.operands(op)[LOOP_THREADS];
                            call(b, "terrace_mpi_unbind", &[threads], llvm::void());
                        }
                        let body = b.def_op(b.operands(op)[LOOP_BODY]).and_then(|op| b.view::<llvm::AddressOf>(op));
                        if body.is_none_or(|body| mpi_callers.contains(body.global_name.as_str())) {
                            limit_threads(b, op, abi);
                        }
                    }
                },
            )?;
        }
        Ok(())
    }
}

/// Replaces the call `init` of `MPI_Init`, unless the program declares that with another type than C does.
fn request_level(b: &mut Builder<'_>, init: Op, level: i64) {
    let (&[count, words], [Type::I32]) = (b.operands(init), b.result_types(init)) else { return };
    let (one, level) = (llvm::int(b, Type::I32, 1), llvm::int(b, Type::I32, level));
    let provided = llvm::alloca(b, one, Type::I32, llvm::ptr());
    let code = call(b, "MPI_Init_thread", &[count, words, level, provided], Type::I32);
    b.replace_op(init, code.as_slice());
}

/// Has a loop that calls MPI run on one thread if MPI allows no more. Other code may have started it, at any level.
fn limit_threads(b: &mut Builder<'_>, parallel_loop: Op, abi: &Abi) {
    let (threads, needed) = (b.operands(parallel_loop)[LOOP_THREADS], llvm::int(b, Type::I32, abi.thread_multiple));
    let allowed = call(b, "terrace_mpi_threads", &[threads, needed], Type::I64).expect("it returns a number");
    b.set_operand(parallel_loop, LOOP_THREADS, allowed);
}
