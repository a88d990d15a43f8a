// A token goes once round a ring of MPI processes. Each adds the square of its rank, and rank 0
// prints the sum. On 4 ranks that is 0 + 1 + 4 + 9.
//
//   terrace run -n 4 examples/ring.mlir

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @report("%d ranks, sum of squares %d\n\00")

func.func @add_square(%token: memref<i32>, %rank: i32) {
  %sum = memref.load %token[] : memref<i32>
  %square = arith.muli %rank, %rank : i32
  %more = arith.addi %sum, %square : i32
  memref.store %more, %token[] : memref<i32>
  return
}

func.func @main() -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32

  %up = arith.addi %rank, %one : i32
  %next = arith.remui %up, %size : i32
  %last = arith.subi %size, %one : i32
  %down = arith.addi %rank, %last : i32
  %previous = arith.remui %down, %size : i32

  %token = memref.alloca() : memref<i32>
  %is_root = arith.cmpi eq, %rank, %zero : i32
  scf.if %is_root {
    memref.store %zero, %token[] : memref<i32>
    mpi.send(%token, %zero, %next, %world) : memref<i32>, i32, i32
    mpi.recv(%token, %zero, %previous, %world) : memref<i32>, i32, i32
    %sum = memref.load %token[] : memref<i32>
    %format = llvm.mlir.addressof @report : !llvm.ptr
    llvm.call @printf(%format, %size, %sum) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, i32) -> i32
  } else {
    mpi.recv(%token, %zero, %previous, %world) : memref<i32>, i32, i32
    func.call @add_square(%token, %rank) : (memref<i32>, i32) -> ()
    mpi.send(%token, %zero, %next, %world) : memref<i32>, i32, i32
  }
  mpi.finalize
  return %zero : i32
}
