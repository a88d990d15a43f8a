// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @only_where_widths_agree
// CHECK-DAG: %[[SUM:.*]] = index.constant 4294967298
// CHECK: %[[QUOTIENT:.*]] = index.divu
// CHECK: return %[[SUM]], %[[QUOTIENT]]
func.func @only_where_widths_agree() -> (index, index) {
  %big = index.constant 4294967296
  %two = index.constant 2
  %sum = index.add %big, %two
  %quotient = index.divu %big, %two
  return %sum, %quotient : index, index
}

// CHECK-LABEL: func.func @bounded
// CHECK: %true = index.bool.constant true
// CHECK: %[[SUM:.*]] = index.add %arg0, %idx8
// CHECK: return %true, %[[SUM]]
func.func @bounded(%x: index) -> (i1, index) {
  %three = index.constant 3
  %five = index.constant 5
  %least = index.mins %x, %three
  %less = index.cmp slt(%least, %five)
  %a = index.add %x, %three
  %b = index.add %a, %five
  return %less, %b : i1, index
}

// With 1 and 2, `a - b` is above zero as an unsigned number, although `a` is not above `b`.
// CHECK-LABEL: func.func @difference
// CHECK-DAG: index.cmp eq(%arg0, %arg1)
// CHECK-DAG: index.cmp ugt(%{{.*}}, %idx0)
func.func @difference(%a: index, %b: index) -> (i1, i1) {
  %zero = index.constant 0
  %d = index.sub %a, %b
  %equal = index.cmp eq(%d, %zero)
  %above = index.cmp ugt(%d, %zero)
  return %equal, %above : i1, i1
}
