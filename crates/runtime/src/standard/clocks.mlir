// Clocks, and the report of a rate.

llvm.func @clock_gettime(i32, !llvm.ptr) -> i32

func.func private @put_real(i1, !llvm.ptr, f64) attributes {library.from = "streams"}

// Clock 0 is the wall clock on every POSIX system; the others have different numbers.
func.func private @now() -> (i64, i64) {
  %wall_clock = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %time = llvm.alloca %two x i64 : (i32) -> !llvm.ptr
  llvm.call @clock_gettime(%wall_clock, %time) : (i32, !llvm.ptr) -> i32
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
  %format = llvm.mlir.undef {library.text = "%lf GFLOPS\0A"} : !llvm.ptr
  %gigaflops = arith.divf %flops, %billion : f64
  call @put_real(%true, %format, %gigaflops) : (i1, !llvm.ptr, f64) -> ()
  return
}
