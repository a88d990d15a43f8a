//! Closed sets of words.

macro_rules! keywords {
    ($($(#[$meta:meta])* $name:ident { $($(#[$case_meta:meta])* $case:ident = $text:literal,)* })*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum $name {
            $($(#[$case_meta])* $case,)*
        }

        impl $name {
            pub fn keyword(self) -> &'static str {
                match self {
                    $($name::$case => $text,)*
                }
            }

            pub fn from_keyword(word: &str) -> Option<$name> {
                match word {
                    $($text => Some($name::$case),)*
                    _ => None,
                }
            }
        }
    )*};
}

keywords! {
    FloatKind {
        Half = "half",
        BFloat = "bfloat",
        Float = "float",
        Double = "double",
        X86Fp80 = "x86_fp80",
        Fp128 = "fp128",
        PpcFp128 = "ppc_fp128",
    }

    BinaryOp {
        Add = "add",
        Sub = "sub",
        Mul = "mul",
        UDiv = "udiv",
        SDiv = "sdiv",
        URem = "urem",
        SRem = "srem",
        Shl = "shl",
        LShr = "lshr",
        AShr = "ashr",
        And = "and",
        Or = "or",
        Xor = "xor",
        FAdd = "fadd",
        FSub = "fsub",
        FMul = "fmul",
        FDiv = "fdiv",
        FRem = "frem",
    }

    CastOp {
        Trunc = "trunc",
        ZExt = "zext",
        SExt = "sext",
        FPTrunc = "fptrunc",
        FPExt = "fpext",
        FPToUI = "fptoui",
        FPToSI = "fptosi",
        UIToFP = "uitofp",
        SIToFP = "sitofp",
        PtrToInt = "ptrtoint",
        PtrToAddr = "ptrtoaddr",
        IntToPtr = "inttoptr",
        Bitcast = "bitcast",
        AddrSpaceCast = "addrspacecast",
    }

    IntPredicate {
        Eq = "eq",
        Ne = "ne",
        Slt = "slt",
        Sle = "sle",
        Sgt = "sgt",
        Sge = "sge",
        Ult = "ult",
        Ule = "ule",
        Ugt = "ugt",
        Uge = "uge",
    }

    /// They are in LLVM's order, in which the bits say: equal, greater, less, unordered.
    FloatPredicate {
        False = "false",
        Oeq = "oeq",
        Ogt = "ogt",
        Oge = "oge",
        Olt = "olt",
        Ole = "ole",
        One = "one",
        Ord = "ord",
        Uno = "uno",
        Ueq = "ueq",
        Ugt = "ugt",
        Uge = "uge",
        Ult = "ult",
        Ule = "ule",
        Une = "une",
        True = "true",
    }

    AtomicOp {
        Xchg = "xchg",
        Add = "add",
        Sub = "sub",
        And = "and",
        Nand = "nand",
        Or = "or",
        Xor = "xor",
        Max = "max",
        Min = "min",
        UMax = "umax",
        UMin = "umin",
        FAdd = "fadd",
        FSub = "fsub",
        FMax = "fmax",
        FMin = "fmin",
        FMaximum = "fmaximum",
        FMinimum = "fminimum",
        UIncWrap = "uinc_wrap",
        UDecWrap = "udec_wrap",
        USubCond = "usub_cond",
        USubSat = "usub_sat",
    }

    Ordering {
        Unordered = "unordered",
        Monotonic = "monotonic",
        Acquire = "acquire",
        Release = "release",
        AcqRel = "acq_rel",
        SeqCst = "seq_cst",
    }

    TailCall {
        Tail = "tail",
        MustTail = "musttail",
        NoTail = "notail",
    }

    #[derive(Default)]
    Linkage {
        #[default]
        External = "external",
        AvailableExternally = "available_externally",
        Linkonce = "linkonce",
        LinkonceOdr = "linkonce_odr",
        Weak = "weak",
        WeakOdr = "weak_odr",
        Appending = "appending",
        Internal = "internal",
        Private = "private",
        ExternWeak = "extern_weak",
        Common = "common",
    }

    Visibility {
        Hidden = "hidden",
        Protected = "protected",
    }

    DllStorage {
        Import = "dllimport",
        Export = "dllexport",
    }

    ThreadLocal {
        General = "thread_local",
        LocalDynamic = "thread_local(localdynamic)",
        InitialExec = "thread_local(initialexec)",
        LocalExec = "thread_local(localexec)",
    }

    UnnamedAddr {
        Local = "local_unnamed_addr",
        Global = "unnamed_addr",
    }

    /// Which of several definitions the linker keeps.
    Selection {
        Any = "any",
        ExactMatch = "exactmatch",
        Largest = "largest",
        NoDeduplicate = "nodeduplicate",
        SameSize = "samesize",
    }

    DebugRecord {
        Value = "#dbg_value",
        Declare = "#dbg_declare",
        DeclareValue = "#dbg_declare_value",
        Assign = "#dbg_assign",
        Label = "#dbg_label",
    }
}

/// A calling convention, by LLVM's number for it. Zero is C's.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default, Debug)]
pub struct CallingConv(pub u32);

impl CallingConv {
    /// The rest are written `cc N`.
    const NAMED: &[(u32, &str)] = &[
        (0, "ccc"),
        (8, "fastcc"),
        (9, "coldcc"),
        (10, "ghccc"),
        (13, "anyregcc"),
        (14, "preserve_mostcc"),
        (15, "preserve_allcc"),
        (16, "swiftcc"),
        (17, "cxx_fast_tlscc"),
        (18, "tailcc"),
        (20, "swifttailcc"),
        (64, "x86_stdcallcc"),
        (65, "x86_fastcallcc"),
        (71, "ptx_kernel"),
        (72, "ptx_device"),
        (75, "spir_func"),
        (76, "spir_kernel"),
        (78, "x86_64_sysvcc"),
        (79, "win64cc"),
        (91, "amdgpu_kernel"),
    ];

    pub fn keyword(self) -> Option<&'static str> {
        CallingConv::NAMED.iter().find(|named| named.0 == self.0).map(|named| named.1)
    }
}
