//! Copying ops, within a body or from one to another.

use foldhash::HashMap;
use smallvec::SmallVec;

use crate::{Attr, Block, Body, Dictionary, Loc, NewOp, Op, OpKind, Point, Region, Type, Types, Value, Values};

/// What stands for each value and block in a copy.
#[derive(Default, Clone)]
pub struct Mapping {
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
}

impl Mapping {
    /// Has `to` stand for `from`.
    pub fn map(&mut self, from: Value, to: Value) {
        self.values.insert(from, to);
    }

    #[doc(hidden)]
    pub fn map_all(&mut self, from: &[Value], to: &[Value]) {
        self.values.extend(from.iter().copied().zip(to.iter().copied()));
    }

    /// The stand-in for `value`, or `value` itself.
    pub fn value(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    #[doc(hidden)]
    pub fn block(&self, block: Block) -> Block {
        self.blocks.get(&block).copied().unwrap_or(block)
    }
}

/// An op's parts, held apart from its body so that the copy can go into the same one.
struct Parts {
    kind: OpKind,
    loc: Loc,
    operands: Values,
    results: Values,
    result_types: Types,
    props: SmallVec<[Option<Attr>; 8]>,
    attrs: Dictionary,
    successors: SmallVec<[Block; 2]>,
    regions: SmallVec<[Region; 2]>,
    inner: Option<Body>,
}

struct Cloner<'a> {
    /// `None` when copying within `target`.
    source: Option<&'a Body>,
    target: &'a mut Body,
    mapping: &'a mut Mapping,
    /// Copies made before all that they use was copied, with the original operands.
    pending: Vec<(Op, Values)>,
}

impl Cloner<'_> {
    fn source(&self) -> &Body {
        self.source.unwrap_or(self.target)
    }

    fn parts(&self, op: Op) -> Parts {
        let ir = self.source();
        Parts {
            kind: ir.kind(op),
            loc: ir.loc(op),
            operands: ir.operands(op).into(),
            results: ir.results(op).into(),
            result_types: ir.result_types(op).into(),
            props: ir.props(op).into(),
            attrs: ir.attrs(op),
            successors: ir.successors(op).iter().map(|&block| self.mapping.block(block)).collect(),
            regions: ir.regions(op).into(),
            inner: ir.inner(op).map(|inner| inner.extract(inner.root())),
        }
    }

    fn op(&mut self, op: Op, point: Point) -> Op {
        let parts = self.parts(op);
        if let Some(inner) = parts.inner {
            return self.target.insert_body(inner, point);
        }
        let mapped: Option<Values> =
            parts.operands.iter().map(|operand| self.mapping.values.get(operand).copied()).collect();
        let regions: SmallVec<[Region; 2]> = parts.regions.iter().map(|_| self.target.create_region()).collect();
        let Parts { kind, attrs, ref result_types, ref props, ref successors, .. } = parts;
        let operands = mapped.as_deref().unwrap_or_default();
        let new = NewOp { kind, operands, result_types, props, attrs, successors, regions: &regions };
        let copy = self.target.create_op_at(&new, parts.loc, point);
        if mapped.is_none() {
            self.pending.push((copy, parts.operands));
        }
        self.mapping.map_all(&parts.results, self.target.results(copy));
        parts.regions.into_iter().zip(regions).for_each(|(from, to)| self.region(from, to, None));
        copy
    }

    fn region(&mut self, from: Region, to: Region, next: Option<Block>) {
        let blocks: Vec<Block> = self.source().blocks(from).collect();
        for &block in &blocks {
            let copy = self.target.create_block();
            self.target.insert_block(copy, to, next);
            self.mapping.blocks.insert(block, copy);
            let ir = self.source();
            let arguments: Vec<(Value, Type, Loc)> =
                ir.args(block).iter().map(|&arg| (arg, ir.ty(arg), ir.value_loc(arg))).collect();
            for (argument, ty, loc) in arguments {
                self.mapping.map(argument, self.target.add_arg(copy, ty, loc));
            }
        }
        for block in blocks {
            for op in self.source().ops(block).collect::<Vec<_>>() {
                self.op(op, Point::End(self.mapping.block(block)));
            }
        }
    }

    fn finish(self) {
        for (copy, mut operands) in self.pending {
            debug_assert!(
                self.source.is_none() || operands.iter().all(|operand| self.mapping.values.contains_key(operand))
            );
            operands.iter_mut().for_each(|operand| *operand = self.mapping.value(*operand));
            self.target.set_operands(copy, &operands);
        }
    }
}

impl Body {
    fn cloning<T>(
        &mut self,
        source: Option<&Body>,
        mapping: &mut Mapping,
        work: impl FnOnce(&mut Cloner<'_>) -> T,
    ) -> T {
        let mut cloner = Cloner { source, target: self, mapping, pending: Vec::new() };
        let result = work(&mut cloner);
        cloner.finish();
        result
    }

    /// Copies `op` and all inside it to `point`, and adds what it defines to `mapping`.
    pub fn clone_op(&mut self, op: Op, point: Point, mapping: &mut Mapping) -> Op {
        self.cloning(None, mapping, |cloner| cloner.op(op, point))
    }

    /// As [`Body::clone_op`], from another body. `mapping` must cover all that `op` uses from outside.
    #[doc(hidden)]
    pub fn clone_op_from(&mut self, source: &Body, op: Op, point: Point, mapping: &mut Mapping) -> Op {
        self.cloning(Some(source), mapping, |cloner| cloner.op(op, point))
    }

    /// Copies the blocks of `from` into `to`, before `next` or else at the end.
    pub fn clone_region(&mut self, from: Region, to: Region, next: Option<Block>, mapping: &mut Mapping) {
        self.cloning(None, mapping, |cloner| cloner.region(from, to, next));
    }

    /// As [`Body::clone_region`], from another body.
    #[doc(hidden)]
    pub fn clone_region_from(
        &mut self,
        source: &Body,
        from: Region,
        to: Region,
        next: Option<Block>,
        mapping: &mut Mapping,
    ) {
        self.cloning(Some(source), mapping, |cloner| cloner.region(from, to, next));
    }

    /// A copy of `op`, which uses nothing from outside, as the root of a new body.
    #[doc(hidden)]
    pub fn extract(&self, op: Op) -> Body {
        if let Some(inner) = self.inner(op) {
            return inner.extract(inner.root());
        }
        let mut copy = Body::default();
        copy.clone_op_from(self, op, Point::End(copy.top), &mut Mapping::default());
        copy
    }
}
