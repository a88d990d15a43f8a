// RUN: terrace opt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" | FileCheck %s
// RUN: terrace opt %s --one-shot-bufferize | FileCheck %s --check-prefix=KEPT
// RUN: terrace opt %s --one-shot-bufferize="bufferize-function-boundaries copy-before-write" | FileCheck %s --check-prefix=COPY
// RUN: terrace opt %s --one-shot-bufferize="bufferize-function-boundaries test-analysis-only" | FileCheck %s --check-prefix=MARKS

// CHECK: memref.global "private" constant @__constant_4xf32 : memref<4xf32> = dense<1.000000e+00> {alignment = 64 : i64}

// CHECK-LABEL: func.func @set(%arg0: memref<4xf32>, %arg1: index, %arg2: f32) -> memref<4xf32>
// CHECK-NEXT: memref.store %arg2, %arg0[%arg1]
// CHECK-NEXT: return %arg0
// KEPT-LABEL: func.func @set(%arg0: tensor<4xf32>
// KEPT-NEXT: bufferization.to_buffer %arg0 : tensor<4xf32> to memref<4xf32, strided<[?], offset: ?>>
// KEPT: memref.copy
// KEPT: bufferization.to_tensor
// COPY-LABEL: func.func @set
// COPY: memref.copy %arg0
// MARKS-LABEL: func.func @set(%arg0: tensor<4xf32> {bufferization.access = "read-write"}
// MARKS-NEXT: __inplace_operands_attr__ = ["none", "true", "none"]
func.func @set(%t: tensor<4xf32>, %i: index, %x: f32) -> tensor<4xf32> {
  %r = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @read_after_call
// CHECK: memref.copy %arg0, %[[NEW:.*]] :
// CHECK-NEXT: call @set(%[[NEW]],
// CHECK-NEXT: memref.load %arg0
// CHECK-NEXT: call @set(%arg0,
func.func @read_after_call(%t: tensor<4xf32>, %i: index, %x: f32) -> (tensor<4xf32>, tensor<4xf32>) {
  %a = call @set(%t, %i, %x) : (tensor<4xf32>, index, f32) -> tensor<4xf32>
  %old = tensor.extract %t[%i] : tensor<4xf32>
  %b = call @set(%t, %i, %old) : (tensor<4xf32>, index, f32) -> tensor<4xf32>
  return %a, %b : tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @constant
// CHECK-NEXT: memref.get_global @__constant_4xf32
// CHECK-NEXT: memref.alloc() {alignment = 64 : i64}
// CHECK-NEXT: memref.copy
func.func @constant(%i: index, %x: f32) -> tensor<4xf32> {
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %r = tensor.insert %x into %ones[%i] : tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @tiles
// CHECK-NOT: memref.alloc
// CHECK: scf.for {{.*}} -> (memref<?xf32>)
// CHECK-NEXT: %[[TILE:.*]] = memref.subview
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[TILE]]
// CHECK-NOT: memref.alloc
func.func @tiles(%t: tensor<?xf32>, %from: index, %to: index, %step: index, %x: f32) -> tensor<?xf32> {
  %r = scf.for %i = %from to %to step %step iter_args(%all = %t) -> tensor<?xf32> {
    %tile = tensor.extract_slice %all[%i] [%step] [1] : tensor<?xf32> to tensor<?xf32>
    %filled = linalg.fill ins(%x : f32) outs(%tile : tensor<?xf32>) -> tensor<?xf32>
    %next = tensor.insert_slice %filled into %all[%i] [%step] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @either_branch
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @either_branch(%t: tensor<4xf32>, %c: i1, %i: index, %x: f32) -> tensor<4xf32> {
  %r = scf.if %c -> tensor<4xf32> {
    %new = tensor.insert %x into %t[%i] : tensor<4xf32>
    scf.yield %new : tensor<4xf32>
  } else {
    scf.yield %t : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

// The write after the loop is not repeated, wherever its block stands.
// CHECK-LABEL: @after_branching_loop
// CHECK-NOT: memref.alloc
// CHECK: return
func.func @after_branching_loop(%t: tensor<4xf32>, %c: i1, %i: index, %x: f32) -> tensor<4xf32> {
  cf.br ^test
^test:
  cf.cond_br %c, ^body, ^exit
^exit:
  %r = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %r : tensor<4xf32>
^body:
  cf.br ^test
}
