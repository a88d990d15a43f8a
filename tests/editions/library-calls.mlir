// RUN: mlir-opt %s -convert-linalg-to-llvm | FileCheck %s

// CHECK-DAG: llvm.func @linalg_fill_view3xsxf64_f64(!llvm<"{ double*, double*, i64, [2 x i64], [2 x i64] }*">, !llvm.double)
// CHECK-DAG: llvm.func @linalg_copy_viewsxsxvector2x4i8_viewsxsxvector2x4i8(!llvm<"{ [2 x <4 x i8>]*,
// CHECK-LABEL: llvm.func @calls(
func @calls(%a: memref<3x?xf64>, %x: f64, %v: memref<?x?xvector<2x4xi8>>) {
  // CHECK: llvm.alloca %{{.*}} x !llvm<"{ double*, double*, i64, [2 x i64], [2 x i64] }">
  // CHECK: llvm.call @linalg_fill_view3xsxf64_f64(%{{.*}}, %arg1)
  linalg.fill(%a, %x) : memref<3x?xf64>, f64
  // CHECK: %[[SIZE:.*]] = llvm.extractvalue %{{.*}}[3, 0]
  // CHECK-NEXT: llvm.insertvalue %[[SIZE]], %{{.*}}[3, 1]
  // CHECK: llvm.call @linalg_copy_viewsxsxvector2x4i8_viewsxsxvector2x4i8
  linalg.copy(%v, %v) {outputPermutation = affine_map<(i, j) -> (j, i)>} : memref<?x?xvector<2x4xi8>>, memref<?x?xvector<2x4xi8>>
  return
}
