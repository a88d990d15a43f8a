// RUN: mlir-opt %s --lower-vector-multi-reduction | FileCheck %s
// RUN: mlir-opt %s --lower-vector-multi-reduction=lowering-strategy=inner-reduction | FileCheck %s --check-prefix=ROWS

// CHECK: vector.transpose %arg0, [1, 0]
// CHECK-COUNT-3: arith.muli {{.*}} : vector<2xi32>
// ROWS-COUNT-2: vector.reduction <mul>, {{.*}} : vector<3xi32> into i32
func.func @row_products(%v: vector<2x3xi32>, %acc: vector<2xi32>) -> vector<2xi32> {
  %r = vector.multi_reduction <mul>, %v, %acc [1] : vector<2x3xi32> to vector<2xi32>
  return %r : vector<2xi32>
}
