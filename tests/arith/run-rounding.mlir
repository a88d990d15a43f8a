// REQUIRES: clang-22
// RUN: terrace run --backend=jit %s | FileCheck %s --match-full-lines
// RUN: terrace run --backend=llvm %s | FileCheck %s --match-full-lines
// RUN: terrace opt --inline %s | terrace run -O2 - | FileCheck %s --match-full-lines
// RUN: terrace opt --arith-expand=include-f4e2m1 --convert-math-to-libm %s | terrace run - | FileCheck %s --match-full-lines

// The product is a tie, which the small addend decides.

// CHECK: 2050
func.func @case1(%a: f16, %b: f16, %c: f16) {
  %r = math.fma %a, %b, %c : f16
  %wide = arith.extf %r : f16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 258
func.func @case2(%a: bf16, %b: bf16, %c: bf16) {
  %r = math.fma %a, %b, %c : bf16
  %wide = arith.extf %r : bf16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 262
func.func @case3(%a: bf16, %b: bf16, %c: bf16) {
  %r = llvm.intr.fma(%a, %b, %c) : (bf16, bf16, bf16) -> bf16
  %wide = arith.extf %r : bf16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 10240
func.func @case4(%a: f8E5M2, %b: f8E5M2, %c: f8E5M2) {
  %r = math.fma %a, %b, %c : f8E5M2
  %wide = arith.extf %r : f8E5M2 to f64
  vector.print %wide : f64
  return
}

// Just past a tie, by less than an f32 can hold.

// CHECK-NEXT: -1.69083e+07
func.func @case5(%a: i32) {
  %r = arith.sitofp %a : i32 to bf16
  %wide = arith.extf %r : bf16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 1.69083e+07
func.func @case6(%a: i64) {
  %r = llvm.uitofp %a : i64 to bf16
  %wide = arith.extf %r : bf16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 258
func.func @case7(%a: f64) {
  %r = arith.truncf %a : f64 to bf16
  %wide = arith.extf %r : bf16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 2050
func.func @case8(%a: f64) {
  %r = arith.truncf %a : f64 to f16
  %wide = arith.extf %r : f16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 10
func.func @case9(%a: f128) {
  %r = arith.truncf %a : f128 to f8E5M2
  %wide = arith.extf %r : f8E5M2 to f64
  vector.print %wide : f64
  return
}

// Too large for the result.

// CHECK-NEXT: inf
func.func @case10(%a: i400) {
  %r = arith.uitofp %a : i400 to f32
  %wide = arith.extf %r : f32 to f64
  vector.print %wide : f64
  return
}

// Rounding modes.

// CHECK-NEXT: 2050
func.func @case11(%a: f32) {
  %r = arith.truncf %a downward : f32 to f16
  %wide = arith.extf %r : f16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: -258
func.func @case12(%a: f64) {
  %r = arith.truncf %a upward : f64 to bf16
  %wide = arith.extf %r : bf16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 65504
func.func @case13(%a: f32) {
  %r = arith.truncf %a toward_zero : f32 to f16
  %wide = arith.extf %r : f16 to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: 2050
func.func @case14(%a: f32) {
  %r = arith.truncf %a to_nearest_away : f32 to f16
  %wide = arith.extf %r : f16 to f64
  vector.print %wide : f64
  return
}

// A tie goes to the even neighbour, and a small number keeps its sign.

// CHECK-NEXT: 2
func.func @case15(%a: f32) {
  %r = arith.truncf %a : f32 to f4E2M1FN
  %wide = arith.extf %r : f4E2M1FN to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: -0.5
func.func @case16(%a: f32) {
  %r = arith.truncf %a : f32 to f4E2M1FN
  %wide = arith.extf %r : f4E2M1FN to f64
  vector.print %wide : f64
  return
}

// CHECK-NEXT: ( 1.5, -3 )
func.func @extend(%a: vector<2xbf16>) {
  %quad = arith.extf %a : vector<2xbf16> to vector<2xf128>
  %double = arith.truncf %quad : vector<2xf128> to vector<2xf64>
  vector.print %double : vector<2xf64>
  return
}

// The steps of these are not rounded to 16 bits.
// CHECK-NEXT: 0.498047
// CHECK-NEXT: 23424
func.func @in_steps(%x: bf16, %base: bf16, %exponent: i64) {
  %root = math.rsqrt %x : bf16
  vector.print %root : bf16
  %power = math.fpowi %base, %exponent : bf16, i64
  vector.print %power : bf16
  return
}

// `--convert-math-to-libm` calls this, which not every libm has.
func.func @rsqrtf(%x: f32) -> f32 {
  %one = arith.constant 1.0 : f32
  %root = llvm.intr.sqrt(%x) : (f32) -> f32
  %inverse = arith.divf %one, %root : f32
  return %inverse : f32
}

func.func @main() {
  %a1 = arith.constant 3.0 : f16
  %b1 = arith.constant 683.0 : f16
  %c1 = arith.constant 0x0001 : f16
  call @case1(%a1, %b1, %c1) : (f16, f16, f16) -> ()
  %a2 = arith.constant 7.0 : bf16
  %b2 = arith.constant 37.0 : bf16
  %c2 = arith.constant 0x8001 : bf16
  call @case2(%a2, %b2, %c2) : (bf16, bf16, bf16) -> ()
  %a3 = arith.constant 3.0 : bf16
  %b3 = arith.constant 87.0 : bf16
  %c3 = arith.constant 0x0001 : bf16
  call @case3(%a3, %b3, %c3) : (bf16, bf16, bf16) -> ()
  %a4 = arith.constant 96.0 : f8E5M2
  %b4 = arith.constant 96.0 : f8E5M2
  %c4 = arith.constant 0x01 : f8E5M2
  call @case4(%a4, %b4, %c4) : (f8E5M2, f8E5M2, f8E5M2) -> ()
  %a5 = arith.constant -16842753 : i32
  call @case5(%a5) : (i32) -> ()
  %a6 = arith.constant 16842753 : i64
  call @case6(%a6) : (i64) -> ()
  %a7 = arith.constant 257.0000000001 : f64
  call @case7(%a7) : (f64) -> ()
  %a8 = arith.constant 2049.0000000001 : f64
  call @case8(%a8) : (f64) -> ()
  %a9 = arith.constant 0x40022000000000000000000000000001 : f128
  call @case9(%a9) : (f128) -> ()
  %a10 = arith.constant 0x1000000000000000000000000000000000000000000000000000000000000000000000000000 : i400
  call @case10(%a10) : (i400) -> ()
  %a11 = arith.constant 2051.5 : f32
  call @case11(%a11) : (f32) -> ()
  %a12 = arith.constant -259.5 : f64
  call @case12(%a12) : (f64) -> ()
  %a13 = arith.constant 1.0e9 : f32
  call @case13(%a13) : (f32) -> ()
  %a14 = arith.constant 2049.0 : f32
  call @case14(%a14) : (f32) -> ()
  %a15 = arith.constant 2.5 : f32
  call @case15(%a15) : (f32) -> ()
  %a16 = arith.constant -0.3 : f32
  call @case16(%a16) : (f32) -> ()
  %pair = arith.constant dense<[1.5, -3.0]> : vector<2xbf16>
  call @extend(%pair) : (vector<2xbf16>) -> ()
  %x = arith.constant 4.03125 : bf16
  %base = arith.constant 1.1015625 : bf16
  %exponent = arith.constant 104 : i64
  call @in_steps(%x, %base, %exponent) : (bf16, bf16, i64) -> ()
  return
}
