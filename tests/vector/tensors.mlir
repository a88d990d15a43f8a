// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @read_of_cast
// CHECK: vector.transfer_read %arg0[%c0], %arg1 {in_bounds = [true]} : tensor<4xf32>
func.func @read_of_cast(%t: tensor<4xf32>, %pad: f32) -> vector<4xf32> {
  %c0 = arith.constant 0 : index
  %vague = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %v = vector.transfer_read %vague[%c0], %pad : tensor<?xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @write_into_slice
// CHECK: %[[SLICE:.*]] = tensor.extract_slice %arg2[8] [%arg3] [1]
// CHECK-NEXT: vector.transfer_write %arg0, %[[SLICE]][%c0] :
func.func @write_into_slice(%v: vector<4xf32>, %scratch: tensor<4xf32>, %all: tensor<64xf32>, %n: index) -> tensor<64xf32> {
  %c0 = arith.constant 0 : index
  %full = vector.transfer_write %v, %scratch[%c0] : vector<4xf32>, tensor<4xf32>
  %part = tensor.extract_slice %full[0] [%n] [1] : tensor<4xf32> to tensor<?xf32>
  %r = tensor.insert_slice %part into %all[8] [%n] [1] : tensor<?xf32> into tensor<64xf32>
  return %r : tensor<64xf32>
}
