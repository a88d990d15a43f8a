// RUN: terrace opt %s --generate-kernels=tune=avx2 | FileCheck %s --implicit-check-not=@weights
// RUN: terrace opt %s --generate-kernels=tune=avx512 | FileCheck %s --check-prefix=AVX512
// RUN: terrace lower %s -O3 --target=aarch64-unknown-linux-gnu | FileCheck %s --check-prefix=NEON
// RUN: terrace opt %s --generate-kernels="tune=avx2 threads=2" | FileCheck %s --check-prefix=THREADS
// RUN: not terrace opt %s --generate-kernels=tune=mmx 2>&1 | FileCheck %s --check-prefix=BAD

// BAD: expected native, sse2, avx2, avx512, neon

// The op stays, for operands that overlap.
// CHECK-LABEL: @dynamic
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: scf.if
// CHECK-NEXT: call @kernel(
// CHECK-NEXT: } else {
// CHECK-NEXT:   linalg.matmul
// AVX512: vector.outerproduct {{.*}} : vector<6xf32>, vector<64xf32>
// NEON: call <16 x float> @llvm.fmuladd.v16f32
// THREADS: scf.parallel
// THREADS: memref.alloc
func.func @dynamic(%a: memref<?x?xf32>, %b: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %b : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}

// Any op that sums products is a product. A new buffer overlaps nothing, so no loops are kept.
// CHECK-LABEL: @written_out
// CHECK-NOT: linalg
// CHECK: call @kernel_0(
// CHECK-NOT: linalg
// CHECK: return
func.func @written_out(%a: memref<4x70x50xi8>, %b: memref<60x70xi8>) -> memref<60x4x50xi32> {
  %c = memref.alloc() : memref<60x4x50xi32>
  %zero = arith.constant 0 : i32
  linalg.fill ins(%zero : i32) outs(%c : memref<60x4x50xi32>)
  linalg.generic {indexing_maps = [affine_map<(k, b, m, n) -> (b, k, m)>, affine_map<(k, b, m, n) -> (n, k)>,
                                   affine_map<(k, b, m, n) -> (n, b, m)>],
                  iterator_types = ["reduction", "parallel", "parallel", "parallel"]}
      ins(%a, %b : memref<4x70x50xi8>, memref<60x70xi8>) outs(%c : memref<60x4x50xi32>) {
  ^bb0(%x: i8, %y: i8, %sum: i32):
    %wide_x = arith.extsi %x : i8 to i32
    %wide_y = arith.extsi %y : i8 to i32
    %product = arith.muli %wide_y, %wide_x : i32
    %next = arith.addi %product, %sum : i32
    linalg.yield %next : i32
  }
  return %c : memref<60x4x50xi32>
}

// The product is never stored: its tile goes from the registers through the activation.
// CHECK-LABEL: @temporary
// CHECK: %[[PRODUCT:.*]] = memref.alloc() : memref<96x64xf64>
// CHECK-NOT: memref.reinterpret_cast %[[PRODUCT]] to
// CHECK: call @kernel_1(
// CHECK: memref.dealloc %[[PRODUCT]]
func.func @temporary(%a: memref<96x32xf64>, %b: memref<32x64xf64>) -> memref<96x64xf64> {
  %zero = arith.constant 0.0 : f64
  %product = memref.alloc() : memref<96x64xf64>
  linalg.fill ins(%zero : f64) outs(%product : memref<96x64xf64>)
  linalg.matmul ins(%a, %b : memref<96x32xf64>, memref<32x64xf64>) outs(%product : memref<96x64xf64>)
  %c = memref.alloc() : memref<96x64xf64>
  linalg.abs ins(%product : memref<96x64xf64>) outs(%c : memref<96x64xf64>)
  memref.dealloc %product : memref<96x64xf64>
  return %c : memref<96x64xf64>
}

// Constant weights are packed at compile time, once for both products, and the original is dropped.
// CHECK-LABEL: @constant
// CHECK: %[[PACKED:.*]] = memref.get_global @packed
// CHECK-NOT: memref.get_global
// CHECK-COUNT-2: call @kernel_2({{.*}}%[[PACKED]]
memref.global "private" constant @weights : memref<2x8xi32> = dense<[[1, 2, 3, 4, 5, 6, 7, 8], [9, 8, 7, 6, 5, 4, 3, 2]]>
func.func @constant() -> (memref<300x8xi32>, memref<300x2xi32>) {
  %weights = memref.get_global @weights : memref<2x8xi32>
  %a = memref.alloc() : memref<300x2xi32>
  %c = memref.alloc() : memref<300x8xi32>
  linalg.matmul ins(%a, %weights : memref<300x2xi32>, memref<2x8xi32>) outs(%c : memref<300x8xi32>)
  linalg.matmul ins(%a, %weights : memref<300x2xi32>, memref<2x8xi32>) outs(%c : memref<300x8xi32>)
  return %c, %a : memref<300x8xi32>, memref<300x2xi32>
}

// Dynamic sizes choose among a kernel for one column, one for small matrices, and the one that packs both factors.
// CHECK-LABEL: func.func private @kernel(
// CHECK: vector.reduction <add>
// CHECK: } else {
// CHECK: vector.fma
// CHECK: memref.alloc
// CHECK: vector.outerproduct {{.*}} : vector<6xf32>, vector<16xf32>
// CHECK: memref.dealloc

// CHECK-LABEL: func.func private @kernel_0(
// CHECK: arith.extsi {{.*}} : vector<8xi8> to vector<8xi32>
// CHECK: arith.muli {{.*}} : vector<8xi32>

// CHECK-LABEL: func.func private @kernel_1(
// CHECK: vector.fma {{.*}} : vector<4xf64>
// CHECK: math.absf {{.*}} : vector<4xf64>

// CHECK-LABEL: func.func private @kernel_2(
// CHECK-NOT: func.func
