// RUN: terrace opt %s --canonicalize | FileCheck %s

!c = complex<f64>

// CHECK: n = #complex.number<:f32 5.000000e-01, -2.000000e+00> : complex<f32>}
func.func private @number() attributes {n = #complex.number<:f32 0.5, -2.0>}

// CHECK-LABEL: @parts
// CHECK-DAG: %[[K:.*]] = arith.constant 4.0
// CHECK-DAG: %[[N:.*]] = arith.negf %arg2
// CHECK: return %arg0, %[[K]], %[[N]]
func.func @parts(%z: !c, %x: f64, %y: f64) -> (!c, f64, f64) {
  %re = complex.re %z : !c
  %im = complex.im %z : !c
  %same = complex.create %re, %im : !c
  %k = complex.constant [3.0, 4.0] : !c
  %four = complex.im %k : !c
  %w = complex.create %x, %y : !c
  %minus_w = complex.neg %w : !c
  %minus_y = complex.im %minus_w : !c
  return %same, %four, %minus_y : !c, f64, f64
}

// CHECK-LABEL: @identities
// CHECK-NEXT: return %arg0
func.func @identities(%z: !c, %w: !c) -> !c {
  %zero = complex.constant [0.0, 0.0] : !c
  %one = complex.constant [1.0, 0.0] : !c
  %minus_zero = complex.constant [-0.0, -0.0] : !c
  %0 = complex.add %z, %minus_zero : !c
  %1 = complex.sub %0, %zero : !c
  %2 = complex.mul %1, %one fastmath<nnan,nsz> : !c
  %3 = complex.div %2, %one fastmath<fast> : !c
  %4 = complex.conj %3 : !c
  %5 = complex.conj %4 : !c
  %6 = complex.log %5 : !c
  %7 = complex.exp %6 fastmath<reassoc,afn> : !c
  %8 = complex.sub %7, %w fastmath<reassoc> : !c
  %9 = complex.add %w, %8 fastmath<reassoc> : !c
  return %9 : !c
}

// Rounding may absorb %z, and the logarithm wraps its imaginary part.
// CHECK-LABEL: @not_identities
// CHECK-NEXT: complex.add
// CHECK-NEXT: complex.sub
// CHECK-NEXT: complex.exp
// CHECK-NEXT: complex.log
func.func @not_identities(%z: !c, %w: !c) -> !c {
  %0 = complex.add %z, %w : !c
  %1 = complex.sub %0, %w : !c
  %2 = complex.exp %1 : !c
  %3 = complex.log %2 : !c
  return %3 : !c
}

// -0 + 0 is 0, an infinity times 0 is NaN, and `log` rounds.
// CHECK-LABEL: @zeros_and_infinities
// CHECK: complex.add
// CHECK-NEXT: complex.mul
// CHECK-NEXT: complex.div
// CHECK-NEXT: complex.log
// CHECK-NEXT: complex.exp
func.func @zeros_and_infinities(%z: !c) -> !c {
  %zero = complex.constant [0.0, 0.0] : !c
  %one = complex.constant [1.0, 0.0] : !c
  %0 = complex.add %z, %zero : !c
  %1 = complex.mul %0, %one : !c
  %2 = complex.div %1, %one : !c
  %3 = complex.log %2 : !c
  %4 = complex.exp %3 : !c
  return %4 : !c
}

// CHECK-LABEL: @bitcasts
// CHECK-NEXT: %[[F:.*]] = arith.bitcast %arg0 : i32 to f32
// CHECK-NEXT: %[[I:.*]] = complex.bitcast %arg1 : complex<f16> to i32
// CHECK-NEXT: %[[C:.*]] = complex.bitcast %[[I]] : i32 to complex<i16>
// CHECK-NEXT: return %[[F]], %[[C]]
func.func @bitcasts(%bits: i32, %z: complex<f16>) -> (f32, complex<i16>) {
  %0 = complex.bitcast %bits : i32 to complex<f16>
  %1 = complex.bitcast %0 : complex<f16> to f32
  %2 = complex.bitcast %z : complex<f16> to f32
  %3 = arith.bitcast %2 : f32 to i32
  %4 = complex.bitcast %3 : i32 to complex<i16>
  return %1, %4 : f32, complex<i16>
}
