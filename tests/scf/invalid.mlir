// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // expected-error @+1 {{expected 1 types}}
  %0:2 = scf.for %i = %n to %n step %n iter_args(%x = %n) -> (index, index) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{induction variable to have the type of the bounds}}
  "scf.for"(%n, %n, %n) ({ ^bb0(%i: i32): scf.yield }) : (index, index, index) -> ()
  return
}

// -----

func.func @f(%n: index, %c: i1) {
  // expected-error @+1 {{yielded value #0 has type 'i1'}}
  %0 = scf.for %i = %n to %n step %n iter_args(%x = %n) -> index { scf.yield %c : i1 }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{needs an else region}}
  %0 = scf.if %c -> i1 { scf.yield %c : i1 }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{has 0 yielded values for 1 results}}
  %0 = scf.if %c -> i1 { scf.yield %c : i1 } else {}
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{'before' region to end with 'scf.condition'}}
  scf.while : () -> () { scf.yield } do { scf.yield }
  return
}

// -----

func.func @f(%c: i1) {
  // expected-error @+1 {{has 1 forwarded values for 0 'after' arguments}}
  %0 = scf.while : () -> i1 { scf.condition(%c) %c : i1 } do { scf.yield }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{two cases for the value 1}}
  scf.index_switch %n case 1 { scf.yield } case 1 { scf.yield } default {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{0 case regions for 1 case values}}
  "scf.index_switch"(%n) <{cases = array<i64: 1>}> ({ scf.yield }) : (index) -> ()
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{at least one block}}
  scf.execute_region {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{one operand for each induction variable}}
  scf.parallel (%i, %j) = (%n) to (%n) step (%n) {}
  return
}

// -----

func.func @f(%n: index) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{steps must be positive}}
  scf.parallel (%i) = (%n) to (%n) step (%zero) {}
  return
}

// -----

func.func @f(%n: index, %c: i1) {
  // expected-error @+1 {{1 results for 0 reductions}}
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%c) -> i1 {}
  return
}

// -----

func.func @f(%n: index, %c: i1) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%c) -> i1 {
    // expected-error @+1 {{must take two arguments of 'i1'}}
    scf.reduce(%c : i1) { ^bb0(%a: i1): scf.reduce.return %a : i1 }
  }
  return
}

// -----

func.func @f(%n: index, %c: i1) {
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%c) -> i1 {
    // expected-error @+1 {{must return 'i1'}}
    scf.reduce(%c : i1) { ^bb0(%a: i1, %b: i1): scf.reduce.return %n : index }
  }
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{expected 2 upper bound values}}
  scf.forall (%i, %j) in (%n) {}
  return
}

// -----

func.func @f(%n: index) {
  // expected-error @+1 {{only updates of shared tensors}}
  scf.forall (%i) in (%n) { scf.forall.in_parallel { %0 = arith.addi %i, %i : index } }
  return
}
