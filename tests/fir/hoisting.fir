// RUN: terrace opt %s --loop-invariant-code-motion | FileCheck %s

// A load stays, and so does a remainder in a loop that may not run.
// CHECK-LABEL: func.func @unknown_bounds
// CHECK-NEXT: arith.muli
// CHECK-NEXT: fir.do_loop
// CHECK-NEXT: arith.remsi
// CHECK-NEXT: fir.load
func.func @unknown_bounds(%n: index, %x: i32, %y: i32, %out: !fir.ref<i32>) {
  fir.do_loop %i = %n to %n step %n {
    %product = arith.muli %x, %y : i32
    %rest = arith.remsi %product, %y : i32
    %old = fir.load %out : !fir.ref<i32>
    %sum = arith.addi %old, %rest : i32
    fir.store %sum to %out : !fir.ref<i32>
  }
  return
}

// Whether a loop runs depends on the sign of its step.
// CHECK-LABEL: func.func @directions
// CHECK: arith.remsi
// CHECK-NEXT: fir.do_loop
// CHECK: fir.do_loop
// CHECK-NEXT: arith.remui
func.func @directions(%x: i32, %y: i32, %out: !fir.ref<i32>) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %back = arith.constant -1 : index
  fir.do_loop %i = %c4 to %c1 step %back {
    %rest = arith.remsi %x, %y : i32
    fir.store %rest to %out : !fir.ref<i32>
  }
  fir.do_loop %i = %c1 to %c4 step %back {
    %rest = arith.remui %x, %y : i32
    fir.store %rest to %out : !fir.ref<i32>
  }
  return
}

// CHECK-LABEL: func.func @while
// CHECK-NEXT: arith.cmpi
// CHECK-NEXT: fir.iterate_while
func.func @while(%n: index, %x: i32, %y: i32, %start: i1) -> i1 {
  %ended = fir.iterate_while (%i = %n to %n step %n) and (%going = %start) {
    %less = arith.cmpi slt, %x, %y : i32
    fir.result %less : i1
  }
  return %ended : i1
}
