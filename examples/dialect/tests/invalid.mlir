// RUN: dual opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a dual number is made of floats, not of 'i32'}}
func.func private @integers(!dual.number<i32>)

// -----

func.func @plain(%x: f64) {
  // expected-error @+1 {{operand #0 must be a dual number, but got 'f64'}}
  %sum = dual.add %x, %x : f64
  return
}
