// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @casts
// CHECK-NEXT: %[[CHECKED:.*]] = tensor.cast %arg0 : tensor<?x?xf32> to tensor<4x?xf32>
// CHECK-NEXT: %[[KEPT:.*]] = tensor.cast %[[CHECKED]] : tensor<4x?xf32> to tensor<?x8xf32>
// CHECK-NEXT: %[[MERGED:.*]] = tensor.cast %arg0 : tensor<?x?xf32> to tensor<4x8xf32>
// CHECK-NEXT: return %[[KEPT]], %[[MERGED]]
func.func @casts(%t: tensor<?x?xf32>) -> (tensor<?x8xf32>, tensor<4x8xf32>) {
  %checked = tensor.cast %t : tensor<?x?xf32> to tensor<4x?xf32>
  %a = tensor.cast %checked : tensor<4x?xf32> to tensor<?x8xf32>
  %b = tensor.cast %checked : tensor<4x?xf32> to tensor<4x8xf32>
  return %a, %b : tensor<?x8xf32>, tensor<4x8xf32>
}

// CHECK-LABEL: @sizes
// CHECK: %[[EMPTY:.*]] = tensor.empty(%arg0) : tensor<4x?xf32>
// CHECK-NEXT: %[[NEW:.*]] = tensor.insert %arg1 into %[[EMPTY]]
// CHECK-NEXT: %[[CAST:.*]] = tensor.cast %[[NEW]]
// CHECK-NEXT: return %[[CAST]], %arg0
func.func @sizes(%n: index, %x: f32) -> (tensor<?x?xf32>, index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %empty = tensor.empty(%c4, %n) : tensor<?x?xf32>
  %t = tensor.insert %x into %empty[%c1, %c1] : tensor<?x?xf32>
  %size = tensor.dim %t, %c1 : tensor<?x?xf32>
  return %t, %size : tensor<?x?xf32>, index
}

// The element that reads memory must be read before the store.
// CHECK-LABEL: @generated
// CHECK: tensor.generate
// CHECK: memref.store
// CHECK-NEXT: arith.muli %arg1, %arg1
// CHECK-NEXT: tensor.extract
func.func @generated(%m: memref<4xindex>, %at: index) -> (index, index) {
  %squares = tensor.generate {
  ^bb0(%i: index):
    %square = arith.muli %i, %i : index
    tensor.yield %square : index
  } : tensor<4xindex>
  %snapshot = tensor.generate {
  ^bb0(%i: index):
    %loaded = memref.load %m[%i] : memref<4xindex>
    tensor.yield %loaded : index
  } : tensor<4xindex>
  memref.store %at, %m[%at] : memref<4xindex>
  %a = tensor.extract %squares[%at] : tensor<4xindex>
  %b = tensor.extract %snapshot[%at] : tensor<4xindex>
  return %a, %b : index, index
}

// CHECK-LABEL: @concat
// CHECK-NEXT: tensor.cast %arg1 : tensor<3x?xf32> to tensor<3x8xf32>
// CHECK-NEXT: tensor.concat {{.*}} -> tensor<5x8xf32>
func.func @concat(%a: tensor<2x8xf32>, %b: tensor<3x?xf32>) -> tensor<?x?xf32> {
  %r = tensor.concat dim(0) %a, %b : (tensor<2x8xf32>, tensor<3x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @row_stays_a_row
// CHECK-NEXT: tensor.extract_slice %arg0[0, 0, 0] [1, %arg1, 1] [1, 1, 1] : tensor<?x?x?xf32> to tensor<1x?xf32>
func.func @row_stays_a_row(%t: tensor<?x?x?xf32>, %n: index) -> tensor<?x?xf32> {
  %c1 = arith.constant 1 : index
  %r = tensor.extract_slice %t[0, 0, 0] [%c1, %n, 1] [1, 1, 1] : tensor<?x?x?xf32> to tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: @insert_of_cast
// CHECK-NEXT: tensor.insert_slice %arg0 into %arg1[0] [2] [1] : tensor<2xf32> into tensor<8xf32>
func.func @insert_of_cast(%s: tensor<2xf32>, %t: tensor<8xf32>, %n: index) -> tensor<8xf32> {
  %vague = tensor.cast %s : tensor<2xf32> to tensor<?xf32>
  %r = tensor.insert_slice %vague into %t[0] [%n] [1] : tensor<?xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @reshapes
// CHECK-NEXT: tensor.expand_shape %arg0 {{\[\[}}0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
// CHECK-NEXT: return
func.func @reshapes(%t: tensor<24xf32>) -> tensor<6x4xf32> {
  %fine = tensor.expand_shape %t [[0, 1, 2]] output_shape [2, 3, 4] : tensor<24xf32> into tensor<2x3x4xf32>
  %r = tensor.collapse_shape %fine [[0, 1], [2]] : tensor<2x3x4xf32> into tensor<6x4xf32>
  return %r : tensor<6x4xf32>
}

// CHECK-LABEL: @pads
// CHECK-NEXT: tensor.pad %arg0 low[3] high[4]
// CHECK: tensor<4xf32> to tensor<11xf32>
// CHECK-NEXT: tensor.cast
func.func @pads(%t: tensor<4xf32>, %x: f32) -> tensor<?xf32> {
  %c2 = arith.constant 2 : index
  %once = tensor.pad %t low[1] high[%c2] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<?xf32>
  %twice = tensor.pad %once low[2] high[2] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %twice : tensor<?xf32>
}
