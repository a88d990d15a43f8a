//! Building calls of libomp, branches, loops and stack slots in the place of an op.

use std::ops::{Deref, DerefMut};

use terrace_dialects::llvm::{self, IntPredicate, Linkage, Overflow};
use terrace_ir::{Attr, Block, Builder, Name, Op, Placement, Point, Region, Result, Type, Value, Values, ensure};
use terrace_lower::c_names::{c_symbol, request_c_function};
use terrace_lower::llvm::resize;
use terrace_lower::stack::frame_of;

use super::thread_number;
use crate::is_omp;

/// What libomp and its tools are told of a call's place, as the flags of an `ident_t`.
#[derive(Clone, Copy)]
pub enum Site {
    Plain = 0x2,
    Loop = 0x202,
    Sections = 0x402,
}

/// What becomes of the stack that an inlined region takes as it runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Stack {
    Keep,
    Release,
}

/// A builder that stands at the end of a block with no terminator yet.
pub struct Emitter<'a> {
    builder: Builder<'a>,
    /// Where the code goes on. New blocks come before it.
    pub rest: Block,
}

impl<'a> Deref for Emitter<'a> {
    type Target = Builder<'a>;

    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Emitter<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}

impl<'a> Emitter<'a> {
    pub fn before(mut builder: Builder<'a>, op: Op) -> Emitter<'a> {
        let head = builder.block_at(Point::Before(op));
        let rest = builder.split_block(Point::Before(op));
        builder.point = Point::End(head);
        Emitter { builder, rest }
    }

    /// Ends what [`Emitter::before`] began, and erases `op`.
    pub fn replace(mut self, op: Op) {
        self.go_on_at(self.rest);
        self.erase_op(op);
    }

    pub fn new_block(&mut self, types: &[Type]) -> Block {
        self.builder.block_before(self.rest, types)
    }

    /// Branches to `block`, and stands at its end.
    pub fn go_on_at(&mut self, block: Block) {
        llvm::br(self, block, &[]);
        self.point = Point::End(block);
    }

    /// Branches to `exit` if `condition` holds.
    pub fn leave_if(&mut self, condition: Value, exit: Block) {
        let next = self.new_block(&[]);
        llvm::cond_br(self, condition, exit, &[], next, &[]);
        self.point = Point::End(next);
    }

    pub fn when(&mut self, condition: Value, then: impl FnOnce(&mut Self) -> Result) -> Result {
        let (inside, after) = (self.new_block(&[]), self.new_block(&[]));
        llvm::cond_br(self, condition, inside, &[], after, &[]);
        self.point = Point::End(inside);
        then(self)?;
        self.go_on_at(after);
        Ok(())
    }

    /// A loop whose `body` gives the next values of its variables. Returns the branch back to its start.
    pub fn repeat_while(
        &mut self,
        initial: &[Value],
        goes_on: impl FnOnce(&mut Self, &[Value]) -> Value,
        body: impl FnOnce(&mut Self, &[Value]) -> Result<Values>,
    ) -> Result<Op> {
        let types = self.types(initial);
        let (header, inside) = (self.new_block(&types), self.new_block(&[]));
        llvm::br(self, header, initial);
        let variables = Values::from_slice(self.args(header));
        self.point = Point::End(header);
        let condition = goes_on(self, &variables);
        let test = self.point;
        self.point = Point::End(inside);
        let next = body(self, &variables)?;
        let (back, after) = (llvm::br(self, header, &next).id, self.new_block(&[]));
        self.at(test, |b| llvm::cond_br(b, condition, inside, &[], after, &[]));
        self.point = Point::End(after);
        Ok(back)
    }

    /// Runs `body` with `first`, `first + step` and so on, while that is less than `end`.
    pub fn count(
        &mut self,
        first: Value,
        end: Value,
        step: Value,
        body: impl FnOnce(&mut Self, Value) -> Result,
    ) -> Result {
        let is_short = |e: &mut Self, at: &[Value]| llvm::icmp(e, IntPredicate::Slt, at[0], end);
        self.repeat_while(&[first], is_short, |e, at| {
            body(e, at[0])?;
            Ok(Values::from_slice(&[e.add_without_overflow(at[0], step)]))
        })
        .map(drop)
    }

    pub fn add_without_overflow(&mut self, x: Value, y: Value) -> Value {
        llvm::Add::build(self, x, y, Overflow::NSW).result
    }

    pub fn i32(&mut self, number: i64) -> Value {
        llvm::int(self, Type::I32, number)
    }

    pub fn i64(&mut self, number: i64) -> Value {
        llvm::int(self, Type::I64, number)
    }

    /// The integer `value` as one of type `ty`, or else `default`.
    pub fn int_or(&mut self, value: Option<Value>, ty: Type, default: i64) -> Result<Value> {
        let Some(value) = value else { return Ok(llvm::int(self, ty, default)) };
        ensure!(self.ty(value).is_int(), "a clause needs an integer, but has a '{}'", self.ty(value));
        Ok(resize(self, value, ty, true))
    }

    pub fn is_nonzero(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let zero = llvm::int(self, ty, 0);
        llvm::icmp(self, IntPredicate::Ne, value, zero)
    }

    pub fn not(&mut self, condition: Value) -> Value {
        let one = llvm::int(self, Type::I1, 1);
        llvm::xor(self, condition, one)
    }

    pub fn size_of(&mut self, ty: Type) -> Value {
        let null = llvm::mlir_zero(self, llvm::ptr());
        let end = llvm::gep(self, ty, null, &[1.into()]);
        llvm::ptrtoint(self, end, Type::I64)
    }

    pub fn member(&mut self, ty: Type, base: Value, index: usize) -> Value {
        llvm::gep(self, ty, base, &[0.into(), (index as i32).into()])
    }

    /// Where the slots of the current function or construct go.
    fn frame_start(&self) -> Point {
        let (_, entry) = frame_of(self, self.block()).expect("the code is in a function");
        self.start_of(entry)
    }

    pub fn slot(&mut self, ty: Type) -> Value {
        let start = self.frame_start();
        self.at(start, |b| {
            let one = llvm::int(b, Type::I64, 1);
            llvm::alloca(b, one, ty, llvm::ptr())
        })
    }

    /// Moves each slot of constant size from the entry block of `region` to the frame, so that no loop repeats it.
    fn hoist_slots(&mut self, entry: Block) {
        let slots: Vec<llvm::Alloca> = self.ops(entry).filter_map(|op| self.view(op)).collect();
        for slot in slots {
            let Some(count) = self.constant_i64(slot.count) else { continue };
            let start = self.frame_start();
            let count = self.at(start, |b| llvm::int(b, Type::I64, count));
            self.set_operand(slot.id, 0, count);
            let after_count = self.after_definition(count);
            self.insert(slot.id, after_count);
        }
    }

    /// Moves the blocks of `region` here, with `arguments` for its first ones. Returns what it yields.
    pub fn inline(&mut self, region: Region, arguments: &[Value], stack: Stack) -> Result<Values> {
        let Some(entry) = self.entry(region) else { return Ok(Values::new()) };
        let parameters = Values::from_slice(self.args(entry));
        for (&parameter, &argument) in parameters.iter().zip(arguments) {
            let (wanted, given) = (self.ty(parameter), self.ty(argument));
            ensure!(wanted == given, "a region takes a '{wanted}', but its variable is a '{given}'");
            self.replace_all_uses(parameter, argument);
        }
        ensure!(parameters.iter().all(|&it| !self.is_used(it)), "its region takes an argument that no clause gives");
        self.set_args(entry, &[]);
        self.hoist_slots(entry);
        let takes_stack = stack == Stack::Release && self.walk_region(region).any(|op| self.is::<llvm::Alloca>(op));
        let top = takes_stack.then(|| llvm::intr_stacksave(self, llvm::ptr()));

        let exits: Vec<Op> =
            self.blocks(region).filter_map(|block| self.last_op(block)).filter(|&op| is_omp(self, op)).collect();
        let (rest, types) = (self.rest, exits.first().map(|&exit| self.operand_types(exit)).unwrap_or_default());
        let outer = self.block_region(rest).expect("the block is in a region");
        self.move_blocks(region, outer, Some(rest));
        llvm::br(self, entry, &[]);
        let join = self.new_block(&types);
        for exit in exits {
            let yielded = Values::from_slice(self.operands(exit));
            self.at(Point::Before(exit), |b| llvm::br(b, join, &yielded));
            self.erase_op(exit);
        }
        self.point = Point::End(join);
        if let Some(top) = top {
            llvm::intr_stackrestore(self, top);
        }
        Ok(Values::from_slice(self.args(join)))
    }

    /// Calls the C function `name` of type `ty`.
    pub fn call_typed(&mut self, name: &str, ty: Type, arguments: &[Value]) -> Option<Value> {
        let symbol = c_symbol(self, name);
        if self.scope.beside(symbol).is_none() {
            request_c_function(self, symbol, ty, Placement::Back);
        }
        llvm::call_direct(self, symbol, ty, arguments).result
    }

    pub fn call(&mut self, name: &str, arguments: &[Value], result: Type) -> Option<Value> {
        let ty = llvm::func_type(result, &self.types(arguments), false);
        self.call_typed(name, ty, arguments)
    }

    /// Calls one of the functions that take nothing and give an `int`.
    pub fn query(&mut self, name: &str) -> Value {
        self.call(name, &[], Type::I32).expect("it has a result")
    }

    /// The first two arguments of most `__kmpc_` functions: the call's place and the thread's global number.
    pub fn caller(&mut self, site: Site) -> [Value; 2] {
        let place = self.place(site);
        [place, self.call(thread_number::QUERY, &[place], Type::I32).expect("it has a result")]
    }

    /// Calls a function with no result, for `caller`.
    pub fn tell(&mut self, name: &str, caller: [Value; 2], more: &[Value]) {
        self.call(name, &[&caller, more].concat(), llvm::void());
    }

    /// Calls a function that gives an `int`, for `caller`, and returns whether that is not 0.
    pub fn ask(&mut self, name: &str, caller: [Value; 2], more: &[Value]) -> Value {
        let answer = self.call(name, &[&caller, more].concat(), Type::I32).expect("it has a result");
        self.is_nonzero(answer)
    }

    pub fn place(&mut self, site: Site) -> Value {
        const SOURCE: &[u8] = b";unknown;unknown;0;0;;\0";
        let (name, source) = (Name::new(format!("terrace.omp.site.{}", site as i64)), Name::new("terrace.omp.source"));
        self.request_symbol(source, Placement::Back, |b| _ = llvm::global_string(b, source, Linkage::Private, SOURCE));
        self.request_symbol(name, Placement::Back, |b| {
            let ty = llvm::struct_type(&[Type::I32, Type::I32, Type::I32, Type::I32, llvm::ptr()]);
            let global = llvm::mlir_global(b, name, ty, Linkage::Private, true, None);
            b.fill(global.initializer, &[], |b, _| {
                let (flags, text) =
                    (llvm::int(b, Type::I32, site as i64), llvm::mlir_addressof(b, source, llvm::ptr()));
                let empty = llvm::mlir_zero(b, ty);
                let flagged = llvm::insertvalue(b, empty, flags, &[1]);
                let whole = llvm::insertvalue(b, flagged, text, &[4]);
                llvm::return_(b, Some(whole));
            });
        });
        llvm::mlir_addressof(self, name, llvm::ptr())
    }

    /// The address of `words` zeroed `i64`s for libomp, which all the objects of a program share by name.
    pub fn common_state(&mut self, name: &str, words: i64) -> Value {
        let name = Name::new(name);
        self.request_symbol(name, Placement::Back, |b| {
            let zeros = Attr::dense_from_bytes(Type::tensor(&[words], Type::I64), &vec![0; words as usize * 8]);
            llvm::global(b, name, llvm::array_type(words as u64, Type::I64), Linkage::Common, Some(zeros));
        });
        llvm::mlir_addressof(self, name, llvm::ptr())
    }

    /// Runs `body` while no other thread is in the critical section `name`, which Flang and clang know by that name too.
    pub fn exclusively(&mut self, name: &str, hint: i64, body: impl FnOnce(&mut Self) -> Result) -> Result {
        let (caller, lock) =
            (self.caller(Site::Plain), self.common_state(&format!(".gomp_critical_user_{name}.var"), 4));
        if hint == 0 {
            self.tell("__kmpc_critical", caller, &[lock]);
        } else {
            let hint = self.i32(hint);
            self.tell("__kmpc_critical_with_hint", caller, &[lock, hint]);
        }
        body(self)?;
        self.tell("__kmpc_end_critical", caller, &[lock]);
        Ok(())
    }
}
