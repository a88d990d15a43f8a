// RUN: terrace opt %s --split-input-file --verify-diagnostics --convert-to-llvm

func.func @f(%a: memref<2xi32>, %b: memref<2xf32>, %c: !mpi.comm) {
  // expected-error@+1 {{one element type}}
  mpi.allreduce(%a, %b, MPI_SUM, %c) : memref<2xi32>, memref<2xf32>
  return
}

// -----

func.func @f(%a: memref<2xi32>, %b: memref<3xi32>, %c: !mpi.comm) {
  // expected-error@+1 {{same number of elements}}
  mpi.allreduce(%a, %b, MPI_SUM, %c) : memref<2xi32>, memref<3xi32>
  return
}

// -----

func.func @f(%a: memref<2xf16>, %c: !mpi.comm) {
  // expected-error@+1 {{MPI does not define MPI_SUM on 'f16'}}
  mpi.allreduce(%a, %a, MPI_SUM, %c) : memref<2xf16>, memref<2xf16>
  return
}

// -----

func.func @f(%a: memref<2xf32>, %c: !mpi.comm) {
  // expected-error@+1 {{MPI does not define MPI_BAND on 'f32'}}
  mpi.allreduce(%a, %a, MPI_BAND, %c) : memref<2xf32>, memref<2xf32>
  return
}

// -----

func.func @f(%a: memref<2147483648xi8>, %i: i32, %c: !mpi.comm) {
  // expected-error@+1 {{elements that MPI can count}}
  mpi.send(%a, %i, %i, %c) : memref<2147483648xi8>, i32, i32
  return
}

// -----

module attributes {dlti.map = #dlti.map<"MPI:Implementation" = "Other">} {
func.func @f() {
  // expected-error@+1 {{must be "MPICH" or "OpenMPI"}}
  %w = mpi.comm_world : !mpi.comm
  return
}
}
