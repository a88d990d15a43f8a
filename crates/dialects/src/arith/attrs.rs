use terrace_ir::{Rounding, Type, enums, flags};

flags! {
    /// Liberties that may be taken with floats, as in LLVM.
    pub struct FastMath(","): attr("arith", "fastmath") {
        NONE = (0, "none"),
        REASSOC = (1, "reassoc"),
        NNAN = (2, "nnan"),
        NINF = (4, "ninf"),
        NSZ = (8, "nsz"),
        ARCP = (16, "arcp"),
        CONTRACT = (32, "contract"),
        AFN = (64, "afn"),
        FAST = (127, "fast"),
    }

    /// The kinds of wrapping that give poison.
    pub struct Overflow(", "): attr("arith", "overflow") {
        NONE = (0, "none"),
        NSW = (1, "nsw"),
        NUW = (2, "nuw"),
    }
}

enums! {
    /// How `arith.cmpi` compares.
    pub enum IntPredicate: int(Type::I64) {
        Eq = (0, "eq"),
        Ne = (1, "ne"),
        Slt = (2, "slt"),
        Sle = (3, "sle"),
        Sgt = (4, "sgt"),
        Sge = (5, "sge"),
        Ult = (6, "ult"),
        Ule = (7, "ule"),
        Ugt = (8, "ugt"),
        Uge = (9, "uge"),
    }

    /// An ordered predicate is false, and an unordered one true, where either side is NaN.
    pub enum FloatPredicate: int(Type::I64) {
        False = (0, "false"),
        Oeq = (1, "oeq"),
        Ogt = (2, "ogt"),
        Oge = (3, "oge"),
        Olt = (4, "olt"),
        Ole = (5, "ole"),
        One = (6, "one"),
        Ord = (7, "ord"),
        Ueq = (8, "ueq"),
        Ugt = (9, "ugt"),
        Uge = (10, "uge"),
        Ult = (11, "ult"),
        Ule = (12, "ule"),
        Une = (13, "une"),
        Uno = (14, "uno"),
        True = (15, "true"),
    }

    /// Where a float goes that the narrower format cannot hold.
    pub enum RoundingMode: int(Type::I32) {
        ToNearestEven = (0, "to_nearest_even"),
        Downward = (1, "downward"),
        Upward = (2, "upward"),
        TowardZero = (3, "toward_zero"),
        ToNearestAway = (4, "to_nearest_away"),
    }

    /// How an atomic update or a reduction combines two values.
    pub enum AtomicKind: int(Type::I64) {
        AddF = (0, "addf"),
        AddI = (1, "addi"),
        AndI = (2, "andi"),
        Assign = (3, "assign"),
        MaximumF = (4, "maximumf"),
        MaxNumF = (5, "maxnumf"),
        MaxS = (6, "maxs"),
        MaxU = (7, "maxu"),
        MinimumF = (8, "minimumf"),
        MinNumF = (9, "minnumf"),
        MinS = (10, "mins"),
        MinU = (11, "minu"),
        MulF = (12, "mulf"),
        MulI = (13, "muli"),
        OrI = (14, "ori"),
        XOrI = (15, "xori"),
    }
}

impl From<RoundingMode> for Rounding {
    fn from(mode: RoundingMode) -> Rounding {
        match mode {
            RoundingMode::ToNearestEven => Rounding::NearestEven,
            RoundingMode::Downward => Rounding::Downward,
            RoundingMode::Upward => Rounding::Upward,
            RoundingMode::TowardZero => Rounding::TowardZero,
            RoundingMode::ToNearestAway => Rounding::NearestAway,
        }
    }
}
