//! From a legal function to machine code.

mod instructions;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self as clif, AbiParam, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::{OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Switch};
use cranelift_module::{FuncId, ModuleReloc};
use foldhash::HashMap;
use terrace_dialects::llvm;
use terrace_ir::{
    Attr, Block, Body, Diagnostic, IdMap, Name, Op, Result, SmallVec, Type, Use, Value, bail, ensure, smallvec,
};

use crate::legalize::blame;
use crate::opcode::Opcode;

/// A function of more blocks is not optimised. Cranelift's optimiser sinks a pure op to its first use, so the inputs of
/// a long sum stay live through every block, and register allocation takes quadratic time and memory.
const MOST_OPTIMIZED_BLOCKS: usize = 4096;

/// What a symbol stands for.
#[derive(Clone, Copy)]
pub enum Target {
    Address(usize),
    /// One that is being compiled, and has no address yet.
    Function(FuncId),
    /// A symbol of a library. Its address will be in the word at `slot`.
    Import {
        name: Name,
        slot: usize,
        /// The function through which it must be called, if it has variable arguments.
        through: Option<FuncId>,
    },
}

pub struct Code {
    pub bytes: Vec<u8>,
    pub alignment: u64,
    pub relocations: Vec<ModuleReloc>,
}

/// Whether the legal function that is the root of `ir` is too large to optimise.
pub fn is_huge(ir: &Body) -> bool {
    ir.blocks(ir.regions(ir.root())[0]).nth(MOST_OPTIMIZED_BLOCKS).is_some()
}

/// This machine, with all its instructions.
pub fn host(optimize: bool) -> Result<OwnedTargetIsa> {
    let switch = |is_on| if is_on { "true" } else { "false" };
    let mut flags = settings::builder();
    for (name, value) in [
        ("opt_level", if optimize { "speed" } else { "none" }),
        ("enable_verifier", switch(cfg!(debug_assertions))),
        ("enable_llvm_abi_extensions", "true"),
        ("enable_probestack", "true"),
        ("probestack_strategy", "inline"),
        ("unwind_info", "false"),
    ] {
        flags.set(name, value).expect("Cranelift has this setting");
    }
    ensure!(
        cfg!(any(target_arch = "x86_64", target_arch = "aarch64")),
        "the embedded back end is for x86-64 and AArch64"
    );
    let machine = cranelift_native::builder().map_err(Diagnostic::unplaced)?;
    machine.finish(settings::Flags::new(flags)).map_err(|error| Diagnostic::unplaced(error.to_string()))
}

/// Compiles the legal function that is the root of `ir`.
pub fn compile(isa: &dyn TargetIsa, ir: &Body, id: FuncId, resolve: &dyn Fn(Name) -> Result<Target>) -> Result<Code> {
    let compiled = catching(|| {
        let mut context = cranelift_codegen::Context::for_function(translate(isa, ir, resolve)?);
        if let Err(error) = context.compile(isa, &mut ControlPlane::default()) {
            bail!("Cranelift says: {:?}", error.inner);
        }
        let buffer = &context.compiled_code().expect("it was compiled").buffer;
        let relocations =
            buffer.relocs().iter().map(|place| ModuleReloc::from_mach_reloc(place, &context.func, id)).collect();
        Ok(Code { bytes: buffer.data().to_vec(), alignment: buffer.alignment.into(), relocations })
    });
    compiled.unwrap_or_else(|| bail!("Cranelift failed on it")).map_err(|error| blame(ir, ir.root(), error))
}

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// Whether a panic on this thread would become an ordinary error, so that a panic hook need not report it.
pub fn is_catching_panics() -> bool {
    IS_CATCHING.get()
}

/// `None` if `work` panics, as Cranelift does on some instructions that a processor lacks.
fn catching<T>(work: impl FnOnce() -> T) -> Option<T> {
    IS_CATCHING.set(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work)).ok();
    IS_CATCHING.set(false);
    result
}

/// Cranelift's type for a part. A truth value is 0 or 1 in a byte.
fn machine_type(ty: Type) -> clif::Type {
    match (ty, ty.as_vector()) {
        (_, Some(vector)) => machine_type(vector.element).by(vector.shape[0] as u32).unwrap_or(types::INVALID),
        (Type::F32, _) => types::F32,
        (Type::F64, _) => types::F64,
        _ => clif::Type::int(ty.int_width().unwrap_or(64).max(8) as u16).unwrap_or(types::INVALID),
    }
}

fn signature(isa: &dyn TargetIsa, params: &[Type], result: Option<Type>) -> clif::Signature {
    let passed = |&ty: &Type| AbiParam::new(machine_type(ty));
    let results = result.and_then(llvm::as_struct).map_or(result.as_slice(), |several| several.fields);
    let (params, returns) = (params.iter().map(passed).collect(), results.iter().map(passed).collect());
    clif::Signature { params, returns, call_conv: isa.default_call_conv() }
}

/// A value, or the members of a struct. One that is poison is `None`.
type Members = SmallVec<[Option<clif::Value>; 2]>;

struct Translator<'a> {
    ir: &'a Body,
    isa: &'a dyn TargetIsa,
    b: FunctionBuilder<'a>,
    resolve: &'a dyn Fn(Name) -> Result<Target>,
    values: IdMap<Value, Option<clif::Value>>,
    /// The members of each struct. Only calls, returns and `llvm.cmpxchg` have one.
    structs: HashMap<Value, Members>,
    blocks: HashMap<Block, clif::Block>,
}

fn translate(isa: &dyn TargetIsa, ir: &Body, resolve: &dyn Fn(Name) -> Result<Target>) -> Result<clif::Function> {
    let root = ir.view::<llvm::Func>(ir.root()).expect("it is a function");
    let ty = llvm::as_func(root.function_type).expect("it has a function type");
    let mut function =
        clif::Function::with_name_signature(Default::default(), signature(isa, ty.params, ty.returned()));
    let mut context = FunctionBuilderContext::new();
    let b = FunctionBuilder::new(&mut function, &mut context);
    let mut this = Translator {
        ir,
        isa,
        b,
        resolve,
        values: IdMap::default(),
        structs: HashMap::default(),
        blocks: HashMap::default(),
    };
    for block in ir.blocks(root.body) {
        let new = this.b.create_block();
        for &argument in ir.args(block) {
            this.values.set(argument, Some(this.b.append_block_param(new, machine_type(ir.ty(argument)))));
        }
        if ir.last_op(block).is_some_and(|last| ir.is::<llvm::Unreachable>(last)) && !ir.is_entry(block) {
            this.b.set_cold_block(new);
        }
        this.blocks.insert(block, new);
    }
    // Legalisation has put each block after those that dominate it.
    let is_huge = is_huge(ir);
    for block in ir.blocks(root.body) {
        this.b.switch_to_block(this.blocks[&block]);
        for op in ir.ops(block) {
            if is_huge {
                this.rematerialize_constants(op);
            }
            this.op(op).map_err(|error| blame(ir, op, error))?;
        }
    }
    this.b.seal_all_blocks();
    this.b.finalize(isa.frontend_config());
    Ok(function)
}

impl Translator<'_> {
    fn value(&self, value: Value) -> clif::Value {
        self.values.get(value).expect("a value is defined before it is used")
    }

    /// Makes each constant operand of `op` anew, as the optimiser would, so that none is live across blocks.
    fn rematerialize_constants(&mut self, op: Op) {
        let ir = self.ir;
        for &operand in ir.operands(op) {
            if let Some(constant) = ir.def_op(operand).and_then(|op| ir.view::<llvm::Constant>(op)) {
                let value = self.constant(constant.value, machine_type(ir.ty(operand)));
                self.values.set(operand, Some(value));
            }
        }
    }

    fn op(&mut self, op: Op) -> Result {
        let (ir, opcode) = (self.ir, Opcode::of(self.ir, op)?);
        let results: Members = match &opcode {
            Opcode::Br | Opcode::CondBr | Opcode::Switch | Opcode::Return | Opcode::Unreachable => {
                self.terminator(op, &opcode);
                Members::new()
            }
            Opcode::Call(call) => self.call(call)?,
            Opcode::Poison => smallvec![None; llvm::as_struct(ir.result_types(op)[0]).map_or(1, |ty| ty.fields.len())],
            Opcode::ExtractValue(extract) => smallvec![self.structs[&ir.operands(op)[0]][extract.position[0] as usize]],
            Opcode::InsertValue(insert) => {
                let mut members = self.structs[&ir.operands(op)[0]].clone();
                members[insert.position[0] as usize] = Some(self.value(ir.operands(op)[1]));
                members
            }
            Opcode::AddressOf(address) => {
                let target = (self.resolve)(address.global_name)?;
                smallvec![Some(self.address(target))]
            }
            _ => smallvec![self.instruction(op, &opcode)?],
        };
        match ir.results(op).first() {
            Some(&result) if llvm::is_aggregate(ir.ty(result)) => _ = self.structs.insert(result, results),
            Some(&result) => _ = self.values.set(result, results[0]),
            None => {}
        }
        Ok(())
    }

    fn address(&mut self, target: Target) -> clif::Value {
        match target {
            Target::Address(address) => self.b.ins().iconst(types::I64, address as i64),
            Target::Import { slot, .. } => {
                let slot = self.b.ins().iconst(types::I64, slot as i64);
                self.b.ins().load(types::I64, MemFlagsData::trusted(), slot, 0)
            }
            Target::Function(id) => {
                let name = self.b.func.declare_imported_user_function(clif::UserExternalName::new(0, id.as_u32()));
                let symbol = clif::GlobalValueData::Symbol {
                    name: clif::ExternalName::user(name),
                    offset: 0.into(),
                    colocated: false,
                    tls: false,
                };
                let symbol = self.b.create_global_value(symbol);
                self.b.ins().symbol_value(types::I64, symbol)
            }
        }
    }

    fn call(&mut self, op: &llvm::Call) -> Result<Members> {
        let is_variadic = op.var_callee_type.is_some();
        ensure!(!is_variadic || !cfg!(target_vendor = "apple"), "it cannot pass variable arguments on this system");
        let callee = match op.callee.map(self.resolve).transpose()? {
            Some(Target::Import { through: Some(through), .. }) => self.address(Target::Function(through)),
            Some(target) => self.address(target),
            None if is_variadic && cfg!(target_arch = "x86_64") => {
                bail!("it cannot pass variable arguments through a pointer")
            }
            None => self.value(op.callee_operands[0]),
        };
        let signature = signature(self.isa, &self.ir.types(op.arguments()), op.result.map(|result| self.ir.ty(result)));
        let arguments: Vec<_> = op.arguments().iter().map(|&argument| self.value(argument)).collect();
        let signature = self.b.import_signature(signature);
        let call = self.b.ins().call_indirect(signature, callee, &arguments);
        Ok(self.b.inst_results(call).iter().copied().map(Some).collect())
    }

    fn terminator(&mut self, op: Op, opcode: &Opcode) {
        let ir = self.ir;
        let edge = |(index, block): (usize, &Block)| {
            let passed = ir.edge_operands(Use { op, index }).unwrap_or_default();
            (self.blocks[block], passed.iter().map(|&value| BlockArg::Value(self.value(value))).collect::<Vec<_>>())
        };
        let (edges, first): (Vec<_>, _) =
            (ir.successors(op).iter().enumerate().map(edge).collect(), ir.operands(op).first());
        match (opcode, first) {
            (Opcode::Br, _) => _ = self.b.ins().jump(edges[0].0, &edges[0].1),
            (Opcode::CondBr, Some(&condition)) => {
                let condition = self.value(condition);
                self.b.ins().brif(condition, edges[0].0, &edges[0].1, edges[1].0, &edges[1].1);
            }
            (Opcode::Switch, Some(&selector)) => {
                // Cranelift's switch passes no arguments, so each edge gets a block that does.
                let (stops, mut switch): (Vec<_>, _) =
                    (edges.iter().map(|_| self.b.create_block()).collect(), Switch::new());
                let values = ir
                    .attr(op, "case_values")
                    .and_then(Attr::as_dense)
                    .into_iter()
                    .flat_map(|values| values.bit_patterns());
                values.zip(&stops[1..]).for_each(|(value, &stop)| switch.set_entry(value.to_u128().unwrap_or(0), stop));
                let selector = self.value(selector);
                switch.emit(&mut self.b, selector, stops[0]);
                for (stop, (block, arguments)) in stops.into_iter().zip(edges) {
                    self.b.switch_to_block(stop);
                    self.b.ins().jump(block, &arguments);
                }
            }
            (Opcode::Return, value) => {
                let parts = value.map(|value| {
                    self.structs.get(value).cloned().unwrap_or_else(|| smallvec![self.values.get(*value)])
                });
                self.b.ins().return_(&parts.into_iter().flatten().flatten().collect::<Vec<_>>());
            }
            _ => _ = self.b.ins().trap(clif::TrapCode::unwrap_user(1)),
        }
    }
}
