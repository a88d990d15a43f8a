// Multiplies two matrices, and prints the product.
//
//   terrace run examples/matmul.mlir

func.func @main() {
  %a = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %b = arith.constant dense<[[7.0, 8.0], [9.0, 10.0], [11.0, 12.0]]> : tensor<3x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<2x2xf32>
  %product = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x2xf32>) outs(%zeros : tensor<2x2xf32>) -> tensor<2x2xf32>

  %origin = arith.constant 0 : index
  %padding = arith.constant 0.0 : f32
  %rows = vector.transfer_read %product[%origin, %origin], %padding : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %rows : vector<2x2xf32>
  return
}
