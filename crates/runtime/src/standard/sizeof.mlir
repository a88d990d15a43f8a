// Fortran's `MPI_SIZEOF`. The size of an element is the second word of a descriptor.

func.func @terrace_mpi_sizeof(%descriptor: !llvm.ptr, %size: !llvm.ptr, %error: !llvm.ptr) {
  %field = llvm.getelementptr %descriptor[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %bytes = llvm.load %field : !llvm.ptr -> i64
  %narrow = arith.trunci %bytes : i64 to i32
  %success = arith.constant 0 : i32
  llvm.store %narrow, %size : i32, !llvm.ptr
  llvm.store %success, %error : i32, !llvm.ptr
  return
}
