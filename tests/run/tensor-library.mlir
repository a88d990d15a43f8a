// REQUIRES: clang-22, valgrind
// A module that marks no function gets an entry for each public one. C checks what the header says of their tensors.
// RUN: rm -rf %t && mkdir %t
// DEFINE: %{level} = -O0
// DEFINE: %{call} = %build-for-valgrind %{level} --emit=shared %s -o %t/libmodel.so \
// DEFINE:   && clang-22 -Wall -Werror -I %t %S/Inputs/call-tensors.c %t/libmodel.so -o %t/call \
// DEFINE:   && valgrind -q --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=all %t/call
// RUN: %{call}
// REDEFINE: %{level} = -O3
// RUN: %{call}
// RUN: FileCheck %s --implicit-check-not=helper < %t/libmodel.h
// RUN: nm -D %t/libmodel.so | not grep helper

// The caller has a `main` of its own.
// CHECK: arg0 is only read. It may have any strides.
// CHECK-NEXT: The caller must free() result->allocated.
// CHECK-NEXT: void _mlir_ciface_main(memref_1d_f32 *result, const memref_1d_f32 *arg0);
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> attributes {no_inline} {
  %sum = call @helper(%x) : (tensor<4xf32>) -> tensor<4xf32>
  return %sum : tensor<4xf32>
}

func.func private @helper(%x: tensor<4xf32>) -> tensor<4xf32> {
  %sum = linalg.add ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %sum : tensor<4xf32>
}

func.func @constant() -> tensor<4xf32> {
  %constant = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  return %constant : tensor<4xf32>
}

func.func @argument(%x: tensor<?xf32>) -> tensor<?xf32> {
  return %x : tensor<?xf32>
}

// CHECK: The caller must free() results->result0.allocated.
// CHECK: The caller must free() results->result4.allocated.
// CHECK-NEXT: void _mlir_ciface_shared(shared_results *results, const memref_1d_f32 *arg0);
func.func @shared(%x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2x2xf32>, tensor<2xf32>) {
  %new = arith.addf %x, %x : tensor<4xf32>
  %slice = tensor.extract_slice %new[1] [2] [2] : tensor<4xf32> to tensor<2xf32>
  %square = tensor.expand_shape %new [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  %view = tensor.extract_slice %x[2] [2] [1] : tensor<4xf32> to tensor<2xf32>
  return %new, %new, %slice, %square, %view : tensor<4xf32>, tensor<4xf32>, tensor<2xf32>, tensor<2x2xf32>, tensor<2xf32>
}

func.func @either(%is_new: i1, %x: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %new = arith.addf %x, %x : tensor<4xf32>
  %chosen = arith.select %is_new, %new, %x : tensor<4xf32>
  return %chosen, %new : tensor<4xf32>, tensor<4xf32>
}

// CHECK: arg0 may be overwritten
// CHECK: _mlir_ciface_overwriting
func.func @overwriting(%x: tensor<4xf32> {bufferization.writable = true}) -> tensor<4xf32> {
  %sum = linalg.add ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
  return %sum : tensor<4xf32>
}

// CHECK: The caller must free() the `allocated` in result->descriptor.
// CHECK-NEXT: The caller must then free() result->descriptor.
func.func @unranked(%x: tensor<4xf32>) -> tensor<*xf32> {
  %any = tensor.cast %x : tensor<4xf32> to tensor<*xf32>
  return %any : tensor<*xf32>
}
