// The pool of threads that runs parallel loops. Workers start when they are first needed, and stay.
// The caller takes parts as a worker does, and waits only for parts that were taken. So a loop ends even if no worker
// could be started.

llvm.func @getpid() -> i32
llvm.func @pthread_attr_destroy(!llvm.ptr) -> i32
llvm.func @pthread_attr_init(!llvm.ptr) -> i32
llvm.func @pthread_attr_setstacksize(!llvm.ptr, i64) -> i32
llvm.func @pthread_cond_broadcast(!llvm.ptr) -> i32
llvm.func @pthread_cond_init(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_cond_wait(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_mutex_init(!llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_mutex_lock(!llvm.ptr) -> i32
llvm.func @pthread_mutex_unlock(!llvm.ptr) -> i32
llvm.func @sched_yield() -> i32

func.func private @stack_bytes(i64, i64) -> i64 attributes {library.from = "stack"}

// 1 while a loop has the pool.
llvm.mlir.global internal @pool.is_taken(0 : i64) : i64

// The process that the workers are in, or 0 before the first loop. A child of `fork` must start its own.
llvm.mlir.global internal @pool.owner(0 : i32) : i32

// How many threads there are, or were meant to be, counting the caller.
llvm.mlir.global internal @pool.size(0 : i64) : i64

// The function that does a part, and its frame.
llvm.mlir.global internal @pool.task(dense<0> : tensor<2xi64>) : !llvm.array<2 x i64>

llvm.mlir.global internal @pool.unclaimed(0 : i64) : i64

llvm.mlir.global internal @pool.unfinished(0 : i64) : i64

llvm.mlir.global internal @pool.sleepers(0 : i64) : i64

// Larger than a `pthread_mutex_t` or a `pthread_cond_t` on any system.
llvm.mlir.global internal @pool.mutex(dense<0> : tensor<16xi64>) : !llvm.array<16 x i64>

llvm.mlir.global internal @pool.has_work(dense<0> : tensor<16xi64>) : !llvm.array<16 x i64>

func.func private @is_positive(%counter: !llvm.ptr) -> i1 {
  %zero = arith.constant 0 : i64
  %count = llvm.load %counter atomic seq_cst {alignment = 8 : i64} : !llvm.ptr -> i64
  %is_positive = arith.cmpi sgt, %count, %zero : i64
  return %is_positive : i1
}

// Does parts until none is unclaimed. A claim that comes too late leaves the count below 0, until the next loop sets it.
func.func private @do_parts() {
  %one = arith.constant 1 : i64
  %unclaimed = llvm.mlir.addressof @pool.unclaimed : !llvm.ptr
  %unfinished = llvm.mlir.addressof @pool.unfinished : !llvm.ptr
  %task = llvm.mlir.addressof @pool.task : !llvm.ptr
  scf.while : () -> i64 {
    %before = llvm.atomicrmw sub %unclaimed, %one seq_cst : !llvm.ptr, i64
    %is_mine = arith.cmpi sge, %before, %one : i64
    scf.condition(%is_mine) %before : i64
  } do {
  ^bb0(%before: i64):
    %part = arith.subi %before, %one : i64
    %second = llvm.getelementptr %task[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %function = llvm.load %task : !llvm.ptr -> !llvm.ptr
    %frame = llvm.load %second : !llvm.ptr -> !llvm.ptr
    llvm.call %function(%frame, %part) : !llvm.ptr, (!llvm.ptr, i64) -> ()
    llvm.atomicrmw sub %unfinished, %one seq_cst : !llvm.ptr, i64
    scf.yield
  }
  return
}

// The next loop often comes within microseconds, so a worker looks for it for a while before it sleeps.
func.func private @await_parts() {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %patience = arith.constant 1000 : i64
  %unclaimed = llvm.mlir.addressof @pool.unclaimed : !llvm.ptr
  %sleepers = llvm.mlir.addressof @pool.sleepers : !llvm.ptr
  %mutex = llvm.mlir.addressof @pool.mutex : !llvm.ptr
  %has_work = llvm.mlir.addressof @pool.has_work : !llvm.ptr
  cf.br ^look(%zero : i64)
^look(%looks: i64):
  %is_seen = call @is_positive(%unclaimed) : (!llvm.ptr) -> i1
  cf.cond_br %is_seen, ^done, ^pause
^pause:
  llvm.call @sched_yield() : () -> i32
  %next = arith.addi %looks, %one : i64
  %is_patient = arith.cmpi slt, %next, %patience : i64
  cf.cond_br %is_patient, ^look(%next : i64), ^lie_down
^lie_down:
  llvm.call @pthread_mutex_lock(%mutex) : (!llvm.ptr) -> i32
  llvm.atomicrmw add %sleepers, %one seq_cst : !llvm.ptr, i64
  %has_come = call @is_positive(%unclaimed) : (!llvm.ptr) -> i1
  cf.cond_br %has_come, ^get_up, ^sleep
^sleep:
  llvm.call @pthread_cond_wait(%has_work, %mutex) : (!llvm.ptr, !llvm.ptr) -> i32
  cf.br ^get_up
^get_up:
  llvm.atomicrmw sub %sleepers, %one seq_cst : !llvm.ptr, i64
  llvm.call @pthread_mutex_unlock(%mutex) : (!llvm.ptr) -> i32
  cf.br ^done
^done:
  return
}

llvm.func internal @work(%unused: !llvm.ptr) -> !llvm.ptr {
  llvm.br ^forever
^forever:
  func.call @await_parts() : () -> ()
  func.call @do_parts() : () -> ()
  llvm.br ^forever
}

// A worker runs what the main thread would, so it gets as much stack: at least the embedded back end's 64 MiB. The
// default may be far less, and is 2 MiB in glibc just when the main thread has no limit.
func.func private @start_worker() {
  %words = arith.constant 16 : i64
  %least = arith.constant 0x4000000 : i64
  %unlimited = arith.constant 0x40000000 : i64
  %nothing = llvm.mlir.zero : !llvm.ptr
  %work = llvm.mlir.addressof @work : !llvm.ptr
  %handle = llvm.alloca %words x i64 : (i64) -> !llvm.ptr
  %attributes = llvm.alloca %words x i64 : (i64) -> !llvm.ptr
  %bytes = call @stack_bytes(%least, %unlimited) : (i64, i64) -> i64
  llvm.call @pthread_attr_init(%attributes) : (!llvm.ptr) -> i32
  llvm.call @pthread_attr_setstacksize(%attributes, %bytes) : (!llvm.ptr, i64) -> i32
  llvm.call @pthread_create(%handle, %attributes, %work, %nothing) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  llvm.call @pthread_attr_destroy(%attributes) : (!llvm.ptr) -> i32
  return
}

func.func private @grow_pool(%threads: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %default = llvm.mlir.zero : !llvm.ptr
  %size = llvm.mlir.addressof @pool.size : !llvm.ptr
  %owner = llvm.mlir.addressof @pool.owner : !llvm.ptr
  %known = llvm.load %owner : !llvm.ptr -> i32
  %process = llvm.call @getpid() : () -> i32
  %is_new = arith.cmpi ne, %known, %process : i32
  scf.if %is_new {
    %sleepers = llvm.mlir.addressof @pool.sleepers : !llvm.ptr
    llvm.store %process, %owner : i32, !llvm.ptr
    llvm.store %one, %size : i64, !llvm.ptr
    llvm.store %zero, %sleepers : i64, !llvm.ptr
    %mutex = llvm.mlir.addressof @pool.mutex : !llvm.ptr
    %has_work = llvm.mlir.addressof @pool.has_work : !llvm.ptr
    llvm.call @pthread_mutex_init(%mutex, %default) : (!llvm.ptr, !llvm.ptr) -> i32
    llvm.call @pthread_cond_init(%has_work, %default) : (!llvm.ptr, !llvm.ptr) -> i32
  }
  %running = llvm.load %size : !llvm.ptr -> i64
  scf.for %thread = %running to %threads step %one : i64 {
    func.call @start_worker() : () -> ()
  }
  %new = arith.maxsi %running, %threads : i64
  llvm.store %new, %size : i64, !llvm.ptr
  return
}

func.func private @wake_pool() {
  %sleepers = llvm.mlir.addressof @pool.sleepers : !llvm.ptr
  %is_needed = call @is_positive(%sleepers) : (!llvm.ptr) -> i1
  scf.if %is_needed {
    %mutex = llvm.mlir.addressof @pool.mutex : !llvm.ptr
    %has_work = llvm.mlir.addressof @pool.has_work : !llvm.ptr
    llvm.call @pthread_mutex_lock(%mutex) : (!llvm.ptr) -> i32
    llvm.call @pthread_cond_broadcast(%has_work) : (!llvm.ptr) -> i32
    llvm.call @pthread_mutex_unlock(%mutex) : (!llvm.ptr) -> i32
  }
  return
}

// Calls `%function(%frame, part)` for each part below `%parts`. While one loop has the pool, any other runs on its
// own thread.
func.func @terrace_parallel(%function: !llvm.ptr, %frame: !llvm.ptr, %parts: i64, %threads: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %is_taken = llvm.mlir.addressof @pool.is_taken : !llvm.ptr
  %task = llvm.mlir.addressof @pool.task : !llvm.ptr
  %unclaimed = llvm.mlir.addressof @pool.unclaimed : !llvm.ptr
  %unfinished = llvm.mlir.addressof @pool.unfinished : !llvm.ptr
  %busy_threads = arith.minsi %parts, %threads : i64
  %has_several = arith.cmpi sgt, %busy_threads, %one : i64
  cf.cond_br %has_several, ^ask, ^alone
^ask:
  %was_taken = llvm.atomicrmw xchg %is_taken, %one seq_cst : !llvm.ptr, i64
  %is_mine = arith.cmpi eq, %was_taken, %zero : i64
  cf.cond_br %is_mine, ^together, ^alone
^alone:
  scf.for %part = %zero to %parts step %one : i64 {
    llvm.call %function(%frame, %part) : !llvm.ptr, (!llvm.ptr, i64) -> ()
  }
  return
^together:
  call @grow_pool(%threads) : (i64) -> ()
  %second = llvm.getelementptr %task[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  llvm.store %function, %task : !llvm.ptr, !llvm.ptr
  llvm.store %frame, %second : !llvm.ptr, !llvm.ptr
  llvm.atomicrmw xchg %unfinished, %parts seq_cst : !llvm.ptr, i64
  llvm.atomicrmw xchg %unclaimed, %parts seq_cst : !llvm.ptr, i64
  call @wake_pool() : () -> ()
  call @do_parts() : () -> ()
  cf.br ^wait
^wait:
  %is_running = call @is_positive(%unfinished) : (!llvm.ptr) -> i1
  cf.cond_br %is_running, ^pause, ^done
^pause:
  llvm.call @sched_yield() : () -> i32
  cf.br ^wait
^done:
  llvm.atomicrmw xchg %is_taken, %zero seq_cst : !llvm.ptr, i64
  return
}
