// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s
// RUN: terrace opt %s --convert-vector-to-scf=full-unroll | terrace run - | FileCheck %s

memref.global "private" @numbers : memref<2x1x2xi32> = dense<[[[1, 2]], [[3, 4]]]>

// Rows that are out of bounds hold padding, and not what the insertion replaces.
// CHECK: ( ( ( 3, 4 ), ( -1, -1 ) ), ( ( 9, 9 ), ( 9, 9 ) ) )
func.func @read_into_insertion(%m: memref<2x1x2xi32>, %zero: index, %one: index, %pad: i32) {
  %nines = arith.constant dense<9> : vector<2x2x2xi32>
  %v = vector.transfer_read %m[%one, %zero, %zero], %pad : memref<2x1x2xi32>, vector<2x2xi32>
  %w = vector.insert %v, %nines[0] : vector<2x2xi32> into vector<2x2x2xi32>
  vector.print %w : vector<2x2x2xi32>
  return
}

// A mask is in the order of the memref's dimensions.
// CHECK-NEXT: ( ( 1, 3 ), ( -1, 4 ) )
func.func @mask_of_transposed_read(%m: memref<2x1x2xi32>, %zero: index, %pad: i32) {
  %mask = arith.constant dense<[[true, false], [true, true]]> : vector<2x2xi1>
  %v = vector.transfer_read %m[%zero, %zero, %zero], %pad, %mask {permutation_map = affine_map<(i, j, k) -> (k, i)>}
      : memref<2x1x2xi32>, vector<2x2xi32>
  vector.print %v : vector<2x2xi32>
  return
}

func.func @main() {
  %m = memref.get_global @numbers : memref<2x1x2xi32>
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %pad = arith.constant -1 : i32
  call @read_into_insertion(%m, %zero, %one, %pad) : (memref<2x1x2xi32>, index, index, i32) -> ()
  call @mask_of_transposed_read(%m, %zero, %pad) : (memref<2x1x2xi32>, index, i32) -> ()
  return
}
