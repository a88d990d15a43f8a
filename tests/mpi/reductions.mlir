// Reductions that MPICH 4.0 or Open MPI 4.1 gets wrong, and their neighbours.
// REQUIRES: clang-22, mpicc.mpich, mpicc.openmpi, mpicc_abi
// RUN: sed s/BITS/8/g %S/Inputs/width.mlir > 8.mlir && sed s/BITS/16/g %S/Inputs/width.mlir > 16.mlir
// RUN: sed s/BITS/32/g %S/Inputs/width.mlir > 32.mlir && sed s/BITS/64/g %S/Inputs/width.mlir > 64.mlir
// DEFINE: %{check} = FileCheck %s --match-full-lines --implicit-check-not=wrong
// RUN: terrace run -n 3 --mpiexec='%mpich' %s *.mlir | %{check}
// RUN: terrace run -n 3 --mpiexec='%openmpi' -O2 %s *.mlir | %{check}
// RUN: %hydra terrace run -n 3 --mpi=standard %s *.mlir | %{check}

!strided = memref<1000xf64, strided<[2]>>
!shifted = memref<1000xf64, strided<[1], offset: 1>>

func.func private @check_8(index, !mpi.comm)
func.func private @check_16(index, !mpi.comm)
func.func private @check_32(index, !mpi.comm)
func.func private @check_64(index, !mpi.comm)

func.func @scramble(%index: index, %rank: i32) -> i64 {
  %odd = arith.constant 0x9E3779B97F4A7C15 : i64
  %half = arith.constant 29 : i64
  %i = arith.index_cast %index : index to i64
  %wide = arith.extui %rank : i32 to i64
  %high = arith.shli %wide, %half : i64
  %seed = arith.addi %i, %high : i64
  %product = arith.muli %seed, %odd : i64
  %upper = arith.shrui %product, %half : i64
  %bits = arith.xori %product, %upper : i64
  return %bits : i64
}

// Prints the first and the last element.
func.func @show(%is_shown: i1, %all: memref<1000xf64>) {
  %first = arith.constant 0 : index
  %last = arith.constant 999 : index
  scf.if %is_shown {
    %a = memref.load %all[%first] : memref<1000xf64>
    %b = memref.load %all[%last] : memref<1000xf64>
    %both = vector.from_elements %a, %b : vector<2xf64>
    vector.print %both : vector<2xf64>
  }
  return
}

func.func @main() {
  mpi.init
  %comm = mpi.comm_world : !mpi.comm
  %length = arith.constant 1003 : index
  call @check_8(%length, %comm) : (index, !mpi.comm) -> ()
  call @check_16(%length, %comm) : (index, !mpi.comm) -> ()
  call @check_32(%length, %comm) : (index, !mpi.comm) -> ()
  call @check_64(%length, %comm) : (index, !mpi.comm) -> ()

  %rank = mpi.comm_rank(%comm) : i32
  %root = arith.constant 1 : i32
  %is_root = arith.cmpi eq, %rank, %root : i32
  %one = arith.constant 1.0 : f64
  %wide = memref.alloc() : memref<2000xf64>
  %own = memref.alloc() : memref<1000xf64>
  %total = memref.alloc() : memref<1000xf64>
  %strided = memref.subview %wide[0][1000][2] : memref<2000xf64> to !strided
  linalg.fill ins(%one : f64) outs(%wide : memref<2000xf64>)
  linalg.fill ins(%one : f64) outs(%own : memref<1000xf64>)

  // A root other than 0, with a strided buffer and then with one buffer for both.
  // CHECK: ( 3, 3 )
  mpi.reduce(%strided, %total, MPI_SUM, %root, %comm) : !strided, memref<1000xf64>, i32
  call @show(%is_root, %total) : (i1, memref<1000xf64>) -> ()
  // CHECK-NEXT: ( 3, 3 )
  mpi.reduce(%own, %own, MPI_SUM, %root, %comm) : memref<1000xf64>, memref<1000xf64>, i32
  call @show(%is_root, %own) : (i1, memref<1000xf64>) -> ()
  %empty = memref.alloc() : memref<0xf64>
  mpi.reduce(%empty, %empty, MPI_SUM, %root, %comm) : memref<0xf64>, memref<0xf64>, i32

  // Buffers that overlap in part. The input is 1 for its first element and 2 after that.
  %two = arith.constant 2.0 : f64
  %low = memref.subview %wide[0][1000][1] : memref<2000xf64> to memref<1000xf64, strided<[1]>>
  %high = memref.subview %wide[1][1000][1] : memref<2000xf64> to !shifted
  linalg.fill ins(%two : f64) outs(%high : !shifted)
  // CHECK-NEXT: ( 3, 6 )
  mpi.allreduce(%low, %high, MPI_SUM, %comm) : memref<1000xf64, strided<[1]>>, !shifted
  memref.copy %high, %total : !shifted to memref<1000xf64>
  call @show(%is_root, %total) : (i1, memref<1000xf64>) -> ()
  // CHECK-NEXT: ( 1, 6 )
  mpi.sendrecv(%low, %root, %rank, %high, %root, %rank, %comm) : memref<1000xf64, strided<[1]>>, i32, i32, !shifted, i32, i32
  memref.copy %high, %total : !shifted to memref<1000xf64>
  call @show(%is_root, %total) : (i1, memref<1000xf64>) -> ()

  // A NaN wins wherever it is.
  %nan = arith.constant 0x7FF8000000000000 : f64
  %element = arith.select %is_root, %nan, %one : f64
  linalg.fill ins(%element : f64) outs(%own : memref<1000xf64>)
  // CHECK-NEXT: ( {{-?}}nan, {{-?}}nan )
  mpi.allreduce(%own, %total, MPI_MAX, %comm) : memref<1000xf64>, memref<1000xf64>
  call @show(%is_root, %total) : (i1, memref<1000xf64>) -> ()
  // CHECK-NEXT: ( {{-?}}nan, {{-?}}nan )
  mpi.reduce(%own, %total, MPI_MIN, %root, %comm) : memref<1000xf64>, memref<1000xf64>, i32
  call @show(%is_root, %total) : (i1, memref<1000xf64>) -> ()
  mpi.finalize
  return
}
