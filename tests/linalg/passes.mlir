// RUN: mlir-opt %s --convert-linalg-to-loops | FileCheck %s --check-prefix=LOOPS
// RUN: mlir-opt %s --convert-linalg-to-parallel-loops | FileCheck %s --check-prefix=PARALLEL
// RUN: mlir-opt %s --convert-linalg-to-affine-loops | FileCheck %s --check-prefix=AFFINE
// RUN: mlir-opt %s --linalg-generalize-named-ops --mlir-print-local-scope | FileCheck %s --check-prefix=GENERIC
// RUN: mlir-opt %s --convert-linalg-to-std | FileCheck %s --check-prefix=CALL
// RUN: mlir-opt %s --convert-elementwise-to-linalg | FileCheck %s --check-prefix=MAP

// LOOPS: #[[WINDOW:.*]] = affine_map<(d0, d1) -> (d0 * 2 + d1)>
// LOOPS: %dim = memref.dim %arg2, %c1
// LOOPS-COUNT-4: scf.for
// LOOPS-NEXT: affine.apply #[[WINDOW]]
// LOOPS-COUNT-2: memref.load
// LOOPS-NEXT: arith.maximumf
// LOOPS-NEXT: memref.store
// PARALLEL: scf.parallel ({{.*}}) = (%c0, %c0, %c0) to (%c1, %dim, %c3)
// PARALLEL-NEXT: scf.for {{.*}} to %c2
// AFFINE: affine.for {{.*}} = 0 to %dim {
// AFFINE: affine.store
// GENERIC: (d0, d1 * 2 + d3, d2)>, {{.*}} iterator_types = ["parallel", "parallel", "parallel", "reduction"]
// CALL: call @linalg_pooling_nwc_max_view1xsx3xf32_view2xf32_view1xsx3xf32(%cast, %cast_0, %cast_1)
// CALL: func.func private @linalg_pooling_nwc_max{{.*}} attributes {llvm.emit_c_interface}
func.func @pool(%image: memref<1x?x3xf32>, %window: memref<2xf32>, %out: memref<1x?x3xf32>) {
  linalg.pooling_nwc_max {strides = dense<2> : tensor<1xi64>}
      ins(%image, %window : memref<1x?x3xf32>, memref<2xf32>) outs(%out : memref<1x?x3xf32>)
  return
}

// MAP-LABEL: @compare
// MAP: %[[OUT:.*]] = tensor.empty(%dim) : tensor<?xi1>
// MAP-NEXT: linalg.generic {{.*}} outs(%[[OUT]] :
// MAP: arith.cmpf olt, %in, %in_0 : f32
func.func @compare(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xi1> {
  %r = arith.cmpf olt, %a, %b : tensor<?xf32>
  return %r : tensor<?xi1>
}
