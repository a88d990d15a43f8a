// REQUIRES: clang-22, mpicc.mpich, mpicc.openmpi

// One rank fails, and so does the run.
// RUN: not terrace run -n 2 --mpiexec='%mpich' %s 2>&1 | FileCheck %s --check-prefix=RANK

// RUN: terrace run -n 3 --mpiexec="echo 'two words'" %s -- extra | FileCheck %s --check-prefix=COMMAND
// COMMAND: two words -n 3 {{.*}} extra

// RUN: not terrace run --mpi=openmpi %s 2>&1 | FileCheck %s --check-prefix=OTHER
// OTHER: error: the module is for MPICH, but --mpi asks for OpenMPI

module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "MPICH">} {
  func.func @main() {
    mpi.init
    %world = mpi.comm_world : !mpi.comm
    %rank = mpi.comm_rank(%world) : i32
    %index = arith.index_cast %rank : i32 to index
    %one = memref.alloca() : memref<1xi32>
    // RANK: launch.mlir:[[@LINE+1]]:5: error: index 1 is out of bounds
    memref.store %rank, %one[%index] : memref<1xi32>
    mpi.finalize
    return
  }
}
