//! Operations on scalar strings that are in memory.

use terrace_dialects::arith::{self, IntPredicate};
use terrace_dialects::build::{Arithmetic, Flag};
use terrace_dialects::llvm;
use terrace_dialects::mixed::Mixed;
use terrace_fir::ops as fir;
use terrace_fir::types::{self as fir_types, CharType};
use terrace_ir::{Builder, DYNAMIC, Type, Value};

use super::build::control::{self, Range};
use super::build::entity;
use super::build::runtime::{self, Argument};
use super::build::temporary::{Layout, Temporary};
use crate::ops::{CharExtremum, CmpChar, Concat, Extreme, Index, SetLength};

/// A string as its address and its length.
#[derive(Clone, Copy)]
struct Text {
    address: Value,
    length: Mixed,
    kind: i64,
    is_volatile: bool,
}

/// The address of the character that is `offset` after the first of the string at `address`.
pub fn character_at(b: &mut Builder<'_>, address: Value, kind: i64, offset: Mixed) -> Value {
    let unit = fir_types::character(CharType { kind, len: Some(1) });
    if offset == Mixed::ZERO {
        return fir::cast(b, address, fir_types::reference(unit));
    }
    let (all, offset) =
        (fir::cast(b, address, fir_types::reference(fir_types::array(&[DYNAMIC], unit))), offset.to_value(b));
    fir::address_of_part(b, all, &[offset], unit)
}

impl Text {
    fn of(b: &mut Builder<'_>, string: Value) -> Text {
        let string = entity::dereference(b, string);
        let (kind, length) = (entity::char_type(b, string).map_or(1, |char| char.kind), entity::length(b, string));
        let is_volatile = fir_types::is_volatile(b.ty(string));
        Text { address: entity::address(b, string), length: length.unwrap_or(Mixed::ZERO), kind, is_volatile }
    }

    /// The string from `offset` on.
    fn after(self, b: &mut Builder<'_>, offset: Mixed) -> Text {
        Text {
            address: character_at(b, self.address, self.kind, offset),
            length: (self.length - offset).build(b),
            ..self
        }
    }

    /// The address of the first character, as that of an integer.
    fn code(self, b: &mut Builder<'_>) -> Value {
        let ty = fir_types::wrap_volatile(&fir_types::REFERENCE, Type::int(8 * self.kind as u32), self.is_volatile);
        fir::cast(b, self.address, ty)
    }

    /// Overwrites the first `count` characters with those of `source`, which may overlap them.
    fn copy(self, b: &mut Builder<'_>, source: Text, count: Mixed) {
        if count == Mixed::ZERO {
            return;
        }
        let [to, from] = [self, source].map(|text| fir::cast(b, text.address, llvm::ptr()));
        let bytes = (count * self.kind).build(b);
        let bytes = entity::integer(b, bytes, Type::I64);
        llvm::intr_memmove(b, to, from, bytes, self.is_volatile || source.is_volatile);
    }

    fn blank(self, b: &mut Builder<'_>) {
        if self.length == Mixed::ZERO {
            return;
        }
        let blank = arith::number(b, Type::int(8 * self.kind as u32), b' '.into());
        if self.kind == 1 {
            let (to, bytes) = (fir::cast(b, self.address, llvm::ptr()), entity::integer(b, self.length, Type::I64));
            llvm::intr_memset(b, to, blank, bytes, self.is_volatile);
            return;
        }
        control::each(b, Range::between(Mixed::ONE, self.length), |b, position| {
            let offset = (position - 1).build(b);
            let address = self.after(b, offset).code(b);
            fir::store(b, blank, address);
        });
    }

    fn assign(self, b: &mut Builder<'_>, source: Text) {
        let count = if self.length == source.length { self.length } else { self.length.min(source.length).build(b) };
        self.copy(b, source, count);
        if count != self.length {
            self.after(b, count).blank(b);
        }
    }

    /// An integer with the sign of `self - other`.
    fn compare(self, b: &mut Builder<'_>, other: Text) -> Value {
        if [self.length, other.length] == [Mixed::ONE; 2] {
            let [own, others] = [self, other].map(|text| {
                let address = text.code(b);
                let code = fir::load(b, address);
                arith::extui(b, code, Type::I64)
            });
            return arith::subi(b, own, others);
        }
        let arguments = [
            Argument::Plain(self.address),
            Argument::Plain(other.address),
            Argument::Long(self.length),
            Argument::Long(other.length),
        ];
        runtime::call_for(b, &format!("CharacterCompareScalar{}", self.kind), &arguments, Type::I32)
    }

    fn holds(self, b: &mut Builder<'_>, predicate: IntPredicate, other: Text) -> Value {
        let sign = self.compare(b, other);
        let ty = b.ty(sign);
        let zero = arith::number(b, ty, 0);
        arith::cmpi(b, predicate, sign, zero)
    }

    /// A temporary of `length` with this value.
    fn resized(self, b: &mut Builder<'_>, length: Mixed) -> Temporary {
        let copy = Layout::string(self.kind, length).allocate(b);
        Text::of(b, copy.variable).assign(b, self);
        copy
    }
}

pub fn assign(b: &mut Builder<'_>, lhs: Value, rhs: Value) {
    let (to, from) = (Text::of(b, lhs), Text::of(b, rhs));
    to.assign(b, from);
}

/// The length that the type of `result` gives, or else `length`.
fn length_of_result(b: &mut Builder<'_>, result: Value, length: Value) -> Mixed {
    match entity::char_type(b, result).and_then(|char| char.len) {
        Some(known) => Mixed::Static(known),
        None => entity::number(b, length).max(0).build(b),
    }
}

pub fn concatenate(b: &mut Builder<'_>, op: &Concat) -> Temporary {
    let parts: Vec<Text> = op.strings.iter().map(|&string| Text::of(b, string)).collect();
    let length = length_of_result(b, op.result, op.length);
    let whole = Layout::string(parts[0].kind, length).allocate(b);
    let mut rest = Text::of(b, whole.variable);
    for part in parts {
        rest.copy(b, part, part.length);
        rest = rest.after(b, part.length);
    }
    whole
}

pub fn set_length(b: &mut Builder<'_>, op: &SetLength) -> Temporary {
    let length = length_of_result(b, op.result, op.length);
    Text::of(b, op.string).resized(b, length)
}

/// The part of `string` before its trailing blanks.
pub fn trimmed(b: &mut Builder<'_>, string: Value) -> Value {
    let text = Text::of(b, string);
    let arguments = [Argument::Plain(text.address), Argument::Long(text.length)];
    let length = runtime::call_for(b, &format!("LenTrim{}", text.kind), &arguments, Type::I64);
    Layout::string(text.kind, entity::number(b, length)).view(b, text.address)
}

pub fn extremum(b: &mut Builder<'_>, op: &CharExtremum) -> Temporary {
    let predicate = if op.predicate == Extreme::Min { IntPredicate::Slt } else { IntPredicate::Sgt };
    let mut best = Text::of(b, op.strings[0]);
    let mut longest = best.length;
    for &string in &op.strings[1..] {
        let other = Text::of(b, string);
        let is_better = other.holds(b, predicate, best);
        let [own, others] = [best, other].map(|text| character_at(b, text.address, text.kind, Mixed::ZERO));
        best.address = arith::select(b, is_better, others, own);
        best.length = Flag::Dynamic(is_better).choose(b, other.length, best.length);
        longest = longest.max(other.length).build(b);
    }
    best.resized(b, longest)
}

pub fn compare(b: &mut Builder<'_>, op: &CmpChar) -> Value {
    let (lhs, rhs) = (Text::of(b, op.lhs), Text::of(b, op.rhs));
    lhs.holds(b, op.predicate, rhs)
}

pub fn index(b: &mut Builder<'_>, op: &Index) -> Value {
    let (string, part, back) = (Text::of(b, op.string), Text::of(b, op.part), runtime::boolean(b, op.back));
    let arguments = [
        Argument::Plain(string.address),
        Argument::Long(string.length),
        Argument::Plain(part.address),
        Argument::Long(part.length),
        back,
    ];
    let (position, ty) =
        (runtime::call_for(b, &format!("Index{}", string.kind), &arguments, Type::I64), b.ty(op.result));
    fir::cast(b, position, ty)
}
