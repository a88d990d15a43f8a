// RUN: dual run %s | FileCheck %s
// RUN: dual run -O1 %s | FileCheck %s

// x to the power of n, and its derivative.
func.func @power(%x: f64, %n: index) -> (f64, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %variable = dual.make %x, %one : f64
  %unit = dual.make %one, %zero : f64
  %power = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %unit) -> !dual.number<f64> {
    %next = dual.mul %so_far, %variable : !dual.number<f64>
    scf.yield %next : !dual.number<f64>
  }
  %value = dual.value %power : !dual.number<f64>
  %slope = dual.slope %power : !dual.number<f64>
  return %value, %slope : f64, f64
}

func.func @main() {
  %x = arith.constant 2.0 : f64
  %n = arith.constant 10 : index
  %value, %slope = call @power(%x, %n) : (f64, index) -> (f64, f64)
  // CHECK: 1024
  vector.print %value : f64
  // CHECK-NEXT: 5120
  vector.print %slope : f64
  return
}
