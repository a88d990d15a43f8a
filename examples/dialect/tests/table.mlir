// RUN: dual run %s | FileCheck %s
// RUN: dual run -O1 %s | FileCheck %s
// RUN: dual opt %s --inline --loop-invariant-code-motion --one-shot-bufferize --verify-each -o %t.mlir
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not=tensor --implicit-check-not=call < %t.mlir
// RUN: dual run %t.mlir | FileCheck %s

!number = !dual.number<f64>
!table = tensor<3x2xf64>

func.func private @variable(%x: f64) -> !number {
  %one = arith.constant 1.0 : f64
  %variable = dual.make %x, %one : f64
  return %variable : !number
}

// The call is inlined into the loop, and its op is then hoisted. The table is copied once, since the blank one is read
// afterwards, and is then updated in place.
// IR-LABEL: func.func @main
// IR: dual.make
// IR: dual.make
// IR: memref.copy
// IR: dual.repeat {{.*}} -> (!dual.number<f64>, memref<3x2xf64>)
// IR-NOT: dual.make
// IR-NOT: memref.alloc
// IR-COUNT-2: memref.store
// IR-NEXT: dual.next
func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %five = arith.constant 5.0 : f64
  %unit = dual.make %one, %zero : f64
  %blank = tensor.splat %zero : !table
  // The first three powers of 5, each with its slope.
  %last, %powers = dual.repeat %c3 (%unit, %blank) : (!number, !table) -> (!number, !table) {
  ^bb0(%i: index, %so_far: !number, %table: !table):
    %x = func.call @variable(%five) : (f64) -> !number
    %power = dual.mul %so_far, %x : !number
    %filled = dual.record %power in %table[%i] : !number, !table
    dual.next %power, %filled : !number, !table
  }
  // CHECK: ( ( 5, 1 ), ( 25, 10 ), ( 125, 75 ) )
  %all = vector.transfer_read %powers[%c0, %c0], %zero : !table, vector<3x2xf64>
  vector.print %all : vector<3x2xf64>
  // CHECK-NEXT: ( ( 0, 0 ), ( 0, 0 ), ( 0, 0 ) )
  %none = vector.transfer_read %blank[%c0, %c0], %zero : !table, vector<3x2xf64>
  vector.print %none : vector<3x2xf64>
  return
}
