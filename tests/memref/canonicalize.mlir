// RUN: terrace opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// CHECK-LABEL: @allocation
// CHECK: %[[M:.*]] = memref.alloc(%arg0) : memref<4x?xf32>
// CHECK-NEXT: %[[X:.*]] = memref.load %[[M]]
// CHECK-NEXT: return %[[X]], %arg0, %c2
func.func @allocation(%n: index) -> (f32, index, index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %m = memref.alloc(%c4, %n) : memref<?x?xf32>
  %x = memref.load %m[%n, %n] : memref<?x?xf32>
  %unread = memref.alloc() : memref<f32>
  memref.store %x, %unread[] : memref<f32>
  memref.dealloc %unread : memref<f32>
  memref.copy %m, %m : memref<?x?xf32> to memref<?x?xf32>
  %size = memref.dim %m, %c1 : memref<?x?xf32>
  %rank = memref.rank %m : memref<?x?xf32>
  return %x, %size, %rank : f32, index, index
}

// CHECK-LABEL: @scopes
// CHECK-NEXT: memref.alloca()
// CHECK-NEXT: "my.loop"
// CHECK-NEXT: memref.alloca_scope
// CHECK-NEXT: "my.use"
func.func @scopes() {
  memref.alloca_scope {
    "my.loop"() ({
      memref.alloca_scope {
        %m = memref.alloca() : memref<f32>
        "my.use"(%m) : (memref<f32>) -> ()
      }
      "my.yield"() : () -> ()
    }) : () -> ()
  }
  return
}

// CHECK-LABEL: @subview
// CHECK-NEXT: memref.subview %arg0[2, 0] [1, 3] [1, 1] : memref<4x8xf32> to memref<3xf32, strided<[1], offset: 16>>
// CHECK-NEXT: memref.cast
func.func @subview(%m: memref<4x8xf32>) -> memref<?xf32, strided<[1], offset: ?>> {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %whole = memref.subview %m[0, 0] [4, 8] [1, 1] : memref<4x8xf32> to memref<4x8xf32, strided<[8, 1]>>
  %any = memref.cast %whole : memref<4x8xf32, strided<[8, 1]>> to memref<?x?xf32>
  %row = memref.subview %any[%c2, 0] [1, %c3] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  return %row : memref<?xf32, strided<[1], offset: ?>>
}

// CHECK-LABEL: @rebuilt_from_metadata
// CHECK-NEXT: return %arg0
func.func @rebuilt_from_metadata(%m: memref<?xf32, strided<[2], offset: ?>>) -> memref<?xf32, strided<[2], offset: ?>> {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m
    : memref<?xf32, strided<[2], offset: ?>> -> memref<f32>, index, index, index
  %r = memref.reinterpret_cast %base to offset: [%offset], sizes: [%size], strides: [2]
    : memref<f32> to memref<?xf32, strided<[2], offset: ?>>
  return %r : memref<?xf32, strided<[2], offset: ?>>
}

// LLVM 22 returns %m, with its old stride.
// CHECK-LABEL: @new_stride_is_kept
// CHECK-NEXT: memref.reinterpret_cast
func.func @new_stride_is_kept(%m: memref<4xf32, strided<[?]>>, %stride: index) -> memref<4xf32, strided<[?]>> {
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [%stride]
    : memref<4xf32, strided<[?]>> to memref<4xf32, strided<[?]>>
  return %r : memref<4xf32, strided<[?]>>
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: memref.transpose %arg0 (d0, d1, d2) -> (d1, d2, d0)
// CHECK-NEXT: return
func.func @transposes(%m: memref<2x3x4xf32>) -> memref<3x4x2xf32, strided<[4, 1, 12]>> {
  %a = memref.transpose %m (i, j, k) -> (j, i, k) : memref<2x3x4xf32> to memref<3x2x4xf32, strided<[4, 12, 1]>>
  %b = memref.transpose %a (i, j, k) -> (i, k, j)
    : memref<3x2x4xf32, strided<[4, 12, 1]>> to memref<3x4x2xf32, strided<[4, 1, 12]>>
  return %b : memref<3x4x2xf32, strided<[4, 1, 12]>>
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: %[[A:.*]] = memref.collapse_shape %arg0 {{\[}}[0], [1, 2]]
// CHECK-NEXT: %[[B:.*]] = memref.expand_shape %arg0 {{\[}}[0], [1], [2, 3]] output_shape [%arg1, 3, 2, 2]
// CHECK-NEXT: return %[[A]], %[[B]], %arg0
func.func @reshapes(%m: memref<?x3x4xf32>, %n: index) -> (memref<?x12xf32>, memref<?x3x2x2xf32>, memref<?x3x4xf32>) {
  %half = memref.collapse_shape %m [[0, 1], [2]] : memref<?x3x4xf32> into memref<?x4xf32>
  %flat = memref.collapse_shape %half [[0, 1]] : memref<?x4xf32> into memref<?xf32>
  %a = memref.expand_shape %flat [[0, 1]] output_shape [%n, 12] : memref<?xf32> into memref<?x12xf32>
  %b = memref.expand_shape %flat [[0, 1, 2, 3]] output_shape [%n, 3, 2, 2] : memref<?xf32> into memref<?x3x2x2xf32>
  %c = memref.expand_shape %half [[0, 1], [2]] output_shape [%n, 3, 4] : memref<?x4xf32> into memref<?x3x4xf32>
  return %a, %b, %c : memref<?x12xf32>, memref<?x3x2x2xf32>, memref<?x3x4xf32>
}

// CHECK-LABEL: @size_of_reshape
// CHECK-NEXT: memref.load %arg1[%arg2]
// CHECK-NEXT: arith.index_cast
func.func @size_of_reshape(%m: memref<*xf32>, %shape: memref<?xi32>, %i: index) -> index {
  %r = memref.reshape %m(%shape) : (memref<*xf32>, memref<?xi32>) -> memref<*xf32>
  %size = memref.dim %r, %i : memref<*xf32>
  return %size : index
}

// LLVM 22 drops the first dimension rather than the last, and so gives 1x2x1.
// CHECK-LABEL: @right_dimension_is_dropped
// CHECK-NEXT: memref.subview {{.*}} to memref<1x1x2xf32,
!any3 = memref<1x?x2xf32, strided<[?, ?, ?], offset: ?>>
!any4 = memref<?x?x?x?xf32, strided<[?, ?, ?, ?], offset: ?>>
func.func @right_dimension_is_dropped(%m: !any4, %step: index) -> !any3 {
  %c1 = arith.constant 1 : index
  %r = memref.subview %m[0, 0, 0, 0] [1, %c1, 2, 1] [%c1, %step, %step, %step] : !any4 to !any3
  return %r : !any3
}
