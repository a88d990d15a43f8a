// Formatted output, to standard output or standard error.

llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32
llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @snprintf(!llvm.ptr, i64, !llvm.ptr, ...) -> i32
llvm.func @strlen(!llvm.ptr) -> i64

// The text of a line of standard error that has not ended. It is written whole, so that MPI ranks do not tear it.
llvm.mlir.global internal @error_line(dense<0> : tensor<1024xi8>) : !llvm.array<1024 x i8>

// Where the line ends, and how many bytes it has room for. The last byte is always 0.
func.func private @error_line_end() -> (!llvm.ptr, i64) {
  %size = arith.constant 1023 : i64
  %line = llvm.mlir.addressof @error_line : !llvm.ptr
  %length = llvm.call @strlen(%line) : (!llvm.ptr) -> i64
  %end = llvm.getelementptr %line[%length] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %room = arith.subi %size, %length : i64
  return %end, %room : !llvm.ptr, i64
}

// Writes the line if it has ended, or if the longest number may not fit. Standard error goes by its descriptor, since
// the name of its stream differs between C libraries.
func.func private @write_error_line() {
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
    %format = llvm.mlir.undef {library.text = "%s"} : !llvm.ptr
    llvm.call @dprintf(%stderr, %format, %line) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, !llvm.ptr) -> i32
    llvm.store %nothing, %line : i8, !llvm.ptr
  }
  return
}

func.func nested @put(%is_error: i1, %format: !llvm.ptr, %number: i64) {
  scf.if %is_error {
    %end, %room = func.call @error_line_end() : () -> (!llvm.ptr, i64)
    llvm.call @snprintf(%end, %room, %format, %number) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, i64) -> i32
    func.call @write_error_line() : () -> ()
  } else {
    llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  }
  return
}

func.func nested @put_real(%is_error: i1, %format: !llvm.ptr, %number: f64) {
  scf.if %is_error {
    %end, %room = func.call @error_line_end() : () -> (!llvm.ptr, i64)
    llvm.call @snprintf(%end, %room, %format, %number) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, f64) -> i32
    func.call @write_error_line() : () -> ()
  } else {
    llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  }
  return
}

func.func nested @put_text(%is_error: i1, %text: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "%s"} : !llvm.ptr
  %address = llvm.ptrtoint %text : !llvm.ptr to i64
  call @put(%is_error, %format, %address) : (i1, !llvm.ptr, i64) -> ()
  return
}
