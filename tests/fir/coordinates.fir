// REQUIRES: clang-22
// RUN: terrace run -O0 %s | FileCheck %s
// RUN: terrace run -O2 %s | FileCheck %s

!text = !fir.type<text(rows:i64,columns:i64){tag:i32}>
!inner = !fir.type<inner{flag:i8,zs:!fir.array<2x3xcomplex<f32>>}>
!outer = !fir.type<outer{n:i32,part:!inner}>

fir.global internal @z : complex<f32> {
  %z = complex.constant [1.5 : f32, 2.5 : f32] : complex<f32>
  fir.has_value %z : complex<f32>
}

func.func @part(%z: !fir.box<complex<f32>>, %which: index) attributes {no_inline} {
  %address = fir.coordinate_of %z, %which : (!fir.box<complex<f32>>, index) -> !fir.ref<f32>
  %part = fir.load %address : !fir.ref<f32>
  vector.print %part : f32
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index

  // A part of a boxed complex number is in its data, and may be chosen at run time.
  // CHECK: 1.5
  // CHECK-NEXT: 2.5
  %z = fir.address_of(@z) : !fir.ref<complex<f32>>
  %boxed = fir.embox %z : (!fir.ref<complex<f32>>) -> !fir.box<complex<f32>>
  fir.do_loop %which = %c0 to %c1 step %c1 {
    fir.call @part(%boxed, %which) : (!fir.box<complex<f32>>, index) -> ()
  }

  // A LEN parameter is in the addendum.
  // CHECK-NEXT: 9
  %rows = arith.constant 7 : i64
  %columns = arith.constant 9 : i64
  %storage = fir.alloca i32
  %text = fir.convert %storage : (!fir.ref<i32>) -> !fir.ref<!text>
  %described = fir.embox %text typeparams %rows, %columns : (!fir.ref<!text>, i64, i64) -> !fir.box<!text>
  %copy = fir.rebox %described : (!fir.box<!text>) -> !fir.box<!text>
  %len = fir.len_param_index columns, !text
  %word = fir.coordinate_of %copy, %len : (!fir.box<!text>, !fir.len) -> !fir.ref<i64>
  %value = fir.load %word : !fir.ref<i64>
  vector.print %value : i64

  // A mixed path through every other element reaches what the same path reaches without a descriptor.
  // CHECK-NEXT: 8
  %all = fir.alloca !fir.array<4x!outer>
  %shape = fir.shape %c4 : (index) -> !fir.shape<1>
  %slice = fir.slice %c2, %c4, %c2 : (index, index, index) -> !fir.slice<1>
  %even = fir.embox %all(%shape) [%slice]
      : (!fir.ref<!fir.array<4x!outer>>, !fir.shape<1>, !fir.slice<1>) -> !fir.box<!fir.array<?x!outer>>
  %written = fir.coordinate_of %even, %c1, part, zs, %c1, %c2, %c1
      : (!fir.box<!fir.array<?x!outer>>, index, index, index, index) -> !fir.ref<f32>
  %eight = arith.constant 8.0 : f32
  fir.store %eight to %written : !fir.ref<f32>
  %c3 = arith.constant 3 : index
  %number = fir.coordinate_of %all, %c3, part, zs, %c1, %c2
      : (!fir.ref<!fir.array<4x!outer>>, index, index, index) -> !fir.ref<complex<f32>>
  %whole = fir.load %number : !fir.ref<complex<f32>>
  %imaginary = fir.extract_value %whole, [1 : index] : (complex<f32>) -> f32
  vector.print %imaginary : f32
  return
}
