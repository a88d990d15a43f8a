// REQUIRES: flang-22, clang-22
// RUN: terrace run -O0 %s | FileCheck %s --match-full-lines
// RUN: terrace run -O2 %s | FileCheck %s --match-full-lines

!array = !fir.array<?x?xf64>
!any = !fir.box<!fir.array<*:f64>>

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %memory = fir.allocmem !array, %c3, %c2
  %shape = fir.shape %c3, %c2 : (index, index) -> !fir.shape<2>
  %whole = fir.embox %memory(%shape) : (!fir.heap<!array>, !fir.shape<2>) -> !fir.box<!fir.heap<!array>>
  %slice = fir.slice %c1, %c2, %c1, %c1, %c2, %c1 : (index, index, index, index, index, index) -> !fir.slice<2>
  %part = fir.rebox %whole [%slice] : (!fir.box<!fir.heap<!array>>, !fir.slice<2>) -> !fir.box<!array>
  %any = fir.convert %part : (!fir.box<!array>) -> !any

  // CHECK: ( 1, 0, 1, 1, 0, 1, 0 )
  %0 = fir.box_isalloc %whole : (!fir.box<!fir.heap<!array>>) -> i1
  %1 = fir.box_isptr %whole : (!fir.box<!fir.heap<!array>>) -> i1
  %2 = fir.box_isarray %any : (!any) -> i1
  %3 = fir.is_contiguous_box %whole whole : (!fir.box<!fir.heap<!array>>) -> i1
  %4 = fir.is_contiguous_box %part whole : (!fir.box<!array>) -> i1
  %5 = fir.is_contiguous_box %any innermost : (!any) -> i1
  %6 = fir.is_assumed_size_extent %c2 : (index) -> i1
  %truths = vector.from_elements %0, %1, %2, %3, %4, %5, %6 : vector<7xi1>
  vector.print %truths : vector<7xi1>

  // CHECK-NEXT: ( 6, 4, 28, 3 )
  %7 = fir.box_total_elements %whole : (!fir.box<!fir.heap<!array>>) -> i32
  %8 = fir.box_total_elements %any : (!any) -> i32
  %9 = fir.box_typecode %any : (!any) -> i32
  %letters = fir.convert %memory : (!fir.heap<!array>) -> !fir.ref<!fir.char<1,?>>
  %string = fir.emboxchar %letters, %c3 : (!fir.ref<!fir.char<1,?>>, index) -> !fir.boxchar<1>
  %10 = fir.boxchar_len %string : (!fir.boxchar<1>) -> i32
  %numbers = vector.from_elements %7, %8, %9, %10 : vector<4xi32>
  vector.print %numbers : vector<4xi32>

  // An unsigned integer stays positive. For `real(u)`, Flang 22 gives a negative number.
  // CHECK-NEXT: 4e+09
  %bits = arith.constant -294967296 : i32
  %unsigned = fir.convert %bits : (i32) -> ui32
  %real = fir.convert %unsigned : (ui32) -> f32
  vector.print %real : f32

  // CHECK-NEXT: 2
  %a = complex.constant [-4.0 : f32, 2.0 : f32] : complex<f32>
  %b = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %quotient = fir.divc %a, %b : complex<f32>
  %imaginary = complex.im %quotient : complex<f32>
  vector.print %imaginary : f32

  // CHECK-NEXT: 3
  %rank = fir.box_rank %any : (!any) -> i8
  fir.select_rank %rank : i8 [1, ^done(%c1 : index), 2, ^done(%c3 : index), unit, ^done(%c2 : index)]
^done(%chosen: index):
  vector.print %chosen : index
  fir.freemem %memory : !fir.heap<!array>
  return
}
