// The passes that change signatures give upstream's text.
// REQUIRES: mlir-opt-22

// DEFINE: %{passes} = --drop-equivalent-buffer-results
// DEFINE: %{compare} = mlir-opt-22 %s %{passes} -o %t && terrace opt %s %{passes} | diff %t -
// RUN: %{compare}
// REDEFINE: %{passes} = --buffer-results-to-out-params
// RUN: %{compare}
// REDEFINE: %{passes} = --buffer-results-to-out-params='hoist-static-allocs add-result-attr modify-public-functions'
// RUN: %{compare}
// REDEFINE: %{passes} = --llvm-request-c-wrappers --empty-tensor-to-alloc-tensor --strip-debuginfo --mlir-print-debuginfo
// RUN: %{compare}

func.func private @d(%a: memref<2xf32>, %i: i32) -> (memref<2xf32>, i32 {a.b}, memref<?xf32>) {
  %c = memref.cast %a : memref<2xf32> to memref<?xf32>
  return %a, %i, %c : memref<2xf32>, i32, memref<?xf32>
}
func.func @p(%a: memref<2xf32>) -> memref<2xf32> { return %a : memref<2xf32> }
func.func private @e() -> memref<2xf32>
func.func private @n() -> (memref<2xf32> {a.c}, i1, memref<3xf32, strided<[?], offset: ?>>) {
  %a = memref.alloc() : memref<2xf32>
  %b = memref.alloc() : memref<3xf32>
  %s = memref.cast %b : memref<3xf32> to memref<3xf32, strided<[?], offset: ?>>
  %t = arith.constant true
  return %a, %t, %s : memref<2xf32>, i1, memref<3xf32, strided<[?], offset: ?>>
}
func.func @m(%a: memref<2xf32>, %i: i32) -> (memref<2xf32>, memref<2xf32>, memref<2xf32>) {
  %1 = call @p(%a) : (memref<2xf32>) -> memref<2xf32>
  %2 = call @e() : () -> memref<2xf32>
  %3:3 = call @n() : () -> (memref<2xf32>, i1, memref<3xf32, strided<[?], offset: ?>>)
  return %1, %2, %3#0 : memref<2xf32>, memref<2xf32>, memref<2xf32>
}
func.func @q(%a: memref<2xf32>, %i: i32) -> f32 {
  %c0 = arith.constant 0 : index
  %t = tensor.empty() : tensor<2xf32>
  %x = tensor.extract %t[%c0] : tensor<2xf32>
  return %x : f32
}
