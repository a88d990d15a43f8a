// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-DAG: %[[ROW:.*]] = arith.constant dense<7> : tensor<3xi32>
// CHECK-DAG: %[[SQUARE:.*]] = arith.constant dense<{{\[\[}}7, 9], [9, 7]]> : tensor<2x2xi32>
// CHECK-DAG: %[[NINE:.*]] = arith.constant 9 : i32
// CHECK: return %[[ROW]], %[[SQUARE]], %[[NINE]]
func.func @constants() -> (tensor<3xi32>, tensor<2x2xi32>, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = arith.constant 7 : i32
  %b = arith.constant 9 : i32
  %splat = tensor.splat %a : tensor<8xi32>
  %same = tensor.insert %a into %splat[%c1] : tensor<8xi32>
  %row = tensor.extract_slice %same[1] [3] [2] : tensor<8xi32> to tensor<3xi32>
  %list = tensor.from_elements %a, %b, %b, %a : tensor<4xi32>
  %square = tensor.expand_shape %list [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %x = tensor.extract %square[%c1, %c0] : tensor<2x2xi32>
  return %row, %square, %x : tensor<3xi32>, tensor<2x2xi32>, i32
}

// CHECK-LABEL: @elements
// CHECK: %[[OUTSIDE:.*]] = tensor.extract
// CHECK: return %arg1, %[[OUTSIDE]]
func.func @elements(%a: f32, %b: f32) -> (f32, f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %t = tensor.from_elements %a, %b : tensor<2xf32>
  %x = tensor.extract %t[%c1] : tensor<2xf32>
  %y = tensor.extract %t[%c2] : tensor<2xf32>
  return %x, %y : f32, f32
}

// CHECK-LABEL: @slices
// CHECK-NEXT: %[[LAST:.*]] = tensor.insert_slice %arg2 into %arg0[%arg3]
// CHECK-NEXT: return %[[LAST]], %arg2, %arg0, %arg3
func.func @slices(%t: tensor<8xf32>, %a: tensor<?xf32>, %b: tensor<?xf32>, %n: index)
    -> (tensor<8xf32>, tensor<?xf32>, tensor<8xf32>, index) {
  %c0 = arith.constant 0 : index
  %first = tensor.insert_slice %a into %t[%n] [%n] [1] : tensor<?xf32> into tensor<8xf32>
  %last = tensor.insert_slice %b into %first[%n] [%n] [1] : tensor<?xf32> into tensor<8xf32>
  %read = tensor.extract_slice %last[%n] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  %part = tensor.extract_slice %t[0] [%n] [1] : tensor<8xf32> to tensor<?xf32>
  %back = tensor.insert_slice %part into %t[0] [%n] [1] : tensor<?xf32> into tensor<8xf32>
  %size = tensor.dim %part, %c0 : tensor<?xf32>
  return %last, %read, %back, %size : tensor<8xf32>, tensor<?xf32>, tensor<8xf32>, index
}

// CHECK-LABEL: @own_shape
// CHECK-NEXT: return %arg0
func.func @own_shape(%t: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %n = tensor.dim %t, %c0 : tensor<?x4xf32>
  %shape = tensor.from_elements %n, %c4 : tensor<2xindex>
  %r = tensor.reshape %t(%shape) : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
  return %r : tensor<?x4xf32>
}

// CHECK-LABEL: @margins_that_cancel
// CHECK-NEXT: tensor.pad
func.func @margins_that_cancel(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %r = tensor.pad %t low[1] high[-1] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @one_thread
// CHECK-NEXT: tensor.insert_slice %arg0 into %arg1[
func.func @one_thread(%s: tensor<2xf32>, %t: tensor<8xf32>) -> tensor<8xf32> {
  %r = scf.forall (%i) in (1) shared_outs(%shared = %t) -> (tensor<8xf32>) {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %s into %shared[3] [2] [1] : tensor<2xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @complex_element
// CHECK-NEXT: complex.constant [1.000000e+00 : f32, 2.000000e+00 : f32]
func.func @complex_element(%i: index) -> complex<f32> {
  %t = arith.constant dense<(1.0, 2.0)> : tensor<4xcomplex<f32>>
  %x = tensor.extract %t[%i] : tensor<4xcomplex<f32>>
  return %x : complex<f32>
}
