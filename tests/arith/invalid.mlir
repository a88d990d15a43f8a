// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @f(%x: f32) {
  // expected-error@+1 {{must be signless-integer-like}}
  %0 = arith.addi %x, %x : f32
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{must be wider than}}
  %0 = arith.extsi %x : i32 to i16
  return
}

// -----

func.func @f(%x: vector<2xi8>) {
  // expected-error@+1 {{same shape}}
  %0 = arith.extui %x : vector<2xi8> to vector<3xi16>
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{to or from index}}
  %0 = arith.index_cast %x : i32 to i64
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{must be as wide as}}
  %0 = arith.bitcast %x : i32 to f64
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{did you mean 'slt'}}
  %0 = arith.cmpi sltt, %x, %x : i32
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{result #0 must be 'i1'}}
  %0 = "arith.cmpi"(%x, %x) <{predicate = 0}> : (i32, i32) -> vector<2xi1>
  return
}

// -----

// expected-error@+1 {{must be signless}}
%0 = arith.constant 1 : ui8
