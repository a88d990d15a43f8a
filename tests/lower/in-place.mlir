// RUN: terrace lower %s | FileCheck %s

// An op whose types stay becomes its llvm counterpart where it stands, between others that are replaced.

// CHECK-LABEL: define i64 @mixed(i64 %0, i64 %1, float %2)
// CHECK-NEXT: %[[INDEX:.*]] = mul i64 %0, %0
// CHECK-NEXT: %[[SUM:.*]] = add nsw i64 %[[INDEX]], %1
// CHECK-NEXT: %[[SQUARE:.*]] = fmul nnan float %2, %2
// CHECK-NEXT: %[[INT:.*]] = fptosi float %[[SQUARE]] to i64
// CHECK-NEXT: %[[BITS:.*]] = xor i64 %[[SUM]], %[[INT]]
// CHECK-NEXT: %[[RESULT:.*]] = sub i64 %[[BITS]], %[[INDEX]]
// CHECK-NEXT: ret i64 %[[RESULT]]
func.func @mixed(%i: index, %n: i64, %x: f32) -> index {
  %index = arith.muli %i, %i : index
  %wide = arith.index_cast %index : index to i64
  %sum = arith.addi %wide, %n overflow<nsw> : i64
  %square = arith.mulf %x, %x fastmath<nnan> : f32
  %int = arith.fptosi %square : f32 to i64
  %bits = arith.xori %sum, %int : i64
  %back = arith.index_cast %bits : i64 to index
  %result = arith.subi %back, %index : index
  return %result : index
}

// A block comes before the one that defines its operand.
// CHECK-LABEL: define i32 @late(i32 %0)
// CHECK: add i32 %[[PRODUCT:.*]], %0
// CHECK: %[[PRODUCT]] = mul i32 %0, %0
func.func @late(%a: i32) -> i32 {
  cf.br ^first
^second:
  %sum = arith.addi %product, %a : i32
  return %sum : i32
^first:
  %product = arith.muli %a, %a : i32
  cf.br ^second
}
