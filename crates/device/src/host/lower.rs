//! From the `device` dialect to calls of `terrace_device`, which takes a table of words.

use terrace_dialects::llvm::{self, IntPredicate, Linkage};
use terrace_dialects::memref::descriptor::Scalars;
use terrace_ir::{Attr, Name, Op, Placement, Result, Type, Value, bail};
use terrace_lower::llvm::{Cx, Descriptor, LlvmTypes, call_extern, in_entry_block, resize};
use terrace_rewrite::{Conversion, Rewritten, conversions};

use super::ops::{Call, Launch, access};
use super::{IMAGES, PROGRAM, SETTINGS};
use crate::sycl::words;

pub(super) const TO_LLVM: &[Conversion<LlvmTypes>] = conversions![lower_launch, lower_call];

/// The bytes of a record of `--profile` before its name.
const RECORD_HEADER: usize = 40;

fn word(cx: &mut Cx<'_>, number: i64) -> Value {
    llvm::int(cx, Type::I64, number)
}

fn to_word(cx: &mut Cx<'_>, scalar: Value) -> Value {
    let bits = words::to_bits(cx, scalar);
    resize(cx, bits, Type::I64, true)
}

fn address_of(cx: &mut Cx<'_>, name: Name) -> Value {
    let pointer = llvm::mlir_addressof(cx, name, llvm::ptr());
    to_word(cx, pointer)
}

/// A new global that starts with `bytes`.
fn data(cx: &mut Cx<'_>, bytes: &[u8], is_constant: bool) -> Name {
    cx.request_new_symbol("device_data", Placement::Front, |b, name| {
        let global = llvm::global_string(b, name, Linkage::Private, &[bytes, &[0]].concat());
        b.set_prop(global.id, llvm::Global::CONSTANT, is_constant.then(Attr::unit));
        b.set(global, llvm::Global::ALIGNMENT, 8);
    })
}

/// The address of the lowest element of a memref, and the one after its highest. They are equal if it is empty.
fn range(cx: &mut Cx<'_>, ty: Type, memref: Descriptor) -> Result<[Value; 2]> {
    let [zero, one] = [0, 1].map(|number| word(cx, number));
    let offset = memref.offset(cx);
    let offset = to_word(cx, offset);
    let (mut low, mut high, mut is_empty) = (offset, llvm::add(cx, offset, one), llvm::int(cx, Type::I1, 0));
    for dimension in 0..memref.rank(cx) {
        let [size, stride] = [memref.size(cx, dimension), memref.stride(cx, dimension)].map(|it| to_word(cx, it));
        let (last, is_zero) = (llvm::sub(cx, size, one), llvm::icmp(cx, IntPredicate::Sle, size, zero));
        let reach = llvm::mul(cx, last, stride);
        let (backward, forward) = (llvm::intr_smin(cx, reach, zero), llvm::intr_smax(cx, reach, zero));
        (low, high) = (llvm::add(cx, low, backward), llvm::add(cx, high, forward));
        is_empty = llvm::or(cx, is_empty, is_zero);
    }
    let (high, element) = (llvm::select(cx, is_empty, low, high), cx.convert_type(ty.element_or_self())?);
    let aligned = memref.aligned(cx);
    Ok([low, high].map(|index| {
        let pointer = llvm::gep(cx, element, aligned, &[index.into()]);
        to_word(cx, pointer)
    }))
}

fn global(cx: &Cx<'_>, op: Op, name: &str) -> Result<llvm::Global> {
    match cx.scope.lookup(cx, op, Name::new(name)).and_then(|found| found.view()) {
        Some(global) => Ok(global),
        None => bail!("it needs the kernels compiled, which only 'terrace run' and 'terrace build' do"),
    }
}

fn call_library(cx: &mut Cx<'_>, op: Op, action: i64, table: &[Value]) -> Result<Rewritten> {
    let settings = global(cx, op, SETTINGS)?.value.and_then(Attr::as_i64).unwrap_or(0);
    let slot = in_entry_block(cx, |cx| {
        let count = llvm::int(cx, Type::I32, table.len().max(4) as i64);
        llvm::alloca(cx, count, Type::I64, llvm::ptr())
    });
    for (index, &value) in (0..).zip(table) {
        let address = llvm::gep(cx, Type::I64, slot, &[index.into()]);
        llvm::store(cx, value, address);
    }
    let place = cx.scope.context.place(cx.loc(op));
    let place = data(cx, place.as_bytes(), true);
    let place = llvm::mlir_addressof(cx, place, llvm::ptr());
    let [settings, action] = [settings, action].map(|number| llvm::int(cx, Type::I32, number));
    call_extern(cx, "terrace_device", &[place, settings, action, slot], llvm::void())?;
    Ok(cx.erase(op))
}

fn lower_call(op: Call, new: Call, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut table = Vec::new();
    for (ty, &value) in cx.types(&op.arguments).into_iter().zip(&new.arguments) {
        if ty.is_memref() {
            table.extend(range(cx, ty, Descriptor::new(value))?);
        } else if llvm::is_pointer(cx.ty(value)) {
            let (address, one) = (to_word(cx, value), word(cx, 1));
            table.extend([address, llvm::add(cx, address, one)]);
        } else {
            table.push(to_word(cx, value));
        }
    }
    call_library(cx, op.id, op.action.value(), &table)
}

/// Four words for each argument of the lowered kernel, but only four for the two pointers of a memref.
fn argument_rows(cx: &mut Cx<'_>, op: &Launch, new: &Launch) -> Result<Vec<Value>> {
    let (zero, mut rows) = (word(cx, 0), Vec::new());
    for (index, (ty, &value)) in cx.types(&op.arguments).into_iter().zip(&new.arguments).enumerate() {
        let scalars = if ty.is_memref() {
            let memref = Descriptor::new(value);
            let used = op.access.map_or(access::READS | access::WRITES, |all| all[index]);
            let aligned = memref.aligned(cx);
            rows.extend([word(cx, access::BUFFER | used), to_word(cx, aligned)]);
            rows.extend(range(cx, ty, memref)?);
            Scalars::of_arguments(&memref.unpack(cx)).numbers().collect()
        } else {
            words::leaves(cx, value)
        };
        for scalar in scalars {
            rows.extend([zero, to_word(cx, scalar), zero, zero]);
        }
    }
    Ok(rows)
}

fn lower_launch(op: Launch, new: Launch, cx: &mut Cx<'_>) -> Result<Rewritten> {
    let mut record = vec![0; RECORD_HEADER];
    if cx.scope.options.profile {
        let origin = cx.attr(op.id, terrace_optimize::ORIGIN).and_then(Attr::as_string).unwrap_or(op.kernel);
        record.extend(format!("{}{origin} on the device", cx.scope.context.place(cx.loc)).bytes());
    }
    let symbols =
        [data(cx, op.kernel.as_bytes(), true), data(cx, &[0; 8], false), data(cx, &record, false), Name::new(PROGRAM)];
    let mut table: Vec<Value> = symbols.into_iter().map(|name| address_of(cx, name)).collect();
    for (_, [image, refusal]) in IMAGES {
        let (found, is_compiled) = global(cx, op.id, image)
            .map(|it| (it, true))
            .or_else(|_| global(cx, op.id, refusal).map(|it| (it, false)))?;
        let bytes = llvm::as_array(found.global_type).filter(|_| is_compiled).map_or(0, |array| array.len as i64);
        table.extend([address_of(cx, found.sym_name), word(cx, bytes)]);
    }
    for &size in new.global.iter().chain(&new.local) {
        table.push(to_word(cx, size));
    }
    let shared_bytes = match new.shared_bytes {
        Some(bytes) => resize(cx, bytes, Type::I64, false),
        None => word(cx, -1),
    };
    let rows = argument_rows(cx, &op, &new)?;
    table.extend([shared_bytes, word(cx, op.access.is_some().into()), word(cx, rows.len() as i64 / 4)]);
    table.extend(rows);
    call_library(cx, op.id, 0, &table)
}
