// RUN: terrace opt %s --split-input-file --lower-affine --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @divisions
func.func @divisions(%x: index) -> index {
  // CHECK: %[[REMAINDER:.*]] = arith.remsi %arg0, %c3
  // CHECK: %[[RAISED:.*]] = arith.addi %[[REMAINDER]], %c3
  // CHECK: %[[MOD:.*]] = arith.select %{{.*}}, %[[RAISED]], %[[REMAINDER]]
  // CHECK: arith.subi %c-1, %arg0
  // CHECK: arith.divsi %{{.*}}, %c4
  // CHECK: arith.cmpi sle, %arg0
  // CHECK: arith.divsi %{{.*}}, %c5
  // CHECK: arith.maxsi %[[MOD]],
  // CHECK: arith.maxsi
  %r = affine.max affine_map<(d0) -> (d0 mod 3, d0 floordiv 4, d0 ceildiv 5)>(%x)
  return %r : index
}

// CHECK-LABEL: @loop
func.func @loop(%m: memref<?xf32>, %n: index, %zero: f32) -> f32 {
  // CHECK: %[[END:.*]] = arith.minsi %arg1, %c64
  // CHECK: scf.for %[[I:.*]] = %c1 to %[[END]] step %c2 iter_args(%[[LAST:.*]] = %arg2)
  %r = affine.for %i = 1 to min affine_map<()[s0] -> (s0, 64)>()[%n] step 2 iter_args(%last = %zero) -> f32 {
    // CHECK: %[[AT:.*]] = arith.muli %[[I]], %c3 overflow<nsw>
    // CHECK: %[[X:.*]] = memref.load %arg0[%[[AT]]]
    %x = affine.load %m[%i * 3] : memref<?xf32>
    // CHECK: arith.cmpi sge
    // CHECK: arith.cmpi eq
    // CHECK: %[[BOTH:.*]] = arith.andi
    // CHECK: scf.if %[[BOTH]] {
    // CHECK-NEXT: memref.store %[[LAST]], %arg0[%[[I]]]
    affine.if affine_set<(d0)[s0] : (d0 >= 4, s0 == 9)>(%i)[%n] {
      affine.store %last, %m[%i] : memref<?xf32>
    }
    // CHECK: scf.yield %[[X]]
    affine.yield %x : f32
  }
  return %r : f32
}

// CHECK-LABEL: @reduce
func.func @reduce(%m: memref<8xf32>) -> f32 {
  // CHECK: %[[LEAST:.*]] = arith.constant 0xFF800000 : f32
  // CHECK: scf.parallel (%{{.*}}) = (%c0) to (%c8) step (%c1) init (%[[LEAST]])
  // CHECK: scf.reduce
  // CHECK: arith.maximumf
  %r = affine.parallel (%i) = (0) to (8) reduce ("maximumf") -> f32 {
    %x = affine.load %m[%i] : memref<8xf32>
    affine.yield %x : f32
  }
  return %r : f32
}

// CHECK-LABEL: @transfers
func.func @transfers(%m: memref<64xf32>, %tag: memref<i32>, %i: index, %n: index) {
  // CHECK: %[[V:.*]] = vector.load %arg0[%arg2]
  // CHECK: vector.store %[[V]], %arg0[%c8]
  // CHECK: memref.prefetch %arg0[%c16], read, locality<2>, data
  // CHECK: memref.dma_start %arg0[%arg2], %arg0[%c32], %arg3, %arg1[]
  // CHECK: memref.dma_wait %arg1[], %arg3
  %v = affine.vector_load %m[%i] : memref<64xf32>, vector<4xf32>
  affine.vector_store %v, %m[8] : memref<64xf32>, vector<4xf32>
  affine.prefetch %m[16], read, locality<2>, data : memref<64xf32>
  affine.dma_start %m[%i], %m[32], %tag[], %n : memref<64xf32>, memref<64xf32>, memref<i32>
  affine.dma_wait %tag[], %n : memref<i32>
  return
}

// CHECK-LABEL: @indices
func.func @indices(%a: index, %b: index) {
  // CHECK: arith.floordivsi %arg0, %arg1
  // CHECK: arith.remsi %arg0, %arg1
  %parts:2 = affine.delinearize_index %a into (%b) : index, index
  affine.for %i = 0 to 8 {
    // The terms that do not vary come first.
    // CHECK: %[[OUTER:.*]] = arith.muli %arg2, %c15
    // CHECK: %[[MIDDLE:.*]] = arith.muli %arg0, %c5
    // CHECK: %[[FIXED:.*]] = arith.addi %[[MIDDLE]], %arg1
    // CHECK: arith.addi %[[FIXED]], %[[OUTER]]
    %joined = affine.linearize_index [%i, %a, %b] by (3, 5) : index
  }
  return
}

// -----

func.func @negative_modulus(%x: index) -> index {
  // expected-error @+1 {{'d0 mod -2' has a divisor that is not positive}}
  %r = affine.apply affine_map<(d0) -> (d0 mod -2)>(%x)
  return %r : index
}
