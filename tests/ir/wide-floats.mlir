// A literal of `f80` or `f128` means all its digits, so what is printed reads back the same.
// RUN: terrace opt %s --canonicalize | terrace opt --canonicalize | FileCheck %s

// CHECK-LABEL: @bits
// CHECK-DAG: arith.constant 302153978578547713559757 : i80
// CHECK-DAG: arith.constant 85047745624057062624278117674093484442 : i128
func.func @bits() -> (i80, i128) {
  %long = arith.constant 0.1 : f80
  %quad = arith.constant 0.1 : f128
  %0 = arith.bitcast %long : f80 to i80
  %1 = arith.bitcast %quad : f128 to i128
  return %0, %1 : i80, i128
}

// CHECK-LABEL: @third
// CHECK-NEXT: arith.constant dense<0.333333333333333333333333333333333317> : vector<2xf128>
func.func @third() -> vector<2xf128> {
  %one = arith.constant dense<1.0> : vector<2xf128>
  %three = arith.constant dense<3.0> : vector<2xf128>
  %third = arith.divf %one, %three : vector<2xf128>
  return %third : vector<2xf128>
}
