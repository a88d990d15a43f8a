//! Handing nests of `fir.do_loop` to the loop optimiser, as copies in scf and memref.
//!
//! In a copy, scalar variables are values, and all that the loops do not change is computed before them. The copy is
//! only read: the optimiser builds its new loops beside the old ones.

pub mod concurrent;

use foldhash::{HashMap, HashSet};
use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::mixed::Mixed;
use terrace_dialects::{arith, math, memref, scf};
use terrace_ir::{Attr, Body, Builder, Mapping, Name, Op, OpKind, Point, Read, Scope, Type, Types, Value, Values};
use terrace_optimize::loops::{self, Language, Optimized, Refusal};
use terrace_optimize::{ORIGIN, Settings};

use super::alias::Places;
use super::scalars::{Liveness, is_present};
use crate::ops::{self as fir, Bounds, DoLoop};
use crate::types;

/// How many ops before the nest are followed from one use.
const MOST_DEPTH: usize = 12;

/// The error is the reason for a remark.
type Copying<T> = Result<T, String>;

/// Optimises the nests of the function `ir`.
pub fn optimize(ir: &mut Body, scope: Scope<'_>, overlaid: &HashSet<Name>, settings: &Settings) {
    if !ir.may_use(fir::DIALECT.name) || !ir.unordered_ops().any(|op| ir.is::<DoLoop>(op)) {
        return;
    }
    let (places, mut liveness) = (Places::of(ir, overlaid), Liveness::default());
    loops::for_each_nest(ir, scope, settings, Body::is::<DoLoop>, |b, root| {
        let variables = written_scalars(b, root, &places).map_err(|reason| Refusal::TryInner(Some(reason)))?;
        let live = variables.iter().copied().filter(|&variable| liveness.outlives_loops(b, variable)).collect();
        let is_dead_store = |b: &Body, liveness: &mut Liveness, user| {
            b.view::<fir::Store>(user).is_some_and(|store| !liveness.outlives_loops(b, store.address))
        };
        let is_used = |&result: &Value| !b.users(result).all(|user| is_dead_store(b, &mut liveness, user));
        let used: Vec<bool> = b.results(root).iter().map(is_used).collect();

        // What is hoisted goes before the mark, and the copy after it.
        let (before, mark) = (b.prev_op(root), arith::index(b, 0));
        let mark = b.def_op(mark).expect("the constant was just built");
        let mut copier = Copier { root, mark, variables, live, ..Copier::new(root) };
        let outcome = copier.optimize(b, settings, &used);
        let last_kept = if outcome.is_ok() { b.prev_op(mark) } else { before };
        let end = outcome.as_ref().map_or(root, |&end| end);
        while let Some(op) = b.prev_op(end).filter(|&op| Some(op) != last_kept) {
            b.erase_op(op);
        }
        outcome.map(drop)
    });
}

fn is_number(ty: Type) -> bool {
    ty.is_float() || is_integer(ty)
}

fn is_integer(ty: Type) -> bool {
    ty == Type::INDEX || ty.is_signless_int() && ty != Type::I1
}

/// The addresses of the scalars that `root` writes, if no scalar of the nest can be reached in another way.
fn written_scalars(ir: &Body, root: Op, places: &Places) -> Copying<Vec<Value>> {
    let (mut accesses, mut variables): (Vec<(Value, bool)>, Vec<Value>) = (Vec::new(), Vec::new());
    let is_element = |address| ir.producer::<fir::ArrayCoor>(address).is_some();
    for op in ir.walk(root) {
        let is_store = ir.is::<fir::Store>(op);
        if !is_store && !ir.is::<fir::Load>(op) {
            if !ir.is::<DoLoop>(op) && (!ir.regions(op).is_empty() || !ir.is_effect_free(op)) {
                return Err(format!("it holds '{}'", ir.kind(op)));
            }
            continue;
        }
        let address = ir.operands(op)[usize::from(is_store)];
        let ty = types::pointee(ir.ty(address)).unwrap_or(Type::NONE);
        if types::is_volatile(ir.ty(address)) || is_store && !is_number(ty) {
            return Err(format!("it accesses a '{}'", ir.ty(address)));
        }
        if is_number(ty) && !accesses.contains(&(address, is_store)) {
            accesses.push((address, is_store));
            variables.extend(Some(address).filter(|_| is_store && !is_element(address)));
        }
    }
    for &(scalar, is_written) in accesses.iter().filter(|access| !is_element(access.0)) {
        let meets = |&(other, is_store): &(Value, bool)| {
            other != scalar && (is_written || is_store) && !places.are_apart(ir, scalar, other)
        };
        if accesses.iter().any(meets) || is_written && !(ir.is_defined_outside(scalar, root) && is_present(ir, scalar))
        {
            return Err("a scalar may share its memory, or be absent".to_owned());
        }
    }
    Ok(variables)
}

/// An op's kind, operands, properties and result types.
type OpKey = (OpKind, Values, Vec<Option<Attr>>, Types);

struct Copier {
    root: Op,
    /// The op before which invariant ops go.
    mark: Op,
    /// The scalars that the nest writes, and those of them whose values may enter or leave a loop.
    variables: Vec<Value>,
    live: Vec<Value>,
    /// What each of `variables` holds.
    contents: HashMap<Value, Value>,
    copies: HashMap<Value, Value>,
    /// The copies that depend on an iteration.
    varying: HashSet<Value>,
    /// The invariant ops, so that equal ones are one.
    hoisted: HashMap<OpKey, Op>,
    /// The memref for an array and its extents.
    memrefs: HashMap<(Value, Values), Value>,
    /// Whether the strides of each descriptor are whole elements.
    is_aligned: Flag,
}

impl Copier {
    fn new(root: Op) -> Copier {
        Copier {
            root,
            mark: root,
            variables: Vec::new(),
            live: Vec::new(),
            contents: HashMap::default(),
            copies: HashMap::default(),
            varying: HashSet::default(),
            hoisted: HashMap::default(),
            memrefs: HashMap::default(),
            is_aligned: Flag::TRUE,
        }
    }

    /// Copies the nest and optimises that. `used` tells which results matter. Returns the op that follows the copy.
    fn optimize(&mut self, b: &mut Builder<'_>, settings: &Settings, used: &[bool]) -> Result<Op, Refusal> {
        let root = self.root;
        for variable in self.live.clone() {
            let first = b.at(Point::Before(self.mark), |b| fir::load(b, variable));
            self.contents.insert(variable, first);
        }
        let copy = self.copy_loop(b, DoLoop::read(b, root)).map_err(|reason| Refusal::TryInner(Some(reason)))?;
        // The optimiser computes only the results that have a use.
        for (position, result) in Values::from_slice(b.results(copy)).into_iter().enumerate() {
            if used.get(position) != Some(&false) {
                fir::no_reassoc(b, result);
            }
        }
        let optimized = Optimized::of(b, copy, settings, Language::Fortran)?;
        settings.remark(b, root, || optimized.describe());
        let end = arith::index(b, 0);
        optimized.replace(b, root, self.is_aligned, |b, results| {
            for (&variable, &value) in self.live.iter().zip(&results[used.len()..]) {
                fir::store(b, value, variable);
            }
            results[..used.len()].into()
        });
        Ok(b.def_op(end).expect("the constant was just built"))
    }

    /// Moves the op `new`, which was just built, before the copy if its operands are invariant. Returns its results.
    fn settle(&mut self, b: &mut Builder<'_>, new: Op, may_hoist: bool) -> Values {
        if !may_hoist || b.operands(new).iter().any(|operand| self.varying.contains(operand)) {
            self.varying.extend(b.results(new));
            return b.results(new).into();
        }
        loops::drop_promises(b, new);
        let key = (b.kind(new), b.operands(new).into(), b.props(new).to_vec(), b.result_types(new).into());
        let kept = *self.hoisted.entry(key).or_insert(new);
        if kept == new {
            b.insert(new, Point::Before(self.mark))
        } else {
            b.erase_op(new)
        }
        b.results(kept).into()
    }

    /// As [`Copier::settle`], for integer arithmetic.
    fn settled(&mut self, b: &mut Builder<'_>, build: impl FnOnce(&mut Builder<'_>) -> Value) -> Value {
        let value = build(b);
        self.settle(b, b.def_op(value).expect("the op was just built"), true)[0]
    }

    fn resized(&mut self, b: &mut Builder<'_>, value: Value, ty: Type) -> Value {
        if b.ty(value) == ty { value } else { self.settled(b, |b| loops::resize(b, value, ty)) }
    }

    /// The copy of `value`. Sums before the nest are copied too, as the optimiser cannot see through `fir.convert`.
    fn value(&mut self, b: &mut Builder<'_>, value: Value, depth: usize) -> Value {
        if let Some(&copy) = self.copies.get(&value) {
            return copy;
        }
        if let Some(number) = fir::constant_through_conversions(b, value) {
            let ty = b.ty(value);
            return self.settled(b, |b| arith::number(b, ty, number));
        }
        let is_sum = |op| b.is::<arith::AddI>(op) || b.is::<arith::SubI>(op) || b.is::<arith::MulI>(op);
        let is_plain = |&op: &Op| {
            (is_sum(op) || b.is::<fir::Convert>(op) || b.is::<arith::Constant>(op))
                && b.operands(op).iter().chain([&value]).all(|&value| is_integer(b.ty(value)))
        };
        if let Some(op) = b.def_op(value).filter(|_| depth < MOST_DEPTH).filter(is_plain) {
            let operands: Values =
                Values::from_slice(b.operands(op)).iter().map(|&it| self.value(b, it, depth + 1)).collect();
            let ty = b.ty(value);
            let copy = if b.is::<fir::Convert>(op) {
                self.resized(b, operands[0], ty)
            } else {
                self.copied(b, op, &operands, true)[0]
            };
            self.copies.insert(value, copy);
            return copy;
        }
        value
    }

    fn index(&mut self, b: &mut Builder<'_>, value: Value) -> Copying<Value> {
        let copy = self.value(b, value, 0);
        if !is_integer(b.ty(copy)) {
            return Err(format!("a subscript is a '{}'", b.ty(copy)));
        }
        Ok(self.resized(b, copy, Type::INDEX))
    }

    fn copied(&mut self, b: &mut Builder<'_>, op: Op, operands: &[Value], may_hoist: bool) -> Values {
        let copy = b.copy(op, &mut Mapping::default());
        b.set_operands(copy, operands);
        self.settle(b, copy, may_hoist)
    }

    fn copy_loop(&mut self, b: &mut Builder<'_>, op: DoLoop) -> Copying<Op> {
        let step =
            crate::ops::constant_through_conversions(b, op.step).filter(|step| (1..128).contains(&step.unsigned_abs()));
        let step =
            step.filter(|_| !op.final_value && op.reduced.is_empty()).ok_or("its step is not a small constant")?;
        // A loop that counts down is copied as one over the negated index.
        let [zero, one, stride] = [0, 1, step.abs()].map(|number| self.settled(b, |b| arith::index(b, number)));
        let signed = |copier: &mut Copier, b: &mut Builder<'_>, value| {
            if step > 0 { value } else { copier.settled(b, |b| arith::subi(b, zero, value)) }
        };
        let (first, last) = (self.index(b, op.first)?, self.index(b, op.last)?);
        let (first, last) = (signed(self, b, first), signed(self, b, last));
        let end = self.settled(b, |b| arith::addi(b, last, one));

        let is_written =
            |&variable: &Value| b.users(variable).any(|user| b.is::<fir::Store>(user) && b.contains(op.id, user));
        let carried: Vec<Value> = self.live.iter().copied().filter(is_written).collect();
        let mut inits: Values = op.initial.iter().map(|&init| self.value(b, init, 0)).collect();
        inits.extend(carried.iter().map(|variable| self.contents[variable]));
        let (block, mut outcome) = (scf::block(b, op.body), Ok(()));
        let (arguments, ops) = (Values::from_slice(b.args(block)), b.ops(block).collect::<Vec<Op>>());
        let copy = scf::build_for(b, [first, end, stride], &inits, |b, iv, values| {
            self.varying.extend(values.iter().chain([&iv]));
            let iv = signed(self, b, iv);
            self.copies.extend(arguments.iter().copied().zip([iv].into_iter().chain(values.iter().copied())));
            self.contents.extend(carried.iter().copied().zip(values[op.initial.len()..].iter().copied()));
            outcome = ops[..ops.len() - 1].iter().try_for_each(|&inner| self.copy_op(b, inner));
            if outcome.is_err() {
                return Values::from_slice(values);
            }
            let given = Values::from_slice(b.operands(ops[ops.len() - 1]));
            let mut next: Values = given.into_iter().map(|value| self.value(b, value, 0)).collect();
            next.extend(carried.iter().map(|variable| self.contents[variable]));
            next
        });
        let name = Attr::string(b.kind(op.id).name);
        b.set_attr(copy.id, ORIGIN, Some(name));
        self.varying.extend(&copy.results);
        self.copies.extend(op.results.iter().copied().zip(copy.results.iter().copied()));
        self.contents.extend(carried.iter().copied().zip(copy.results[op.initial.len()..].iter().copied()));
        outcome.map(|()| copy.id)
    }

    fn copy_op(&mut self, b: &mut Builder<'_>, op: Op) -> Copying<()> {
        b.loc = b.loc(op);
        if let Some(inner) = b.view::<DoLoop>(op) {
            let loc = b.loc;
            return self.copy_loop(b, inner).map(|copy| b.set_loc(copy, loc));
        }
        if let Some(store) = b.view::<fir::Store>(op) {
            let value = self.value(b, store.value, 0);
            match b.producer::<fir::ArrayCoor>(store.address) {
                Some(element) => {
                    self.element(b, &element).map(|(array, at)| _ = memref::store(b, value, array, &at))?
                }
                None => _ = self.contents.insert(store.address, value),
            }
            return Ok(());
        }
        if !b.is::<fir::ArrayCoor>(op) {
            let results = self.computed(b, op)?;
            self.copies.extend(b.results(op).iter().copied().zip(results));
        }
        Ok(())
    }

    /// The copies of the results of `op`, which writes nothing.
    fn computed(&mut self, b: &mut Builder<'_>, op: Op) -> Copying<Values> {
        let (kind, refusal) = (b.kind(op), format!("it holds '{}'", b.kind(op)));
        let originals = Values::from_slice(b.operands(op));
        if let Some(load) = b.view::<fir::Load>(op) {
            if let Some(element) = b.producer::<fir::ArrayCoor>(load.address) {
                let (array, subscripts) = self.element(b, &element)?;
                let value = memref::load(b, array, &subscripts);
                self.varying.insert(value);
                return Ok([value][..].into());
            }
            if self.variables.contains(&load.address) {
                return self.contents.get(&load.address).map(|&value| [value][..].into()).ok_or(refusal);
            }
        }
        if originals.iter().any(|&operand| b.producer::<fir::ArrayCoor>(operand).is_some()) {
            return Err(refusal);
        }
        let operands: Values = originals.iter().map(|&operand| self.value(b, operand, 0)).collect();
        if b.is::<fir::NoReassoc>(op) {
            return Ok(operands);
        }
        if b.is::<fir::Convert>(op) && is_number(b.ty(operands[0])) && is_number(b.result_types(op)[0]) {
            let (value, from, to) = (operands[0], b.ty(operands[0]), b.result_types(op)[0]);
            let converted = match (from.is_float(), to.is_float()) {
                _ if from == to => value,
                (false, false) => self.resized(b, value, to),
                (false, true) if from != Type::INDEX => self.settled(b, |b| arith::sitofp(b, value, to)),
                (true, true) if from.bit_width() < to.bit_width() => self.settled(b, |b| arith::extf(b, value, to)),
                (true, true) if from.bit_width() > to.bit_width() => self.settled(b, |b| arith::truncf(b, value, to)),
                _ => return Err(refusal),
            };
            return Ok([converted][..].into());
        }
        if [&arith::DIALECT, &math::DIALECT].contains(&kind.dialect()) {
            let may_hoist = loops::is_total(b, op) || b.result_types(op).iter().all(|ty| ty.is_float());
            return Ok(self.copied(b, op, &operands, may_hoist));
        }
        let reads = b.is::<fir::Load>(op)
            || b.is::<fir::BoxAddr>(op)
            || b.is::<fir::BoxDims>(op)
            || b.is::<fir::CoordinateOf>(op);
        let is_list =
            b.is::<fir::Shape>(op) || b.is::<fir::ShapeShift>(op) || b.is::<fir::Shift>(op) || b.is::<fir::Slice>(op);
        if is_list || b.is::<fir::Undefined>(op) || b.is::<fir::FieldIndex>(op) {
            return Ok(self.copied(b, op, &operands, true));
        }
        if !reads || operands.iter().any(|operand| self.varying.contains(operand)) || !is_present(b, operands[0]) {
            return Err(refusal);
        }
        Ok(self.copied(b, op, &operands, true))
    }

    /// The memref and the subscripts for `op`. Their order is the reverse of Fortran's, and they count from 0.
    fn element(&mut self, b: &mut Builder<'_>, op: &fir::ArrayCoor) -> Copying<(Value, Values)> {
        let refusal = || "it has a section or an array that is not analysed".to_owned();
        let bounds = Bounds::of(b, op.shape, op.slice).map_err(|_| refusal())?;
        let (rank, ty) = (op.indices.len(), b.ty(op.memref));
        let array =
            types::as_array(types::referent(ty)).filter(|array| array.shape.len() == rank && is_number(array.element));
        let is_whole =
            bounds.path.is_empty() && bounds.substring.is_empty() && [0, 3 * rank].contains(&bounds.triples.len());
        let element =
            array.filter(|_| is_whole && [0, rank].contains(&bounds.origins.len())).ok_or_else(refusal)?.element;

        let mut subscripts = Values::new();
        for dim in (0..rank).rev() {
            let origin = match bounds.origins.get(dim) {
                Some(&origin) => self.index(b, origin)?,
                None => self.settled(b, |b| arith::index(b, 1)),
            };
            let index = self.index(b, op.indices[dim])?;
            let mut position = self.settled(b, |b| arith::subi(b, index, origin));
            if bounds.triples.get(3 * dim + 1).is_some_and(|&last| !fir::is_single_index(b, last)) {
                let (first, step) =
                    (self.index(b, bounds.triples[3 * dim])?, self.index(b, bounds.triples[3 * dim + 2])?);
                let skipped = self.settled(b, |b| arith::subi(b, first, origin));
                let scaled = self.settled(b, |b| arith::muli(b, position, step));
                position = self.settled(b, |b| arith::addi(b, scaled, skipped));
            }
            subscripts.push(position);
        }
        let source = self.value(b, op.memref, 0);
        let given = if types::is_box(ty) { &[][..] } else { &bounds.extents };
        let extents = given.iter().map(|&extent| self.index(b, extent)).collect::<Copying<Values>>()?;
        let is_known = if types::is_box(ty) { is_present(b, source) } else { extents.len() == rank };
        let is_invariant = |value: &Value| !self.varying.contains(value) && b.is_defined_outside(*value, self.root);
        if !is_known || !extents.iter().chain([&source]).all(is_invariant) {
            return Err(refusal());
        }
        let key = (source, extents);
        if !self.memrefs.contains_key(&key) {
            let view =
                b.at(Point::Before(self.mark), |b| self.view(b, source, &key.1, rank, element)).ok_or_else(refusal)?;
            self.memrefs.insert(key.clone(), view);
        }
        Ok((self.memrefs[&key], subscripts))
    }

    /// Builds a memref for `source`, which is a descriptor, or an address with `extents`.
    fn view(
        &mut self,
        b: &mut Builder<'_>,
        source: Value,
        extents: &[Value],
        rank: usize,
        element: Type,
    ) -> Option<Value> {
        let bytes = memref::descriptor::element_bytes(element)?;
        let (mut sizes, mut strides, mut address) = (Vec::new(), Vec::new(), source);
        if let Some(contents) = types::box_contents(b.ty(source)) {
            for dim in 0..rank {
                let dim = arith::index(b, dim as i64);
                let dims = fir::box_dims(b, source, dim);
                let stride = Mixed::Dynamic(dims.stride);
                self.is_aligned = Flag::equal(b, stride % bytes, 0).and(b, self.is_aligned);
                sizes.insert(0, Mixed::Dynamic(dims.extent));
                strides.insert(0, (stride / bytes).build(b));
            }
            let ty = if types::pointee(contents).is_some() { contents } else { types::reference(contents) };
            address = fir::box_addr(b, source, ty);
        } else {
            for &extent in extents {
                let stride = sizes
                    .first()
                    .zip(strides.first())
                    .map_or(Mixed::ONE, |(&size, &stride): (&Mixed, &Mixed)| (size * stride).build(b));
                strides.insert(0, stride);
                // The last extent of an array of assumed size is not a number.
                let size = Mixed::Dynamic(extent).folded(b);
                sizes.insert(0, if size.as_static().is_some_and(|size| size < 0) { Mixed::ZERO } else { size });
            }
        }
        let first = fir::cast(b, address, types::reference(element));
        let first = fir::cast(b, first, Type::memref(&[], element));
        Some(loops::strided_view(b, first, Mixed::ZERO, &sizes, &strides))
    }
}
