//! Folding instructions whose operands are all constants, as LLVM's builder does for upstream.
//!
//! The region of a global depends on this: it must fold completely.

mod address;
mod scalar;

use terrace_dialects::llvm;
use terrace_ir::{Int, Op, SmallVec, Type};
use terrace_ll::{self as ll, CastOp, Constant, ConstantKind, Flags, Operation, TypeKind, ValueKind};

use super::body::FunctionExporter;

/// The most members of an aggregate that a fold in a function spells out.
const MOST_MEMBERS_IN_CODE: u64 = 1 << 16;
/// The most members that a fold spells out in the region of a global, which has no instruction to fall back on.
const MOST_MEMBERS_IN_GLOBAL: u64 = 1 << 26;
/// The most nodes in one constant expression. Each use writes them all again.
const LARGEST_EXPRESSION: usize = 256;

/// The bits of an integer or a float.
fn bits(constant: &Constant) -> Option<Int> {
    let width = constant.ty().bit_width()?;
    match constant.kind() {
        ConstantKind::Number(bytes) => Some(Int::from_le_bytes(width, bytes)),
        ConstantKind::Zero => Some(Int::new(width, 0)),
        _ => None,
    }
}

fn is_zero(constant: &Constant) -> bool {
    *constant.kind() == ConstantKind::Zero || bits(constant).is_some_and(|bits| bits.is_zero())
}

fn is_undef(constant: &Constant) -> bool {
    *constant.kind() == ConstantKind::Undef
}

fn is_poison(constant: &Constant) -> bool {
    *constant.kind() == ConstantKind::Poison
}

fn expression_size(constant: &Constant) -> usize {
    match constant.kind() {
        ConstantKind::Expression(_, _, operands) => 1 + operands.iter().map(expression_size).sum::<usize>(),
        _ => 1,
    }
}

fn expression(ty: ll::Type, operation: Operation, flags: Flags, operands: &[&Constant]) -> Option<Constant> {
    let operands = operands.iter().copied().cloned().collect();
    Some(Constant::new(ty, ConstantKind::Expression(operation, flags, operands)))
        .filter(|whole| expression_size(whole) <= LARGEST_EXPRESSION)
}

/// Member `index` of a struct, an array or a vector, which has type `ty`.
fn member(whole: &Constant, index: u64, ty: ll::Type) -> Option<Constant> {
    let kind = match whole.kind() {
        filler @ (ConstantKind::Undef | ConstantKind::Poison | ConstantKind::Zero) => filler.clone(),
        ConstantKind::Splat(element) => return Some(element.clone()),
        ConstantKind::Aggregate(members) => return members.get(index as usize).cloned(),
        ConstantKind::Data(bytes) => {
            let size = bytes.len().checked_div(whole.ty().sequence()?.0 as usize)?;
            let part = bytes.get(index as usize * size..)?.get(..size)?;
            if ty.sequence().is_some() { ConstantKind::Data(part.into()) } else { ConstantKind::Number(part.into()) }
        }
        _ => return None,
    };
    Some(Constant::new(ty, kind))
}

/// The elements of a vector whose length is fixed and modest.
fn lanes(vector: &Constant) -> Option<Vec<Constant>> {
    let TypeKind::Vector { len: len @ ..=MOST_MEMBERS_IN_CODE, scalable: false, element } = *vector.ty().kind() else {
        return None;
    };
    (0..len).map(|index| member(vector, index, element)).collect()
}

/// The element of a vector that is written as having just one.
fn splat_element(vector: &Constant) -> Option<Constant> {
    let is_uniform = !matches!(vector.kind(), ConstantKind::Aggregate(_) | ConstantKind::Data(_));
    member(vector, 0, vector.ty().sequence().filter(|_| is_uniform)?.1)
}

/// Applies `fold` to scalars, or to each lane of vectors, to give a `ty`.
fn elementwise(
    ty: ll::Type,
    operands: &[Constant],
    fold: impl Fn(ll::Type, &[Constant]) -> Option<Constant>,
) -> Option<Constant> {
    let TypeKind::Vector { len, element, .. } = *ty.kind() else { return fold(ty, operands) };
    if let Some(elements) = operands.iter().map(splat_element).collect::<Option<Vec<_>>>() {
        return Some(Constant::new(ty, ConstantKind::Splat(fold(element, &elements)?)));
    }
    let operands = operands.iter().map(lanes).collect::<Option<Vec<_>>>()?;
    let lane = |index| {
        fold(element, &operands.iter().map(|lanes| lanes.get(index).cloned()).collect::<Option<Vec<Constant>>>()?)
    };
    Some(Constant::new(ty, ConstantKind::Aggregate((0..len as usize).map(lane).collect::<Option<_>>()?)))
}

impl FunctionExporter<'_> {
    /// The constant that the instruction for `op` would give.
    #[inline]
    pub fn fold(&mut self, op: Op, operation: &Operation, flags: Flags, operands: &[ll::Value]) -> Option<Constant> {
        let are_constant = operands.iter().all(|&operand| self.function.constant(operand).is_some());
        if are_constant { self.fold_constants(op, operation, flags, operands) } else { None }
    }

    #[inline(never)]
    fn fold_constants(
        &mut self,
        op: Op,
        operation: &Operation,
        flags: Flags,
        operands: &[ll::Value],
    ) -> Option<Constant> {
        let mut constants: SmallVec<[Constant; 4]> =
            operands.iter().filter_map(|&operand| self.function.constant(operand).cloned()).collect();
        let (result, shared) = (*self.ir.result_types(op).first()?, self.shared);
        let ty = self.ty(result).ok()?;
        match (operation, &constants[..]) {
            (&Operation::Binary(kind), _) => {
                elementwise(ty, &constants, |_, pair| scalar::binary(kind, &pair[0], &pair[1]))
            }
            (Operation::FNeg, _) => elementwise(ty, &constants, |_, operand| scalar::negate(&operand[0])),
            (&Operation::ICmp(predicate), _) => {
                elementwise(ty, &constants, |_, pair| scalar::compare_ints(predicate, &pair[0], &pair[1], shared))
            }
            (&Operation::FCmp(predicate), _) => {
                elementwise(ty, &constants, |_, pair| scalar::compare_floats(predicate, &pair[0], &pair[1]))
            }
            (Operation::Cast(CastOp::Bitcast), [operand]) => scalar::bitcast(operand, ty, shared),
            (&Operation::Cast(kind), _) => {
                elementwise(ty, &constants, |ty, operand| scalar::cast(kind, &operand[0], ty, shared))
            }
            (Operation::Select, [condition, ..]) if condition.ty() == ll::Type::i1() => scalar::select(&constants),
            (Operation::Select, _) => elementwise(ty, &constants, |_, operands| scalar::select(operands)),
            (Operation::GetElementPtr(_), _) => {
                address::element(self.ir.view::<llvm::Gep>(op)?.elem_type, ty, flags, &constants, shared)
            }
            (Operation::ExtractElement, [vector, index]) => match lane_index(vector, index) {
                Some(lane) => member(vector, lane?, ty),
                None => Some(Constant::new(ty, ConstantKind::Poison)),
            },
            (Operation::InsertElement, [vector, value, index]) => {
                let Some(lane) = lane_index(vector, index) else {
                    return Some(Constant::new(ty, ConstantKind::Poison));
                };
                let mut lanes = lanes(vector)?;
                lanes[lane? as usize] = value.clone();
                Some(Constant::new(ty, ConstantKind::Aggregate(lanes)))
            }
            (Operation::ShuffleVector, [first, second, mask]) => shuffle(ty, first, second, mask),
            (Operation::ExtractValue(position), [whole]) => {
                let start = (whole.clone(), self.ir.ty(self.ir.operands(op)[0]));
                let step = |(whole, ty), &index: &u32| {
                    let inner = llvm::member_type(ty, index.into())?;
                    Some((member(&whole, index.into(), self.ty(inner).ok()?)?, inner))
                };
                position.iter().try_fold(start, step).map(|(part, _)| part)
            }
            (Operation::InsertValue(position), _) => {
                let (value, whole) = (constants.pop()?, constants.pop()?);
                self.insert(op, operands[0], whole, position, value)
            }
            _ => None,
        }
    }

    fn insert(
        &mut self,
        op: Op,
        container: ll::Value,
        mut whole: Constant,
        position: &[u32],
        value: Constant,
    ) -> Option<Constant> {
        let own = self.ir.operands(op)[0];
        // Where nothing else will read the container, change it in place: a chain of insertions then takes linear time.
        let is_last_use =
            self.ir.has_one_use(own) && self.ir.def_op(own).is_some_and(|def| self.ir.is::<llvm::InsertValue>(def));
        if is_last_use {
            *self.function.kind_mut(container) = ValueKind::Local(None);
        }
        let most = if self.is_initializer { MOST_MEMBERS_IN_GLOBAL } else { MOST_MEMBERS_IN_CODE };
        match self.member_mut(&mut whole, self.ir.ty(own), position, most) {
            Some(slot) => *slot = value,
            None => {
                *self.function.kind_mut(container) = ValueKind::Constant(whole);
                return None;
            }
        }
        Some(whole)
    }

    /// The part of `whole` at `position`, after spelling out each aggregate on the way.
    fn member_mut<'c>(
        &mut self,
        mut whole: &'c mut Constant,
        mut ty: Type,
        position: &[u32],
        most: u64,
    ) -> Option<&'c mut Constant> {
        for &index in position {
            if !matches!(whole.kind(), ConstantKind::Aggregate(_)) {
                let len = llvm::as_array(ty)
                    .map(|array| array.len)
                    .or(llvm::as_struct(ty).map(|parts| parts.fields.len() as u64));
                let members = (0..len.filter(|&len| len <= most)?)
                    .map(|index| member(whole, index, self.ty(llvm::member_type(ty, index as i64)?).ok()?));
                *whole = Constant::new(whole.ty(), ConstantKind::Aggregate(members.collect::<Option<_>>()?));
            }
            let ConstantKind::Aggregate(members) = whole.kind_mut() else { return None };
            (whole, ty) = (members.get_mut(index as usize)?, llvm::member_type(ty, index.into())?);
        }
        Some(whole)
    }
}

/// The lane of `vector` that `index` picks: `Some(None)` if that is unknown, and `None` if using `index` gives poison.
fn lane_index(vector: &Constant, index: &Constant) -> Option<Option<u64>> {
    let TypeKind::Vector { len, scalable, .. } = *vector.ty().kind() else { return Some(None) };
    match bits(index).map(|bits| bits.to_u64().filter(|&lane| lane < len)) {
        Some(None) if !scalable => None,
        None if is_undef(index) || is_poison(index) => None,
        lane => Some(lane.flatten()),
    }
}

fn shuffle(ty: ll::Type, first: &Constant, second: &Constant, mask: &Constant) -> Option<Constant> {
    let element = ty.sequence()?.1;
    if is_zero(mask) {
        return Some(Constant::new(ty, ConstantKind::Splat(member(first, 0, element)?)));
    }
    let choices = [lanes(first)?, lanes(second)?].concat();
    let pick = |index: Constant| match bits(&index) {
        Some(index) => choices.get(index.to_u64()? as usize).cloned(),
        None => Some(Constant::new(element, ConstantKind::Undef)),
    };
    Some(Constant::new(ty, ConstantKind::Aggregate(lanes(mask)?.into_iter().map(pick).collect::<Option<_>>()?)))
}
