use std::io::Write;
use std::ops::Range;

use super::text::{Quoted, comma, put};
use super::{Writer, number_values};
use crate::{Constant, ConstantKind, FloatKind, Ident, Operation, Type, TypeKind, ValueKind};

fn low_bits(bytes: &[u8]) -> u128 {
    if let Ok(word) = bytes.try_into() {
        return u32::from_le_bytes(word).into();
    }
    match bytes.try_into() {
        Ok(word) => u64::from_le_bytes(word).into(),
        Err(_) => bytes.iter().take(16).rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte)),
    }
}

/// Whether an integer wider than 128 bits only extends the sign of those.
fn fits_i128(bytes: &[u8], width: u32) -> bool {
    let Some((&last, middle)) = bytes.get(16..).and_then(<[u8]>::split_last) else { return true };
    let extension = if bytes[15] < 0x80 { 0 } else { u8::MAX };
    middle.iter().all(|&byte| byte == extension) && last == extension >> (width.next_multiple_of(8) - width)
}

/// The double that stands for a float in the text. It keeps the payload of a signalling NaN.
fn widened(bits: u32) -> f64 {
    let float = f32::from_bits(bits);
    if !float.is_nan() {
        return float.into();
    }
    f64::from_bits(u64::from(bits >> 31) << 63 | 0x7FF << 52 | u64::from(bits & 0x7F_FFFF) << 29)
}

impl<'a> Writer<'a, '_> {
    pub(super) fn typed_constant(&mut self, constant: &'a Constant) {
        put!(self.out, constant.ty(), " ");
        self.constant(constant);
    }

    fn constant_list(&mut self, constants: &'a [Constant]) {
        for (index, constant) in constants.iter().enumerate() {
            put!(self.out, comma(index));
            self.typed_constant(constant);
            self.drain_if_full();
        }
    }

    pub(super) fn constant(&mut self, constant: &'a Constant) {
        let ty = constant.ty();
        match constant.kind() {
            ConstantKind::Number(bits) => self.number(ty, bits),
            ConstantKind::Undef => put!(self.out, "undef"),
            ConstantKind::Poison => put!(self.out, "poison"),
            ConstantKind::Zero => match ty.kind() {
                TypeKind::Pointer(_) => put!(self.out, "null"),
                TypeKind::Token => put!(self.out, "none"),
                TypeKind::Int(_) | TypeKind::Float(_) => self.number(ty, &[]),
                _ => put!(self.out, "zeroinitializer"),
            },
            ConstantKind::Data(bytes) => self.data(ty, bytes),
            ConstantKind::Splat(element) if matches!(ty.kind(), TypeKind::Vector { .. }) => {
                put!(self.out, "splat (");
                self.typed_constant(element);
                put!(self.out, ")");
            }
            ConstantKind::Splat(element) => self.bracketed(ty, |w| {
                for index in 0..ty.sequence().map_or(0, |(len, _)| len as usize) {
                    put!(w.out, comma(index));
                    w.typed_constant(element);
                    w.drain_if_full();
                }
            }),
            ConstantKind::Aggregate(members) if members.is_empty() => put!(self.out, "zeroinitializer"),
            ConstantKind::Aggregate(members) => self.bracketed(ty, |w| w.constant_list(members)),
            ConstantKind::Symbol(name) => self.symbol("", name, ""),
            ConstantKind::DsoLocalEquivalent(name) => self.symbol("dso_local_equivalent ", name, ""),
            ConstantKind::NoCfi(name) => self.symbol("no_cfi ", name, ""),
            ConstantKind::BlockAddress(function, block) => {
                let label = self.label(function, *block);
                self.symbol("blockaddress(", function, ", %");
                put!(self.out, label, ")");
            }
            ConstantKind::PtrAuth(operands) => {
                put!(self.out, "ptrauth (");
                self.constant_list(operands);
                put!(self.out, ")");
            }
            ConstantKind::Expression(..) => self.expression(constant, None),
            ConstantKind::InRange(range, address) => self.expression(address, Some(range)),
        }
    }

    fn expression(&mut self, constant: &'a Constant, range: Option<&Range<i64>>) {
        let ConstantKind::Expression(operation, flags, operands) = constant.kind() else {
            return self.constant(constant);
        };
        put!(self.out, operation.opcode(), *flags);
        put!(self.out, range.map(|range| (" inrange(", (range.start, ", ", range.end), ")")), " (");
        if let Operation::GetElementPtr(element) = operation {
            put!(self.out, *element, ", ");
        }
        self.constant_list(operands);
        put!(self.out, matches!(operation, Operation::Cast(_)).then_some((" to ", constant.ty())), ")");
    }

    fn label(&mut self, function: &'a Ident, block: u32) -> Option<Ident> {
        let labels = self.labels.entry(function).or_insert_with(|| {
            let Some(function) = self.module.functions.iter().find(|other| other.symbol.name == *function) else {
                return Vec::new();
            };
            let numbers = number_values(function);
            let label = |block: &crate::Block| match function.kind(block.label) {
                ValueKind::Local(Some(name)) => Ident::Named(name.clone()),
                _ => Ident::Numbered(numbers[block.label.index()]),
            };
            function.blocks.iter().map(label).collect()
        });
        labels.get(block as usize).cloned()
    }

    /// Writes `members` inside the brackets of an aggregate of type `ty`.
    fn bracketed(&mut self, ty: Type, members: impl FnOnce(&mut Self)) {
        self.needs_module |= matches!(ty.kind(), TypeKind::Named(_));
        let body = if let TypeKind::Named(name) = ty.kind() { self.struct_bodies.get(name).copied() } else { None };
        let (open, close) = match body.unwrap_or(ty).kind() {
            TypeKind::Array { .. } => ("[", "]"),
            TypeKind::Vector { .. } => ("<", ">"),
            TypeKind::Struct { packed: true, .. } => ("<{ ", " }>"),
            _ => ("{ ", " }"),
        };
        put!(self.out, open);
        members(self);
        put!(self.out, close);
    }

    fn data(&mut self, ty: Type, bytes: &[u8]) {
        match ty.sequence() {
            None => self.number(ty, bytes),
            _ if bytes.iter().all(|&byte| byte == 0) => put!(self.out, "zeroinitializer"),
            Some((_, element)) if element == Type::i8() && matches!(ty.kind(), TypeKind::Array { .. }) => {
                put!(self.out, "c", Quoted(bytes))
            }
            Some((len, element)) => self.bracketed(ty, |w| {
                for (index, part) in bytes.chunks(bytes.len() / len as usize).enumerate() {
                    put!(w.out, comma(index), element, " ");
                    w.data(element, part);
                    w.drain_if_full();
                }
            }),
        }
    }

    fn number(&mut self, ty: Type, bytes: &[u8]) {
        let bits = low_bits(bytes);
        let (low, high) = (bits as u64, (bits >> 64) as u64);
        // Writing to a `Vec` cannot fail.
        match *ty.kind() {
            TypeKind::Int(1) => put!(self.out, if low & 1 == 0 { "false" } else { "true" }),
            TypeKind::Int(width @ 2..=64) => put!(self.out, (low as i64) << (64 - width) >> (64 - width)),
            TypeKind::Int(width @ 65..=128) => put!(self.out, (bits as i128) << (128 - width) >> (128 - width)),
            TypeKind::Float(FloatKind::Float) => put!(self.out, widened(low as u32)),
            TypeKind::Float(FloatKind::Double) => put!(self.out, f64::from_bits(low)),
            TypeKind::Float(FloatKind::Half) => _ = write!(self.out, "0xH{low:04X}"),
            TypeKind::Float(FloatKind::BFloat) => _ = write!(self.out, "0xR{low:04X}"),
            TypeKind::Float(FloatKind::X86Fp80) => _ = write!(self.out, "0xK{bits:020X}"),
            TypeKind::Float(FloatKind::Fp128) => _ = write!(self.out, "0xL{low:016X}{high:016X}"),
            TypeKind::Float(FloatKind::PpcFp128) => _ = write!(self.out, "0xM{low:016X}{high:016X}"),
            TypeKind::Int(width) if fits_i128(bytes, width) => put!(self.out, bits as i128),
            _ => {
                put!(self.out, "u0x0");
                bytes.iter().rev().for_each(|byte| _ = write!(self.out, "{byte:02X}"));
            }
        }
    }
}
