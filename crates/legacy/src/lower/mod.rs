//! The passes of the old editions, frozen. The order in which they make ops is part of their output.

mod control;
mod fir;
mod function;
mod linalg;
mod memref;
mod scalar;
mod types;
mod vector;

use std::ops::{Deref, DerefMut};

use foldhash::{HashMap, HashSet};
use terrace_dialects::llvm;
use terrace_ir::builtin::Module;
use terrace_ir::{
    Attr, Body, Builder, DYNAMIC, Diagnostic, Error, Name, NewOp, Op, Placement, Point, Result, Scope, Type, Value,
    Values, bail,
};
use terrace_rewrite::{Pass, PassInfo, PassOption, on_each_body};

use crate::Edition;
use crate::ops::llvm as typed;
use crate::syntax::old_name;

pub use fir::member_position;

const fn ten_to_llvm(name: &'static str) -> PassInfo {
    PassInfo::new(name, "Edition 10: lower to the llvm dialect, with calls for linalg's computations", |_, _| {
        Ok(to_llvm(Edition::Ten))
    })
}

static TEN: [PassInfo; 6] = [
    ten_to_llvm("convert-linalg-to-llvm"),
    ten_to_llvm("convert-std-to-llvm"),
    ten_to_llvm("convert-vector-to-llvm"),
    PassInfo::new("convert-linalg-to-loops", "Edition 10: turn linalg ops into loop.for", |_, _| {
        Ok(on_each_body(control::linalg_to_loops))
    }),
    PassInfo::new("convert-loop-to-std", "Edition 10: turn loops into branches", |_, _| {
        Ok(on_each_body(control::loops_to_branches))
    }),
    PassInfo::new("lower-affine", "Edition 10: turn affine ops into loops", |_, _| {
        Ok(on_each_body(control::lower_affine))
    }),
];

static FOURTEEN: [PassInfo; 3] = [
    PassInfo {
        options: &[PassOption::new("target", "", "Has no effect: descriptors are those of a 64-bit machine")],
        ..PassInfo::new("fir-to-llvm-ir", "Edition 14: lower functions and fir.coordinate_of", |_, _| {
            Ok(to_llvm(Edition::Fourteen))
        })
    },
    PassInfo::new("convert-scf-to-std", "Edition 14: turn loops into branches", |_, _| {
        Ok(on_each_body(control::loops_to_branches))
    }),
    PassInfo::new("lower-affine", "Edition 14: turn affine ops into loops", |_, _| {
        Ok(on_each_body(control::lower_affine))
    }),
];

impl Edition {
    /// Its frozen passes, and those of today's that make no op.
    pub fn passes(self) -> Vec<&'static PassInfo> {
        let own: &[PassInfo] = if self == Edition::Ten { &TEN } else { &FOURTEEN };
        own.iter()
            .chain(terrace_rewrite::PASSES.iter().copied().filter(|pass| ["cse", "symbol-dce"].contains(&pass.name)))
            .collect()
    }
}

/// The state of lowering one body. All values get their llvm types first, so ops can go in any order.
struct Cx<'a> {
    b: Builder<'a>,
    edition: Edition,
    /// The type that each value had.
    before: HashMap<Value, Type>,
    /// The memrefs whose type may give wrong sizes and strides.
    nominal: HashSet<Value>,
}

impl<'a> Deref for Cx<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.b
    }
}

impl DerefMut for Cx<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.b
    }
}

fn to_llvm(edition: Edition) -> Pass {
    on_each_body(move |ir, scope| {
        control::lower_affine(ir, scope)?;
        control::loops_to_branches(ir, scope)?;
        lower_body(edition, ir, scope)
    })
}

fn lower_body(edition: Edition, ir: &mut Body, scope: Scope<'_>) -> Result {
    let (root, loc) = (ir.root(), ir.loc(ir.root()));
    let mut ops = ir.pre_order(root);
    ops.retain(|&op| !ir.is::<Module>(op) && !ir.kind(op).name.starts_with("llvm."));
    let mut cx = Cx {
        b: Builder::new(ir, scope, Point::Before(root), loc),
        edition,
        before: HashMap::default(),
        nominal: HashSet::default(),
    };
    for &op in &ops {
        cx.retype(op).map_err(|error| cx.failure(op, error))?;
    }
    for op in ops {
        if !cx.is_erased(op) {
            cx.go_before(op);
            let values = cx.lower(op).map_err(|error| cx.failure(op, error))?;
            cx.replace(op, &values);
        }
    }
    Ok(())
}

fn one(value: Value) -> Values {
    Values::from_slice(&[value])
}

impl Cx<'_> {
    /// Says that `op` stays. A `reason` with a place of its own is an error too.
    fn failure(&self, op: Op, mut reason: Error) -> Error {
        let failed = format!("failed to legalize operation '{}'", old_name(self.edition, self.kind(op)));
        if reason.loc.is_some() {
            reason.related.push(*Diagnostic::error(self.loc(op), failed));
            return reason;
        }
        let hint = "'terrace upgrade' gives today's form, which 'terrace lower' takes";
        Diagnostic::error(self.loc(op), format!("{failed}: {}; {hint}", reason.message))
    }

    fn retype(&mut self, op: Op) -> Result {
        let arguments =
            self.regions(op).iter().flat_map(|&region| self.blocks(region)).flat_map(|block| self.args(block));
        for value in self.results(op).iter().chain(arguments).copied().collect::<Values>() {
            let before = self.ty(value);
            if linalg::has_nominal_layout(self, op) {
                self.nominal.insert(value);
            }
            let ty = self.convert(before)?;
            self.set_type(value, ty);
            self.before.insert(value, before);
        }
        Ok(())
    }

    fn lower(&mut self, op: Op) -> Result<Values> {
        let lowerings = [function::lower, scalar::lower, memref::lower, vector::lower, linalg::lower, fir::lower];
        for lower in lowerings {
            if let Some(values) = lower(self, op)? {
                return Ok(values);
            }
        }
        bail!("{} has no lowering for it", self.edition)
    }

    fn replace(&mut self, op: Op, values: &[Value]) {
        for (position, &value) in values.iter().enumerate() {
            let result = self.results(op)[position];
            if self.nominal.contains(&result) {
                self.nominal.insert(value);
            }
            let before = self.declared(result);
            self.before.entry(value).or_insert(before);
        }
        self.replace_op(op, values);
    }

    /// What its type told of `value` for certain.
    fn old(&self, value: Value) -> Type {
        if self.nominal.contains(&value) { types::all_dynamic(self.declared(value)) } else { self.declared(value) }
    }

    fn declared(&self, value: Value) -> Type {
        self.before.get(&value).copied().unwrap_or_else(|| self.ty(value))
    }

    fn index(&mut self, number: i64) -> Value {
        llvm::index(self, Type::I64, number)
    }

    /// Makes the op of the llvm dialect with this name, which has one result.
    fn make(&mut self, name: &str, operands: &[Value], ty: Type) -> Value {
        let kind = self.scope.context.op(name).expect("the llvm dialect has the op");
        let op = self.create(&NewOp { operands, result_types: &[ty], ..NewOp::of(kind) });
        self.result(op)
    }

    fn gep(&mut self, base: Value, indices: &[Value], result: Type) -> Value {
        typed::getelementptr(self, base, indices, &vec![DYNAMIC; indices.len()], result)
    }

    fn load(&mut self, address: Value) -> Value {
        let pointee = llvm::pointee(self.ty(address)).expect("the lowering made the pointer");
        llvm::load(self, address, pointee)
    }

    /// The address of a copy of `value` on the stack.
    fn spill(&mut self, value: Value) -> Value {
        let (count, ty) = (self.index(1), self.ty(value));
        let slot = llvm::alloca(self, count, ty, types::pointer(ty));
        llvm::store(self, value, slot);
        slot
    }

    /// Calls a function of a library, and declares it if the module does not.
    fn call_library(&mut self, name: impl Into<Name>, arguments: &[Value], result: Type) -> Option<Value> {
        let (name, ty) = (name.into(), llvm::func_type(result, &self.types(arguments), false));
        self.request_symbol(name, Placement::Front, |b| _ = llvm::declare(b, name, ty));
        llvm::call_direct(self, name, ty, arguments).result
    }

    fn constant(&mut self, value: Attr, ty: Type) -> Value {
        llvm::mlir_constant(self, value, ty)
    }
}
