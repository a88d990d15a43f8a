// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{has no extent for loop 0}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i + j)>], iterator_types = ["parallel", "parallel"]}
      outs(%a : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{for an operand of rank 1}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      outs(%a : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%a : memref<4xf32>) {
  ^bb0(%x: f32):
    // expected-error @+1 {{asks for loop 1}}
    %j = linalg.index 1 : index
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%a : memref<4xf32>) {
  ^bb0(%x: f32):
    // expected-error @+1 {{has 0 values for 1 outputs}}
    linalg.yield
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>, %k: memref<2xf32>) {
  // expected-error @+1 {{runs over 5 elements in dimension 0 of operand #0, which has 4}}
  linalg.conv_1d ins(%a, %k : memref<4xf32>, memref<2xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %t: tensor<4xf32>) {
  // expected-error @+1 {{either tensors or memrefs}}
  linalg.copy ins(%t : tensor<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%t: tensor<4xf32>) {
  // expected-error @+1 {{has 0 results for 1 output tensors}}
  linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xi1>) {
  // expected-error @+1 {{cannot apply 'sub'}}
  linalg.sub ins(%a, %a : memref<4xi1>, memref<4xi1>) outs(%a : memref<4xi1>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %x: f64) {
  // expected-error @+1 {{needs a scalar of type 'f32'}}
  linalg.fill ins(%x : f64) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<1x4x1xf32>, %k: memref<1xf32>) {
  // expected-error @+1 {{needs 'strides' to be of type 'tensor<1xi64>'}}
  linalg.pooling_nwc_sum {strides = dense<1> : tensor<2xi64>} ins(%a, %k : memref<1x4x1xf32>, memref<1xf32>) outs(%a : memref<1x4x1xf32>)
  return
}

// -----

func.func @f(%a: memref<4x4xf32>) {
  // expected-error @+1 {{must index its first input}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, n)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{needs a loop to sum over}}
  linalg.contract indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>]
      ins(%a, %a : memref<4xf32>, memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{cannot apply 'arith.addf' to 1 elements}}
  linalg.map { arith.addf } ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4x2xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{without the dimensions [0]}}
  linalg.reduce { arith.addf } ins(%a : memref<4x2xf32>) outs(%b : memref<4xf32>) dimensions = [0]
  return
}

// -----

func.func @f(%a: memref<4x2xf32>) {
  // expected-error @+1 {{needs a permutation}}
  linalg.transpose ins(%a : memref<4x2xf32>) outs(%a : memref<4x2xf32>) permutation = [1, 1]
  return
}

// -----

func.func @f(%a: memref<4x2xf32>, %b: memref<4xf32>) {
  // expected-error @+1 {{names dimension 2}}
  linalg.broadcast ins(%b : memref<4xf32>) outs(%a : memref<4x2xf32>) dimensions = [2]
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{names dimension 1}}
  linalg.softmax dimension(1) ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<9xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{needs a 'padding_value'}}
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<9xf32> -> tensor<3x4xf32>
  return
}

// -----

func.func @f(%a: tensor<8xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{agrees with 'tensor<2x4xf32>'}}
  %r = linalg.unpack %b inner_dims_pos = [0] inner_tiles = [4] into %a : tensor<3x4xf32> -> tensor<8xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x2x1xf32>) {
  // expected-error @+1 {{needs a filter of 3x3}}
  %r = linalg.winograd_filter_transform fmr(F_2_3) ins(%a : tensor<1x2x2x1xf32>) outs(%a : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return
}
