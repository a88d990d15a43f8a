// RUN: terrace opt %s --arith-expand | terrace run | FileCheck %s --match-full-lines

func.func @main(%argc: i32) {
  // The quotient of -1 and 2 is -1 in its upper bits too.
  // CHECK: -1
  %one = arith.extui %argc : i32 to i129
  %zero = arith.constant 0 : i129
  %two = arith.constant 2 : i129
  %word = arith.constant 64 : i129
  %negative = arith.subi %zero, %one : i129
  %quotient = arith.floordivsi %negative, %two : i129
  %upper = arith.shrui %quotient, %word : i129
  %shown = arith.trunci %upper : i129 to i64
  vector.print %shown : i64
  return
}
