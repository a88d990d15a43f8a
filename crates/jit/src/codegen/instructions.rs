//! The legal ops that are one instruction of Cranelift's, or a few.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, AtomicRmwOp, Endianness, InstBuilder, MemFlagsData, types};
use terrace_dialects::llvm::{AtomicBinOp, FloatPredicate, IntPredicate};
use terrace_ir::{Attr, AttrKind, Op, Result, SmallVec, Type, bail};

use super::{Translator, machine_type};
use crate::opcode::Opcode;

fn int_condition(predicate: IntPredicate) -> IntCC {
    match predicate {
        IntPredicate::Eq => IntCC::Equal,
        IntPredicate::Ne => IntCC::NotEqual,
        IntPredicate::Slt => IntCC::SignedLessThan,
        IntPredicate::Sle => IntCC::SignedLessThanOrEqual,
        IntPredicate::Sgt => IntCC::SignedGreaterThan,
        IntPredicate::Sge => IntCC::SignedGreaterThanOrEqual,
        IntPredicate::Ult => IntCC::UnsignedLessThan,
        IntPredicate::Ule => IntCC::UnsignedLessThanOrEqual,
        IntPredicate::Ugt => IntCC::UnsignedGreaterThan,
        IntPredicate::Uge => IntCC::UnsignedGreaterThanOrEqual,
    }
}

fn atomic_change(change: AtomicBinOp) -> AtomicRmwOp {
    match change {
        AtomicBinOp::Add => AtomicRmwOp::Add,
        AtomicBinOp::Sub => AtomicRmwOp::Sub,
        AtomicBinOp::And => AtomicRmwOp::And,
        AtomicBinOp::Nand => AtomicRmwOp::Nand,
        AtomicBinOp::Or => AtomicRmwOp::Or,
        AtomicBinOp::Xor => AtomicRmwOp::Xor,
        AtomicBinOp::Max => AtomicRmwOp::Smax,
        AtomicBinOp::Min => AtomicRmwOp::Smin,
        AtomicBinOp::UMax => AtomicRmwOp::Umax,
        AtomicBinOp::UMin => AtomicRmwOp::Umin,
        _ => AtomicRmwOp::Xchg,
    }
}

impl Translator<'_> {
    pub(super) fn instruction(&mut self, op: Op, opcode: &Opcode) -> Result<Option<clif::Value>> {
        let (ir, result) = (self.ir, self.ir.result_types(op).first().copied().unwrap_or(Type::I8));
        let x: SmallVec<[clif::Value; 3]> = ir.operands(op).iter().map(|&operand| self.value(operand)).collect();
        let (ty, anywhere) = (machine_type(result), MemFlagsData::new());
        let number = |index: usize| ir.constant_i64(ir.operands(op)[index]).unwrap_or(0);
        let ins = self.b.ins();
        Ok(Some(match opcode {
            Opcode::Constant(constant) => self.constant(constant.value, ty),
            Opcode::Zero => ins.iconst(ty, 0),
            Opcode::Add | Opcode::Gep(_) => ins.iadd(x[0], x[1]),
            Opcode::Sub => ins.isub(x[0], x[1]),
            Opcode::Mul => ins.imul(x[0], x[1]),
            Opcode::SDiv => ins.sdiv(x[0], x[1]),
            Opcode::UDiv => ins.udiv(x[0], x[1]),
            Opcode::SRem => ins.srem(x[0], x[1]),
            Opcode::URem => ins.urem(x[0], x[1]),
            Opcode::Shl => ins.ishl(x[0], x[1]),
            Opcode::LShr => ins.ushr(x[0], x[1]),
            Opcode::AShr => ins.sshr(x[0], x[1]),
            Opcode::And => ins.band(x[0], x[1]),
            Opcode::Or => ins.bor(x[0], x[1]),
            Opcode::XOr => ins.bxor(x[0], x[1]),
            Opcode::FAdd => ins.fadd(x[0], x[1]),
            Opcode::FSub => ins.fsub(x[0], x[1]),
            Opcode::FMul => ins.fmul(x[0], x[1]),
            Opcode::FDiv => ins.fdiv(x[0], x[1]),
            Opcode::FNeg => ins.fneg(x[0]),
            Opcode::FAbs => ins.fabs(x[0]),
            Opcode::Sqrt => ins.sqrt(x[0]),
            Opcode::Ceil => ins.ceil(x[0]),
            Opcode::Floor => ins.floor(x[0]),
            Opcode::FTrunc => ins.trunc(x[0]),
            Opcode::RoundEven => ins.nearest(x[0]),
            Opcode::Fma => ins.fma(x[0], x[1], x[2]),
            Opcode::CopySign => ins.fcopysign(x[0], x[1]),
            Opcode::Maximum => ins.fmax(x[0], x[1]),
            Opcode::Minimum => ins.fmin(x[0], x[1]),
            Opcode::SMax => ins.smax(x[0], x[1]),
            Opcode::SMin => ins.smin(x[0], x[1]),
            Opcode::UMax => ins.umax(x[0], x[1]),
            Opcode::UMin => ins.umin(x[0], x[1]),
            Opcode::Abs => ins.iabs(x[0]),
            Opcode::CtPop => ins.popcnt(x[0]),
            Opcode::Ctlz => ins.clz(x[0]),
            Opcode::Cttz => ins.ctz(x[0]),
            Opcode::ByteSwap => ins.bswap(x[0]),
            Opcode::BitReverse => ins.bitrev(x[0]),
            Opcode::ICmp(comparison) => ins.icmp(int_condition(comparison.predicate), x[0], x[1]),
            Opcode::FCmp(comparison) => self.compare_floats(comparison.predicate, x[0], x[1]),
            Opcode::Select if ir.ty(ir.operands(op)[0]).is_vector() => {
                let mask = self.bitcast(x[0], ty);
                self.b.ins().bitselect(mask, x[1], x[2])
            }
            // Whole, the optimiser would make it an `smax` or the like, for which there is no code.
            Opcode::Select if ty == types::I128 => {
                let [a, b] = [x[1], x[2]].map(|whole| self.b.ins().isplit(whole));
                let [low, high] = [(a.0, b.0), (a.1, b.1)].map(|(a, b)| self.b.ins().select(x[0], a, b));
                self.b.ins().iconcat(low, high)
            }
            Opcode::Select => ins.select(x[0], x[1], x[2]),
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt => {
                self.resize(x[0], [ir.ty(ir.operands(op)[0]), result], matches!(opcode, Opcode::SExt))
            }
            Opcode::PtrToInt | Opcode::IntToPtr | Opcode::Bitcast => self.bitcast(x[0], ty),
            Opcode::FPExt => ins.fpromote(ty, x[0]),
            Opcode::FPTrunc => ins.fdemote(ty, x[0]),
            // The other forms trap where LLVM gives poison.
            Opcode::FPToSI => ins.fcvt_to_sint_sat(ty, x[0]),
            Opcode::FPToUI => ins.fcvt_to_uint_sat(ty, x[0]),
            Opcode::SIToFP => ins.fcvt_from_sint(ty, x[0]),
            Opcode::UIToFP => ins.fcvt_from_uint(ty, x[0]),
            Opcode::ExtractElement => ins.extractlane(x[0], number(1) as u8),
            Opcode::InsertElement => ins.insertlane(x[0], x[1], number(2) as u8),
            Opcode::ShuffleVector(shuffle) => self.shuffle([x[0], x[1]], shuffle.mask, ty),
            Opcode::Alloca(_) => {
                let slot = clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, number(0).max(1) as u32, 4);
                let slot = self.b.create_sized_stack_slot(slot);
                self.b.ins().stack_addr(ty, slot, 0)
            }
            // Cranelift has no volatile accesses, but it merges and moves none across a sequence point.
            Opcode::Load(load) if load.volatile => {
                ins.sequence_point();
                let value = self.b.ins().load(ty, anywhere, x[0], 0);
                self.b.ins().sequence_point();
                value
            }
            Opcode::Store(store) if store.volatile => {
                ins.sequence_point();
                self.b.ins().store(anywhere, x[0], x[1], 0);
                self.b.ins().sequence_point();
                return Ok(None);
            }
            Opcode::Load(_) => ins.load(ty, anywhere, x[0], 0),
            Opcode::AtomicRmw(update) => ins.atomic_rmw(ty, anywhere, atomic_change(update.bin_op), x[0], x[1]),
            Opcode::CmpXchg => ins.atomic_cas(anywhere, x[0], x[1], x[2]),
            Opcode::Store(_) => {
                ins.store(anywhere, x[0], x[1], 0);
                return Ok(None);
            }
            Opcode::Fence => {
                ins.fence();
                return Ok(None);
            }
            _ => bail!("legalisation left it"),
        }))
    }

    pub(super) fn constant(&mut self, value: Attr, ty: clif::Type) -> clif::Value {
        let bits = match *value.kind() {
            AttrKind::Dense(stored) => {
                let bytes: Vec<u8> = stored.read().bytes().iter().copied().cycle().take(16).collect();
                let constant = self.b.func.dfg.constants.insert(bytes.into());
                return self.b.ins().vconst(ty, constant);
            }
            AttrKind::Float(value) => value.bits(),
            _ => value.as_int().and_then(|value| value.to_u128()).unwrap_or(0),
        };
        match ty {
            types::F32 => self.b.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.b.ins().f64const(Ieee64::with_bits(bits as u64)),
            types::I128 => {
                let [low, high] = [bits, bits >> 64].map(|word| self.b.ins().iconst(types::I64, word as i64));
                self.b.ins().iconcat(low, high)
            }
            _ => self.b.ins().iconst(ty, bits as i64),
        }
    }

    fn bitcast(&mut self, value: clif::Value, ty: clif::Type) -> clif::Value {
        let lanes = MemFlagsData::new().with_endianness(Endianness::Little);
        if self.b.func.dfg.value_type(value) == ty { value } else { self.b.ins().bitcast(ty, lanes, value) }
    }

    fn resize(&mut self, mut value: clif::Value, [from, to]: [Type; 2], signed: bool) -> clif::Value {
        if from == Type::I1 && signed {
            value = self.b.ins().ineg(value);
        }
        let ty = machine_type(to);
        let resized = match ty.bits().cmp(&machine_type(from).bits()) {
            std::cmp::Ordering::Less => self.b.ins().ireduce(ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater if signed => self.b.ins().sextend(ty, value),
            std::cmp::Ordering::Greater => self.b.ins().uextend(ty, value),
        };
        if to != Type::I1 {
            return resized;
        }
        let one = self.b.ins().iconst(ty, 1);
        self.b.ins().band(resized, one)
    }

    /// AArch64 has no condition for most unordered predicates, so they are the opposites of ordered ones.
    fn compare_floats(&mut self, predicate: FloatPredicate, a: clif::Value, b: clif::Value) -> clif::Value {
        use FloatPredicate::*;
        let condition = match predicate {
            Oeq => FloatCC::Equal,
            Une => FloatCC::NotEqual,
            Ord => FloatCC::Ordered,
            Uno => FloatCC::Unordered,
            Ogt | Ule => FloatCC::GreaterThan,
            Oge | Ult => FloatCC::GreaterThanOrEqual,
            Ole | Ugt => FloatCC::LessThanOrEqual,
            Olt | Uge | One | Ueq | False | True => FloatCC::LessThan,
        };
        let mut holds = self.b.ins().fcmp(condition, a, b);
        if matches!(predicate, One | Ueq) {
            let is_greater = self.b.ins().fcmp(FloatCC::GreaterThan, a, b);
            holds = self.b.ins().bor(holds, is_greater);
        }
        if matches!(predicate, Ule | Ult | Ugt | Uge | Ueq) {
            let one = self.b.ins().iconst(types::I8, 1);
            holds = self.b.ins().bxor(holds, one);
        }
        holds
    }

    fn shuffle(&mut self, sources: [clif::Value; 2], picks: &[i64], ty: clif::Type) -> clif::Value {
        let size = ty.lane_type().bytes() as u8;
        let bytes: Vec<u8> =
            picks.iter().flat_map(|&pick| (0..size).map(move |byte| pick as u8 * size + byte)).collect();
        let (mask, [a, b]) =
            (self.b.func.dfg.immediates.push(bytes.into()), sources.map(|source| self.bitcast(source, types::I8X16)));
        let shuffled = self.b.ins().shuffle(a, b, mask);
        self.bitcast(shuffled, ty)
    }
}
