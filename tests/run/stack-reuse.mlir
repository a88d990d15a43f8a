// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run %s --backend=llvm | FileCheck %s --match-full-lines
// RUN: terrace run %s -O2 | FileCheck %s --match-full-lines
// RUN: terrace opt %s --convert-linalg-to-loops --convert-scf-to-cf --expand-strided-metadata --lower-affine \
// RUN:   --convert-to-llvm --reconcile-unrealized-casts | terrace run --backend=llvm | FileCheck %s --match-full-lines

// Each loop would overflow the stack if every iteration took more of it.

!any = memref<*xi64>
!row = memref<?x64xi64>

func.func private @same(%m: !any) -> !any attributes {no_inline} {
  return %m : !any
}

// Each iteration reads the buffers of the two before it.
func.func @carried(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i64
  %zero = arith.constant 0 : i64
  %start = memref.alloca() : memref<64xi64>
  memref.store %zero, %start[%c0] : memref<64xi64>
  %end:3 = scf.while (%i = %c0, %a = %start, %b = %start) : (index, memref<64xi64>, memref<64xi64>) -> (index, memref<64xi64>, memref<64xi64>) {
    %more = arith.cmpi ult, %i, %n : index
    scf.condition(%more) %i, %a, %b : index, memref<64xi64>, memref<64xi64>
  } do {
  ^bb0(%i: index, %a: memref<64xi64>, %b: memref<64xi64>):
    %new = memref.alloca() : memref<64xi64>
    memref.store %zero, %new[%c0] : memref<64xi64>
    %x = memref.load %a[%c0] : memref<64xi64>
    %y = arith.addi %x, %one : i64
    memref.store %y, %new[%c0] : memref<64xi64>
    %next = arith.addi %i, %c1 : index
    scf.yield %next, %b, %new : index, memref<64xi64>, memref<64xi64>
  }
  %last = memref.load %end#2[%c0] : memref<64xi64>
  return %last : i64
}

// The size varies, the buffer goes through branches, and a scope frees some of the stack meanwhile.
func.func @varying(%n: index) -> i64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c7 = arith.constant 7 : index
  %one = arith.constant 1 : i64
  %zero = arith.constant 0 : i64
  %start = memref.alloca(%c1) : !row
  memref.store %zero, %start[%c0, %c0] : !row
  cf.br ^head(%c0, %start : index, !row)
^head(%i: index, %old: !row):
  %more = arith.cmpi ult, %i, %n : index
  cf.cond_br %more, ^body, ^done
^body:
  %rest = arith.remui %i, %c7 : index
  %rows = arith.addi %rest, %c1 : index
  %new = memref.alloca(%rows) : !row
  memref.store %zero, %new[%c0, %c0] : !row
  memref.store %zero, %new[%rest, %c1] : !row
  %x = memref.load %old[%c0, %c0] : !row
  %y = memref.alloca_scope -> i64 {
    %scratch = memref.alloca(%rows) : !row
    %any = memref.cast %scratch : !row to !any
    %back = func.call @same(%any) : (!any) -> !any
    %view = memref.cast %back : !any to !row
    memref.store %x, %view[%rest, %c0] : !row
    %kept = memref.load %scratch[%rest, %c0] : !row
    %sum = arith.addi %kept, %one : i64
    memref.alloca_scope.return %sum : i64
  }
  memref.store %y, %new[%c0, %c0] : !row
  %next = arith.addi %i, %c1 : index
  cf.br ^head(%next, %new : index, !row)
^done:
  %last = memref.load %old[%c0, %c0] : !row
  return %last : i64
}

// The descriptor of the last iteration is read after that of this one is made, which has another rank.
func.func @descriptors(%n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %data = memref.alloca() : memref<6xi64>
  %shape = memref.alloca() : memref<4xindex>
  linalg.fill ins(%c1 : index) outs(%shape : memref<4xindex>)
  %first = memref.cast %data : memref<6xi64> to !any
  %end:2 = scf.for %i = %c0 to %n step %c1 iter_args(%earlier = %first, %sum = %c0) -> (!any, index) {
    %is_odd = arith.index_cast %i : index to i1
    %made = scf.if %is_odd -> !any {
      %part = memref.subview %data[0] [%c1] [1] : memref<6xi64> to memref<?xi64, strided<[1]>>
      %cast = memref.cast %part : memref<?xi64, strided<[1]>> to !any
      scf.yield %cast : !any
    } else {
      %sizes = memref.cast %shape : memref<4xindex> to memref<?xindex>
      %reshaped = memref.reshape %data(%sizes) : (memref<6xi64>, memref<?xindex>) -> !any
      scf.yield %reshaped : !any
    }
    %returned = func.call @same(%made) : (!any) -> !any
    %rank = memref.rank %earlier : !any
    %last = arith.subi %rank, %c1 : index
    %size = memref.dim %earlier, %last : !any
    %both = arith.addi %rank, %size : index
    %more = arith.addi %sum, %both : index
    scf.yield %returned, %more : !any, index
  }
  return %end#1 : index
}

func.func @main() {
  %n = arith.constant 1000000 : index
  // CHECK: 500000
  %a = call @carried(%n) : (index) -> i64
  vector.print %a : i64
  // CHECK-NEXT: 1000000
  %b = call @varying(%n) : (index) -> i64
  vector.print %b : i64
  // CHECK-NEXT: 3500005
  %c = call @descriptors(%n) : (index) -> index
  vector.print %c : index
  return
}
