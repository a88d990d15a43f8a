// The frozen lowering and today's reach the same addresses.
// RUN: fir-opt --fir-to-llvm-ir %s -o %t.frozen
// RUN: FileCheck %s --check-prefix=FROZEN < %t.frozen
// RUN: terrace run %t.frozen %S/Inputs/descriptors.mlir | FileCheck %s
// RUN: terrace run %s %S/Inputs/descriptors.mlir | FileCheck %s

!inner = type !fir.type<inner{tag:i8, cells:!fir.array<2x3xi16>}>
!outer = type !fir.type<outer{z:!fir.complex<8>, part:!inner}>

// 1 * 8 + 2 * 100 + 3 * 1000
// CHECK: 3208
// FROZEN-LABEL: llvm.func @element(%arg0: !llvm.ptr<struct<(ptr<f64>, i64, i32, i8, i8, i8, i8, array<3 x array<3 x i64>>)>>
func @element(%box: !fir.box<!fir.array<?x?x?xf64>>, %i: index, %j: index, %k: i32) -> !fir.ref<f64> {
  %p = fir.coordinate_of %box, %i, %j, %k : (!fir.box<!fir.array<?x?x?xf64>>, index, index, i32) -> !fir.ref<f64>
  return %p : !fir.ref<f64>
}

// 1 * 8, then 16 + 2 + (1 + 2 * 2) * 2
// CHECK-NEXT: 36
func @nested(%box: !fir.box<!fir.array<?x!outer>>, %i: index, %j: index) -> !fir.ref<i16> {
  %second = arith.constant 1 : i32
  %cells = fir.field_index cells, !inner
  %p = fir.coordinate_of %box, %i, %second, %cells, %i, %j : (!fir.box<!fir.array<?x!outer>>, index, i32, !fir.field, index, index) -> !fir.ref<i16>
  return %p : !fir.ref<i16>
}

// (1 + 2 * 5) * 4
// CHECK-NEXT: 44
func @in_memory(%a: !fir.ref<!fir.array<5x?x!fir.logical<4>>>, %i: index, %j: index) -> !fir.ref<!fir.logical<4>> {
  %p = fir.coordinate_of %a, %i, %j : (!fir.ref<!fir.array<5x?x!fir.logical<4>>>, index, index) -> !fir.ref<!fir.logical<4>>
  return %p : !fir.ref<!fir.logical<4>>
}

// CHECK-NEXT: 8
func @part(%z: !fir.ref<!fir.complex<8>>, %i: index) -> !fir.ref<f64> {
  %p = fir.coordinate_of %z, %i : (!fir.ref<!fir.complex<8>>, index) -> !fir.ref<f64>
  return %p : !fir.ref<f64>
}
