// RUN: terrace opt %s --lower-vector-mask | FileCheck %s

// CHECK: %[[READ:.*]] = vector.transfer_read %arg0[%arg1], %arg2, %arg3
// CHECK-NEXT: arith.select %arg3, %[[READ]], %arg4
func.func @read(%m: memref<?xf32>, %i: index, %pad: f32, %mask: vector<4xi1>, %rest: vector<4xf32>) -> vector<4xf32> {
  %r = vector.mask %mask, %rest { vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return %r : vector<4xf32>
}
