//! The cases of LLVM IR for those of the llvm dialect's enums.

use terrace_dialects::llvm;
use terrace_ll as ll;

/// The predicate of an `icmp`.
pub fn int_predicate(predicate: llvm::IntPredicate) -> ll::IntPredicate {
    match predicate {
        llvm::IntPredicate::Eq => ll::IntPredicate::Eq,
        llvm::IntPredicate::Ne => ll::IntPredicate::Ne,
        llvm::IntPredicate::Slt => ll::IntPredicate::Slt,
        llvm::IntPredicate::Sle => ll::IntPredicate::Sle,
        llvm::IntPredicate::Sgt => ll::IntPredicate::Sgt,
        llvm::IntPredicate::Sge => ll::IntPredicate::Sge,
        llvm::IntPredicate::Ult => ll::IntPredicate::Ult,
        llvm::IntPredicate::Ule => ll::IntPredicate::Ule,
        llvm::IntPredicate::Ugt => ll::IntPredicate::Ugt,
        llvm::IntPredicate::Uge => ll::IntPredicate::Uge,
    }
}

/// The predicate of an `fcmp`.
pub fn float_predicate(predicate: llvm::FloatPredicate) -> ll::FloatPredicate {
    match predicate {
        llvm::FloatPredicate::False => ll::FloatPredicate::False,
        llvm::FloatPredicate::Oeq => ll::FloatPredicate::Oeq,
        llvm::FloatPredicate::Ogt => ll::FloatPredicate::Ogt,
        llvm::FloatPredicate::Oge => ll::FloatPredicate::Oge,
        llvm::FloatPredicate::Olt => ll::FloatPredicate::Olt,
        llvm::FloatPredicate::Ole => ll::FloatPredicate::Ole,
        llvm::FloatPredicate::One => ll::FloatPredicate::One,
        llvm::FloatPredicate::Ord => ll::FloatPredicate::Ord,
        llvm::FloatPredicate::Ueq => ll::FloatPredicate::Ueq,
        llvm::FloatPredicate::Ugt => ll::FloatPredicate::Ugt,
        llvm::FloatPredicate::Uge => ll::FloatPredicate::Uge,
        llvm::FloatPredicate::Ult => ll::FloatPredicate::Ult,
        llvm::FloatPredicate::Ule => ll::FloatPredicate::Ule,
        llvm::FloatPredicate::Une => ll::FloatPredicate::Une,
        llvm::FloatPredicate::Uno => ll::FloatPredicate::Uno,
        llvm::FloatPredicate::True => ll::FloatPredicate::True,
    }
}

/// The operation of an `atomicrmw`.
pub fn atomic_op(op: llvm::AtomicBinOp) -> ll::AtomicOp {
    match op {
        llvm::AtomicBinOp::Xchg => ll::AtomicOp::Xchg,
        llvm::AtomicBinOp::Add => ll::AtomicOp::Add,
        llvm::AtomicBinOp::Sub => ll::AtomicOp::Sub,
        llvm::AtomicBinOp::And => ll::AtomicOp::And,
        llvm::AtomicBinOp::Nand => ll::AtomicOp::Nand,
        llvm::AtomicBinOp::Or => ll::AtomicOp::Or,
        llvm::AtomicBinOp::Xor => ll::AtomicOp::Xor,
        llvm::AtomicBinOp::Max => ll::AtomicOp::Max,
        llvm::AtomicBinOp::Min => ll::AtomicOp::Min,
        llvm::AtomicBinOp::UMax => ll::AtomicOp::UMax,
        llvm::AtomicBinOp::UMin => ll::AtomicOp::UMin,
        llvm::AtomicBinOp::FAdd => ll::AtomicOp::FAdd,
        llvm::AtomicBinOp::FSub => ll::AtomicOp::FSub,
        llvm::AtomicBinOp::FMax => ll::AtomicOp::FMax,
        llvm::AtomicBinOp::FMin => ll::AtomicOp::FMin,
        llvm::AtomicBinOp::UIncWrap => ll::AtomicOp::UIncWrap,
        llvm::AtomicBinOp::UDecWrap => ll::AtomicOp::UDecWrap,
        llvm::AtomicBinOp::USubCond => ll::AtomicOp::USubCond,
        llvm::AtomicBinOp::USubSat => ll::AtomicOp::USubSat,
        llvm::AtomicBinOp::FMaximum => ll::AtomicOp::FMaximum,
        llvm::AtomicBinOp::FMinimum => ll::AtomicOp::FMinimum,
    }
}

/// The ordering of an access, if it is atomic.
pub fn ordering(ordering: llvm::AtomicOrdering) -> Option<ll::Ordering> {
    match ordering {
        llvm::AtomicOrdering::NotAtomic => None,
        llvm::AtomicOrdering::Unordered => Some(ll::Ordering::Unordered),
        llvm::AtomicOrdering::Monotonic => Some(ll::Ordering::Monotonic),
        llvm::AtomicOrdering::Acquire => Some(ll::Ordering::Acquire),
        llvm::AtomicOrdering::Release => Some(ll::Ordering::Release),
        llvm::AtomicOrdering::AcqRel => Some(ll::Ordering::AcqRel),
        llvm::AtomicOrdering::SeqCst => Some(ll::Ordering::SeqCst),
    }
}

/// The marker of a call, if it has one.
pub fn tail_call(kind: llvm::TailCall) -> Option<ll::TailCall> {
    match kind {
        llvm::TailCall::None => None,
        llvm::TailCall::Tail => Some(ll::TailCall::Tail),
        llvm::TailCall::MustTail => Some(ll::TailCall::MustTail),
        llvm::TailCall::NoTail => Some(ll::TailCall::NoTail),
    }
}

/// The selection kind of a comdat.
pub fn selection(kind: llvm::Selection) -> ll::Selection {
    match kind {
        llvm::Selection::Any => ll::Selection::Any,
        llvm::Selection::ExactMatch => ll::Selection::ExactMatch,
        llvm::Selection::Largest => ll::Selection::Largest,
        llvm::Selection::NoDeduplicate => ll::Selection::NoDeduplicate,
        llvm::Selection::SameSize => ll::Selection::SameSize,
    }
}

/// The linkage of a symbol.
pub fn linkage(linkage: llvm::Linkage) -> ll::Linkage {
    match linkage {
        llvm::Linkage::External => ll::Linkage::External,
        llvm::Linkage::AvailableExternally => ll::Linkage::AvailableExternally,
        llvm::Linkage::Linkonce => ll::Linkage::Linkonce,
        llvm::Linkage::LinkonceOdr => ll::Linkage::LinkonceOdr,
        llvm::Linkage::Weak => ll::Linkage::Weak,
        llvm::Linkage::WeakOdr => ll::Linkage::WeakOdr,
        llvm::Linkage::Appending => ll::Linkage::Appending,
        llvm::Linkage::Internal => ll::Linkage::Internal,
        llvm::Linkage::Private => ll::Linkage::Private,
        llvm::Linkage::ExternWeak => ll::Linkage::ExternWeak,
        llvm::Linkage::Common => ll::Linkage::Common,
    }
}

/// The visibility of a symbol, unless it is the default.
pub fn visibility(kind: llvm::Visibility) -> Option<ll::Visibility> {
    match kind {
        llvm::Visibility::Default => None,
        llvm::Visibility::Hidden => Some(ll::Visibility::Hidden),
        llvm::Visibility::Protected => Some(ll::Visibility::Protected),
    }
}

/// Where the address of a symbol does not matter, if anywhere.
pub fn unnamed_addr(kind: llvm::UnnamedAddr) -> Option<ll::UnnamedAddr> {
    match kind {
        llvm::UnnamedAddr::None => None,
        llvm::UnnamedAddr::Local => Some(ll::UnnamedAddr::Local),
        llvm::UnnamedAddr::Global => Some(ll::UnnamedAddr::Global),
    }
}

/// The calling convention of a function or a call. Both sides hold the number that LLVM's bitcode fixes for it.
pub fn calling_convention(convention: llvm::CConv) -> ll::CallingConv {
    ll::CallingConv(convention.value() as u32)
}
