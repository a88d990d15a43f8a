// Allocation under the names that upstream's run-time gives it.

llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @malloc(i64) -> !llvm.ptr

func.func @mlirAlloc(%bytes: i64) -> !llvm.ptr {
  %memory = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  return %memory : !llvm.ptr
}

func.func @mlirAlignedAlloc(%alignment: i64, %bytes: i64) -> !llvm.ptr {
  %memory = llvm.call @aligned_alloc(%alignment, %bytes) : (i64, i64) -> !llvm.ptr
  return %memory : !llvm.ptr
}

func.func @mlirFree(%memory: !llvm.ptr) {
  llvm.call @free(%memory) : (!llvm.ptr) -> ()
  return
}

func.func @mlirAlignedFree(%memory: !llvm.ptr) {
  llvm.call @free(%memory) : (!llvm.ptr) -> ()
  return
}
