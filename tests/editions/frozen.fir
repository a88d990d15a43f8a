// Two results of November 2021 are wrong on today's descriptors. Only the frozen lowering gives them.
// RUN: fir-opt --fir-to-llvm-ir %s | FileCheck %s --check-prefix=FROZEN
// RUN: terrace upgrade %s | grep -v // | FileCheck %s --check-prefix=UPGRADED
// RUN: terrace lower %s | FileCheck %s --check-prefix=TODAY

// FROZEN-LABEL: @boxed_complex
// FROZEN-NOT: llvm.load
// FROZEN: llvm.getelementptr %arg0[
// UPGRADED: func.func @boxed_complex(%z: !fir.box<complex<f64>>, %i: index)
// TODAY-LABEL: @boxed_complex
// TODAY: load ptr
func @boxed_complex(%z: !fir.box<!fir.complex<8>>, %i: index) -> !fir.ref<f64> {
  %p = fir.coordinate_of %z, %i : (!fir.box<!fir.complex<8>>, index) -> !fir.ref<f64>
  return %p : !fir.ref<f64>
}

// FROZEN-LABEL: @second_length
// FROZEN: llvm.mlir.constant(48 : i64)
func @second_length(%box: !fir.box<!fir.type<matrix(rows:i32,columns:i32)>>) -> !fir.ref<i32> {
  %n = fir.len_param_index columns, !fir.type<matrix(rows:i32,columns:i32)>
  %p = fir.coordinate_of %box, %n : (!fir.box<!fir.type<matrix(rows:i32,columns:i32)>>, !fir.len) -> !fir.ref<i32>
  return %p : !fir.ref<i32>
}

// FROZEN-LABEL: @component
// FROZEN: llvm.mlir.constant(40 : i64)
// UPGRADED: func.func @component(%box: !fir.box<!fir.type<text(n:i32){x:f32}>>)
// UPGRADED: %[[FIRST:.*]] = arith.constant 0 : i32
// UPGRADED: %x = fir.coordinate_of %box, %[[FIRST]]
func @component(%box: !fir.box<!fir.type<text{n:i32,x:f32}>>) {
  %n = fir.len_param_index n, !fir.type<text{n:i32,x:f32}>
  %p = fir.coordinate_of %box, %n : (!fir.box<!fir.type<text{n:i32,x:f32}>>, !fir.len) -> !fir.ref<i32>
  %second = arith.constant 1 : i32
  %x = fir.coordinate_of %box, %second : (!fir.box<!fir.type<text{n:i32,x:f32}>>, i32) -> !fir.ref<f32>
  return
}
