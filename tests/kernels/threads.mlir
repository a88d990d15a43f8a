// RUN: terrace run %s | FileCheck %s
// RUN: terrace run %s --threads=2 | FileCheck %s
// RUN: terrace run %s --threads=7 -O3 --backend=jit | FileCheck %s
// RUN: terrace run %s --threads=3 -O3 | FileCheck %s
// RUN: terrace lower %s --threads=2 --remarks -o %t 2>&1 | FileCheck %s --check-prefix=REMARKS
// RUN: terrace lower %s | FileCheck %s --check-prefix=ALONE
// RUN: terrace opt %s --outline-parallel-loops=threads=2 | FileCheck %s --check-prefix=OUTLINED
// RUN: not terrace run %s --threads=0

// ALONE-NOT: pthread

// OUTLINED-LABEL: func.func @grid
// OUTLINED-NOT: scf.parallel
// OUTLINED: constant @parallel_loop
// OUTLINED: call @terrace_parallel

// Two reductions over a grid with steps, which may be empty.
func.func @grid(%rows: index, %columns: index) -> (index, i64) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %start = arith.constant -4 : index
  %least = arith.constant -100 : i64
  // REMARKS: :[[@LINE+1]]:{{.*}} 'scf.parallel' runs on up to 2 threads
  %sum, %most = scf.parallel (%i, %j) = (%zero, %start) to (%rows, %columns) step (%one, %three)
      init (%three, %least) -> (index, i64) {
    %product = arith.muli %i, %j : index
    %wide = arith.index_cast %j : index to i64
    scf.reduce(%product, %wide : index, i64) {
    ^bb0(%x: index, %y: index):
      %z = arith.addi %x, %y : index
      scf.reduce.return %z : index
    }, {
    ^bb0(%x: i64, %y: i64):
      %z = arith.maxsi %x, %y : i64
      scf.reduce.return %z : i64
    }
  }
  return %sum, %most : index, i64
}

func.func @show_grid(%rows: index, %columns: index) {
  %sum, %most = call @grid(%rows, %columns) : (index, index) -> (index, i64)
  vector.print %sum : index
  vector.print %most : i64
  return
}

func.func @sum_of_floats(%numbers: tensor<64xf32>) -> f32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %size = arith.constant 64 : index
  %nothing = arith.constant 0.0 : f32
  // REMARKS: :[[@LINE+1]]:{{.*}} runs on one thread: only -O3 reorders a floating-point reduction
  %sum = scf.parallel (%i) = (%zero) to (%size) step (%one) init (%nothing) -> f32 {
    %sizes = math.absf %numbers : tensor<64xf32>
    %number = tensor.extract %sizes[%i] : tensor<64xf32>
    scf.reduce(%number : f32) {
    ^bb0(%x: f32, %y: f32):
      %z = arith.addf %x, %y : f32
      scf.reduce.return %z : f32
    }
  }
  return %sum : f32
}

// Each iteration has a stack slot of its own, and reaches another parallel loop while this one has the threads.
func.func @nested() -> tensor<64xf32> {
  %empty = tensor.empty() : tensor<64xf32>
  // REMARKS: :[[@LINE+1]]:{{.*}} 'scf.forall' runs on up to 2 threads
  %all = scf.forall (%i) in (64) shared_outs(%out = %empty) -> tensor<64xf32> {
    %slot = memref.alloca() : memref<index>
    memref.store %i, %slot[] : memref<index>
    %sum, %most = func.call @grid(%i, %i) : (index, index) -> (index, i64)
    %same = memref.load %slot[] : memref<index>
    %total = arith.addi %sum, %same : index
    %integer = arith.index_cast %total : index to i32
    %float = arith.sitofp %integer : i32 to f32
    %piece = tensor.from_elements %float : tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %piece into %out[%i] [1] [1] : tensor<1xf32> into tensor<64xf32>
    }
  }
  return %all : tensor<64xf32>
}

// Each of many short loops sees all that the one before wrote.
func.func @steps() -> i32 {
  %cells = memref.alloc() : memref<2x50xi32>
  %one = arith.constant 1 : i32
  linalg.fill ins(%one : i32) outs(%cells : memref<2x50xi32>)
  affine.for %step = 0 to 2000 {
    affine.parallel (%i) = (0) to (50) {
      %own = affine.load %cells[%step mod 2, %i] : memref<2x50xi32>
      %far = affine.load %cells[%step mod 2, (%i * 7 + 25) mod 50] : memref<2x50xi32>
      %place = arith.index_cast %i : index to i32
      %sum = arith.addi %own, %far : i32
      %new = arith.xori %sum, %place : i32
      affine.store %new, %cells[(%step + 1) mod 2, %i] : memref<2x50xi32>
    }
  }
  %result = affine.load %cells[0, 17] : memref<2x50xi32>
  return %result : i32
}

func.func @main() {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %many = arith.constant 101 : index
  %none = arith.constant -4 : index
  call @show_grid(%many, %many) : (index, index) -> ()
  call @show_grid(%two, %many) : (index, index) -> ()
  call @show_grid(%zero, %many) : (index, index) -> ()
  call @show_grid(%many, %none) : (index, index) -> ()
  %numbers = call @nested() : () -> tensor<64xf32>
  %sum = call @sum_of_floats(%numbers) : (tensor<64xf32>) -> f32
  %exact = arith.fptosi %sum : f32 to i32
  vector.print %exact : i32
  %cell = call @steps() : () -> i32
  vector.print %cell : i32
  return
}

// CHECK: 8307253
// CHECK-NEXT: 98
// CHECK-NEXT: 1648
// CHECK-NEXT: 98
// CHECK-NEXT: 3
// CHECK-NEXT: -100
// CHECK-NEXT: 3
// CHECK-NEXT: -100
// CHECK-NEXT: 16346580
// CHECK-NEXT: 6
