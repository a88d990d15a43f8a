// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @round_trips
// CHECK-NEXT: return %arg0, %arg1
func.func @round_trips(%t: tensor<4xf32>, %m: memref<4xf32>) -> (tensor<4xf32>, memref<4xf32>) {
  %a = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  %b = bufferization.to_tensor %a : memref<4xf32> to tensor<4xf32>
  %c = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  %d = bufferization.to_buffer %c : tensor<4xf32> to memref<4xf32>
  return %b, %d : tensor<4xf32>, memref<4xf32>
}

// The rows may be shorter than their stride, so a cast to the identity layout would be wrong.
// CHECK-LABEL: @gaps_between_rows
// CHECK: %[[NEW:.*]] = memref.alloc
// CHECK: memref.copy %arg0, %[[NEW]]
func.func @gaps_between_rows(%m: memref<2x?xf32, strided<[8, 1]>>) -> memref<2x?xf32> {
  %t = bufferization.to_tensor %m : memref<2x?xf32, strided<[8, 1]>> to tensor<2x?xf32>
  %r = bufferization.to_buffer %t : tensor<2x?xf32> to memref<2x?xf32>
  return %r : memref<2x?xf32>
}

// CHECK-LABEL: @loads
// CHECK: tensor.extract %arg0
// CHECK: memref.store
// CHECK: memref.load
func.func @loads(%t: tensor<f32>, %u: tensor<f32>) -> f32 {
  %read = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  %x = memref.load %read[] : memref<f32>
  %written = bufferization.to_buffer %u : tensor<f32> to memref<f32>
  memref.store %x, %written[] : memref<f32>
  %y = memref.load %written[] : memref<f32>
  return %y : f32
}

// CHECK-LABEL: @sizes
// CHECK: alloc_tensor(%arg0) {memory_space = 1 : i64} : tensor<3x?xf32>
// CHECK: return %{{.*}}, %arg0
func.func @sizes(%n: index) -> (tensor<?x?xf32>, index) {
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %t = bufferization.alloc_tensor(%three, %n) {memory_space = 1} : tensor<?x?xf32>
  %size = tensor.dim %t, %one : tensor<?x?xf32>
  return %t, %size : tensor<?x?xf32>, index
}

// CHECK-LABEL: @clone_then_free
// CHECK-NEXT: return %arg0
func.func @clone_then_free(%m: memref<4xf32>) -> memref<4xf32> {
  %copy = bufferization.clone %m : memref<4xf32> to memref<4xf32>
  memref.dealloc %m : memref<4xf32>
  return %copy : memref<4xf32>
}

// CHECK-LABEL: @dealloc
// CHECK-NEXT: %[[EITHER:.*]] = arith.ori %arg2, %arg3
// CHECK-NEXT: %[[KEPT:.*]] = bufferization.dealloc (%arg0 : memref<i8>) if (%[[EITHER]]) retain (%arg1 : memref<i8>)
// CHECK-NEXT: return %[[KEPT]], %[[KEPT]]
func.func @dealloc(%a: memref<i8>, %b: memref<i8>, %c: i1, %d: i1) -> (i1, i1) {
  %no = arith.constant false
  %unused = memref.alloc() : memref<i8>
  %r:2 = bufferization.dealloc (%a, %a, %b, %unused : memref<i8>, memref<i8>, memref<i8>, memref<i8>)
    if (%c, %d, %no, %c) retain (%b, %b : memref<i8>, memref<i8>)
  return %r#0, %r#1 : i1, i1
}

// RUN: terrace opt %s --cse | FileCheck %s --check-prefix=CSE
// CSE-LABEL: @written_buffers_stay_apart
// CSE-COUNT-3: to_buffer
// CSE-NOT: to_buffer
func.func @written_buffers_stay_apart(%t: tensor<f32>) {
  %a = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  %b = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  %c = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  %d = bufferization.to_buffer %t : tensor<f32> to memref<f32>
  memref.copy %a, %c : memref<f32> to memref<f32>
  memref.copy %b, %d : memref<f32> to memref<f32>
  return
}
