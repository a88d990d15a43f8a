//! The binary interfaces of MPI libraries. Each is a table; a test checks it against the real header.

mod tables;

use std::sync::LazyLock;

use terrace_dialects::dlti;
use terrace_ir::{Attr, Body, Context, Diagnostic, Op, Result, Scope, Severity};

use crate::{DIALECT, ErrorClass, Reduction};

pub use tables::{ABIS, MPICH, OPEN_MPI, STANDARD};

/// The key under which a module's `dlti.map` names its ABI.
const KEY: &str = "MPI:Implementation";

pub struct Abi {
    /// As a module's attribute spells it.
    pub name: &'static str,
    /// As `--mpi` spells it.
    pub flag: &'static str,
    /// The names under which libraries with this ABI are installed.
    pub shared_objects: &'static [&'static str],
    handles: Handles,
    /// The addresses that are `MPI_STATUS_IGNORE` and `MPI_IN_PLACE`.
    pub(crate) status_ignore: i64,
    pub(crate) in_place: i64,
    pub(crate) any_source: i64,
    pub(crate) any_tag: i64,
    pub(crate) proc_null: i64,
    pub(crate) thread_funneled: i64,
    pub(crate) thread_multiple: i64,
    /// In the order of [`ErrorClass`]; negative for a class that the library lacks.
    error_classes: [i32; 63],
}

enum Handles {
    /// Each is a fixed number: an `int`, or a pointer that points nowhere.
    Numbers { are_pointers: bool, world: i64, datatypes: [i64; Datatype::ALL.len()], reductions: [i64; 10] },
    /// Each is the address of a global, as in Open MPI.
    Globals,
}

/// The predefined datatypes that the lowering uses.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Datatype {
    Float,
    Double,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Bool,
    FloatComplex,
    DoubleComplex,
}

impl Datatype {
    /// Each with its C name, less `MPI_`.
    pub const ALL: [(Datatype, &str); 13] = [
        (Datatype::Float, "FLOAT"),
        (Datatype::Double, "DOUBLE"),
        (Datatype::Int8, "INT8_T"),
        (Datatype::Int16, "INT16_T"),
        (Datatype::Int32, "INT32_T"),
        (Datatype::Int64, "INT64_T"),
        (Datatype::UInt8, "UINT8_T"),
        (Datatype::UInt16, "UINT16_T"),
        (Datatype::UInt32, "UINT32_T"),
        (Datatype::UInt64, "UINT64_T"),
        (Datatype::Bool, "C_BOOL"),
        (Datatype::FloatComplex, "C_FLOAT_COMPLEX"),
        (Datatype::DoubleComplex, "C_DOUBLE_COMPLEX"),
    ];
}

/// A predefined communicator, datatype or reduction. The reduction is from `MPI_MAX` to `MPI_BXOR`.
#[derive(Clone, Copy)]
pub(crate) enum Predefined {
    World,
    Datatype(Datatype),
    Reduction(Reduction),
}

pub(crate) enum Handle {
    Number(i64),
    Global {
        /// The name in the module, which is upstream's.
        symbol: String,
        /// The name in the library.
        link_name: String,
        /// The name of its C struct.
        tag: &'static str,
    },
}

impl Abi {
    pub(crate) fn has_pointer_handles(&self) -> bool {
        !matches!(self.handles, Handles::Numbers { are_pointers: false, .. })
    }

    pub(crate) fn handle(&self, object: Predefined) -> Handle {
        let global = |name: &str, infix: &str, tag| {
            let name = name.to_lowercase();
            Handle::Global { symbol: format!("ompi_mpi_{name}"), link_name: format!("ompi_mpi_{infix}{name}"), tag }
        };
        match (&self.handles, object) {
            (Handles::Numbers { world, .. }, Predefined::World) => Handle::Number(*world),
            (Handles::Numbers { datatypes, .. }, Predefined::Datatype(datatype)) => {
                Handle::Number(datatypes[datatype as usize])
            }
            (Handles::Numbers { reductions, .. }, Predefined::Reduction(reduction)) => {
                Handle::Number(reductions[reduction as usize - 1])
            }
            (Handles::Globals, Predefined::World) => global("comm_world", "", "ompi_communicator_t"),
            (Handles::Globals, Predefined::Datatype(datatype)) => {
                global(Datatype::ALL[datatype as usize].1, "", "ompi_predefined_datatype_t")
            }
            (Handles::Globals, Predefined::Reduction(reduction)) => {
                global(&reduction.keyword()["MPI_".len()..], "op_", "ompi_predefined_op_t")
            }
        }
    }

    pub(crate) fn error_class(&self, class: ErrorClass) -> Option<i64> {
        Some(self.error_classes[class as usize].into()).filter(|&code| code >= 0)
    }

    /// The ABI that the module around `op` names, if it names one.
    pub(crate) fn named_around(scope: Scope<'_>, ir: &Body, op: Op) -> Result<Option<&'static Abi>> {
        static KEY_ATTR: LazyLock<Attr> = LazyLock::new(|| Attr::string(KEY));
        let Some(name) = dlti::query(scope, ir, op, *KEY_ATTR) else { return Ok(None) };
        let unknown = || {
            let known = ABIS.map(|abi| format!("\"{}\"", abi.name)).join(" or ");
            Diagnostic::error(ir.loc(op), format!("\"{KEY}\" must be {known}, not {name}"))
        };
        ABIS.into_iter().find(|abi| name.as_string().is_some_and(|name| name == abi.name)).map(Some).ok_or_else(unknown)
    }
}

fn first_mpi_op(ir: &Body) -> Option<terrace_ir::Loc> {
    if !ir.may_use(DIALECT.name) {
        return ir.stubs().into_iter().find_map(|stub| first_mpi_op(ir.inner(stub)?));
    }
    ir.unordered_ops()
        .find_map(|op| if *ir.kind(op).dialect() == DIALECT { Some(ir.loc(op)) } else { first_mpi_op(ir.inner(op)?) })
}

/// Whether the module `ir` has an op of the dialect.
pub fn is_used(ir: &Body) -> bool {
    first_mpi_op(ir).is_some()
}

/// The ABI that the module `ir` names, or else `wanted`. It is an error if they differ.
pub fn agree_on_abi(context: &Context, ir: &Body, wanted: Option<&'static Abi>) -> Result<Option<&'static Abi>> {
    match (Abi::named_around(Scope::new(context), ir, ir.root())?, wanted) {
        (Some(named), Some(wanted)) if named.name != wanted.name => Err(Diagnostic::error(
            ir.loc(ir.root()),
            format!("the module is for {}, but --mpi asks for {}", named.name, wanted.name),
        )),
        (named, _) => Ok(named.or(wanted)),
    }
}

/// Has the module `ir` name the ABI `wanted`. It is an error if it names another, and a warning if
/// it uses MPI and neither says which.
pub fn choose_abi(context: &Context, ir: &mut Body, wanted: Option<&'static Abi>) -> Result {
    let (module, is_named) = (ir.root(), agree_on_abi(context, ir, None)?.is_some());
    match agree_on_abi(context, ir, wanted)? {
        Some(_) if is_named => {}
        Some(wanted) => {
            let others = ir.attrs(module).get("dlti.map").into_iter().flat_map(dlti::pairs);
            let pairs: Vec<_> = others.chain([(Attr::string(KEY), Attr::string(wanted.name))]).collect();
            ir.set_attr(module, "dlti.map", Some(dlti::from_pairs(&dlti::MAP, &pairs)));
        }
        None => {
            let message = format!("lowering for {}; pass --mpi to choose the library", ABIS[0].name);
            first_mpi_op(ir)
                .into_iter()
                .for_each(|loc| context.report(*Diagnostic::new(Severity::Warning, Some(loc), &message)));
        }
    }
    Ok(())
}
