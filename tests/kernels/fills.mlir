// RUN: terrace opt %s --forward-fills | FileCheck %s

!m = tensor<64x64xf32>

// Each product starts from a fill of its own, and not from a copy.
// CHECK-LABEL: @shared
// CHECK: %[[FIRST:.*]] = linalg.fill
// CHECK-NEXT: linalg.matmul {{.*}} outs(%[[FIRST]] :
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: %[[SECOND:.*]] = linalg.fill
// CHECK-NEXT: linalg.matmul {{.*}} outs(%[[SECOND]] :
func.func @shared(%a: !m, %zero: f32) -> !m {
  %empty = tensor.empty() : !m
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : !m) -> !m
  %square = linalg.matmul ins(%a, %a : !m, !m) outs(%zeros : !m) -> !m
  %cube = linalg.matmul ins(%square, %a : !m, !m) outs(%zeros : !m) -> !m
  return %cube : !m
}

// CHECK-LABEL: @repeated
// CHECK-NOT: linalg.broadcast
// CHECK-NOT: dense
// CHECK: linalg.generic {{.*}} ins(%arg0, %arg1 : tensor<64x64xf32>, tensor<64xf32>)
// CHECK: linalg.generic {{.*}} : tensor<64x64xf32>, f32)
func.func @repeated(%a: !m, %bias: tensor<64xf32>) -> !m {
  %empty = tensor.empty() : !m
  %zeros = arith.constant dense<0.0> : !m
  %biases = linalg.broadcast ins(%bias : tensor<64xf32>) outs(%empty : !m) dimensions = [0]
  %sum = linalg.add ins(%a, %biases : !m, !m) outs(%empty : !m) -> !m
  %positive = linalg.max ins(%sum, %zeros : !m, !m) outs(%empty : !m) -> !m
  return %positive : !m
}
