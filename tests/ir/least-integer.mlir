// RUN: terrace opt %s --mlir-print-local-scope | terrace opt --mlir-print-local-scope | FileCheck %s

// CHECK: (d0, d1) -> (-9223372036854775808, d0 + -9223372036854775808, d0 + d1 * -9223372036854775808, d0 - 1)
module attributes {
  a.a = affine_map<(i, j) -> (-9223372036854775807 - 1, i - 9223372036854775807 - 1, i + j * -9223372036854775808, i + -1)>
} {}
