// RUN: mlir-opt %s --canonicalize | FileCheck %s

// A comment that stays.
// CHECK: no longer true
func.func @f(%x: i32, %m: memref<4xi32, affine_map<(i) -> (i * 2)>>) -> (i32, tensor<1x2xi8>) {
  %y = arith.muli %x, %x : i32 // CHECK: nor this
  %t = arith.constant dense<[[1, 2]]> : tensor<1x2xi8>
  return %y, %t : i32, tensor<1x2xi8>
}
