// RUN: terrace opt %s --convert-scf-to-cf | FileCheck %s

func.func private @use(index)

// CHECK-LABEL: @for
// CHECK-NEXT:   %c1 = arith.constant 1
// CHECK-NEXT:   cf.br ^bb1(%arg0, %arg2 : index, index)
// CHECK-NEXT: ^bb1(%0: index, %1: index):
// CHECK-NEXT:   %2 = arith.cmpi ult, %0, %arg1
// CHECK-NEXT:   cf.cond_br %2, ^bb2, ^bb3
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   %3 = arith.muli %1, %0
// CHECK-NEXT:   %4 = arith.addi %0, %c1
// CHECK-NEXT:   cf.br ^bb1(%4, %3 : index, index)
// CHECK-NEXT: ^bb3:
// CHECK-NEXT:   return %1
func.func @for(%lower: index, %upper: index, %first: index) -> index {
  %step = arith.constant 1 : index
  %r = scf.for unsigned %i = %lower to %upper step %step iter_args(%x = %first) -> index {
    %y = arith.muli %x, %i : index
    scf.yield %y : index
  }
  return %r : index
}

// CHECK-LABEL: @if
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT: ^bb1:
// CHECK-NEXT:   cf.br ^bb3(%arg1 : index)
// CHECK-NEXT: ^bb2:
// CHECK-NEXT:   cf.br ^bb3(%arg2 : index)
// CHECK-NEXT: ^bb3(%0: index):
// CHECK-NEXT:   cf.br ^bb4
// CHECK-NEXT: ^bb4:
// CHECK-NEXT:   cf.cond_br %arg0, ^bb5, ^bb6
// CHECK-NEXT: ^bb5:
// CHECK-NEXT:   call @use(%0)
// CHECK-NEXT:   cf.br ^bb6
func.func @if(%c: i1, %a: index, %b: index) {
  %r = scf.if %c -> index { scf.yield %a : index } else { scf.yield %b : index }
  scf.if %c { func.call @use(%r) : (index) -> () }
  return
}

// CHECK-LABEL: @while
// CHECK:      ^bb1(%0: index):
// CHECK-NEXT:   cf.cond_br %arg0, ^bb2(%0 : index), ^bb3
// CHECK-NEXT: ^bb2(%1: index):
// CHECK-NEXT:   call @use(%1)
// CHECK-NEXT:   cf.br ^bb1(%1 : index)
// CHECK-NEXT: ^bb3:
// CHECK-NEXT:   cf.br ^bb4(%0 : index)
// CHECK-NEXT: ^bb4(%2: index):
// CHECK-NEXT:   cf.cond_br %arg0, ^bb4(%2 : index), ^bb5
// CHECK-NEXT: ^bb5:
// CHECK-NEXT:   return %2
func.func @while(%c: i1, %a: index) -> index {
  %r = scf.while (%x = %a) : (index) -> index {
    scf.condition(%c) %x : index
  } do {
  ^bb0(%y: index):
    func.call @use(%y) : (index) -> ()
    scf.yield %y : index
  }
  %s = scf.while (%x = %r) : (index) -> index {
    scf.condition(%c) %x : index
  } do {
  ^bb0(%y: index):
    scf.yield %y : index
  }
  return %s : index
}

// Upstream cuts the selector to 32 bits, and the second switch's case, which it so takes for 1.
// CHECK-LABEL: @switch
// CHECK-NEXT: arith.index_cast %arg0 : index to i64
// CHECK:        1: ^bb1
// CHECK:      arith.index_cast %arg0 : index to i64
// CHECK:        4294967297: ^bb4
func.func @switch(%i: index) {
  scf.index_switch %i case 1 { scf.yield } default {}
  scf.index_switch %i case 4294967297 { scf.yield } default {}
  return
}

// CHECK-LABEL: @execute_region
// CHECK:        cf.br ^bb4(%arg1 : index)
// CHECK:        cf.br ^bb4(%arg2 : index)
// CHECK-NEXT: ^bb4(%0: index):
// CHECK-NEXT:   return %0
func.func @execute_region(%c: i1, %a: index, %b: index) -> index {
  %r = scf.execute_region -> index {
    cf.cond_br %c, ^yes, ^no
  ^yes:
    scf.yield %a : index
  ^no:
    scf.yield %b : index
  }
  return %r : index
}

// CHECK-LABEL: @parallel
// CHECK:      ^bb1(%[[I:.*]]: index, %[[OUTER:.*]]: index):
// CHECK:        cf.br ^bb3(%arg0, %[[OUTER]] : index, index)
// CHECK-NEXT: ^bb3(%[[J:.*]]: index, %[[INNER:.*]]: index):
// CHECK:        %[[NEXT:.*]] = arith.muli %[[INNER]], %[[J]]
// CHECK:        cf.br ^bb3(%{{.*}}, %[[NEXT]] : index, index)
// CHECK:        cf.br ^bb1(%{{.*}}, %[[INNER]] : index, index)
// CHECK:        return %[[OUTER]]
func.func @parallel(%n: index) -> index {
  %one = arith.constant 1 : index
  %r = scf.parallel (%i, %j) = (%n, %n) to (%n, %n) step (%one, %one) init (%n) -> index {
    scf.reduce(%j : index) {
    ^bb0(%a: index, %b: index):
      %c = arith.muli %a, %b : index
      scf.reduce.return %c : index
    }
  }
  return %r : index
}
