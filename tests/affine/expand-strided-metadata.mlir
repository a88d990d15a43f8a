// RUN: terrace opt %s --expand-strided-metadata --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @subview
func.func @subview(%m: memref<8x16xf32>, %i: index, %step: index) -> memref<4xf32, strided<[?], offset: ?>> {
  // CHECK: %[[OFFSET:.*]] = affine.apply affine_map<()[s0] -> (s0 * 16 + 2)>()[%arg1]
  // CHECK: memref.reinterpret_cast %base_buffer to offset: [%[[OFFSET]]], sizes: [4], strides: [%arg2]
  %r = memref.subview %m[%i, 2] [1, 4] [1, %step] : memref<8x16xf32> to memref<4xf32, strided<[?], offset: ?>>
  return %r : memref<4xf32, strided<[?], offset: ?>>
}

// CHECK-LABEL: @expand
func.func @expand(%m: memref<?xf32>, %n: index) -> memref<?x4xf32> {
  // CHECK: %[[ROWS:.*]] = affine.apply affine_map<()[s0] -> (s0 floordiv 4)>()[%sizes]
  // CHECK: sizes: [%[[ROWS]], 4], strides: [4, 1]
  %r = memref.expand_shape %m [[0, 1]] output_shape [%n, 4] : memref<?xf32> into memref<?x4xf32>
  return %r : memref<?x4xf32>
}

// LLVM 22 crashes on two dynamic sizes in one group.
// CHECK-LABEL: @expand_to_given_sizes
func.func @expand_to_given_sizes(%m: memref<?xf32>, %rows: index, %columns: index) -> memref<?x?xf32> {
  // CHECK: sizes: [%arg1, %arg2], strides: [%arg2, 1]
  %r = memref.expand_shape %m [[0, 1]] output_shape [%rows, %columns] : memref<?xf32> into memref<?x?xf32>
  return %r : memref<?x?xf32>
}

// CHECK-LABEL: @collapse
func.func @collapse(%m: memref<?x3x1xf32, strided<[?, ?, 7]>>) -> memref<?xf32, strided<[?]>> {
  // CHECK: %[[SIZE:.*]] = affine.apply affine_map<()[s0] -> (s0 * 3)>()[%sizes#0]
  // CHECK: sizes: [%[[SIZE]]], strides: [%strides#1]
  %r = memref.collapse_shape %m [[0, 1, 2]] : memref<?x3x1xf32, strided<[?, ?, 7]>> into memref<?xf32, strided<[?]>>
  return %r : memref<?xf32, strided<[?]>>
}

// CHECK-LABEL: @allocation
func.func @allocation(%n: index) -> (memref<f32>, index, index, index) {
  // CHECK: %[[BASE:.*]] = memref.reinterpret_cast %alloc to offset: [0], sizes: [], strides: []
  // CHECK: return %[[BASE]], %c0, %arg0, %arg0
  %m = memref.alloc(%n) : memref<2x?xf32>
  %aligned = memref.assume_alignment %m, 16 : memref<2x?xf32>
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %aligned : memref<2x?xf32> -> memref<f32>, index, index, index, index, index
  return %base, %offset, %sizes#1, %strides#0 : memref<f32>, index, index, index
}

// CHECK-LABEL: @pointer
func.func @pointer(%m: memref<8xf32>) -> index {
  // CHECK-NEXT: memref.extract_aligned_pointer_as_index %arg0
  %view = memref.subview %m[2] [4] [1] : memref<8xf32> to memref<4xf32, strided<[1], offset: 2>>
  %p = memref.extract_aligned_pointer_as_index %view : memref<4xf32, strided<[1], offset: 2>> -> index
  return %p : index
}

// A size that turns out to be an induction variable is a dimension. LLVM 22 leaves it a symbol, which is invalid.
// CHECK-LABEL: @varying_size
func.func @varying_size(%m: memref<16xf32>, %n: index) {
  affine.for %i = 0 to 16 {
    // CHECK: affine.apply affine_map<(d0) -> (d0 floordiv 2)>(%arg2)
    %view = memref.subview %m[0] [%i] [1] : memref<16xf32> to memref<?xf32, strided<[1]>>
    %pairs = memref.expand_shape %view [[0, 1]] output_shape [%n, 2] : memref<?xf32, strided<[1]>> into memref<?x2xf32>
    memref.copy %pairs, %pairs : memref<?x2xf32> to memref<?x2xf32>
  }
  return
}
