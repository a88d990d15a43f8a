// REQUIRES: opencl, llc-22
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run --device=opencl %s | FileCheck %s
// RUN: terrace run --device=opencl --threads=2 --checks=off --verify-each %s | FileCheck %s

// The ways in which the host can reach memory that a kernel has written.

!row = memref<4xi32>
!column = memref<4xi32, strided<[8], offset: ?>>
memref.global @kept : !row = dense<[1, 2, 3, 4]>
memref.global constant @fixed : !row = dense<10>

func.func @double(%row: !row) {
  linalg.add ins(%row, %row : !row, !row) outs(%row : !row)
  return
}

func.func @show(%row: !row) {
  %c0 = arith.constant 0 : index
  %all = vector.load %row[%c0] : !row, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}

func.func @show_kept() {
  %kept = memref.get_global @kept : !row
  call @show(%kept) : (!row) -> ()
  return
}

// Its stack is used again afterwards, and must not be written then.
func.func @on_stack(%out: !row) {
  %own = memref.alloca() : !row
  %fixed = memref.get_global @fixed : !row
  memref.copy %fixed, %own : !row to !row
  call @double(%own) : (!row) -> ()
  linalg.add ins(%own, %out : !row, !row) outs(%out : !row)
  return
}

func.func @fill(%column: !column, %x: i32) {
  linalg.fill ins(%x : i32) outs(%column : !column)
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1 : i32

  // CHECK: ( 2, 4, 6, 8 )
  %kept = memref.get_global @kept : !row
  call @double(%kept) : (!row) -> ()
  call @show_kept() : () -> ()

  // The host writes between kernels, through a value that is one buffer and then the other.
  // CHECK: ( 8, 1, 8, 8 )
  // CHECK: ( 2, 2, 2, 2 )
  %a = memref.alloc() : !row
  %b = memref.alloc() : !row
  linalg.fill ins(%one : i32) outs(%a : !row)
  memref.copy %a, %b : !row to !row
  %last:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%x = %a, %y = %b) -> (!row, !row) {
    func.call @double(%x) : (!row) -> ()
    scf.yield %y, %x : !row, !row
  }
  call @double(%last#1) : (!row) -> ()
  memref.store %one, %last#1[%c1] : !row
  call @show(%a) : (!row) -> ()
  call @show(%b) : (!row) -> ()

  // CHECK: ( 22, 22, 22, 22 )
  call @on_stack(%b) : (!row) -> ()
  call @show(%b) : (!row) -> ()

  // Through a pointer that was taken before the kernel ran.
  // CHECK: 2{{$}}
  %c = memref.alloc() : !row
  %address = memref.extract_aligned_pointer_as_index %c : !row -> index
  %word = arith.index_cast %address : index to i64
  %pointer = llvm.inttoptr %word : i64 to !llvm.ptr
  linalg.fill ins(%one : i32) outs(%c : !row)
  call @double(%c) : (!row) -> ()
  %first = llvm.load %pointer : !llvm.ptr -> i32
  vector.print %first : i32

  // Memory that is freed while the device has it may be given out again.
  // CHECK: ( 2, 4, 6, 8 )
  call @double(%c) : (!row) -> ()
  memref.dealloc %c : !row
  %d = memref.alloc() : !row
  %numbers = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  vector.store %numbers, %d[%c0] : !row, vector<4xi32>
  call @double(%d) : (!row) -> ()
  call @show(%d) : (!row) -> ()

  // Threads of the host launch on columns that interleave.
  // CHECK: ( 0, 1, 2, 3, 4, 5, 6, 7 )
  %matrix = memref.alloc() : memref<4x8xi32>
  linalg.fill ins(%one : i32) outs(%matrix : memref<4x8xi32>)
  scf.parallel (%j) = (%c0) to (%c8) step (%c1) {
    %column = memref.subview %matrix[0, %j][4, 1][1, 1] : memref<4x8xi32> to !column
    %x = arith.index_cast %j : index to i32
    func.call @fill(%column, %x) : (!column, i32) -> ()
  }
  %row = vector.load %matrix[%c3, %c0] : memref<4x8xi32>, vector<8xi32>
  vector.print %row : vector<8xi32>
  return
}
