// RUN: terrace lower %s | FileCheck %s

// Tiles of a writable argument are updated where they lie.
// CHECK-LABEL: define {{.*}} @tiles
// CHECK-NOT: call {{.*}}@{{malloc|free|llvm.memcpy}}
// CHECK: ret float
func.func @tiles(%t: tensor<?xf32> {bufferization.writable = true}, %n: index, %step: index, %x: f32) -> f32 {
  %r = scf.for %i = %step to %n step %step iter_args(%all = %t) -> tensor<?xf32> {
    %tile = tensor.extract_slice %all[%i] [%step] [1] : tensor<?xf32> to tensor<?xf32>
    %filled = linalg.fill ins(%x : f32) outs(%tile : tensor<?xf32>) -> tensor<?xf32>
    %next = tensor.insert_slice %filled into %all[%i] [%step] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  %y = tensor.extract %r[%n] : tensor<?xf32>
  return %y : f32
}

// A buffer that a loop fills is returned as it is.
// CHECK-LABEL: define {{.*}} @build
// CHECK: call ptr @malloc
// CHECK-NOT: call {{.*}}@{{malloc|free|llvm.memcpy}}
// CHECK: ret
func.func @build(%n: index, %step: index) -> tensor<?xindex> {
  %empty = tensor.empty(%n) : tensor<?xindex>
  %r = scf.for %i = %step to %n step %step iter_args(%all = %empty) -> tensor<?xindex> {
    %next = tensor.insert %i into %all[%i] : tensor<?xindex>
    scf.yield %next : tensor<?xindex>
  }
  return %r : tensor<?xindex>
}
