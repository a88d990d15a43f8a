// The functions of the C library that the others call.

llvm.func @c.aligned_alloc(i64, i64) -> !llvm.ptr

llvm.func @c.clock_gettime(i32, !llvm.ptr) -> i32

llvm.func @c.dprintf(i32, !llvm.ptr, ...) -> i32

llvm.func @c.exit(i32)

llvm.func @c.fflush(!llvm.ptr) -> i32

llvm.func @c.free(!llvm.ptr)

llvm.func @c.malloc(i64) -> !llvm.ptr

llvm.func @c.memcmp(!llvm.ptr, !llvm.ptr, i64) -> i32

llvm.func @c.printf(!llvm.ptr, ...) -> i32

llvm.func @c.raise(i32) -> i32

llvm.func @c.signal(i32, !llvm.ptr) -> !llvm.ptr

llvm.func @c.snprintf(!llvm.ptr, i64, !llvm.ptr, ...) -> i32

llvm.func @c.strlen(!llvm.ptr) -> i64
