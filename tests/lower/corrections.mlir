// Programs that LLVM 22 miscompiles.
// REQUIRES: clang-22
// RUN: terrace lower %s | clang-22 -w -x ir - -o %t && %t | FileCheck %s --match-full-lines
// RUN: terrace lower -O2 %s | clang-22 -w -O2 -x ir - -o %t && %t | FileCheck %s --match-full-lines

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%ld\n\00")

func.func @show(%value: i64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @which_case(%selector: index) {
  %case = scf.index_switch %selector -> i64
  case 1 {
    %one = arith.constant 1 : i64
    scf.yield %one : i64
  }
  default {
    %zero = arith.constant 0 : i64
    scf.yield %zero : i64
  }
  call @show(%case) : (i64) -> ()
  return
}

func.func @main() -> i32 {
  // The distance between the bounds does not fit in their type.
  // CHECK: -100
  // CHECK-NEXT: 0
  %low = arith.constant -100 : i8
  %high = arith.constant 100 : i8
  scf.for %i = %low to %high step %high : i8 {
    %wide = arith.extsi %i : i8 to i64
    func.call @show(%wide) : (i64) -> ()
  }

  // 2^32 + 1 is not 1.
  // CHECK-NEXT: 0
  %selector = arith.constant 4294967297 : index
  call @which_case(%selector) : (index) -> ()

  // The struct has padding.
  // CHECK-NEXT: 16
  %null = llvm.mlir.zero : !llvm.ptr
  %end = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i64)>
  %size = llvm.ptrtoint %end : !llvm.ptr to i64
  call @show(%size) : (i64) -> ()

  %status = arith.constant 0 : i32
  return %status : i32
}
