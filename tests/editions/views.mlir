// An edition-10 program prints the same when upgraded at once, and when first lowered by the frozen passes.
// RUN: terrace run %s | FileCheck %s
// RUN: terrace upgrade %s | terrace run --edition=22 | FileCheck %s
// RUN: mlir-opt %s -convert-linalg-to-loops -convert-linalg-to-llvm | terrace upgrade | terrace run --edition=22 | FileCheck %s

!row = type memref<?xi32, offset: ?, strides: [1]>
!grid = type memref<?x?xi32, offset: ?, strides: [?, 1]>
!cube = type memref<2x3x4xi32>

func @print_row(%row: !row) {
  %n = dim %row, 0 : !row
  vector.print %n : index
  return
}

// Element (i, j, k) is 100i + 10j + k.
func @cube() -> !cube {
  %m = alloc() : !cube
  linalg.indexed_generic {args_in = 0, args_out = 1, iterator_types = ["parallel", "parallel", "parallel"],
                          indexing_maps = [(i, j, k) -> (i, j, k)]} %m {
  ^bb0(%i: index, %j: index, %k: index, %old: i32):
    %n = affine.apply (d0, d1, d2) -> (100 * d0 + 10 * d1 + d2) (%i, %j, %k)
    %x = index_cast %n : index to i32
    linalg.yield %x : i32
  } : !cube
  return %m : !cube
}

func @main() {
  %c0 = constant 0 : index
  %c1 = constant 1 : index
  %c2 = constant 2 : index
  %c3 = constant 3 : index
  %c9 = constant 9 : index
  %m = call @cube() : () -> !cube

  // A rotation is not its own inverse: dimension 0 goes last, whatever the type says.
  %t = linalg.transpose %m (i, j, k) -> (k, i, j) : !cube
  %t0 = dim %t, 0 : !cube
  %t231 = load %t[%c2, %c3, %c1] : !cube
  // CHECK: 3
  // CHECK-NEXT: 123
  vector.print %t0 : index
  vector.print %t231 : i32

  // An index drops its dimension, and a range stops at the end of the source.
  %tail = linalg.range %c1:%c9:%c1 : !linalg.range
  %plane = linalg.slice %m[%c1, %tail, %tail] : !cube, index, !linalg.range, !linalg.range, !grid
  %columns = dim %plane, 1 : !grid
  %p12 = load %plane[%c1, %c2] : !grid
  // CHECK-NEXT: 3
  // CHECK-NEXT: 123
  vector.print %columns : index
  vector.print %p12 : i32

  // The stride of a column is not the 1 in its type.
  %all = linalg.range %c0:%c9:%c1 : !linalg.range
  %column = linalg.slice %plane[%all, %c0] : !grid, !linalg.range, index, !row
  %second = load %column[%c1] : !row
  %point = linalg.slice %column[%c1] : !row, index, memref<i32>
  %same = load %point[] : memref<i32>
  // CHECK-NEXT: 121
  // CHECK-NEXT: 121
  vector.print %second : i32
  vector.print %same : i32

  %row = linalg.slice %plane[%c0, %tail] : !grid, index, !linalg.range, !row
  // CHECK-NEXT: 2
  call @print_row(%row) : (!row) -> ()

  // A step scales the stride, and leaves the size alone.
  %odd = linalg.range %c1:%c9:%c2 : !linalg.range
  %sparse = linalg.slice %m[%c0, %c2, %odd] : !cube, index, index, !linalg.range, !row
  %count = dim %sparse, 0 : !row
  %s1 = load %sparse[%c1] : !row
  // CHECK-NEXT: 3
  // CHECK-NEXT: 23
  vector.print %count : index
  vector.print %s1 : i32

  %flat = linalg.reshape %m [affine_map<(i, j, k) -> (i, j)>, affine_map<(i, j, k) -> (k)>] : !cube into memref<6x4xi32>
  %split = linalg.reshape %flat [affine_map<(i, j, k) -> (i)>, affine_map<(i, j, k) -> (j, k)>] : memref<6x4xi32> into memref<6x2x2xi32>
  %r = load %split[%c3, %c1, %c0] : memref<6x2x2xi32>
  // CHECK-NEXT: 102
  vector.print %r : i32

  %part = subview %flat[%c1, %c1][][%c2, %c2] : memref<6x4xi32> to memref<2x2xi32, offset: ?, strides: [?, ?]>
  %q = load %part[%c1, %c1] : memref<2x2xi32, offset: ?, strides: [?, ?]>
  // CHECK-NEXT: 103
  vector.print %q : i32

  // to(k, i, j) = from(j, k, i)
  %to = alloc() : memref<3x4x2xi32>
  linalg.copy(%m, %to) {inputPermutation = (i, j, k) -> (j, k, i), outputPermutation = (i, j, k) -> (k, i, j)} : !cube, memref<3x4x2xi32>
  %copied = load %to[%c2, %c3, %c1] : memref<3x4x2xi32>
  // CHECK-NEXT: 123
  vector.print %copied : i32

  // The offset of a view counts elements.
  %bytes = alloc() {alignment = 64} : memref<64xi8>
  %whole = view %bytes[][] : memref<64xi8> to memref<16xi32>
  %window = view %bytes[%c2][%c2, %c3] : memref<64xi8> to !grid
  store %q, %window[%c1, %c1] : !grid
  %c6 = constant 6 : index
  %seen = load %whole[%c6] : memref<16xi32>
  // CHECK-NEXT: 103
  vector.print %seen : i32

  dealloc %bytes : memref<64xi8>
  dealloc %to : memref<3x4x2xi32>
  dealloc %m : !cube
  return
}
