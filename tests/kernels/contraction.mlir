// RUN: terrace opt %s --generate-kernels=tune=avx2 | FileCheck %s
// RUN: terrace opt %s --generate-kernels=tune=avx512 | FileCheck %s --check-prefix=AVX512
// RUN: terrace lower %s -O3 --target=aarch64-unknown-linux-gnu | FileCheck %s --check-prefix=NEON
// RUN: terrace opt %s --generate-kernels="tune=avx2 threads=2" | FileCheck %s --check-prefix=THREADS
// RUN: not terrace opt %s --generate-kernels=tune=mmx 2>&1 | FileCheck %s --check-prefix=BAD

// BAD: expected native, sse2, avx2, avx512, neon

// The op stays, for operands that overlap.
// CHECK-LABEL: @dynamic
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: scf.if
// CHECK:   memref.alloc
// CHECK:   vector.shuffle
// CHECK:   vector.outerproduct {{.*}} : vector<6xf32>, vector<16xf32>
// CHECK:   memref.dealloc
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

// The factors are widened as they are packed. A new buffer overlaps nothing, so no loops are kept.
// CHECK-LABEL: @written_out
// CHECK-NOT: linalg
// CHECK: arith.extsi {{.*}} : vector<8xi8> to vector<8xi32>
// CHECK: vector.outerproduct {{.*}} : vector<6xi32>, vector<16xi32>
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
// CHECK: vector.outerproduct {{.*}} : vector<6xf64>, vector<8xf64>
// CHECK: math.absf {{.*}} : vector<8xf64>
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
