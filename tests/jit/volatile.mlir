// RUN: terrace run --backend=jit -O1 %s | FileCheck %s

// A second thread answers each request. Were a store dropped, or a load merged with an earlier access, one of the two
// would wait until it gives up.

llvm.func @pthread_create(!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
llvm.func @pthread_join(i64, !llvm.ptr) -> i32
llvm.mlir.global internal @mailbox(0.0 : f64) : f64

// Puts `sent` in the mailbox, and waits for something else to be there.
func.func @exchange(%sent: f64) -> f64 {
  %mailbox = llvm.mlir.addressof @mailbox : !llvm.ptr
  %one = arith.constant 1 : i64
  %patience = arith.constant 20000000000 : i64
  llvm.store volatile %sent, %mailbox : f64, !llvm.ptr
  cf.br ^wait(%one : i64)
^wait(%tries: i64):
  %seen = llvm.load volatile %mailbox : !llvm.ptr -> f64
  %next = arith.addi %tries, %one : i64
  %is_same = arith.cmpf oeq, %seen, %sent : f64
  %is_patient = arith.cmpi ult, %tries, %patience : i64
  %waits = arith.andi %is_same, %is_patient : i1
  cf.cond_br %waits, ^wait(%next : i64), ^done
^done:
  return %seen : f64
}

llvm.func @answer(%unused: !llvm.ptr) -> !llvm.ptr {
  %mailbox = llvm.mlir.addressof @mailbox : !llvm.ptr
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  llvm.br ^wait
^wait:
  %seen = llvm.load volatile %mailbox : !llvm.ptr -> f64
  %is_empty = llvm.fcmp "oeq" %seen, %zero : f64
  llvm.cond_br %is_empty, ^wait, ^reply
^reply:
  %twice = llvm.fadd %seen, %seen : f64
  llvm.store volatile %twice, %mailbox : f64, !llvm.ptr
  llvm.return %unused : !llvm.ptr
}

func.func @main() {
  %one = arith.constant 1 : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %answer = llvm.mlir.addressof @answer : !llvm.ptr
  %slot = llvm.alloca %one x i64 : (i32) -> !llvm.ptr
  llvm.call @pthread_create(%slot, %null, %answer, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> i32
  %request = arith.constant 21.0 : f64
  %reply = call @exchange(%request) : (f64) -> f64
  // CHECK: 42
  vector.print %reply : f64
  %thread = llvm.load %slot : !llvm.ptr -> i64
  llvm.call @pthread_join(%thread, %null) : (i64, !llvm.ptr) -> i32
  return
}
