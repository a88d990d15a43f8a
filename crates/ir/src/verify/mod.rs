//! Checking that IR is well formed.

mod declared;
mod signatures;
mod traits;

use std::any::Any;
use std::ops::Deref;
use std::sync::{Mutex, PoisonError};

use crate::{
    Block, Body, Context, Diagnostic, Dominance, Error, Name, Op, OpRef, Region, Result, Scope, Traits, ensure,
    with_deep_stack,
};

pub use declared::verify_structure;

/// What an op's verifier reads: the body, and what lies around it.
///
/// Every op in sight has the operands and properties it declares, so it can be read as a view.
pub struct Verifier<'a> {
    /// The body that holds the op.
    pub ir: &'a Body,
    /// What lies around that body.
    pub scope: Scope<'a>,
    memos: Mutex<Vec<Box<dyn Any + Send>>>,
}

impl Deref for Verifier<'_> {
    type Target = Body;

    fn deref(&self) -> &Body {
        self.ir
    }
}

/// Checks `ir` and every body in it. The error is the first in source order.
pub fn verify(context: &Context, ir: &Body) -> Result {
    let verifier = Verifier { ir, scope: Scope::new(context), memos: Mutex::default() };
    with_deep_stack(|| verifier.body().and_then(|users| verifier.symbol_uses(&users)))
}

/// Puts an error that has no place at `op`, in upstream's form.
#[cold]
pub(crate) fn blame(ir: &Body, op: Op, mut error: Error) -> Error {
    if error.loc.is_none() {
        error.message = format!("'{}' op {}", ir.kind(op), error.message);
    }
    error.or_at(ir.loc(op))
}

/// The ops of a body that have symbol uses to check, in order. A stub comes with those of its own body.
#[derive(Default)]
struct SymbolUsers {
    ops: Vec<Op>,
    nested: Vec<(Op, SymbolUsers)>,
    count: usize,
}

/// What one walk over a body keeps.
#[derive(Default)]
struct Walk {
    dominance: Dominance,
    /// Reported only if nothing else is wrong, as upstream checks dominance last.
    undominated: Option<Error>,
    symbol_users: SymbolUsers,
    /// The verdict on each nested body, last first.
    nested: Vec<Result<SymbolUsers>>,
}

impl<'a> Verifier<'a> {
    /// An error at another op than the one being verified.
    pub fn error_at(&self, op: Op, message: impl Into<String>) -> Error {
        blame(self, op, Diagnostic::unplaced(message))
    }

    /// Runs `work` on the `T` that lasts while this body is verified, for verdicts that many ops share.
    #[doc(hidden)]
    pub fn with_memo<T: Any + Default + Send, R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let mut memos = self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        if !memos.iter().any(|memo| memo.is::<T>()) {
            memos.push(Box::new(T::default()));
        }
        work(memos.iter_mut().find_map(|memo| memo.downcast_mut()).expect("a T was just added"))
    }

    /// The op that defines `name`, as seen from `from`.
    pub fn lookup(&self, from: impl Into<Op>, name: Name) -> Option<OpRef<'a>> {
        self.scope.lookup(self.ir, from.into(), name)
    }

    fn of_stub(&self, stub: Op) -> Verifier<'_> {
        let ir = self.inner(stub).expect("no pass is running");
        Verifier { ir, scope: self.scope.inside(self.ir, stub), memos: Mutex::default() }
    }

    fn body(&self) -> Result<SymbolUsers> {
        self.preload();
        let stubs = self.stubs();
        let total_ops = if stubs.len() > 1 { self.total_ops() } else { 0 };
        let nested = self.scope.context.parallel_map(stubs, total_ops, |stub| self.of_stub(stub).body());
        let mut walk = Walk { nested, ..Walk::default() };
        walk.nested.reverse();
        self.op(self.ir, self.root(), &mut walk)?;
        walk.symbol_users.count += walk.symbol_users.ops.len();
        walk.undominated.map_or(Ok(walk.symbol_users), Err)
    }

    #[inline(never)]
    fn take_verdict(stub: Op, walk: &mut Walk) -> Result {
        let (inner, users) = (walk.nested.pop().expect("a verdict for each stub")?, &mut walk.symbol_users);
        if inner.count > 0 {
            users.count += inner.count;
            users.ops.push(stub);
            users.nested.push((stub, inner));
        }
        Ok(())
    }

    #[inline(always)]
    fn op(&self, ir: &Body, op: Op, walk: &mut Walk) -> Result {
        let (kind, is_simple) = (ir.kind(op), ir.is_simple(op));
        if !is_simple && ir.is_stub(op) {
            return Verifier::take_verdict(op, walk);
        }
        if kind.verify_symbols.is_some() {
            walk.symbol_users.ops.push(op);
        }
        self.on_entry(ir, op).map_err(|error| blame(self, op, error))?;
        if !ir.follows_its_operands(op) && walk.undominated.is_none() {
            walk.undominated = self.operands_dominate(op, &mut walk.dominance).err();
        }
        if (is_simple || ir.regions(op).is_empty()) && kind.verify_regions.is_none() {
            return Ok(());
        }
        self.contents(op, walk)
    }

    #[inline(never)]
    fn contents(&self, op: Op, walk: &mut Walk) -> Result {
        let kind = self.kind(op);
        for &region in self.regions(op) {
            self.region(op, region, walk).map_err(|error| blame(self, op, error))?;
        }
        let own = || kind.verify_regions.map_or(Ok(()), |verify| verify(op, self));
        traits::verify_region_traits(op, self).and_then(|()| own()).map_err(|error| blame(self, op, error))
    }

    #[inline(always)]
    fn on_entry(&self, ir: &Body, op: Op) -> Result {
        if !ir.attrs(op).is_empty() {
            self.dialect_attrs(op)?;
        }
        let kind = ir.kind(op);
        if kind.is_registered() {
            // The parser has checked the structure of what it read, and builders are typed.
            if cfg!(debug_assertions) {
                verify_structure(self, op)?;
            }
            signatures::check_once(self, ir, op)?;
            traits::verify_placement(kind, op, self)?;
        }
        kind.verify.map_or(Ok(()), |verify| verify(op, self))
    }

    #[inline(never)]
    fn dialect_attrs(&self, op: Op) -> Result {
        self.attrs(op).entries().iter().try_for_each(|&(name, value)| {
            let dialect = name.as_str().split_once('.').and_then(|(prefix, _)| self.scope.context.dialect(prefix));
            dialect.map_or(Ok(()), |dialect| (dialect.verify_attr)(op, name, value, self))
        })
    }

    #[inline(never)]
    fn region(&self, owner: Op, region: Region, walk: &mut Walk) -> Result {
        let kind = self.kind(owner);
        let Some(entry) = self.entry(region) else { return Ok(()) };
        ensure!(
            self.has_one_block(region) || !kind.has(Traits::GraphRegions),
            "expects a graph region to have 0 or 1 blocks"
        );
        ensure!(self.edges_into(entry).next().is_none(), "entry block of region may not have predecessors");
        let needs_terminator = !(self.has_one_block(region) && kind.might_have(Traits::NoTerminator));
        for block in self.blocks(region) {
            ensure!(
                !needs_terminator || self.first_op(block).is_some(),
                "has an empty block: expect at least a terminator"
            );
            self.block(self.ir, block, needs_terminator, walk)?;
        }
        Ok(())
    }

    /// `ir` is `self.ir`, which as a parameter need not be read again after each call.
    #[inline(never)]
    fn block(&self, ir: &Body, block: Block, needs_terminator: bool, walk: &mut Walk) -> Result {
        for op in ir.ops(block) {
            if !ir.is_simple(op) && !ir.successors(op).is_empty() && ir.next_op(op).is_some() {
                return Err(self.error_at(op, "has block successors, and so must terminate its parent block"));
            }
            self.op(ir, op, walk)?;
        }
        let Some(last) = self.last_op(block) else { return Ok(()) };
        if self.successors(last).iter().any(|&next| self.block_region(next) != self.block_region(block)) {
            return Err(self.error_at(last, "branches to a block of a different region"));
        }
        if needs_terminator && self.terminator(block).is_none() {
            return Err(Diagnostic::error(
                self.loc(last),
                format!("block with no terminator, ends with '{}'", self.kind(last)),
            ));
        }
        Ok(())
    }

    #[inline(never)]
    fn operands_dominate(&self, op: Op, dominance: &mut Dominance) -> Result {
        let Some(index) = self.operands(op).iter().position(|&operand| !dominance.value_dominates(self, operand, op))
        else {
            return Ok(());
        };
        if self.block_of(op).is_some_and(|block| !dominance.is_reachable(self, block)) {
            return Ok(());
        }
        let error = Diagnostic::error(self.loc(op), format!("operand #{index} does not dominate this use"));
        Err(error.with_note(self.value_loc(self.operands(op)[index]), "operand defined here"))
    }

    fn symbol_uses(&self, users: &SymbolUsers) -> Result {
        let in_stub = |(stub, users): &(Op, SymbolUsers)| self.of_stub(*stub).symbol_uses(users);
        let mut nested =
            self.scope.context.parallel_map(users.nested.iter().collect(), users.count, in_stub).into_iter();
        users.ops.iter().try_for_each(|&op| match self.kind(op).verify_symbols {
            _ if self.is_stub(op) => nested.next().expect("a verdict for each stub"),
            Some(verify) => verify(op, self).map_err(|error| blame(self, op, error)),
            None => Ok(()),
        })
    }
}
