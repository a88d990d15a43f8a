// RUN: mlir-opt %s --memref-expand | FileCheck %s

// CHECK: %[[LOADED:.*]] = memref.load %arg1[%c1]
// CHECK: %[[SIZE:.*]] = arith.index_cast %[[LOADED]]
// CHECK: %[[STRIDE:.*]] = arith.muli %c4{{.*}}, %[[SIZE]]
// CHECK: memref.reinterpret_cast %arg0 to offset: [0], sizes: [2, %[[SIZE]], 4], strides: [%[[STRIDE]], 4, 1]
func.func @reshape(%m: memref<?xf32>, %shape: memref<3xi16>) -> memref<2x?x4xf32> {
  %r = memref.reshape %m(%shape) : (memref<?xf32>, memref<3xi16>) -> memref<2x?x4xf32>
  return %r : memref<2x?x4xf32>
}
