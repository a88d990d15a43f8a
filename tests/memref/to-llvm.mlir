// RUN: terrace opt %s --finalize-memref-to-llvm | FileCheck %s --check-prefixes=CHECK,MALLOC
// RUN: terrace opt %s --finalize-memref-to-llvm='use-aligned-alloc use-generic-functions index-bitwidth=32' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,ALIGNED

// CHECK: llvm.mlir.global private constant @scalar(1 : i32) {addr_space = 0 : i32, alignment = 8 : i64} : i32
memref.global "private" constant @scalar : memref<i32> = dense<1> {alignment = 8}

// CHECK: llvm.mlir.global external @scratch() {addr_space = 3 : i32} : !llvm.array<2 x array<3 x f32>>
// CHECK-NEXT: llvm.mlir.undef
memref.global @scratch : memref<2x3xf32, 3> = uninitialized

// CHECK-LABEL: @heap
// MALLOC: llvm.call @malloc
// MALLOC: llvm.urem
// ALIGNED: llvm.urem
// ALIGNED: llvm.call @_mlir_memref_to_llvm_aligned_alloc({{.*}}) : (i32, i32)
// CHECK: llvm.addrspacecast {{.*}} : !llvm.ptr<1> to !llvm.ptr
// MALLOC-NEXT: llvm.call @free
// ALIGNED-NEXT: llvm.call @_mlir_memref_to_llvm_free
func.func @heap(%n: index) {
  %m = memref.alloc(%n) {alignment = 64} : memref<?x3xf32, 1>
  memref.dealloc %m : memref<?x3xf32, 1>
  return
}

// CHECK-LABEL: @access
// CHECK: llvm.getelementptr inbounds|nuw
// CHECK-NEXT: llvm.load {{.*}} {nontemporal}
// CHECK: llvm.atomicrmw fadd
// CHECK: llvm.cmpxchg {{.*}} acq_rel monotonic : !llvm.ptr, i32
// CHECK: llvm.intr.assume {{.*}}"align"
func.func @access(%m: memref<?xf32>, %i: index) {
  %x = memref.load %m[%i] {nontemporal = true} : memref<?xf32>
  memref.atomic_rmw addf %x, %m[%i] : (f32, memref<?xf32>) -> f32
  memref.generic_atomic_rmw %m[%i] : memref<?xf32> {
  ^bb0(%old: f32):
    memref.atomic_yield %x : f32
  }
  memref.assume_alignment %m, 16 : memref<?xf32>
  return
}

// CHECK-LABEL: @copies
// CHECK: llvm.intr.memcpy
// CHECK: llvm.call @memrefCopy
func.func @copies(%a: memref<4xf32>, %b: memref<4xf32, strided<[1], offset: ?>>, %c: memref<4xf32, strided<[2]>>) {
  memref.copy %a, %b : memref<4xf32> to memref<4xf32, strided<[1], offset: ?>>
  memref.copy %a, %c : memref<4xf32> to memref<4xf32, strided<[2]>>
  return
}

// LLVM 22 loads whole indices from this shape.
// CHECK-LABEL: @narrow_shape
// CHECK: llvm.load {{.*}} -> i16
// CHECK-NEXT: llvm.sext
func.func @narrow_shape(%m: memref<8xf32>, %shape: memref<?xi16>) {
  memref.reshape %m(%shape) : (memref<8xf32>, memref<?xi16>) -> memref<*xf32>
  return
}

// CHECK-LABEL: @left_for_other_passes
// CHECK-NEXT: memref.subview
func.func @left_for_other_passes(%m: memref<8xf32>) {
  memref.subview %m[0] [4] [2] : memref<8xf32> to memref<4xf32, strided<[2]>>
  return
}
