// RUN: mlir-opt --convert-scf-to-openmp=num-threads=3 %s | FileCheck %s
// RUN: mlir-opt --convert-scf-to-openmp --convert-openmp-to-llvm %s | FileCheck %s --check-prefix=LLVM

// CHECK: omp.declare_reduction @__scf_reduction : i32 init
// CHECK: llvm.mlir.constant(-2147483648 : i32)
// CHECK: llvm.atomicrmw max
// CHECK: omp.declare_reduction @__scf_reduction_0 : f32 init
// CHECK: llvm.mlir.constant(1.000000e+00 : f32)
// CHECK-NOT: atomic
// CHECK: func.func @extremes
// CHECK: %[[THREADS:.*]] = llvm.mlir.constant(3 : i32)
// CHECK: omp.parallel num_threads(%[[THREADS]] : i32)
// CHECK-NEXT: omp.wsloop reduction(@__scf_reduction %{{.*}}, @__scf_reduction_0 %
// CHECK-NEXT: omp.loop_nest ({{.*}}) : index = {{.*}} collapse(2)
// CHECK-NEXT: memref.alloca_scope

// LLVM: llvm.func @extremes
// LLVM: omp.loop_nest ({{.*}}) : i64 =
// LLVM-NEXT: llvm.intr.stacksave
func.func @extremes(%from: index, %to: index, %step: index, %n: i32, %x: f32) -> (i32, f32) {
  %results:2 = scf.parallel (%i, %j) = (%from, %from) to (%to, %to) step (%step, %step) init (%n, %x) -> (i32, f32) {
    scf.reduce(%n, %x : i32, f32) {
    ^bb0(%a: i32, %b: i32):
      %is_less = arith.cmpi slt, %a, %b : i32
      %larger = arith.select %is_less, %b, %a : i32
      scf.reduce.return %larger : i32
    }, {
    ^bb0(%a: f32, %b: f32):
      %product = arith.mulf %a, %b : f32
      scf.reduce.return %product : f32
    }
  }
  return %results#0, %results#1 : i32, f32
}
