// RUN: mlir-opt %s --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: mlir-opt %s --mlir-print-debuginfo | mlir-opt --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

#early = loc("a.c":1:2)
// CHECK: func.func @f(%arg0: i32 loc("x"("a.c":1:2)))
func.func @f(%x: i32 loc("x"(#early))) {
  // CHECK-NEXT: loc("{{.*}}locations.mlir":[[@LINE+1]]:8)
  %a = arith.addi %x, %x : i32
  // CHECK-NEXT: loc(callsite("b.c":3:4 to 5:6 at fused<"why">["a.c":1:2, "c.c":1:1 to :9]))
  %b = arith.addi %x, %x : i32 loc(callsite("b.c":3:4 to 5:6 at fused<"why">[#early, unknown, "c.c":1:1 to :9, #early]))
  // CHECK-NEXT: return loc("late")
  return loc(#late)
}
#late = loc("late")
