// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK:       module {
// CHECK-LABEL: func.func @folds(
// CHECK-SAME:  ) -> (f64, f32, f16, i32, i32, i1, f32) {
// CHECK-NEXT:  %[[VAL_0:[^ ,]+]] = arith.constant -2.500000e+00 : f32
// CHECK-NEXT:  %[[VAL_1:[^ ,]+]] = arith.constant 1.4142135623730951 : f64
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = arith.constant -2.000000e+00 : f32
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = arith.constant -0.000000e+00 : f16
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = arith.constant 27 : i32
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = arith.constant 30 : i32
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = arith.constant true
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = math.log %[[VAL_0]] : f32
// CHECK-NEXT:  return %[[VAL_1]], %[[VAL_2]], %[[VAL_3]], %[[VAL_4]], %[[VAL_5]], %[[VAL_6]], %[[VAL_7]] : f64, f32, f16, i32, i32, i1, f32
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @folds() -> (f64, f32, f16, i32, i32, i1, f32) {
  %two = arith.constant 2.0 : f64
  %root = math.sqrt %two : f64
  %half = arith.constant -2.5 : f32
  %even = math.roundeven %half : f32
  %h = arith.constant -0.5 : f16
  %ceil = math.ceil %h : f16
  %three = arith.constant 3 : i32
  %power = math.ipowi %three, %three : i32
  %zeros = math.ctlz %three : i32
  %finite = math.isfinite %half : f32
  %undefined = math.log %half : f32
  return %root, %even, %ceil, %power, %zeros, %finite, %undefined : f64, f32, f16, i32, i32, i1, f32
}
