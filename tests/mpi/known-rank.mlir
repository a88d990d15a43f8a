// RUN: terrace opt %s --canonicalize | FileCheck %s

// The module knows the rank in the world communicator, and in no other.
module attributes {dlti.map = #dlti.map<"MPI:comm_world_rank" = 5>} {
  // CHECK: %[[FIVE:.*]] = arith.constant 5 : i32
  // CHECK: %[[OTHER:.*]] = mpi.comm_rank(%arg0)
  // CHECK: return %[[FIVE]], %[[OTHER]]
  func.func @ranks(%comm: !mpi.comm) -> (i32, i32) {
    %world = mpi.comm_world : !mpi.comm
    %in_world = mpi.comm_rank(%world) : i32
    %in_other = mpi.comm_rank(%comm) : i32
    return %in_world, %in_other : i32, i32
  }
}
