// What lets a shared library's `terrace_try_NAME` return a failure. Each thread that works for such a call has an
// attempt on its stack. The caller's own is the root, which holds what they share. With no attempt, all is as usual.

// The root, the thread's outer attempt, the tree of allocations, its lock, whether it has failed, the room for the
// message, and after padding the `jmp_buf`.
!attempt = !llvm.struct<(ptr, ptr, ptr, i64, i64, ptr, array<2 x i64>, array<64 x i64>)>

llvm.func @_longjmp(!llvm.ptr, i32) attributes {passthrough = ["noreturn"]}
llvm.func @_setjmp(!llvm.ptr) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @calloc(i64, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @realloc(!llvm.ptr, i64) -> !llvm.ptr
llvm.func @snprintf(!llvm.ptr, i64, !llvm.ptr, ...) -> i32
llvm.func @strrchr(!llvm.ptr, i32) -> !llvm.ptr
llvm.func @tdelete(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.ptr
llvm.func @tsearch(!llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.ptr

func.func private @terrace_check_failed(!llvm.ptr, i64, i64, i64, i64) attributes {library.from = "exits"}
func.func private @terrace_parallel(!llvm.ptr, !llvm.ptr, i64, i64) attributes {library.from = "threads"}

// All modules of a library share these.
llvm.mlir.global linkonce_odr thread_local @attempt.current(0 : i64) : i64
llvm.mlir.global linkonce_odr thread_local @attempt.message(dense<0> : tensor<4096xi8>) : !llvm.array<4096 x i8>

func.func private @current_attempt() -> (!llvm.ptr, i1) {
  %null = llvm.mlir.zero : !llvm.ptr
  %current = llvm.mlir.addressof @attempt.current : !llvm.ptr
  %attempt = llvm.load %current : !llvm.ptr -> !llvm.ptr
  %exists = llvm.icmp "ne" %attempt, %null : !llvm.ptr
  return %attempt, %exists : !llvm.ptr, i1
}

// Returns its `jmp_buf`.
func.func private @push_attempt(%attempt: !llvm.ptr, %root: !llvm.ptr) -> !llvm.ptr {
  %current = llvm.mlir.addressof @attempt.current : !llvm.ptr
  %previous = llvm.load %current : !llvm.ptr -> !llvm.ptr
  %outer = llvm.getelementptr %attempt[0, 1] : (!llvm.ptr) -> !llvm.ptr, !attempt
  %jump = llvm.getelementptr %attempt[0, 7] : (!llvm.ptr) -> !llvm.ptr, !attempt
  llvm.store %root, %attempt : !llvm.ptr, !llvm.ptr
  llvm.store %previous, %outer : !llvm.ptr, !llvm.ptr
  llvm.store %attempt, %current : !llvm.ptr, !llvm.ptr
  return %jump : !llvm.ptr
}

func.func private @pop_attempt(%attempt: !llvm.ptr) {
  %current = llvm.mlir.addressof @attempt.current : !llvm.ptr
  %outer = llvm.getelementptr %attempt[0, 1] : (!llvm.ptr) -> !llvm.ptr, !attempt
  %previous = llvm.load %outer : !llvm.ptr -> !llvm.ptr
  llvm.store %previous, %current : !llvm.ptr, !llvm.ptr
  return
}

func.func private @has_failed(%root: !llvm.ptr) -> i1 {
  %zero = arith.constant 0 : i64
  %field = llvm.getelementptr %root[0, 4] : (!llvm.ptr) -> !llvm.ptr, !attempt
  %flag = llvm.load %field atomic seq_cst {alignment = 8 : i64} : !llvm.ptr -> i64
  %has_failed = arith.cmpi ne, %flag, %zero : i64
  return %has_failed : i1
}

func.func private @give_up(%attempt: !llvm.ptr) {
  %one = arith.constant 1 : i32
  %jump = llvm.getelementptr %attempt[0, 7] : (!llvm.ptr) -> !llvm.ptr, !attempt
  llvm.call @_longjmp(%jump, %one) : (!llvm.ptr, i32) -> ()
  return
}

llvm.func internal @compare_addresses(%a: !llvm.ptr, %b: !llvm.ptr) -> i32 {
  %is_above = llvm.icmp "ugt" %a, %b : !llvm.ptr
  %is_below = llvm.icmp "ult" %a, %b : !llvm.ptr
  %above = arith.extui %is_above : i1 to i32
  %below = arith.extui %is_below : i1 to i32
  %order = arith.subi %above, %below : i32
  llvm.return %order : i32
}

// Adds `%memory` to the current call's allocations, or removes it.
func.func private @track(%memory: !llvm.ptr, %is_added: i1) {
  %attempt, %exists = call @current_attempt() : () -> (!llvm.ptr, i1)
  scf.if %exists {
    %zero = arith.constant 0 : i64
    %one = arith.constant 1 : i64
    %compare = llvm.mlir.addressof @compare_addresses : !llvm.ptr
    %root = llvm.load %attempt : !llvm.ptr -> !llvm.ptr
    %tree = llvm.getelementptr %root[0, 2] : (!llvm.ptr) -> !llvm.ptr, !attempt
    %lock = llvm.getelementptr %root[0, 3] : (!llvm.ptr) -> !llvm.ptr, !attempt
    scf.while : () -> () {
      %before = llvm.atomicrmw xchg %lock, %one acquire : !llvm.ptr, i64
      %is_taken = arith.cmpi ne, %before, %zero : i64
      scf.condition(%is_taken)
    } do {
      scf.yield
    }
    scf.if %is_added {
      llvm.call @tsearch(%memory, %tree, %compare) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.ptr
    } else {
      llvm.call @tdelete(%memory, %tree, %compare) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.ptr
    }
    llvm.atomicrmw xchg %lock, %zero release : !llvm.ptr, i64
  }
  return
}

// Returns the `jmp_buf`.
func.func @terrace_attempt_begin(%attempt: !llvm.ptr) -> !llvm.ptr {
  %blank = llvm.mlir.zero : !llvm.array<5 x i64>
  %room = llvm.mlir.addressof @attempt.message : !llvm.ptr
  %message = llvm.getelementptr %attempt[0, 5] : (!llvm.ptr) -> !llvm.ptr, !attempt
  llvm.store %blank, %attempt : !llvm.array<5 x i64>, !llvm.ptr
  llvm.store %room, %message : !llvm.ptr, !llvm.ptr
  %jump = call @push_attempt(%attempt, %attempt) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  return %jump : !llvm.ptr
}

// Returns the message, or null. After a failure it frees what the call had allocated, if `%may_free` is not 0.
func.func @terrace_attempt_end(%attempt: !llvm.ptr, %may_free: i32) -> !llvm.ptr {
  %zero = arith.constant 0 : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %compare = llvm.mlir.addressof @compare_addresses : !llvm.ptr
  %room = llvm.mlir.addressof @attempt.message : !llvm.ptr
  %tree = llvm.getelementptr %attempt[0, 2] : (!llvm.ptr) -> !llvm.ptr, !attempt
  call @pop_attempt(%attempt) : (!llvm.ptr) -> ()
  %has_failed = call @has_failed(%attempt) : (!llvm.ptr) -> i1
  %is_allowed = arith.cmpi ne, %may_free, %zero : i32
  %frees = arith.andi %has_failed, %is_allowed : i1
  scf.while : () -> !llvm.ptr {
    %node = llvm.load %tree : !llvm.ptr -> !llvm.ptr
    %has_more = llvm.icmp "ne" %node, %null : !llvm.ptr
    scf.condition(%has_more) %node : !llvm.ptr
  } do {
  ^bb0(%node: !llvm.ptr):
    %memory = llvm.load %node : !llvm.ptr -> !llvm.ptr
    llvm.call @tdelete(%memory, %tree, %compare) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> !llvm.ptr
    scf.if %frees {
      llvm.call @free(%memory) : (!llvm.ptr) -> ()
    }
    scf.yield
  }
  %message = llvm.select %has_failed, %room, %null : i1, !llvm.ptr
  return %message : !llvm.ptr
}

func.func @terrace_attempt_check_failed(%format: !llvm.ptr, %a: i64, %b: i64, %c: i64, %d: i64) {
  %attempt, %exists = call @current_attempt() : () -> (!llvm.ptr, i1)
  cf.cond_br %exists, ^record, ^exit
^exit:
  call @terrace_check_failed(%format, %a, %b, %c, %d) : (!llvm.ptr, i64, i64, i64, i64) -> ()
  return
^record:
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %root = llvm.load %attempt : !llvm.ptr -> !llvm.ptr
  %flag = llvm.getelementptr %root[0, 4] : (!llvm.ptr) -> !llvm.ptr, !attempt
  %before = llvm.atomicrmw xchg %flag, %one seq_cst : !llvm.ptr, i64
  %is_first = arith.cmpi eq, %before, %zero : i64
  scf.if %is_first {
    %size = arith.constant 4096 : i64
    %newline = arith.constant 10 : i32
    %end = arith.constant 0 : i8
    %null = llvm.mlir.zero : !llvm.ptr
    %message = llvm.getelementptr %root[0, 5] : (!llvm.ptr) -> !llvm.ptr, !attempt
    %room = llvm.load %message : !llvm.ptr -> !llvm.ptr
    llvm.call @snprintf(%room, %size, %format, %a, %b, %c, %d) vararg(!llvm.func<i32 (ptr, i64, ptr, ...)>) : (!llvm.ptr, i64, !llvm.ptr, i64, i64, i64, i64) -> i32
    %last = llvm.call @strrchr(%room, %newline) : (!llvm.ptr, i32) -> !llvm.ptr
    %is_whole = llvm.icmp "ne" %last, %null : !llvm.ptr
    scf.if %is_whole {
      llvm.store %end, %last : i8, !llvm.ptr
    }
  }
  call @give_up(%attempt) : (!llvm.ptr) -> ()
  return
}

// `%loop` has the root, the function and its frame.
llvm.func internal @attempt_part(%loop: !llvm.ptr, %part: i64) {
  %one = arith.constant 1 : i32
  %zero = arith.constant 0 : i32
  %attempt = llvm.alloca %one x !attempt {alignment = 16 : i64} : (i32) -> !llvm.ptr
  %words = llvm.load %loop : !llvm.ptr -> !llvm.array<3 x ptr>
  %root = llvm.extractvalue %words[0] : !llvm.array<3 x ptr>
  %jump = func.call @push_attempt(%attempt, %root) : (!llvm.ptr, !llvm.ptr) -> !llvm.ptr
  %status = llvm.call @_setjmp(%jump) : (!llvm.ptr) -> i32
  %is_first = arith.cmpi eq, %status, %zero : i32
  scf.if %is_first {
    %function = llvm.extractvalue %words[1] : !llvm.array<3 x ptr>
    %frame = llvm.extractvalue %words[2] : !llvm.array<3 x ptr>
    llvm.call %function(%frame, %part) : !llvm.ptr, (!llvm.ptr, i64) -> ()
  }
  func.call @pop_attempt(%attempt) : (!llvm.ptr) -> ()
  llvm.return
}

func.func @terrace_attempt_parallel(%function: !llvm.ptr, %frame: !llvm.ptr, %parts: i64, %threads: i64) {
  %three = arith.constant 3 : i32
  %loop = llvm.alloca %three x !llvm.ptr : (i32) -> !llvm.ptr
  %attempt, %exists = call @current_attempt() : () -> (!llvm.ptr, i1)
  scf.if %exists {
    %root = llvm.load %attempt : !llvm.ptr -> !llvm.ptr
    %second = llvm.getelementptr %loop[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %third = llvm.getelementptr %loop[2] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %guarded = llvm.mlir.addressof @attempt_part : !llvm.ptr
    llvm.store %root, %loop : !llvm.ptr, !llvm.ptr
    llvm.store %function, %second : !llvm.ptr, !llvm.ptr
    llvm.store %frame, %third : !llvm.ptr, !llvm.ptr
    func.call @terrace_parallel(%guarded, %loop, %parts, %threads) : (!llvm.ptr, !llvm.ptr, i64, i64) -> ()
    %has_failed = func.call @has_failed(%root) : (!llvm.ptr) -> i1
    scf.if %has_failed {
      func.call @give_up(%attempt) : (!llvm.ptr) -> ()
    }
  } else {
    func.call @terrace_parallel(%function, %frame, %parts, %threads) : (!llvm.ptr, !llvm.ptr, i64, i64) -> ()
  }
  return
}

func.func private @tracked(%memory: !llvm.ptr) -> !llvm.ptr {
  %true = arith.constant true
  call @track(%memory, %true) : (!llvm.ptr, i1) -> ()
  return %memory : !llvm.ptr
}

func.func @terrace_attempt_malloc(%bytes: i64) -> !llvm.ptr {
  %memory = llvm.call @malloc(%bytes) : (i64) -> !llvm.ptr
  %same = call @tracked(%memory) : (!llvm.ptr) -> !llvm.ptr
  return %same : !llvm.ptr
}

func.func @terrace_attempt_calloc(%count: i64, %bytes: i64) -> !llvm.ptr {
  %memory = llvm.call @calloc(%count, %bytes) : (i64, i64) -> !llvm.ptr
  %same = call @tracked(%memory) : (!llvm.ptr) -> !llvm.ptr
  return %same : !llvm.ptr
}

func.func @terrace_attempt_aligned_alloc(%alignment: i64, %bytes: i64) -> !llvm.ptr {
  %memory = llvm.call @aligned_alloc(%alignment, %bytes) : (i64, i64) -> !llvm.ptr
  %same = call @tracked(%memory) : (!llvm.ptr) -> !llvm.ptr
  return %same : !llvm.ptr
}

func.func @terrace_attempt_realloc(%old: !llvm.ptr, %bytes: i64) -> !llvm.ptr {
  %false = arith.constant false
  call @track(%old, %false) : (!llvm.ptr, i1) -> ()
  %memory = llvm.call @realloc(%old, %bytes) : (!llvm.ptr, i64) -> !llvm.ptr
  %same = call @tracked(%memory) : (!llvm.ptr) -> !llvm.ptr
  return %same : !llvm.ptr
}

func.func @terrace_attempt_free(%memory: !llvm.ptr) {
  %false = arith.constant false
  call @track(%memory, %false) : (!llvm.ptr, i1) -> ()
  llvm.call @free(%memory) : (!llvm.ptr) -> ()
  return
}
