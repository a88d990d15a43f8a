// RUN: fir-opt %s | FileCheck %s

// Flang means every digit. In generic form, the attribute that names it comes last.
// CHECK: arith.constant 1.000000e-01 : f128
"builtin.module"() ({
  %tenth = arith.constant 0.1 : f128
}) {llvm.ident = "flang version 22.1.0"} : () -> ()
