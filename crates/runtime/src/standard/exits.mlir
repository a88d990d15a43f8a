// The ways in which a program stops.

llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32
llvm.func @exit(i32)
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @raise(i32) -> i32
llvm.func @signal(i32, !llvm.ptr) -> !llvm.ptr

func.func nested @flush() {
  %all = llvm.mlir.zero : !llvm.ptr
  llvm.call @fflush(%all) : (!llvm.ptr) -> i32
  return
}

func.func @terrace_check_failed(%format: !llvm.ptr, %a: i64, %b: i64, %c: i64, %d: i64) {
  %failure = arith.constant 1 : i32
  %stderr = arith.constant 2 : i32
  call @flush() : () -> ()
  llvm.call @dprintf(%stderr, %format, %a, %b, %c, %d) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, i64, i64, i64, i64) -> i32
  llvm.call @exit(%failure) : (i32) -> ()
  return
}

// `fflush` is not safe in a handler, but the program is lost anyway, and what it printed shows how far it got.
llvm.func internal @on_crash(%signal: i32) {
  %default = llvm.mlir.zero : !llvm.ptr
  llvm.call @signal(%signal, %default) : (i32, !llvm.ptr) -> !llvm.ptr
  func.call @flush() : () -> ()
  llvm.call @raise(%signal) : (i32) -> i32
  llvm.return
}

func.func @terrace_flush_on(%signal: i32) {
  %handler = llvm.mlir.addressof @on_crash : !llvm.ptr
  llvm.call @signal(%signal, %handler) : (i32, !llvm.ptr) -> !llvm.ptr
  return
}
