//! The predicates and flags of the llvm dialect for those of `arith`.

use terrace_dialects::{arith, llvm};

/// The predicate of `llvm.icmp` for one of `arith.cmpi`.
pub fn int_predicate(predicate: arith::IntPredicate) -> llvm::IntPredicate {
    match predicate {
        arith::IntPredicate::Eq => llvm::IntPredicate::Eq,
        arith::IntPredicate::Ne => llvm::IntPredicate::Ne,
        arith::IntPredicate::Slt => llvm::IntPredicate::Slt,
        arith::IntPredicate::Sle => llvm::IntPredicate::Sle,
        arith::IntPredicate::Sgt => llvm::IntPredicate::Sgt,
        arith::IntPredicate::Sge => llvm::IntPredicate::Sge,
        arith::IntPredicate::Ult => llvm::IntPredicate::Ult,
        arith::IntPredicate::Ule => llvm::IntPredicate::Ule,
        arith::IntPredicate::Ugt => llvm::IntPredicate::Ugt,
        arith::IntPredicate::Uge => llvm::IntPredicate::Uge,
    }
}

/// The predicate of `llvm.fcmp` for one of `arith.cmpf`.
pub fn float_predicate(predicate: arith::FloatPredicate) -> llvm::FloatPredicate {
    match predicate {
        arith::FloatPredicate::False => llvm::FloatPredicate::False,
        arith::FloatPredicate::Oeq => llvm::FloatPredicate::Oeq,
        arith::FloatPredicate::Ogt => llvm::FloatPredicate::Ogt,
        arith::FloatPredicate::Oge => llvm::FloatPredicate::Oge,
        arith::FloatPredicate::Olt => llvm::FloatPredicate::Olt,
        arith::FloatPredicate::Ole => llvm::FloatPredicate::Ole,
        arith::FloatPredicate::One => llvm::FloatPredicate::One,
        arith::FloatPredicate::Ord => llvm::FloatPredicate::Ord,
        arith::FloatPredicate::Ueq => llvm::FloatPredicate::Ueq,
        arith::FloatPredicate::Ugt => llvm::FloatPredicate::Ugt,
        arith::FloatPredicate::Uge => llvm::FloatPredicate::Uge,
        arith::FloatPredicate::Ult => llvm::FloatPredicate::Ult,
        arith::FloatPredicate::Ule => llvm::FloatPredicate::Ule,
        arith::FloatPredicate::Une => llvm::FloatPredicate::Une,
        arith::FloatPredicate::Uno => llvm::FloatPredicate::Uno,
        arith::FloatPredicate::True => llvm::FloatPredicate::True,
    }
}

/// The fast-math flags that allow what `flags` do.
pub fn fast_math(flags: arith::FastMath) -> llvm::FastMath {
    let pairs = [
        (arith::FastMath::REASSOC, llvm::FastMath::REASSOC),
        (arith::FastMath::NNAN, llvm::FastMath::NNAN),
        (arith::FastMath::NINF, llvm::FastMath::NINF),
        (arith::FastMath::NSZ, llvm::FastMath::NSZ),
        (arith::FastMath::ARCP, llvm::FastMath::ARCP),
        (arith::FastMath::CONTRACT, llvm::FastMath::CONTRACT),
        (arith::FastMath::AFN, llvm::FastMath::AFN),
    ];
    pairs.into_iter().filter(|&(own, _)| flags.contains(own)).fold(llvm::FastMath::NONE, |all, (_, flag)| all | flag)
}

/// The overflow flags that promise what `flags` do.
pub fn overflow_flags(flags: arith::Overflow) -> llvm::Overflow {
    let pairs = [(arith::Overflow::NSW, llvm::Overflow::NSW), (arith::Overflow::NUW, llvm::Overflow::NUW)];
    pairs.into_iter().filter(|&(own, _)| flags.contains(own)).fold(llvm::Overflow::NONE, |all, (_, flag)| all | flag)
}
