// RUN: mlir-opt %s --convert-to-llvm --reconcile-unrealized-casts | FileCheck %s

// CHECK:       module {
// CHECK-NEXT:  llvm.mlir.global private constant @assert_msg_0(dense<[116, 119, 111, 0]> : tensor<4xi8>) {addr_space = 0 : i32} : !llvm.array<4 x i8>
// CHECK-LABEL: llvm.func @abort(
// CHECK-SAME:  )
// CHECK-LABEL: llvm.func @puts(
// CHECK-SAME:  !llvm.ptr)
// CHECK-NEXT:  llvm.mlir.global private constant @assert_msg(dense<[111, 110, 101, 0]> : tensor<4xi8>) {addr_space = 0 : i32} : !llvm.array<4 x i8>
// CHECK-LABEL: llvm.func @first(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i1, %[[VAL_1:[^ ,]+]]: i64, %[[VAL_2:[^ ,]+]]: i32) -> i64 {
// CHECK-NEXT:  llvm.cond_br %[[VAL_0]], ^bb1, ^bb4
// CHECK-NEXT:  ^bb1:  // pred: ^bb0
// CHECK-NEXT:  llvm.switch %[[VAL_2]] : i32, ^bb3(%[[VAL_1]] : i64) [
// CHECK-NEXT:  7: ^bb2
// CHECK-NEXT:  ]
// CHECK-NEXT:  ^bb2:  // 2 preds: ^bb1, ^bb2
// CHECK-NEXT:  llvm.cond_br %[[VAL_0]] weights([3, 1]), ^bb3(%[[VAL_1]] : i64), ^bb2
// CHECK-NEXT:  ^bb3(%[[VAL_3:[^ ,]+]]: i64):  // 2 preds: ^bb1, ^bb2
// CHECK-NEXT:  llvm.return %[[VAL_3]] : i64
// CHECK-NEXT:  ^bb4:  // pred: ^bb0
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = llvm.mlir.addressof @assert_msg : !llvm.ptr
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.getelementptr %[[VAL_4]][0] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<4 x i8>
// CHECK-NEXT:  llvm.call @puts(%[[VAL_5]]) : (!llvm.ptr) -> ()
// CHECK-NEXT:  llvm.call @abort() : () -> ()
// CHECK-NEXT:  llvm.unreachable
// CHECK-NEXT:  }
func.func @first(%c: i1, %n: index, %flag: i32) -> index {
  cf.assert %c, "one"
  cf.switch %flag : i32, [default: ^exit(%n : index), 7: ^test]
^test:
  cf.cond_br %c weights([3, 1]), ^exit(%n : index), ^test
^exit(%r: index):
  return %r : index
}

// CHECK-LABEL: llvm.func @second(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i1) {
// CHECK-NEXT:  llvm.cond_br %[[VAL_0]], ^bb1, ^bb2
// CHECK-NEXT:  ^bb1:  // pred: ^bb0
// CHECK-NEXT:  llvm.return
// CHECK-NEXT:  ^bb2:  // pred: ^bb0
// CHECK-NEXT:  %[[VAL_1:[^ ,]+]] = llvm.mlir.addressof @assert_msg_0 : !llvm.ptr
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = llvm.getelementptr %[[VAL_1]][0] : (!llvm.ptr) -> !llvm.ptr, !llvm.array<4 x i8>
// CHECK-NEXT:  llvm.call @puts(%[[VAL_2]]) : (!llvm.ptr) -> ()
// CHECK-NEXT:  llvm.call @abort() : () -> ()
// CHECK-NEXT:  llvm.unreachable
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @second(%c: i1) {
  cf.assert %c, "two"
  return
}
