// RUN: mlir-opt %s --convert-to-llvm --reconcile-unrealized-casts | FileCheck %s

// CHECK:       module {
// CHECK-LABEL: llvm.func @malloc(
// CHECK-SAME:  i64) -> !llvm.ptr
// CHECK-LABEL: llvm.func private @outside(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: !llvm.ptr, %[[VAL_1:[^ ,]+]]: !llvm.ptr, %[[VAL_2:[^ ,]+]]: i64) -> !llvm.struct<(i32, i64)> attributes {llvm.emit_c_interface, sym_visibility = "private"} {
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = llvm.mlir.constant(1 : index) : i64
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = llvm.alloca %[[VAL_3]] x !llvm.struct<(i32, i64)> : (i64) -> !llvm.ptr
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = llvm.insertvalue %[[VAL_0]], %[[VAL_5]][0] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = llvm.insertvalue %[[VAL_1]], %[[VAL_6]][1] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = llvm.insertvalue %[[VAL_2]], %[[VAL_7]][2] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_9:[^ ,]+]] = llvm.mlir.constant(1 : index) : i64
// CHECK-NEXT:  %[[VAL_10:[^ ,]+]] = llvm.alloca %[[VAL_9]] x !llvm.struct<(ptr, ptr, i64)> : (i64) -> !llvm.ptr
// CHECK-NEXT:  llvm.store %[[VAL_8]], %[[VAL_10]] : !llvm.struct<(ptr, ptr, i64)>, !llvm.ptr
// CHECK-NEXT:  llvm.call @_mlir_ciface_outside(%[[VAL_4]], %[[VAL_10]]) : (!llvm.ptr, !llvm.ptr) -> ()
// CHECK-NEXT:  %[[VAL_11:[^ ,]+]] = llvm.load %[[VAL_4]] : !llvm.ptr -> !llvm.struct<(i32, i64)>
// CHECK-NEXT:  llvm.return %[[VAL_11]] : !llvm.struct<(i32, i64)>
// CHECK-NEXT:  }
// CHECK-LABEL: llvm.func @_mlir_ciface_outside(
// CHECK-SAME:  !llvm.ptr, !llvm.ptr) attributes {llvm.emit_c_interface, sym_visibility = "private"}
func.func private @outside(memref<f32>) -> (i32, index) attributes {llvm.emit_c_interface}

// CHECK-LABEL: llvm.func @calls(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: !llvm.ptr, %[[VAL_1:[^ ,]+]]: !llvm.ptr, %[[VAL_2:[^ ,]+]]: i64, %[[VAL_3:[^ ,]+]]: !llvm.ptr {llvm.noalias}) -> i64 attributes {llvm.emit_c_interface} {
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.insertvalue %[[VAL_0]], %[[VAL_4]][0] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = llvm.insertvalue %[[VAL_1]], %[[VAL_5]][1] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = llvm.insertvalue %[[VAL_2]], %[[VAL_6]][2] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = llvm.mlir.addressof @outside : !llvm.ptr
// CHECK-NEXT:  %[[VAL_9:[^ ,]+]] = llvm.extractvalue %[[VAL_7]][0] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_10:[^ ,]+]] = llvm.extractvalue %[[VAL_7]][1] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_11:[^ ,]+]] = llvm.extractvalue %[[VAL_7]][2] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_12:[^ ,]+]] = llvm.call %[[VAL_8]](%[[VAL_9]], %[[VAL_10]], %[[VAL_11]]) : !llvm.ptr, (!llvm.ptr, !llvm.ptr, i64) -> !llvm.struct<(i32, i64)>
// CHECK-NEXT:  %[[VAL_13:[^ ,]+]] = llvm.extractvalue %[[VAL_12]][0] : !llvm.struct<(i32, i64)>
// CHECK-NEXT:  %[[VAL_14:[^ ,]+]] = llvm.extractvalue %[[VAL_12]][1] : !llvm.struct<(i32, i64)>
// CHECK-NEXT:  llvm.return %[[VAL_14]] : i64
// CHECK-NEXT:  }
// CHECK-LABEL: llvm.func @_mlir_ciface_calls(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: !llvm.ptr, %[[VAL_1:[^ ,]+]]: !llvm.ptr {llvm.noalias}) -> i64 attributes {llvm.emit_c_interface} {
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = llvm.load %[[VAL_0]] : !llvm.ptr -> !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = llvm.extractvalue %[[VAL_2]][0] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = llvm.extractvalue %[[VAL_2]][1] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.extractvalue %[[VAL_2]][2] : !llvm.struct<(ptr, ptr, i64)>
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = llvm.call @calls(%[[VAL_3]], %[[VAL_4]], %[[VAL_5]], %[[VAL_1]]) : (!llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> i64
// CHECK-NEXT:  llvm.return %[[VAL_6]] : i64
// CHECK-NEXT:  }
func.func @calls(%m: memref<f32>, %p: !llvm.ptr {llvm.noalias}) -> index attributes {llvm.emit_c_interface} {
  %f = constant @outside : (memref<f32>) -> (i32, index)
  %r:2 = call_indirect %f(%m) : (memref<f32>) -> (i32, index)
  return %r#1 : index
}

// CHECK-LABEL: llvm.func @bare(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: !llvm.ptr) -> !llvm.ptr attributes {llvm.bareptr} {
// CHECK-NEXT:  %[[VAL_1:[^ ,]+]] = llvm.mlir.poison : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = llvm.insertvalue %[[VAL_0]], %[[VAL_1]][0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = llvm.insertvalue %[[VAL_0]], %[[VAL_2]][1] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = llvm.mlir.constant(0 : index) : i64
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.insertvalue %[[VAL_4]], %[[VAL_3]][2] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = llvm.mlir.constant(4 : index) : i64
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = llvm.insertvalue %[[VAL_6]], %[[VAL_5]][3, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = llvm.mlir.constant(1 : index) : i64
// CHECK-NEXT:  %[[VAL_9:[^ ,]+]] = llvm.insertvalue %[[VAL_8]], %[[VAL_7]][4, 0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT:  %[[VAL_10:[^ ,]+]] = llvm.extractvalue %[[VAL_9]][0] : !llvm.struct<(ptr, ptr, i64, array<1 x i64>, array<1 x i64>)>
// CHECK-NEXT:  llvm.return %[[VAL_10]] : !llvm.ptr
// CHECK-NEXT:  }
func.func @bare(%m: memref<4xf32>) -> memref<4xf32> attributes {llvm.bareptr} {
  return %m : memref<4xf32>
}

// CHECK-LABEL: llvm.func @unranked(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i64, %[[VAL_1:[^ ,]+]]: !llvm.ptr) -> !llvm.struct<(i64, ptr)> {
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = llvm.mlir.poison : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = llvm.insertvalue %[[VAL_0]], %[[VAL_2]][0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = llvm.insertvalue %[[VAL_1]], %[[VAL_3]][1] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.mlir.constant(1 : index) : i64
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = llvm.mlir.constant(2 : index) : i64
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = llvm.mlir.constant(8 : index) : i64
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = llvm.mlir.constant(8 : index) : i64
// CHECK-NEXT:  %[[VAL_9:[^ ,]+]] = llvm.mul %[[VAL_6]], %[[VAL_8]] : i64
// CHECK-NEXT:  %[[VAL_10:[^ ,]+]] = llvm.extractvalue %[[VAL_4]][0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  %[[VAL_11:[^ ,]+]] = llvm.mul %[[VAL_6]], %[[VAL_10]] : i64
// CHECK-NEXT:  %[[VAL_12:[^ ,]+]] = llvm.add %[[VAL_11]], %[[VAL_5]] : i64
// CHECK-NEXT:  %[[VAL_13:[^ ,]+]] = llvm.mul %[[VAL_12]], %[[VAL_7]] : i64
// CHECK-NEXT:  %[[VAL_14:[^ ,]+]] = llvm.add %[[VAL_9]], %[[VAL_13]] : i64
// CHECK-NEXT:  %[[VAL_15:[^ ,]+]] = llvm.call @malloc(%[[VAL_14]]) : (i64) -> !llvm.ptr
// CHECK-NEXT:  %[[VAL_16:[^ ,]+]] = llvm.extractvalue %[[VAL_4]][1] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  "llvm.intr.memcpy"(%[[VAL_15]], %[[VAL_16]], %[[VAL_14]]) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
// CHECK-NEXT:  %[[VAL_17:[^ ,]+]] = llvm.mlir.poison : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  %[[VAL_18:[^ ,]+]] = llvm.extractvalue %[[VAL_4]][0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  %[[VAL_19:[^ ,]+]] = llvm.insertvalue %[[VAL_18]], %[[VAL_17]][0] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  %[[VAL_20:[^ ,]+]] = llvm.insertvalue %[[VAL_15]], %[[VAL_19]][1] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  llvm.return %[[VAL_20]] : !llvm.struct<(i64, ptr)>
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @unranked(%m: memref<*xf32>) -> memref<*xf32> {
  return %m : memref<*xf32>
}
