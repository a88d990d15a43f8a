//! A program around some cases.

use crate::case::Case;

/// A function that fills a memref from a seed. Floats are from -1 to 1.
fn scramble(element: &str) -> String {
    let convert = match element {
        "i64" => "%value = arith.muli %mixed, %mixed : i64".to_owned(),
        _ if element.starts_with('i') => format!("%value = arith.trunci %mixed : i64 to {element}"),
        _ => format!(
            "%short = arith.trunci %mixed : i64 to i32
    %whole = arith.sitofp %short : i32 to {element}
    %limit = arith.constant 2147483659.0 : {element}
    %value = arith.divf %whole, %limit : {element}"
        ),
    };
    format!(
        "func.func @scramble_{element}(%line: memref<?x{element}>, %seed: index) attributes {{no_inline}} {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %factor = arith.constant 6364136223846793005 : i64
  %half = arith.constant 32 : i64
  %size = memref.dim %line, %zero : memref<?x{element}>
  %first = arith.index_cast %seed : index to i64
  scf.for %i = %zero to %size step %one iter_args(%state = %first) -> i64 {{
    %product = arith.muli %state, %factor : i64
    %next = arith.addi %product, %factor : i64
    %mixed = arith.shrui %next, %half : i64
    {convert}
    memref.store %value, %line[%i] : memref<?x{element}>
    scf.yield %next : i64
  }}
  return
}}\n"
    )
}

const DUMP: &str = "llvm.func @write(i32, !llvm.ptr, i64) -> i64
func.func @dump(%memory: memref<?xi8>, %bytes: index) {
  %stdout = arith.constant 1 : i32
  %start = memref.extract_aligned_pointer_as_index %memory : memref<?xi8> -> index
  %address = arith.index_cast %start : index to i64
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %count = arith.index_cast %bytes : index to i64
  llvm.call @write(%stdout, %pointer, %count) : (i32, !llvm.ptr, i64) -> i64
  return
}\n";

/// A program that runs `cases` in turn.
pub fn program(cases: &[Case]) -> String {
    let functions: String = cases.iter().map(Case::functions).collect();
    let calls: String = cases.iter().map(|case| format!("  call @case{}() : () -> ()\n", case.seed)).collect();
    let helpers = ["i8", "i16", "i32", "i64", "f32", "f64"].map(scramble).concat();
    format!("{functions}func.func @main() {{\n{calls}  return\n}}\n{helpers}{DUMP}")
}
