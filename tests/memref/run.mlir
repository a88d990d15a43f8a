// REQUIRES: clang-22
// RUN: terrace lower %s | clang-22 -w -x ir - -o %t && %t | FileCheck %s

llvm.func @putchar(i32) -> i32

// Prints the elements, which are letters, in row-major order.
func.func @show(%any: memref<*xi32>, %count: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rank = memref.rank %any : memref<*xi32>
  %shape = memref.alloca(%rank) : memref<?xi16>
  scf.for %dim = %c0 to %rank step %c1 {
    %size = memref.dim %any, %dim : memref<*xi32>
    %narrow = arith.index_cast %size : index to i16
    memref.store %narrow, %shape[%dim] : memref<?xi16>
  }
  %flat = memref.alloc(%count) : memref<?xi32>
  %dense = memref.reshape %flat(%shape) : (memref<?xi32>, memref<?xi16>) -> memref<*xi32>
  memref.copy %any, %dense : memref<*xi32> to memref<*xi32>
  scf.for %i = %c0 to %count step %c1 {
    %letter = memref.load %flat[%i] : memref<?xi32>
    llvm.call @putchar(%letter) : (i32) -> i32
  }
  %newline = arith.constant 10 : i32
  llvm.call @putchar(%newline) : (i32) -> i32
  memref.dealloc %flat : memref<?xi32>
  return
}

memref.global "private" constant @letters : memref<3x4xi32> = dense<[[97, 98, 99, 100], [101, 102, 103, 104], [105, 106, 107, 108]]>

!any1 = memref<?xi32, strided<[?], offset: ?>>
!any2 = memref<?x?xi32, strided<[?, ?], offset: ?>>
!any3 = memref<?x?x?xi32, strided<[?, ?, ?], offset: ?>>

func.func @show1(%m: !any1) {
  %c0 = arith.constant 0 : index
  %count = memref.dim %m, %c0 : !any1
  %any = memref.cast %m : !any1 to memref<*xi32>
  call @show(%any, %count) : (memref<*xi32>, index) -> ()
  return
}

func.func @views(%m: !any2, %zero: index, %one: index, %two: index) {
  %c4 = arith.constant 4 : index
  %three = memref.dim %m, %zero : !any2

  // CHECK: jfb
  %back = arith.subi %zero, %one : index
  %up = memref.subview %m[%two, 1] [%three, 1] [%back, 1] : !any2 to !any1
  call @show1(%up) : (!any1) -> ()

  // The inner size is 1, so the merged stride is the outer one.
  // CHECK-NEXT: cgk
  %column = memref.subview %m[0, 2] [%three, %one] [1, 1] : !any2 to !any2
  %merged = memref.collapse_shape %column [[0, 1]] : !any2 into !any1
  call @show1(%merged) : (!any1) -> ()

  // CHECK-NEXT: egfh
  %row = memref.subview %m[1, 0] [%one, %c4] [1, 1] : !any2 to !any2
  %split = memref.expand_shape %row [[0], [1, 2]] output_shape [%one, %two, %two] : !any2 into !any3
  %turned = memref.transpose %split (i, j, k) -> (i, k, j) : !any3 to !any3
  %any = memref.cast %turned : !any3 to memref<*xi32>
  call @show(%any, %c4) : (memref<*xi32>, index) -> ()
  return
}

func.func @buffers(%from: memref<*xi32>, %two: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index

  // CHECK-NEXT: abcdefghijkl
  %spread = memref.alloc()[%two, %two] : memref<3x4xi32, strided<[9, ?], offset: ?>>
  memref.copy %from, %spread : memref<*xi32> to memref<3x4xi32, strided<[9, ?], offset: ?>>
  %dense = memref.alloc() : memref<3x4xi32>
  memref.copy %spread, %dense : memref<3x4xi32, strided<[9, ?], offset: ?>> to memref<3x4xi32>
  memref.dealloc %spread : memref<3x4xi32, strided<[9, ?], offset: ?>>
  %flat = memref.collapse_shape %dense [[0, 1]] : memref<3x4xi32> into memref<12xi32>
  %grown = memref.realloc %flat {alignment = 64} : memref<12xi32> to memref<1000xi32>
  %shrunk = memref.realloc %grown(%c12) : memref<1000xi32> to memref<?xi32>
  %all = memref.cast %shrunk : memref<?xi32> to !any1
  call @show1(%all) : (!any1) -> ()

  // CHECK-NEXT: bcfg
  %fast = memref.alloc() : memref<4xi32, 1>
  %tag = memref.alloca() : memref<i32>
  memref.dma_start %shrunk[%c1], %fast[%c0], %c4, %tag[], %c4, %two : memref<?xi32>, memref<4xi32, 1>, memref<i32>
  memref.dma_wait %tag[], %c4 : memref<i32>
  %plain = memref.memory_space_cast %fast : memref<4xi32, 1> to memref<4xi32>
  %some = memref.cast %plain : memref<4xi32> to !any1
  call @show1(%some) : (!any1) -> ()
  memref.dealloc %fast : memref<4xi32, 1>
  memref.dealloc %shrunk : memref<?xi32>
  return
}

// (3 * 2) squared is 36, and the one before it was 6.
// CHECK-NEXT: $6
func.func @atomics() {
  %two = arith.constant 2.0 : f32
  %three = arith.constant 3.0 : f32
  %zero = arith.constant 48 : i32
  %m = memref.alloca() : memref<f32>
  memref.store %three, %m[] : memref<f32>
  memref.atomic_rmw mulf %two, %m[] : (f32, memref<f32>) -> f32
  %old = memref.alloca_scope -> (index) {
    %r = memref.generic_atomic_rmw %m[] : memref<f32> {
    ^bb0(%x: f32):
      %square = arith.mulf %x, %x : f32
      memref.atomic_yield %square : f32
    }
    %int = arith.fptosi %r : f32 to i32
    %wide = arith.index_cast %int : i32 to index
    memref.alloca_scope.return %wide : index
  }
  %new = memref.load %m[] : memref<f32>
  %dollar = arith.fptosi %new : f32 to i32
  llvm.call @putchar(%dollar) : (i32) -> i32
  %six = arith.index_cast %old : index to i32
  %digit = arith.addi %six, %zero : i32
  llvm.call @putchar(%digit) : (i32) -> i32
  return
}

func.func @main() -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %letters = memref.get_global @letters : memref<3x4xi32>
  %ranked = memref.cast %letters : memref<3x4xi32> to !any2
  call @views(%ranked, %c0, %c1, %c2) : (!any2, index, index, index) -> ()
  %unranked = memref.cast %letters : memref<3x4xi32> to memref<*xi32>
  call @buffers(%unranked, %c2) : (memref<*xi32>, index) -> ()
  call @atomics() : () -> ()
  %status = arith.constant 0 : i32
  return %status : i32
}
