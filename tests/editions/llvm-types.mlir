// RUN: mlir-opt --edition=10 %s | mlir-opt --edition=10 | FileCheck %s
// RUN: terrace upgrade --edition=10 %s | grep -v // | FileCheck %s --check-prefix=TODAY

// CHECK: @vectors(!llvm<"<4 x float>">, !llvm<"<vscale x 4 x float>">)
// TODAY: @vectors(vector<4xf32>, vector<[4]xf32>)
llvm.func @vectors(!llvm<"<4 x float>">, !llvm<"<vscale x 4 x float>">)

// CHECK: @longest(!llvm<"[18446744073709551615 x i8]">)
// TODAY: @longest(!llvm.array<18446744073709551615 x i8>)
llvm.func @longest(!llvm<"[18446744073709551615 x i8]">)

// LLVM 10 had no such type, so it keeps its own syntax.
// CHECK: @no_bits(i0)
// TODAY: @no_bits(i0)
llvm.func @no_bits(i0)
