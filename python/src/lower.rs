//! From a module's text to LLVM IR, its weights, and a description of its functions in plain data.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;
use terrace_driver::{Driver, Edition, Guest, GuestFunction, Reader, Registry, check_options, refuse_empty};
use terrace_export::Blob;
use terrace_ir::{Body, Context, DYNAMIC, Diagnostic, Options, Result, Severity, Source, Type, TypeKind};
use terrace_ll::{Linkage, Symbol};
use terrace_rewrite::Instruments;

use crate::CompileError;

/// Each weight starts a cache line.
const WEIGHT_ALIGNMENT: u64 = 64;

/// An argument or a result. `None` stands for a number that is known only at run time.
#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Slot {
    /// Its type in MLIR.
    pub text: String,
    /// NumPy's name for its elements, and for those that an integer with no sign may have instead.
    pub dtypes: Vec<String>,
    pub is_array: bool,
    pub is_written: bool,
    pub shape: Vec<Option<i64>>,
    pub strides: Vec<Option<i64>>,
    pub offset: i64,
}

#[derive(IntoPyObject, FromPyObject)]
#[pyo3(from_item_all)]
pub struct Signature {
    pub name: String,
    /// The symbol to call, unless there is an `obstacle`.
    pub symbol: Option<String>,
    pub obstacle: Option<String>,
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
    pub keeps_addresses: bool,
    pub prints: bool,
}

#[derive(IntoPyObject, Default)]
pub struct Description {
    functions: Vec<Signature>,
    /// The symbol of each weight, and where its bytes start.
    weights: Vec<(String, u64)>,
    remarks: Vec<String>,
    warnings: Vec<String>,
}

fn dtypes(ty: Type) -> Option<Vec<String>> {
    let name = match *ty.kind() {
        _ if ty == Type::I1 => "bool",
        _ if ty == Type::INDEX => "int64",
        TypeKind::Integer { width: width @ (8 | 16 | 32 | 64), .. } => {
            let names = [(!ty.is_unsigned(), "int"), (ty.is_unsigned() || ty.is_signless_int(), "uint")];
            return Some(names.iter().filter(|it| it.0).map(|it| format!("{}{width}", it.1)).collect());
        }
        _ => match &ty.to_string()[..] {
            "f8E4M3FN" => "float8_e4m3fn",
            "f8E5M2" => "float8_e5m2",
            "bf16" => "bfloat16",
            "f16" => "float16",
            "f32" => "float32",
            "f64" => "float64",
            "complex<f32>" => "complex64",
            "complex<f64>" => "complex128",
            _ => return None,
        },
    };
    Some(vec![name.into()])
}

/// `buffer` is `ty` after bufferization.
fn slot(ty: Type, buffer: Type, is_written: bool) -> Option<Slot> {
    let dtypes = dtypes(if ty.is_vector() { ty } else { ty.element_or_self() })?;
    let known = |numbers: &[i64]| numbers.iter().map(|&it| (it != DYNAMIC).then_some(it)).collect();
    let (mut shape, mut strides, mut offset) = (Vec::new(), Vec::new(), 0);
    if ty.is_shaped() {
        let layout = buffer.as_memref().filter(|it| it.space.is_none())?.strided()?;
        (shape, strides) = (known(ty.shape()?), known(&layout.strides));
        offset = if layout.offset == DYNAMIC { 0 } else { layout.offset };
        // The identity layout fixes the strides that it does not state.
        if buffer.as_memref()?.layout.is_none() {
            strides = Vec::new();
        }
    }
    Some(Slot { text: ty.to_string(), dtypes, is_array: ty.is_shaped(), is_written, shape, strides, offset })
}

fn signature(function: &GuestFunction, guest: &Guest) -> Signature {
    let mut obstacle = function.caller.is_none().then(|| "it has a calling convention of its own".to_owned());
    let mut slots = |types: &[Type], buffers: &[Type], writes: &[bool]| {
        let mut slots = Vec::new();
        for (index, (&ty, &buffer)) in types.iter().zip(buffers).enumerate() {
            match slot(ty, buffer, writes.get(index) == Some(&true)) {
                Some(slot) => slots.push(slot),
                None => obstacle = Some(format!("no array or number can stand for a '{ty}'")),
            }
        }
        slots
    };
    let arguments = slots(function.signature.inputs, function.bufferized.inputs, &function.writes);
    let results = slots(function.signature.results, function.bufferized.results, &[]);
    let (name, symbol) = (function.name.to_string(), function.caller.map(|it| it.to_string()));
    let &Guest { keeps_addresses, prints, .. } = guest;
    Signature { name, symbol, obstacle, arguments, results, keeps_addresses, prints }
}

/// Whether a function takes an array whose size may disagree with that of another.
fn takes_dynamic_sizes(ir: &Body) -> bool {
    let is_public = |&op: &_| ir.visibility(op) == terrace_ir::Visibility::Public;
    let signatures = ir.items().filter(is_public).filter_map(|op| terrace_ir::function::signature(ir, op));
    signatures.flat_map(|it| it.inputs).any(|ty| ty.shape().is_some_and(|shape| shape.contains(&DYNAMIC)))
}

fn is_plain_data(symbol: &Symbol) -> bool {
    let is_named_plainly = symbol.name.to_string().bytes().all(|byte| byte.is_ascii_graphic());
    is_named_plainly && symbol.thread_local.is_none() && symbol.comdat.is_none() && symbol.align <= Some(4096)
}

struct Lowered {
    text: Vec<u8>,
    blobs: Vec<Blob>,
    bytes: u64,
    description: Description,
}

fn lower_in(context: &Context, name: &str, text: &[u8], mut options: Options, checks: Option<bool>) -> Result<Lowered> {
    let (registry, instruments, source) = (&Registry::default(), &Instruments::default(), Source::new(name, text));
    let reader = Reader { registry, edition: Edition::Auto, instruments, on_old_edition: &|_, _, _| {} };
    refuse_empty(context, &source)?;
    let mut ir = reader.read_upgraded(context, &source)?;
    options.checks = checks.unwrap_or_else(|| options.level == 0 || takes_dynamic_sizes(&ir));
    let guest = Driver::new(context, options, instruments)?.lower_guest(&mut ir, false)?;
    let (mut module, found) = terrace_export::to_llvm_ir_and_blobs(context, &ir, &is_plain_data)?;

    let functions = guest.functions.iter().map(|function| signature(function, &guest)).collect();
    let (mut description, mut blobs, mut bytes) = (Description { functions, ..Default::default() }, Vec::new(), 0_u64);
    for (position, blob) in found {
        let symbol = &mut module.variables[position].symbol;
        let start = bytes.next_multiple_of(symbol.align.unwrap_or(1).max(blob.align).max(WEIGHT_ALIGNMENT));
        // The weights may be mapped far from the code.
        (symbol.linkage, symbol.visibility, symbol.dso_local) = (Linkage::External, None, false);
        description.weights.push((symbol.name.to_string(), start));
        bytes = start + blob.size;
        blobs.push(blob);
    }
    for report in context.take_reports() {
        let place = report.loc.map(|loc| context.place(loc)).unwrap_or_default();
        let list =
            if report.severity == Severity::Remark { &mut description.remarks } else { &mut description.warnings };
        list.push(format!("{place}{}", report.message));
    }
    let mut text = Vec::new();
    module.write(&mut text).map_err(|error| Diagnostic::unplaced(error.to_string()))?;
    Ok(Lowered { text, blobs, bytes, description })
}

/// The LLVM IR for the module `text`, the bytes of its weights, and its description.
#[pyfunction]
pub fn lower<'py>(
    py: Python<'py>,
    name: &str,
    text: &[u8],
    options: (i64, i64, Option<bool>, bool),
) -> PyResult<(String, Bound<'py, PyBytes>, Description)> {
    let (level, threads, checks, profile) = options;
    let Ok(level) = level.try_into() else { return Err(PyValueError::new_err("the level must be from 0 to 3")) };
    let options =
        Options { level, threads: threads.try_into().unwrap_or(0), remarks: true, profile, ..Options::default() };
    check_options(&options).map_err(|error| PyValueError::new_err(error.message))?;
    let context = Registry::default().context();
    let work = || terrace_ir::with_deep_stack(|| lower_in(&context, name, text, options, checks));
    let lowered = py.detach(|| context.own_constants(work).map_err(|error| context.render(&error)));
    let Lowered { text, blobs, bytes, description } =
        lowered.map_err(|it| CompileError::new_err(it.trim_end().to_owned()))?;
    let weights = PyBytes::new_with(py, bytes as usize, |all| {
        for (blob, (_, start)) in blobs.iter().zip(&description.weights) {
            blob.write(cfg!(target_endian = "big"), &mut &mut all[*start as usize..])?;
        }
        Ok(())
    })?;
    Ok((String::from_utf8_lossy(&text).into_owned(), weights, description))
}
