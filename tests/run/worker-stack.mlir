// REQUIRES: clang-22, system-linux
// RUN: terrace build %s --threads=2 -o %t
// RUN: sh -c 'ulimit -s $(ulimit -Hs) && exec "$0"' %t | FileCheck %s

// A worker has no less stack than the main thread, even if that has no limit.
// CHECK: 64

func.func @work(%i: index) -> i32 {
  %one = arith.constant 1 : i32
  %a = memref.alloca() : memref<1000000xi32>
  linalg.fill ins(%one : i32) outs(%a : memref<1000000xi32>)
  %x = memref.load %a[%i] : memref<1000000xi32>
  return %x : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 64 : index
  %zero = arith.constant 0 : i32
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %x = func.call @work(%i) : (index) -> i32
    scf.reduce(%x : i32) {
    ^bb0(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  vector.print %sum : i32
  return
}
