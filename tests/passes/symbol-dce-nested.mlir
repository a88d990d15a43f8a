// RUN: mlir-opt %s --pass-pipeline='builtin.module(builtin.module(symbol-dce))' | FileCheck %s

// CHECK: module @open
// CHECK-NEXT: @reachable
module @open {
  func.func nested @reachable()
}

// CHECK: module @closed
// CHECK-NOT: @unreachable
module @closed attributes {sym_visibility = "private"} {
  func.func nested @unreachable()
}
