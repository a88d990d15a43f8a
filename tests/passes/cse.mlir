// RUN: mlir-opt %s --pass-pipeline='builtin.module(func.func(cse))' | FileCheck %s

// CHECK:       module {
// CHECK-LABEL: func.func @by_dominance(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i1, %[[VAL_1:[^ ,]+]]: i32, %[[VAL_2:[^ ,]+]]: i32) -> (i32, i32) {
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = arith.addi %[[VAL_1]], %[[VAL_2]] : i32
// CHECK-NEXT:  cf.cond_br %[[VAL_0]], ^bb1, ^bb2
// CHECK-NEXT:  ^bb1:  // pred: ^bb0
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = arith.subi %[[VAL_1]], %[[VAL_2]] : i32
// CHECK-NEXT:  return %[[VAL_3]], %[[VAL_4]] : i32, i32
// CHECK-NEXT:  ^bb2:  // pred: ^bb0
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = arith.subi %[[VAL_1]], %[[VAL_2]] : i32
// CHECK-NEXT:  return %[[VAL_3]], %[[VAL_5]] : i32, i32
// CHECK-NEXT:  }
func.func @by_dominance(%c: i1, %x: i32, %y: i32) -> (i32, i32) {
  %a = arith.addi %x, %y : i32
  cf.cond_br %c, ^left, ^right
^left:
  %swapped = arith.addi %y, %x : i32
  %l = arith.subi %x, %y : i32
  return %swapped, %l : i32, i32
^right:
  %r = arith.subi %x, %y : i32
  return %a, %r : i32, i32
}

// CHECK-LABEL: func.func @reads(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: memref<i32>) -> (i32, i32, i32) {
// CHECK-NEXT:  %[[VAL_1:[^ ,]+]] = memref.load %[[VAL_0]][] : memref<i32>
// CHECK-NEXT:  memref.store %[[VAL_1]], %[[VAL_0]][] : memref<i32>
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = memref.load %[[VAL_0]][] : memref<i32>
// CHECK-NEXT:  return %[[VAL_1]], %[[VAL_1]], %[[VAL_2]] : i32, i32, i32
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @reads(%m: memref<i32>) -> (i32, i32, i32) {
  %a = memref.load %m[] : memref<i32>
  %b = memref.load %m[] : memref<i32>
  memref.store %b, %m[] : memref<i32>
  %c = memref.load %m[] : memref<i32>
  return %a, %b, %c : i32, i32, i32
}
