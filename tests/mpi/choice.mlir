// REQUIRES: clang-22, mpicc.mpich, mpicc.openmpi

// With no ABI named, `lower` takes the first library on PATH, and warns only if there is none.
// RUN: mkdir open none && sh -c 'printf "#!/bin/sh\nPATH=$PATH exec mpicc.openmpi \"\$@\"\n"' > open/mpicc && chmod +x open/mpicc
// RUN: env PATH=%T/open terrace lower %s 2>&1 | FileCheck %s --check-prefix=OPEN --implicit-check-not=warning
// RUN: env PATH=%T/none terrace lower %s 2>&1 | FileCheck %s --check-prefix=NONE
// OPEN: @ompi_mpi_comm_world
// NONE: warning: lowering for MPICH

// An object of several inputs has nothing of the library in it.
// RUN: echo 'module {}' | terrace build --emit=obj --mpi=mpich %s - -o %t.o && nm %t.o | FileCheck %s --check-prefix=OBJECT
// RUN: echo 'module {}' | terrace build --emit=obj --mpi=openmpi %s - -o %t.o && nm %t.o | FileCheck %s --check-prefix=OBJECT
// OBJECT: U MPI_Barrier

func.func @wait() {
  %comm = mpi.comm_world : !mpi.comm
  mpi.barrier(%comm)
  return
}
