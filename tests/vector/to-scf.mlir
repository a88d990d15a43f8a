// RUN: mlir-opt %s --convert-vector-to-scf | FileCheck %s --check-prefixes=CHECK,LOOP
// RUN: mlir-opt %s --convert-vector-to-scf=full-unroll | FileCheck %s --check-prefixes=CHECK,UNROLL

// CHECK-LABEL: @rows
// LOOP: vector.type_cast %alloca : memref<vector<2x3xf32>> to memref<2xvector<3xf32>>
// LOOP: scf.for
// LOOP: scf.if
// LOOP: vector.transfer_read {{.*}} vector<3xf32>
// LOOP: } else {
// UNROLL-COUNT-2: vector.transfer_read {{.*}} vector<3xf32>
func.func @rows(%m: memref<?x?xf32>, %i: index, %pad: f32, %mask: vector<2x3xi1>) -> vector<2x3xf32> {
  %v = vector.transfer_read %m[%i, %i], %pad, %mask : memref<?x?xf32>, vector<2x3xf32>
  return %v : vector<2x3xf32>
}

// CHECK-LABEL: @column
// CHECK: scf.for {{.*}} iter_args
// CHECK: memref.load %arg0
// CHECK-NEXT: vector.insert
func.func @column(%m: memref<?x?xf32>, %i: index, %pad: f32) -> vector<4xf32> {
  %v = vector.transfer_read %m[%i, %i], %pad {permutation_map = affine_map<(i, j) -> (i)>} : memref<?x?xf32>, vector<4xf32>
  return %v : vector<4xf32>
}

// CHECK-LABEL: @print
// CHECK: arith.extsi %arg0 : vector<3xi4> to vector<3xi8>
// CHECK: scf.for
// CHECK: vector.print %{{.*}} : i8 punctuation <no_punctuation>
func.func @print(%v: vector<3xi4>) {
  vector.print %v : vector<3xi4>
  return
}
