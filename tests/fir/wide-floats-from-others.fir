// RUN: fir-opt %s | FileCheck %s

// Anywhere else, a decimal goes through f64, as upstream. This signs nothing: llvm.ident = "flang version 22"
// CHECK: arith.constant 0.10000000000000000555
module attributes {llvm.ident = "clang version 22", my.note = "llvm.ident = \"flang version\""} {
  %tenth = arith.constant 0.1 : f128
}
