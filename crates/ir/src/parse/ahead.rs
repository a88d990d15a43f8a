//! Reading functions ahead of the parser, on several threads.
//!
//! Lines that start as the current function's does are guesses at where others start, and a function is read from
//! each. The parser takes one only if it comes to that very place. Anything else, errors too, it reads by itself.

use std::collections::VecDeque;
use std::ops::Range;

use memchr::memmem;

use super::lexer::TokenKind;
use crate::{Body, Diagnostic, Loc, Op, OpKind, Parser, Result, Traits};

/// How far one round looks. Aliases and named types that were defined in one are known in the next.
const ROUND_BYTES: usize = 2 << 20;

/// A thread takes this much at a time. Less than a few of these is not worth threads. Small tests come this way in
/// debug builds.
const SHARE_BYTES: usize = if cfg!(debug_assertions) { 1 << 7 } else { 1 << 15 };
const LEAST_SHARES: usize = 4;

struct Function<'a> {
    text: Range<usize>,
    /// The parser's depth and default dialect there, as they were guessed.
    setting: (u32, &'static str),
    body: Box<Body>,
    deferred_locs: Vec<(Loc, &'a [u8])>,
}

#[derive(Default)]
pub(super) struct Ahead<'a> {
    functions: VecDeque<Function<'a>>,
    /// Where the last round stopped looking.
    end: usize,
    /// Whether this parser is itself reading ahead of another.
    is_guessing: bool,
}

impl<'a> Parser<'a> {
    /// Fails in a parser that is reading ahead, before a step whose outcome depends on the order of reading.
    pub(super) fn only_in_order(&mut self) -> Result {
        if !self.ahead.is_guessing {
            return Ok(());
        }
        // Syntax that goes on after an error must not hide this one.
        let error = || Diagnostic::unplaced("this must be read in order");
        self.malformed = Some(error());
        Err(error())
    }

    /// Adds the op of `kind` whose name, at `start`, was just read, if it is a function that can be read ahead.
    pub(super) fn function_from_ahead(&mut self, kind: OpKind, start: usize) -> Option<Op> {
        let may_read_ahead = self.context.parallel && !self.ahead.is_guessing && self.context.notation.is_none();
        if !may_read_ahead || !kind.has(Traits::Function) {
            return None;
        }
        if start >= self.ahead.end {
            self.read_ahead(start);
        }
        while self.ahead.functions.pop_front_if(|function| function.text.start < start).is_some() {}
        let setting = (self.depth, self.default_dialect);
        let function = self.ahead.functions.pop_front_if(|next| next.text.start == start && next.setting == setting)?;
        self.deferred_locs.extend(function.deferred_locs);
        self.resume_at(function.text.end);
        Some(self.ir.insert_trimmed(function.body, self.point))
    }

    fn read_ahead(&mut self, start: usize) {
        let text = self.text;
        let line = start - text[..start].iter().rev().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        if line == 0 || text[line - 1] != b'\n' {
            return;
        }
        self.ahead.end = text.len().min(start + ROUND_BYTES).max(self.previous_end);
        let (opening, round) = (&text[line - 1..self.previous_end], &text[line - 1..self.ahead.end]);
        let starts: Vec<usize> = memmem::find_iter(round, opening).map(|offset| start + offset).collect();
        if starts.last().is_none_or(|last| last - start < LEAST_SHARES * SHARE_BYTES) {
            // Another op, such as a declaration's, may well be the usual one.
            self.ahead.end = self.ahead.end.min(start + ROUND_BYTES / 16);
            return;
        }
        let shares = starts.chunk_by(|a, b| a / SHARE_BYTES == b / SHARE_BYTES);
        let guessers = shares.map(|starts| (self.guesser(), starts)).collect();
        let read = self.context.map_on_threads(guessers, |(guesser, starts)| guesser.functions_at(starts));
        self.ahead.functions = read.into_iter().flatten().collect();
    }

    fn guesser(&self) -> Parser<'a> {
        Parser {
            depth: self.depth,
            default_dialect: self.default_dialect,
            usual_ops: self.usual_ops,
            aliases: self.aliases.clone(),
            ahead: Ahead { is_guessing: true, ..Ahead::default() },
            ..Parser::new(self.context, self.text, self.base, self.previous_end)
        }
    }

    /// The function at each of `starts`, up to the first that is not read without fault.
    fn functions_at(mut self, starts: &[usize]) -> Vec<Function<'a>> {
        let (mut functions, setting) = (Vec::<Function<'a>>::new(), (self.depth, self.default_dialect));
        for &start in starts {
            if functions.last().is_some_and(|last| start < last.text.end) {
                continue;
            }
            self.resume_at(start);
            let (loc, is_generic) = (self.loc(), self.token.kind == TokenKind::String);
            let kind = self.op_name(is_generic).ok().filter(|kind| kind.owns_arena());
            let body = kind.and_then(|kind| self.own_body(kind, loc, is_generic).ok());
            let Some(body) = body.filter(|_| self.malformed.is_none()) else { break };
            let deferred_locs = std::mem::take(&mut self.deferred_locs);
            functions.push(Function { text: start..self.previous_end, setting, body, deferred_locs });
        }
        functions
    }
}
