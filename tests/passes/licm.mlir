// RUN: mlir-opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @through_two_loops
// CHECK: arith.muli %arg0, %arg0
// CHECK-NEXT: scf.if
// CHECK: affine.for
// CHECK-NEXT: arith.addi %{{.*}}, %arg2
// CHECK-NEXT: scf.for
// CHECK-NEXT: memref.load
func.func @through_two_loops(%n: index, %m: memref<?xindex>) {
  %zero = arith.constant 0 : index
  %size = memref.dim %m, %zero : memref<?xindex>
  %c = arith.cmpi eq, %size, %zero : index
  affine.for %i = 0 to 8 {
    scf.for %j = %n to %n step %n {
      %square = arith.muli %n, %n : index
      %chosen = scf.if %c -> index { scf.yield %square : index } else { scf.yield %n : index }
      %sum = arith.addi %chosen, %i : index
      %old = memref.load %m[%n] : memref<?xindex>
      memref.store %old, %m[%sum] : memref<?xindex>
    }
  }
  return
}

// Only what cannot trap may run where the loop would not have run.
// CHECK-LABEL: @traps
// CHECK: arith.divui %arg0, %c-1
// CHECK-NEXT: tensor.dim %arg1, %c0
// CHECK-NEXT: scf.parallel
// CHECK-NEXT: arith.divsi %arg0, %c-1
// CHECK-NEXT: arith.divui %arg0, %arg0
// CHECK-NEXT: tensor.dim %arg1, %arg0
func.func @traps(%n: index, %t: tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %minus_one = arith.constant -1 : index
  scf.parallel (%i) = (%zero) to (%n) step (%n) {
    %0 = arith.divui %n, %minus_one : index
    %1 = arith.divsi %n, %minus_one : index
    %2 = arith.divui %n, %n : index
    %3 = tensor.dim %t, %zero : tensor<?xf32>
    %4 = tensor.dim %t, %n : tensor<?xf32>
  }
  return
}
