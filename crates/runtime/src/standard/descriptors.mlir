// Reading the descriptor of a memref whose rank is known only at run time.

func.func nested @unranked_parts(%memref: !llvm.ptr) -> (i64, !llvm.ptr) {
  %rank = llvm.load %memref : !llvm.ptr -> i64
  %second = llvm.getelementptr %memref[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %descriptor = llvm.load %second : !llvm.ptr -> !llvm.ptr
  return %rank, %descriptor : i64, !llvm.ptr
}

// The aligned pointer, and the offset.
func.func nested @origin(%descriptor: !llvm.ptr) -> (!llvm.ptr, i64) {
  %second = llvm.getelementptr %descriptor[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %third = llvm.getelementptr %descriptor[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %data = llvm.load %second : !llvm.ptr -> !llvm.ptr
  %offset = llvm.load %third : !llvm.ptr -> i64
  return %data, %offset : !llvm.ptr, i64
}

// The size and the stride of a dimension.
func.func nested @extent(%rank: i64, %descriptor: !llvm.ptr, %dim: i64) -> (i64, i64) {
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %size_at = llvm.getelementptr %sizes[%dim] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %stride_at = llvm.getelementptr %size_at[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %size = llvm.load %size_at : !llvm.ptr -> i64
  %stride = llvm.load %stride_at : !llvm.ptr -> i64
  return %size, %stride : i64, i64
}

// The address of the element that has this number in row-major order, and its distance from the aligned pointer.
func.func nested @element(%rank: i64, %descriptor: !llvm.ptr, %bytes: i64, %number: i64) -> (!llvm.ptr, i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %last = arith.subi %rank, %one : i64
  %data, %offset = call @origin(%descriptor) : (!llvm.ptr) -> (!llvm.ptr, i64)
  %found:2 = scf.for %back = %zero to %rank step %one iter_args(%distance = %offset, %rest = %number) -> (i64, i64) : i64 {
    %dim = arith.subi %last, %back : i64
    %size, %stride = func.call @extent(%rank, %descriptor, %dim) : (i64, !llvm.ptr, i64) -> (i64, i64)
    %index = arith.remui %rest, %size : i64
    %outer = arith.divui %rest, %size : i64
    %step = arith.muli %index, %stride : i64
    %further = arith.addi %distance, %step : i64
    scf.yield %further, %outer : i64, i64
  }
  %shift = arith.muli %found#0, %bytes : i64
  %address = llvm.getelementptr %data[%shift] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  return %address, %found#0 : !llvm.ptr, i64
}
