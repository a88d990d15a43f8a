// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s --match-full-lines

func.func @rank_of(%any: memref<*xi64>) -> index {
  %rank = memref.rank %any : memref<*xi64>
  return %rank : index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %turns = arith.constant 1000000 : index

  // A slot for each turn would overflow the stack.
  // CHECK: 2000000
  %total = scf.for %i = %c0 to %turns step %c1 iter_args(%sum = %c0) -> index {
    %fixed = memref.alloca() : memref<64xi64>
    %size = arith.addi %sum, %c1 : index
    %small = arith.minui %size, %c2 : index
    %varying = memref.alloca(%small) : memref<?x32xi64>
    %any = memref.cast %varying : memref<?x32xi64> to memref<*xi64>
    %rank = func.call @rank_of(%any) : (memref<*xi64>) -> index
    %more = arith.addi %sum, %rank : index
    scf.yield %more : index
  }
  vector.print %total : index

  // What the last turn cast is still whole after this turn's cast.
  // CHECK-NEXT: 1
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  %all = memref.alloca() : memref<8xi64>
  %start = memref.subview %all[0] [%c1] [1] : memref<8xi64> to memref<?xi64, strided<[1]>>
  %first = memref.cast %start : memref<?xi64, strided<[1]>> to memref<*xi64>
  %c3 = arith.constant 3 : index
  scf.for %i = %c0 to %c3 step %c1 iter_args(%earlier = %first) -> memref<*xi64> {
    %part = memref.subview %all[0] [%i] [1] : memref<8xi64> to memref<?xi64, strided<[1]>>
    %any = memref.cast %part : memref<?xi64, strided<[1]>> to memref<*xi64>
    %size = memref.dim %earlier, %c0 : memref<*xi64>
    vector.print %size : index
    scf.yield %any : memref<*xi64>
  }
  return
}
