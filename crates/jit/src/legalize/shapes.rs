//! How a value of any type divides into parts that Cranelift has types for.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;
use terrace_dialects::llvm::{self, DataLayout};
use terrace_ir::{Result, Type, bail, ensure};

/// The width of the vectors that every machine has.
pub const CHUNK_BITS: u32 = 128;

/// The most parts that one value may have.
const MOST_PARTS: u64 = 1 << 16;

/// Some of the bits of a value. Where its type has more bits than that, the rest are zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Part {
    pub ty: Type,
    /// Where the bits start in the value, as it lies in memory.
    pub start: u64,
    pub bits: u32,
}

impl Part {
    pub fn end(self) -> u64 {
        self.start + u64::from(self.bits)
    }

    /// Whether one load or store of its type moves exactly this part.
    fn is_addressable(self) -> bool {
        self.start.is_multiple_of(8) && self.bits >= 8 && self.ty.int_width().is_none_or(|width| width == self.bits)
    }
}

/// The narrowest integer type that has arithmetic, and `bits` or more.
pub fn container(bits: u32) -> Type {
    Type::int(bits.next_power_of_two().max(8))
}

/// The length and the element of a vector.
pub fn lanes_of(ty: Type) -> Option<(usize, Type)> {
    ty.as_vector().map(|vector| (vector.shape[0] as usize, vector.element))
}

/// The vector of 128 bits into which `ty` divides, if it does.
pub fn chunk_of(ty: Type) -> Option<Type> {
    let (len, element) = lanes_of(ty)?;
    [Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64].contains(&element).then_some(())?;
    let lanes = (CHUNK_BITS / element.bit_width()?) as usize;
    len.is_multiple_of(lanes).then(|| Type::vector(&[lanes as i64], element))
}

pub struct Shapes<'a> {
    pub layout: &'a DataLayout,
    known: HashMap<Type, Rc<[Part]>>,
}

impl<'a> Shapes<'a> {
    pub fn new(layout: &'a DataLayout) -> Shapes<'a> {
        Shapes { layout, known: HashMap::default() }
    }

    /// The distance between two of `ty` in an array.
    pub fn size_of(&self, ty: Type) -> Result<u64> {
        let Some(layout) = self.layout.of(ty) else { bail!("'{ty}' has no size") };
        Ok(layout.size())
    }

    /// The parts of `ty`, in the order of their bits.
    pub fn of(&mut self, ty: Type) -> Result<Rc<[Part]>> {
        if let Some(known) = self.known.get(&ty) {
            return Ok(Rc::clone(known));
        }
        let parts: Rc<[Part]> = self.divide(ty, |shapes, member| Ok(shapes.of(member)?.to_vec()))?.into();
        self.known.insert(ty, Rc::clone(&parts));
        Ok(parts)
    }

    /// The loads or stores that move a `ty`: its parts where those are whole bytes, and otherwise integers that cover them.
    pub fn accesses(&mut self, ty: Type) -> Result<Vec<Part>> {
        let parts = self.of(ty)?;
        if parts.iter().all(|part| part.is_addressable()) {
            return Ok(parts.to_vec());
        }
        if llvm::is_aggregate(ty) {
            return self.divide(ty, Shapes::accesses);
        }
        let (mut covers, end) = (Vec::new(), parts.last().map_or(0, |last| last.end().next_multiple_of(8)));
        let mut start = 0;
        while start < end {
            let bits = 1 << (end - start).min(64).ilog2();
            covers.push(Part { ty: container(bits), start, bits });
            start += u64::from(bits);
        }
        Ok(covers)
    }

    /// Which of the parts of `aggregate` are those of the member at `position`.
    pub fn member(&mut self, mut aggregate: Type, position: &[i64]) -> Result<Range<usize>> {
        let mut start = 0;
        for &index in position {
            let member = llvm::member_type(aggregate, index).expect("the position was verified");
            start += match llvm::as_struct(aggregate) {
                Some(members) => {
                    members.fields[..index as usize].iter().map(|&ty| Ok(self.of(ty)?.len())).sum::<Result<_>>()?
                }
                None => self.of(member)?.len() * index as usize,
            };
            aggregate = member;
        }
        Ok(start..start + self.of(aggregate)?.len())
    }

    /// The parts of `ty`, given how to find those of its members.
    fn divide(&mut self, ty: Type, of_member: fn(&mut Self, Type) -> Result<Vec<Part>>) -> Result<Vec<Part>> {
        let repeated = |parts: &[Part], count: u64, step: u64| {
            ensure!(count.saturating_mul(parts.len() as u64) <= MOST_PARTS, "'{ty}' is too large for a value");
            let copies = (0..count).take_while(|_| !parts.is_empty());
            Ok(copies
                .flat_map(|copy| parts.iter().map(move |&part| Part { start: part.start + copy * step, ..part }))
                .collect())
        };
        if let Some(members) = llvm::as_struct(ty) {
            self.size_of(ty)?;
            let mut parts = Vec::new();
            for (index, &member) in (0..).zip(members.fields) {
                let start = 8 * self.layout.offset_of(ty, index).unwrap_or(0) as u64;
                parts.extend(
                    of_member(self, member)?.into_iter().map(|part| Part { start: start + part.start, ..part }),
                );
                ensure!(parts.len() as u64 <= MOST_PARTS, "'{ty}' is too large for a value");
            }
            return Ok(parts);
        }
        if let Some(array) = llvm::as_array(ty) {
            return repeated(&of_member(self, array.element)?, array.len, 8 * self.size_of(array.element)?);
        }
        if let Some((len, element)) = lanes_of(ty) {
            ensure!(!ty.as_vector().is_some_and(|vector| vector.is_scalable()), "it has no scalable vectors");
            let (lane, len) = (of_member(self, element)?, len as u64);
            let lane_bits = lane.last().map_or(0, |last| last.end());
            return match chunk_of(ty) {
                Some(ty) => {
                    let step = u64::from(CHUNK_BITS);
                    repeated(&[Part { ty, start: 0, bits: CHUNK_BITS }], len.saturating_mul(lane_bits) / step, step)
                }
                None => repeated(&lane, len, lane_bits),
            };
        }
        let whole = |ty, bits| Ok(vec![Part { ty, start: 0, bits }]);
        match (ty, ty.bit_width()) {
            _ if ty == llvm::void() => Ok(Vec::new()),
            _ if llvm::is_pointer(ty) => whole(llvm::ptr(), 64),
            (Type::F80, _) | (_, None) => bail!("it has no '{ty}'"),
            (Type::I1 | Type::F32 | Type::F64, Some(bits)) => whole(ty, bits),
            (_, Some(bits @ ..=128)) => whole(container(bits), bits),
            (_, Some(bits)) => {
                let mut words = repeated(&[Part { ty: Type::I64, start: 0, bits: 64 }], bits.div_ceil(64).into(), 64)?;
                words.last_mut().into_iter().for_each(|top: &mut Part| top.bits = bits - top.start as u32);
                Ok(words)
            }
        }
    }
}
