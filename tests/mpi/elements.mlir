// REQUIRES: mpicc.mpich, mpicc.openmpi
// RUN: not terrace run -n 1 --mpiexec='%mpich' -e too_many %s 2>&1 | FileCheck %s --check-prefix=COUNT
// RUN: terrace run -n 2 --mpiexec='%mpich' %s | FileCheck %s --match-full-lines
// RUN: terrace run -n 2 --mpiexec='%openmpi' %s | FileCheck %s --match-full-lines

memref.global "private" @half : memref<f16> = dense<1.5>
memref.global "private" @bfloat : memref<bf16> = dense<2.5>
memref.global "private" @flag : memref<i1> = dense<true>
memref.global "private" @size : memref<index> = dense<5000000000>
memref.global "private" @pair : memref<complex<f32>> = dense<(1.0, 4.0)>

// Rank 0 sends an element of each type, and rank 1 prints them.
func.func @main() {
  mpi.init
  %comm = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%comm) : i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %sends = arith.cmpi eq, %rank, %zero : i32
  scf.if %sends {
    %half = memref.get_global @half : memref<f16>
    mpi.send(%half, %zero, %one, %comm) : memref<f16>, i32, i32
    %bfloat = memref.get_global @bfloat : memref<bf16>
    mpi.send(%bfloat, %zero, %one, %comm) : memref<bf16>, i32, i32
    %flag = memref.get_global @flag : memref<i1>
    mpi.send(%flag, %zero, %one, %comm) : memref<i1>, i32, i32
    %size = memref.get_global @size : memref<index>
    mpi.send(%size, %zero, %one, %comm) : memref<index>, i32, i32
    %pair = memref.get_global @pair : memref<complex<f32>>
    mpi.send(%pair, %zero, %one, %comm) : memref<complex<f32>>, i32, i32
  } else {
    // CHECK: 1.5
    %half = memref.alloca() : memref<f16>
    mpi.recv(%half, %zero, %zero, %comm) : memref<f16>, i32, i32
    %half_value = memref.load %half[] : memref<f16>
    vector.print %half_value : f16
    // CHECK: 2.5
    %bfloat = memref.alloca() : memref<bf16>
    mpi.recv(%bfloat, %zero, %zero, %comm) : memref<bf16>, i32, i32
    %bfloat_value = memref.load %bfloat[] : memref<bf16>
    vector.print %bfloat_value : bf16
    // CHECK: 1
    %flag = memref.alloca() : memref<i1>
    mpi.recv(%flag, %zero, %zero, %comm) : memref<i1>, i32, i32
    %flag_value = memref.load %flag[] : memref<i1>
    vector.print %flag_value : i1
    // CHECK: 5000000000
    %size = memref.alloca() : memref<index>
    mpi.recv(%size, %zero, %zero, %comm) : memref<index>, i32, i32
    %size_value = memref.load %size[] : memref<index>
    vector.print %size_value : index
    // CHECK: 4
    %pair = memref.alloca() : memref<complex<f32>>
    mpi.recv(%pair, %zero, %zero, %comm) : memref<complex<f32>>, i32, i32
    %pair_value = memref.load %pair[] : memref<complex<f32>>
    %imaginary = complex.im %pair_value : complex<f32>
    vector.print %imaginary : f32
  }
  mpi.finalize
  return
}

func.func @too_many() {
  mpi.init
  %comm = mpi.comm_world : !mpi.comm
  %nobody = mpi.proc_null : i32
  %zero = arith.constant 0 : i32
  %length = arith.constant 2147483648 : index
  %one = memref.alloca() : memref<1xi8>
  %long = memref.reinterpret_cast %one to offset: [0], sizes: [%length], strides: [1] : memref<1xi8> to memref<?xi8>
  // COUNT: elements.mlir:[[@LINE+1]]:3: error: 'memref<?xi8>' has more than the 2147483647 elements
  mpi.send(%long, %zero, %nobody, %comm) : memref<?xi8>, i32, i32
  mpi.finalize
  return
}
