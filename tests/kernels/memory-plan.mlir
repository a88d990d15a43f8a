// RUN: terrace opt %s --plan-memory | FileCheck %s

!v = memref<100xf32>
func.func private @use(!v, !v)

// The third temporary takes the place of the first. The result, and a buffer that nothing uses, are not in the arena.
// CHECK-LABEL: @chain
// CHECK: %[[ARENA:.*]] = memref.alloc() {alignment = 64 : i64} : memref<896xi8>
// CHECK: memref.view %[[ARENA]][%c0]
// CHECK: memref.view %[[ARENA]][%c448]
// CHECK: memref.view %[[ARENA]][%c0{{.*}}]
// CHECK: %[[RESULT:.*]] = memref.alloc() : memref<100xf32>
// CHECK-NEXT: call
// CHECK-NEXT: memref.dealloc %[[ARENA]]
// CHECK-NEXT: return %[[RESULT]]
func.func @chain(%x: !v) -> !v {
  %a = memref.alloc() : !v
  call @use(%x, %a) : (!v, !v) -> ()
  %b = memref.alloc() : !v
  call @use(%a, %b) : (!v, !v) -> ()
  memref.dealloc %a : !v
  %c = memref.alloc() : !v
  call @use(%b, %c) : (!v, !v) -> ()
  memref.dealloc %b : !v
  %result = memref.alloc() : !v
  %unused = memref.alloc() : !v
  call @use(%c, %result) : (!v, !v) -> ()
  memref.dealloc %unused : !v
  memref.dealloc %c : !v
  return %result : !v
}

// A buffer that is freed only on one path keeps its own allocation.
// CHECK-LABEL: @conditional
// CHECK-NOT: memref.view
func.func @conditional(%frees: i1) {
  %a = memref.alloc() : !v
  %b = memref.alloc() : !v
  call @use(%a, %b) : (!v, !v) -> ()
  memref.dealloc %a : !v
  scf.if %frees {
    memref.dealloc %b : !v
  }
  return
}
