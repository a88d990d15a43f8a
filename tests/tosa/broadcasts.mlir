// A dynamic size that turns out to be 1 is broadcast. The arrays pass through files, so their sizes stay unknown.

// RUN: terrace run %s -e make --output one.npy --output none.npy
// RUN: terrace run %s -e biases --input one.npy | FileCheck %s --check-prefix=BIAS
// RUN: terrace run %s -e empty --input one.npy --input none.npy | FileCheck %s --check-prefix=EMPTY

func.func @make() -> (tensor<1xf32>, tensor<0xf32>) {
  %one = arith.constant dense<100.0> : tensor<1xf32>
  %none = tensor.empty() : tensor<0xf32>
  return %one, %none : tensor<1xf32>, tensor<0xf32>
}

func.func private @print(%image: tensor<1x1x1x3xf32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %channels = vector.transfer_read %image[%c0, %c0, %c0, %c0], %pad : tensor<1x1x1x3xf32>, vector<3xf32>
  vector.print %channels : vector<3xf32>
  return
}

// BIAS-COUNT-3: ( 102, 104, 106 )
func.func @biases(%bias: tensor<?xf32>) {
  %x = arith.constant dense<2.0> : tensor<1x1x1x1xf32>
  %filters = arith.constant dense<[[[[1.0]]], [[[2.0]]], [[[3.0]]]]> : tensor<3x1x1x1xf32>
  %multiples = arith.constant dense<[[[[1.0, 2.0, 3.0]]]]> : tensor<1x1x1x3xf32>
  %zp = arith.constant dense<0.0> : tensor<1xf32>
  %0 = tosa.conv2d %x, %filters, %bias, %zp, %zp
    {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x1x1xf32>, tensor<3x1x1x1xf32>, tensor<?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x3xf32>
  call @print(%0) : (tensor<1x1x1x3xf32>) -> ()
  %1 = tosa.depthwise_conv2d %x, %multiples, %bias, %zp, %zp
    {acc_type = f32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x1x1x1xf32>, tensor<1x1x1x3xf32>, tensor<?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x3xf32>
  call @print(%1) : (tensor<1x1x1x3xf32>) -> ()
  %2 = tosa.transpose_conv2d %x, %filters, %bias, %zp, %zp
    {acc_type = f32, out_pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x1x1x1xf32>, tensor<3x1x1x1xf32>, tensor<?xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x1x1x3xf32>
  call @print(%2) : (tensor<1x1x1x3xf32>) -> ()
  return
}

// EMPTY-COUNT-2: {{^0$}}
func.func @empty(%one: tensor<?xf32>, %none: tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %0 = tosa.add %one, %none : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %1 = tensor.dim %0, %c0 : tensor<?xf32>
  vector.print %1 : index
  %2 = tosa.sub %none, %one : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %3 = tensor.dim %2, %c0 : tensor<?xf32>
  vector.print %3 : index
  return
}
