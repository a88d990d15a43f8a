// RUN: terrace opt %s --inline --split-input-file | FileCheck %s

// Callees come first, and a private function goes with its last use.
// CHECK-NOT: @twice
// CHECK-LABEL: @four_times
// CHECK-NEXT: arith.constant 12
func.func private @twice(%x: i32) -> i32 {
  %r = arith.addi %x, %x : i32
  return %r : i32
}
func.func @four_times() -> i32 {
  %three = arith.constant 3 : i32
  %six = call @twice(%three) : (i32) -> i32
  %twelve = call @twice(%six) : (i32) -> i32
  return %twelve : i32
}

// -----

func.func private @effect()
func.func private @branches(%c: i1) {
  cf.cond_br %c, ^yes, ^no
^yes:
  call @effect() : () -> ()
  return
^no:
  return
}
func.func private @forever() {
  call @forever() : () -> ()
  return
}

// CHECK-LABEL: @refusals
// CHECK-NOT: call @branches
// CHECK: cf.cond_br
// CHECK: scf.if
// CHECK-NEXT: call @branches
// CHECK: call @branches(%arg0) {no_inline}
// CHECK-NEXT: call @forever
func.func @refusals(%c: i1) {
  call @branches(%c) : (i1) -> ()
  scf.if %c { func.call @branches(%c) : (i1) -> () }
  call @branches(%c) {no_inline} : (i1) -> ()
  call @forever() : () -> ()
  return
}

// -----

func.func @clear(%m: memref<?xf32>, %i: index, %x: f32) {
  affine.store %x, %m[%i] : memref<?xf32>
  return
}

// The index is a symbol in the callee, and a value that is loaded in the loop cannot be one.
// CHECK-LABEL: @affine_operands
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.store
// CHECK: call @clear
func.func @affine_operands(%m: memref<?xf32>, %indices: memref<?xindex>, %n: index, %x: f32) {
  affine.for %i = 0 to 8 {
    func.call @clear(%m, %n, %x) : (memref<?xf32>, index, f32) -> ()
    %j = affine.load %indices[%i] : memref<?xindex>
    func.call @clear(%m, %j, %x) : (memref<?xf32>, index, f32) -> ()
  }
  return
}

// -----

llvm.func @use(!llvm.ptr)
llvm.func @slots(%n: i32, %pair: !llvm.ptr {llvm.byval = !llvm.array<2 x f64>}) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %fixed = llvm.alloca %one x f32 : (i32) -> !llvm.ptr
  %sized = llvm.alloca %n x f32 : (i32) -> !llvm.ptr
  llvm.call @use(%fixed) : (!llvm.ptr) -> ()
  llvm.call @use(%sized) : (!llvm.ptr) -> ()
  llvm.return
}

// CHECK-LABEL: @in_a_loop
// CHECK: %[[FIXED:.*]] = llvm.alloca %{{.*}} x f32
// CHECK-NEXT: %[[COPY:.*]] = llvm.alloca %{{.*}} x !llvm.array<2 x f64> {alignment = 8
// CHECK: ^bb1:
// CHECK-NEXT: "llvm.intr.memcpy"(%[[COPY]], %arg1
// CHECK-NEXT: llvm.intr.stacksave
// CHECK-NEXT: llvm.intr.lifetime.start %[[FIXED]]
// CHECK: llvm.intr.stackrestore
// CHECK-NEXT: llvm.intr.lifetime.end %[[FIXED]]
llvm.func @in_a_loop(%n: i32, %pair: !llvm.ptr) {
  llvm.br ^loop
^loop:
  llvm.call @slots(%n, %pair) : (i32, !llvm.ptr) -> ()
  llvm.br ^loop
}

// -----

llvm.func @copy(%to: !llvm.ptr {llvm.noalias}, %from: !llvm.ptr) {
  %x = llvm.load %from : !llvm.ptr -> f32
  llvm.store %x, %to : f32, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: @scopes
// CHECK-NEXT: noalias.scope.decl #[[FIRST:.*]]
// CHECK-NEXT: llvm.load %arg1 {noalias_scopes = [#[[FIRST]]]}
// CHECK-NEXT: llvm.store {{.*}} {alias_scopes = [#[[FIRST]]]}
// CHECK-NEXT: noalias.scope.decl #[[FIRST]]1
llvm.func @scopes(%a: !llvm.ptr, %b: !llvm.ptr) {
  llvm.call @copy(%a, %b) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.call @copy(%b, %a) : (!llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

// -----

llvm.func @never() -> i32 {
  llvm.unreachable
}

// CHECK-LABEL: @no_return
// CHECK-NEXT: llvm.unreachable
llvm.func @no_return() -> i32 {
  %r = llvm.call @never() : () -> i32
  llvm.return %r : i32
}
