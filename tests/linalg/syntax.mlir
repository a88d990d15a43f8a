// RUN: mlir-opt %s | FileCheck %s
// RUN: mlir-opt %s --mlir-print-op-generic | mlir-opt | FileCheck %s

#transposed = affine_map<(m, n, k) -> (k, m)>
#rhs = affine_map<(m, n, k) -> (k, n)>
#out = affine_map<(m, n, k) -> (m, n)>

// CHECK-LABEL: @named
func.func @named(%m: memref<4x4xf32>, %x: f32) {
  // CHECK-NEXT: linalg.fill {tag} ins(%arg1 : f32) outs(%arg0 : memref<4x4xf32>)
  linalg.fill ins(%x : f32) outs(%m : memref<4x4xf32>) {tag}
  // CHECK-NEXT: linalg.matmul ins(
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, #rhs, #out]
      ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  // CHECK-NEXT: linalg.matmul indexing_maps = [#map, #map1, #map2] {cast = #linalg.type_fn<cast_unsigned>} ins(
  linalg.matmul indexing_maps = [#transposed, #rhs, #out] {cast = #linalg.type_fn<cast_unsigned>}
      ins(%m, %m : memref<4x4xf32>, memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  // CHECK-NEXT: linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(
  linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(%m : memref<4x4xf32>) outs(%m : memref<4x4xf32>)
  return
}

// CHECK-LABEL: @short_forms
func.func @short_forms(%t: tensor<4xi32>, %s: tensor<i32>) {
  // CHECK-NEXT: %mapped = linalg.map { arith.addi {overflowFlags = #arith.overflow<none>} } ins(
  %0 = linalg.map { arith.addi } ins(%t, %t : tensor<4xi32>, tensor<4xi32>) outs(%t : tensor<4xi32>)
  // CHECK-NEXT: %reduced = linalg.reduce { arith.maxsi } ins({{.*}} dimensions = [0]
  %1 = linalg.reduce ins(%t : tensor<4xi32>) outs(%s : tensor<i32>) dimensions = [0] (%x: i32, %best: i32) {
    %next = arith.maxsi %best, %x : i32
    linalg.yield %next : i32
  }
  // The short form would swap these operands.
  // CHECK-NEXT: linalg.reduce ins(
  // CHECK-NEXT: (%in: i32, %init: i32) {
  %2 = linalg.reduce ins(%t : tensor<4xi32>) outs(%s : tensor<i32>) dimensions = [0] (%x: i32, %rest: i32) {
    %next = arith.subi %x, %rest : i32
    linalg.yield %next : i32
  }
  return
}

// CHECK-LABEL: @generic
func.func @generic(%t: tensor<4xindex>) {
  // CHECK-NEXT: linalg.generic {doc = "iota", indexing_maps = [#map3], iterator_types = ["parallel"], library_call = "iota"} outs(%arg0 : tensor<4xindex>) attrs = {tag} {
  // CHECK-NEXT: ^bb0(%out: index):
  %0 = linalg.generic {tag, doc = "iota", library_call = "iota", iterator_types = ["parallel"],
                       indexing_maps = [affine_map<(i) -> (i)>]} outs(%t : tensor<4xindex>) {
  ^bb0(%old: index):
    %i = linalg.index 0 : index
    linalg.yield %i : index
  } -> tensor<4xindex>
  return
}
