//! Ops on vectors: a chunk of 128 bits at a time where there is an instruction, and otherwise a lane at a time.

use terrace_dialects::llvm::{self, IntPredicate};
use terrace_ir::{Attr, Int, NewOp, Op, Result, SmallVec, Type, Value, Values, View};

use super::shapes::{chunk_of, lanes_of};
use super::{Legalizer, Scalar};
use crate::opcode::Opcode;

/// The ops that both x86-64 and AArch64 do on a chunk. Cranelift panics on some of the others.
fn works_on_chunks(opcode: &Opcode, element: Type) -> bool {
    match opcode {
        Opcode::Add | Opcode::Sub | Opcode::And | Opcode::Or | Opcode::XOr => true,
        Opcode::Mul => element != Type::I8,
        Opcode::SMax | Opcode::SMin | Opcode::UMax | Opcode::UMin | Opcode::Abs => element != Type::I64,
        Opcode::FAdd
        | Opcode::FSub
        | Opcode::FMul
        | Opcode::FDiv
        | Opcode::FNeg
        | Opcode::FAbs
        | Opcode::Sqrt
        | Opcode::Fma
        | Opcode::FMulAdd
        | Opcode::Maximum
        | Opcode::Minimum => true,
        Opcode::Ceil | Opcode::Floor | Opcode::RoundEven => true,
        _ => false,
    }
}

fn len_of(ty: Type) -> usize {
    lanes_of(ty).map_or(1, |(len, _)| len)
}

impl Legalizer<'_> {
    /// Any op that is elementwise or that moves lanes. Its operands may be scalars too.
    pub(super) fn on_vectors(&mut self, op: Op, opcode: &Opcode, ty: Type) -> Result<Values> {
        let (old, operands) = (self.old, self.old.operands(op));
        let position = || old.attr(op, "pos").and_then(Attr::as_i64).unwrap_or(0) as usize;
        let lanes = match opcode {
            Opcode::ExtractElement => return self.extract(operands[0], operands[1]),
            Opcode::InsertElement => return self.insert_lane(operands[0], operands[1], operands[2]),
            Opcode::ShuffleVector(shuffle) => return self.shuffle(*shuffle),
            Opcode::Select if !old.ty(operands[0]).is_vector() => {
                return Ok(self.choose_parts(
                    self.scalar(operands[0]).value(),
                    &self.parts(operands[1]),
                    &self.parts(operands[2]),
                ));
            }
            Opcode::StepVector => {
                let bits = ty.element_or_self().int_width().unwrap_or(64);
                (0..len_of(ty)).map(|lane| self.integer(&Int::new(bits, lane as i64))).collect::<Result<_>>()?
            }
            Opcode::VectorExtract => self.lanes(operands[0]).into_iter().skip(position()).take(len_of(ty)).collect(),
            Opcode::VectorInsert => {
                let (mut whole, part) = (self.lanes(operands[0]), self.lanes(operands[1]));
                whole.iter_mut().skip(position()).zip(part).for_each(|(lane, new)| *lane = new);
                whole
            }
            Opcode::Reduce(combiner) => return Ok(self.reduce(op, combiner)?.parts),
            _ => return self.elementwise(op, opcode, ty),
        };
        Ok(self.vector_from(ty, &lanes))
    }

    pub(super) fn chunk_lane(&mut self, chunk: Value, lane: usize) -> Value {
        let lane = self.number(Type::I32, lane as u128);
        llvm::extractelement(self, chunk, lane)
    }

    fn with_lane(&mut self, chunk: Value, lane: usize, value: Value) -> Value {
        let lane = self.number(Type::I32, lane as u128);
        llvm::insertelement(self, chunk, value, lane)
    }

    pub(super) fn chunk_from(&mut self, ty: Type, lanes: &[Value]) -> Value {
        let zeros = self.number(ty, 0);
        lanes.iter().enumerate().fold(zeros, |chunk, (lane, &value)| self.with_lane(chunk, lane, value))
    }

    /// Lane `lane` of an old vector. A scalar is the same in every lane.
    pub(super) fn lane(&mut self, vector: Value, lane: usize) -> Scalar {
        let (ty, (start, end)) = (self.old.ty(vector), self.spans.get(vector));
        let (Some((len, element)), parts) = (lanes_of(ty), &self.pool[start as usize..end as usize]) else {
            return self.scalar(vector);
        };
        if parts.len() < len {
            let per_chunk = len / parts.len();
            return Scalar::new(element, self.chunk_lane(parts[lane / per_chunk], lane % per_chunk));
        }
        let per_lane = parts.len() / len;
        Scalar { ty: element, parts: parts[lane * per_lane..][..per_lane].into() }
    }

    pub(super) fn lanes(&mut self, vector: Value) -> Vec<Scalar> {
        (0..len_of(self.old.ty(vector))).map(|lane| self.lane(vector, lane)).collect()
    }

    /// The parts of the `ty` that has these lanes.
    pub(super) fn vector_from(&mut self, ty: Type, lanes: &[Scalar]) -> Values {
        let all: Values = lanes.iter().flat_map(|lane| lane.parts.iter().copied()).collect();
        let Some(chunk) = chunk_of(ty) else { return all };
        all.chunks(len_of(chunk)).map(|lanes| self.chunk_from(chunk, lanes)).collect()
    }

    fn elementwise(&mut self, op: Op, opcode: &Opcode, ty: Type) -> Result<Values> {
        if let Some(parts) = self.by_chunks(op, opcode, ty) {
            return Ok(parts);
        }
        let members = llvm::as_struct(ty).map_or(std::slice::from_ref(&ty), |members| members.fields);
        let mut results: SmallVec<[Vec<Scalar>; 2]> = members.iter().map(|_| Vec::new()).collect();
        for lane in 0..len_of(members[0]) {
            let operands: SmallVec<[Scalar; 3]> =
                self.old.operands(op).iter().map(|&operand| self.lane(operand, lane)).collect();
            let found = self.lane_results(op, opcode, &operands, members[0].element_or_self())?;
            results.iter_mut().zip(found).for_each(|(lanes, lane)| lanes.push(lane));
        }
        Ok(members.iter().zip(&results).flat_map(|(&member, lanes)| self.vector_from(member, lanes)).collect())
    }

    /// A comparison stays in chunks if it only feeds selects whose lanes are as wide as its operands'.
    fn is_chunk_mask(&self, mask: Value) -> bool {
        let old = self.old;
        let lanes_per_chunk = |value| chunk_of(old.ty(value)).map(len_of);
        let comparison = old.def_op(mask).filter(|&op| old.is::<llvm::ICmp>(op) || old.is::<llvm::FCmp>(op));
        // Cranelift lacks some of the unordered predicates on vectors.
        let is_plain = |op| {
            old.view::<llvm::FCmp>(op)
                .is_none_or(|op| matches!(op.predicate.keyword(), "oeq" | "ogt" | "oge" | "olt" | "ole" | "une"))
        };
        comparison.filter(|&op| is_plain(op)).and_then(|op| lanes_per_chunk(old.operands(op)[0])).is_some_and(|lanes| {
            old.users(mask).all(|user| old.is::<llvm::Select>(user) && lanes_per_chunk(old.result(user)) == Some(lanes))
        })
    }

    fn by_chunks(&mut self, op: Op, opcode: &Opcode, ty: Type) -> Option<Values> {
        let (old, (_, element)) = (self.old, lanes_of(ty)?);
        let first = *old.operands(op).first()?;
        let chunk = match opcode {
            Opcode::ICmp(_) | Opcode::FCmp(_) if self.is_chunk_mask(old.result(op)) => {
                chunk_of(old.ty(first))?.with_element(Type::I1)
            }
            Opcode::Select if self.parts(first).len() < len_of(ty) => chunk_of(ty)?,
            _ => chunk_of(ty).filter(|_| works_on_chunks(opcode, element))?,
        };
        let (kind, operands): (_, SmallVec<[Values; 3]>) =
            (old.kind(op), old.operands(op).iter().map(|&operand| self.parts(operand)).collect());
        let kind = if matches!(opcode, Opcode::FMulAdd) { llvm::Fma::KIND } else { kind };
        let one = |index: usize| {
            let operands: Values = operands.iter().map(|parts| parts[index]).collect();
            let new = self.create(&NewOp {
                operands: &operands,
                result_types: &[chunk],
                props: old.props(op),
                ..NewOp::of(kind)
            });
            self.result(new)
        };
        Some((0..len_of(ty) / len_of(chunk)).map(one).collect())
    }

    fn constant_lane(&self, vector: Value, position: Value) -> Option<usize> {
        // One that is out of bounds gives poison, so any lane will do.
        self.old.constant_i64(position).map(|lane| lane as usize % len_of(self.old.ty(vector)))
    }

    /// Whether `position` is each lane of `vector` in turn.
    fn lane_tests(&mut self, vector: Value, position: Value) -> Result<Vec<Value>> {
        let position = self.convert_integer(&self.scalar(position), Type::I64, false)?.value();
        let len = len_of(self.old.ty(vector));
        let test = |lane| {
            let lane = self.number(Type::I64, lane as u128);
            llvm::icmp(self, IntPredicate::Eq, position, lane)
        };
        Ok((0..len).map(test).collect())
    }

    fn extract(&mut self, vector: Value, position: Value) -> Result<Values> {
        if let Some(lane) = self.constant_lane(vector, position) {
            return Ok(self.lane(vector, lane).parts);
        }
        let (tests, lanes) = (self.lane_tests(vector, position)?, self.lanes(vector));
        Ok(tests
            .into_iter()
            .zip(&lanes)
            .skip(1)
            .fold(lanes[0].clone(), |found, (test, lane)| self.choose(test, lane, &found))
            .parts)
    }

    fn insert_lane(&mut self, vector: Value, value: Value, position: Value) -> Result<Values> {
        let (ty, value, mut parts) = (self.old.ty(vector), self.scalar(value), self.parts(vector));
        match (self.constant_lane(vector, position), chunk_of(ty).map(len_of)) {
            (Some(lane), Some(per_chunk)) => {
                parts[lane / per_chunk] = self.with_lane(parts[lane / per_chunk], lane % per_chunk, value.value());
            }
            (Some(lane), None) => parts[lane * value.parts.len()..][..value.parts.len()].copy_from_slice(&value.parts),
            (None, _) => {
                let (tests, lanes) = (self.lane_tests(vector, position)?, self.lanes(vector));
                let lanes: Vec<_> =
                    tests.into_iter().zip(&lanes).map(|(test, lane)| self.choose(test, &value, lane)).collect();
                parts = self.vector_from(ty, &lanes);
            }
        }
        Ok(parts)
    }

    fn shuffle(&mut self, op: llvm::ShuffleVector) -> Result<Values> {
        let (source, ty) = (self.old.ty(op.first), self.old.ty(op.result));
        let picks: Vec<usize> = op.mask.iter().map(|&pick| pick.max(0) as usize).collect();
        let lane = |this: &mut Self, pick: usize| {
            this.lane([op.first, op.second][pick / len_of(source)], pick % len_of(source))
        };
        let Some(chunk) = chunk_of(ty).filter(|_| chunk_of(source).is_some()) else {
            let lanes: Vec<Scalar> = picks.iter().map(|&pick| lane(self, pick)).collect();
            return Ok(self.vector_from(ty, &lanes));
        };
        let (chunks, per_chunk) = (self.all_parts(&[op.first, op.second]), len_of(chunk));
        let mut last: Option<(&[usize], Value)> = None;
        let build = |this: &mut Self, picks: &[usize]| {
            let first = picks[0] / per_chunk;
            let second = picks.iter().map(|pick| pick / per_chunk).find(|&other| other != first).unwrap_or(first);
            let within = |&pick: &usize| {
                Some([first, second].iter().position(|&from| from == pick / per_chunk)? * per_chunk + pick % per_chunk)
            };
            match picks.iter().map(|pick| within(pick).map(|pick| pick as i64)).collect::<Option<Vec<i64>>>() {
                Some(mask) if mask.iter().copied().eq(0..per_chunk as i64) => chunks[first],
                Some(mask) => llvm::shufflevector(this, chunks[first], chunks[second], &mask),
                None => {
                    let lanes: Values = picks.iter().map(|&pick| lane(this, pick).value()).collect();
                    this.chunk_from(chunk, &lanes)
                }
            }
        };
        let mut parts = Values::new();
        for picks in picks.chunks(per_chunk) {
            let part = last.filter(|(known, _)| *known == picks).map_or_else(|| build(self, picks), |(_, part)| part);
            last = Some((picks, part));
            parts.push(part);
        }
        Ok(parts)
    }

    /// In the order of the lanes, from the start value if there is one. A predicated reduction skips some lanes.
    fn reduce(&mut self, op: Op, combiner: &Opcode) -> Result<Scalar> {
        let operands = self.old.operands(op);
        let mut lanes = self.lanes(operands[operands.len().min(2) - 1]).into_iter().enumerate();
        let mut total =
            if operands.len() == 1 { lanes.next().expect("a vector has a lane").1 } else { self.scalar(operands[0]) };
        for (number, lane) in lanes {
            let more = self.combine(combiner, &total, &lane)?;
            total = match *operands {
                [_, _, mask, len] => {
                    let (position, len) = (self.number(Type::I32, number as u128), self.scalar(len).value());
                    let (is_within, is_on) =
                        (llvm::icmp(self, IntPredicate::Ult, position, len), self.lane(mask, number));
                    let counts = llvm::and(self, is_within, is_on.value());
                    self.choose(counts, &more, &total)
                }
                _ => more,
            };
        }
        Ok(total)
    }
}
