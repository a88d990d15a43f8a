// The procedures that product.f90 calls. Fortran passes each array section as a descriptor, and
// fir.convert views it as a strided memref.

!section = !fir.box<!fir.array<?x?xf64>>
!matrix = memref<?x?xf64, strided<[?, ?]>>

func.func @start(%rank_out: !fir.ref<i32>, %ranks_out: !fir.ref<i32>) {
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %ranks = mpi.comm_size(%world) : i32
  fir.store %rank to %rank_out : !fir.ref<i32>
  fir.store %ranks to %ranks_out : !fir.ref<i32>
  return
}

// c = the sum over all ranks of a * b.
func.func @shared_matmul(%a_section: !section, %b_section: !section, %c_section: !section) {
  %a = fir.convert %a_section : (!section) -> !matrix
  %b = fir.convert %b_section : (!section) -> !matrix
  %c = fir.convert %c_section : (!section) -> !matrix

  %zero = arith.constant 0.0 : f64
  linalg.fill ins(%zero : f64) outs(%c : !matrix)
  linalg.matmul ins(%a, %b : !matrix, !matrix) outs(%c : !matrix)

  %world = mpi.comm_world : !mpi.comm
  mpi.allreduce(%c, %c, MPI_SUM, %world) : !matrix, !matrix
  return
}

func.func @finish() {
  mpi.finalize
  return
}
