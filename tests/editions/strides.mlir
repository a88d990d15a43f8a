// The frozen lowering gives an `alloc` row-major strides.
// RUN: mlir-opt %s -convert-std-to-llvm | FileCheck %s

// CHECK: %[[ROWS:[0-9]+]] = llvm.mlir.constant(3 : index)
// CHECK: %[[COLUMNS:[0-9]+]] = llvm.mlir.constant(5 : index)
// CHECK: llvm.insertvalue %{{.*}}[2]
// CHECK-NEXT: %[[ONE:[0-9]+]] = llvm.mlir.constant(1 : index)
// CHECK-NEXT: %[[ROW:[0-9]+]] = llvm.mul %[[ONE]], %[[COLUMNS]]
// CHECK-NEXT: %[[PLANE:[0-9]+]] = llvm.mul %[[ROW]], %[[ROWS]]
// CHECK: llvm.insertvalue %[[PLANE]], %{{.*}}[4, 0]
// CHECK: llvm.insertvalue %[[ROW]], %{{.*}}[4, 1]
func @cube() {
  %a = alloc() : memref<2x3x5xf32>
  return
}
