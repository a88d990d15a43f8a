// REQUIRES: clang-22
// RUN: terrace lower %s | clang-22 -w -x ir - -o %t && %t | FileCheck %s --match-full-lines
// RUN: terrace lower -O2 %s | clang-22 -w -O2 -x ir - -o %t && %t | FileCheck %s --match-full-lines

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%d %d\n\00")
memref.global constant @table : memref<2x3xi32> = dense<[[1, 2, 3], [4, 5, 6]]>

func.func @show(%pair: vector<2xi32>) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %first = vector.extract %pair[0] : i32 from vector<2xi32>
  %second = vector.extract %pair[1] : i32 from vector<2xi32>
  llvm.call @printf(%format, %first, %second) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, i32) -> i32
  return
}

func.func @main() -> i32 {
  %table = memref.get_global @table : memref<2x3xi32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %padding = arith.constant 100 : i32
  %zeros = arith.constant dense<0> : vector<2xi32>

  // Each row runs one element past the table.
  // CHECK: 106 115
  %rows = vector.transfer_read %table[%c0, %c0], %padding : memref<2x3xi32>, vector<2x4xi32>
  %sums = vector.multi_reduction <add>, %rows, %zeros [1] : vector<2x4xi32> to vector<2xi32>
  call @show(%sums) : (vector<2xi32>) -> ()

  // A column ends where the rows do, not where the columns do.
  // CHECK-NEXT: 5 100
  %column = vector.transfer_read %table[%c1, %c1], %padding {permutation_map = affine_map<(i, j) -> (i)>}
    : memref<2x3xi32>, vector<2xi32>
  call @show(%column) : (vector<2xi32>) -> ()

  %status = arith.constant 0 : i32
  return %status : i32
}
