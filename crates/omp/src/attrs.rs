//! The dialect's types and attributes.

use terrace_dialects::llvm;
use terrace_ir::class::array_of;
use terrace_ir::{
    Attr, AttrDef, AttrKind, AttrSyntax, Params, Parser, Printer, Result, Type, TypeDef, attr_classes, emit, ensure,
    enums, flags, type_classes,
};
use terrace_lower::llvm::TypeToLlvm;

const KEPT: TypeToLlvm = TypeToLlvm(|ty, _| Some(ty));

static LOOP_HANDLE: TypeDef = TypeDef { interfaces: &[&KEPT], ..TypeDef::new("omp", "cli", |_| Ok(loop_handle())) };
static BOUNDS: TypeDef =
    TypeDef { interfaces: &[&KEPT], ..TypeDef::new("omp", "map_bounds_ty", |_| Ok(bounds_type())) };

pub(crate) const TYPES: &[&TypeDef] = &[&LOOP_HANDLE, &BOUNDS];

/// Names a canonical loop, for the ops that transform it.
pub fn loop_handle() -> Type {
    Type::dialect(&LOOP_HANDLE, Params::NONE)
}

/// The range of one dimension of a mapped array.
pub fn bounds_type() -> Type {
    Type::dialect(&BOUNDS, Params::NONE)
}

type_classes! {
    pub PointerLike("a pointer or a memref") = |ty| {
        let is_of_fir = |def: &TypeDef| {
            def.dialect == "fir" && matches!(def.mnemonic, "ref" | "ptr" | "heap" | "llvm_ptr" | "box" | "class" | "boxchar")
        };
        ty.as_memref().is_some() || llvm::is_pointer(ty) || ty.def().is_some_and(is_of_fir)
    };
    pub IntLike("an integer or index") = Type::is_int_or_index;
}

enums! {
    pub enum Binding: bare_attr("omp", "bindkind") { Parallel = (0, "parallel"), Teams = (1, "teams"), Thread = (2, "thread") }
    pub enum Cancelled: bare_attr("omp", "cancellationconstructtype") {
        Parallel = (0, "parallel"),
        Loop = (1, "loop"),
        Sections = (2, "sections"),
        Taskgroup = (3, "taskgroup"),
    }
    pub enum GrainsizeModifier: bare_attr("omp", "grainsizetype") { Strict = (0, "strict") }
    pub enum NumTasksModifier: bare_attr("omp", "numtaskstype") { Strict = (0, "strict") }
    pub enum NumThreadsModifier: bare_attr("omp", "numthreadstype") { Strict = (0, "strict") }
    pub enum MemoryOrder: bare_attr("omp", "memoryorderkind") {
        SeqCst = (0, "seq_cst"),
        AcqRel = (1, "acq_rel"),
        Acquire = (2, "acquire"),
        Release = (3, "release"),
        Relaxed = (4, "relaxed"),
    }
    pub enum Order: bare_attr("omp", "orderkind") { Concurrent = (1, "concurrent") }
    pub enum OrderModifier: bare_attr("omp", "order_mod") {
        Reproducible = (0, "reproducible"),
        Unconstrained = (1, "unconstrained"),
    }
    pub enum ProcBind: bare_attr("omp", "procbindkind") {
        Primary = (0, "primary"),
        Master = (1, "master"),
        Close = (2, "close"),
        Spread = (3, "spread"),
    }
    pub enum Schedule: bare_attr("omp", "schedulekind") {
        Static = (0, "static"),
        Dynamic = (1, "dynamic"),
        Guided = (2, "guided"),
        Auto = (3, "auto"),
        Runtime = (4, "runtime"),
        Distribute = (5, "distribute"),
    }
    pub enum ScheduleModifier: bare_attr("omp", "sched_mod") {
        None = (0, "none"),
        Monotonic = (1, "monotonic"),
        Nonmonotonic = (2, "nonmonotonic"),
        Simd = (3, "simd"),
    }

    pub enum Doacross: int(Type::I32) { Source = (0, "dependsource"), Sink = (1, "dependsink") }
    pub enum Dependence: int(Type::I32) {
        In = (0, "taskdependin"),
        Out = (1, "taskdependout"),
        InOut = (2, "taskdependinout"),
        MutexInOutSet = (3, "taskdependmutexinoutset"),
        InOutSet = (4, "taskdependinoutset"),
    }
    pub enum Sharing: int(Type::I32) { Private = (0, "private"), FirstPrivate = (1, "firstprivate") }
    pub enum CaptureClause: int(Type::I32) { None = (0, "none"), To = (1, "to"), Link = (2, "link"), Enter = (3, "enter") }
    pub enum DeviceType: int(Type::I32) { Any = (0, "any"), Host = (1, "host"), NoHost = (2, "nohost") }
    pub enum ReductionModifier: int(Type::I32) { Default = (0, "defaultmod"), InScan = (1, "inscan"), Task = (2, "task") }
    pub enum Capture: int(Type::I32) { This = (0, "This"), ByRef = (1, "ByRef"), ByCopy = (2, "ByCopy"), Vla = (3, "VLAType") }
}

flags! {
    pub struct MapFlags("|"): bare_attr("omp", "clause_map_flags") {
        NONE = (0, "none"),
        STORAGE = (1, "storage"),
        TO = (2, "to"),
        FROM = (4, "from"),
        ALWAYS = (8, "always"),
        DELETE = (16, "del"),
        RETURN_PARAM = (32, "return_param"),
        PRIVATE = (64, "priv"),
        LITERAL = (128, "literal"),
        IMPLICIT = (256, "implicit"),
        CLOSE = (512, "close"),
        PRESENT = (1024, "present"),
        HOLD = (2048, "ompx_hold"),
        ATTACH = (4096, "attach"),
        ATTACH_ALWAYS = (8192, "attach_always"),
        ATTACH_NONE = (16384, "attach_none"),
        ATTACH_AUTO = (32768, "attach_auto"),
        REF_PTR = (65536, "ref_ptr"),
        REF_PTEE = (131072, "ref_ptee"),
        REF_PTR_PTEE = (262144, "ref_ptr_ptee"),
        IS_DEVICE_PTR = (524288, "is_device_ptr"),
    }
    pub struct Requires("|"): bare_attr("omp", "clause_requires") {
        NONE = (0, "none"),
        REVERSE_OFFLOAD = (1, "reverse_offload"),
        UNIFIED_ADDRESS = (2, "unified_address"),
        UNIFIED_SHARED_MEMORY = (4, "unified_shared_memory"),
        DYNAMIC_ALLOCATORS = (8, "dynamic_allocators"),
    }
}

/// Declares attributes that hold a keyword between brackets, and the class of each.
macro_rules! bracketed {
    ($($class:ident($keyword:ident): $def:ident($mnemonic:literal, $opening:expr, $open:literal, $close:literal);)*) => {$(
        static $def: AttrDef = AttrDef {
            print: |attr, p| {
                if let Some(keyword) = <$class as terrace_ir::AttrClass>::read(attr) {
                    emit!(p, $open, keyword, $close);
                }
            },
            ..AttrDef::new("omp", $mnemonic, |p| {
                p.expect_all($opening)?;
                let keyword = $keyword::parse(p)?;
                p.expect($close).map(|()| <$class as terrace_ir::AttrClass>::make(keyword))
            })
        };

        attr_classes! {
            pub $class($mnemonic) -> $keyword {
                read: |attr| $keyword::from_value(attr.params(&$def)?.ints[0]),
                make: |keyword| Attr::dialect(&$def, Params { ints: &[keyword.value()], ..Params::NONE }),
                syntax: AttrSyntax {
                    starts: |p| p.at($opening[0]),
                    parse: |p| if p.at($opening[0]) { ($def.parse)(p) } else { p.attr() },
                    print: |attr, p| ($def.print)(attr, p),
                },
            }
        }
    )*};
}

bracketed! {
    DoacrossAttr(Doacross): DOACROSS("clause_depend", &["("], "(", ")");
    DependenceAttr(Dependence): DEPENDENCE("clause_task_depend", &["("], "(", ")");
    SharingAttr(Sharing): SHARING("data_sharing_type", &["{", "type", "="], "{type = ", "}");
    CaptureClauseAttr(CaptureClause): CAPTURE_CLAUSE("capture_clause", &["("], "(", ")");
    DeviceTypeAttr(DeviceType): DEVICE_TYPE("device_type", &["("], "(", ")");
    ReductionModifierAttr(ReductionModifier): REDUCTION_MODIFIER("reduction_modifier", &["("], "(", ")");
    CaptureAttr(Capture): CAPTURE("variable_capture_kind", &["("], "(", ")");
}

/// A field of an attribute that is written `<name = value, ...>`.
enum Member {
    /// Left out when it is false.
    Switch,
    Bool,
    /// Left out when it has this value.
    Number(Option<u32>),
    Keyword(&'static AttrDef),
}

struct Record(&'static [(&'static str, Member)]);

fn parse_record(p: &mut Parser<'_>, def: &'static AttrDef) -> Result<Attr> {
    let Record(members) = def.interface().expect("a record lists its members");
    let (mut values, mut seen) = (vec![None; members.len()], vec![false; members.len()]);
    p.list("<", ">", |p| {
        let Some(index) = members.iter().position(|member| p.at(member.0)).filter(|&index| !seen[index]) else {
            return Err(p.expected(&format!("a field of '#omp.{}' that is not yet given", def.mnemonic)));
        };
        p.expect_all(&[members[index].0, "="])?;
        seen[index] = true;
        values[index] = match members[index].1 {
            Member::Switch | Member::Bool if p.eat("true") => Some(Attr::bool(true)),
            Member::Switch => p.expect("false").map(|()| None)?,
            Member::Bool => p.expect("false").map(|()| Some(Attr::bool(false)))?,
            Member::Number(default) => {
                Some(p.integer::<u32>()?).filter(|&it| Some(it) != default).map(|it| Attr::int(Type::I64, it.into()))
            }
            Member::Keyword(keyword) => Some((keyword.parse)(p)?),
        };
        Ok(())
    })?;
    for ((name, member), value) in members.iter().zip(&values) {
        ensure!(value.is_some() || !matches!(member, Member::Number(None)), "'#omp.{}' needs '{name}'", def.mnemonic);
    }
    Ok(Attr::dialect(def, Params { attrs: &values, ..Params::NONE }))
}

fn print_record(attr: Attr, p: &mut Printer<'_>) {
    let Some((def, Record(members))) = attr.def().and_then(|def| Some((def, def.interface()?))) else { return };
    let values = attr.params(def).unwrap_or_default().attrs;
    p.put("<");
    p.separated(
        members.iter().zip(values).filter_map(|(it, &value)| Some((it, value?))),
        |p, ((name, member), value)| {
            emit!(p, name, " = ");
            match member {
                Member::Keyword(keyword) => (keyword.print)(value, p),
                _ => p.attr_without_type(value),
            }
        },
    );
    p.put(">");
}

macro_rules! records {
    ($($def:ident($mnemonic:literal) { $($name:ident: $member:expr),* $(,)? })*) => {$(
        static $def: AttrDef = AttrDef {
            print: print_record,
            interfaces: &[&Record(&[$((stringify!($name), $member)),*])],
            ..AttrDef::new("omp", $mnemonic, |p| parse_record(p, &$def))
        };
    )*};
}

records! {
    ATOMIC_CONTROL("atomic_control") {
        ignore_denormal_mode: Member::Switch,
        fine_grained_memory: Member::Switch,
        remote_memory: Member::Switch,
    }
    DECLARE_TARGET("declaretarget") {
        device_type: Member::Keyword(&DEVICE_TYPE),
        capture_clause: Member::Keyword(&CAPTURE_CLAUSE),
        automap: Member::Bool,
    }
    FLAGS("flags") {
        debug_kind: Member::Number(Some(0)),
        assume_teams_oversubscription: Member::Switch,
        assume_threads_oversubscription: Member::Switch,
        assume_no_thread_state: Member::Switch,
        assume_no_nested_parallelism: Member::Switch,
        no_gpu_lib: Member::Switch,
        openmp_device_version: Member::Number(Some(50)),
    }
    VERSION("version") { version: Member::Number(None) }
}

attr_classes! {
    pub AtomicControl("an '#omp.atomic_control'") -> Attr {
        read: |attr| attr.is(&ATOMIC_CONTROL).then_some(attr),
        make: |attr| attr,
    }
    pub Symbols("an array of symbol references") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| matches!(item.kind(), AttrKind::Symbol { .. })),
        make: Attr::array,
    }
    pub Dependences("an array of kinds of dependence") -> &'a [Attr] {
        read: |attr| array_of(attr, |item| item.is(&DEPENDENCE)),
        make: Attr::array,
    }
    pub IndexLists("an array of arrays of integers") -> &'a [Attr] {
        read: |attr| array_of(attr, |list| array_of(list, |index| index.as_i64().is_some()).is_some()),
        make: Attr::array,
    }
}

pub(crate) const DEFS: &[&AttrDef] = &[
    Binding::DEF,
    Cancelled::DEF,
    GrainsizeModifier::DEF,
    NumTasksModifier::DEF,
    NumThreadsModifier::DEF,
    MemoryOrder::DEF,
    Order::DEF,
    OrderModifier::DEF,
    ProcBind::DEF,
    Schedule::DEF,
    ScheduleModifier::DEF,
    MapFlags::DEF,
    Requires::DEF,
    &DOACROSS,
    &DEPENDENCE,
    &SHARING,
    &CAPTURE_CLAUSE,
    &DEVICE_TYPE,
    &REDUCTION_MODIFIER,
    &CAPTURE,
    &ATOMIC_CONTROL,
    &DECLARE_TARGET,
    &FLAGS,
    &VERSION,
];
