//! The function that reads the arguments, calls the entry function and writes its results.
//!
//! The arguments' file has just their elements. The results' has the sizes of each, in 64 bits, and then its elements.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use terrace_dialects::func::Func;
use terrace_dialects::llvm::LINK_NAME;
use terrace_ir::{Attr, Body, Context, DYNAMIC, Result, Source, Type, TypeKind};

use super::npy::{Array, Element};
use super::shape;

pub const NAME: &str = "terrace.arrays.main";

/// The C functions that it calls, under names that cannot be the program's.
const IMPORTS: [(&str, &str); 4] = [
    ("fopen", "(!llvm.ptr, !llvm.ptr) -> !llvm.ptr"),
    ("fread", TRANSFER),
    ("fwrite", TRANSFER),
    ("fclose", "(!llvm.ptr) -> i32"),
];

const TRANSFER: &str = "(!llvm.ptr, i64, i64, !llvm.ptr) -> i64";

#[derive(Default)]
struct Text {
    globals: String,
    body: String,
    values: usize,
}

impl Text {
    /// Adds an op with one result, and returns the name of that.
    fn value(&mut self, op: impl AsRef<str>) -> String {
        self.values += 1;
        _ = writeln!(self.body, "%v{} = {}", self.values, op.as_ref());
        format!("%v{}", self.values)
    }

    fn statement(&mut self, op: impl AsRef<str>) {
        _ = writeln!(self.body, "{}", op.as_ref());
    }

    fn string(&mut self, bytes: &[u8]) -> String {
        let name = format!("@terrace.arrays.string{}", self.values);
        let escaped: String = bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
        _ = writeln!(self.globals, "llvm.mlir.global private constant {name}(\"{escaped}\\00\")");
        self.value(format!("llvm.mlir.addressof {name} : !llvm.ptr"))
    }

    fn call(&mut self, import: usize, operands: &[&str]) -> String {
        let (name, ty) = IMPORTS[import];
        self.value(format!("llvm.call @terrace.arrays.{name}({}) : {ty}", operands.join(", ")))
    }

    fn require(&mut self, test: String) {
        let holds = self.value(test);
        self.statement(format!("cf.assert {holds}, \"cannot pass the arrays through the temporary folder\""));
    }

    fn open(&mut self, path: &[u8], mode: &str) -> String {
        let (path, mode) = (self.string(path), self.string(mode.as_bytes()));
        let (file, null) = (self.call(0, &[&path, &mode]), self.value("llvm.mlir.zero : !llvm.ptr"));
        self.require(format!("llvm.icmp \"ne\" {file}, {null} : !llvm.ptr"));
        file
    }

    fn close(&mut self, file: &str) {
        let (status, zero) = (self.call(3, &[file]), self.value("arith.constant 0 : i32"));
        self.require(format!("arith.cmpi eq, {status}, {zero} : i32"));
    }

    fn sizes(&mut self, array: &str, ty: Type) -> Vec<String> {
        let dialect = if ty.is_tensor() { "tensor" } else { "memref" };
        let size = |dim| {
            let dim = self.value(format!("arith.constant {dim} : index"));
            self.value(format!("{dialect}.dim {array}, {dim} : {ty}"))
        };
        (0..ty.rank().unwrap_or(0)).map(size).collect()
    }

    /// Reads or writes all of the contiguous `buffer`.
    fn transfer(&mut self, is_written: bool, file: &str, buffer: &str, ty: Type) {
        let size = Element::of(ty.element_or_self()).expect("the signature was checked").size;
        let mut count = self.value("arith.constant 1 : index");
        for length in self.sizes(buffer, ty) {
            count = self.value(format!("arith.muli {count}, {length} : index"));
        }
        let address = self.value(format!("memref.extract_aligned_pointer_as_index {buffer} : {ty} -> index"));
        let [address, count] = [address, count].map(|it| self.value(format!("arith.index_cast {it} : index to i64")));
        let pointer = self.value(format!("llvm.inttoptr {address} : i64 to !llvm.ptr"));
        let size = self.value(format!("arith.constant {size} : i64"));
        let done = self.call(1 + usize::from(is_written), &[&pointer, &size, &count, file]);
        self.require(format!("arith.cmpi eq, {done}, {count} : i64"));
    }

    fn read(&mut self, file: &str, ty: Type, shape: &[i64]) -> String {
        let [memref, tensor] = [Type::memref, Type::tensor].map(|make| make(shape, ty.element_or_self()));
        let buffer = self.value(format!("memref.alloc() {{alignment = 64}} : {memref}"));
        self.transfer(false, file, &buffer, memref);
        if ty.is_tensor() {
            let whole = self.value(format!("bufferization.to_tensor {buffer} restrict : {memref} to {tensor}"));
            self.value(format!("tensor.cast {whole} : {tensor} to {ty}"))
        } else if ty.is_memref() {
            self.value(format!("memref.cast {buffer} : {memref} to {ty}"))
        } else {
            self.value(format!("memref.load {buffer}[] : {memref}"))
        }
    }

    fn write(&mut self, file: &str, value: &str, ty: Type) {
        let (shape, sizes) = (shape(ty).expect("the signature was checked"), self.sizes(value, ty));
        for size in &sizes {
            self.write(file, size, Type::INDEX);
        }
        let memref = Type::memref(shape, ty.element_or_self());
        let dynamic: Vec<&str> = sizes.iter().zip(shape).filter(|it| *it.1 == DYNAMIC).map(|it| &it.0[..]).collect();
        let buffer = self.value(format!("memref.alloc({}) : {memref}", dynamic.join(", ")));
        self.statement(if ty.is_tensor() {
            format!("bufferization.materialize_in_destination {value} in writable {buffer} : ({ty}, {memref}) -> ()")
        } else if ty.is_memref() {
            format!("memref.copy {value}, {buffer} : {ty} to {memref}")
        } else {
            format!("memref.store {value}, {buffer}[] : {memref}")
        });
        self.transfer(true, file, &buffer, memref);
    }
}

/// Adds the function to `ir`. `files` are for the arguments and for the results.
pub fn add(context: &Context, ir: &mut Body, entry: &Func, arrays: &[&Array], files: &[PathBuf; 2]) -> Result {
    let (signature, mut text) = (entry.function_type, Text::default());
    let (callee, ty) = (Attr::symbol(entry.sym_name), Type::new(TypeKind::Function(signature)));
    let file = text.open(files[0].as_os_str().as_bytes(), "rb");
    let inputs = signature.inputs.iter().zip(arrays);
    let arguments: Vec<String> = inputs.map(|(&ty, array)| text.read(&file, ty, &array.shape)).collect();
    text.close(&file);
    let results =
        if signature.results.is_empty() { String::new() } else { format!("%r:{} = ", signature.results.len()) };
    // An inlined copy would be compiled as well as the function itself.
    text.statement(format!("{results}func.call {callee}({}) {{no_inline}} : {ty}", arguments.join(", ")));
    let file = text.open(files[1].as_os_str().as_bytes(), "wb");
    for (position, &ty) in signature.results.iter().enumerate() {
        text.write(&file, &format!("%r#{position}"), ty);
    }
    text.close(&file);
    for (name, ty) in IMPORTS {
        _ = writeln!(text.globals, "llvm.func @terrace.arrays.{name}{ty} attributes {{{LINK_NAME} = \"{name}\"}}");
    }
    let whole = format!("{}func.func @{NAME}() {{\n{}return\n}}\n", text.globals, text.body);
    let mut parsed = terrace_ir::parse(context, &Source::new("<the call for --input and --output>", whole))?;
    let point = ir.after(entry.id);
    for op in parsed.items().collect::<Vec<_>>() {
        match parsed.is_stub(op) {
            true => ir.insert_body(parsed.take_inner(op), point),
            false => ir.adopt(&parsed, op, point),
        };
    }
    terrace_ir::verify(context, ir)
}

/// Takes the next result off the front of what the function wrote.
pub fn next_result(rest: &mut &[u8], element: Element, rank: usize) -> Option<Array> {
    let (sizes, _) = rest.split_off(..8 * rank)?.as_chunks();
    let shape: Vec<i64> = sizes.iter().copied().map(i64::from_le_bytes).collect();
    let bytes = rest.split_off(..element.bytes(&shape)?)?.to_vec();
    Some(Array { element, shape, bytes })
}
