// RUN: dual opt %s --lower-dual | FileCheck %s --implicit-check-not=dual
// RUN: dual lower %s | FileCheck %s --check-prefix=LLVM

// CHECK: func.func private @next(vector<2xf64>) -> vector<2xf64>
func.func private @next(!dual.number<f64>) -> !dual.number<f64>

// CHECK-LABEL: func.func @sum(%arg0: vector<2xf64>, %arg1: vector<2xf64>) -> vector<2xf64>
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %arg0, %arg1 : vector<2xf64>
// CHECK-NEXT: call @next(%[[SUM]]) : (vector<2xf64>) -> vector<2xf64>
// LLVM: fadd <2 x double> %0, %1
func.func @sum(%a: !dual.number<f64>, %b: !dual.number<f64>) -> !dual.number<f64> {
  %sum = dual.add %a, %b : !dual.number<f64>
  %next = call @next(%sum) : (!dual.number<f64>) -> !dual.number<f64>
  return %next : !dual.number<f64>
}
