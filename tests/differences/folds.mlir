// Folds that LLVM 22 gets wrong.
// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @flags
// CHECK-DAG: arith.addi %arg0, %c-7_i8 : i8
// CHECK-DAG: arith.muli %arg0, %c-128_i8 overflow<nuw> : i8
// CHECK-DAG: arith.trunci %arg1 : i32 to i8
// CHECK-DAG: arith.trunci %{{[0-9]+}} : i32 to i16
func.func @flags(%x: i8, %y: i32) -> (i8, i8, i8, i16) {
  %two = arith.constant 2 : i8
  %three = arith.constant 3 : i8
  %ten = arith.constant 10 : i8
  %big = arith.constant 64 : i8
  %half = arith.constant 16 : i32
  %0 = arith.addi %x, %three overflow<nuw> : i8
  %1 = arith.subi %0, %ten overflow<nuw> : i8
  %2 = arith.muli %x, %big overflow<nsw, nuw> : i8
  %3 = arith.muli %2, %two overflow<nsw, nuw> : i8
  %4 = arith.trunci %y : i32 to i16
  %5 = arith.trunci %4 overflow<nuw> : i16 to i8
  %6 = arith.shrsi %y, %half : i32
  %7 = arith.trunci %6 overflow<nsw> : i32 to i16
  return %1, %3, %5, %7 : i8, i8, i8, i16
}

// CHECK-LABEL: @overflows_32_bits
// CHECK: index.ceildivs
func.func @overflows_32_bits() -> index {
  %least = index.constant -2147483648
  %minus_one = index.constant -1
  %0 = index.ceildivs %least, %minus_one
  return %0 : index
}

// CHECK-LABEL: @no_reduced_dimension
// CHECK: %[[SUM:.*]] = {{.*}}%arg1
// CHECK: return %[[SUM]]
func.func @no_reduced_dimension(%v: vector<4xf32>, %acc: vector<4xf32>) -> vector<4xf32> {
  %0 = vector.multi_reduction <add>, %v, %acc [] : vector<4xf32> to vector<4xf32>
  return %0 : vector<4xf32>
}

// CHECK-LABEL: @masked_unit_reduction
// CHECK: %[[KEPT:.*]] = {{arith.select .*, %arg1 :|vector.mask}}
// CHECK: return %[[KEPT]]
func.func @masked_unit_reduction(%v: vector<4x1xf32>, %acc: vector<4xf32>, %mask: vector<4x1xi1>) -> vector<4xf32> {
  %0 = vector.mask %mask {
    vector.multi_reduction <add>, %v, %acc [1] : vector<4x1xf32> to vector<4xf32>
  } : vector<4x1xi1> -> vector<4xf32>
  return %0 : vector<4xf32>
}

// CHECK-LABEL: @one_element
// CHECK: {{vector.mask|vector.extract}} %arg1
// CHECK: vector.reduction <add>, %arg2
func.func @one_element(%v: vector<1xf32>, %mask: vector<1xi1>, %scalable: vector<[1]xf32>) -> (f32, f32) {
  %0 = vector.mask %mask { vector.reduction <add>, %v : vector<1xf32> into f32 } : vector<1xi1> -> f32
  %1 = vector.reduction <add>, %scalable : vector<[1]xf32> into f32
  return %0, %1 : f32, f32
}

// CHECK-LABEL: @scalable_transfer
// CHECK-NOT: in_bounds
// CHECK: return
func.func @scalable_transfer(%m: memref<4xf32>, %pad: f32) -> vector<[4]xf32> {
  %zero = arith.constant 0 : index
  %0 = vector.transfer_read %m[%zero], %pad : memref<4xf32>, vector<[4]xf32>
  return %0 : vector<[4]xf32>
}

// CHECK-LABEL: @row_stays_a_row
// CHECK: tensor.extract_slice %arg0[0, 0, 0] [1, 4, 1] [1, 1, 1] : tensor<8x8x8xf32> to tensor<1x4xf32>
// CHECK: tensor.extract_slice %arg0[0, 0, 0] [1, 4, 1] [1, 1, 1] : tensor<8x8x8xf32> to tensor<4x1xf32>
func.func @row_stays_a_row(%t: tensor<8x8x8xf32>) -> (tensor<?x4xf32>, tensor<4x?xf32>) {
  %one = arith.constant 1 : index
  %0 = tensor.extract_slice %t[0, 0, 0] [%one, 4, 1] [1, 1, 1] : tensor<8x8x8xf32> to tensor<?x4xf32>
  %1 = tensor.extract_slice %t[0, 0, 0] [1, 4, %one] [1, 1, 1] : tensor<8x8x8xf32> to tensor<4x?xf32>
  return %0, %1 : tensor<?x4xf32>, tensor<4x?xf32>
}

// CHECK-LABEL: @shifting_pad
// CHECK: tensor.pad
func.func @shifting_pad(%t: tensor<4xf32>, %pad: f32) -> tensor<4xf32> {
  %0 = tensor.pad %t low[1] high[-1] {
  ^bb0(%i: index):
    tensor.yield %pad : f32
  } : tensor<4xf32> to tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @load_in_generate
// CHECK: memref.load
// CHECK: memref.store
func.func @load_in_generate(%m: memref<4xf32>, %j: index, %x: f32) -> f32 {
  %t = tensor.generate {
  ^bb0(%i: index):
    %old = memref.load %m[%i] : memref<4xf32>
    tensor.yield %old : f32
  } : tensor<4xf32>
  memref.store %x, %m[%j] : memref<4xf32>
  %0 = tensor.extract %t[%j] : tensor<4xf32>
  return %0 : f32
}

// CHECK-LABEL: @slice_of_untiled_dimension
// CHECK: %[[WHOLE:.*]] = linalg.unpack
// CHECK: tensor.extract_slice %[[WHOLE]]
func.func @slice_of_untiled_dimension(%t: tensor<6x2x4xf32>, %into: tensor<6x8xf32>) -> tensor<3x8xf32> {
  %0 = linalg.unpack %t inner_dims_pos = [1] inner_tiles = [4] into %into : tensor<6x2x4xf32> -> tensor<6x8xf32>
  %1 = tensor.extract_slice %0[0, 0] [3, 8] [1, 1] : tensor<6x8xf32> to tensor<3x8xf32>
  return %1 : tensor<3x8xf32>
}

// CHECK-LABEL: @contradicting_casts
// CHECK: memref.cast %{{.*}} : memref<*xf32> to memref<?xf32>
// CHECK: memref.copy %{{.*}} : memref<?x?xf32> to memref<2x5xf32>
func.func @contradicting_casts(%m: memref<2x3xf32>, %wide: memref<2x5xf32>) -> memref<?xf32> {
  %unranked = memref.cast %m : memref<2x3xf32> to memref<*xf32>
  %flat = memref.cast %unranked : memref<*xf32> to memref<?xf32>
  %vague = memref.cast %m : memref<2x3xf32> to memref<?x?xf32>
  memref.copy %vague, %wide : memref<?x?xf32> to memref<2x5xf32>
  return %flat : memref<?xf32>
}
