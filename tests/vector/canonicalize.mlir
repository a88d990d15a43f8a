// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @extract_past_transpose_and_insert
// CHECK-NEXT: return %arg0
func.func @extract_past_transpose_and_insert(%x: f32, %y: f32, %v: vector<2x3xf32>) -> f32 {
  %a = vector.insert %x, %v[0, 2] : f32 into vector<2x3xf32>
  %b = vector.insert %y, %a[1, 2] : f32 into vector<2x3xf32>
  %t = vector.transpose %b, [1, 0] : vector<2x3xf32> to vector<3x2xf32>
  %r = vector.extract %t[2, 0] : f32 from vector<3x2xf32>
  return %r : f32
}

// CHECK-LABEL: @constants
// CHECK-NEXT: arith.constant dense<[6, 9]>
func.func @constants() -> vector<2xi32> {
  %all = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi32>
  %nine = arith.constant 9 : i32
  %one = arith.constant 1 : index
  %m = vector.shape_cast %all : vector<6xi32> to vector<2x3xi32>
  %row = vector.extract %m[%one] : vector<3xi32> from vector<2x3xi32>
  %two = vector.shuffle %row, %row [2, 0] : vector<3xi32>, vector<3xi32>
  %r = vector.insert %nine, %two[1] : i32 into vector<2xi32>
  return %r : vector<2xi32>
}

// CHECK-LABEL: @every_element_inserted
// CHECK-NEXT: vector.from_elements %arg1, %arg0
func.func @every_element_inserted(%x: f32, %y: f32, %v: vector<2xf32>) -> vector<2xf32> {
  %a = vector.insert %x, %v[1] : f32 into vector<2xf32>
  %b = vector.insert %y, %a[0] : f32 into vector<2xf32>
  return %b : vector<2xf32>
}

// CHECK-LABEL: @known_masks
// CHECK-NEXT: vector.load
// CHECK-NEXT: return
func.func @known_masks(%m: memref<?xf32>, %i: index, %v: vector<4xf32>) -> vector<4xf32> {
  %many = arith.constant 9 : index
  %all = vector.create_mask %many : vector<4xi1>
  %none = vector.constant_mask [0] : vector<4xi1>
  %r = vector.maskedload %m[%i], %all, %v : memref<?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.maskedstore %m[%i], %none, %v : memref<?xf32>, vector<4xi1>, vector<4xf32>
  return %r : vector<4xf32>
}

// CHECK-LABEL: @read_after_write
// CHECK-NEXT: return %arg1
func.func @read_after_write(%t: tensor<8xf32>, %v: vector<4xf32>, %w: vector<4xf32>, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %a = vector.transfer_write %v, %t[%c0] {in_bounds = [true]} : vector<4xf32>, tensor<8xf32>
  %b = vector.transfer_write %w, %a[%c4] : vector<4xf32>, tensor<8xf32>
  %r = vector.transfer_read %b[%c0], %pad : tensor<8xf32>, vector<4xf32>
  return %r : vector<4xf32>
}

// Upstream drops the accumulator.
// CHECK-LABEL: @nothing_reduced
// CHECK-NEXT: arith.addf %arg1, %arg0
func.func @nothing_reduced(%v: vector<2xf32>, %acc: vector<2xf32>) -> vector<2xf32> {
  %r = vector.multi_reduction <add>, %v, %acc [] : vector<2xf32> to vector<2xf32>
  return %r : vector<2xf32>
}
