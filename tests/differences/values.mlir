// Programs whose values LLVM 22's folds and expansions change.
// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace opt %s --canonicalize --cse | terrace run -O2 | FileCheck %s --match-full-lines
// RUN: terrace opt %s --arith-expand --lower-affine --convert-scf-to-cf --convert-index-to-llvm \
// RUN:   | terrace run | FileCheck %s --match-full-lines

func.func @gathered_constants(%x: i8) -> i1 attributes {no_inline} {
  %hundred = arith.constant 100 : i8
  %0 = arith.addi %x, %hundred overflow<nsw> : i8
  %1 = arith.addi %0, %hundred overflow<nsw> : i8
  %grew = arith.cmpi sgt, %1, %x : i8
  return %grew : i1
}

func.func @narrowing_round_trip(%x: index) -> i64 attributes {no_inline} {
  %0 = arith.index_cast %x : index to i8
  %1 = arith.index_cast %0 : i8 to index
  %2 = arith.index_cast %1 : index to i64
  return %2 : i64
}

func.func @rounded_twice(%x: i64) -> i64 attributes {no_inline} {
  %0 = arith.sitofp %x : i64 to f64
  %1 = arith.truncf %0 : f64 to f32
  %2 = arith.fptosi %1 : f32 to i64
  return %2 : i64
}

func.func @zeros(%a: f32, %b: f32) attributes {no_inline} {
  %greater = arith.maximumf %a, %b : f32
  %lesser = arith.minimumf %b, %a : f32
  vector.print %greater : f32
  vector.print %lesser : f32
  return
}

func.func @divisions(%n: index, %m: index) attributes {no_inline} {
  %up = index.ceildivs %n, %m
  %down = index.floordivs %n, %m
  %affine = affine.apply affine_map<()[s0] -> (s0 ceildiv 4)>()[%n]
  %0 = arith.index_cast %up : index to i64
  %1 = arith.index_cast %down : index to i64
  %2 = arith.index_cast %affine : index to i64
  vector.print %0 : i64
  vector.print %1 : i64
  vector.print %2 : i64
  return
}

func.func @iterations(%lower: i8, %upper: i8, %step: i8) -> i32 attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %count = scf.for %i = %lower to %upper step %step iter_args(%so_far = %zero) -> i32 : i8 {
    %next = arith.addi %so_far, %one : i32
    scf.yield %next : i32
  }
  return %count : i32
}

func.func @main() {
  // CHECK: 1
  %minus_hundred = arith.constant -100 : i8
  %grew = call @gathered_constants(%minus_hundred) : (i8) -> i1
  vector.print %grew : i1

  // CHECK-NEXT: -24
  %thousand = arith.constant 1000 : index
  %low = call @narrowing_round_trip(%thousand) : (index) -> i64
  vector.print %low : i64

  // 2^60 + 2^36 + 1 is a tie for f32 once f64 has dropped the 1.
  // CHECK-NEXT: 1152921504606846976
  %above_tie = arith.constant 1152921573326323713 : i64
  %rounded = call @rounded_twice(%above_tie) : (i64) -> i64
  vector.print %rounded : i64

  // CHECK-NEXT: 0
  // CHECK-NEXT: -0
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  call @zeros(%plus, %minus) : (f32, f32) -> ()

  // CHECK-NEXT: -4611686018427387904
  // CHECK-NEXT: -4611686018427387904
  // CHECK-NEXT: -2305843009213693952
  %least = arith.constant -9223372036854775808 : index
  %two = arith.constant 2 : index
  call @divisions(%least, %two) : (index, index) -> ()

  // CHECK-NEXT: -9223372036854775807
  // CHECK-NEXT: -9223372036854775807
  // CHECK-NEXT: 2305843009213693952
  %greatest = arith.constant 9223372036854775807 : index
  %minus_one = arith.constant -1 : index
  call @divisions(%greatest, %minus_one) : (index, index) -> ()

  // The step after 100 would wrap.
  // CHECK-NEXT: 5
  %end = arith.constant 127 : i8
  %fifty = arith.constant 50 : i8
  %count = call @iterations(%minus_hundred, %end, %fifty) : (i8, i8, i8) -> i32
  vector.print %count : i32
  return
}
