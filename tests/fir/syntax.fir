// RUN: fir-opt %s --mlir-print-op-generic | fir-opt | FileCheck %s

// CHECK: @types(!fir.type<node(n:i32){next:!fir.ptr<!fir.type<node>>}>, !fir.type<tight<{a:i8,b:f64}>>,
// CHECK-SAME: !fir.array<*:none>, !fir.array<2x?x!fir.char<4,?>>, !fir.char<1>, !fir.class<none, volatile>,
// CHECK-SAME: !fir.vector<4:f32>, !fir.boxproc<() -> ()>, !fir.ref<!fir.type<node(n:i32){next:!fir.ptr<!fir.type<node>>}>>)
func.func private @types(
    !fir.type<node(n : i32){next : !fir.ptr<!fir.type<node>>}>, !fir.type<tight<{a:i8,b:f64}>>, !fir.array<*:none>,
    !fir.array<2 x ? x !fir.char<4, ?>>, !fir.char<1, 1>, !fir.class<none, volatile>, !fir.vector<4:f32>,
    !fir.boxproc<() -> ()>, !fir.ref<!fir.type<node>>)

// CHECK: a = #fir.var_attrs<pointer, target>, b = #fir.real<4, i x3FC00000>, c = #fir<loc_kind_array[ base,  inclusion]>
func.func private @attrs() attributes {
  a = #fir.var_attrs<target, pointer>, b = #fir.real<4, 1.5>, c = #fir<loc_kind_array[base, inclusion]>
}

func.func @ops(%n: index, %p: !fir.ref<i32>, %f: (i8) -> i8, %b: i8, %ok: i1) {
  // CHECK: fir.call %arg2(%arg3) proc_attrs<pure, bind_c> : (i8 {llvm.signext}) -> (i8 {llvm.signext})
  %0 = fir.call %f(%b) proc_attrs<bind_c, pure> : (i8 {llvm.signext}) -> (i8 {llvm.signext})
  // CHECK: step %arg0 reduce(#fir.reduce_attr<add> -> %arg1 : !fir.ref<i32>) iter_args(%{{.*}} = %arg3) -> (index, i8) {
  %1:2 = fir.do_loop %i = %n to %n step %n reduce(#fir.reduce_attr<add> -> %p : !fir.ref<i32>) iter_args(%x = %b) -> (index, i8) {
    fir.result %i, %x : index, i8
  }
  // CHECK: and (%{{.*}} = %arg4) iter_args(%{{.*}} = %arg3) -> (i8) {
  %2:2 = fir.iterate_while (%i = %n to %n step %n) and (%go = %ok) iter_args(%x = %b) -> (i8) {
    fir.result %go, %x : i1, i8
  }
  // CHECK: fir.select_case %arg3 : i8 [#fir.interval, %arg3, %0, ^bb1(%0 : i8), unit, ^bb1(%arg3 : i8)]
  fir.select_case %b : i8 [#fir.interval, %b, %0, ^done(%0 : i8), unit, ^done(%b : i8)]
^done(%r: i8):
  return
}
