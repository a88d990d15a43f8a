// RUN: terrace run %s | FileCheck %s
// RUN: terrace opt %s --fir-lower-control-flow --bufferize --verify-each | FileCheck %s --check-prefix=IR

// The buffer of a tensor outlasts each reference to it.

!array = !fir.ref<!fir.array<4xi32>>

// IR-LABEL: func.func @in_one_block
// IR: fir.load
// IR-NEXT: memref.dealloc
func.func @in_one_block(%x: i32) -> i32 {
  %c1 = arith.constant 1 : index
  %t = tensor.splat %x : tensor<4xi32>
  %m = bufferization.to_buffer %t read_only : tensor<4xi32> to memref<4xi32>
  %array = fir.convert %m : (memref<4xi32>) -> !array
  %address = fir.coordinate_of %array, %c1 : (!array, index) -> !fir.ref<i32>
  %element = fir.load %address : !fir.ref<i32>
  return %element : i32
}

// IR-LABEL: func.func @in_a_loop
// IR-NOT: memref.{{copy|dealloc}}
// IR: fir.load
// IR: memref.dealloc
// IR: return
func.func @in_a_loop(%x: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0 : i32
  %t = tensor.splat %x : tensor<4xi32>
  %m = bufferization.to_buffer %t read_only : tensor<4xi32> to memref<4xi32>
  %array = fir.convert %m : (memref<4xi32>) -> !array
  %sum = fir.do_loop %i = %c0 to %c3 step %c1 iter_args(%partial = %zero) -> (i32) {
    %address = fir.coordinate_of %array, %i : (!array, index) -> !fir.ref<i32>
    %element = fir.load %address : !fir.ref<i32>
    %next = arith.addi %partial, %element : i32
    fir.result %next : i32
  }
  return %sum : i32
}

// A reference that is stored may be used at any time, so its memory is never freed.
// IR-LABEL: func.func @stored
// IR: memref.copy %{{.*}}, %[[COPY:[a-z_0-9]*]]
// IR: fir.convert %[[COPY]]
// IR-NOT: memref.dealloc %[[COPY]]
// IR: return
func.func @stored(%x: i32, %slot: !fir.ref<!fir.ptr<!fir.array<4xi32>>>) {
  %t = tensor.splat %x : tensor<4xi32>
  %m = bufferization.to_buffer %t read_only : tensor<4xi32> to memref<4xi32>
  %array = fir.convert %m : (memref<4xi32>) -> !array
  %pointer = fir.convert %array : (!array) -> !fir.ptr<!fir.array<4xi32>>
  fir.store %pointer to %slot : !fir.ref<!fir.ptr<!fir.array<4xi32>>>
  return
}

func.func @main() {
  %seven = arith.constant 7 : i32
  // CHECK: 7
  %one = call @in_one_block(%seven) : (i32) -> i32
  vector.print %one : i32
  // CHECK-NEXT: 28
  %all = call @in_a_loop(%seven) : (i32) -> i32
  vector.print %all : i32
  return
}
