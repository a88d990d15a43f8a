// RUN: mlir-opt %s --arith-expand='include-bf16 include-f8e8m0 include-f4e2m1' \
// RUN:   | FileCheck %s --implicit-check-not='arith.{{extf.*(bf16|FN)|truncf|scaling|maximum|minui|ceildiv}}'

// CHECK-LABEL: @extrema
// CHECK: arith.cmpi ult
// CHECK: arith.cmpf ugt, %arg2, %arg3
// CHECK: arith.cmpf uno, %arg3, %arg3
// CHECK: arith.divsi
func.func @extrema(%a: i32, %b: i32, %x: f32, %y: f32) -> (i32, f32, i32) {
  %0 = arith.minui %a, %b : i32
  %1 = arith.maximumf %x, %y : f32
  %2 = arith.ceildivsi %a, %b : i32
  return %0, %1, %2 : i32, f32, i32
}

// CHECK-LABEL: @casts
// CHECK: arith.constant dense<32767> : vector<2xi32>
// CHECK: arith.divf
// CHECK: arith.bitcast %{{.*}} : i4 to f4E2M1FN
// CHECK: arith.mulf
func.func @casts(%v: vector<2xf32>, %x: f32) -> (vector<2xbf16>, f32) {
  %0 = arith.truncf %v : vector<2xf32> to vector<2xbf16>
  %1 = arith.scaling_truncf %x, %x : f32, f32 to f4E2M1FN
  %2 = arith.scaling_extf %1, %x : f4E2M1FN, f32 to f32
  return %0, %2 : vector<2xbf16>, f32
}
