// RUN: mlir-opt %s --canonicalize | FileCheck %s

// CHECK:       module {
// CHECK-LABEL: func.func @integers(
// CHECK-SAME:  ) -> (i8, i8, i8, i8, i100, i8, vector<2xi8>) {
// CHECK-NEXT:  %[[VAL_0:[^ ,]+]] = arith.constant dense<[-56, -2]> : vector<2xi8>
// CHECK-NEXT:  %[[VAL_1:[^ ,]+]] = arith.constant -14 : i8
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = arith.constant 49 : i100
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = arith.constant -7 : i8
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = arith.constant 0 : i8
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = arith.constant -3 : i8
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = arith.constant -4 : i8
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = arith.constant 1 : i8
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = arith.divsi %[[VAL_3]], %[[VAL_4]] : i8
// CHECK-NEXT:  return %[[VAL_5]], %[[VAL_6]], %[[VAL_7]], %[[VAL_8]], %[[VAL_2]], %[[VAL_1]], %[[VAL_0]] : i8, i8, i8, i8, i100, i8, vector<2xi8>
// CHECK-NEXT:  }
func.func @integers() -> (i8, i8, i8, i8, i100, i8, vector<2xi8>) {
  %a = arith.constant -7 : i8
  %b = arith.constant 2 : i8
  %zero = arith.constant 0 : i8
  %ceil = arith.ceildivsi %a, %b : i8
  %floor = arith.floordivsi %a, %b : i8
  %unsigned = arith.remui %a, %b : i8
  %undefined = arith.divsi %a, %zero : i8
  %wide = arith.extsi %a : i8 to i100
  %square = arith.muli %wide, %wide : i100
  %low, %high = arith.mului_extended %a, %a : i8
  %v = arith.constant dense<[100, -1]> : vector<2xi8>
  %sum = arith.addi %v, %v : vector<2xi8>
  return %ceil, %floor, %unsigned, %undefined, %square, %high, %sum : i8, i8, i8, i8, i100, i8, vector<2xi8>
}

// CHECK-LABEL: func.func @floats(
// CHECK-SAME:  ) -> (f16, f32, f32, f32, i1, i32, f32) {
// CHECK-NEXT:  %[[VAL_0:[^ ,]+]] = arith.constant 0x4B800000 : f32
// CHECK-NEXT:  %[[VAL_1:[^ ,]+]] = arith.constant 2 : i32
// CHECK-NEXT:  %[[VAL_2:[^ ,]+]] = arith.constant true
// CHECK-NEXT:  %[[VAL_3:[^ ,]+]] = arith.constant 1.000000e-01 : f64
// CHECK-NEXT:  %[[VAL_4:[^ ,]+]] = arith.constant 9.994500e-03 : f16
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = arith.constant 2.500000e+00 : f32
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = arith.constant 0x7FC00000 : f32
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = arith.truncf %[[VAL_3]] : f64 to f32
// CHECK-NEXT:  return %[[VAL_4]], %[[VAL_5]], %[[VAL_6]], %[[VAL_7]], %[[VAL_2]], %[[VAL_1]], %[[VAL_0]] : f16, f32, f32, f32, i1, i32, f32
// CHECK-NEXT:  }
func.func @floats() -> (f16, f32, f32, f32, i1, i32, f32) {
  %h = arith.constant 0.1 : f16
  %third = arith.mulf %h, %h : f16
  %nan = arith.constant 0x7FC00000 : f32
  %x = arith.constant 2.5 : f32
  %num = arith.maxnumf %nan, %x : f32
  %max = arith.maximumf %nan, %x : f32
  %tenth = arith.constant 0.1 : f64
  %inexact = arith.truncf %tenth : f64 to f32
  %unordered = arith.cmpf ult, %nan, %x : f32
  %int = arith.fptosi %x : f32 to i32
  %big = arith.constant 16777217 : i32
  %rounded = arith.sitofp %big : i32 to f32
  return %third, %num, %max, %inexact, %unordered, %int, %rounded : f16, f32, f32, f32, i1, i32, f32
}

// CHECK-LABEL: func.func @chains(
// CHECK-SAME:  %[[VAL_0:[^ ,]+]]: i32, %[[VAL_1:[^ ,]+]]: i32, %[[VAL_2:[^ ,]+]]: i1, %[[VAL_3:[^ ,]+]]: i8, %[[VAL_4:[^ ,]+]]: i8) -> (i32, i32, i32, i32, i1, i32, i1) {
// CHECK-NEXT:  %[[VAL_5:[^ ,]+]] = arith.constant 4 : i8
// CHECK-NEXT:  %[[VAL_6:[^ ,]+]] = arith.constant 9 : i32
// CHECK-NEXT:  %[[VAL_7:[^ ,]+]] = arith.constant 3 : i32
// CHECK-NEXT:  %[[VAL_8:[^ ,]+]] = arith.constant 0 : i32
// CHECK-NEXT:  %[[VAL_9:[^ ,]+]] = arith.subi %[[VAL_8]], %[[VAL_0]] : i32
// CHECK-NEXT:  %[[VAL_10:[^ ,]+]] = arith.select %[[VAL_2]], %[[VAL_1]], %[[VAL_0]] : i32
// CHECK-NEXT:  %[[VAL_11:[^ ,]+]] = arith.andi %[[VAL_3]], %[[VAL_4]] : i8
// CHECK-NEXT:  %[[VAL_12:[^ ,]+]] = arith.extui %[[VAL_11]] : i8 to i32
// CHECK-NEXT:  %[[VAL_13:[^ ,]+]] = arith.cmpi sgt, %[[VAL_0]], %[[VAL_7]] : i32
// CHECK-NEXT:  %[[VAL_14:[^ ,]+]] = arith.muli %[[VAL_0]], %[[VAL_6]] : i32
// CHECK-NEXT:  %[[VAL_15:[^ ,]+]] = arith.cmpi sle, %[[VAL_3]], %[[VAL_5]] : i8
// CHECK-NEXT:  return %[[VAL_9]], %[[VAL_0]], %[[VAL_10]], %[[VAL_12]], %[[VAL_13]], %[[VAL_14]], %[[VAL_15]] : i32, i32, i32, i32, i1, i32, i1
// CHECK-NEXT:  }
// CHECK-NEXT:  }
func.func @chains(%x: i32, %y: i32, %c: i1, %n: i8, %m: i8) -> (i32, i32, i32, i32, i1, i32, i1) {
  %three = arith.constant 3 : i32
  %true = arith.constant true
  %a = arith.addi %three, %x : i32
  %b = arith.subi %three, %a : i32
  %s = arith.subi %x, %y : i32
  %back = arith.addi %s, %y : i32
  %not = arith.xori %c, %true : i1
  %picked = arith.select %not, %x, %y : i32
  %wn = arith.extui %n : i8 to i32
  %wm = arith.extui %m : i8 to i32
  %and = arith.andi %wn, %wm : i32
  %flipped = arith.cmpi slt, %three, %x : i32
  %twice = arith.muli %x, %three : i32
  %nine = arith.muli %twice, %three : i32
  %f = arith.sitofp %n : i8 to f32
  %bound = arith.constant 4.5 : f32
  %below = arith.cmpf olt, %f, %bound : f32
  return %b, %back, %picked, %and, %flipped, %nine, %below : i32, i32, i32, i32, i1, i32, i1
}
