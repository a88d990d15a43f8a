// RUN: terrace opt %s --convert-math-to-libm | FileCheck %s

// CHECK: func.func private @erf(f64) -> f64 attributes {llvm.readnone}
// CHECK: func.func private @powf(f32, f32) -> f32
// CHECK-COUNT-2: arith.extf %arg0 : f16 to f32
// CHECK-NEXT: call @powf
// CHECK-NEXT: arith.truncf
// CHECK-COUNT-2: call @erf
// CHECK: math.sin %arg2 : f80
func.func @calls(%h: f16, %v: vector<2xf64>, %long: f80) -> (f16, vector<2xf64>, f80) {
  %0 = math.powf %h, %h : f16
  %1 = math.erf %v : vector<2xf64>
  %2 = math.sin %long : f80
  return %0, %1, %2 : f16, vector<2xf64>, f80
}
