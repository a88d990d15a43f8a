// RUN: mlir-opt %s --convert-arith-to-llvm=index-bitwidth=32 | FileCheck %s

// CHECK:       module {
// CHECK-LABEL: func.func @flags(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i32, %[[VAL_1:[^ ,]+]]: f32, %[[VAL_2:[^ ,]+]]: f64, %[[VAL_3:[^ ,]+]]: index) -> index {
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = builtin.unrealized_conversion_cast %[[VAL_3]] : index to i32
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.add %[[VAL_0]], %[[VAL_0]] overflow<nsw> {kept.attr} : i32
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = llvm.udiv exact %[[VAL_5]], %[[VAL_0]] : i32
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = llvm.fmul %[[VAL_1]], %[[VAL_1]] {fastmathFlags = #llvm.fastmath<nnan, reassoc>} : f32
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = llvm.intr.experimental.constrained.fptrunc %[[VAL_2]] downward ignore : f64 to f32
// CHECK-NEXT:  %[[VAL_9:[^ ,]+]] = llvm.sext %[[VAL_4]] : i32 to i64
// CHECK-NEXT:  %[[VAL_10:[^ ,]+]] = llvm.sdiv %[[VAL_0]], %[[VAL_6]] : i32
// CHECK-NEXT:  %[[VAL_11:[^ ,]+]] = llvm.mul %[[VAL_10]], %[[VAL_6]] : i32
// CHECK-NEXT:  %[[VAL_12:[^ ,]+]] = llvm.icmp "ne" %[[VAL_0]], %[[VAL_11]] : i32
// CHECK-NEXT:  %[[VAL_13:[^ ,]+]] = llvm.mlir.constant(0 : i32) : i32
// CHECK-NEXT:  %[[VAL_14:[^ ,]+]] = llvm.icmp "slt" %[[VAL_0]], %[[VAL_13]] : i32
// CHECK-NEXT:  %[[VAL_15:[^ ,]+]] = llvm.icmp "slt" %[[VAL_6]], %[[VAL_13]] : i32
// CHECK-NEXT:  %[[VAL_16:[^ ,]+]] = llvm.icmp "ne" %[[VAL_14]], %[[VAL_15]] : i1
// CHECK-NEXT:  %[[VAL_17:[^ ,]+]] = llvm.and %[[VAL_12]], %[[VAL_16]] : i1
// CHECK-NEXT:  %[[VAL_18:[^ ,]+]] = llvm.mlir.constant(-1 : i32) : i32
// CHECK-NEXT:  %[[VAL_19:[^ ,]+]] = llvm.add %[[VAL_10]], %[[VAL_18]] : i32
// CHECK-NEXT:  %[[VAL_20:[^ ,]+]] = llvm.select %[[VAL_17]], %[[VAL_19]], %[[VAL_10]] : i1, i32
// CHECK-NEXT:  %[[VAL_21:[^ ,]+]] = llvm.sext %[[VAL_0]] : i32 to i64
// CHECK-NEXT:  %[[VAL_22:[^ ,]+]] = llvm.sext %[[VAL_20]] : i32 to i64
// CHECK-NEXT:  %[[VAL_23:[^ ,]+]] = llvm.mul %[[VAL_21]], %[[VAL_22]] : i64
// CHECK-NEXT:  %[[VAL_24:[^ ,]+]] = llvm.trunc %[[VAL_23]] : i64 to i32
// CHECK-NEXT:  %[[VAL_25:[^ ,]+]] = llvm.mlir.constant(32 : i64) : i64
// CHECK-NEXT:  %[[VAL_26:[^ ,]+]] = llvm.lshr %[[VAL_23]], %[[VAL_25]] : i64
// CHECK-NEXT:  %[[VAL_27:[^ ,]+]] = llvm.trunc %[[VAL_26]] : i64 to i32
// CHECK-NEXT:  %[[VAL_28:[^ ,]+]] = builtin.unrealized_conversion_cast %[[VAL_27]] : i32 to index
// CHECK-NEXT:  return %[[VAL_28]] : index
// CHECK-NEXT:  }
func.func @flags(%i: i32, %f: f32, %d: f64, %n: index) -> index {
  %a = arith.addi %i, %i overflow<nsw> {kept.attr} : i32
  %b = arith.divui %a, %i exact : i32
  %c = arith.mulf %f, %f fastmath<reassoc,nnan> : f32
  %e = arith.truncf %d downward : f64 to f32
  %g = arith.index_cast %n : index to i64
  %h = arith.floordivsi %i, %b : i32
  %low, %high = arith.mulsi_extended %i, %h : i32
  %same = arith.index_castui %high : i32 to index
  return %same : index
}

// CHECK-LABEL: func.func @rows(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: vector<2x3xf32>, %[[VAL_1:[^ ,]+]]: f8E5M2) -> vector<2x3xi1> {
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = builtin.unrealized_conversion_cast %[[VAL_0]] : vector<2x3xf32> to !llvm.array<2 x vector<3xf32>>
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = arith.addf %[[VAL_1]], %[[VAL_1]] : f8E5M2
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = llvm.mlir.poison : !llvm.array<2 x vector<3xi1>>
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = llvm.extractvalue %[[VAL_2]][0] : !llvm.array<2 x vector<3xf32>>
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = llvm.extractvalue %[[VAL_2]][0] : !llvm.array<2 x vector<3xf32>>
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = llvm.fcmp "olt" %[[VAL_5]], %[[VAL_6]] : vector<3xf32>
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = llvm.insertvalue %[[VAL_7]], %[[VAL_4]][0] : !llvm.array<2 x vector<3xi1>>
// CHECK-NEXT:  %[[VAL_9:[^ ,]+]] = llvm.extractvalue %[[VAL_2]][1] : !llvm.array<2 x vector<3xf32>>
// CHECK-NEXT:  %[[VAL_10:[^ ,]+]] = llvm.extractvalue %[[VAL_2]][1] : !llvm.array<2 x vector<3xf32>>
// CHECK-NEXT:  %[[VAL_11:[^ ,]+]] = llvm.fcmp "olt" %[[VAL_9]], %[[VAL_10]] : vector<3xf32>
// CHECK-NEXT:  %[[VAL_12:[^ ,]+]] = llvm.insertvalue %[[VAL_11]], %[[VAL_8]][1] : !llvm.array<2 x vector<3xi1>>
// CHECK-NEXT:  %[[VAL_13:[^ ,]+]] = builtin.unrealized_conversion_cast %[[VAL_12]] : !llvm.array<2 x vector<3xi1>> to vector<2x3xi1>
// CHECK-NEXT:  return %[[VAL_13]] : vector<2x3xi1>
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @rows(%v: vector<2x3xf32>, %small: f8E5M2) -> vector<2x3xi1> {
  %left = arith.addf %small, %small : f8E5M2
  %r = arith.cmpf olt, %v, %v : vector<2x3xf32>
  return %r : vector<2x3xi1>
}
