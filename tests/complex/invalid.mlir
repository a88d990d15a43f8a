// RUN: terrace opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{must have two parts, but has 3}}
%0 = complex.constant [1.0, 2.0, 3.0] : complex<f64>

// -----

// expected-error @+1 {{must be a float or an integer}}
%0 = complex.constant ["one", 2.0] : complex<f64>

// -----

// expected-error @+1 {{must have the element type of 'complex<f32>'}}
%0 = complex.constant [1.0 : f32, 2.0] : complex<f32>

// -----

func.func @two_complex_types(%z: complex<f32>) {
  // expected-error @+1 {{exactly one of the operand and the result}}
  %0 = complex.bitcast %z : complex<f32> to complex<i32>
  return
}

// -----

func.func @widths(%z: complex<f32>) {
  // expected-error @+1 {{differ in width}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}

// -----

func.func @vector(%z: complex<f32>) {
  // expected-error @+1 {{is not an integer, a float or a complex number}}
  %0 = complex.bitcast %z : complex<f32> to vector<2xf32>
  return
}

// -----

func.func @integer_parts(%z: complex<i32>) {
  // expected-error @+1 {{a complex number of floats}}
  %0 = complex.neg %z : complex<i32>
  return
}

// -----

// expected-error @+1 {{must be floats, not 'i32'}}
func.func private @number() attributes {n = #complex.number<:i32 1.0, 2.0>}
