// REQUIRES: clang-22, system-linux
// RUN: terrace run -O3 --threads=4 %s | FileCheck %s --match-full-lines
// RUN: terrace run --backend=jit --threads=4 %s | FileCheck %s --match-full-lines

// Inside a parallel region, a loop for `--threads` stays on the thread that meets it.
// CHECK: 0

func.func private @gettid() -> i32
func.func private @usleep(i32) -> i32

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %zero = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %pause = arith.constant 2000 : i32
  %strays = memref.alloca() : memref<i32>
  memref.store %zero, %strays[] : memref<i32>
  omp.parallel num_threads(%two : i32) {
    %own = func.call @gettid() : () -> i32
    scf.parallel (%i) = (%c0) to (%c16) step (%c1) {
      func.call @usleep(%pause) : (i32) -> i32
      %runner = func.call @gettid() : () -> i32
      %differs = arith.cmpi ne, %runner, %own : i32
      %count = arith.extui %differs : i1 to i32
      memref.atomic_rmw addi %count, %strays[] : (i32, memref<i32>) -> i32
    }
    omp.terminator
  }
  %found = memref.load %strays[] : memref<i32>
  vector.print %found : i32
  return
}
