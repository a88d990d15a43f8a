// RUN: terrace opt %s --split-input-file --verify-diagnostics --lower-tosa

func.func @custom(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error@+1 {{'f' of 'd' is a routine that Terrace does not have}}
  %0 = tosa.custom %x {operator_name = "f", domain_name = "d", implementation_attrs = ""} : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

func.func @unranked(%x: tensor<*xf32>) -> tensor<*xf32> {
  // expected-error@+1 {{a tensor has no rank}}
  %0 = tosa.exp %x : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @wrong_element(%x: tensor<4xi32>) -> tensor<4xi32> {
  // expected-error@+1 {{it is not defined on 'i32'}}
  %0 = tosa.tanh %x : (tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

func.func @dynamic_shape(%x: tensor<?xf32>) {
  // expected-error@+1 {{has no value that is known when the program is compiled}}
  %0 = tosa.dim %x {axis = 0 : i32} : (tensor<?xf32>) -> !tosa.shape<1>
  return
}

// -----

func.func @no_broadcast(%x: tensor<4xf32>, %y: tensor<3xf32>) {
  // expected-error@+1 {{has operands whose dimension 0 cannot be broadcast}}
  %0 = tosa.add %x, %y : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @quoted_mode(%x: tensor<4xf32>) {
  // expected-warning@+1 {{'nan_mode' is ignored, since its value is a string}}
  %0 = tosa.maximum %x, %x {nan_mode = "IGNORE"} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}
