// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run -O3 --threads=2 %s | FileCheck %s --match-full-lines

// Each thread has buffers of its own for the tensors of a region: 64 * 64 * 64 times the sum of the squares below 40.
// CHECK: 5384437760
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %zero = arith.constant 0 : i64
  %four = arith.constant 4 : i32
  %total = memref.alloca() : memref<i64>
  memref.store %zero, %total[] : memref<i64>
  omp.parallel num_threads(%four : i32) {
    omp.wsloop schedule(dynamic) {
      omp.loop_nest (%i) : index = (%c0) to (%c40) step (%c1) {
        %number = arith.index_cast %i : index to i64
        %empty = tensor.empty() : tensor<64x64xi64>
        %factor = linalg.fill ins(%number : i64) outs(%empty : tensor<64x64xi64>) -> tensor<64x64xi64>
        %blank = tensor.empty() : tensor<64x64xi64>
        %zeros = linalg.fill ins(%zero : i64) outs(%blank : tensor<64x64xi64>) -> tensor<64x64xi64>
        %square = linalg.matmul ins(%factor, %factor : tensor<64x64xi64>, tensor<64x64xi64>) outs(%zeros : tensor<64x64xi64>) -> tensor<64x64xi64>
        %start = tensor.from_elements %zero : tensor<i64>
        %sum = linalg.reduce { arith.addi } ins(%square : tensor<64x64xi64>) outs(%start : tensor<i64>) dimensions = [0, 1]
        %part = tensor.extract %sum[] : tensor<i64>
        memref.atomic_rmw addi %part, %total[] : (i64, memref<i64>) -> i64
        omp.yield
      }
    }
    omp.terminator
  }
  %found = memref.load %total[] : memref<i64>
  vector.print %found : i64
  return
}
