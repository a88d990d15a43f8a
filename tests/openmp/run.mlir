// REQUIRES: clang-22
// RUN: env OMP_NUM_THREADS=3 terrace run --backend=jit %s | FileCheck %s --match-full-lines
// RUN: env OMP_NUM_THREADS=5 terrace run --backend=llvm -O3 --threads=2 %s | FileCheck %s --match-full-lines
// RUN: terrace opt --convert-scf-to-openmp %s | env OMP_NUM_THREADS=2 terrace run --backend=jit | FileCheck %s --match-full-lines

omp.declare_reduction @sum : index init {
^bb0(%original: index):
  %zero = arith.constant 0 : index
  omp.yield(%zero : index)
} combiner {
^bb0(%a: index, %b: index):
  %sum = arith.addi %a, %b : index
  omp.yield(%sum : index)
}

llvm.mlir.global internal @own(7 : i32) : i32

func.func private @omp_get_thread_num() -> i32

func.func private @add(%total: memref<i64>, %amount: i64) {
  omp.atomic.update %total : memref<i64> {
  ^bb0(%old: i64):
    %new = arith.addi %old, %amount : i64
    omp.yield(%new : i64)
  }
  return
}

func.func private @show(%total: memref<i64>) {
  %zero = arith.constant 0 : i64
  %value = memref.load %total[] : memref<i64>
  vector.print %value : i64
  memref.store %zero, %total[] : memref<i64>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c64 = arith.constant 64 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %four = arith.constant 4 : i32
  %total = memref.alloca() : memref<i64>
  memref.store %zero, %total[] : memref<i64>

  // A slot in a loop in a region is each thread's own: 64 times the sum of the threads' numbers.
  // CHECK: 384
  omp.parallel num_threads(%four : i32) {
    %thread = func.call @omp_get_thread_num() : () -> i32
    %number = arith.extsi %thread : i32 to i64
    scf.for %i = %c0 to %c64 step %c1 {
      %slot = memref.alloca() : memref<i64>
      memref.store %number, %slot[] : memref<i64>
      omp.barrier
      %kept = memref.load %slot[] : memref<i64>
      func.call @add(%total, %kept) : (memref<i64>, i64) -> ()
    }
    omp.terminator
  }
  call @show(%total) : (memref<i64>) -> ()

  // Stack whose size varies is given back after each iteration.
  // CHECK-NEXT: 100000
  %many = arith.constant 100000 : index
  %large = arith.constant 10000 : index
  omp.parallel {
    omp.wsloop schedule(guided) {
      omp.loop_nest (%i) : index = (%c0) to (%many) step (%c1) {
        %size = arith.addi %large, %i : index
        %bounded = arith.minui %size, %large : index
        %slot = memref.alloca(%bounded) : memref<?xi64>
        memref.store %one, %slot[%c4] : memref<?xi64>
        %kept = memref.load %slot[%c4] : memref<?xi64>
        func.call @add(%total, %kept) : (memref<i64>, i64) -> ()
        omp.yield
      }
    }
    omp.terminator
  }
  call @show(%total) : (memref<i64>) -> ()

  // Only the outer loop is shared, so the inner one may carry a dependence: each row counts up to 63.
  // CHECK-NEXT: 252
  %grid = memref.alloc() : memref<4x64xindex>
  linalg.fill ins(%c0 : index) outs(%grid : memref<4x64xindex>)
  %sum = llvm.alloca %one x i64 : (i64) -> !llvm.ptr
  llvm.store %zero, %sum : i64, !llvm.ptr
  omp.parallel {
    omp.wsloop schedule(dynamic) {
      omp.loop_nest (%i, %j) : index = (%c0, %c1) to (%c4, %c64) step (%c1, %c1) {
        %left = arith.subi %j, %c1 : index
        %before = memref.load %grid[%i, %left] : memref<4x64xindex>
        %next = arith.addi %before, %c1 : index
        memref.store %next, %grid[%i, %j] : memref<4x64xindex>
        omp.yield
      }
    }
    omp.wsloop reduction(@sum %sum -> %part : !llvm.ptr) {
      omp.loop_nest (%i) : index = (%c0) to (%c4) step (%c1) {
        %c63 = arith.constant 63 : index
        %last = memref.load %grid[%i, %c63] : memref<4x64xindex>
        %wide = arith.index_cast %last : index to i64
        %old = llvm.load %part : !llvm.ptr -> i64
        %new = arith.addi %old, %wide : i64
        llvm.store %new, %part : i64, !llvm.ptr
        omp.yield
      }
    }
    omp.terminator
  }
  %reduced = llvm.load %sum : !llvm.ptr -> i64
  vector.print %reduced : i64

  // CHECK-NEXT: 8064
  %whole = scf.parallel (%i, %j) = (%c0, %c0) to (%c4, %c64) step (%c1, %c1) init (%zero) -> i64 {
    %element = memref.load %grid[%i, %j] : memref<4x64xindex>
    %wide = arith.index_cast %element : index to i64
    scf.reduce(%wide : i64) {
    ^bb0(%a: i64, %b: i64):
      %both = arith.addi %a, %b : i64
      scf.reduce.return %both : i64
    }
  }
  vector.print %whole : i64
  memref.dealloc %grid : memref<4x64xindex>

  // Each of four threads starts from the global's 7, and adds 1 in its own copy.
  // CHECK-NEXT: 32
  omp.parallel num_threads(%four : i32) {
    %global = llvm.mlir.addressof @own : !llvm.ptr
    %own = omp.threadprivate %global : !llvm.ptr -> !llvm.ptr
    omp.barrier
    %old = llvm.load %own : !llvm.ptr -> i32
    %wide = arith.extsi %old : i32 to i64
    %new = arith.addi %wide, %one : i64
    omp.critical {
      %before = memref.load %total[] : memref<i64>
      %after = arith.addi %before, %new : i64
      memref.store %after, %total[] : memref<i64>
      omp.terminator
    }
    omp.terminator
  }
  call @show(%total) : (memref<i64>) -> ()

  // Each task keeps the value that its iteration had.
  // CHECK-NEXT: 45
  %ten = arith.constant 10 : i64
  omp.parallel {
    omp.single {
      omp.canonical_loop %i : i64 in range(%ten) {
        omp.task {
          func.call @add(%total, %i) : (memref<i64>, i64) -> ()
          omp.terminator
        }
        omp.terminator
      }
      omp.terminator
    }
    omp.terminator
  }
  call @show(%total) : (memref<i64>) -> ()
  return
}
