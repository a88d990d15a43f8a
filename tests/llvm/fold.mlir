// RUN: mlir-opt %s --canonicalize | FileCheck %s

!pair = !llvm.struct<(i32, array<2 x i32>)>

// CHECK-LABEL: @members
// CHECK-NEXT: %[[OLD:.*]] = llvm.extractvalue %arg0[1, 1]
// CHECK-NEXT: llvm.add %arg1, %[[OLD]]
llvm.func @members(%s: !pair, %a: i32, %b: i32) -> i32 {
  %0 = llvm.insertvalue %a, %s[0] : !pair
  %1 = llvm.insertvalue %b, %0[1, 0] : !pair
  %new = llvm.extractvalue %1[0] : !pair
  %inner = llvm.extractvalue %1[1] : !pair
  %old = llvm.extractvalue %inner[1] : !llvm.array<2 x i32>
  %r = llvm.add %new, %old : i32
  llvm.return %r : i32
}

// CHECK-LABEL: @member_of_constant
// CHECK-NEXT: llvm.mlir.zero : i32
llvm.func @member_of_constant() -> i32 {
  %0 = llvm.mlir.zero : !pair
  %1 = llvm.extractvalue %0[1, 0] : !pair
  llvm.return %1 : i32
}

// CHECK-LABEL: @addresses
// CHECK-NEXT: llvm.getelementptr %arg0[3]
// CHECK-NEXT: llvm.return
llvm.func @addresses(%p: !llvm.ptr) -> !llvm.ptr {
  %three = llvm.mlir.constant(3 : index) : i64
  %0 = llvm.getelementptr %p[0] : (!llvm.ptr) -> !llvm.ptr, f32
  %1 = llvm.addrspacecast %0 : !llvm.ptr to !llvm.ptr<1>
  %2 = llvm.addrspacecast %1 : !llvm.ptr<1> to !llvm.ptr
  %3 = llvm.getelementptr %2[%three] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  llvm.return %3 : !llvm.ptr
}

// CHECK-LABEL: @integers
// CHECK-NEXT: llvm.mlir.constant(129 : i32) : i32
llvm.func @integers() -> i32 {
  %one = llvm.mlir.constant(1 : i8) : i8
  %seven = llvm.mlir.constant(7 : index) : i8
  %0 = llvm.shl %one, %seven : i8
  %1 = llvm.or %0, %one : i8
  %2 = llvm.zext %1 : i8 to i32
  llvm.return %2 : i32
}

// CHECK-LABEL: @slot_is_not_null
// CHECK-NEXT: llvm.mlir.constant(true)
llvm.func @slot_is_not_null(%n: i32) -> i1 {
  %null = llvm.mlir.zero : !llvm.ptr
  %slot = llvm.alloca %n x i8 : (i32) -> !llvm.ptr
  %0 = llvm.icmp "ne" %null, %slot : !llvm.ptr
  llvm.return %0 : i1
}

// CHECK-LABEL: @unused_loads
// CHECK-NEXT: llvm.load volatile
// CHECK-NEXT: llvm.return
llvm.func @unused_loads(%p: !llvm.ptr) {
  %0 = llvm.load %p : !llvm.ptr -> i32
  %1 = llvm.load volatile %p : !llvm.ptr -> i32
  llvm.return
}
