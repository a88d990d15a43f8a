// RUN: mlir-opt %s --symbol-dce | FileCheck %s --implicit-check-not=dead

// CHECK: @used
func.func private @used()
// CHECK: @public
func.func @public() attributes {my.refs = [@inner::@named]} {
  call @used() : () -> ()
  return
}
func.func private @dead_cycle() {
  call @dead_cycle() : () -> ()
  return
}
// CHECK: module @inner
module @inner {
  // CHECK: @named
  func.func nested @named()
  func.func nested @dead_inside()
}
