// REQUIRES: clang-22, mpicc.mpich, mpicc.openmpi
// RUN: terrace lower --mpi=mpich %s | clang-22 -w -c -x ir - -o %t.o
// RUN: mpicc.mpich %t.o -o %t && %mpich -n 2 %t | FileCheck %s --match-full-lines
// RUN: terrace lower --mpi=openmpi -O2 %s | clang-22 -w -O2 -c -x ir - -o %t.o
// RUN: mpicc.openmpi %t.o -o %t && %openmpi -n 2 %t | FileCheck %s --match-full-lines

!column = memref<3xi32, strided<[3], offset: 1>>
!corner = memref<2x2xi32, strided<[3, 1], offset: 4>>

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%d\n\00")
memref.global @grid : memref<3x3xi32> = dense<[[1, 2, 3], [4, 5, 6], [7, 8, 9]]>

func.func @show(%rank: i32, %value: i32) {
  %zero = arith.constant 0 : i32
  %is_root = arith.cmpi eq, %rank, %zero : i32
  scf.if %is_root {
    %format = llvm.mlir.addressof @format : !llvm.ptr
    llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32) -> i32
  }
  return
}

func.func @sum(%in: memref<?x?xi32>, %out: memref<?x?xi32>, %comm: !mpi.comm) {
  mpi.allreduce(%in, %out, MPI_SUM, %comm) : memref<?x?xi32>, memref<?x?xi32>
  return
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %started = mpi.init : !mpi.retval
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %peer = arith.xori %rank, %one : i32

  // CHECK: 1
  %class = mpi.error_class %started : !mpi.retval
  %ok = mpi.retval_check %class = <MPI_SUCCESS> : i1
  %ok32 = arith.extui %ok : i1 to i32
  call @show(%rank, %ok32) : (i32, i32) -> ()

  // The whole handle of a split communicator is kept.
  // CHECK-NEXT: 1
  %alone = mpi.comm_split(%world, %rank, %zero) : !mpi.comm
  %size = mpi.comm_size(%alone) : i32
  call @show(%rank, %size) : (i32, i32) -> ()

  // A strided column is sent, without blocking, into a contiguous buffer.
  // CHECK-NEXT: 8
  %grid = memref.get_global @grid : memref<3x3xi32>
  %column = memref.subview %grid[0, 1] [3, 1] [1, 1] : memref<3x3xi32> to !column
  %flat = memref.alloca() : memref<3xi32>
  %sending = mpi.isend(%column, %zero, %peer, %world) : !column, i32, i32 -> !mpi.request
  mpi.recv(%flat, %zero, %peer, %world) : memref<3xi32>, i32, i32
  mpi.wait(%sending) : !mpi.request
  %last = memref.load %flat[%c2] : memref<3xi32>
  call @show(%rank, %last) : (i32, i32) -> ()

  // A strided reduction touches its window, and nothing else.
  // CHECK-NEXT: 81
  // CHECK-NEXT: 7
  %corner = memref.subview %grid[1, 1] [2, 2] [1, 1] : memref<3x3xi32> to !corner
  mpi.allreduce(%corner, %corner, MPI_PROD, %world) : !corner, !corner
  %inside = memref.load %grid[%c2, %c2] : memref<3x3xi32>
  call @show(%rank, %inside) : (i32, i32) -> ()
  %outside = memref.load %grid[%c2, %c0] : memref<3x3xi32>
  call @show(%rank, %outside) : (i32, i32) -> ()

  // Two memrefs turn out to be one, and the count is that of all dimensions.
  // CHECK-NEXT: 162
  %any = memref.cast %grid : memref<3x3xi32> to memref<?x?xi32>
  call @sum(%any, %any, %world) : (memref<?x?xi32>, memref<?x?xi32>, !mpi.comm) -> ()
  %doubled = memref.load %grid[%c2, %c2] : memref<3x3xi32>
  call @show(%rank, %doubled) : (i32, i32) -> ()

  // MPI has no name for this element.
  // CHECK-NEXT: 1
  %mine = memref.alloca() : memref<3xi128>
  %theirs = memref.alloca() : memref<3xi128>
  %hundred = arith.constant 100 : i128
  %wide = arith.extui %rank : i32 to i128
  %high = arith.shli %wide, %hundred : i128
  memref.store %high, %mine[%c2] : memref<3xi128>
  %receiving = mpi.irecv(%theirs, %zero, %peer, %world) : memref<3xi128>, i32, i32 -> !mpi.request
  mpi.send(%mine, %zero, %peer, %world) : memref<3xi128>, i32, i32
  mpi.wait(%receiving) : !mpi.request
  %got = memref.load %theirs[%c2] : memref<3xi128>
  %low = arith.shrui %got, %hundred : i128
  %got32 = arith.trunci %low : i128 to i32
  call @show(%rank, %got32) : (i32, i32) -> ()

  mpi.barrier(%world)
  mpi.finalize
  return %zero : i32
}
