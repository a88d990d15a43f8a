// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK:       module {
// CHECK-LABEL: func.func @diamond(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i1, %[[VAL_1:[^ ,]+]]: i32, %[[VAL_2:[^ ,]+]]: i32) -> i32 {
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = arith.select %[[VAL_0]], %[[VAL_1]], %[[VAL_2]] : i32
// CHECK-NEXT:  return %[[VAL_3]] : i32
// CHECK-NEXT:  }
func.func @diamond(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^left, ^right
^left:
  cf.br ^join(%x : i32)
^right:
  cf.br ^join(%y : i32)
^join(%r: i32):
  return %r : i32
}

// CHECK-LABEL: func.func @known_case(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i32) -> i32 {
// CHECK-NEXT:  return %[[VAL_0]] : i32
// CHECK-NEXT:  }
func.func @known_case(%x: i32) -> i32 {
  %flag = arith.constant -1 : i8
  %true = arith.constant true
  cf.assert %true, "never"
  cf.switch %flag : i8, [default: ^other, 255: ^found(%x : i32)]
^found(%r: i32):
  return %r : i32
^other:
  ub.unreachable
}

// CHECK-LABEL: func.func @dead_cycle(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i1, %[[VAL_1:[^ ,]+]]: i32) {
// CHECK-NEXT:  cf.br ^bb1
// CHECK-NEXT:  ^bb1:  // 2 preds: ^bb0, ^bb1
// CHECK-NEXT:  cf.cond_br %[[VAL_0]], ^bb1, ^bb2
// CHECK-NEXT:  ^bb2:  // pred: ^bb1
// CHECK-NEXT:  return
// CHECK-NEXT:  }
func.func @dead_cycle(%c: i1, %x: i32) {
  cf.br ^loop(%x : i32)
^loop(%i: i32):
  %next = arith.addi %i, %x : i32
  cf.cond_br %c, ^loop(%next : i32), ^exit
^exit:
  return
}

// CHECK-LABEL: func.func @endless(
// CHECK-SAME:  ) {
// CHECK-NEXT:  cf.br ^bb1
// CHECK-NEXT:  ^bb1:  // 2 preds: ^bb0, ^bb1
// CHECK-NEXT:  cf.br ^bb1
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @endless() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}
