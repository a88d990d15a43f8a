//! Replaces each op on tensors with ops on their buffers. By now every op may work in place.

mod boundary;
mod control;
mod creation;
mod views;

use foldhash::{HashMap, HashSet};
use terrace_dialects::bufferization::{
    self, BufferRewrite, Bufferize, ToBuffer, ToTensor, can_cast_or_copy, cast_or_copy,
};
use terrace_dialects::func::Return;
use terrace_dialects::shaping::DestinationStyle;
use terrace_dialects::{arith, memref, tensor};
use terrace_ir::{Attr, Builder, IdMap, Name, Op, Result, SmallVec, Type, Use, Value, Values, bail, ensure};
use terrace_rewrite::analysis::views::Bases;

use super::buffers::{Buffers, callee_type, needs_contiguous_copy};
use super::settings::Settings;
use super::{anchor, flow, memory};

pub use creation::{build_global, global_stem};

/// What the ownership of buffers starts from.
#[derive(Default)]
pub struct Allocations {
    /// The new buffers, which the function must free or return.
    pub owned: Vec<Value>,
    /// The operands of `func.return` that the caller will own.
    pub returned: HashSet<Use>,
}

struct Rewrite<'a, 'b> {
    b: &'a mut Builder<'b>,
    settings: &'a Settings<'a>,
    buffers: &'a Buffers,
    is_rewritten: IdMap<Op, bool>,
    /// The memref for each tensor so far.
    memrefs: IdMap<Value, Option<Value>>,
    /// Ops that have been replaced, but whose results later ops still name.
    stale: Vec<Op>,
    allocations: Allocations,
    bases: Bases,
    /// The memory that came in through `to_tensor`.
    users_memory: HashSet<Value>,
    /// The memory that went out through `to_buffer`.
    lent: HashSet<Value>,
    globals: HashMap<Attr, Name>,
}

pub fn rewrite(b: &mut Builder<'_>, settings: &Settings<'_>, buffers: &Buffers) -> Result<Allocations> {
    let mut rewrite = Rewrite {
        b,
        settings,
        buffers,
        is_rewritten: IdMap::default(),
        memrefs: IdMap::default(),
        stale: Vec::new(),
        allocations: Allocations::default(),
        bases: Bases::default(),
        users_memory: HashSet::default(),
        lent: HashSet::default(),
        globals: HashMap::default(),
    };
    for &op in &buffers.ops {
        rewrite.is_rewritten.set(op, true);
    }
    let loc = rewrite.b.loc(rewrite.b.root());
    rewrite.signatures().map_err(|error| error.or_at(loc))?;
    for &op in &buffers.ops {
        let loc = rewrite.b.loc(op);
        rewrite.b.go_before(anchor(rewrite.b, op));
        rewrite.b.loc = loc;
        rewrite.op(op).map_err(|error| error.or_at(loc))?;
    }
    for op in rewrite.stale.into_iter().rev() {
        if !rewrite.b.is::<ToTensor>(op) || rewrite.b.is_unused(op) {
            rewrite.b.erase_op(op);
        }
    }
    Ok(rewrite.allocations)
}

impl Rewrite<'_, '_> {
    fn op(&mut self, op: Op) -> Result {
        let dialect = self.b.kind(op).dialect();
        if let Some(rewrite) = Bufferize::of(self.b, op).and_then(|bufferize| bufferize.rewrite) {
            self.apply(op, rewrite)
        } else if *dialect == tensor::DIALECT {
            self.stale.push(op);
            self.tensor_op(op)
        } else if *dialect == bufferization::DIALECT {
            self.boundary_op(op)
        } else if let Some(constant) = self.b.view::<arith::Constant>(op) {
            self.constant(&constant);
            Ok(())
        } else if let Some(callee) = callee_type(self.b, op, self.settings)? {
            self.call(op, callee)
        } else if self.b.is::<Return>(op) {
            self.return_(op)
        } else if flow::structure(self.b, op).is_some()
            || flow::passes_operands_on(self.b, op)
            || self.b.is::<arith::Select>(op)
        {
            self.control_flow(op);
            Ok(())
        } else {
            self.same_op_on_memrefs(op)
        }
    }

    /// Each operand of `op` that is a tensor, or was one, with its position.
    fn tensor_operands(&self, op: Op) -> Vec<(usize, Value)> {
        self.b
            .operands(op)
            .iter()
            .copied()
            .enumerate()
            .filter(|&(_, value)| self.buffers.get(value).is_some())
            .collect()
    }

    fn buffer_type(&self, tensor: Value) -> Type {
        self.buffers.get(tensor).expect("the tensor's buffer was inferred").ty
    }

    /// The buffer of `tensor`. As upstream, each request for that of a tensor which stays makes an op of its own.
    fn memref(&mut self, tensor: Value) -> Value {
        self.memrefs.get(tensor).unwrap_or_else(|| {
            let (ty, point) = (self.buffer_type(tensor), self.b.after_definition(tensor));
            self.b.at(point, |b| ToBuffer::build(b, tensor, false, ty).buffer)
        })
    }

    /// Records the buffer of `tensor`, and makes a tensor of it again for the users that stay.
    fn define(&mut self, tensor: Value, memref: Value) {
        self.memrefs.set(tensor, Some(memref));
        let staying: Vec<Use> = self.b.uses(tensor).filter(|user| !self.is_rewritten.get(user.op)).collect();
        if !staying.is_empty() {
            let (ty, point) = (self.b.ty(tensor), self.b.after_definition(tensor));
            let restored = self.b.at(point, |b| ToTensor::build(b, memref, false, false, ty).result);
            for user in staying {
                self.b.set_operand(user.op, user.index, restored);
            }
        }
    }

    /// Turns a result or a block argument into its own buffer.
    fn retype(&mut self, tensor: Value) {
        self.define(tensor, tensor);
        let ty = self.buffer_type(tensor);
        self.b.set_type(tensor, ty);
    }

    fn allocate(&mut self, tensor: Value, sizes: &[Value]) -> Value {
        let ty = self.buffer_type(tensor);
        let memref = memref::alloc(self.b, sizes, &[], self.settings.alignment, ty);
        self.allocations.owned.push(memref);
        self.define(tensor, memref);
        memref
    }

    fn duplicate(&mut self, memref: Value, like: Type) -> Value {
        let copy = memory::duplicate(self.b, memref, like.memory_space(), self.settings.alignment);
        self.allocations.owned.push(copy);
        copy
    }

    /// The buffer of `tensor` as a memref of type `ty`, which may take a copy.
    fn memref_as(&mut self, tensor: Value, ty: Type) -> Result<Value> {
        let memref = self.memref(tensor);
        let own = self.b.ty(memref);
        if !can_cast_or_copy(own, ty) && memref::can_cast(own, ty) {
            // The user vouches for the numbers that `ty` fixes.
            return Ok(memref::cast(self.b, memref, ty));
        }
        if own.memory_space() != ty.memory_space() {
            let moved = memory::clone_as(self.b, memref, ty);
            self.allocations.owned.push(moved);
            return Ok(moved);
        }
        ensure!(can_cast_or_copy(own, ty), "needs a buffer of type '{ty}', but has one of type '{own}'");
        let converted = cast_or_copy(self.b, memref, ty, self.settings.alignment);
        if converted != memref && self.b.producer::<memref::Alloc>(converted).is_some() {
            self.allocations.owned.push(converted);
        }
        Ok(converted)
    }

    /// The buffer of an operand, in a layout that `op` can work on.
    fn memref_for_op(&mut self, op: Op, tensor: Value) -> Value {
        let memref = self.memref(tensor);
        let ty = self.b.ty(memref);
        if needs_contiguous_copy(self.b, op, ty, self.settings) { self.duplicate(memref, ty) } else { memref }
    }

    /// Each result of `op` that shares the buffer of an operand, with the position of that operand.
    fn aliased_operands(&self, op: Op) -> SmallVec<[(Value, usize); 2]> {
        let accesses = Bufferize::of(self.b, op).map(|bufferize| bufferize.accesses(self.b, op)).unwrap_or_default();
        accesses.iter().filter_map(|access| Some((access.alias?.0, access.operand))).collect()
    }

    /// Replaces `op` with what its own `rewrite` builds.
    fn apply(&mut self, op: Op, rewrite: BufferRewrite) -> Result {
        let (kind, results) = (self.b.kind(op), Values::from_slice(self.b.results(op)));
        let mut operands = Values::from_slice(self.b.operands(op));
        for (index, tensor) in self.tensor_operands(op) {
            operands[index] = self.memref(tensor);
        }
        let values = rewrite(self.b, op, &operands)?;
        ensure!(
            values.len() == results.len(),
            "'{kind}' op has {} results, but its rewrite gives {}",
            results.len(),
            values.len()
        );
        for (result, value) in results.into_iter().zip(values) {
            let Some(buffer) = self.buffers.get(result) else {
                self.b.replace_all_uses(result, value);
                continue;
            };
            let ty = self.b.ty(value);
            ensure!(
                ty == buffer.ty || memref::can_cast(ty, buffer.ty),
                "'{kind}' op needs a buffer of type '{}', but its rewrite gives '{ty}'",
                buffer.ty
            );
            if !operands.contains(&value) && self.b.producer::<memref::Alloc>(value).is_some() {
                self.allocations.owned.push(value);
            }
            let memref = memref::cast_if_needed(self.b, value, buffer.ty);
            self.define(result, memref);
        }
        self.stale.push(op);
        Ok(())
    }

    /// Gives memrefs to an op that takes them as it does tensors, and then updates them rather than give results.
    fn same_op_on_memrefs(&mut self, op: Op) -> Result {
        let results = Values::from_slice(self.b.results(op));
        let gives_tensors = results.iter().any(|&result| self.b.ty(result).is_tensor());
        let updated = match DestinationStyle::inits(self.b, op) {
            Some(inits) => {
                let tensors = inits.filter(|&init| self.buffers.get(self.b.operands(op)[init]).is_some());
                results.iter().copied().zip(tensors).collect()
            }
            None => self.aliased_operands(op),
        };
        if gives_tensors && updated.len() != results.len() {
            bail!("'{}' op has a result that updates no operand, and no rewrite for memrefs", self.b.kind(op));
        }
        for (index, tensor) in self.tensor_operands(op) {
            let memref = self.memref_for_op(op, tensor);
            self.b.set_operand(op, index, memref);
        }
        if gives_tensors {
            flow::rebuild(self.b, op, &[]);
            self.stale.push(op);
            for (result, operand) in updated {
                self.define(result, self.b.operands(op)[operand]);
            }
        }
        Ok(())
    }
}
