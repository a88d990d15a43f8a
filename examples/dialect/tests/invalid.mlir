// RUN: dual opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a dual number is made of floats, not of 'i32'}}
func.func private @integers(!dual.number<i32>)

// -----

func.func @plain(%x: f64) {
  // expected-error @+1 {{operand #0 must be a dual number, but got 'f64'}}
  %sum = dual.add %x, %x : f64
  return
}

// -----

func.func @columns(%x: !dual.number<f64>, %table: tensor<4x3xf64>, %row: index) {
  // expected-error @+1 {{needs a table with two columns}}
  %new = dual.record %x in %table[%row] : !dual.number<f64>, tensor<4x3xf64>
  return
}

// -----

func.func @carried(%count: index, %x: f64) {
  // expected-error @+1 {{must end with a 'dual.next' of what it carries}}
  %last = dual.repeat %count (%x) : (f64) -> f64 {
  ^bb0(%i: index, %y: f64):
    dual.next
  }
  return
}
