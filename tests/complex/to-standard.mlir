// RUN: mlir-opt %s --convert-complex-to-standard | FileCheck %s --check-prefixes=CHECK,IMPROVED
// RUN: mlir-opt %s --convert-complex-to-standard=complex-range=basic | FileCheck %s --check-prefixes=CHECK,BASIC

!c = complex<f32>

// The ratio of the parts may be NaN for finite input, so it loses nnan and ninf.
// CHECK-LABEL: @abs
// CHECK: %[[MAX:.*]] = arith.maximumf {{.*}} fastmath<nnan,ninf,nsz>
// CHECK: %[[MIN:.*]] = arith.minimumf {{.*}} fastmath<nnan,ninf,nsz>
// CHECK: arith.divf %[[MIN]], %[[MAX]] fastmath<nsz>
func.func @abs(%z: !c) -> f32 {
  %r = complex.abs %z fastmath<nnan,ninf,nsz> : !c
  return %r : f32
}

// CHECK-LABEL: @finite_sqrt
// CHECK-NOT: 0x7F800000
// CHECK: return
func.func @finite_sqrt(%z: !c) -> !c {
  %r = complex.sqrt %z fastmath<nnan,ninf> : !c
  return %r : !c
}

// CHECK-LABEL: @quotient
// BASIC-COUNT-2: arith.divf
// BASIC-NEXT: complex.create
// IMPROVED-COUNT-6: arith.divf
// IMPROVED: arith.cmpf olt
func.func @quotient(%z: !c, %w: !c) -> !c {
  %r = complex.div %z, %w : !c
  return %r : !c
}

// CHECK-LABEL: @only_parts_remain
// CHECK-NOT: {{complex\.([^cir]|con|cos|rs)}}
// CHECK: return
func.func @only_parts_remain(%z: !c, %n: i8) -> (f32, i1) {
  %0 = complex.atan2 %z, %z : !c
  %1 = complex.powi %0, %n : !c, i8
  %2 = complex.expm1 %1 : !c
  %3 = complex.log1p %2 : !c
  %4 = complex.exp %3 : !c
  %5 = complex.rsqrt %4 : !c
  %6 = complex.sin %5 : !c
  %7 = complex.cos %6 : !c
  %8 = complex.tan %7 : !c
  %9 = complex.tanh %8 : !c
  %10 = complex.sign %9 : !c
  %11 = complex.conj %10 : !c
  %12 = complex.neg %11 : !c
  %angle = complex.angle %12 : !c
  %differ = complex.neq %12, %z : !c
  return %angle, %differ : f32, i1
}
