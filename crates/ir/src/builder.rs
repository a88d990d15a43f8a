//! Making ops at a place.

use std::ops::{Deref, DerefMut};

use crate::{Block, Body, Loc, Mapping, NewOp, Op, Point, Region, Scope, Type, Value};

/// A body, a place in it and a location. Each op's builder function takes one first.
pub struct Builder<'a> {
    ir: &'a mut Body,
    /// What lies around the body.
    pub scope: Scope<'a>,
    /// Where the next op goes.
    pub point: Point,
    /// The location that it gets.
    pub loc: Loc,
}

impl<'a> Builder<'a> {
    /// A builder in `ir` that puts ops at `point`, with the location `loc`.
    pub fn new(ir: &'a mut Body, scope: Scope<'a>, point: Point, loc: Loc) -> Builder<'a> {
        Builder { ir, scope, point, loc }
    }

    /// Goes to just before `op`, and takes its location.
    #[inline]
    pub fn go_before(&mut self, op: Op) {
        (self.point, self.loc) = (Point::Before(op), self.ir.loc(op));
    }

    /// Runs `build` at `point`, then comes back.
    pub fn at<T>(&mut self, point: Point, build: impl FnOnce(&mut Builder<'_>) -> T) -> T {
        build(&mut Builder { ir: self.ir, scope: self.scope, point, loc: self.loc })
    }

    /// The block in which the next op goes.
    pub fn block(&self) -> Block {
        self.block_at(self.point)
    }

    #[doc(hidden)]
    #[inline]
    pub fn create(&mut self, new: &NewOp<'_>) -> Op {
        self.ir.create_op_at(new, self.loc, self.point)
    }

    /// Copies `op` here.
    pub fn copy(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        self.ir.clone_op(op, self.point, mapping)
    }

    /// Adds an empty block with arguments of `types` to the end of `region`.
    pub fn append_block(&mut self, region: Region, types: &[Type]) -> Block {
        self.new_block(region, None, types)
    }

    /// Adds one before `next`.
    #[doc(hidden)]
    pub fn block_before(&mut self, next: Block, types: &[Type]) -> Block {
        self.new_block(self.block_region(next).expect("the block is in a region"), Some(next), types)
    }

    fn new_block(&mut self, region: Region, next: Option<Block>, types: &[Type]) -> Block {
        let block = self.ir.create_block();
        self.ir.insert_block(block, region, next);
        types.iter().for_each(|&ty| _ = self.ir.add_arg(block, ty, self.loc));
        block
    }

    /// Adds a block to `region`, and runs `build` in it with its arguments.
    pub fn fill<T>(
        &mut self,
        region: Region,
        types: &[Type],
        build: impl FnOnce(&mut Builder<'_>, &[Value]) -> T,
    ) -> T {
        let block = self.append_block(region, types);
        let arguments = crate::Values::from_slice(self.args(block));
        self.at(Point::End(block), |b| build(b, &arguments))
    }

    /// Erases `op`, stepping past it if the builder stands there.
    pub fn erase_op(&mut self, op: Op) {
        self.step_past(op);
        self.ir.erase_op(op);
    }

    /// As [`Body::replace_op`], stepping past `op` if the builder stands there.
    pub fn replace_op(&mut self, op: Op, values: &[Value]) {
        self.step_past(op);
        self.ir.replace_op(op, values);
    }

    #[inline]
    fn step_past(&mut self, op: Op) {
        if self.point == Point::Before(op) {
            self.point = self.after(op);
        }
    }
}

impl Deref for Builder<'_> {
    type Target = Body;

    #[inline]
    fn deref(&self) -> &Body {
        self.ir
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Body {
        self.ir
    }
}
