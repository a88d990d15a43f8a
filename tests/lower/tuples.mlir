// RUN: terrace lower %s | FileCheck %s

// CHECK: define { i32, { double, {} } } @pass_on({ i32, { double, {} } } %0)
func.func @pass_on(%t: tuple<i32, tuple<f64, none>>) -> tuple<i32, tuple<f64, none>> {
  return %t : tuple<i32, tuple<f64, none>>
}
