// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run -O2 %s | FileCheck %s --match-full-lines

// The finite values are from mpmath, and the others from annex G of the C standard.

func.func @show_f64(%z: complex<f64>) {
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  %both = vector.from_elements %re, %im : vector<2xf64>
  vector.print %both : vector<2xf64>
  return
}

func.func @show_f32(%z: complex<f32>) {
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %both = vector.from_elements %re, %im : vector<2xf32>
  vector.print %both : vector<2xf32>
  return
}

func.func @main() {
  // Near a zero.
  // CHECK: ( 5e-19, 1e-09 )
  %z1 = complex.constant [1.0 : f64, 1.0e-09 : f64] : complex<f64>
  %r1 = complex.log %z1 : complex<f64>
  call @show_f64(%r1) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 2.22045e-17, 0.927295 )
  %z2 = complex.constant [0.6 : f64, 0.8 : f64] : complex<f64>
  %r2 = complex.log %z2 : complex<f64>
  call @show_f64(%r2) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1e-20, 1e-20 )
  %z3 = complex.constant [1.0e-20 : f64, 1.0e-20 : f64] : complex<f64>
  %r3 = complex.log1p %z3 : complex<f64>
  call @show_f64(%r3) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1.25001e-21, 1e-05 )
  %z4 = complex.constant [-5.0e-11 : f64, 1.0e-05 : f64] : complex<f64>
  %r4 = complex.log1p %z4 : complex<f64>
  call @show_f64(%r4) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1e-20, 1e-20 )
  %z5 = complex.constant [1.0e-20 : f64, 1.0e-20 : f64] : complex<f64>
  %r5 = complex.expm1 %z5 : complex<f64>
  call @show_f64(%r5) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1e-20, 1e-20 )
  %z6 = complex.constant [1.0e-20 : f64, 1.0e-20 : f64] : complex<f64>
  %r6 = complex.sin %z6 : complex<f64>
  call @show_f64(%r6) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0.540302, -8.41471e-21 )
  %z7 = complex.constant [1.0 : f64, 1.0e-20 : f64] : complex<f64>
  %r7 = complex.cos %z7 : complex<f64>
  call @show_f64(%r7) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1e-20, 1e-20 )
  %z8 = complex.constant [1.0e-20 : f64, 1.0e-20 : f64] : complex<f64>
  %r8 = complex.tan %z8 : complex<f64>
  call @show_f64(%r8) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1e-20, 1e-20 )
  %z9 = complex.constant [1.0e-20 : f64, 1.0e-20 : f64] : complex<f64>
  %w9 = complex.constant [1.0 : f64, 0.0 : f64] : complex<f64>
  %r9 = complex.atan2 %z9, %w9 : complex<f64>
  call @show_f64(%r9) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1, 1.11022e-16 )
  %z10 = complex.constant [1.0 : f64, 1.0000000000000002 : f64] : complex<f64>
  %w10 = complex.constant [1.0 : f64, 1.0 : f64] : complex<f64>
  %r10 = complex.div %z10, %w10 : complex<f64>
  call @show_f64(%r10) : (complex<f64>) -> ()

  // On and near a cut.
  // CHECK-NEXT: ( 2.5e-31, 2 )
  %z11 = complex.constant [-4.0 : f64, 1.0e-30 : f64] : complex<f64>
  %r11 = complex.sqrt %z11 : complex<f64>
  call @show_f64(%r11) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 6.25e-32, 0.5 )
  %z12 = complex.constant [-4.0 : f64, -1.0e-30 : f64] : complex<f64>
  %r12 = complex.rsqrt %z12 : complex<f64>
  call @show_f64(%r12) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 2.5e-31, 2 )
  %z13 = complex.constant [-4.0 : f64, 1.0e-30 : f64] : complex<f64>
  %w13 = complex.constant [0.5 : f64, 0.0 : f64] : complex<f64>
  %r13 = complex.pow %z13, %w13 : complex<f64>
  call @show_f64(%r13) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, -2 )
  %z14 = complex.constant [-4.0 : f64, -0.0 : f64] : complex<f64>
  %r14 = complex.sqrt %z14 : complex<f64>
  call @show_f64(%r14) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, -3.14159 )
  %z15 = complex.constant [-1.0 : f64, -0.0 : f64] : complex<f64>
  %r15 = complex.log %z15 : complex<f64>
  call @show_f64(%r15) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, 2 )
  %z16 = complex.constant [-4.0 : f64, 0.0 : f64] : complex<f64>
  %w16 = complex.constant [0.5 : f64, 0.0 : f64] : complex<f64>
  %r16 = complex.pow %z16, %w16 : complex<f64>
  call @show_f64(%r16) : (complex<f64>) -> ()
  // CHECK-NEXT: ( -3, 4 )
  %z17 = complex.constant [1.0 : f64, 2.0 : f64] : complex<f64>
  %w17 = complex.constant [2.0 : f64, 0.0 : f64] : complex<f64>
  %r17 = complex.pow %z17, %w17 : complex<f64>
  call @show_f64(%r17) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 3.14159, -1e-60 )
  %z18 = complex.constant [1.0e-30 : f64, 0.0 : f64] : complex<f64>
  %w18 = complex.constant [-1.0 : f64, 1.0e-30 : f64] : complex<f64>
  %r18 = complex.atan2 %z18, %w18 : complex<f64>
  call @show_f64(%r18) : (complex<f64>) -> ()

  // Where a step of the plain formula overflows or underflows.
  // CHECK-NEXT: ( 710.073, 0.785398 )
  %z19 = complex.constant [1.7e+308 : f64, 1.7e+308 : f64] : complex<f64>
  %r19 = complex.log %z19 : complex<f64>
  call @show_f64(%r19) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1.43251e+154, 5.93365e+153 )
  %z20 = complex.constant [1.7e+308 : f64, 1.7e+308 : f64] : complex<f64>
  %r20 = complex.sqrt %z20 : complex<f64>
  call @show_f64(%r20) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 2.44211e-162, 1.01155e-162 )
  %z21 = complex.constant [5.0e-324 : f64, 5.0e-324 : f64] : complex<f64>
  %r21 = complex.sqrt %z21 : complex<f64>
  call @show_f64(%r21) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0.707107, -0.707107 )
  %z22 = complex.constant [1.7e+308 : f64, -1.7e+308 : f64] : complex<f64>
  %r22 = complex.sign %z22 : complex<f64>
  call @show_f64(%r22) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, 1 )
  %z23 = complex.constant [1.0e+308 : f64, 1.0e+308 : f64] : complex<f64>
  %w23 = complex.constant [1.0e+308 : f64, -1.0e+308 : f64] : complex<f64>
  %r23 = complex.div %z23, %w23 : complex<f64>
  call @show_f64(%r23) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0.5, -0.5 )
  %z24 = complex.constant [1.0e-310 : f64, 0.0 : f64] : complex<f64>
  %w24 = complex.constant [1.0e-310 : f64, 1.0e-310 : f64] : complex<f64>
  %r24 = complex.div %z24, %w24 : complex<f64>
  call @show_f64(%r24) : (complex<f64>) -> ()
  // CHECK-NEXT: ( inf, 2.4213e+305 )
  %z25 = complex.constant [1440.0 : f64, 1.0e-320 : f64] : complex<f64>
  %r25 = complex.exp %z25 : complex<f64>
  call @show_f64(%r25) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 9.85036e+133, inf )
  %z26 = complex.constant [1.0e-300 : f64, 1000.0 : f64] : complex<f64>
  %r26 = complex.sin %z26 : complex<f64>
  call @show_f64(%r26) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1.40855e+308, -1.1864e+308 )
  %z27 = complex.constant [0.7 : f64, 710.5 : f64] : complex<f64>
  %r27 = complex.cos %z27 : complex<f64>
  call @show_f64(%r27) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1, 1.79308e-304 )
  %z28 = complex.constant [350.0 : f64, 1.0 : f64] : complex<f64>
  %r28 = complex.tanh %z28 : complex<f64>
  call @show_f64(%r28) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 4.32036e-302, -5.12357e-302 )
  %z29 = complex.constant [1.0e+300 : f64, 1.0e+300 : f64] : complex<f64>
  %w29 = complex.constant [-1.0 : f64, 3.0 : f64] : complex<f64>
  %r29 = complex.pow %z29, %w29 : complex<f64>
  call @show_f64(%r29) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0.553574, 0.402359 )
  %z30 = complex.constant [1.0e+200 : f64, 1.0e+200 : f64] : complex<f64>
  %w30 = complex.constant [2.0e+200 : f64, 0.0 : f64] : complex<f64>
  %r30 = complex.atan2 %z30, %w30 : complex<f64>
  call @show_f64(%r30) : (complex<f64>) -> ()

  // Zeros and infinities.
  // CHECK-NEXT: ( 0, -0 )
  %z31 = complex.constant [0.0 : f64, -0.0 : f64] : complex<f64>
  %r31 = complex.sqrt %z31 : complex<f64>
  call @show_f64(%r31) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, inf )
  %z32 = complex.constant [0xFFF0000000000000 : f64, 1.0 : f64] : complex<f64>
  %r32 = complex.sqrt %z32 : complex<f64>
  call @show_f64(%r32) : (complex<f64>) -> ()
  // CHECK-NEXT: ( inf, inf )
  %z33 = complex.constant [0x7FF8000000000000 : f64, 0x7FF0000000000000 : f64] : complex<f64>
  %r33 = complex.sqrt %z33 : complex<f64>
  call @show_f64(%r33) : (complex<f64>) -> ()
  // CHECK-NEXT: ( inf, -0 )
  %z34 = complex.constant [0x7FF0000000000000 : f64, -0.0 : f64] : complex<f64>
  %r34 = complex.exp %z34 : complex<f64>
  call @show_f64(%r34) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, 0 )
  %z35 = complex.constant [0xFFF0000000000000 : f64, 0x7FF8000000000000 : f64] : complex<f64>
  %r35 = complex.exp %z35 : complex<f64>
  call @show_f64(%r35) : (complex<f64>) -> ()
  // CHECK-NEXT: ( inf, {{-?}}nan )
  %z36 = complex.constant [0xFFF0000000000000 : f64, 0x7FF8000000000000 : f64] : complex<f64>
  %r36 = complex.log %z36 : complex<f64>
  call @show_f64(%r36) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, inf )
  %z37 = complex.constant [0.0 : f64, 0x7FF0000000000000 : f64] : complex<f64>
  %r37 = complex.sin %z37 : complex<f64>
  call @show_f64(%r37) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1, -0 )
  %z38 = complex.constant [0x7FF0000000000000 : f64, -0.0 : f64] : complex<f64>
  %r38 = complex.tanh %z38 : complex<f64>
  call @show_f64(%r38) : (complex<f64>) -> ()
  // CHECK-NEXT: ( inf, inf )
  %z39 = complex.constant [1.0 : f64, 1.0 : f64] : complex<f64>
  %w39 = complex.constant [0.0 : f64, 0.0 : f64] : complex<f64>
  %r39 = complex.div %z39, %w39 : complex<f64>
  call @show_f64(%r39) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 0, 0 )
  %z40 = complex.constant [1.0 : f64, 1.0 : f64] : complex<f64>
  %w40 = complex.constant [0x7FF0000000000000 : f64, 0.0 : f64] : complex<f64>
  %r40 = complex.div %z40, %w40 : complex<f64>
  call @show_f64(%r40) : (complex<f64>) -> ()
  // CHECK-NEXT: ( 1, 0 )
  %z41 = complex.constant [0.0 : f64, 0.0 : f64] : complex<f64>
  %w41 = complex.constant [0.0 : f64, 0.0 : f64] : complex<f64>
  %r41 = complex.pow %z41, %w41 : complex<f64>
  call @show_f64(%r41) : (complex<f64>) -> ()

  // In f32.
  // CHECK-NEXT: ( 0, 2 )
  %z42 = complex.constant [-4.0 : f32, 0.0 : f32] : complex<f32>
  %r42 = complex.sqrt %z42 : complex<f32>
  call @show_f32(%r42) : (complex<f32>) -> ()
  // CHECK-NEXT: ( 5e-19, 1e-09 )
  %z43 = complex.constant [1.0 : f32, 1.0e-09 : f32] : complex<f32>
  %r43 = complex.log %z43 : complex<f32>
  call @show_f32(%r43) : (complex<f32>) -> ()
  // CHECK-NEXT: ( 1.90298e+19, 7.88239e+18 )
  %z44 = complex.constant [3.0e+38 : f32, 3.0e+38 : f32] : complex<f32>
  %r44 = complex.sqrt %z44 : complex<f32>
  call @show_f32(%r44) : (complex<f32>) -> ()
  // CHECK-NEXT: ( 1.34406e+23, inf )
  %z45 = complex.constant [1.0e-20 : f32, 100.0 : f32] : complex<f32>
  %r45 = complex.sin %z45 : complex<f32>
  call @show_f32(%r45) : (complex<f32>) -> ()
  // CHECK-NEXT: ( 0, 1 )
  %z46 = complex.constant [3.0e+38 : f32, 3.0e+38 : f32] : complex<f32>
  %w46 = complex.constant [3.0e+38 : f32, -3.0e+38 : f32] : complex<f32>
  %r46 = complex.div %z46, %w46 : complex<f32>
  call @show_f32(%r46) : (complex<f32>) -> ()
  // CHECK-NEXT: ( -8, 0 )
  %z47 = complex.constant [-2.0 : f32, 0.0 : f32] : complex<f32>
  %w47 = complex.constant [3.0 : f32, 0.0 : f32] : complex<f32>
  %r47 = complex.pow %z47, %w47 : complex<f32>
  call @show_f32(%r47) : (complex<f32>) -> ()
  return
}
