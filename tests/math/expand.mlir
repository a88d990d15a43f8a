// RUN: terrace opt %s --expand-math="target=x86_64-linux-gnu cpu=x86-64-v3" | FileCheck %s --check-prefixes=CHECK,FUSED
// RUN: terrace opt %s --expand-math=target=aarch64-linux-gnu | FileCheck %s --check-prefixes=CHECK,FUSED
// RUN: terrace opt %s --expand-math=target=x86_64-linux-gnu | FileCheck %s --implicit-check-not=math.fma
// Tuning grants no instruction, and lower levels keep libm.
// RUN: terrace lower %s -O3 --cpu=x86-64 --target=x86_64-linux-gnu --tune=avx2 | FileCheck %s --check-prefix=O3 --implicit-check-not=llvm.fma --implicit-check-not=llvm.exp.v5f32
// RUN: terrace lower %s -O2 | FileCheck %s --check-prefix=O2

// O3: define {{.*}} @odd_width
// O2: call <5 x float> @llvm.exp.v5f32

// CHECK-LABEL: @odd_width
// CHECK-NOT: math.exp
// FUSED-COUNT-10: math.fma {{.*}} : vector<5xf32>
// CHECK-NOT: math.
// CHECK: return
func.func @odd_width(%x: vector<5xf32>) -> vector<5xf32> {
  %y = math.exp %x : vector<5xf32>
  return %y : vector<5xf32>
}

// CHECK-LABEL: @scalar
// CHECK-NEXT: math.tanh
func.func @scalar(%x: f32) -> f32 {
  %y = math.tanh %x : f32
  return %y : f32
}

// CHECK-LABEL: @kernel
// CHECK-NOT: math.tanh
// CHECK: arith.divf {{.*}} : f64
// CHECK-NOT: math.tanh
// CHECK: return
func.func @kernel(%x: f64) -> f64 attributes {terrace.kernel} {
  %y = math.tanh %x : f64
  return %y : f64
}

// CHECK-LABEL: @narrow_rows
// CHECK: vector.extract %arg0[0]
// CHECK-NEXT: arith.extf {{.*}} : vector<4xbf16> to vector<4xf32>
// CHECK: arith.truncf {{.*}} : vector<4xf32> to vector<4xbf16>
// CHECK: vector.extract %arg0[1]
// CHECK-NOT: math.erf
// CHECK: return
func.func @narrow_rows(%x: vector<2x4xbf16>) -> vector<2x4xbf16> {
  %y = math.erf %x : vector<2x4xbf16>
  return %y : vector<2x4xbf16>
}

// CHECK-LABEL: @huge_angles
// CHECK-NOT: math.sin
// CHECK: %[[ANY:.*]] = vector.reduction <or>
// CHECK-NEXT: scf.if %[[ANY]]
// CHECK-NEXT: math.sin %arg0
func.func @huge_angles(%x: vector<4xf64>) -> vector<4xf64> {
  %y = math.sin %x : vector<4xf64>
  return %y : vector<4xf64>
}

// CHECK-LABEL: @square
// CHECK: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: return %[[SQUARE]]
func.func @square(%x: vector<8xf32>) -> vector<8xf32> {
  %two = arith.constant 2.0 : f32
  %twos = vector.broadcast %two : f32 to vector<8xf32>
  %y = math.powf %x, %twos : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: @wider_than_f64
// CHECK-NEXT: math.log
func.func @wider_than_f64(%x: vector<2xf128>) -> vector<2xf128> {
  %y = math.log %x : vector<2xf128>
  return %y : vector<2xf128>
}
