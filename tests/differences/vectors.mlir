// Vector ops that LLVM 22 lowers wrongly.
// RUN: terrace opt %s --convert-vector-to-llvm | FileCheck %s --check-prefix=LLVM
// RUN: terrace opt %s --convert-vector-to-scf | FileCheck %s --check-prefix=SCF

// LLVM-LABEL: @masked_maximum
// LLVM: dense<0xFF800000>
func.func @masked_maximum(%v: vector<4xf32>, %mask: vector<4xi1>) -> f32 {
  %0 = vector.mask %mask { vector.reduction <maximumf>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %0 : f32
}

// LLVM-LABEL: @leading_scalable_dimension
// LLVM: vector.broadcast
func.func @leading_scalable_dimension(%v: vector<4xf32>) -> vector<[2]x4xf32> {
  %0 = vector.broadcast %v : vector<4xf32> to vector<[2]x4xf32>
  return %0 : vector<[2]x4xf32>
}

// LLVM-LABEL: @masked_transfer_out_of_bounds
// LLVM: vector.mask %{{.*}} { vector.transfer_read
func.func @masked_transfer_out_of_bounds(%m: memref<?xf32>, %i: index, %pad: f32, %mask: vector<4xi1>) -> vector<4xf32> {
  %0 = vector.mask %mask {
    vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<4xf32>
  } : vector<4xi1> -> vector<4xf32>
  return %0 : vector<4xf32>
}

// SCF-LABEL: @masked_write_skips_a_dimension
// SCF-NOT: vector.transfer_write {{.*}} vector<2x3xf32>
// SCF: scf.for
func.func @masked_write_skips_a_dimension(%v: vector<2x3xf32>, %m: memref<?x?x?xf32>, %i: index, %mask: vector<2x3xi1>) {
  vector.transfer_write %v, %m[%i, %i, %i], %mask {permutation_map = affine_map<(a, b, c) -> (a, c)>}
    : vector<2x3xf32>, memref<?x?x?xf32>
  return
}
