// What `vector.print` calls.

// The text of a line of standard error that has not ended. It is written whole, so that MPI ranks do not tear it.
llvm.mlir.global internal @error_line(dense<0> : tensor<1024xi8>) : !llvm.array<1024 x i8>

// Where the line ends, and how many bytes it has room for. The last byte is always 0.
func.func @error_line_end() -> (!llvm.ptr, i64) {
  %size = arith.constant 1023 : i64
  %line = llvm.mlir.addressof @error_line : !llvm.ptr
  %length = llvm.call @c.strlen(%line) : (!llvm.ptr) -> i64
  %end = llvm.getelementptr %line[%length] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %room = arith.subi %size, %length : i64
  return %end, %room : !llvm.ptr, i64
}

// Writes the line if it has ended, or if the longest number may not fit. Standard error goes by its descriptor, since
// the name of its stream differs between C libraries.
func.func @write_error_line() {
  %longest = arith.constant 400 : i64
  %newline = arith.constant 10 : i8
  %line = llvm.mlir.addressof @error_line : !llvm.ptr
  %end, %room = call @error_line_end() : () -> (!llvm.ptr, i64)
  %is_empty = llvm.icmp "eq" %end, %line : !llvm.ptr
  %before_end = llvm.getelementptr %end[-1] : (!llvm.ptr) -> !llvm.ptr, i8
  %last_place = llvm.select %is_empty, %line, %before_end : i1, !llvm.ptr
  %last = llvm.load %last_place : !llvm.ptr -> i8
  %has_ended = arith.cmpi eq, %last, %newline : i8
  %is_full = arith.cmpi slt, %room, %longest : i64
  %is_due = arith.ori %has_ended, %is_full : i1
  scf.if %is_due {
    %stderr = arith.constant 2 : i32
    %nothing = arith.constant 0 : i8
    %format = llvm.mlir.addressof @"%s" : !llvm.ptr
    llvm.call @c.dprintf(%stderr, %format, %line) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, !llvm.ptr) -> i32
    llvm.store %nothing, %line : i8, !llvm.ptr
  }
  return
}

func.func @put(%is_error: i1, %format: !llvm.ptr, %number: i64) {
  scf.if %is_error {
    %end, %room = func.call @error_line_end() : () -> (!llvm.ptr, i64)
    llvm.call @c.snprintf(%end, %room, %format, %number) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, i64) -> i32
    func.call @write_error_line() : () -> ()
  } else {
    llvm.call @c.printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  }
  return
}

func.func @put_real(%is_error: i1, %format: !llvm.ptr, %number: f64) {
  scf.if %is_error {
    %end, %room = func.call @error_line_end() : () -> (!llvm.ptr, i64)
    llvm.call @c.snprintf(%end, %room, %format, %number) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, f64) -> i32
    func.call @write_error_line() : () -> ()
  } else {
    llvm.call @c.printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  }
  return
}

func.func @put_text(%is_error: i1, %text: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%s" : !llvm.ptr
  %address = llvm.ptrtoint %text : !llvm.ptr to i64
  call @put(%is_error, %format, %address) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func @flush() {
  %all = llvm.mlir.zero : !llvm.ptr
  llvm.call @c.fflush(%all) : (!llvm.ptr) -> i32
  return
}

func.func @widen_half(%bits: i16) -> f64 {
  %half = arith.bitcast %bits : i16 to f16
  %wide = arith.extf %half : f16 to f64
  return %wide : f64
}

func.func @widen_bfloat(%bits: i16) -> f64 {
  %sixteen = arith.constant 16 : i32
  %word = arith.extui %bits : i16 to i32
  %upper = arith.shli %word, %sixteen : i32
  %single = arith.bitcast %upper : i32 to f32
  %wide = arith.extf %single : f32 to f64
  return %wide : f64
}

func.func @printI64(%value: i64) {
  %format = llvm.mlir.addressof @"%ld" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @printU64(%value: i64) {
  %format = llvm.mlir.addressof @"%lu" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @printF64(%value: f64) {
  %format = llvm.mlir.addressof @"%g" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  return
}

func.func @printString(%value: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%s" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  return
}

func.func @printF32(%value: f32) {
  %wide = arith.extf %value : f32 to f64
  call @printF64(%wide) : (f64) -> ()
  return
}

func.func @printF16(%bits: i16) {
  %wide = call @widen_half(%bits) : (i16) -> f64
  call @printF64(%wide) : (f64) -> ()
  return
}

func.func @printBF16(%bits: i16) {
  %wide = call @widen_bfloat(%bits) : (i16) -> f64
  call @printF64(%wide) : (f64) -> ()
  return
}

func.func @printOpen() {
  %text = llvm.mlir.addressof @"( " : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printClose() {
  %text = llvm.mlir.addressof @" )" : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printComma() {
  %text = llvm.mlir.addressof @", " : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printNewline() {
  %text = llvm.mlir.addressof @"\0A" : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}
