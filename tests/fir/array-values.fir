// REQUIRES: flang-22, clang-22
// RUN: terrace run %s | FileCheck %s

!array = !fir.array<3xi32>
fir.global internal @numbers(dense<[1, 2, 3]> : tensor<3xi32>) : !array

// numbers = numbers(3:1:-1), which must read the old elements throughout.
// CHECK: 3
// CHECK-NEXT: 2
// CHECK-NEXT: 1
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %back = arith.constant -1 : index
  %all = fir.address_of(@numbers) : !fir.ref<!array>
  %shape = fir.shape %c3 : (index) -> !fir.shape<1>
  %slice = fir.slice %c3, %c1, %back : (index, index, index) -> !fir.slice<1>
  %old = fir.array_load %all(%shape) : (!fir.ref<!array>, !fir.shape<1>) -> !array
  %reversed = fir.array_load %all(%shape) [%slice] : (!fir.ref<!array>, !fir.shape<1>, !fir.slice<1>) -> !array
  %new = fir.do_loop %i = %c0 to %c2 step %c1 unordered iter_args(%partial = %old) -> (!array) {
    %element = fir.array_fetch %reversed, %i : (!array, index) -> i32
    %updated = fir.array_update %partial, %element, %i : (!array, i32, index) -> !array
    fir.result %updated : !array
  }
  fir.array_merge_store %old, %new to %all : !array, !array, !fir.ref<!array>
  fir.do_loop %i = %c0 to %c2 step %c1 {
    %address = fir.coordinate_of %all, %i : (!fir.ref<!array>, index) -> !fir.ref<i32>
    %element = fir.load %address : !fir.ref<i32>
    vector.print %element : i32
  }
  return
}
