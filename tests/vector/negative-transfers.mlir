// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run %s -O2 | FileCheck %s --match-full-lines
// RUN: terrace opt %s --canonicalize | terrace run | FileCheck %s --match-full-lines
// RUN: terrace opt %s --convert-vector-to-scf --convert-vector-to-llvm | terrace run | FileCheck %s --match-full-lines
// RUN: terrace opt %s --convert-vector-to-scf=full-unroll --mlir-print-op-generic | terrace run | FileCheck %s --match-full-lines

!inner = memref<2x2xi32, strided<[4, 1], offset: 5>>

memref.global "private" @g : memref<4x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11], [12, 13, 14, 15]]>
memref.global "private" @rows : memref<2xvector<2xi32>> = uninitialized

func.func @read(%m: !inner, %i: index, %j: index) attributes {no_inline} {
  %pad = arith.constant -1 : i32
  %c0 = arith.constant 0 : index
  %box = vector.transfer_read %m[%i, %j], %pad : !inner, vector<2x3xi32>
  vector.print %box : vector<2x3xi32>
  %column = vector.transfer_read %m[%i, %c0], %pad {permutation_map = affine_map<(i, j) -> (i)>} : !inner, vector<3xi32>
  vector.print %column : vector<3xi32>
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %masked = vector.transfer_read %m[%c0, %j], %pad, %mask : !inner, vector<3xi32>
  vector.print %masked : vector<3xi32>
  return
}

func.func @write(%m: !inner, %i: index) attributes {no_inline} {
  %v = arith.constant dense<[[20, 21], [22, 23]]> : vector<2x2xi32>
  vector.transfer_write %v, %m[%i, %i] {permutation_map = affine_map<(i, j) -> (j, i)>} : vector<2x2xi32>, !inner
  return
}

func.func @main() {
  %pad = arith.constant -1 : i32
  %c0 = arith.constant 0 : index
  %before = arith.constant -1 : index
  %far = arith.constant -4294967296 : index
  %last = arith.constant 9223372036854775807 : index
  %g = memref.get_global @g : memref<4x4xi32>
  %m = memref.subview %g[1, 1] [2, 2] [1, 1] : memref<4x4xi32> to !inner

  // CHECK: ( ( -1, -1, -1 ), ( -1, 5, 6 ) )
  // CHECK-NEXT: ( -1, 5, 9 )
  // CHECK-NEXT: ( -1, -1, 6 )
  call @read(%m, %before, %before) : (!inner, index, index) -> ()
  // CHECK-NEXT: ( ( -1, -1, -1 ), ( -1, -1, -1 ) )
  // CHECK-NEXT: ( -1, -1, -1 )
  // CHECK-NEXT: ( -1, -1, -1 )
  call @read(%m, %last, %far) : (!inner, index, index) -> ()

  // A constant index before the edge does not make a transfer `in_bounds`.
  // CHECK-NEXT: ( -1, 5 )
  %row = vector.transfer_read %m[%c0, %before], %pad : !inner, vector<2xi32>
  vector.print %row : vector<2xi32>
  // CHECK-NEXT: ( -1, 1 )
  %t = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %part = vector.transfer_read %t[%before], %pad : tensor<3xi32>, vector<2xi32>
  vector.print %part : vector<2xi32>

  // CHECK-NEXT: ( ( 0, 1, 2 ), ( 4, 23, 6 ), ( 8, 9, 10 ) )
  call @write(%m, %before) : (!inner, index) -> ()
  %all = vector.transfer_read %g[%c0, %c0], %pad : memref<4x4xi32>, vector<3x3xi32>
  vector.print %all : vector<3x3xi32>

  // CHECK-NEXT: ( ( 8, 8 ), ( 1, 2 ) )
  %rows = memref.get_global @rows : memref<2xvector<2xi32>>
  %first = arith.constant dense<[1, 2]> : vector<2xi32>
  %eights = arith.constant dense<8> : vector<2xi32>
  memref.store %first, %rows[%c0] : memref<2xvector<2xi32>>
  %pair = vector.transfer_read %rows[%before], %eights : memref<2xvector<2xi32>>, vector<2x2xi32>
  vector.print %pair : vector<2x2xi32>
  return
}
