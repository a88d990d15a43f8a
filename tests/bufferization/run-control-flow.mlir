// REQUIRES: clang-22, valgrind
// RUN: %build-for-valgrind %s -o %t
// RUN: valgrind -q --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=all %t | FileCheck %s

// Every buffer is freed once, whichever way control goes.

!row = tensor<4xi32>

func.func @show(%t: !row) {
  %first = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%first], %zero : !row, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func @twice(%t: !row) -> !row {
  %r = arith.addi %t, %t : !row
  return %r : !row
}

// Returns its argument, a constant, or one new buffer two times.
func.func @pick(%t: !row, %which: index) -> (!row, !row) {
  %r = scf.index_switch %which -> !row
  case 0 {
    scf.yield %t : !row
  }
  case 1 {
    %nines = arith.constant dense<9> : !row
    scf.yield %nines : !row
  }
  default {
    %new = func.call @twice(%t) : (!row) -> !row
    scf.yield %new : !row
  }
  return %r, %r : !row, !row
}

func.func @power(%t: !row, %n: index) -> !row {
  %one = arith.constant 1 : index
  %done = arith.cmpi ult, %n, %one : index
  cf.cond_br %done, ^exit(%t : !row), ^recur
^recur:
  %less = arith.subi %n, %one : index
  %double = func.constant @twice : (!row) -> !row
  %next = func.call_indirect %double(%t) : (!row) -> !row
  %rest = func.call @power(%next, %less) : (!row, index) -> !row
  cf.br ^exit(%rest : !row)
^exit(%r: !row):
  return %r : !row
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %start = arith.constant dense<[1, 2, 3, 4]> : !row

  // CHECK:      ( 1, 2, 3, 4 )
  // CHECK-NEXT: ( 9, 9, 9, 9 )
  // CHECK-NEXT: ( 18, 18, 18, 18 )
  %last:2 = scf.for %i = %c0 to %c3 step %c1 iter_args(%now = %start, %before = %start) -> (!row, !row) {
    %p:2 = func.call @pick(%now, %i) : (!row, index) -> (!row, !row)
    func.call @show(%p#1) : (!row) -> ()
    scf.yield %p#0, %now : !row, !row
  }
  // CHECK-NEXT: ( 9, 9, 9, 9 )
  call @show(%last#1) : (!row) -> ()

  // CHECK-NEXT: ( 8, 16, 24, 32 )
  %eightfold = call @power(%start, %c3) : (!row, index) -> !row
  call @show(%eightfold) : (!row) -> ()

  // CHECK-NEXT: ( 128, 256, 384, 512 )
  %limit = arith.constant 100 : i32
  %large = scf.while (%t = %eightfold) : (!row) -> !row {
    %x = tensor.extract %t[%c0] : !row
    %more = arith.cmpi slt, %x, %limit : i32
    scf.condition(%more) %t : !row
  } do {
  ^bb0(%t: !row):
    %next = func.call @twice(%t) : (!row) -> !row
    scf.yield %next : !row
  }
  call @show(%large) : (!row) -> ()

  // CHECK-NEXT: ( 4, 8, 12, 16 )
  %odd = affine.for %i = 0 to 4 iter_args(%t = %start) -> !row {
    %next = affine.if affine_set<(d0) : (d0 mod 2 == 0)>(%i) -> !row {
      %new = func.call @twice(%t) : (!row) -> !row
      affine.yield %new : !row
    } else {
      affine.yield %t : !row
    }
    affine.yield %next : !row
  }
  call @show(%odd) : (!row) -> ()

  // CHECK-NEXT: ( 4, 8, 12, 16 )
  %sum = scf.parallel (%i) = (%c0) to (%c3) step (%c1) init (%start) -> !row {
    scf.reduce(%start : !row) {
    ^bb0(%a: !row, %b: !row):
      %c = arith.addi %a, %b : !row
      scf.reduce.return %c : !row
    }
  }
  call @show(%sum) : (!row) -> ()
  return
}
