// What an MPI rank needs for its output and its threads.

llvm.func @MPI_Finalized(!llvm.ptr) -> i32
llvm.func @MPI_Initialized(!llvm.ptr) -> i32
llvm.func @MPI_Query_thread(!llvm.ptr) -> i32
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @getenv(!llvm.ptr) -> !llvm.ptr
llvm.func @getppid() -> i32
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @sched_getaffinity(i32, i64, !llvm.ptr) -> i32
llvm.func @sched_setaffinity(i32, i64, !llvm.ptr) -> i32
llvm.func @setvbuf(!llvm.ptr, !llvm.ptr, i32, i64) -> i32

// What `MPI_Initialized` said when the buffer was last set, or -1 if it never was.
llvm.mlir.global internal @lines.set_for(-1 : i32) : i32

// Makes the stream line-buffered at the first call, and again at the first call after MPI has started.
func.func @terrace_mpi_buffer_lines(%stream: !llvm.ptr) {
  %one = arith.constant 1 : i32
  %slot = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.call @MPI_Initialized(%slot) : (!llvm.ptr) -> i32
  %has_started = llvm.load %slot : !llvm.ptr -> i32
  %set_for = llvm.mlir.addressof @lines.set_for : !llvm.ptr
  %before = llvm.atomicrmw xchg %set_for, %has_started seq_cst : !llvm.ptr, i32
  %is_due = arith.cmpi ne, %before, %has_started : i32
  scf.if %is_due {
    %by_line = arith.constant 1 : i32
    %size = arith.constant 1048576 : i64
    %buffer = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
    llvm.call @fflush(%stream) : (!llvm.ptr) -> i32
    llvm.call @setvbuf(%stream, %buffer, %by_line, %size) : (!llvm.ptr, !llvm.ptr, i32, i64) -> i32
  }
  return
}

// `%threads`, or 1 if MPI is running at a thread level below `%needed`.
func.func @terrace_mpi_threads(%threads: i64, %needed: i32) -> i64 {
  %one = arith.constant 1 : i64
  %slot = llvm.alloca %one x i32 : (i64) -> !llvm.ptr
  llvm.call @MPI_Initialized(%slot) : (!llvm.ptr) -> i32
  %has_started = llvm.load %slot : !llvm.ptr -> i32
  llvm.call @MPI_Finalized(%slot) : (!llvm.ptr) -> i32
  %has_ended = llvm.load %slot : !llvm.ptr -> i32
  %is_running = arith.cmpi ugt, %has_started, %has_ended : i32
  llvm.store %needed, %slot : i32, !llvm.ptr
  scf.if %is_running {
    llvm.call @MPI_Query_thread(%slot) : (!llvm.ptr) -> i32
  }
  %level = llvm.load %slot : !llvm.ptr -> i32
  %is_enough = arith.cmpi sge, %level, %needed : i32
  %allowed = arith.select %is_enough, %threads, %one : i64
  return %allowed : i64
}

func.func private @is_set(%variable: !llvm.ptr) -> i1 {
  %null = llvm.mlir.zero : !llvm.ptr
  %value = llvm.call @getenv(%variable) : (!llvm.ptr) -> !llvm.ptr
  %is_set = llvm.icmp "ne" %value, %null : !llvm.ptr
  return %is_set : i1
}

// Whether Open MPI has bound this rank to cores, though the user asked for no placement.
func.func private @is_bound_by_default() -> i1 {
  %true = arith.constant true
  %at_launch = llvm.mlir.undef {library.text = "OMPI_MCA_orte_bound_at_launch"} : !llvm.ptr
  %binding = llvm.mlir.undef {library.text = "OMPI_MCA_hwloc_base_binding_policy"} : !llvm.ptr
  %mapping = llvm.mlir.undef {library.text = "OMPI_MCA_rmaps_base_mapping_policy"} : !llvm.ptr
  %cpus = llvm.mlir.undef {library.text = "OMPI_MCA_hwloc_base_cpu_list"} : !llvm.ptr
  %rankfile = llvm.mlir.undef {library.text = "OMPI_MCA_orte_rankfile"} : !llvm.ptr
  %is_bound = call @is_set(%at_launch) : (!llvm.ptr) -> i1
  %has_binding = call @is_set(%binding) : (!llvm.ptr) -> i1
  %has_mapping = call @is_set(%mapping) : (!llvm.ptr) -> i1
  %has_cpus = call @is_set(%cpus) : (!llvm.ptr) -> i1
  %has_rankfile = call @is_set(%rankfile) : (!llvm.ptr) -> i1
  %has_policy = arith.ori %has_binding, %has_mapping : i1
  %has_list = arith.ori %has_cpus, %has_rankfile : i1
  %is_placed = arith.ori %has_policy, %has_list : i1
  %is_default = arith.xori %is_placed, %true : i1
  %result = arith.andi %is_bound, %is_default : i1
  return %result : i1
}

llvm.mlir.global internal @binding.is_checked(0 : i32) : i32

// If Open MPI's default leaves this rank fewer cores than `%threads`, gives it those of its launcher. Linux only.
func.func @terrace_mpi_unbind(%threads: i64) {
  %self = arith.constant 0 : i32
  %yes = arith.constant 1 : i32
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %words = arith.constant 128 : i64
  %bytes = arith.constant 1024 : i64
  %mask = llvm.alloca %words x i64 : (i64) -> !llvm.ptr
  %is_checked = llvm.mlir.addressof @binding.is_checked : !llvm.ptr
  %was_checked = llvm.atomicrmw xchg %is_checked, %yes seq_cst : !llvm.ptr, i32
  %is_first = arith.cmpi ne, %was_checked, %yes : i32
  cf.cond_br %is_first, ^ask, ^done
^ask:
  %is_bound = call @is_bound_by_default() : () -> i1
  cf.cond_br %is_bound, ^count, ^done
^count:
  scf.for %i = %zero to %words step %one : i64 {
    %word = llvm.getelementptr %mask[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i64
    llvm.store %zero, %word : i64, !llvm.ptr
  }
  llvm.call @sched_getaffinity(%self, %bytes, %mask) : (i32, i64, !llvm.ptr) -> i32
  %cores = scf.for %i = %zero to %words step %one iter_args(%sum = %zero) -> i64 : i64 {
    %word = llvm.getelementptr %mask[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i64
    %bits = llvm.load %word : !llvm.ptr -> i64
    %count = math.ctpop %bits : i64
    %next = arith.addi %sum, %count : i64
    scf.yield %next : i64
  }
  %has_too_few = arith.cmpi slt, %cores, %threads : i64
  cf.cond_br %has_too_few, ^widen, ^done
^widen:
  %launcher = llvm.call @getppid() : () -> i32
  llvm.call @sched_getaffinity(%launcher, %bytes, %mask) : (i32, i64, !llvm.ptr) -> i32
  llvm.call @sched_setaffinity(%self, %bytes, %mask) : (i32, i64, !llvm.ptr) -> i32
  cf.br ^done
^done:
  return
}
