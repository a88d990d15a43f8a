// REQUIRES: clang-22, mpicc.mpich, mpicc.openmpi, mpicc_abi
// RUN: %hydra terrace run -n 2 --mpi=mpich %s | FileCheck %s --match-full-lines
// RUN: %hydra terrace run -n 2 --mpi=standard -O2 %s | FileCheck %s --match-full-lines
// RUN: terrace run -n 2 --mpiexec='%openmpi' %s | FileCheck %s --match-full-lines

!grid = memref<2x4xi32>
!row = memref<?xi32, strided<[1], offset: ?>>
!column = memref<2xi32, strided<[4], offset: ?>>

// Rank 1 prints its grid. Then each rank numbers its own from 10 times its rank.
func.func @show_and_reset(%grid: !grid, %rank: i32, %shows: i1) {
  %c0 = arith.constant 0 : index
  %ten = arith.constant 10 : i32
  %flat = memref.collapse_shape %grid [[0, 1]] : !grid into memref<8xi32>
  scf.if %shows {
    %all = vector.load %flat[%c0] : memref<8xi32>, vector<8xi32>
    vector.print %all : vector<8xi32>
  }
  %numbers = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi32>
  %first = arith.muli %rank, %ten : i32
  %firsts = vector.broadcast %first : i32 to vector<8xi32>
  %own = arith.addi %numbers, %firsts : vector<8xi32>
  vector.store %own, %flat[%c0] : memref<8xi32>, vector<8xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %false = arith.constant false
  mpi.init
  %start = mpi.wtime : f64
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %comm = mpi.comm_split(%world, %zero, %rank) : !mpi.comm
  %peer = arith.xori %rank, %one : i32
  %shows = arith.cmpi eq, %rank, %one : i32
  %grid = memref.alloca() : !grid
  %left = memref.subview %grid[0, %c0] [2, 1] [1, 1] : !grid to !column
  %second = memref.subview %grid[0, %c1] [2, 1] [1, 1] : !grid to !column
  %top = memref.subview %grid[%c0, 0] [1, %c4] [1, 1] : !grid to !row
  %top_again = memref.subview %grid[%c0, 0] [1, %c4] [1, 1] : !grid to !row
  %bottom = memref.subview %grid[%c1, 0] [1, %c4] [1, 1] : !grid to !row
  %right = memref.subview %grid[0, 2] [2, 2] [1, 1] : !grid to memref<2x2xi32, strided<[4, 1], offset: 2>>
  call @show_and_reset(%grid, %rank, %false) : (!grid, i32, i1) -> ()

  // CHECK: ( 10, 1, 12, 13, 14, 5, 16, 17 )
  mpi.bcast(%second, %zero, %comm) : !column, i32
  call @show_and_reset(%grid, %rank, %shows) : (!grid, i32, i1) -> ()

  // Only the root gets a result, in place or not, strided or not.
  // CHECK-NEXT: ( 10, 12, 14, 16, 14, 15, 16, 17 )
  mpi.reduce(%top, %top_again, MPI_SUM, %one, %comm) : !row, !row, i32
  mpi.reduce(%bottom, %bottom, MPI_SUM, %zero, %comm) : !row, !row, i32
  call @show_and_reset(%grid, %rank, %shows) : (!grid, i32, i1) -> ()
  // CHECK-NEXT: ( 10, 0, 12, 13, 14, 4, 16, 17 )
  mpi.reduce(%left, %second, MPI_MIN, %one, %comm) : !column, !column, i32
  mpi.reduce(%second, %left, MPI_SUM, %zero, %comm) : !column, !column, i32
  call @show_and_reset(%grid, %rank, %shows) : (!grid, i32, i1) -> ()

  // The input is part of the output, and for rank 0 not its own part.
  // CHECK-NEXT: ( 4, 5, 6, 7, 14, 15, 16, 17 )
  mpi.allgather(%bottom, %grid, %comm) : !row, !grid
  call @show_and_reset(%grid, %rank, %shows) : (!grid, i32, i1) -> ()
  // CHECK-NEXT: ( 10, 11, 0, 4, 14, 15, 10, 14 )
  mpi.allgather(%left, %right, %comm) : !column, memref<2x2xi32, strided<[4, 1], offset: 2>>
  call @show_and_reset(%grid, %rank, %shows) : (!grid, i32, i1) -> ()

  // CHECK-NEXT: ( 10, 0, 12, 13, 14, 4, 16, 17 )
  %anyone = mpi.any_source : i32
  %any_tag = mpi.any_tag : i32
  %nobody = mpi.proc_null : i32
  mpi.sendrecv(%left, %one, %peer, %second, %any_tag, %anyone, %comm) : !column, i32, i32, !column, i32, i32
  mpi.sendrecv(%top, %one, %nobody, %bottom, %one, %nobody, %comm) : !row, i32, i32, !row, i32, i32
  call @show_and_reset(%grid, %rank, %shows) : (!grid, i32, i1) -> ()
  // CHECK-NEXT: ( 0, 1, 2, 3, 14, 15, 16, 17 )
  mpi.sendrecv(%top, %one, %peer, %top_again, %one, %peer, %comm) : !row, i32, i32, !row, i32, i32
  call @show_and_reset(%grid, %rank, %shows) : (!grid, i32, i1) -> ()

  // CHECK-NEXT: 1
  %freed = mpi.comm_free(%comm) -> !mpi.retval
  %ok = mpi.retval_check %freed = <MPI_SUCCESS> : i1
  %end = mpi.wtime : f64
  %is_later = arith.cmpf ogt, %end, %start : f64
  %both = arith.andi %ok, %is_later : i1
  scf.if %shows {
    vector.print %both : i1
  }
  mpi.finalize
  return
}
