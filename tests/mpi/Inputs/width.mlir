// A template for reductions.mlir: BITS is the width of an integer.

!own = memref<?xiBITS>
!unsigned = memref<?xuiBITS>
!all = memref<?x?xiBITS>

func.func private @scramble(index, i32) -> i64

// Prints the number of elements of %found that differ from %all folded by %combine, if there are any.
func.func private @compare_BITS(%line: i32, %all: !all, %found: !own, %combine: (iBITS, iBITS) -> iBITS) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %ranks = memref.dim %all, %c0 : !all
  %length = memref.dim %found, %c0 : !own
  %wrong = scf.for %i = %c0 to %length step %c1 iter_args(%count = %c0) -> index {
    %first = memref.load %all[%c0, %i] : !all
    %expected = scf.for %rank = %c1 to %ranks step %c1 iter_args(%total = %first) -> iBITS {
      %next = memref.load %all[%rank, %i] : !all
      %combined = func.call_indirect %combine(%total, %next) : (iBITS, iBITS) -> iBITS
      scf.yield %combined : iBITS
    }
    %actual = memref.load %found[%i] : !own
    %differs = arith.cmpi ne, %actual, %expected : iBITS
    %more = arith.index_castui %differs : i1 to index
    %sum = arith.addi %count, %more : index
    scf.yield %sum : index
  }
  %any = arith.cmpi ne, %wrong, %c0 : index
  scf.if %any {
    vector.print str "wrong on iBITS, in case "
    vector.print %line : i32
  }
  return
}

func.func private @addi_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.addi %a, %b : iBITS
  return %c : iBITS
}

func.func private @muli_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.muli %a, %b : iBITS
  return %c : iBITS
}

func.func private @maxsi_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.maxsi %a, %b : iBITS
  return %c : iBITS
}

func.func private @minsi_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.minsi %a, %b : iBITS
  return %c : iBITS
}

func.func private @maxui_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.maxui %a, %b : iBITS
  return %c : iBITS
}

func.func private @minui_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.minui %a, %b : iBITS
  return %c : iBITS
}

func.func private @andi_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.andi %a, %b : iBITS
  return %c : iBITS
}

func.func private @ori_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.ori %a, %b : iBITS
  return %c : iBITS
}

func.func private @xori_BITS(%a: iBITS, %b: iBITS) -> iBITS {
  %c = arith.xori %a, %b : iBITS
  return %c : iBITS
}

func.func @check_BITS(%length: index, %comm: !mpi.comm) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rank = mpi.comm_rank(%comm) : i32
  %size = mpi.comm_size(%comm) : i32
  %ranks = arith.index_cast %size : i32 to index
  %own = memref.alloc(%length) : !own
  %found = memref.alloc(%length) : !own
  %all = memref.alloc(%ranks, %length) : !all
  scf.for %i = %c0 to %length step %c1 {
    %bits = func.call @scramble(%i, %rank) : (index, i32) -> i64
    %index = arith.index_cast %bits : i64 to index
    %element = arith.index_cast %index : index to iBITS
    memref.store %element, %own[%i] : !own
  }
  mpi.allgather(%own, %all, %comm) : !own, !all
  %own_unsigned = builtin.unrealized_conversion_cast %own : !own to !unsigned
  %found_unsigned = builtin.unrealized_conversion_cast %found : !own to !unsigned
  %addi = func.constant @addi_BITS : (iBITS, iBITS) -> iBITS
  %muli = func.constant @muli_BITS : (iBITS, iBITS) -> iBITS
  %maxsi = func.constant @maxsi_BITS : (iBITS, iBITS) -> iBITS
  %minsi = func.constant @minsi_BITS : (iBITS, iBITS) -> iBITS
  %maxui = func.constant @maxui_BITS : (iBITS, iBITS) -> iBITS
  %minui = func.constant @minui_BITS : (iBITS, iBITS) -> iBITS
  %andi = func.constant @andi_BITS : (iBITS, iBITS) -> iBITS
  %ori = func.constant @ori_BITS : (iBITS, iBITS) -> iBITS
  %xori = func.constant @xori_BITS : (iBITS, iBITS) -> iBITS

  %case0 = arith.constant 0 : i32
  mpi.allreduce(%own, %found, MPI_SUM, %comm) : !own, !own
  call @compare_BITS(%case0, %all, %found, %addi) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case1 = arith.constant 1 : i32
  mpi.allreduce(%own, %found, MPI_PROD, %comm) : !own, !own
  call @compare_BITS(%case1, %all, %found, %muli) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case2 = arith.constant 2 : i32
  mpi.allreduce(%own, %found, MPI_MAX, %comm) : !own, !own
  call @compare_BITS(%case2, %all, %found, %maxsi) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case3 = arith.constant 3 : i32
  mpi.allreduce(%own, %found, MPI_MIN, %comm) : !own, !own
  call @compare_BITS(%case3, %all, %found, %minsi) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case4 = arith.constant 4 : i32
  mpi.allreduce(%own, %found, MPI_BAND, %comm) : !own, !own
  call @compare_BITS(%case4, %all, %found, %andi) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case5 = arith.constant 5 : i32
  mpi.allreduce(%own, %found, MPI_BOR, %comm) : !own, !own
  call @compare_BITS(%case5, %all, %found, %ori) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case6 = arith.constant 6 : i32
  mpi.allreduce(%own, %found, MPI_BXOR, %comm) : !own, !own
  call @compare_BITS(%case6, %all, %found, %xori) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case7 = arith.constant 7 : i32
  mpi.allreduce(%own_unsigned, %found_unsigned, MPI_SUM, %comm) : !unsigned, !unsigned
  call @compare_BITS(%case7, %all, %found, %addi) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case8 = arith.constant 8 : i32
  mpi.allreduce(%own_unsigned, %found_unsigned, MPI_PROD, %comm) : !unsigned, !unsigned
  call @compare_BITS(%case8, %all, %found, %muli) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case9 = arith.constant 9 : i32
  mpi.allreduce(%own_unsigned, %found_unsigned, MPI_MAX, %comm) : !unsigned, !unsigned
  call @compare_BITS(%case9, %all, %found, %maxui) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()

  %case10 = arith.constant 10 : i32
  mpi.allreduce(%own_unsigned, %found_unsigned, MPI_MIN, %comm) : !unsigned, !unsigned
  call @compare_BITS(%case10, %all, %found, %minui) : (i32, !all, !own, (iBITS, iBITS) -> iBITS) -> ()
  return
}
