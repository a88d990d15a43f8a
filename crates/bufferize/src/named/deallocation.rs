//! `ownership-based-buffer-deallocation`. An `i1` goes beside each memref, and says whether the block must free it.
//!
//! Each block ends with a `bufferization.dealloc`, which frees what it owns unless that is passed on. A function never
//! owns its arguments, and gives its caller the ownership of what it returns.

use foldhash::HashMap;
use terrace_dialects::bufferization::{self, Dealloc};
use terrace_dialects::func::{Call, CallIndirect, Func};
use terrace_dialects::memref::{self, Alloca, ExtractStridedMetadata};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::shaping::Window;
use terrace_dialects::{arith, cf, scf};
use terrace_ir::{
    Block, Body, Builder, Diagnostic, Effects, Error, FunctionType, MemRefType, Op, Result, Scope, Traits, Type, Types,
    Use, Value, Values, Visibility, function, smallvec,
};
use terrace_rewrite::analysis::flow;
use terrace_rewrite::{LoopLike, Structure};

use super::aliases::is_allocated;
use super::liveness::Liveness;

const MANUAL: &str = "bufferization.manual_deallocation";

#[derive(Clone, Copy)]
enum Ownership {
    Unique(Value),
    /// It is that of one of several operands.
    Unknown,
}

struct Deallocation<'a> {
    b: Builder<'a>,
    is_dynamic: bool,
    liveness: Liveness,
    ownerships: HashMap<(Value, Block), Ownership>,
    owned: HashMap<Block, Values>,
}

pub fn insert_all(ir: &mut Body, scope: Scope<'_>, is_dynamic: bool) -> Result {
    ir.edit_each_body(scope, &|ir, scope| {
        if !ir.is::<Func>(ir.root()) || !ir.has_contents(ir.root()) {
            return Ok(());
        }
        ir.walk(ir.root()).skip(1).chain([ir.root()]).try_for_each(|op| check(ir, op))?;
        let (liveness, root) = (Liveness::of(ir), ir.root());
        let mut pass = Deallocation {
            b: crate::builder(ir, scope),
            is_dynamic,
            liveness,
            ownerships: HashMap::default(),
            owned: HashMap::default(),
        };
        pass.extend_signature();
        pass.regions(root)
    })
}

fn refusal(ir: &Body, op: Op, what: &str) -> Error {
    Diagnostic::error(ir.loc(op), format!("'{}' op {what}, so buffers cannot be freed around it", ir.kind(op)))
}

fn memrefs(ir: &Body, values: &[Value]) -> Values {
    values.iter().copied().filter(|&value| ir.ty(value).is_memref()).collect()
}

fn is_call(ir: &Body, op: Op) -> bool {
    ir.is::<Call>(op) || ir.is::<CallIndirect>(op)
}

fn check(ir: &Body, op: Op) -> Result {
    for &region in ir.regions(op) {
        let order = ir.reverse_post_order(region);
        let places: HashMap<Block, usize> = order.iter().copied().zip(0..).collect();
        if order.iter().any(|block| ir.block_successors(*block).iter().any(|next| places[next] <= places[block])) {
            return Err(refusal(ir, op, "has a loop of branches"));
        }
    }
    let successors = ir.successors(op).len();
    if (successors > 1 && !ir.is::<cf::CondBr>(op)) || (successors == 1 && !flow::passes_operands_on(ir, op)) {
        return Err(refusal(ir, op, "branches in a way that is not supported"));
    }
    let arguments = ir.regions(op).iter().flat_map(|&region| ir.entry_args(region));
    let has_memrefs = ir.operands(op).iter().chain(ir.results(op)).chain(arguments).any(|&it| ir.ty(it).is_memref());
    if !has_memrefs || op == ir.root() {
        return Ok(());
    }
    let is_known = ir.own_effects(op) != Effects::UNKNOWN || is_call(ir, op) || ir.kind(op).has(Traits::Terminator);
    if !is_known {
        return Err(refusal(ir, op, "has unknown effects on memory"));
    }
    if !ir.regions(op).is_empty() && flow::structure(ir, op).is_none() && !memrefs(ir, ir.results(op)).is_empty() {
        return Err(refusal(ir, op, "runs its regions in an unknown way"));
    }
    Ok(())
}

impl Deallocation<'_> {
    /// Whether a function tells its callers which of its results they own.
    fn returns_ownership(&self, ir: &Body, function: Op) -> bool {
        self.is_dynamic && ir.visibility(function) == Visibility::Private && ir.has_contents(function)
    }

    fn extend_signature(&mut self) {
        let root = self.b.root();
        let Some(func) = self.b.view::<Func>(root).filter(|_| self.returns_ownership(&self.b, root)) else { return };
        let FunctionType { inputs, results } = func.function_type;
        let flags = results.iter().filter(|ty| ty.is_memref()).map(|_| Type::I1);
        let results: Types = results.iter().copied().chain(flags).collect();
        self.b.set(root, Func::FUNCTION_TYPE, FunctionType { inputs, results: &results });
        let attrs = self.b.prop(root, Func::RES_ATTRS);
        self.b.set_prop(
            root,
            Func::RES_ATTRS,
            function::attr_list((0..results.len()).map(|at| function::attrs_at(attrs, at))),
        );
    }

    fn flag(&mut self, value: bool) -> Value {
        arith::number(&mut self.b, Type::I1, value.into())
    }

    fn flag_at_start(&mut self, block: Block, value: bool) -> Value {
        self.b.point = self.b.start_of(block);
        self.flag(value)
    }

    fn set(&mut self, memref: Value, block: Block, flag: Value) {
        self.ownerships.insert((memref, block), Ownership::Unique(flag));
    }

    /// Makes `block` answer for `memref`, if `flag` holds.
    fn own(&mut self, memref: Value, block: Block, flag: Value) {
        self.set(memref, block, flag);
        self.owned.entry(block).or_default().push(memref);
    }

    fn unique(&self, memref: Value, block: Block) -> Option<Value> {
        if let Some(&Ownership::Unique(flag)) = self.ownerships.get(&(memref, block)) { Some(flag) } else { None }
    }

    /// Inner blocks come first, and otherwise each comes after those that dominate it.
    fn regions(&mut self, op: Op) -> Result {
        for region in self.b.regions(op).to_vec() {
            let reachable = self.b.reverse_post_order(region);
            let rest: Vec<Block> = self.b.blocks(region).filter(|block| !reachable.contains(block)).collect();
            for block in reachable.into_iter().chain(rest) {
                let ops: Vec<Op> = self.b.ops(block).collect();
                ops.iter().try_for_each(|&inner| self.regions(inner))?;
                self.enter(block);
                for inner in ops {
                    self.b.go_before(inner);
                    let inner = self.op(inner, block)?;
                    self.inherit(inner, block);
                }
            }
        }
        Ok(())
    }

    fn enter(&mut self, block: Block) {
        let (region, owner) = (self.b.block_region(block), self.b.block_owner(block).unwrap_or(self.b.root()));
        (self.b.point, self.b.loc) = (self.b.start_of(block), self.b.loc(owner));
        for memref in self.liveness.on_entry(block).to_vec() {
            let home = self.b.def_block(memref).filter(|&home| self.b.block_region(home) == region);
            match home.and_then(|home| self.unique(memref, home)) {
                Some(flag) => self.own(memref, block, flag),
                None => {
                    let no = self.flag(false);
                    self.set(memref, block, no);
                }
            }
        }
        let gets_flags = !self.b.is_entry(block) || flow::structure(&self.b, owner).is_some();
        for argument in memrefs(&self.b, self.b.args(block)) {
            let loc = self.b.value_loc(argument);
            let flag = if gets_flags { self.b.add_arg(block, Type::I1, loc) } else { self.flag(false) };
            self.own(argument, block, flag);
        }
    }

    /// Returns the op, or the one that has replaced it.
    fn op(&mut self, op: Op, block: Block) -> Result<Op> {
        if self.b.kind(op).has(Traits::Terminator) {
            self.terminator(op, block)?;
            return Ok(op);
        }
        self.effects(op, block)?;
        if let Some(structure) = flow::structure(&self.b, op) {
            let no = self.flag_at_start(block, false);
            let passed =
                if structure == Structure::While { self.b.operands(op) } else { LoopLike::inits_of(&self.b, op) };
            let flags = vec![no; memrefs(&self.b, passed).len()];
            let field = terrace_ir::Field::Operand(self.b.kind(op).operands.len().saturating_sub(1) as u8);
            if !flags.is_empty() {
                let operands = [self.b.field_values(op, field), &flags].concat();
                self.b.set_field(op, field, &operands);
            }
            return Ok(self.with_flags(op, block));
        }
        if is_call(&self.b, op) {
            let callee = self.b.view::<Call>(op).and_then(|call| self.b.scope.lookup(&self.b, op, call.callee));
            if callee.is_some_and(|callee| self.returns_ownership(callee.ir, callee.op)) {
                return Ok(self.with_flags(op, block));
            }
            let yes = self.flag(true);
            memrefs(&self.b, self.b.results(op)).into_iter().for_each(|result| self.own(result, block, yes));
        }
        Ok(op)
    }

    /// Replaces `op` with one that also gives the ownership of each memref result.
    fn with_flags(&mut self, op: Op, block: Block) -> Op {
        let (old, owned) = (Values::from_slice(self.b.results(op)), memrefs(&self.b, self.b.results(op)));
        if owned.is_empty() {
            return op;
        }
        let types: Types = self.b.types(&old).into_iter().chain(owned.iter().map(|_| Type::I1)).collect();
        let new = flow::rebuild(&mut self.b, op, &types);
        let results = Values::from_slice(self.b.results(new));
        self.b.replace_op(op, &results[..old.len()]);
        for (&old, &new) in old.iter().zip(&results).filter(|pair| owned.contains(pair.0)) {
            self.liveness.replace(old, new);
        }
        memrefs(&self.b, &results)
            .into_iter()
            .zip(&results[old.len()..])
            .for_each(|(it, &flag)| self.own(it, block, flag));
        new
    }

    fn effects(&mut self, op: Op, block: Block) -> Result {
        let is_manual = self.b.attr(op, MANUAL).is_some();
        let effects: Vec<_> = self.b.effects_on(op).filter(|it| self.b.ty(it.0).is_memref()).collect();
        for (memref, effects) in effects {
            if effects.contains(Effects::FREE) && !is_manual {
                return Err(refusal(&self.b, op, "frees memory already"));
            }
            if let Some(flag) = self.unique(memref, block).filter(|_| effects.contains(Effects::FREE)) {
                let yes = self.flag(true);
                let is_unowned = arith::xori(&mut self.b, flag, yes);
                cf::assert(&mut self.b, is_unowned, "expected that the block does not have ownership".into());
            }
        }
        for memref in memrefs(&self.b, self.b.results(op)) {
            if is_allocated(&self.b, memref) {
                let is_owned = !is_manual && !self.b.is::<Alloca>(op);
                let flag = self.flag_at_start(block, is_owned);
                if is_owned { self.own(memref, block, flag) } else { self.set(memref, block, flag) }
            }
        }
        Ok(())
    }

    /// Gives each other memref result the ownership that all memref operands share.
    fn inherit(&mut self, op: Op, block: Block) {
        for result in memrefs(&self.b, self.b.results(op)) {
            if self.ownerships.contains_key(&(result, block)) {
                continue;
            }
            let same = |a: Value, b: Value| a == b || self.b.constant(a).is_some_and(|a| Some(a) == self.b.constant(b));
            let operands = memrefs(&self.b, self.b.operands(op)).into_iter();
            let known = operands.filter_map(|it| self.ownerships.get(&(it, self.b.def_block(it)?)).copied());
            let shared = known.reduce(|a, b| match (a, b) {
                (Ownership::Unique(a), Ownership::Unique(b)) if same(a, b) => Ownership::Unique(a),
                _ => Ownership::Unknown,
            });
            // A memref that is loaded is not the one that it is loaded from.
            let shared = shared.filter(|_| !self.b.own_effects(op).contains(Effects::READ));
            self.b.go_before(op);
            let ownership = shared.unwrap_or_else(|| Ownership::Unique(self.flag(false)));
            self.ownerships.insert((result, block), ownership);
        }
    }

    /// The allocations that `block` may own, and whether it does.
    fn candidates(&mut self, block: Block) -> (Values, Values) {
        let (mut bases, mut flags) = (Values::new(), Values::new());
        for mut memref in self.owned.get(&block).cloned().unwrap_or_default() {
            flags.extend(self.unique(memref, block));
            let ty = self.b.ty(memref);
            if ty.rank().is_none() {
                let ranked =
                    MemRefType { shape: &[], element: ty.element_or_self(), layout: None, space: ty.memory_space() };
                let window = Window { offsets: smallvec![Mixed::ZERO], sizes: smallvec![], strides: smallvec![] };
                memref = memref::ReinterpretCast::with_window(&mut self.b, memref, &window, ranked.to_type());
            }
            bases.push(ExtractStridedMetadata::of(&mut self.b, memref).base);
        }
        (bases, flags)
    }

    /// Frees `bases`, but for `passed` and what `next` needs. Returns each retained memref with its ownership.
    fn free(
        &mut self,
        block: Block,
        bases: &[Value],
        flags: &[Value],
        passed: &[Value],
        next: Option<Block>,
    ) -> Vec<(Value, Value)> {
        let mut retained = memrefs(&self.b, passed);
        retained.extend_from_slice(next.map_or(&[], |next| self.liveness.on_entry(next)));
        if next.is_none() && bases.is_empty() && retained.is_empty() {
            return Vec::new();
        }
        let results = Dealloc::of(&mut self.b, bases, flags, &retained).results;
        let pairs: Vec<(Value, Value)> = retained.into_iter().zip(results).collect();
        pairs.iter().for_each(|&(memref, flag)| self.set(memref, block, flag));
        pairs
    }

    /// `passed`, and then the ownership of its memrefs, with which `retained` starts.
    fn extended(&self, passed: &[Value], retained: &[(Value, Value)]) -> Values {
        let flags = retained.iter().take(memrefs(&self.b, passed).len()).map(|pair| pair.1);
        passed.iter().copied().chain(flags).collect()
    }

    fn free_on_edge(&mut self, block: Block, edge: Use, bases: &[Value], flags: &[Value]) -> Vec<(Value, Value)> {
        let passed = Values::from_slice(self.b.edge_operands(edge).unwrap_or_default());
        let retained = self.free(block, bases, flags, &passed, Some(self.b.successors(edge.op)[edge.index]));
        let operands = self.extended(&passed, &retained);
        self.b.set_edge_operands(edge, &operands);
        retained
    }

    fn terminator(&mut self, op: Op, block: Block) -> Result {
        if let Some(branch) = self.b.view::<cf::CondBr>(op) {
            self.conditional_branch(&branch, block);
            return Ok(());
        }
        let root = self.b.root();
        let keeps_flags = self.b.parent(op) == Some(root) && !self.returns_ownership(&self.b, root);
        if keeps_flags && self.b.successors(op).is_empty() {
            for index in 0..self.b.operands(op).len() {
                if self.b.ty(self.b.operands(op)[index]).is_memref() {
                    let owned = self.surely_owned(self.b.operands(op)[index], block);
                    self.b.set_operand(op, index, owned);
                }
            }
        }
        let (bases, flags) = self.candidates(block);
        if !self.b.successors(op).is_empty() {
            self.free_on_edge(block, Use { op, index: 0 }, &bases, &flags);
            return Ok(());
        }
        let passed = Values::from_slice(self.b.operands(op));
        let has_destinations = self.b.parent(op) == Some(root) || flow::yields_to(&self.b, op).is_some();
        if !has_destinations && !memrefs(&self.b, &passed).is_empty() {
            return Err(refusal(&self.b, op, "passes a memref to an unknown place"));
        }
        let retained = self.free(block, &bases, &flags, &passed, None);
        if !keeps_flags && !retained.is_empty() {
            let operands = self.extended(&passed, &retained);
            self.b.set_operands(op, &operands);
        }
        Ok(())
    }

    fn conditional_branch(&mut self, op: &cf::CondBr, block: Block) {
        let (bases, flags) = self.candidates(block);
        let if_true: Values = flags.iter().map(|&flag| arith::andi(&mut self.b, flag, op.condition)).collect();
        let kept_if_true = self.free_on_edge(block, Use { op: op.id, index: 0 }, &bases, &if_true);
        let mut if_false = Values::new();
        for &flag in &flags {
            let yes = self.flag(true);
            let negation = arith::xori(&mut self.b, op.condition, yes);
            if_false.push(arith::andi(&mut self.b, flag, negation));
        }
        let kept_if_false = self.free_on_edge(block, Use { op: op.id, index: 1 }, &bases, &if_false);
        let mut done = Values::new();
        for &(memref, _) in &kept_if_false {
            let last = |kept: &[(Value, Value)]| kept.iter().rfind(|pair| pair.0 == memref).map(|pair| pair.1);
            if let Some((yes, no)) = last(&kept_if_true).zip(last(&kept_if_false)).filter(|_| !done.contains(&memref)) {
                let flag = arith::select(&mut self.b, op.condition, yes, no);
                self.set(memref, block, flag);
                done.push(memref);
            }
        }
    }

    /// `memref` if the block owns it, and otherwise a copy.
    fn surely_owned(&mut self, memref: Value, block: Block) -> Value {
        let (ty, select) = (self.b.ty(memref), self.b.producer::<arith::Select>(memref));
        let flag = self.unique(memref, block).or_else(|| {
            let select = select?;
            let (yes, no) = (self.unique(select.on_true, block)?, self.unique(select.on_false, block)?);
            Some(arith::select(&mut self.b, select.condition, yes, no))
        });
        let copy = |b: &mut Builder<'_>| bufferization::clone(b, memref, ty);
        let owned = match flag {
            Some(flag) if self.b.constant_i64(flag) == Some(-1) => return memref,
            Some(flag) => scf::build_if_else(&mut self.b, flag, &[ty], |_| memref, copy).results[0],
            None => copy(&mut self.b),
        };
        let yes = self.flag(true);
        self.own(owned, block, yes);
        owned
    }
}
