// RUN: terrace upgrade %s 2> %t.err | grep -v // | FileCheck %s
// RUN: FileCheck %s --check-prefix=SAYS < %t.err
// SAYS: upgrade.mlir:1: note: reading this as edition 10
// SAYS-NOT: warning

// Today's text is left as it is.
// RUN: cp %s %t.mlir
// RUN: terrace upgrade --in-place %t.mlir
// RUN: grep -v // %t.mlir | FileCheck %s
// RUN: terrace upgrade %t.mlir | diff - %t.mlir

// RUN: not mlir-opt --edition=22 %s 2>&1 | FileCheck %s --check-prefix=TODAY
// RUN: env TERRACE_EDITION=22 not mlir-opt %s 2>&1 | FileCheck %s --check-prefix=TODAY
// TODAY: error: custom op 'func' is unknown
// RUN: not mlir-opt --convert-to-llvm %s 2>&1 | FileCheck %s --check-prefix=PASS
// PASS: the input is in edition 10, where there is no pass '--convert-to-llvm'

// CHECK: func.func private @pair() -> (f32, f32)
func @pair() -> (f32, f32)

// CHECK: func.func @names(%m: memref<?x?x?xf32>, %c0: index)
func @names(%m: memref<?x?x?xf32>, %c0: index) {
  // CHECK-NEXT: %c0_1 = arith.constant 0 : index
  // CHECK-NEXT: %7 = memref.dim %m, %c0_1
  %7 = dim %m, 0 : memref<?x?x?xf32>
  // CHECK-NEXT: scf.for %i = %c0 to %7 step %7 {
  loop.for %i = %c0 to %7 step %7 {
    // CHECK-NEXT: %both:2 = func.call @pair()
    // CHECK-NEXT: %x, %y = func.call @pair()
    // CHECK-NEXT: %sum = arith.addf %both#1, %y
    %both:2 = call @pair() : () -> (f32, f32)
    %x, %y = call @pair() : () -> (f32, f32)
    %sum = addf %both#1, %y : f32
  }
  // CHECK: %i = memref.transpose %m (d0, d1, d2) -> (d1, d2, d0)
  %i = linalg.transpose %m (i, j, k) -> (k, i, j) : memref<?x?x?xf32>
  return
}
