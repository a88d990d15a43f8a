//! Lowering a module that runs as a guest in another program, which must outlive its failures.
//!
//! Each public function gets a caller of the type `void(words *arguments, words *results)`. A word has 64 bits, and
//! holds one number or address of the function's lowered signature in its first bytes.

use terrace_dialects::bufferization::{ACCESS, WRITABLE};
use terrace_dialects::llvm::{self, LINK_NAME, link_name};
use terrace_dialects::{cf, func, memref};
use terrace_ir::function::attrs_at;
use terrace_ir::{Attr, Body, Builder, Diagnostic, Effects, Name, Op, Point, Result, Scope, Type, Value, Values};
use terrace_ir::{FunctionType, Visibility, ensure};
use terrace_rewrite::{Stage, ViewLike};

use super::Driver;

/// What the host does in place of the C library and Terrace's own. The guest calls each as `terrace.guest.NAME`.
const HOSTED: [&str; 7] = [
    "abort",
    "exit",
    "terrace_check_failed",
    "terrace_parallel",
    "terrace_profile_report",
    "terrace_profile_start",
    "terrace_profile_stop",
];

/// What a host must know about a lowered module.
pub struct Guest {
    pub functions: Vec<GuestFunction>,
    /// Whether a global may hold an address, so that memory may be in use after the call that allocated it.
    pub keeps_addresses: bool,
    /// Whether it may write to C's standard output.
    pub prints: bool,
    /// Whether its failures and threads go to the host.
    pub is_hosted: bool,
}

pub struct GuestFunction {
    pub name: Name,
    /// As in the source.
    pub signature: FunctionType<'static>,
    /// With a memref for each tensor.
    pub bufferized: FunctionType<'static>,
    /// For each argument, whether the function may change its memory.
    pub writes: Vec<bool>,
    /// The symbol of its caller, unless it has a convention of its own.
    pub caller: Option<Name>,
    symbol: Name,
}

impl Driver<'_> {
    /// Lowers, links and verifies the module `ir`, which is as it was read.
    ///
    /// One that needs a program of its own is refused, unless it `may_exit`. Its failures then end the process.
    pub fn lower_guest(&self, ir: &mut Body, may_exit: bool) -> Result<Guest> {
        let scope = Scope::new(self.context);
        let mut functions: Vec<GuestFunction> = public_functions(ir).iter().map(|it| describe(ir, it)).collect();
        self.import(ir)?;
        if let Err(error) = refuse_other_runtimes(ir) {
            if !may_exit {
                return Err(error);
            }
            let mut driver = *self;
            driver.lower_imported(ir)?;
            ensure!(driver.options.target.is_host(), "the embedded back end cannot compile device code");
            self.add_callers(ir, &functions)?;
            return Ok(Guest { functions, keeps_addresses: true, prints: false, is_hosted: false });
        }
        let keeps_addresses = ir.items().any(|op| may_keep_address(ir, op));
        stand_in_for_c_names(ir, scope, &mut functions);

        self.run(ir, Stage::Source..=Stage::Buffers)?;
        let bufferized = public_functions(ir);
        for function in &mut functions {
            let own = bufferized.iter().find(|it| it.sym_name == function.symbol).expect("a public function stays");
            function.bufferized = own.function_type;
        }
        self.finish_guest(ir)?;

        let mut prints = false;
        for op in ir.items().filter(|&op| ir.is::<llvm::Func>(op) && !ir.has_contents(op)).collect::<Vec<_>>() {
            let name = link_name(ir, op).map_or("", Name::as_str);
            prints |= name.contains("print") || name.starts_with("put");
            if HOSTED.contains(&name) {
                ir.set_attr(op, LINK_NAME, Some(Attr::string(Name::new(format!("terrace.guest.{name}")))));
            }
        }
        self.add_callers(ir, &functions)?;
        Ok(Guest { functions, keeps_addresses, prints, is_hosted: true })
    }

    /// The stages after `Buffers`, where kernels have taken the asserts that they can.
    pub(super) fn finish_guest(&self, ir: &mut Body) -> Result {
        ir.edit_each_body(Scope::new(self.context), &locate_asserts)?;
        self.run(ir, Stage::Loops..=Stage::Finish)
    }

    /// Links the guard too, under which a host makes each call.
    fn add_callers(&self, ir: &mut Body, functions: &[GuestFunction]) -> Result {
        let scope = Scope::new(self.context);
        for function in functions {
            if let Some(caller) = function.caller {
                add_caller(ir, scope, function.symbol, caller);
            }
        }
        let (end, loc) = (ir.entry(ir.regions(ir.root())[0]).expect("a module has a block"), ir.loc(ir.root()));
        let b = &mut Builder::new(ir, scope, Point::End(end), loc);
        let guard =
            llvm::declare(b, Name::new("terrace.host.guard"), llvm::func_type(llvm::void(), &[llvm::ptr(); 4], false));
        b.set_attr(guard.id, LINK_NAME, Some(Attr::string("terrace.guard")));
        b.outline(guard.id);
        self.link(std::slice::from_mut(ir), false)?;
        self.verify(ir)
    }
}

/// The address of the run-time library's `terrace_parallel`. Its workers never end, so all guests share one that stays.
#[cfg(feature = "jit")]
pub fn thread_pool() -> usize {
    static POOL: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        let (context, instruments) = (&crate::Registry::default().context(), &Default::default());
        let compile = || {
            let text = "llvm.func @terrace_parallel(!llvm.ptr, !llvm.ptr, i64, i64)";
            let mut modules = [terrace_ir::parse(context, &terrace_ir::Source::new("<pool>", text))?];
            Driver::new(context, Default::default(), instruments)?.link(&mut modules, false)?;
            terrace_jit::Image::new(context, &modules, &[], true)
        };
        let image = Box::leak(Box::new(terrace_ir::with_deep_stack(compile).expect("the pool compiles")));
        image.address("terrace_parallel").expect("the library offers it")
    });
    *POOL
}

/// Whether memory that the module `ir` allocates may go to a global or to other code, which might keep or free it.
pub(super) fn may_hand_memory_on(ir: &Body) -> bool {
    let takes_memory = |op: Op| {
        let inputs = match ir.view::<llvm::Func>(op) {
            Some(function) => llvm::as_func(function.function_type).map(|ty| ty.params),
            None => terrace_ir::function::signature(ir, op).map(|ty| ty.inputs),
        };
        inputs.is_some_and(|inputs| inputs.iter().any(|ty| !ty.is_scalar() && !ty.is_vector()))
    };
    ir.items().any(|op| may_keep_address(ir, op) || !ir.has_contents(op) && takes_memory(op))
}

fn public_functions(ir: &Body) -> Vec<func::Func> {
    let is_public = |&op: &Op| ir.has_contents(op) && ir.visibility(op) == Visibility::Public;
    ir.items().filter(is_public).filter_map(|op| ir.view(op)).collect()
}

fn describe(ir: &Body, function: &func::Func) -> GuestFunction {
    let (name, signature) = (function.sym_name, function.function_type);
    let body = ir.inner(function.id).expect("the function is defined");
    let writes = |(index, &argument): (usize, &Value)| {
        let attrs = attrs_at(function.arg_attrs.map(Attr::array), index);
        if body.ty(argument).is_tensor() {
            let is_written =
                attrs.get(ACCESS).and_then(Attr::as_string).is_some_and(|it| it.as_str().contains("write"));
            return attrs.get(WRITABLE).and_then(Attr::as_bool).unwrap_or(is_written);
        }
        body.ty(argument).is_memref() && may_be_written(body, argument)
    };
    let writes = body.entry_args(body.regions(body.root())[0]).iter().enumerate().map(writes).collect();
    let is_usual = ["func.varargs", "llvm.bareptr"].iter().all(|name| ir.attr(function.id, name).is_none());
    let caller =
        is_usual.then(|| Name::new(format!("terrace.call.{}", ir.items().take_while(|&op| op != function.id).count())));
    GuestFunction { name, signature, bufferized: signature, writes, caller, symbol: name }
}

/// False only if each use of `memref`, and of its views, is known to leave the memory as it is.
fn may_be_written(ir: &Body, memref: Value) -> bool {
    let mut pending = vec![memref];
    while let Some(value) = pending.pop() {
        for user in ir.users(value) {
            if ViewLike::source_of(ir, user) == Some(value) {
                pending.extend(ir.results(user).iter().filter(|&&result| ir.ty(result).is_memref()));
                continue;
            }
            let effects = ir.effects_on(user).filter(|it| it.0 == value).fold(Effects::empty(), |all, it| all | it.1);
            let is_stored =
                ir.ty(value).is_memref() && ir.view::<memref::Store>(user).is_some_and(|it| it.value == value);
            if is_stored || effects != Effects::READ && !ir.is::<memref::Dim>(user) && !ir.is::<func::Return>(user) {
                return true;
            }
        }
    }
    false
}

fn may_keep_address(ir: &Body, op: Op) -> bool {
    let holds_addresses = |ty: Type| ty.element().is_some_and(|it| it.is_memref() || llvm::is_pointer(it));
    ir.view::<llvm::Global>(op).is_some_and(|global| !global.constant)
        || ir.view::<memref::Global>(op).is_some_and(|global| holds_addresses(global.ty))
}

/// A failure could not unwind through the threads and the processes of MPI, OpenMP or a device.
fn refuse_other_runtimes(ir: &Body) -> Result {
    let bodies = ir.stubs().into_iter().filter_map(|stub| ir.inner(stub));
    for (ir, op) in bodies.chain([ir]).flat_map(|ir| ir.unordered_ops().map(move |op| (ir, op))) {
        if ["gpu", "mpi", "omp", "sycl"].contains(&ir.kind(op).dialect().name) || ir.is::<llvm::GlobalCtors>(op) {
            let message = format!("'{}' needs a program of its own: use 'terrace run' or 'terrace build'", ir.kind(op));
            return Err(Diagnostic::error(ir.loc(op), message));
        }
    }
    Ok(())
}

/// Makes private each function that is named like one of C's, and has a new public one call it.
fn stand_in_for_c_names(ir: &mut Body, scope: Scope<'_>, functions: &mut [GuestFunction]) {
    let before = public_functions(ir);
    terrace_runtime::hide_c_library_names(ir);
    for hidden in before {
        let function = functions.iter_mut().find(|it| it.name == hidden.sym_name);
        let Some(function) = function.filter(|_| ir.visibility(hidden.id) != Visibility::Public) else { continue };
        function.symbol = Name::new(format!("terrace.public.{}", function.name));
        let (signature, point, loc) = (hidden.function_type, ir.after(hidden.id), ir.loc(hidden.id));
        let b = &mut Builder::new(ir, scope, point, loc);
        let public = func::func(b, function.symbol, signature);
        b.set_prop(public.id, func::Func::ARG_ATTRS, hidden.arg_attrs.map(Attr::array));
        b.fill(public.body, signature.inputs, |b, arguments| {
            let call = func::call(b, function.name, arguments, signature.results);
            func::return_(b, &call.results);
        });
        b.outline(public.id);
    }
}

/// Turns each `cf.assert` into a check, whose failure names its place and goes to the host.
fn locate_asserts(ir: &mut Body, scope: Scope<'_>) -> Result {
    for op in ir.pre_order(ir.root()) {
        if let Some(assert) = ir.view::<cf::Assert>(op) {
            let loc = ir.loc(op);
            let b = &mut Builder::new(ir, scope, Point::Before(op), loc);
            let message = assert.message.to_string().replace("{}", "{ }");
            terrace_lower::support::require(b, assert.condition, Name::new(message), &[]);
            b.erase_op(op);
        }
    }
    Ok(())
}

/// The path to each number or address in a `ty`, with its type.
fn leaves(ty: Type) -> Vec<(Vec<i64>, Type)> {
    let members = match (llvm::as_struct(ty), llvm::as_array(ty)) {
        (Some(record), _) => record.fields.to_vec(),
        (_, Some(array)) => vec![array.element; array.len as usize],
        _ => return vec![(Vec::new(), ty)],
    };
    let within = |(index, member)| leaves(member).into_iter().map(move |(path, ty)| ([vec![index], path].concat(), ty));
    (0..).zip(members).flat_map(within).collect()
}

fn add_caller(ir: &mut Body, scope: Scope<'_>, symbol: Name, name: Name) {
    let is_callee = |function: &llvm::Func| ir.symbol_name(function.id) == Some(symbol);
    let callee: llvm::Func = ir.items().filter_map(|op| ir.view(op)).find(is_callee).expect("a public function stays");
    let signature = llvm::as_func(callee.function_type).expect("it is a function's type");
    let (point, loc) = (ir.after(callee.id), ir.loc(callee.id));
    let b = &mut Builder::new(ir, scope, point, loc);
    let caller = llvm::declare(b, name, llvm::func_type(llvm::void(), &[llvm::ptr(); 2], false));
    b.fill(caller.body, &[llvm::ptr(); 2], |b, lists| {
        let (mut arguments, mut words) = (Values::new(), 0..);
        for &ty in signature.params {
            let mut argument = llvm::mlir_poison(b, ty);
            for ((path, leaf), word) in leaves(ty).into_iter().zip(&mut words) {
                let address = llvm::gep(b, Type::I64, lists[0], &[word.into()]);
                let part = llvm::load(b, address, leaf);
                argument = if path.is_empty() { part } else { llvm::insertvalue(b, argument, part, &path) };
            }
            arguments.push(argument);
        }
        let call = llvm::call_direct(b, symbol, callee.function_type, &arguments);
        // An inlined copy would be compiled as well as the function itself.
        b.set(call.id, llvm::Call::NO_INLINE, ());
        if let Some(&result) = b.results(call.id).first() {
            for ((path, _), word) in leaves(signature.result).into_iter().zip(0..) {
                let part = if path.is_empty() { result } else { llvm::extractvalue(b, result, &path) };
                let address = llvm::gep(b, Type::I64, lists[1], &[word.into()]);
                llvm::store(b, part, address);
            }
        }
        llvm::return_(b, None);
    });
    b.outline(caller.id);
}
