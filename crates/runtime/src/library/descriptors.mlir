// Reading the descriptor of a memref whose rank is known only at run time, and copying by it.

func.func @unranked_parts(%memref: !llvm.ptr) -> (i64, !llvm.ptr) {
  %rank = llvm.load %memref : !llvm.ptr -> i64
  %second = llvm.getelementptr %memref[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %descriptor = llvm.load %second : !llvm.ptr -> !llvm.ptr
  return %rank, %descriptor : i64, !llvm.ptr
}

// The aligned pointer, and the offset.
func.func @origin(%descriptor: !llvm.ptr) -> (!llvm.ptr, i64) {
  %second = llvm.getelementptr %descriptor[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %third = llvm.getelementptr %descriptor[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %data = llvm.load %second : !llvm.ptr -> !llvm.ptr
  %offset = llvm.load %third : !llvm.ptr -> i64
  return %data, %offset : !llvm.ptr, i64
}

// The size and the stride of a dimension.
func.func @extent(%rank: i64, %descriptor: !llvm.ptr, %dim: i64) -> (i64, i64) {
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %size_at = llvm.getelementptr %sizes[%dim] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %stride_at = llvm.getelementptr %size_at[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %size = llvm.load %size_at : !llvm.ptr -> i64
  %stride = llvm.load %stride_at : !llvm.ptr -> i64
  return %size, %stride : i64, i64
}

func.func @count(%rank: i64, %descriptor: !llvm.ptr) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = scf.for %dim = %zero to %rank step %one iter_args(%product = %one) -> i64 : i64 {
    %size, %stride = func.call @extent(%rank, %descriptor, %dim) : (i64, !llvm.ptr, i64) -> (i64, i64)
    %next = arith.muli %product, %size : i64
    scf.yield %next : i64
  }
  return %count : i64
}

// The address of the element that has this number in row-major order, and its distance from the aligned pointer.
func.func @element(%rank: i64, %descriptor: !llvm.ptr, %bytes: i64, %number: i64) -> (!llvm.ptr, i64) {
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

func.func @memrefCopy(%bytes: i64, %source: !llvm.ptr, %target: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %from:2 = call @unranked_parts(%source) : (!llvm.ptr) -> (i64, !llvm.ptr)
  %to:2 = call @unranked_parts(%target) : (!llvm.ptr) -> (i64, !llvm.ptr)
  %count = call @count(%from#0, %from#1) : (i64, !llvm.ptr) -> i64
  scf.for %number = %zero to %count step %one : i64 {
    %read:2 = func.call @element(%from#0, %from#1, %bytes, %number) : (i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64)
    %written:2 = func.call @element(%to#0, %to#1, %bytes, %number) : (i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64)
    "llvm.intr.memmove"(%written#0, %read#0, %bytes) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  }
  return
}
