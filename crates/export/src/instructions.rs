//! The ops that stand for one LLVM instruction or constant.

use std::sync::LazyLock;

use foldhash::HashMap;
use terrace_dialects::llvm::{self, AtomicOrdering, FastMath, GepFlags, GepIndex, Overflow};
use terrace_ir::{Attr, Name, Op, OpKind, Read, Result, Type, View, bail, ensure};
use terrace_ll::{self as ll, Access, BinaryOp, CastOp, Constant, ConstantKind, Flags, Operands, Operation};

use super::body::FunctionExporter;
use super::symbols::alignment;
use super::{calls, constants, enums, intrinsics, metadata, name, unsupported};

type Handler = fn(&mut FunctionExporter<'_>, Op) -> Result;

/// Pairs each op with a function of the exporter and that op.
macro_rules! handlers {
    ($($op:ident => $handler:expr,)*) => {
        [$((llvm::$op::KIND, (|ex, op| {
            let handler: fn(&mut FunctionExporter<'_>, llvm::$op) -> Result = $handler;
            handler(ex, Read::read(ex.ir, op))
        }) as Handler)),*]
    };
}

/// For each op, its handler and the properties that become metadata.
static HANDLERS: LazyLock<HashMap<OpKind, (Handler, metadata::Props)>> = LazyLock::new(|| {
    let handlers = handlers! {
        Add => |ex, op| ex.binary(op.id, BinaryOp::Add, wrapping(op.overflow)),
        Sub => |ex, op| ex.binary(op.id, BinaryOp::Sub, wrapping(op.overflow)),
        Mul => |ex, op| ex.binary(op.id, BinaryOp::Mul, wrapping(op.overflow)),
        Shl => |ex, op| ex.binary(op.id, BinaryOp::Shl, wrapping(op.overflow)),
        UDiv => |ex, op| ex.binary(op.id, BinaryOp::UDiv, Flags::EXACT.when(op.exact)),
        SDiv => |ex, op| ex.binary(op.id, BinaryOp::SDiv, Flags::EXACT.when(op.exact)),
        LShr => |ex, op| ex.binary(op.id, BinaryOp::LShr, Flags::EXACT.when(op.exact)),
        AShr => |ex, op| ex.binary(op.id, BinaryOp::AShr, Flags::EXACT.when(op.exact)),
        URem => |ex, op| ex.binary(op.id, BinaryOp::URem, Flags::NONE),
        SRem => |ex, op| ex.binary(op.id, BinaryOp::SRem, Flags::NONE),
        And => |ex, op| ex.binary(op.id, BinaryOp::And, Flags::NONE),
        Or => |ex, op| ex.binary(op.id, BinaryOp::Or, Flags::DISJOINT.when(op.disjoint)),
        XOr => |ex, op| ex.binary(op.id, BinaryOp::Xor, Flags::NONE),
        FAdd => |ex, op| ex.binary(op.id, BinaryOp::FAdd, fast_math(op.fastmath)),
        FSub => |ex, op| ex.binary(op.id, BinaryOp::FSub, fast_math(op.fastmath)),
        FMul => |ex, op| ex.binary(op.id, BinaryOp::FMul, fast_math(op.fastmath)),
        FDiv => |ex, op| ex.binary(op.id, BinaryOp::FDiv, fast_math(op.fastmath)),
        FRem => |ex, op| ex.binary(op.id, BinaryOp::FRem, fast_math(op.fastmath)),
        FNeg => |ex, op| ex.plain(op.id, Operation::FNeg, fast_math(op.fastmath)),
        ICmp => |ex, op| ex.plain(op.id, Operation::ICmp(enums::int_predicate(op.predicate)), Flags::NONE),
        FCmp => |ex, op| {
            let predicate = enums::float_predicate(op.predicate);
            ex.plain(op.id, Operation::FCmp(predicate), fast_math(op.fastmath))
        },
        Select => |ex, op| ex.plain(op.id, Operation::Select, fast_math(op.fastmath).when(holds_floats(ex.ir.ty(op.result)))),
        Freeze => |ex, op| ex.plain(op.id, Operation::Freeze, Flags::NONE),
        Trunc => |ex, op| ex.cast(op.id, CastOp::Trunc, wrapping(op.overflow)),
        ZExt => |ex, op| ex.cast(op.id, CastOp::ZExt, Flags::NNEG.when(op.nneg)),
        SExt => |ex, op| ex.cast(op.id, CastOp::SExt, Flags::NONE),
        FPTrunc => |ex, op| ex.cast(op.id, CastOp::FPTrunc, Flags::NONE),
        FPExt => |ex, op| ex.cast(op.id, CastOp::FPExt, Flags::NONE),
        FPToSI => |ex, op| ex.cast(op.id, CastOp::FPToSI, Flags::NONE),
        FPToUI => |ex, op| ex.cast(op.id, CastOp::FPToUI, Flags::NONE),
        SIToFP => |ex, op| ex.cast(op.id, CastOp::SIToFP, Flags::NONE),
        UIToFP => |ex, op| ex.cast(op.id, CastOp::UIToFP, Flags::NNEG.when(op.nneg)),
        PtrToInt => |ex, op| ex.cast(op.id, CastOp::PtrToInt, Flags::NONE),
        IntToPtr => |ex, op| ex.cast(op.id, CastOp::IntToPtr, Flags::NONE),
        Bitcast => |ex, op| ex.cast(op.id, CastOp::Bitcast, Flags::NONE),
        AddrSpaceCast => |ex, op| ex.cast(op.id, CastOp::AddrSpaceCast, Flags::NONE),
        ExtractValue => |ex, op| ex.member(op.id, op.position, Operation::ExtractValue),
        InsertValue => |ex, op| ex.member(op.id, op.position, Operation::InsertValue),
        ExtractElement => |ex, op| ex.plain(op.id, Operation::ExtractElement, Flags::NONE),
        InsertElement => |ex, op| ex.plain(op.id, Operation::InsertElement, Flags::NONE),
        ShuffleVector => shuffle,
        NoneToken => |ex, op| {
            let none = Constant::new(ex.type_of(op.result)?, ConstantKind::Zero);
            ex.define_constant(op.result, none);
            Ok(())
        },
        Alloca => alloca,
        Gep => gep,
        Load => |ex, op| {
            let access = ex.access(ex.ir.ty(op.result), op.alignment, op.ordering, op.syncscope)?;
            ex.plain(op.id, Operation::Load(access), Flags::VOLATILE.when(op.volatile))
        },
        Store => |ex, op| {
            let access = ex.access(ex.ir.ty(op.value), op.alignment, op.ordering, op.syncscope)?;
            ex.plain(op.id, Operation::Store(access), Flags::VOLATILE.when(op.volatile))
        },
        AtomicRmw => |ex, op| {
            let kind = enums::atomic_op(op.bin_op);
            ex.plain(op.id, Operation::AtomicRmw(kind, access(op.alignment, op.ordering, op.syncscope)?), Flags::VOLATILE.when(op.volatile))
        },
        CmpXchg => |ex, op| {
            let Some(on_failure) = enums::ordering(op.failure_ordering) else { bail!("its ordering on failure is not atomic") };
            let operation = Operation::CmpXchg(access(op.alignment, op.success_ordering, op.syncscope)?, on_failure);
            ex.plain(op.id, operation, Flags::WEAK.when(op.weak) | Flags::VOLATILE.when(op.volatile))
        },
        Fence => |ex, op| ex.plain(op.id, Operation::Fence(access(None, op.ordering, op.syncscope)?), Flags::NONE),
        VaArg => |ex, op| ex.plain(op.id, Operation::VaArg, Flags::NONE),
        Call => calls::call,
        Invoke => calls::invoke,
        InlineAsm => calls::inline_asm,
        CallIntrinsic => intrinsics::by_name,
        LandingPad => |ex, op| ex.plain(op.id, Operation::LandingPad, Flags::CLEANUP.when(op.cleanup)),
        Resume => |ex, op| ex.plain(op.id, Operation::Resume, Flags::NONE),
        IndirectBr => |ex, op| ex.branch(op.id, Operation::IndirectBr, &[op.address]),
        BlockTag => |ex, _| {
            ex.has_tagged_blocks = true;
            Ok(())
        },
        DbgDeclare => |ex, op| ex.debug_record(op.id, ll::DebugRecord::Declare),
        DbgValue => |ex, op| ex.debug_record(op.id, ll::DebugRecord::Value),
        DbgLabel => |ex, op| ex.debug_record(op.id, ll::DebugRecord::Label),
        Br => |ex, op| ex.branch(op.id, Operation::Br, &[]),
        CondBr => |ex, op| ex.branch(op.id, Operation::Br, &[op.condition]),
        Switch => switch,
        Return => |ex, op| ex.plain(op.id, Operation::Ret, Flags::NONE),
        Unreachable => |ex, op| ex.plain(op.id, Operation::Unreachable, Flags::NONE),
    };
    handlers.into_iter().map(|(kind, handler)| (kind, (handler, metadata::props_of(kind)))).collect()
});

fn wrapping(overflow: Overflow) -> Flags {
    Flags::NSW.when(overflow.contains(Overflow::NSW)) | Flags::NUW.when(overflow.contains(Overflow::NUW))
}

pub fn fast_math(flags: FastMath) -> Flags {
    let pairs = [
        (FastMath::REASSOC, Flags::REASSOC),
        (FastMath::NNAN, Flags::NNAN),
        (FastMath::NINF, Flags::NINF),
        (FastMath::NSZ, Flags::NSZ),
        (FastMath::ARCP, Flags::ARCP),
        (FastMath::CONTRACT, Flags::CONTRACT),
        (FastMath::AFN, Flags::AFN),
    ];
    pairs.into_iter().fold(Flags::NONE, |all, (own, theirs)| all | theirs.when(flags.contains(own)))
}

/// Whether a select or a call that gives a `ty` may have fast-math flags.
pub fn holds_floats(mut ty: Type) -> bool {
    let uniform =
        |parts: &llvm::StructType| parts.name.is_none() && parts.fields.windows(2).all(|pair| pair[0] == pair[1]);
    if let Some(parts) = llvm::as_struct(ty).filter(uniform) {
        return parts.fields.first().is_some_and(|field| llvm::is_float(field.element_or_self()));
    }
    while let Some(array) = llvm::as_array(ty) {
        ty = array.element;
    }
    llvm::is_float(ty.element_or_self())
}

fn access(align: Option<i64>, ordering: AtomicOrdering, scope: Option<Name>) -> Result<Access> {
    let log2_align = alignment(align)?.map(|align| align.ilog2() as u8);
    Ok(Access { log2_align, ordering: enums::ordering(ordering), scope: scope.map(name) })
}

impl FunctionExporter<'_> {
    pub fn op(&mut self, op: Op) -> Result {
        let kind = self.ir.kind(op);
        if let Some((handler, props)) = HANDLERS.get(&kind) {
            self.has_metadata = metadata::is_needed(self.ir, op, props);
            return handler(self, op);
        }
        match (kind.constant, kind.name.strip_prefix("llvm.")) {
            (Some(value), Some(_)) => {
                let result = self.ir.result(op);
                let constant =
                    self.shared.constant_as(value(op, self.ir), self.ir.ty(result), self.type_of(result)?)?;
                self.define_constant(result, constant);
                Ok(())
            }
            (_, Some(rest)) if let Some(name) = rest.strip_prefix("intr.") => {
                self.has_metadata = metadata::is_needed(self.ir, op, &metadata::props_of(kind));
                intrinsics::export(self, op, name)
            }
            _ => Err(unsupported(self.ir, op)),
        }
    }

    /// An instruction with the operands of `op`, or the constant that it folds to.
    fn plain(&mut self, op: Op, operation: Operation, flags: Flags) -> Result {
        self.fold_or_emit(op, operation, flags, self.values(self.ir.operands(op))?)
    }

    fn fold_or_emit(&mut self, op: Op, operation: Operation, flags: Flags, operands: Operands) -> Result {
        match self.fold(op, &operation, flags, &operands) {
            Some(constant) => self.define_constant(self.ir.result(op), constant),
            None => self.emit(op, operation, flags, operands)?,
        }
        Ok(())
    }

    fn binary(&mut self, op: Op, kind: BinaryOp, flags: Flags) -> Result {
        self.plain(op, Operation::Binary(kind), flags)
    }

    fn cast(&mut self, op: Op, kind: CastOp, flags: Flags) -> Result {
        let (operand, result) = (self.ir.operands(op)[0], self.ir.result(op));
        if self.ir.ty(operand) == self.ir.ty(result) {
            self.define(result, self.value(operand)?);
            return Ok(());
        }
        self.plain(op, Operation::Cast(kind), flags)
    }

    fn member<P: FromIterator<u32>>(&mut self, op: Op, position: &[i64], operation: fn(P) -> Operation) -> Result {
        let Ok(position) = position.iter().map(|&index| u32::try_from(index)).collect() else {
            bail!("its position is past 2^32")
        };
        self.plain(op, operation(position), Flags::NONE)
    }

    /// A load or a store with no alignment of its own has that of its type.
    fn access(&self, ty: Type, align: Option<i64>, ordering: AtomicOrdering, scope: Option<Name>) -> Result<Access> {
        access(align.or_else(|| Some(self.shared.target.layout.of(ty)?.align.min(1 << 32) as i64)), ordering, scope)
    }

    /// The record is completed along with the module's other metadata.
    fn debug_record(&mut self, op: Op, kind: ll::DebugRecord) -> Result {
        let described = self.values(self.ir.operands(op))?.into_iter().map(ll::Metadata::Value).collect();
        self.emit(op, Operation::Debug(kind, described), Flags::NONE, Operands::new())
    }

    /// A terminator with `leading` and then every successor as its operands.
    fn branch(&mut self, op: Op, operation: Operation, leading: &[terrace_ir::Value]) -> Result {
        let mut operands = self.values(leading)?;
        operands.extend((0..self.ir.successors(op).len()).map(|index| self.successor(op, index)));
        self.emit(op, operation, Flags::NONE, operands)
    }
}

fn alloca(ex: &mut FunctionExporter<'_>, op: llvm::Alloca) -> Result {
    let preferred = || {
        Some(
            ex.shared
                .target
                .certain(|layout| layout.of(op.elem_type).map(|layout| layout.preferred_align))?
                .min(1 << 32),
        )
    };
    let align = alignment(op.alignment)?.or_else(preferred);
    let element = ex.ty(op.elem_type)?;
    ex.plain(op.id, Operation::Alloca { element, align }, Flags::INALLOCA.when(op.inalloca))
}

fn gep(ex: &mut FunctionExporter<'_>, op: llvm::Gep) -> Result {
    let mut operands = ex.values(&[op.base])?;
    for index in op.indices() {
        operands.push(match index {
            GepIndex::Value(value) => ex.value(value)?,
            GepIndex::Constant(index) => ex.function.add_constant(Constant::int(ll::Type::i32(), index.into())),
        });
    }
    let flags = Flags::INBOUNDS.when(op.flags.contains(GepFlags::INBOUNDS))
        | Flags::NUSW.when(op.flags.contains(GepFlags::NUSW))
        | Flags::NUW.when(op.flags.contains(GepFlags::NUW));
    let element = ex.ty(op.elem_type)?;
    ex.fold_or_emit(op.id, Operation::GetElementPtr(element), flags, operands)
}

fn shuffle(ex: &mut FunctionExporter<'_>, op: llvm::ShuffleVector) -> Result {
    let choices = ex.ir.ty(op.first).element_count().unwrap_or(0).saturating_mul(2);
    ensure!(
        op.mask.iter().all(|index| (-1..choices).contains(index)),
        "its mask picks an element that neither vector has"
    );
    let lane = |&index: &i64| match index {
        -1 => Constant::new(ll::Type::i32(), ConstantKind::Poison),
        _ => Constant::int(ll::Type::i32(), index),
    };
    let is_splat = op.mask.iter().all(|&index| index == 0);
    let lanes = if is_splat { ConstantKind::Zero } else { ConstantKind::Aggregate(op.mask.iter().map(lane).collect()) };
    let mask = Constant::new(ex.ty(ex.ir.ty(op.result).with_element(Type::I32))?, lanes);
    let mut operands = ex.values(&[op.first, op.second])?;
    operands.push(ex.function.add_constant(mask));
    ex.fold_or_emit(op.id, Operation::ShuffleVector, Flags::NONE, operands)
}

fn switch(ex: &mut FunctionExporter<'_>, op: llvm::Switch) -> Result {
    let ty = ex.type_of(op.value)?;
    let mut operands = Operands::from_slice(&[ex.value(op.value)?, ex.successor(op.id, 0)]);
    for (index, case) in
        op.case_values.and_then(Attr::as_dense).into_iter().flat_map(|values| values.bit_patterns()).enumerate()
    {
        operands.extend([ex.function.add_constant(constants::number(ty, &case)), ex.successor(op.id, index + 1)]);
    }
    ex.emit(op.id, Operation::Switch, Flags::NONE, operands)
}
