//! Modules, compiled and linked in this process's memory.

#![expect(unsafe_code, reason = "it owns the memory of the generated code")]

use std::alloc::Layout;
use std::cell::RefCell;
use std::path::PathBuf;

use cranelift_codegen::ir::Signature;
use cranelift_codegen::isa::TargetIsa;
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{FuncId, Module};
use foldhash::HashMap;
use terrace_dialects::llvm::link_name;
use terrace_dialects::llvm::{self, DataLayout, Linkage};
use terrace_ir::{Attr, Body, Context, Diagnostic, Name, OpRef, Result, Scope, bail, ensure};

use crate::codegen::{self, Target};
use crate::exports::{self, Expectations};
use crate::imports::Imports;
use crate::legalize::{Neighbours, blame, ensure_as_in_c, legalize};
use crate::libraries::Libraries;
use crate::{data, start, support};

/// Cranelift spends about this many times longer on an op than a pass does, so fewer ops are worth a thread.
const COST_OF_AN_OP: usize = 20;

pub struct Image {
    /// `None` only while it is dropped.
    code: Option<JITModule>,
    variables: Vec<(usize, Layout)>,
    exported: HashMap<Name, Target>,
    imports: Imports,
    /// What to call before the program, in order, and after it, in reverse.
    pub(crate) hooks: [Vec<usize>; 2],
}

/// A function to compile, and the number of its module.
type Unit<'a> = (usize, OpRef<'a>, FuncId);

struct Linker<'a> {
    context: &'a Context,
    layout: DataLayout,
    image: Image,
    units: Vec<Unit<'a>>,
    /// The definitions that a library may refer to, by their link names.
    visible: Vec<(Name, OpRef<'a>)>,
    /// The declaration of each symbol that must come from a library, unless the symbol is weak.
    required: HashMap<Name, Option<OpRef<'a>>>,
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
    let opened = module.items().map(|op| OpRef { ir: module, op }.opened());
    opened.filter(|&item| linkage(item).is_some()).filter_map(|item| Some((item.ir.symbol_name(item.op)?, item)))
}

impl Image {
    /// Compiles verified `modules` of the llvm dialect. They stay as they are, so that LLVM can try if this fails.
    ///
    /// `libraries` are paths or file names. They are loaded last, so their constructors have not run if compiling fails.
    pub fn new(context: &Context, modules: &[Body], libraries: &[PathBuf], optimize: bool) -> Result<Image> {
        Image::with_symbols(context, modules, libraries, optimize, &[])
    }

    /// As [`Image::new`], where `symbols` have these addresses, whatever a library defines.
    pub(crate) fn with_symbols(
        context: &Context,
        modules: &[Body],
        libraries: &[PathBuf],
        optimize: bool,
        symbols: &[(&str, usize)],
    ) -> Result<Image> {
        let isa = codegen::host(optimize)?;
        let code = JITModule::new(JITBuilder::with_isa(isa.clone(), cranelift_module::default_libcall_names()));
        let own = [("terrace_flush_on", start::report_on as *const () as usize)];
        let given = own.iter().chain(symbols);
        let exported = given.map(|&(name, address)| (Name::new(name), Target::Address(address))).collect();
        let imports = Imports::default();
        let mut linker = Linker {
            context,
            layout: data::host_layout(),
            image: Image { code: Some(code), variables: Vec::new(), exported, imports, hooks: Default::default() },
            units: Vec::new(),
            visible: Vec::new(),
            required: HashMap::default(),
            initializers: Vec::new(),
            symbols: vec![HashMap::default(); modules.len()],
        };
        linker.bind(modules)?;
        let has_foreign_code = !libraries.is_empty() || linker.required.contains_key(&Name::new("dlsym"));
        let imported = linker.compile(&*isa, modules, has_foreign_code)?;
        linker.load(libraries, &imported)?;

        let Linker { mut image, initializers, symbols, .. } = linker;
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
            (Target::Address(address), _) => address,
            (Target::Import { name, .. }, _) => self.imports.address(name),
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
        for op in ir.items().filter(|&op| ir.kind(op).name.ends_with(list)) {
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
                    let visibility = item.attr("visibility_").and_then(llvm::Visibility::from_attr);
                    if visibility != Some(llvm::Visibility::Hidden) && known_as != "main" {
                        self.visible.push((known_as, item));
                    }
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
            let mut bytes = unsafe { std::slice::from_raw_parts_mut(memory, layout.size()) };
            match terrace_export::Blob::of(self.context, &global)? {
                Some(blob) => blob.write(false, &mut bytes).map_err(|error| Diagnostic::unplaced(error.to_string()))?,
                None => data::encode(self.context, &self.layout, value, global.global_type, bytes)?,
            }
        }
        Ok(memory as usize)
    }

    fn import(&mut self, name: Name, item: OpRef<'a>) -> Result<Target> {
        ensure_as_in_c(&self.layout, item)?;
        let required = self.required.entry(name).or_default();
        if linkage(item) != Some(Linkage::ExternWeak) {
            *required = Some(item);
        }
        let slot = self.image.imports.slot(name);
        let ty = item.view::<llvm::Func>().and_then(|function| llvm::as_func(function.function_type));
        if !ty.is_some_and(|ty| ty.variadic) || !cfg!(target_arch = "x86_64") {
            return Ok(Target::Import { name, slot, through: None });
        }
        // mov al, 8; mov r11, SLOT; jmp [r11]. The callee saves as many vector registers as `al` says.
        let (id, bytes) =
            (self.image.declare()?, [&[0xB0, 8, 0x49, 0xBB][..], &slot.to_le_bytes(), &[0x41, 0xFF, 0x23]].concat());
        self.image.code().define_function_bytes(id, 16, &bytes, &[]).map_err(failed)?;
        Ok(Target::Import { name, slot, through: Some(id) })
    }

    /// Makes the machine code, and returns the symbols of libraries that it uses.
    fn compile(&mut self, isa: &dyn TargetIsa, modules: &[Body], has_foreign_code: bool) -> Result<Vec<Name>> {
        let unoptimized = codegen::host(false)?;
        let neighbours: Vec<_> = modules.iter().map(|module| Neighbours::new(module, has_foreign_code)).collect();
        let (context, layout, symbols, imports) = (self.context, &self.layout, &self.symbols, &self.image.imports);
        let work = COST_OF_AN_OP * modules.iter().map(Body::total_ops).sum::<usize>();
        let compiled = context.parallel_map(std::mem::take(&mut self.units), work, |(module, item, id)| {
            let imported = RefCell::new(Vec::new());
            let resolve = |name: Name| {
                let target = match (symbols[module].get(&name), support::address(name.as_str())) {
                    (Some(known), _) => known.clone()?,
                    (None, Some(address)) => Target::Address(address),
                    (None, None) => Target::Import { name, slot: imports.slot(name), through: None },
                };
                if let Target::Import { name, .. } = target {
                    imported.borrow_mut().push(name);
                }
                Ok(target)
            };
            let legal = legalize(Scope::new(context), layout, &neighbours[module], item)?;
            let isa = if codegen::is_huge(&legal.ir) { &*unoptimized } else { isa };
            codegen::compile(isa, &legal.ir, id, &resolve).map(|code| (id, code, imported.take()))
        });
        let mut all_imported = Vec::new();
        for unit in compiled {
            let (id, code, imported) = unit?;
            let alignment = code.alignment.max(16);
            self.image.code().define_function_bytes(id, alignment, &code.bytes, &code.relocations).map_err(failed)?;
            all_imported.extend(imported);
        }
        self.image.code().finalize_definitions().map_err(failed)?;
        Ok(all_imported)
    }

    /// Loads the libraries at `paths`, and binds them and the program to each other.
    fn load(&self, paths: &[PathBuf], imported: &[Name]) -> Result {
        let mut libraries = Libraries::system();
        if !paths.is_empty() {
            exports::publish(&self.exports(paths, &libraries)?)?;
        }
        libraries.add(paths)?;
        self.image.imports.fill(&libraries);
        for &name in imported.iter().filter(|&&name| self.image.imports.address(name) == 0) {
            let Some(required) = self.required.get(&name) else { bail!("the C library has no '{name}'") };
            if let Some(item) = required {
                let message = format!("undefined symbol '{name}'; add the file or the library that defines it");
                return Err(Diagnostic::error(item.ir.loc(item.op), message));
            }
        }
        Ok(())
    }

    /// The definitions to offer to the libraries at `paths`. Fails if one of them would not get what a linker gives it.
    fn exports(&self, paths: &[PathBuf], system: &Libraries) -> Result<Vec<(Name, usize)>> {
        let expectations: Vec<_> = paths.iter().filter_map(|path| Expectations::of(path)).collect();
        // libc is loaded already, so it comes before every library in the loader's search.
        for name in expectations.iter().flat_map(|library| &library.own_symbols) {
            let shown = String::from_utf8_lossy(name);
            ensure!(!system.is_in_system(name), "the embedded back end cannot let a library replace libc's '{shown}'");
        }
        let mut exports = Vec::new();
        // Each library that Terrace builds has its own copy of the run-time library, whose symbols are weak.
        let is_own_copy =
            |item: OpRef<'_>| item.ir.symbol_name(item.op).is_some_and(|own| own.as_str().starts_with("terrace."));
        for &(name, item) in self.visible.iter().filter(|&&(_, item)| !is_own_copy(item)) {
            let users: Vec<_> =
                expectations.iter().filter(|library| library.symbols.contains(name.as_bytes())).collect();
            let check = || {
                ensure_as_in_c(&self.layout, item)?;
                ensure!(system.address(name.as_bytes()).is_none(), "a library would get the system's '{name}' instead");
                let is_too_early = users.iter().any(|library| library.has_constructors);
                ensure!(!is_too_early, "the constructors of a library might use '{name}' before the program is ready");
                Result::<()>::Ok(())
            };
            match check() {
                Ok(()) => exports.push((name, self.image.address_of(self.image.exported[&name]))),
                Err(error) if !users.is_empty() => return Err(blame(item.ir, item.op, error)),
                Err(_) => {}
            }
        }
        Ok(exports)
    }
}
