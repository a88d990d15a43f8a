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

            #[inline]
            pub fn from_bytes(word: &[u8]) -> Option<$name> {
                match word {
                    $(_ if word == $text.as_bytes() => Some($name::$case),)*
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
    pub const PTX_KERNEL: CallingConv = CallingConv(71);
    pub const SPIR_KERNEL: CallingConv = CallingConv(76);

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
        (19, "cfguard_checkcc"),
        (20, "swifttailcc"),
        (21, "preserve_nonecc"),
        (64, "x86_stdcallcc"),
        (65, "x86_fastcallcc"),
        (66, "arm_apcscc"),
        (67, "arm_aapcscc"),
        (68, "arm_aapcs_vfpcc"),
        (69, "msp430_intrcc"),
        (70, "x86_thiscallcc"),
        (71, "ptx_kernel"),
        (72, "ptx_device"),
        (75, "spir_func"),
        (76, "spir_kernel"),
        (77, "intel_ocl_bicc"),
        (78, "x86_64_sysvcc"),
        (79, "win64cc"),
        (80, "x86_vectorcallcc"),
        (81, "hhvmcc"),
        (82, "hhvm_ccc"),
        (83, "x86_intrcc"),
        (84, "avr_intrcc"),
        (85, "avr_signalcc"),
        (87, "amdgpu_vs"),
        (88, "amdgpu_gs"),
        (89, "amdgpu_ps"),
        (90, "amdgpu_cs"),
        (91, "amdgpu_kernel"),
        (92, "x86_regcallcc"),
        (93, "amdgpu_hs"),
        (95, "amdgpu_ls"),
        (96, "amdgpu_es"),
        (97, "aarch64_vector_pcs"),
        (98, "aarch64_sve_vector_pcs"),
        (100, "amdgpu_gfx"),
        (102, "aarch64_sme_preservemost_from_x0"),
        (103, "aarch64_sme_preservemost_from_x2"),
        (104, "amdgpu_cs_chain"),
        (105, "amdgpu_cs_chain_preserve"),
        (106, "m68k_rtdcc"),
        (107, "graalcc"),
        (110, "riscv_vector_cc"),
        (111, "aarch64_sme_preservemost_from_x1"),
        (112, "riscv_vls_cc(32)"),
        (113, "riscv_vls_cc(64)"),
        (114, "riscv_vls_cc(128)"),
        (115, "riscv_vls_cc(256)"),
        (116, "riscv_vls_cc(512)"),
        (117, "riscv_vls_cc(1024)"),
        (118, "riscv_vls_cc(2048)"),
        (119, "riscv_vls_cc(4096)"),
        (120, "riscv_vls_cc(8192)"),
        (121, "riscv_vls_cc(16384)"),
        (122, "riscv_vls_cc(32768)"),
        (123, "riscv_vls_cc(65536)"),
        (124, "amdgpu_gfx_whole_wave"),
        (125, "cheriot_compartmentcallcc"),
        (126, "cheriot_compartmentcalleecc"),
        (127, "cheriot_librarycallcc"),
    ];

    pub fn keyword(self) -> Option<&'static str> {
        CallingConv::NAMED.iter().find(|named| named.0 == self.0).map(|named| named.1)
    }

    pub fn from_bytes(word: &[u8]) -> Option<CallingConv> {
        CallingConv::NAMED.iter().find(|named| named.1.as_bytes() == word).map(|named| CallingConv(named.0))
    }
}
