// RUN: terrace opt %s --allow-unregistered-dialect --canonicalize | FileCheck %s

// CHECK-LABEL: @known_branch
// CHECK-NEXT: "t.else"
// CHECK-NEXT: "t.case"
// CHECK-NEXT: "t.once"
// CHECK-NEXT: return
func.func @known_branch() {
  %false = arith.constant false
  %two = arith.constant 2 : index
  scf.if %false { "t.then"() : () -> () } else { "t.else"() : () -> () }
  scf.index_switch %two case 2 { "t.case"() : () -> () scf.yield } default { "t.default"() : () -> () }
  scf.execute_region { "t.once"() : () -> () scf.yield }
  return
}

// CHECK-LABEL: @negated
// CHECK:      scf.if %arg0 {
// CHECK-NEXT:   "t.use"(%true)
// CHECK-NEXT: } else {
// CHECK-NEXT:   "t.then"
func.func @negated(%c: i1) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  scf.if %not { "t.then"() : () -> () } else { "t.use"(%c) : (i1) -> () }
  return
}

// CHECK-LABEL: @outside_values
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT:   "t.unused"
// CHECK-NEXT: }
// CHECK-NEXT: return %0, %arg1, %arg0
func.func @outside_values(%c: i1, %a: i32, %b: i32) -> (i32, i32, i1) {
  %true = arith.constant true
  %false = arith.constant false
  %r:4 = scf.if %c -> (i32, i32, i1, i32) {
    %x = "t.unused"() : () -> i32
    scf.yield %a, %a, %true, %x : i32, i32, i1, i32
  } else {
    scf.yield %b, %a, %false, %b : i32, i32, i1, i32
  }
  return %r#0, %r#1, %r#2 : i32, i32, i1
}

// CHECK-LABEL: @adjacent
// CHECK-NEXT: scf.if %arg0 {
// CHECK-NEXT:   %0 = "t.first"
// CHECK-NEXT:   "t.second"(%0)
// CHECK-NEXT: }
// CHECK-NEXT: return
func.func @adjacent(%c: i1, %a: i32) {
  %r = scf.if %c -> i32 {
    %x = "t.first"() : () -> i32
    scf.yield %x : i32
  } else {
    scf.yield %a : i32
  }
  scf.if %c { "t.second"(%r) : (i32) -> () }
  return
}

// CHECK-LABEL: @nested
// CHECK-NEXT: %false = arith.constant false
// CHECK-NEXT: %0 = arith.select %arg0, %arg1, %false
// CHECK-NEXT: scf.if %0 {
// CHECK-NEXT:   "t.both"
func.func @nested(%p: i1, %q: i1) {
  scf.if %p { scf.if %q { "t.both"() : () -> () } }
  return
}

// CHECK-LABEL: @many_blocks
// CHECK-NEXT: cf.cond_br %arg0
// CHECK-NOT:  scf.
func.func @many_blocks(%c: i1) {
  scf.execute_region {
    cf.cond_br %c, ^yes, ^no
  ^yes:
    "t.yes"() : () -> ()
    scf.yield
  ^no:
    scf.yield
  }
  return
}
