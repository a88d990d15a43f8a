// RUN: dual opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @square(
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0 : f32
// CHECK-NEXT: return %[[SQUARE]], %arg1
func.func @square(%x: f32, %dx: f32) -> (f32, f32) {
  %number = dual.make %x, %dx : f32
  %square = dual.mul %number, %number : !dual.number<f32>
  %value = dual.value %square : !dual.number<f32>
  %slope = dual.slope %number : !dual.number<f32>
  return %value, %slope : f32, f32
}
