// RUN: terrace opt %s --mem2reg | FileCheck %s

// A store of one byte keeps the other three, which depend on the branch that was taken.
// CHECK: ^bb2(%[[OLD:.*]]: i32):
// CHECK: llvm.and %[[OLD]],
llvm.func @f(%c: i1, %x: i32, %y: i32, %b: i8) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %p = llvm.alloca %one x i32 : (i32) -> !llvm.ptr
  llvm.store %x, %p : i32, !llvm.ptr
  llvm.cond_br %c, ^a, ^b
^a:
  llvm.store %y, %p : i32, !llvm.ptr
  llvm.br ^b
^b:
  llvm.store %b, %p : i8, !llvm.ptr
  %r = llvm.load %p : !llvm.ptr -> i32
  llvm.return %r : i32
}
