// RUN: terrace opt %s --convert-func-to-llvm=use-bare-ptr-memref-call-conv=1 | FileCheck %s

// CHECK-LABEL: llvm.func @fixed(%{{.*}}: !llvm.ptr) -> !llvm.ptr
// CHECK: llvm.return %{{.*}} : !llvm.ptr
func.func @fixed(%buffer: memref<4xf32>) -> memref<4xf32> {
  return %buffer : memref<4xf32>
}

// One pointer cannot stand for these, so they stay whole.
// CHECK-LABEL: func.func @unranked
// CHECK-NEXT: {{^ *}}return %arg0 : memref<*xf32>
func.func @unranked(%buffer: memref<*xf32>) -> memref<*xf32> {
  return %buffer : memref<*xf32>
}

// CHECK-LABEL: func.func @dynamic
// CHECK-NEXT: {{^ *}}return %arg0 : memref<?xf32>
func.func @dynamic(%buffer: memref<?xf32>) -> memref<?xf32> {
  return %buffer : memref<?xf32>
}
