// RUN: terrace opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// CHECK-LABEL: @at_most_once
// CHECK-NEXT: "t.once"(%arg0)
// CHECK-NEXT: return
func.func @at_most_once(%n: index) {
  %four = arith.constant 4 : index
  %end = arith.addi %n, %four overflow<nsw> : index
  scf.for %i = %n to %n step %four { "t.never"() : () -> () }
  scf.for %i = %n to %end step %four { "t.once"(%i) : (index) -> () }
  return
}

// Upstream deletes both loops: it takes the first's distance and the second's step for negative.
// CHECK-LABEL: @top_bit
// CHECK:      scf.for
// CHECK-NEXT:   "t.twice"
// CHECK:      "t.once"
func.func @top_bit() {
  %low = arith.constant -100 : i8
  %zero = arith.constant 0 : i8
  %high = arith.constant 100 : i8
  scf.for %i = %low to %high step %high : i8 { "t.twice"() : () -> () }
  scf.for unsigned %i = %zero to %high step %low : i8 { "t.once"() : () -> () }
  return
}

// CHECK-LABEL: @carried_values
// CHECK-NEXT: %0 = scf.for {{.*}} iter_args(%[[X:.*]] = %arg2) -> (i32) {
// CHECK-NEXT:   "t.next"(%arg2, %[[X]], %[[X]])
// CHECK:      return %arg2, %0, %0
func.func @carried_values(%m: index, %n: index, %a: i32) -> (i32, i32, i32) {
  %r:4 = scf.for %i = %m to %n step %m iter_args(%same = %a, %x = %a, %twin = %a, %idle = %m) -> (i32, i32, i32, index) {
    %y = "t.next"(%same, %x, %twin) : (i32, i32, i32) -> i32
    scf.yield %same, %y, %y, %i : i32, i32, i32, index
  }
  return %r#0, %r#1, %r#2 : i32, i32, i32
}

// CHECK-LABEL: @known_in_body
// CHECK: "t.use"(%true, %false)
func.func @known_in_body(%limit: i32) {
  %r:2 = scf.while : () -> (i1, i32) {
    %x = "t.next"() : () -> i32
    %c = arith.cmpi slt, %x, %limit : i32
    scf.condition(%c) %c, %x : i1, i32
  } do {
  ^bb0(%d: i1, %y: i32):
    %e = arith.cmpi sge, %y, %limit : i32
    "t.use"(%d, %e) : (i1, i1) -> ()
    scf.yield
  }
  return
}

// CHECK-LABEL: @aligned
// CHECK: scf.condition(%{{.*}}) %arg2, %arg3 : i32, f32
// CHECK: return %0#1, %0#0
func.func @aligned(%a: i32, %b: f32) -> (f32, i32) {
  %r:2 = scf.while (%x = %a, %y = %b) : (i32, f32) -> (f32, i32) {
    %c = "t.test"() : () -> i1
    scf.condition(%c) %y, %x : f32, i32
  } do {
  ^bb0(%y: f32, %x: i32):
    %next:2 = "t.next"(%x, %y) : (i32, f32) -> (i32, f32)
    scf.yield %next#0, %next#1 : i32, f32
  }
  return %r#0, %r#1 : f32, i32
}

// The branch's result is forwarded twice, and the body must see it in both places.
// CHECK-LABEL: @if_before_condition
// CHECK-NOT:  scf.if
// CHECK:      ^bb0(%[[X:.*]]: i32):
// CHECK-NEXT:   %[[Y:.*]] = "t.then"(%[[X]])
// CHECK-NEXT:   "t.use"(%[[Y]], %[[Y]], %[[X]])
// CHECK:      return %arg0
func.func @if_before_condition(%a: i32) -> i32 {
  %r:3 = scf.while : () -> (i32, i32, i32) {
    %c, %x = "t.test"() : () -> (i1, i32)
    %v:2 = scf.if %c -> (i32, i32) {
      %y = "t.then"(%x) : (i32) -> i32
      scf.yield %y, %x : i32, i32
    } else {
      scf.yield %a, %a : i32, i32
    }
    scf.condition(%c) %v#0, %v#0, %v#1 : i32, i32, i32
  } do {
  ^bb0(%p: i32, %q: i32, %s: i32):
    "t.use"(%p, %q, %s) : (i32, i32, i32) -> ()
    scf.yield
  }
  return %r#0 : i32
}

// CHECK-LABEL: @parallel
// CHECK:      scf.parallel (%[[I:.*]], %[[K:.*]]) = (%c0, %c0) to (%arg0, %arg0) step (%c1, %c1) {
// CHECK-NEXT:   "t.use"(%[[I]], %c0, %[[K]])
// CHECK:      %[[R:.*]] = "t.combine"(%arg0, %c0)
// CHECK-NEXT: return %[[R]]
func.func @parallel(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c1) step (%c1, %c1) {
    scf.parallel (%k) = (%c0) to (%n) step (%c1) { "t.use"(%i, %j, %k) : (index, index, index) -> () }
  }
  %r = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%n) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %c = "t.combine"(%a, %b) : (index, index) -> index
      scf.reduce.return %c : index
    }
  }
  return %r : index
}

// CHECK-LABEL: @forall
// CHECK:      scf.forall (%[[I:.*]]) in (8) {
// CHECK-NEXT:   "t.use"(%[[I]], %c3, %arg0)
// CHECK:      "t.once"(%c3)
// CHECK-NEXT: return %arg0
func.func @forall(%t: tensor<8xf32>) -> tensor<8xf32> {
  %c8 = arith.constant 8 : index
  %r = scf.forall (%i, %j) = (0, 3) to (%c8, 4) step (1, 1) shared_outs(%o = %t) -> tensor<8xf32> {
    "t.use"(%i, %j, %o) : (index, index, tensor<8xf32>) -> ()
  }
  scf.forall (%i) = (3) to (5) step (2) { "t.once"(%i) : (index) -> () }
  return %r : tensor<8xf32>
}
