// A kernel for C and NumPy to call: C += A B, for any sizes and strides.
//
//   terrace build --emit=shared -O2 examples/kernel/matmul.mlir -o libmatmul.so

!matrix = memref<?x?xf64, strided<[?, ?], offset: ?>>

func.func @matmul(%a: !matrix, %b: !matrix, %c: !matrix) attributes {llvm.emit_c_interface} {
  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)
  return
}
