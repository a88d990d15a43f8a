// RUN: mlir-opt %s --mlir-print-op-generic | mlir-opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @loops
func.func @loops(%n: index, %x: f32) {
  // CHECK: affine.for %[[I:.*]] = -2 to %arg0 step 3 {
  // CHECK-NEXT: affine.for %{{.*}} = max affine_map<(d0) -> (d0, 0)>(%[[I]]) to affine_map<(d0)[s0] -> (d0 + s0)>(%[[I]])[%arg0] {
  // CHECK-NEXT: } {note}
  affine.for %i = -2 to %n step 3 {
    affine.for %j = max affine_map<(d0) -> (d0, 0)>(%i) to min affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%n] step 1 {
    } {note}
  }
  // CHECK: affine.parallel (%{{.*}}, %{{.*}}) = (0, max(%arg0, 1)) to (min(symbol(%arg0), 8), symbol(%arg0) * 2) step (1, 4) reduce ("mulf") -> (f32) {
  %r = affine.parallel (%i, %j) = (0, max(%n, 1)) to (min(symbol(%n), 8), symbol(%n) * 2) step (1, 4) reduce ("mulf") -> f32 {
    affine.yield %x : f32
  }
  return
}

// CHECK-LABEL: @accesses
func.func @accesses(%m: memref<8x8xf32>, %tag: memref<1xi32>, %i: index, %n: index) {
  // CHECK-NEXT: affine.load %arg0[%arg2 - 1, %arg2 mod symbol(%arg3)] {note} : memref<8x8xf32>
  %x = affine.load %m[%i - 1, %i mod symbol(%n)] {note} : memref<8x8xf32>
  // CHECK-NEXT: affine.prefetch %arg0[0, %arg2], write, locality<1>, instr : memref<8x8xf32>
  affine.prefetch %m[0, %i], write, locality<1>, instr : memref<8x8xf32>
  // CHECK-NEXT: affine.dma_start %arg0[%arg2, 0], %arg0[1, %arg2], %arg1[0], %arg3, %arg2, %arg3 : memref<8x8xf32>, memref<8x8xf32>, memref<1xi32>
  affine.dma_start %m[%i, 0], %m[1, %i], %tag[0], %n, %i, %n : memref<8x8xf32>, memref<8x8xf32>, memref<1xi32>
  // CHECK-NEXT: affine.linearize_index [%arg2, %arg2] by (%arg3) : index
  // CHECK-NEXT: affine.linearize_index disjoint [%arg2, %arg2] by (2, 4) : index
  %a = affine.linearize_index [%i, %i] by (%n) : index
  %b = affine.linearize_index disjoint [%i, %i] by (2, 4) : index
  return
}

// A symbol may be computed inside a loop, if only from other symbols.
// CHECK-LABEL: @symbols
func.func @symbols(%m: memref<?xf32>, %n: index) {
  affine.for %i = 0 to 8 {
    %zero = arith.constant 0 : index
    %square = arith.muli %n, %n : index
    %size = memref.dim %m, %zero : memref<?xf32>
    %scratch = memref.alloc(%square) : memref<?xf32>
    %same = memref.dim %scratch, %zero : memref<?xf32>
    %parts:2 = affine.delinearize_index %i into (4) : index, index
    %x = affine.load %m[%parts#1 + symbol(%size) - symbol(%same)] : memref<?xf32>
  }
  return
}
