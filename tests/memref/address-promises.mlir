// REQUIRES: clang-22
// RUN: terrace run %s -O2 | FileCheck %s --match-full-lines
// RUN: terrace opt %s --finalize-memref-to-llvm | terrace run -O2 | FileCheck %s --match-full-lines
// RUN: terrace lower %s | FileCheck %s --check-prefix=IR

!backward = memref<8xi32, strided<[-1], offset: 7>>
!any = memref<8xi32, strided<[?], offset: ?>>

memref.global "private" @g : memref<8xi32> = dense<0>

// IR-LABEL: define {{.*}} @forward(
// IR: getelementptr inbounds nuw i32
func.func @forward(%m: memref<?x?xi32>, %i: index) -> i32 {
  %x = memref.load %m[%i, %i] : memref<?x?xi32>
  return %x : i32
}

// A view of vectors may be aligned only as their lanes are.
// IR-LABEL: define {{.*}} @whole(
// IR: load <8 x float>, ptr {{.*}}, align 4
func.func @whole(%m: memref<8xf32>) -> vector<8xf32> {
  %cast = vector.type_cast %m : memref<8xf32> to memref<vector<8xf32>>
  %v = memref.load %cast[] : memref<vector<8xf32>>
  return %v : vector<8xf32>
}

// With `nuw`, LLVM would take the store to be at element 7 or beyond.
func.func @static(%m: memref<8xi32>, %i: index, %new: i32) -> i32 attributes {no_inline} {
  %c2 = arith.constant 2 : index
  %old = arith.constant 1 : i32
  %r = memref.subview %m[7] [8] [-1] : memref<8xi32> to !backward
  memref.store %old, %m[%c2] : memref<8xi32>
  memref.store %new, %r[%i] : !backward
  %v = memref.load %m[%c2] : memref<8xi32>
  return %v : i32
}

func.func @dynamic(%m: memref<8xi32>, %stride: index, %i: index, %new: i32) -> i32 attributes {no_inline} {
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %old = arith.constant 1 : i32
  %r = memref.reinterpret_cast %m to offset: [%c7], sizes: [8], strides: [%stride] : memref<8xi32> to !any
  memref.store %old, %m[%c2] : memref<8xi32>
  memref.store %new, %r[%i] : !any
  %v = memref.load %m[%c2] : memref<8xi32>
  return %v : i32
}

func.func @main() {
  %g = memref.get_global @g : memref<8xi32>
  %back = arith.constant -1 : index
  %c5 = arith.constant 5 : index
  %new = arith.constant 99 : i32
  // CHECK: 99
  %a = call @static(%g, %c5, %new) : (memref<8xi32>, index, i32) -> i32
  vector.print %a : i32
  // CHECK-NEXT: 99
  %b = call @dynamic(%g, %back, %c5, %new) : (memref<8xi32>, index, index, i32) -> i32
  vector.print %b : i32
  return
}
