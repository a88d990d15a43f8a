// RUN: terrace opt %s --lower-models --split-input-file --verify-diagnostics

func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{calls 'lapack_spotrf_ffi'}}
  %r = stablehlo.custom_call @lapack_spotrf_ffi(%a) {sdy.sharding_rule = #sdy.op_sharding_rule<([i])->([j]) {i=2, j=2}, custom>} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<?xf32>) {
  // expected-error @+1 {{static shape}}
  %r = stablehlo.add %a, %a : tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2xi32>) {
  // expected-error @+1 {{floats or complex numbers}}
  %r = stablehlo.sine %a : tensor<2xi32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{has 1 twice in its permutation}}
  %r = stablehlo.transpose %a, dims = [1, 1] : (tensor<2x3xf32>) -> tensor<3x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{has the range 1:3:1 in a dimension of size 2}}
  %r = stablehlo.slice %a [1:3] : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{contracting dimensions of different sizes}}
  %r = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{padding that is out of range}}
  %r = stablehlo.pad %a, %b, low = [0], high = [0], interior = [9223372036854775807] : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{where the shape must be []}}
  %r = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %i: tensor<1xi32>) {
  // expected-error @+1 {{has 7 in its indexed and batching dimensions}}
  %r = "stablehlo.gather"(%a, %i) <{slice_sizes = array<i64: 1>, dimension_numbers = #stablehlo.gather<offset_dims = [0], start_index_map = [7]>}> : (tensor<2xf32>, tensor<1xi32>) -> tensor<1xf32>
  return
}

// -----

func.func @f(%a: tensor<i1>) {
  // expected-error @+1 {{must have a region that gives (tensor<i1>)}}
  %r = stablehlo.while(%x = %a) : tensor<i1> cond { stablehlo.return } do { stablehlo.return %x : tensor<i1> }
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error @+1 {{has 1 in its dimension}}
  %r = tm_tensor.sort dimension(1) outs(%a : tensor<2xf32>) { ^bb0: tm_tensor.yield } -> tensor<2xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'missing', which is not a global}}
  %r = ml_program.global_load @missing : tensor<i64>
  return
}
