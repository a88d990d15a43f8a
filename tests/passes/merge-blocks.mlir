// RUN: mlir-opt %s --canonicalize=region-simplify=aggressive | FileCheck %s
// RUN: mlir-opt %s --canonicalize | FileCheck %s --check-prefix=NORMAL

func.func private @use(i32, i32, i32)

// Operands that differ alike share one argument.
// CHECK-LABEL: func @differing_values(
// CHECK-SAME: %[[C:.*]]: i1, %[[A:.*]]: i32, %[[B:.*]]: i32, %[[X:.*]]: i32)
// CHECK-NEXT: %[[S:.*]] = arith.select %[[C]], %[[A]], %[[B]]
// CHECK-NEXT: call @use(%[[S]], %[[X]], %[[S]])
// CHECK-NEXT: return
// NORMAL-LABEL: func @differing_values(
// NORMAL-COUNT-2: call @use
func.func @differing_values(%c: i1, %a: i32, %b: i32, %x: i32) {
  cf.cond_br %c, ^left, ^right
^left:
  func.call @use(%a, %x, %a) : (i32, i32, i32) -> ()
  return
^right:
  func.call @use(%b, %x, %b) : (i32, i32, i32) -> ()
  return
}

// One block uses its own value where the other uses one from outside.
// CHECK-LABEL: func @own_and_outer_value(
// CHECK-COUNT-2: call @use
func.func @own_and_outer_value(%c: i1, %a: i32) {
  cf.cond_br %c, ^left, ^right
^left:
  %l = arith.muli %a, %a : i32
  func.call @use(%l, %l, %l) : (i32, i32, i32) -> ()
  return
^right:
  %r = arith.muli %a, %a : i32
  func.call @use(%r, %r, %a) : (i32, i32, i32) -> ()
  return
}

// CHECK-LABEL: func @same_on_every_edge(
// CHECK-SAME: %{{.*}}: i1, %[[A:.*]]: i32, %{{.*}}: i32)
// CHECK: ^{{.*}}(%[[V:[0-9]+]]: i32):
// CHECK-NEXT: call @use(%[[A]], %[[V]], %[[V]])
func.func @same_on_every_edge(%c: i1, %a: i32, %b: i32) {
  cf.cond_br %c, ^join(%a, %a : i32, i32), ^other
^other:
  func.call @use(%b, %b, %b) : (i32, i32, i32) -> ()
  cf.br ^join(%a, %b : i32, i32)
^join(%same: i32, %varying: i32):
  func.call @use(%same, %varying, %varying) : (i32, i32, i32) -> ()
  return
}
