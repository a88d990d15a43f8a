//! Modules, compiled and linked in this process's memory.

#![expect(unsafe_code, reason = "it owns the memory of the generated code")]

use std::alloc::Layout;

use cranelift_codegen::ir::Signature;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module};
use foldhash::HashMap;
use terrace_dialects::llvm::{self, DataLayout, Linkage};
use terrace_ir::{Attr, Body, Context, Diagnostic, Name, OpRef, Result, Scope, bail, ensure};
use terrace_lower::runtime::{items, link_name};

use crate::codegen::{self, Target};
use crate::legalize::{blame, is_passed_as_in_c, legalize};
use crate::{Libraries, data, start, support};

/// Cranelift spends about this many times longer on an op than a pass does, so fewer ops are worth a thread.
const COST_OF_AN_OP: usize = 20;

pub struct Image {
    /// `None` only while it is dropped.
    code: Option<JITModule>,
    variables: Vec<(usize, Layout)>,
    exported: HashMap<Name, Target>,
    /// What to call before the program, in order, and after it, in reverse.
    pub(crate) hooks: [Vec<usize>; 2],
}

/// A function to compile, and the number of its module.
type Unit<'a> = (usize, OpRef<'a>, FuncId);

struct Linker<'a> {
    context: &'a Context,
    layout: DataLayout,
    libraries: Libraries,
    image: Image,
    units: Vec<Unit<'a>>,
    /// The functions that set globals.
    initializers: Vec<FuncId>,
    /// For each module, what each of its symbols stands for, or why it cannot be used.
    symbols: Vec<HashMap<Name, Result<Target>>>,
}

fn failed(error: impl std::fmt::Display) -> terrace_ir::Error {
    Diagnostic::unplaced(format!("the embedded back end failed: {error}"))
}

fn linkage(item: OpRef<'_>) -> Option<Linkage> {
    item.attr("linkage").and_then(Linkage::from_attr)
}

fn is_definition(item: OpRef<'_>) -> bool {
    let has_storage = |global: llvm::Global| {
        global.value.is_some() || !matches!(global.linkage, Linkage::External | Linkage::ExternWeak)
    };
    item.ir.has_contents(item.op) || item.view().is_some_and(has_storage)
}

fn symbols(module: &Body) -> impl Iterator<Item = (Name, OpRef<'_>)> {
    let opened = items(module).map(|op| OpRef { ir: module, op }.opened());
    opened.filter(|&item| linkage(item).is_some()).filter_map(|item| Some((item.ir.symbol_name(item.op)?, item)))
}

impl Image {
    /// Compiles verified `modules` of the llvm dialect. They stay as they are, so that LLVM can try if this fails.
    pub fn new(context: &Context, modules: &[Body], mut libraries: Libraries, optimize: bool) -> Result<Image> {
        libraries.add_system();
        let isa = codegen::host(optimize)?;
        let code = JITModule::new(JITBuilder::with_isa(isa.clone(), cranelift_module::default_libcall_names()));
        let exported = HashMap::from_iter([(
            Name::new("terrace_flush_on"),
            Target::Address(start::report_on as *const () as usize),
        )]);
        let image = Image { code: Some(code), variables: Vec::new(), exported, hooks: Default::default() };
        let (layout, symbols) = (data::host_layout(), vec![HashMap::default(); modules.len()]);
        let mut linker =
            Linker { context, layout, libraries, image, units: Vec::new(), initializers: Vec::new(), symbols };
        linker.bind(modules)?;
        let Linker { layout, libraries, mut image, units, initializers, symbols, .. } = linker;

        let work = COST_OF_AN_OP * modules.iter().map(Body::total_ops).sum::<usize>();
        let compiled = context.parallel_map(units, work, |(module, item, id)| {
            let resolve = |name: Name| match symbols[module].get(&name) {
                Some(known) => known.clone(),
                None => match support::address(name.as_str()).or_else(|| libraries.address(name.as_bytes())) {
                    Some(address) => Ok(Target::Address(address)),
                    None => bail!("the C library has no '{name}'"),
                },
            };
            codegen::compile(&*isa, &legalize(Scope::new(context), &layout, item)?.ir, id, &resolve)
                .map(|code| (id, code))
        });
        for unit in compiled {
            let (id, code) = unit?;
            image
                .code()
                .define_function_bytes(id, code.alignment.max(16), &code.bytes, &code.relocations)
                .map_err(failed)?;
        }
        image.code().finalize_definitions().map_err(failed)?;
        let before = initializers.into_iter().map(Target::Function).chain(hooks(modules, &symbols, "ctors")?).collect();
        let lists: [Vec<_>; 2] = [before, hooks(modules, &symbols, "dtors")?];
        image.hooks = lists.map(|targets| targets.into_iter().map(|target| image.address_of(target)).collect());
        Ok(image)
    }

    fn code(&mut self) -> &mut JITModule {
        self.code.as_mut().expect("it is not being dropped")
    }

    fn address_of(&self, target: Target) -> usize {
        match (target, &self.code) {
            (Target::Function(id), code) => code.as_ref().map_or(0, |code| code.get_finalized_function(id) as usize),
            (Target::Address(address) | Target::Variadic(address, _), _) => address,
        }
    }

    /// Where the symbol that the linker would know as `name` is.
    pub fn address(&self, name: &str) -> Option<usize> {
        self.exported.get(&Name::new(name)).map(|&target| self.address_of(target))
    }

    fn declare(&mut self) -> Result<FuncId> {
        // Each call has its own signature, so this one is never used.
        let signature = Signature::new(self.code().isa().default_call_conv());
        self.code().declare_anonymous_function(&signature).map_err(failed)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: whoever calls the code keeps the image alive, and each variable was allocated with its layout.
        unsafe {
            self.code.take().into_iter().for_each(|code| code.free_memory());
            self.variables.iter().for_each(|&(address, layout)| std::alloc::dealloc(address as *mut u8, layout));
        }
    }
}

/// The functions that `llvm.mlir.global_ctors` or `global_dtors` list under `list`, by priority.
fn hooks(modules: &[Body], symbols: &[HashMap<Name, Result<Target>>], list: &str) -> Result<Vec<Target>> {
    let mut found = Vec::new();
    for (ir, symbols) in modules.iter().zip(symbols) {
        for op in items(ir).filter(|&op| ir.kind(op).name.ends_with(list)) {
            let [functions, priorities] =
                [list, "priorities"].map(|name| ir.attr(op, name).and_then(Attr::as_array).unwrap_or_default());
            let targets = functions.iter().filter_map(|function| symbols.get(&function.as_flat_symbol()?));
            found.extend(priorities.iter().map(|priority| priority.as_i64()).zip(targets.cloned()));
        }
    }
    found.sort_by_key(|hook| hook.0);
    found.into_iter().map(|hook| hook.1).collect()
}

impl<'a> Linker<'a> {
    /// Finds what every symbol stands for, as a linker would: strong definitions, then weak ones, then libraries.
    fn bind(&mut self, modules: &'a [Body]) -> Result {
        let all = modules
            .iter()
            .enumerate()
            .flat_map(|(number, ir)| symbols(ir).map(move |(name, item)| (number, name, item)));
        let mut all: Vec<_> = all.collect();
        let is_local = |item| matches!(linkage(item), Some(Linkage::Private | Linkage::Internal));
        all.sort_by_key(|&(_, _, item)| (!is_definition(item), linkage(item) != Some(Linkage::External)));
        // A link name may make a declaration stand for a local definition of its own module.
        let mut locals = HashMap::default();
        for (module, name, item) in all {
            let known_as = link_name(item.ir, item.op).unwrap_or(name);
            let found = locals.get(&(module, known_as)).or(self.image.exported.get(&known_as)).copied();
            let target = match (found, is_definition(item)) {
                (_, true) if is_local(item) => {
                    Ok(*locals.entry((module, known_as)).or_insert(self.define(module, item)?))
                }
                (None, true) => {
                    let target = self.define(module, item)?;
                    Ok(*self.image.exported.entry(known_as).or_insert(target))
                }
                (Some(_), true) if linkage(item) == Some(Linkage::External) => {
                    return Err(Diagnostic::error(item.ir.loc(item.op), format!("'{known_as}' is defined twice")));
                }
                (Some(target), _) => Ok(target),
                (None, false) => self.import(known_as, item).map_err(|error| blame(item.ir, item.op, error)),
            };
            self.symbols[module].insert(name, target);
        }
        Ok(())
    }

    fn define(&mut self, module: usize, item: OpRef<'a>) -> Result<Target> {
        let code = item.ir.has_contents(item.op).then(|| self.image.declare()).transpose()?;
        let Some(global) = item.view::<llvm::Global>() else {
            let Some(id) = code.filter(|_| item.ir.is::<llvm::Func>(item.op)) else {
                return Err(blame(item.ir, item.op, Diagnostic::unplaced("it has only functions and variables")));
            };
            self.units.push((module, item, id));
            return Ok(Target::Function(id));
        };
        let is_filler = |op| item.ir.operands(op).is_empty() && item.ir.props(op).is_empty();
        let is_blank =
            item.ir.walk_region(global.initializer).all(|op| is_filler(op) || item.ir.is::<llvm::Return>(op));
        if let Some(id) = code.filter(|_| !is_blank) {
            self.units.push((module, item, id));
            self.initializers.push(id);
        }
        self.allocate(global).map(Target::Address).map_err(|error| blame(item.ir, item.op, error))
    }

    fn allocate(&mut self, global: llvm::Global) -> Result<usize> {
        ensure!(!global.thread_local, "it has no thread-local variables");
        let layout = self.layout.of(global.global_type).and_then(|own| {
            let alignment = global.alignment.map_or(1, i64::unsigned_abs).max(own.preferred_align).max(16);
            Layout::from_size_align(own.size().max(1) as usize, alignment as usize).ok()
        });
        let Some(layout) = layout else { bail!("its size or its alignment is not valid") };
        // SAFETY: the size is not zero.
        let memory = unsafe { std::alloc::alloc_zeroed(layout) };
        ensure!(!memory.is_null(), "there is no memory for it");
        self.image.variables.push((memory as usize, layout));
        if let Some(value) = global.value {
            // SAFETY: the memory was just allocated and cleared.
            let bytes = unsafe { std::slice::from_raw_parts_mut(memory, layout.size()) };
            data::encode(self.context, &self.layout, value, global.global_type, bytes)?;
        }
        Ok(memory as usize)
    }

    fn import(&mut self, name: Name, item: OpRef<'_>) -> Result<Target> {
        let weak = (linkage(item) == Some(Linkage::ExternWeak)).then_some(0);
        let Some(address) = self.libraries.address(name.as_bytes()).or(weak) else {
            let message = format!("undefined symbol '{name}'; add the file or the library that defines it");
            return Err(Diagnostic::error(item.ir.loc(item.op), message));
        };
        let Some(ty) = item.view::<llvm::Func>().and_then(|function| llvm::as_func(function.function_type)) else {
            return Ok(Target::Address(address));
        };
        for (index, &passed) in ty.params.iter().chain([&ty.result]).enumerate() {
            let is_unsigned =
                terrace_ir::function::attrs_at(item.attr("arg_attrs"), index).get("llvm.zeroext").is_some();
            let is_short = passed.int_width().is_some_and(|bits| (2..32).contains(&bits));
            ensure!(is_passed_as_in_c(passed) && !(is_unsigned && is_short), "it cannot pass this '{passed}' to C");
        }
        if !ty.variadic || !cfg!(target_arch = "x86_64") {
            return Ok(Target::Address(address));
        }
        // mov al, 8; mov r11, ADDRESS; jmp r11. The callee saves as many vector registers as `al` says.
        let (id, bytes) =
            (self.image.declare()?, [&[0xB0, 8, 0x49, 0xBB][..], &address.to_le_bytes(), &[0x41, 0xFF, 0xE3]].concat());
        self.image.code().define_function_bytes(id, 16, &bytes, &[]).map_err(failed)?;
        Ok(Target::Variadic(address, id))
    }
}
