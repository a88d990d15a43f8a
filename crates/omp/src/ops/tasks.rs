//! Tasks.

use terrace_ir::class::{AnyInt, AnyType, DenseBoolArray};
use terrace_ir::{Type, ops};
use terrace_lower::stack::OwnStack;

use crate::attrs::*;
use crate::syntax::*;
use crate::{DIALECT, verify};

ops! {
    /// Has some thread of the team run its region, now or later.
    ///
    ///     omp.task depend(taskdependin -> %x : !llvm.ptr) {
    ///       omp.terminator
    ///     }
    #[op("omp.task", traits(AllocationScope), implements(OwnStack), verify = verify::clauses)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Task {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        depend_kinds: Option<Prop<Dependences>>,
        depend_vars: Vec<Operand<PointerLike>>,
        final_expr: Option<Operand<{ Type::I1 }>>,
        if_expr: Option<Operand<{ Type::I1 }>>,
        in_reduction_vars: Vec<Operand<PointerLike>>,
        in_reduction_byref: Option<Prop<DenseBoolArray>>,
        in_reduction_syms: Option<Prop<Symbols>>,
        mergeable: Flag,
        priority: Option<Operand<AnyInt>>,
        private_vars: Vec<Operand<AnyType>>,
        private_syms: Option<Prop<Symbols>>,
        private_needs_barrier: Flag,
        untied: Flag,
        event_handle: Option<Operand<PointerLike>>,
        body: Region,
    }

    /// Runs its region, and waits for all the tasks that descend from it.
    ///
    ///     omp.taskgroup {
    ///       omp.terminator
    ///     }
    #[op("omp.taskgroup", traits(AllocationScope), implements(OwnStack), verify = verify::clauses)]
    #[op(parse = parse_construct, print = print_construct, verify_symbols = verify::symbols)]
    struct Taskgroup {
        allocate_vars: Vec<Operand<AnyType>>,
        allocator_vars: Vec<Operand<AnyType>>,
        task_reduction_vars: Vec<Operand<PointerLike>>,
        task_reduction_byref: Option<Prop<DenseBoolArray>>,
        task_reduction_syms: Option<Prop<Symbols>>,
        body: Region,
    }

    /// Waits for the children of the current task, or for those that it depends on.
    ///
    ///     omp.taskwait
    #[op("omp.taskwait", parse = parse_construct, print = print_construct, verify = verify::clauses)]
    struct Taskwait {
        depend_kinds: Option<Prop<Dependences>>,
        depend_vars: Vec<Operand<PointerLike>>,
        nowait: Flag,
    }

    /// Lets the thread run another task.
    ///
    ///     omp.taskyield
    #[op("omp.taskyield")]
    #[format("attr-dict")]
    struct Taskyield {}
}
