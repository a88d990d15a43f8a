// RUN: terrace run %s | FileCheck %s
// RUN: terrace lower %s -o %t
// RUN: not terrace opt %s 2>&1 | FileCheck %s --check-prefix=OPT

// CHECK: 7
// OPT: error: {{.*}}dense i64 elements
module attributes {dlti.dl_spec = #dlti.dl_spec<
    #dlti.dl_entry<f64, dense<64> : vector<2xi32>>,
    #dlti.dl_entry<!llvm.ptr, dense<64> : vector<4xi32>>,
    #dlti.dl_entry<"dlti.stack_alignment", 128 : i32>>} {
  func.func @main() {
    %seven = arith.constant 7 : i32
    vector.print %seven : i32
    return
  }
}
