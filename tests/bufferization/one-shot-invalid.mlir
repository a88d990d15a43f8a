// RUN: terrace opt %s --one-shot-bufferize=bufferize-function-boundaries --split-input-file --verify-diagnostics

func.func @elementwise(%t: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{cannot be bufferized}}
  %r = arith.addf %t, %t : tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

func.func @unrestricted(%m: memref<4xf32>) -> tensor<4xf32> {
  // expected-error @below {{'restrict'}}
  %r = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}

// -----

func.func @swap(%a: tensor<4xf32>, %b: tensor<4xf32>, %n: index, %step: index) {
  %r:2 = scf.for %i = %step to %n step %step iter_args(%x = %a, %y = %b) -> (tensor<4xf32>, tensor<4xf32>) {
    // expected-error @below {{allow-return-allocs-from-loops}}
    scf.yield %y, %x : tensor<4xf32>, tensor<4xf32>
  }
  return
}

// -----

func.func @destination_is_read(%a: tensor<f32>, %b: tensor<f32>) -> f32 {
  // expected-error @below {{cannot be reused}}
  %r = bufferization.materialize_in_destination %a in %b : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %old = tensor.extract %b[] : tensor<f32>
  return %old : f32
}
