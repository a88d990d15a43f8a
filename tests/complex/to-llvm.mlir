// RUN: mlir-opt %s --convert-complex-to-llvm | FileCheck %s --check-prefixes=CHECK,BASIC
// RUN: mlir-opt %s --convert-complex-to-llvm=complex-range=improved | FileCheck %s --check-prefixes=CHECK,IMPROVED

// CHECK-LABEL: @distance
// CHECK: llvm.mlir.constant([1.000000e+00, 2.000000e+00]) : !llvm.struct<(f64, f64)>
// CHECK: llvm.insertvalue %arg1, %{{.*}}[1]
// CHECK-COUNT-2: llvm.fsub {{.*}} {fastmathFlags = #llvm.fastmath<nsz>}
// CHECK: llvm.intr.sqrt
func.func @distance(%x: f64, %y: f64) -> f64 {
  %k = complex.constant [1.0, 2.0] : complex<f64>
  %z = complex.create %x, %y : complex<f64>
  %d = complex.sub %z, %k fastmath<nsz> : complex<f64>
  %r = complex.abs %d : complex<f64>
  return %r : f64
}

// CHECK-LABEL: @quotient
// BASIC-COUNT-2: llvm.fdiv
// BASIC-NOT: llvm.select
// IMPROVED-COUNT-6: llvm.fdiv
// IMPROVED: llvm.fcmp "olt"
// CHECK: %[[IM:.*]] = llvm.extractvalue %{{.*}}[1]
// CHECK-NEXT: return %[[IM]]
func.func @quotient(%z: complex<f32>, %w: complex<f32>) -> f32 {
  %q = complex.div %z, %w : complex<f32>
  %r = complex.im %q : complex<f32>
  return %r : f32
}
