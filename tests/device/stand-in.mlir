// REQUIRES: cuda-header, clang-22, llc-22, ptxas
// RUN: sh -c 'clang-22 -shared -fPIC -Wall -Werror -I"$TERRACE_CUDA_INCLUDE" %S/Inputs/driver.c -o %t.so'
// RUN: terrace build %s -o %t.program
// RUN: env TERRACE_DEVICE=cuda TERRACE_CUDA=%t.so STAND_IN_PTX=%t.ptx %t.program 2>&1 | FileCheck %s
// RUN: ptxas -arch=sm_75 %t.ptx -o %t.o

// With no word on which driver, CUDA's is taken if it works.
// RUN: env -u TERRACE_OPENCL TERRACE_CUDA=%t.so terrace run %s 2>&1 | FileCheck %s

// RUN: env TERRACE_CUDA=%t.so terrace doctor | FileCheck %s --check-prefix=DOCTOR
// DOCTOR: CUDA: found
// DOCTOR-NEXT: Stand-in 0; Stand-in 1, through

// RUN: env TERRACE_CUDA=%t.so terrace run --device=cuda %S/stencil.mlir 2>&1 | grep load | FileCheck %s --check-prefix=STENCIL
// STENCIL: upload 16384
// STENCIL-NEXT: download 16384
// STENCIL-NOT: load

// RUN: not env TERRACE_DEVICE=cuda TERRACE_CUDA=%t.absent %t.program 2>&1 | FileCheck %s --check-prefix=ABSENT
// RUN: not env TERRACE_DEVICE=metal %t.program 2>&1 | FileCheck %s --check-prefix=NAME
// RUN: not env TERRACE_DEVICE=cuda TERRACE_CUDA=%t.so STAND_IN_FAIL=cuInit %t.program 2>&1 | FileCheck %s --check-prefix=INIT
// RUN: not env TERRACE_DEVICE=cuda TERRACE_CUDA=%t.so STAND_IN_FAIL=cuMemAlloc_v2 %t.program 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: not env TERRACE_DEVICE=cuda TERRACE_CUDA=%t.so STAND_IN_FAIL=cuModuleLoadDataEx %t.program 2>&1 | FileCheck %s --check-prefix=PTX
// RUN: not env TERRACE_DEVICE=cuda TERRACE_CUDA=%t.so STAND_IN_FAIL=cuCtxSynchronize %t.program 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: sed 's/constant 32 : index/constant 2048 : index/' %s | not env TERRACE_DEVICE=cuda TERRACE_CUDA=%t.so terrace run 2>&1 | FileCheck %s --check-prefix=WIDE

module attributes {gpu.container_module} {
  gpu.module @kernels {
    gpu.func @scale(%data: memref<4xi32, strided<[2], offset: 3>>, %factor: f32, %is_on: i1) kernel {
      %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
      %i = gpu.thread_id x
      %x = memref.load %bytes[%i] : memref<?xi8, #gpu.address_space<workgroup>>
      cf.assert %is_on, "it is off"
      gpu.printf "%d %f\n", %x, %factor : i8, f32
      gpu.return
    }
  }

  func.func @plain(%data: memref<16xi32, 1>) attributes {sycl.kernel} {
    return
  }

  func.func @main() {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %c32 = arith.constant 32 : index
    %c1000 = arith.constant 1000 : index
    %second = arith.constant 1 : i32
    %bytes = arith.constant 65536 : i32
    %factor = arith.constant 1.5 : f32
    %true = arith.constant true
    %numbers = arith.constant dense<[10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25]> : vector<16xi32>
    %c0 = arith.constant 0 : index
    %host = memref.alloc() : memref<16xi32>
    vector.store %numbers, %host[%c0] : memref<16xi32>, vector<16xi32>

    // CHECK: device 1
    gpu.set_default_device %second
    // ABSENT: stand-in.mlir:[[@LINE+3]]:14: error: cannot open CUDA's driver ({{.*}}absent
    // NAME: stand-in.mlir:[[@LINE+2]]:14: error: TERRACE_DEVICE is 'metal', but must be cuda or opencl
    // INIT: stand-in.mlir:[[@LINE+1]]:14: error: cuInit failed with CUDA_ERROR_NO_DEVICE (100)
    %first = gpu.alloc () : memref<16xi32>
    %other = gpu.alloc () : memref<16xi32>
    // CHECK-NEXT: upload 64
    // MEMORY: stand-in.mlir:[[@LINE+1]]:5: error: cuMemAlloc_v2 failed with CUDA_ERROR_OUT_OF_MEMORY (2)
    gpu.memcpy %first, %host : memref<16xi32>, memref<16xi32>
    // CHECK-NEXT: copy 64
    gpu.memcpy %other, %first : memref<16xi32>, memref<16xi32>

    // The memref is its aligned pointer, its offset, its size and its stride.
    // CHECK-NEXT: launch scale grid 3 1 1 block 32 1 3 shared 65536: [a] 3 4 2 3fc00000 ffffffffffffffff
    %view = memref.subview %other[3][4][2] : memref<16xi32> to memref<4xi32, strided<[2], offset: 3>>
    // PTX: stand-in.mlir:[[@LINE+5]]:5: error: the device cannot build the kernels:
    // PTX-NEXT: the log of the stand-in
    // PTX-NEXT: (CUDA_ERROR_INVALID_PTX, 218)
    // FAULT: stand-in.mlir:[[@LINE+2]]:5: error: cuCtxSynchronize failed with an unknown error (700)
    // WIDE: <stdin>:[[@LINE+1]]:5: error: the device cannot launch 'scale' over these ranges (CUDA_ERROR_INVALID_VALUE, 1)
    gpu.launch_func @kernels::@scale blocks in (%c3, %c1, %c1) threads in (%c32, %c1, %c3) dynamic_shared_memory_size %bytes
      args(%view : memref<4xi32, strided<[2], offset: 3>>, %factor : f32, %true : i1)

    // CHECK-NEXT: download 64
    gpu.memcpy %host, %other : memref<16xi32>, memref<16xi32>
    gpu.dealloc %first : memref<16xi32>
    gpu.dealloc %other : memref<16xi32>

    // CHECK-NEXT: upload 64
    // CHECK-NEXT: launch plain grid 4 3 1 block 250 1 1 shared 0: [a] 0 10 1
    // CHECK-NEXT: download 64
    sycl.launch @plain global(%c1000, %c3) args(%host : memref<16xi32>)

    // CHECK-NEXT: 13
    %x = memref.load %host[%c3] : memref<16xi32>
    vector.print %x : i32
    return
  }
}
