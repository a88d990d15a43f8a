// Clocks, memory, and the ways in which a program stops.

// Clock 0 is the wall clock on every POSIX system; the others have different numbers.
func.func @now() -> (i64, i64) {
  %wall_clock = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %time = llvm.alloca %two x i64 : (i32) -> !llvm.ptr
  llvm.call @c.clock_gettime(%wall_clock, %time) : (i32, !llvm.ptr) -> i32
  %second = llvm.getelementptr %time[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %seconds = llvm.load %time : !llvm.ptr -> i64
  %nanoseconds = llvm.load %second : !llvm.ptr -> i64
  return %seconds, %nanoseconds : i64, i64
}

func.func @rtclock() -> f64 {
  %nanosecond = arith.constant 1.0e-9 : f64
  %seconds, %nanoseconds = call @now() : () -> (i64, i64)
  %whole = arith.sitofp %seconds : i64 to f64
  %count = arith.sitofp %nanoseconds : i64 to f64
  %fraction = arith.mulf %count, %nanosecond : f64
  %time = arith.addf %whole, %fraction : f64
  return %time : f64
}

func.func @_mlir_ciface_nanoTime() -> i64 {
  %billion = arith.constant 1000000000 : i64
  %seconds, %nanoseconds = call @now() : () -> (i64, i64)
  %whole = arith.muli %seconds, %billion : i64
  %time = arith.addi %whole, %nanoseconds : i64
  return %time : i64
}

func.func @printFlops(%flops: f64) {
  %true = arith.constant true
  %billion = arith.constant 1.0e9 : f64
  %format = llvm.mlir.addressof @"%lf GFLOPS\0A" : !llvm.ptr
  %gigaflops = arith.divf %flops, %billion : f64
  call @put_real(%true, %format, %gigaflops) : (i1, !llvm.ptr, f64) -> ()
  return
}

func.func @mlirAlloc(%bytes: i64) -> !llvm.ptr {
  %memory = llvm.call @c.malloc(%bytes) : (i64) -> !llvm.ptr
  return %memory : !llvm.ptr
}

func.func @mlirAlignedAlloc(%alignment: i64, %bytes: i64) -> !llvm.ptr {
  %memory = llvm.call @c.aligned_alloc(%alignment, %bytes) : (i64, i64) -> !llvm.ptr
  return %memory : !llvm.ptr
}

func.func @mlirFree(%memory: !llvm.ptr) {
  llvm.call @c.free(%memory) : (!llvm.ptr) -> ()
  return
}

func.func @mlirAlignedFree(%memory: !llvm.ptr) {
  llvm.call @c.free(%memory) : (!llvm.ptr) -> ()
  return
}

func.func @terrace_check_failed(%format: !llvm.ptr, %a: i64, %b: i64, %c: i64, %d: i64) {
  %failure = arith.constant 1 : i32
  %stderr = arith.constant 2 : i32
  call @flush() : () -> ()
  llvm.call @c.dprintf(%stderr, %format, %a, %b, %c, %d) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, i64, i64, i64, i64) -> i32
  llvm.call @c.exit(%failure) : (i32) -> ()
  return
}

// `fflush` is not safe in a handler, but the program is lost anyway, and what it printed shows how far it got.
llvm.func @on_crash(%signal: i32) {
  %default = llvm.mlir.zero : !llvm.ptr
  llvm.call @c.signal(%signal, %default) : (i32, !llvm.ptr) -> !llvm.ptr
  func.call @flush() : () -> ()
  llvm.call @c.raise(%signal) : (i32) -> i32
  llvm.return
}

func.func @terrace_flush_on(%signal: i32) {
  %handler = llvm.mlir.addressof @on_crash : !llvm.ptr
  llvm.call @c.signal(%signal, %handler) : (i32, !llvm.ptr) -> !llvm.ptr
  return
}
