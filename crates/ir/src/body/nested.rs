//! Bodies inside bodies, and editing them in parallel.

use crate::{Body, Loc, NewOp, Op, Point, Result, Scope};

pub(super) struct Stub {
    /// `None` while a pass has it.
    body: Option<Box<Body>>,
    has_contents: bool,
}

impl Body {
    #[inline]
    fn stub(&self, op: Op) -> Option<&Stub> {
        self.rare(op)?.stub.as_deref()
    }

    pub(super) fn stub_body(&mut self, op: Op) -> Option<&mut Option<Box<Body>>> {
        Some(&mut self.rare.get_mut(self.ops[op].rare as usize)?.stub.as_mut()?.body)
    }

    #[doc(hidden)]
    #[inline]
    pub fn is_stub(&self, op: Op) -> bool {
        self.stub(op).is_some()
    }

    /// The body of a function or module that stands in this one as a stub. A pass that runs on a sibling cannot see it.
    #[inline]
    pub fn inner(&self, op: Op) -> Option<&Body> {
        self.stub(op)?.body.as_deref()
    }

    /// Moves out the body of `stub`, for a caller that is taking this one apart. The stub can still be read.
    #[doc(hidden)]
    pub fn take_inner(&mut self, stub: Op) -> Body {
        *self.stub_body(stub).and_then(Option::take).expect("the op is a stub")
    }

    /// Whether any region of `op` has a block: a definition rather than a declaration.
    pub fn has_contents(&self, op: Op) -> bool {
        self.stub(op).map_or_else(
            || self.regions(op).iter().any(|&region| self.entry(region).is_some()),
            |stub| stub.has_contents,
        )
    }

    /// The stubs in this body, in order.
    #[doc(hidden)]
    pub fn stubs(&self) -> Vec<Op> {
        if self.rare.iter().all(|rare| rare.stub.is_none()) {
            return Vec::new();
        }
        self.ops(self.top).flat_map(|op| self.pre_order(op)).filter(|&op| self.is_stub(op)).collect()
    }

    /// How many ops there are, here and in nested bodies.
    #[doc(hidden)]
    pub fn total_ops(&self) -> usize {
        let nested = self.rare.iter().filter_map(|rare| rare.stub.as_ref()?.body.as_deref());
        self.live_ops + nested.map(Body::total_ops).sum::<usize>()
    }

    /// Repeats a change to a stub on the op that it stands for.
    pub(super) fn mirror(&mut self, op: Op, change: impl FnOnce(&mut Body, Op)) {
        if let Some(Some(inner)) = self.stub_body(op) {
            change(inner, inner.root());
        }
    }

    /// Puts the root of `inner`, which must own its arena, at `point`. Returns its stub.
    #[doc(hidden)]
    pub fn insert_body(&mut self, inner: Body, point: Point) -> Op {
        self.insert_trimmed(inner.trimmed(), point)
    }

    /// With no room to spare, as it is kept in a stub.
    #[doc(hidden)]
    pub fn trimmed(mut self) -> Box<Body> {
        self.shrink_to_fit();
        Box::new(self)
    }

    #[doc(hidden)]
    pub fn insert_trimmed(&mut self, inner: Box<Body>, point: Point) -> Op {
        let root = inner.root();
        let regions: Vec<_> = inner.regions(root).iter().map(|_| self.create_region()).collect();
        let new = NewOp {
            props: inner.props(root),
            attrs: inner.attrs(root),
            regions: &regions,
            ..NewOp::of(inner.kind(root))
        };
        let stub = self.create_op(&new, inner.loc(root));
        if regions.is_empty() {
            self.ops[stub].rare = self.rare.len() as u32;
            self.rare.push(Default::default());
        }
        let has_contents = inner.has_contents(root);
        self.rare[self.ops[stub].rare as usize].stub = Some(Box::new(Stub { body: Some(inner), has_contents }));
        self.insert(stub, point);
        stub
    }

    /// Copies `op` of `source` to `point`, into a body of its own if it is of a kind that has one.
    #[doc(hidden)]
    pub fn adopt(&mut self, source: &Body, op: Op, point: Point) -> Op {
        if source.kind(op).owns_arena() {
            return self.insert_body(source.extract(op), point);
        }
        self.clone_op_from(source, op, point, &mut Default::default())
    }

    /// Gives a function or module that was built in place a body of its own. Returns its stub.
    #[doc(hidden)]
    pub fn outline(&mut self, op: Op) -> Op {
        if self.is_stub(op) {
            return op;
        }
        let stub = self.insert_body(self.extract(op), Point::Before(op));
        self.erase_op(op);
        stub
    }

    /// Runs `edit` on the body of each stub, in parallel, while this body is only read.
    ///
    /// Afterwards each stub is brought up to date: `edit` may change, replace or erase the root, or
    /// give it siblings. Requested symbols are then added in the order of `stubs`. The error is that
    /// of the first body that failed.
    #[doc(hidden)]
    pub fn edit_bodies(
        &mut self,
        scope: Scope<'_>,
        stubs: &[Op],
        edit: impl Fn(&mut Body, Scope<'_>) -> Result + Sync,
    ) -> Result {
        let take = |&stub: &Op| (stub, self.stub_body(stub).and_then(Option::take).expect("the op is a stub"));
        let bodies: Vec<(Op, Box<Body>)> = stubs.iter().map(take).collect();
        let total_ops = bodies.iter().map(|(_, body)| body.live_ops).sum();
        let outer = &*self;
        let edited = scope.context.parallel_map(bodies, total_ops, |(stub, mut body)| {
            body.preload();
            let before = body.changes;
            let result = edit(&mut body, scope.inside(outer, stub));
            let changed = body.changes != before;
            if changed {
                body.journal = None;
                body.shrink_to_fit();
            }
            // Found here, where the body is in the cache.
            let fits_stub = !changed || (body.requests.is_empty() && outer.stands_for(stub, &body));
            (stub, body, changed, fits_stub, result)
        });
        let mut outcome = Ok(());
        let mut granted = Default::default();
        for (stub, mut body, changed, fits_stub, result) in edited {
            outcome = outcome.and(result);
            self.changes += u64::from(changed);
            if !fits_stub {
                self.take_requests(scope.context, &mut body, stub, &mut granted);
            }
            if fits_stub || self.stands_for(stub, &body) {
                *self.stub_body(stub).expect("the op is a stub") = Some(body);
            } else {
                self.replace_stub(stub, body);
            }
        }
        outcome
    }

    /// Runs `edit` on every nested body, innermost first, and then on this one. Ids in nested bodies do not outlast it.
    #[doc(hidden)]
    pub fn edit_each_body(
        &mut self,
        scope: Scope<'_>,
        edit: &(impl Fn(&mut Body, Scope<'_>) -> Result + Sync),
    ) -> Result {
        let stubs = self.stubs();
        if !stubs.is_empty() {
            self.edit_bodies(scope, &stubs, |inner, scope| {
                inner.edit_each_body(scope, edit).map(|()| inner.compact())
            })?;
        }
        edit(self, scope)?;
        self.grant_own_requests(scope.context);
        Ok(())
    }

    /// Whether `inner` has one root, which is still as `stub` shows it.
    fn stands_for(&self, stub: Op, inner: &Body) -> bool {
        let outline = |ir: &Body, op| (ir.kind(op), ir.attrs(op), ir.loc(op), ir.has_contents(op));
        let only = inner.first_op(inner.top).filter(|&root| inner.next_op(root).is_none());
        only.is_some_and(|root| outline(inner, root) == outline(self, stub) && inner.props(root) == self.props(stub))
    }

    /// The op in the top block that has the most in it keeps the arena; its siblings are copied out.
    fn replace_stub(&mut self, stub: Op, mut inner: Box<Body>) {
        let tops: Vec<Op> = inner.ops(inner.top).collect();
        let mut owners = tops.iter().copied().filter(|&op| inner.kind(op).owns_arena());
        let keeper = if tops.len() == 1 { owners.next() } else { owners.max_by_key(|&op| inner.walk(op).count()) };
        let after = self.after(stub);
        let mut point = Point::Before(stub);
        for op in tops {
            if Some(op) == keeper {
                point = after;
            } else {
                self.adopt(&inner, op, point);
                inner.erase_op(op);
            }
        }
        if keeper.is_some() {
            self.insert_trimmed(inner, Point::Before(stub));
        }
        self.erase_op(stub);
    }

    /// Applies `change` to the location of every op and block argument, nested bodies included.
    #[doc(hidden)]
    pub fn map_locs(&mut self, change: &impl Fn(Loc) -> Loc) {
        for index in 0..self.ops_made() {
            let op = self.ops.id_at(index);
            self.ops[op].loc = change(self.ops[op].loc);
        }
        self.arguments.iter_mut().for_each(|argument| argument.loc = change(argument.loc));
        self.rare
            .iter_mut()
            .filter_map(|rare| rare.stub.as_mut()?.body.as_mut())
            .for_each(|inner| inner.map_locs(change));
    }
}
