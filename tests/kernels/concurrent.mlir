// Two iterations wait for each other, so this ends only if they run at the same time.
// RUN: terrace run %s --threads=2 | FileCheck %s
// RUN: terrace run %s --threads=2 -O2 | FileCheck %s

func.func private @fflush(!llvm.ptr) -> i32
func.func private @fork() -> i32
func.func private @usleep(i32) -> i32
func.func private @wait(!llvm.ptr) -> i32

func.func @meet() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %arrived = memref.alloca() : memref<i32>
  memref.store %zero, %arrived[] : memref<i32>
  scf.forall (%i) in (2) {
    memref.atomic_rmw addi %one, %arrived[] : (i32, memref<i32>) -> i32
    scf.while : () -> () {
      %count = memref.atomic_rmw addi %zero, %arrived[] : (i32, memref<i32>) -> i32
      %is_alone = arith.cmpi slt, %count, %two : i32
      scf.condition(%is_alone)
    } do {
      scf.yield
    }
  }
  vector.print str "met\n"
  return
}

// The second time, the worker has gone to sleep. Then a child process needs one of its own.
// CHECK-COUNT-4: met
func.func @main() {
  %microseconds = arith.constant 200000 : i32
  call @meet() : () -> ()
  call @usleep(%microseconds) : (i32) -> i32
  call @meet() : () -> ()
  %null = llvm.mlir.zero : !llvm.ptr
  call @fflush(%null) : (!llvm.ptr) -> i32
  call @fork() : () -> i32
  call @meet() : () -> ()
  call @wait(%null) : (!llvm.ptr) -> i32
  return
}
