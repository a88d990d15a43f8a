// RUN: mlir-opt %s --allow-unregistered-dialect | FileCheck %s

// Constants are named after their value, and a name that is taken gets a number.
// CHECK:      %c1_i32 = arith.constant 1 : i32
// CHECK-NEXT: %c1_i32_0 = arith.constant 1 : i32
// CHECK-NEXT: %c-2 = arith.constant -2 : index
// CHECK-NEXT: %true = arith.constant true
// CHECK-NEXT: %0:3 = "t.three"() ({
// CHECK-NEXT: ^bb0(%arg1: i1):
// CHECK-NEXT:   %c1_i32_1 = arith.constant 1 : i32
// CHECK-NEXT:   %2 = "t.make"
// CHECK-NEXT:   "t.branch"(%2)[^bb1, ^bb1] : (i1) -> ()
// CHECK-NEXT: ^bb1: // 2 preds: ^bb0, ^bb0
// CHECK:      ^bb2: // no predecessors
// CHECK:      "t.use"(%0#2, %0#0)

// In generic form numbers run through the whole module, last function first.
// RUN: mlir-opt %s --allow-unregistered-dialect --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// GENERIC: ^bb0(%arg1: i1):
// GENERIC: %1 = "arith.constant"() <{value = 1 : i32}>
// GENERIC: ^bb0(%arg0: f32):
// GENERIC: %0 = "arith.negf"(%arg0) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32

func.func @names(%c: i1) {
  %a = arith.constant 1 : i32
  %b = arith.constant 1 : i32
  %i = arith.constant -2 : index
  %t = arith.constant true
  %pair:2, %last = "t.three"() ({
  ^entry(%x: i1):
    %inner = arith.constant 1 : i32
    %y = "t.make"() : () -> i1
    "t.branch"(%y)[^next, ^next] : (i1) -> ()
  ^next:
    "t.end"() : () -> ()
  ^lost:
    "t.end"() : () -> ()
  }) : () -> (i1, i1, i1)
  %z = "t.use"(%last, %pair#0) : (i1, i1) -> i1
  return
}

func.func @second(%x: f32) {
  %y = arith.negf %x : f32
  return
}
