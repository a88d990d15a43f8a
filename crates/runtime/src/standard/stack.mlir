// The size of the stack.

llvm.func @getrlimit(i32, !llvm.ptr) -> i32

// The limit that the system puts on the main thread's stack, but no less than `%least`, and `%unlimited` if there is none.
func.func nested @stack_bytes(%least: i64, %unlimited: i64) -> i64 {
  %two = arith.constant 2 : i32
  %rlimit_stack = arith.constant 3 : i32
  %infinite = arith.constant 0x10000000000 : i64
  %limits = llvm.alloca %two x i64 : (i32) -> !llvm.ptr
  llvm.store %least, %limits : i64, !llvm.ptr
  llvm.call @getrlimit(%rlimit_stack, %limits) : (i32, !llvm.ptr) -> i32
  %limit = llvm.load %limits : !llvm.ptr -> i64
  %is_limited = arith.cmpi ult, %limit, %infinite : i64
  %enough = arith.maxui %limit, %least : i64
  %bytes = arith.select %is_limited, %enough, %unlimited : i64
  return %bytes : i64
}

// No `alloca` can be larger. The embedded back end has 256 MiB for them, whatever the system's limit.
func.func @terrace_stack_limit() -> i64 {
  %least = arith.constant 0x10000000 : i64
  %unlimited = arith.constant 0x10000000000 : i64
  %bytes = call @stack_bytes(%least, %unlimited) : (i64, i64) -> i64
  return %bytes : i64
}
