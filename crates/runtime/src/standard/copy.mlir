// Copying between memrefs of any layout.

func.func private @element(i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64) attributes {library.from = "descriptors"}
func.func private @extent(i64, !llvm.ptr, i64) -> (i64, i64) attributes {library.from = "descriptors"}
func.func private @unranked_parts(!llvm.ptr) -> (i64, !llvm.ptr) attributes {library.from = "descriptors"}

func.func nested @count(%rank: i64, %descriptor: !llvm.ptr) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %count = scf.for %dim = %zero to %rank step %one iter_args(%product = %one) -> i64 : i64 {
    %size, %stride = func.call @extent(%rank, %descriptor, %dim) : (i64, !llvm.ptr, i64) -> (i64, i64)
    %next = arith.muli %product, %size : i64
    scf.yield %next : i64
  }
  return %count : i64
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
