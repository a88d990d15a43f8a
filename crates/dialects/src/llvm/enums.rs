use terrace_ir::{EnumSpec, Parser, Printer, Type, emit, enums, flags};

flags! {
    /// Liberties that may be taken with floats.
    pub struct FastMath(", "): attr("llvm", "fastmath") {
        NONE = (0, "none"),
        NNAN = (1, "nnan"),
        NINF = (2, "ninf"),
        NSZ = (4, "nsz"),
        ARCP = (8, "arcp"),
        CONTRACT = (16, "contract"),
        AFN = (32, "afn"),
        REASSOC = (64, "reassoc"),
        FAST = (127, "fast"),
    }

    /// The kinds of wrapping that give poison.
    pub struct Overflow(", "): int(Type::I32) {
        NONE = (0, "none"),
        NSW = (1, "nsw"),
        NUW = (2, "nuw"),
    }

    /// What an address computation promises. `INBOUNDS` includes `NUSW`.
    pub struct GepFlags("|"): int(Type::I32) {
        NONE = (0, "none"),
        INBOUNDS_FLAG = (1, "inbounds_flag"),
        NUSW = (2, "nusw"),
        INBOUNDS = (3, "inbounds"),
        NUW = (4, "nuw"),
    }
}

enums! {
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
        False = (0, "_false"),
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
        True = (15, "_true"),
    }

    /// How `llvm.atomicrmw` combines two values.
    pub enum AtomicBinOp: int(Type::I64) {
        Xchg = (0, "xchg"),
        Add = (1, "add"),
        Sub = (2, "sub"),
        And = (3, "_and"),
        Nand = (4, "nand"),
        Or = (5, "_or"),
        Xor = (6, "_xor"),
        Max = (7, "max"),
        Min = (8, "min"),
        UMax = (9, "umax"),
        UMin = (10, "umin"),
        FAdd = (11, "fadd"),
        FSub = (12, "fsub"),
        FMax = (13, "fmax"),
        FMin = (14, "fmin"),
        UIncWrap = (15, "uinc_wrap"),
        UDecWrap = (16, "udec_wrap"),
        USubCond = (17, "usub_cond"),
        USubSat = (18, "usub_sat"),
        FMaximum = (19, "fmaximum"),
        FMinimum = (20, "fminimum"),
    }

    pub enum AtomicOrdering: int(Type::I64) {
        NotAtomic = (0, "not_atomic"),
        Unordered = (1, "unordered"),
        Monotonic = (2, "monotonic"),
        Acquire = (4, "acquire"),
        Release = (5, "release"),
        AcqRel = (6, "acq_rel"),
        SeqCst = (7, "seq_cst"),
    }

    pub enum RoundingMode: int(Type::I64) {
        TowardZero = (0, "towardzero"),
        ToNearest = (1, "tonearest"),
        Upward = (2, "upward"),
        Downward = (3, "downward"),
        ToNearestAway = (4, "tonearestaway"),
        Dynamic = (7, "dynamic"),
    }

    /// Whether float exceptions must be kept.
    pub enum FpExceptions: int(Type::I64) {
        Ignore = (0, "ignore"),
        MayTrap = (1, "maytrap"),
        Strict = (2, "strict"),
    }

    pub enum Linkage: attr("llvm", "linkage") {
        External = (0, "external"),
        AvailableExternally = (1, "available_externally"),
        Linkonce = (2, "linkonce"),
        LinkonceOdr = (3, "linkonce_odr"),
        Weak = (4, "weak"),
        WeakOdr = (5, "weak_odr"),
        Appending = (6, "appending"),
        Internal = (7, "internal"),
        Private = (8, "private"),
        ExternWeak = (9, "extern_weak"),
        Common = (10, "common"),
    }

    pub enum Visibility: int(Type::I64) {
        Default = (0, ""),
        Hidden = (1, "hidden"),
        Protected = (2, "protected"),
    }

    /// Where the address of a symbol does not matter.
    pub enum UnnamedAddr: int(Type::I64) {
        None = (0, ""),
        Local = (1, "local_unnamed_addr"),
        Global = (2, "unnamed_addr"),
    }

    pub enum TailCall: attr("llvm", "tailcallkind") {
        None = (0, "none"),
        Tail = (1, "tail"),
        MustTail = (2, "musttail"),
        NoTail = (3, "notail"),
    }

    /// Which of several definitions the linker keeps.
    pub enum Selection: int(Type::I64) {
        Any = (0, "any"),
        ExactMatch = (1, "exactmatch"),
        Largest = (2, "largest"),
        NoDeduplicate = (3, "nodeduplicate"),
        SameSize = (4, "samesize"),
    }

    pub enum AsmDialect: int(Type::I64) {
        Att = (0, "att"),
        Intel = (1, "intel"),
    }

    /// Which functions keep a frame pointer.
    pub enum FramePointer: attr("llvm", "framePointerKind") {
        None = (0, "none"),
        NonLeaf = (1, "non-leaf"),
        All = (2, "all"),
        Reserved = (3, "reserved"),
        NonLeafNoReserve = (4, "non-leaf-no-reserve"),
    }

    pub enum UnwindTable: attr("llvm", "uwtableKind") {
        None = (0, "none"),
        Sync = (1, "sync"),
        Async = (2, "async"),
    }

    /// A calling convention. The values are LLVM's.
    pub enum CConv: attr("llvm", "cconv") {
        C = (0, "ccc"),
        Fast = (8, "fastcc"),
        Cold = (9, "coldcc"),
        Ghc = (10, "cc_10"),
        Hipe = (11, "cc_11"),
        Anyreg = (13, "anyregcc"),
        PreserveMost = (14, "preserve_mostcc"),
        PreserveAll = (15, "preserve_allcc"),
        Swift = (16, "swiftcc"),
        CxxFastTls = (17, "cxx_fast_tlscc"),
        Tail = (18, "tailcc"),
        CfguardCheck = (19, "cfguard_checkcc"),
        Swifttail = (20, "swifttailcc"),
        X86Stdcall = (64, "x86_stdcallcc"),
        X86Fastcall = (65, "x86_fastcallcc"),
        ArmApcs = (66, "arm_apcscc"),
        ArmAapcs = (67, "arm_aapcscc"),
        ArmAapcsVfp = (68, "arm_aapcs_vfpcc"),
        Msp430Intr = (69, "msp430_intrcc"),
        X86Thiscall = (70, "x86_thiscallcc"),
        PtxKernel = (71, "ptx_kernelcc"),
        PtxDevice = (72, "ptx_devicecc"),
        SpirFunc = (75, "spir_funccc"),
        SpirKernel = (76, "spir_kernelcc"),
        IntelOclBi = (77, "intel_ocl_bicc"),
        X8664Sysv = (78, "x86_64_sysvcc"),
        Win64 = (79, "win64cc"),
        X86Vectorcall = (80, "x86_vectorcallcc"),
        Hhvm = (81, "hhvmcc"),
        HhvmC = (82, "hhvm_ccc"),
        X86Intr = (83, "x86_intrcc"),
        AvrIntr = (84, "avr_intrcc"),
        AvrBuiltin = (86, "avr_builtincc"),
        AmdgpuVs = (87, "amdgpu_vscc"),
        AmdgpuGs = (88, "amdgpu_gscc"),
        AmdgpuCs = (90, "amdgpu_cscc"),
        AmdgpuKernel = (91, "amdgpu_kernelcc"),
        X86Regcall = (92, "x86_regcallcc"),
        AmdgpuHs = (93, "amdgpu_hscc"),
        Msp430Builtin = (94, "msp430_builtincc"),
        AmdgpuLs = (95, "amdgpu_lscc"),
        AmdgpuEs = (96, "amdgpu_escc"),
        Aarch64Vectorcall = (97, "aarch64_vectorcallcc"),
        Aarch64SveVectorcall = (98, "aarch64_sve_vectorcallcc"),
        WasmEmscriptenInvoke = (99, "wasm_emscripten_invokecc"),
        AmdgpuGfx = (100, "amdgpu_gfxcc"),
        M68kIntr = (101, "m68k_intrcc"),
    }
}

/// Reads one of the keywords in `cases`, if it comes next.
pub(super) fn optional_case(p: &mut Parser<'_>, cases: &EnumSpec) -> Option<i64> {
    cases.cases.iter().find(|(word, _)| !word.is_empty() && p.eat(word)).map(|&(_, value)| value)
}

/// Prints ` word`, if `shown`.
pub(super) fn print_word(p: &mut Printer<'_>, word: &str, shown: bool) {
    if shown && !word.is_empty() {
        emit!(p, " ", word);
    }
}
