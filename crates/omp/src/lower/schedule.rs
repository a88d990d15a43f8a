//! Dividing a range of iterations among threads, teams or tasks. Iterations are numbered from 0, as `i64`.

use terrace_dialects::llvm;
use terrace_ir::{Op, Point, Result, Type, Value, Values};

use super::emit::{Emitter, Site};
use crate::ops::{Distribute, Taskloop, Wsloop};
use crate::{Cancelled, Schedule, ScheduleModifier};

// libomp's `sched_type`.
const STATIC_CHUNKED: i64 = 33;
const STATIC: i64 = 34;
const DYNAMIC: i64 = 35;
const GUIDED: i64 = 36;
const RUNTIME: i64 = 37;
const AUTO: i64 = 38;
const ORDERED: i64 = 32;
const MONOTONIC: i64 = 1 << 29;
const NONMONOTONIC: i64 = 1 << 30;

/// How many tasks a `taskloop` makes for each thread unless it is told, as in libomp.
const TASKS_PER_THREAD: i64 = 10;

#[derive(Clone, Copy)]
pub struct Range {
    pub first: Value,
    pub end: Value,
}

/// The ops that may cancel a construct, and its kind.
pub type Exits<'a> = (&'a [Op], Cancelled);

/// The slots in which libomp gives a thread its iterations.
struct Answer {
    is_last: Value,
    first: Value,
    last: Value,
    stride: Value,
}

impl Answer {
    fn new(e: &mut Emitter<'_>) -> Answer {
        Answer {
            is_last: e.slot(Type::I32),
            first: e.slot(Type::I64),
            last: e.slot(Type::I64),
            stride: e.slot(Type::I64),
        }
    }

    fn slots(&self) -> [Value; 4] {
        [self.is_last, self.first, self.last, self.stride]
    }

    fn range(&self, e: &mut Emitter<'_>) -> Range {
        let (first, last, one) = (llvm::load(e, self.first, Type::I64), llvm::load(e, self.last, Type::I64), e.i64(1));
        Range { first, end: llvm::add(e, last, one) }
    }
}

impl Emitter<'_> {
    /// Runs `body` on this thread's chunks of `range`.
    pub fn share_among_threads(
        &mut self,
        op: &Wsloop,
        range: Range,
        exits: Exits<'_>,
        body: impl FnOnce(&mut Self, Range) -> Result,
    ) -> Result {
        let kind = match op.schedule_kind.unwrap_or(Schedule::Static) {
            Schedule::Static | Schedule::Distribute if op.ordered.is_none() => {
                return self.share_statically(Site::Loop, range, op.schedule_chunk, exits, body);
            }
            Schedule::Static | Schedule::Distribute if op.schedule_chunk.is_some() => STATIC_CHUNKED,
            Schedule::Static | Schedule::Distribute => STATIC,
            Schedule::Dynamic => DYNAMIC,
            Schedule::Guided => GUIDED,
            Schedule::Runtime => RUNTIME,
            Schedule::Auto => AUTO,
        };
        let modifier = match op.schedule_mod {
            _ if op.ordered.is_some() => ORDERED,
            Some(ScheduleModifier::Monotonic) => MONOTONIC,
            _ => NONMONOTONIC,
        };
        let (caller, answer) = (self.caller(Site::Loop), Answer::new(self));
        let (schedule, one, chunk) =
            (self.i32(kind + modifier), self.i64(1), self.int_or(op.schedule_chunk, Type::I64, 1)?);
        let last = llvm::sub(self, range.end, one);
        self.tell("__kmpc_dispatch_init_8", caller, &[schedule, range.first, last, one, chunk]);
        let has_next = |e: &mut Self, _: &[Value]| e.ask("__kmpc_dispatch_next_8", caller, &answer.slots());
        self.repeat_while(&[], has_next, |e, _| {
            let chunk = answer.range(e);
            body(e, chunk).map(|()| Values::new())
        })?;
        if !exits.0.is_empty() {
            // libomp reuses the loop's state only once every thread has been told that no chunk is left.
            let (cancelled, done) = (self.new_block(&[]), self.new_block(&[]));
            self.lower_cancellations(exits.0, exits.1, cancelled)?;
            llvm::br(self, done, &[]);
            self.point = Point::End(cancelled);
            self.repeat_while(&[], has_next, |_, _| Ok(Values::new()))?;
            self.go_on_at(done);
        }
        Ok(())
    }

    pub fn share_statically(
        &mut self,
        site: Site,
        range: Range,
        chunk: Option<Value>,
        exits: Exits<'_>,
        body: impl FnOnce(&mut Self, Range) -> Result,
    ) -> Result {
        let (caller, answer, one) = (self.caller(site), Answer::new(self), self.i64(1));
        let (last, zero) = (llvm::sub(self, range.end, one), self.i32(0));
        for (value, slot) in [zero, range.first, last, one].into_iter().zip(answer.slots()) {
            llvm::store(self, value, slot);
        }
        let (schedule, size) =
            (self.i32(if chunk.is_some() { STATIC_CHUNKED } else { STATIC }), self.int_or(chunk, Type::I64, 1)?);
        self.tell("__kmpc_for_static_init_8", caller, &[&[schedule][..], &answer.slots(), &[one, size]].concat());
        let own = answer.range(self);
        if chunk.is_some() {
            let (size, stride) = (llvm::sub(self, own.end, own.first), llvm::load(self, answer.stride, Type::I64));
            self.each_chunk(Range { first: own.first, end: range.end }, size, stride, body)?;
        } else {
            let end = llvm::intr_smin(self, own.end, range.end);
            body(self, Range { first: own.first, end })?;
        }
        let done = self.new_block(&[]);
        self.lower_cancellations(exits.0, exits.1, done)?;
        self.go_on_at(done);
        self.tell("__kmpc_for_static_fini", caller, &[]);
        Ok(())
    }

    /// Runs `body` on `size` iterations of `range` in every `stride`.
    fn each_chunk(
        &mut self,
        range: Range,
        size: Value,
        stride: Value,
        body: impl FnOnce(&mut Self, Range) -> Result,
    ) -> Result {
        self.count(range.first, range.end, stride, |e, first| {
            let end = llvm::add(e, first, size);
            let end = llvm::intr_smin(e, end, range.end);
            body(e, Range { first, end })
        })
    }

    /// Part number `index` of `range`, out of `parts` that are as even as can be. The longer ones come first.
    fn even_part(&mut self, range: Range, parts: Value, index: Value) -> Range {
        let (length, one) = (llvm::sub(self, range.end, range.first), self.i64(1));
        let (least, extra, next) =
            (llvm::udiv(self, length, parts), llvm::urem(self, length, parts), llvm::add(self, index, one));
        let [first, end] = [index, next].map(|index| {
            let (plain, longer) = (llvm::mul(self, index, least), llvm::intr_smin(self, index, extra));
            let offset = llvm::add(self, plain, longer);
            llvm::add(self, range.first, offset)
        });
        Range { first, end }
    }

    /// The integer `value`, or 1 if it is less.
    fn positive(&mut self, value: Value) -> Result<Value> {
        let (value, one) = (self.int_or(Some(value), Type::I64, 1)?, self.i64(1));
        Ok(llvm::intr_smax(self, value, one))
    }

    /// Runs `body` on this team's chunks of `range`.
    pub fn share_among_teams(
        &mut self,
        op: &Distribute,
        range: Range,
        body: impl FnOnce(&mut Self, Range) -> Result,
    ) -> Result {
        let [team, teams] = ["omp_get_team_num", "omp_get_num_teams"].map(|name| {
            let number = self.query(name);
            llvm::sext(self, number, Type::I64)
        });
        let Some(size) = op.dist_schedule_chunk_size else {
            let own = self.even_part(range, teams, team);
            return body(self, own);
        };
        let size = self.positive(size)?;
        let (offset, stride) = (llvm::mul(self, team, size), llvm::mul(self, teams, size));
        let first = llvm::add(self, range.first, offset);
        self.each_chunk(Range { first, end: range.end }, size, stride, body)
    }

    /// Runs `body` on each task's part of `range`.
    pub fn share_among_tasks(
        &mut self,
        op: &Taskloop,
        range: Range,
        body: impl FnOnce(&mut Self, Range) -> Result,
    ) -> Result {
        let (length, zero, one) = (llvm::sub(self, range.end, range.first), self.i64(0), self.i64(1));
        let wanted = match (op.grainsize, op.num_tasks) {
            (Some(size), _) => {
                let size = self.positive(size)?;
                if op.grainsize_mod.is_some() {
                    return self.each_chunk(range, size, size, body);
                }
                llvm::udiv(self, length, size)
            }
            (_, Some(tasks)) => tasks,
            _ => {
                let (threads, each) = (self.query("omp_get_num_threads"), self.i32(TASKS_PER_THREAD));
                llvm::mul(self, threads, each)
            }
        };
        let wanted = self.positive(wanted)?;
        let tasks = llvm::intr_smin(self, wanted, length);
        self.count(zero, tasks, one, |e, index| {
            let part = e.even_part(range, tasks, index);
            body(e, part)
        })
    }
}
