// A header has the signs that the source gave its integers, though the import drops them.
// REQUIRES: clang-22
// RUN: terrace build --emit=shared %s -o libsigns.so && cat *.h | FileCheck %s
// CHECK: uint32_t *aligned;
// CHECK: uint8_t *aligned;
// CHECK: void _mlir_ciface_widen(memref_1d_ui32 *result, const memref_1d_ui8 *arg0, const memref_1d_i8 *arg1);

func.func public @widen(%a: tensor<4xui8>, %b: tensor<4xi8>) -> tensor<4xui32> {
  %0 = stablehlo.convert %a : (tensor<4xui8>) -> tensor<4xui32>
  return %0 : tensor<4xui32>
}
