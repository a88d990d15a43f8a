// RUN: mlir-opt --gpu-launch-sink-index-computations --gpu-kernel-outlining %s | FileCheck %s
// RUN: mlir-opt --mlir-print-op-generic %s | mlir-opt --canonicalize | FileCheck %s --check-prefix=FOLD

// CHECK: module attributes {gpu.container_module}
func.func private @helper(index)

// CHECK-LABEL: func.func @f(
// CHECK: gpu.launch_func async [%{{.*}}] @f_kernel::@f_kernel blocks in (%arg1, %c1, %c1) threads in (%c4, %c1, %c1) args(%arg0 : memref<?xindex>)
// CHECK: gpu.launch_func @f_kernel_0::@f_kernel blocks
// CHECK-LABEL: gpu.module @f_kernel {
// CHECK: gpu.func @f_kernel(%arg0: memref<?xindex>) workgroup(%arg1 : memref<4xf32, 3>) kernel attributes {known_block_size = array<i32: 4, 1, 1>}
// CHECK: %[[SIZE:.*]] = memref.dim %arg0, %c0
// CHECK: memref.store %[[SIZE]], %arg0[%thread_id_y]
// CHECK: func.func private @helper(index)
// CHECK-LABEL: gpu.module @f_kernel_0 {

// FOLD: gpu.launch async
// FOLD-NEXT: memref.store %{{.*}}, %arg0[%c0]
// FOLD-NEXT: gpu.barrier
// FOLD-NEXT: func.call
func.func @f(%m: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %size = memref.dim %m, %c0 : memref<?xindex>
  %t = gpu.wait async
  %u = gpu.launch async [%t] blocks(%bx, %by, %bz) in (%gx = %n, %gy = %c1, %gz = %c1)
      threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) workgroup(%tile: memref<4xf32, 3>) {
    memref.store %size, %m[%ty] : memref<?xindex>
    gpu.barrier
    gpu.barrier
    func.call @helper(%bx) : (index) -> ()
    gpu.terminator
  }
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %n, %gy = %n, %gz = %n) threads(%tx, %ty, %tz) in (%sx = %n, %sy = %n, %sz = %n) {
    gpu.terminator
  }
  return
}
