//! Constants, and the same bits under another division into parts.

use terrace_dialects::llvm;
use terrace_ir::{Attr, AttrKind, Float, Int, Result, Type, Value, Values, View};

use super::shapes::{Part, container};
use super::{Legalizer, Scalar};

fn pair_type() -> Type {
    Type::vector(&[2], Type::I64)
}

/// The bits of `part` in `bytes`, which count as followed by zeros.
fn slice(bytes: &[u8], part: Part) -> u128 {
    let byte = |index: u64| u128::from(bytes.get((part.start / 8 + index) as usize).copied().unwrap_or(0));
    let (skipped, low) = (part.start % 8, (0..16).fold(0, |low, index| low | byte(index) << (8 * index)));
    let shifted = if skipped == 0 { low } else { low >> skipped | byte(16) << (128 - skipped) };
    shifted & (u128::MAX >> (128 - part.bits))
}

impl Legalizer<'_> {
    /// The constant of the part's type `ty` that has these bits.
    pub(super) fn number(&mut self, ty: Type, bits: u128) -> Value {
        let value = match (ty.int_width(), ty.as_float()) {
            (Some(width), _) => Attr::from_int(ty, &Int::from_u128(width, bits)),
            (_, Some(kind)) => Attr::new(AttrKind::Float(Float::from_bits(kind, bits))),
            _ if ty.is_vector() => Attr::dense_from_bytes(ty, &bits.to_le_bytes()),
            _ => return llvm::mlir_zero(self, ty),
        };
        llvm::constant(self, value)
    }

    /// The value of type `ty` that is `bytes` in memory. Its pointers are null.
    pub(super) fn constant_from(&mut self, ty: Type, bytes: &[u8]) -> Result<Values> {
        let mut last = None;
        let parts = self.shapes.of(ty)?;
        let build = |&part: &Part| {
            let key = (part.ty, slice(bytes, part));
            let value =
                last.filter(|&(known, _)| known == key).map_or_else(|| self.number(key.0, key.1), |(_, value)| value);
            last = Some((key, value));
            value
        };
        Ok(parts.iter().map(build).collect())
    }

    pub(super) fn integer(&mut self, value: &Int) -> Result<Scalar> {
        let (ty, mut bytes) = (Type::int(value.width()), Vec::new());
        value.write_le_bytes(&mut bytes);
        Ok(Scalar { ty, parts: self.constant_from(ty, &bytes)? })
    }

    /// `llvm.bitcast`; for integers of different widths, `llvm.zext` or `llvm.trunc`.
    pub(super) fn reinterpret(&mut self, from: Type, values: &[Value], to: Type) -> Result<Values> {
        let (from, to) = (self.shapes.of(from)?, self.shapes.of(to)?);
        Ok(self.redivide(&from, values, &to))
    }

    /// The parts `to` of the bits that `values` hold as the parts `from`. Bits that those lack are zero.
    pub(super) fn redivide(&mut self, from: &[Part], values: &[Value], to: &[Part]) -> Values {
        let one = |&part: &Part| {
            let first = from.partition_point(|source| source.end() <= part.start);
            let sources =
                from[first..].iter().zip(&values[first..]).take_while(|(source, _)| source.start < part.end());
            let sources: terrace_ir::SmallVec<[_; 4]> = sources.map(|(&source, &value)| (source, value)).collect();
            self.gather(&sources, part)
        };
        to.iter().map(one).collect()
    }

    fn gather(&mut self, sources: &[(Part, Value)], part: Part) -> Value {
        if let [(source, value)] = *sources
            && source.start == part.start
        {
            let is_plain = |ty: Type| !llvm::is_pointer(ty) && ty != Type::I128;
            if source.ty.is_int() && part.ty.is_int() {
                let resized = self.resize(value, part.ty, false);
                return if part.bits < source.bits { self.keep_low_bits(resized, part.bits) } else { resized };
            } else if source == part {
                return value;
            } else if source.bits == part.bits && is_plain(source.ty) && is_plain(part.ty) {
                return llvm::bitcast(self, value, part.ty);
            }
        }
        let low = self.word_at(sources, part.start, part.bits.min(64));
        if part.bits <= 64 {
            let narrow = self.resize(low, if part.ty.is_int() { part.ty } else { container(part.bits) }, false);
            return match part.ty {
                ty if ty.is_int() => narrow,
                ty if ty.is_float() => llvm::bitcast(self, narrow, ty),
                ty => llvm::inttoptr(self, narrow, ty),
            };
        }
        let high = self.word_at(sources, part.start + 64, part.bits - 64);
        if part.ty.is_vector() {
            let pair = self.chunk_from(pair_type(), &[low, high]);
            return if part.ty == pair_type() { pair } else { llvm::bitcast(self, pair, part.ty) };
        }
        let [low, high] = [low, high].map(|word| self.resize(word, Type::I128, false));
        let high = self.shift(llvm::Shl::KIND, high, 64);
        llvm::or(self, low, high)
    }

    /// An `i64` that holds up to 64 `bits` of `sources` from `start`.
    fn word_at(&mut self, sources: &[(Part, Value)], start: u64, bits: u32) -> Value {
        let (end, mut merged, mut has_excess) = (start + u64::from(bits), None, false);
        for &(source, value) in sources {
            for (number, first) in (source.start..source.end()).step_by(64).enumerate() {
                let last = source.end().min(first + 64);
                if first >= end || last <= start {
                    continue;
                }
                let word = self.word_of(value, number);
                let kind = if first < start { llvm::LShr::KIND } else { llvm::Shl::KIND };
                let placed = self.shift(kind, word, first.abs_diff(start) as u32);
                merged = Some(merged.map_or(placed, |merged| llvm::or(self, merged, placed)));
                has_excess |= last > end;
            }
        }
        let merged = merged.unwrap_or_else(|| self.number(Type::I64, 0));
        if has_excess { self.keep_low_bits(merged, bits) } else { merged }
    }

    /// The first or the second 64 bits of a part.
    fn word_of(&mut self, value: Value, number: usize) -> Value {
        let bits = match self.ty(value) {
            ty if ty.is_int() => self.shift(llvm::LShr::KIND, value, 64 * number as u32),
            ty if ty.is_vector() => {
                let pair = if ty == pair_type() { value } else { llvm::bitcast(self, value, pair_type()) };
                self.chunk_lane(pair, number)
            }
            Type::F32 => llvm::bitcast(self, value, Type::I32),
            Type::F64 => llvm::bitcast(self, value, Type::I64),
            _ => llvm::ptrtoint(self, value, Type::I64),
        };
        self.resize(bits, Type::I64, false)
    }

    pub(super) fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        terrace_lower::llvm::resize(self, value, ty, signed)
    }

    pub(super) fn shift(&mut self, kind: terrace_ir::OpKind, value: Value, distance: u32) -> Value {
        if distance == 0 {
            return value;
        }
        let ty = self.ty(value);
        let distance = self.number(ty, distance.into());
        self.emit(kind, &[value, distance], ty)
    }

    pub(super) fn keep_low_bits(&mut self, value: Value, bits: u32) -> Value {
        let ty = self.ty(value);
        if ty.int_width() == Some(bits) {
            return value;
        }
        let mask = self.number(ty, (1 << bits) - 1);
        llvm::and(self, value, mask)
    }
}
