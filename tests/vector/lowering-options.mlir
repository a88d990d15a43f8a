// RUN: mlir-opt %s --convert-vector-to-llvm='vector-contract-lowering=llvmintr vector-transpose-lowering=llvmintr' \
// RUN:   | FileCheck %s --check-prefix=MATRIX
// RUN: mlir-opt %s --convert-vector-to-llvm='vector-contract-lowering=parallelarith vector-transpose-lowering=shuffle16x16' \
// RUN:   | FileCheck %s --check-prefix=LANES

// MATRIX: llvm.intr.matrix.multiply {{.*}} {lhs_columns = 1 : i32, lhs_rows = 2 : i32, rhs_columns = 3 : i32}
// LANES-COUNT-2: llvm.intr.fmuladd
func.func @one_step(%a: vector<2x1xf32>, %b: vector<1x3xf32>, %c: vector<2x3xf32>) -> vector<2x3xf32> {
  %r = vector.contract {
    indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } %a, %b, %c : vector<2x1xf32>, vector<1x3xf32> into vector<2x3xf32>
  return %r : vector<2x3xf32>
}

// MATRIX: llvm.intr.matrix.transpose
// LANES-LABEL: @square
// LANES-COUNT-64: llvm.shufflevector {{.*}} : vector<16xf32>
// LANES-NOT: llvm.shufflevector
func.func @square(%a: vector<16x16xf32>) -> vector<16x16xf32> {
  %r = vector.transpose %a, [1, 0] : vector<16x16xf32> to vector<16x16xf32>
  return %r : vector<16x16xf32>
}
