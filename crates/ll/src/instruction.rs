//! Instructions. All have the same shape: an operation, flags, and a flat list of operands.

use smallvec::SmallVec;

use crate::{
    AtomicOp, Attachment, Attributes, BinaryOp, CallingConv, CastOp, DebugRecord, FloatPredicate, IntPredicate,
    Metadata, Name, Ordering, TailCall, Type, Value,
};

pub type Operands = SmallVec<[Value; 4]>;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub result: Option<Value>,
    pub operation: Operation,
    pub flags: Flags,
    /// Blocks are operands too. Each [`Operation`] says what its own are.
    pub operands: Operands,
    pub attachments: Box<[Attachment]>,
}

/// What an instruction or a constant expression does. Operands are in the order of the text.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Operation {
    Binary(BinaryOp),
    FNeg,
    Cast(CastOp),
    ICmp(IntPredicate),
    FCmp(FloatPredicate),
    Select,
    Freeze,
    /// Each incoming value, followed by its block.
    Phi,
    ExtractValue(SmallVec<[u32; 2]>),
    InsertValue(SmallVec<[u32; 2]>),
    ExtractElement,
    InsertElement,
    ShuffleVector,
    /// The count may be left out.
    Alloca {
        element: Type,
        align: Option<u64>,
    },
    /// Holds the type that the first index steps over.
    GetElementPtr(Type),
    Load(Access),
    Store(Access),
    AtomicRmw(AtomicOp, Access),
    /// Also holds the ordering on failure.
    CmpXchg(Access, Ordering),
    Fence(Access),
    VaArg,
    /// The callee, the arguments, and the operands of each bundle.
    Call(Box<Call>),
    /// As a call, and then the normal and the unwind block.
    Invoke(Box<Call>),
    /// As a call, and then the next block and this many indirect ones.
    CallBr(Box<Call>, u32),
    Ret,
    /// A block, or a condition and two blocks.
    Br,
    /// The value and the default block, and then each case followed by its block.
    Switch,
    IndirectBr,
    Resume,
    Unreachable,
    /// Each clause: a filter if it is an array, and otherwise a catch.
    LandingPad,
    /// The parent pad, the handlers, and the unwind block unless it unwinds to the caller.
    CatchSwitch {
        unwinds_to_caller: bool,
    },
    CatchPad,
    CleanupPad,
    CatchRet,
    /// The pad, and the unwind block unless it unwinds to the caller.
    CleanupRet,
    /// Not an instruction to LLVM, but a note on the one that follows. It has no operands.
    Debug(DebugRecord, Box<[Metadata]>),
}

impl Operation {
    pub fn is_terminator(&self) -> bool {
        use Operation::*;
        matches!(self, Ret | Br | Switch | IndirectBr | Unreachable | Invoke(_) | CallBr(..))
            || matches!(self, Resume | CatchSwitch { .. } | CatchRet | CleanupRet)
    }
}

/// How memory is read or written.
#[derive(Clone, PartialEq, Eq, Hash, Default, Debug)]
pub struct Access {
    /// The alignment is two to this power.
    pub log2_align: Option<u8>,
    /// `None` unless it is atomic.
    pub ordering: Option<Ordering>,
    pub scope: Option<Name>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Call {
    /// The type of the function.
    pub ty: Type,
    pub convention: CallingConv,
    pub tail: Option<TailCall>,
    pub attributes: Option<Box<Attributes>>,
    /// The tag of each operand bundle, and how many operands it has.
    pub bundles: Box<[(Name, u32)]>,
}

impl Call {
    pub fn new(ty: Type) -> Call {
        Call { ty, convention: CallingConv::default(), tail: None, attributes: None, bundles: Box::default() }
    }
}

/// The keywords that may follow an opcode.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct Flags(u32);

macro_rules! flags {
    ($($name:ident = $bits:expr, $text:literal;)*) => {
        impl Flags {
            $(pub const $name: Flags = Flags($bits);)*
            /// In the order of the text. A flag that includes others comes before them.
            pub const KEYWORDS: &[(Flags, &str)] = &[$((Flags::$name, $text)),*];
        }
    };
}

flags! {
    FAST = 0x7F, "fast";
    REASSOC = 1 << 0, "reassoc";
    NNAN = 1 << 1, "nnan";
    NINF = 1 << 2, "ninf";
    NSZ = 1 << 3, "nsz";
    ARCP = 1 << 4, "arcp";
    CONTRACT = 1 << 5, "contract";
    AFN = 1 << 6, "afn";
    INBOUNDS = 3 << 7, "inbounds";
    NUSW = 1 << 8, "nusw";
    NUW = 1 << 9, "nuw";
    NSW = 1 << 10, "nsw";
    EXACT = 1 << 11, "exact";
    DISJOINT = 1 << 12, "disjoint";
    NNEG = 1 << 13, "nneg";
    SAMESIGN = 1 << 14, "samesign";
    WEAK = 1 << 15, "weak";
    VOLATILE = 1 << 16, "volatile";
    INALLOCA = 1 << 17, "inalloca";
    SWIFTERROR = 1 << 18, "swifterror";
    CLEANUP = 1 << 19, "cleanup";
}

impl Flags {
    pub const NONE: Flags = Flags(0);

    pub fn contains(self, other: Flags) -> bool {
        self & other == other
    }

    pub fn without(self, other: Flags) -> Flags {
        Flags(self.0 & !other.0)
    }

    /// These flags if `condition` holds, and otherwise none.
    pub fn when(self, condition: bool) -> Flags {
        if condition { self } else { Flags::NONE }
    }
}

impl std::ops::BitOr for Flags {
    type Output = Flags;

    fn bitor(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Flags {
    type Output = Flags;

    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}
