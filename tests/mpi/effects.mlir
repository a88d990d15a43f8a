// RUN: terrace opt %s --canonicalize --cse | FileCheck %s
// RUN: terrace opt %s --convert-scf-to-cf --convert-to-llvm | FileCheck %s --check-prefix=SLOTS

// Every process must take part in a split, even one that does not use the result.
// CHECK-LABEL: @splits
// CHECK-COUNT-2: mpi.comm_split
func.func @splits(%comm: !mpi.comm, %i: i32) {
  %a = mpi.comm_split(%comm, %i, %i) : !mpi.comm
  %b = mpi.comm_split(%comm, %i, %i) : !mpi.comm
  return
}

// SLOTS-LABEL: @in_a_loop
// SLOTS: llvm.alloca
// SLOTS: llvm.cond_br
// SLOTS-NOT: llvm.alloca
func.func @in_a_loop(%comm: !mpi.comm, %n: i32) {
  scf.for %i = %n to %n step %n : i32 {
    %rank = mpi.comm_rank(%comm) : i32
  }
  return
}
