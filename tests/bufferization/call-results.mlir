// RUN: terrace opt %s --one-shot-bufferize=bufferize-function-boundaries | terrace run | FileCheck %s --match-full-lines
// RUN: terrace run %s | FileCheck %s --match-full-lines

!t = tensor<1xi32>

func.func private @twice(%c: i1, %t: !t) -> (!t, !t) {
  %one = arith.constant 1 : i32
  %new = tensor.from_elements %one : !t
  %r = arith.select %c, %t, %new : !t
  return %r, %r : !t, !t
}

func.func private @or_constant(%c: i1, %t: !t) -> !t {
  %constant = arith.constant dense<2> : !t
  %r = arith.select %c, %t, %constant : !t
  return %r : !t
}

func.func private @recursive(%again: i1) -> (!t, !t) {
  %r:2 = scf.if %again -> (!t, !t) {
    %no = arith.constant false
    %inner:2 = func.call @recursive(%no) : (i1) -> (!t, !t)
    scf.yield %inner#0, %inner#1 : !t, !t
  } else {
    %constant = arith.constant dense<3> : !t
    scf.yield %constant, %constant : !t, !t
  }
  return %r#0, %r#1 : !t, !t
}

func.func @main() {
  %no = arith.constant false
  %yes = arith.constant true
  %c0 = arith.constant 0 : index
  %nine = arith.constant 9 : i32

  // The results share a buffer even if the argument is copied.
  // CHECK: 1
  %t = tensor.from_elements %nine : !t
  %a, %b = call @twice(%no, %t) : (i1, !t) -> (!t, !t)
  %u = tensor.insert %nine into %b[%c0] : !t
  %x = tensor.extract %a[%c0] : !t
  vector.print %x : i32

  // A result that may be the argument may also be a constant.
  // CHECK-NEXT: 2
  %s = tensor.from_elements %nine : !t
  %first = call @or_constant(%no, %s) : (i1, !t) -> !t
  %v = tensor.insert %nine into %first[%c0] : !t
  %second = call @or_constant(%no, %v) : (i1, !t) -> !t
  %y = tensor.extract %second[%c0] : !t
  vector.print %y : i32

  // CHECK-NEXT: 3
  %p, %q = call @recursive(%yes) : (i1) -> (!t, !t)
  %w = tensor.insert %nine into %q[%c0] : !t
  %z = tensor.extract %p[%c0] : !t
  vector.print %z : i32
  return
}
