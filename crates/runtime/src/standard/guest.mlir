// A guest's half of failing without an exit. Its host, which is Rust, defines `terrace.host.*`. The jumps are here, so
// that none crosses a frame of Rust's.

llvm.func @_longjmp(!llvm.ptr, i32) attributes {passthrough = ["noreturn"]}
llvm.func @_setjmp(!llvm.ptr) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @terrace.host.fail(!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
llvm.func @terrace.host.parallel(!llvm.ptr, !llvm.ptr, i64, i64) -> !llvm.ptr

// No value is live after the second return, so Cranelift compiles this rightly too.
func.func @terrace.guard(%function: !llvm.ptr, %first: !llvm.ptr, %second: !llvm.ptr, %jump: !llvm.ptr) {
  %status = llvm.call @_setjmp(%jump) : (!llvm.ptr) -> i32
  %zero = arith.constant 0 : i32
  %is_first = arith.cmpi eq, %status, %zero : i32
  scf.if %is_first {
    llvm.call %function(%first, %second) : !llvm.ptr, (!llvm.ptr, !llvm.ptr) -> ()
  }
  return
}

func.func @terrace.guest.terrace_check_failed(%format: !llvm.ptr, %a: i64, %b: i64, %c: i64, %d: i64) {
  %one = arith.constant 1 : i32
  %jump = llvm.call @terrace.host.fail(%format, %a, %b, %c, %d) : (!llvm.ptr, i64, i64, i64, i64) -> !llvm.ptr
  llvm.call @_longjmp(%jump, %one) : (!llvm.ptr, i32) -> ()
  return
}

func.func @terrace.guest.abort() {
  %zero = arith.constant 0 : i64
  %text = llvm.mlir.undef {library.text = "error: the program aborted"} : !llvm.ptr
  call @terrace.guest.terrace_check_failed(%text, %zero, %zero, %zero, %zero) : (!llvm.ptr, i64, i64, i64, i64) -> ()
  return
}

func.func @terrace.guest.exit(%status: i32) {
  %zero = arith.constant 0 : i64
  %shown = arith.extsi %status : i32 to i64
  %text = llvm.mlir.undef {library.text = "error: the program called exit(%ld)"} : !llvm.ptr
  call @terrace.guest.terrace_check_failed(%text, %shown, %zero, %zero, %zero) : (!llvm.ptr, i64, i64, i64, i64) -> ()
  return
}

func.func @terrace.guest.terrace_parallel(%function: !llvm.ptr, %frame: !llvm.ptr, %parts: i64, %threads: i64) {
  %one = arith.constant 1 : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %jump = llvm.call @terrace.host.parallel(%function, %frame, %parts, %threads) : (!llvm.ptr, !llvm.ptr, i64, i64) -> !llvm.ptr
  %has_failed = llvm.icmp "ne" %jump, %null : !llvm.ptr
  scf.if %has_failed {
    llvm.call @_longjmp(%jump, %one) : (!llvm.ptr, i32) -> ()
  }
  return
}

// The host has the times already.
func.func @terrace.guest.terrace_profile_report() -> i1 {
  %false = arith.constant false
  return %false : i1
}
