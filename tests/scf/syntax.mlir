// RUN: mlir-opt %s | FileCheck %s
// RUN: mlir-opt %s --mlir-print-op-generic | mlir-opt | FileCheck %s

// CHECK-LABEL: @loops
func.func @loops(%n: index, %w: i32, %c: i1) {
  // CHECK-NEXT: scf.for %arg3 = %arg0 to %arg0 step %arg0 {
  // CHECK-NEXT: } {tag}
  scf.for %i = %n to %n step %n {
    scf.yield
  } {tag}
  // CHECK-NEXT: scf.for unsigned %arg3 = %arg1 to %arg1 step %arg1 iter_args(%arg4 = %arg2) -> (i1) : i32 {
  // CHECK-NEXT: scf.yield %arg4 : i1
  %0 = scf.for unsigned %i = %w to %w step %w iter_args(%x = %c) -> i1 : i32 {
    scf.yield %x : i1
  }
  // CHECK: scf.while (%arg3 = %arg2) : (i1) -> i32 {
  // CHECK-NEXT: scf.condition(%arg3) %arg1 : i32
  // CHECK-NEXT: } do {
  // CHECK-NEXT: ^bb0(%arg3: i32):
  // CHECK: } attributes {tag}
  %1 = scf.while (%x = %c) : (i1) -> i32 {
    scf.condition(%x) %w : i32
  } do {
  ^bb0(%y: i32):
    scf.yield %c : i1
  } attributes {tag}
  return
}

// CHECK-LABEL: @branches
func.func @branches(%n: index, %c: i1) {
  // CHECK-NEXT: scf.if %arg1 {
  // CHECK-NEXT: } else {
  // CHECK-NEXT: }
  scf.if %c {} else {}
  // CHECK-NEXT: scf.index_switch %arg0
  // CHECK-NEXT: case -3 {
  // CHECK-NEXT: scf.yield
  // CHECK-NEXT: }
  // CHECK-NEXT: default {
  // CHECK-NEXT: }
  scf.index_switch %n case -3 { scf.yield } default {}
  // CHECK-NEXT: scf.execute_region -> i1 no_inline {
  %0 = scf.execute_region -> (i1) no_inline { scf.yield %c : i1 }
  return
}

// CHECK-LABEL: @grids
func.func @grids(%n: index, %t: tensor<4xf32>) {
  // CHECK-NEXT: scf.parallel (%arg2) = (%arg0) to (%arg0) step (%arg0) {
  // CHECK-NEXT: scf.reduce
  scf.parallel (%i) = (%n) to (%n) step (%n) {}
  // CHECK: scf.forall (%arg2, %arg3) in (%arg0, 4) {
  // CHECK-NEXT: }
  scf.forall (%i, %j) = (0, 0) to (%n, 4) step (1, 1) {}
  // CHECK-NEXT: scf.forall (%arg2) = (1) to (8) step (%arg0) shared_outs(%arg3 = %arg1) -> (tensor<4xf32>) {
  // CHECK-NEXT: scf.forall.in_parallel {
  %0 = scf.forall (%i) = (1) to (8) step (%n) shared_outs(%o = %t) -> tensor<4xf32> {}
  return
}
