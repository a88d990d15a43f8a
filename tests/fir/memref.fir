// REQUIRES: clang-22
// RUN: terrace run -O0 %s | FileCheck %s
// RUN: terrace run -O2 %s | FileCheck %s
// RUN: not terrace run -e misfit %s | FileCheck %s --check-prefix=MISFIT

!array = !fir.array<4x3xi32>
!section = !fir.box<!fir.array<?x?xi32>>
!matrix = memref<?x?xi32, strided<[?, ?]>>

fir.global internal @numbers(dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]> : tensor<3x4xi32>) : !array

// numbers(4:1:-2, 2:3)
func.func @section() -> !section {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %back = arith.constant -2 : index
  %all = fir.address_of(@numbers) : !fir.ref<!array>
  %shape = fir.shape %c4, %c3 : (index, index) -> !fir.shape<2>
  %slice = fir.slice %c4, %c1, %back, %c2, %c3, %c1 : (index, index, index, index, index, index) -> !fir.slice<2>
  %section = fir.embox %all(%shape) [%slice] : (!fir.ref<!array>, !fir.shape<2>, !fir.slice<2>) -> !section
  return %section : !section
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %section = fir.call @section() : () -> !section
  %matrix = fir.convert %section : (!section) -> !matrix

  // CHECK: 6
  %element = memref.load %matrix[%c1, %c0] : !matrix
  vector.print %element : i32

  // Back to a descriptor, inside an op that allows only one block.
  // CHECK-NEXT: 8
  // CHECK-NEXT: 12
  %again = fir.convert %matrix : (!matrix) -> !section
  scf.for %i = %c0 to %c1 step %c1 {
    fir.do_loop %j = %c1 to %c2 step %c1 {
      %address = fir.array_coor %again %c1, %j : (!section, index, index) -> !fir.ref<i32>
      %value = fir.load %address : !fir.ref<i32>
      vector.print %value : i32
    }
  }

  // A write through one view shows through another.
  // CHECK-NEXT: -1
  %mark = arith.constant -1 : i32
  linalg.fill ins(%mark : i32) outs(%matrix : !matrix)
  %all = fir.address_of(@numbers) : !fir.ref<!array>
  %rows = fir.convert %all : (!fir.ref<!array>) -> memref<3x4xi32>
  %changed = memref.load %rows[%c2, %c1] : memref<3x4xi32>
  vector.print %changed : i32
  return
}

// MISFIT: do not fit the memref type
func.func @misfit() {
  %c0 = arith.constant 0 : index
  %section = fir.call @section() : () -> !section
  %matrix = fir.convert %section : (!section) -> memref<?x?xi32, strided<[1, ?]>>
  %element = memref.load %matrix[%c0, %c0] : memref<?x?xi32, strided<[1, ?]>>
  vector.print %element : i32
  return
}
