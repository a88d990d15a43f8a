// RUN: terrace opt %s --legalize-for-jit --canonicalize | FileCheck %s

// A struct is its members.
// CHECK-LABEL: llvm.func @rotate(%arg0: i64, %arg1: f32, %arg2: f32) -> !llvm.struct<(i64, f32, f32)>
// CHECK: llvm.insertvalue %arg0, %{{.*}}[0]
// CHECK: llvm.insertvalue %arg2, %{{.*}}[1]
// CHECK: llvm.insertvalue %arg1, %{{.*}}[2]
llvm.func @rotate(%all: !llvm.struct<(i64, array<2 x f32>)>) -> !llvm.struct<(i64, array<2 x f32>)> {
  %first = llvm.extractvalue %all[1, 0] : !llvm.struct<(i64, array<2 x f32>)>
  %second = llvm.extractvalue %all[1, 1] : !llvm.struct<(i64, array<2 x f32>)>
  %half = llvm.insertvalue %second, %all[1, 0] : !llvm.struct<(i64, array<2 x f32>)>
  %done = llvm.insertvalue %first, %half[1, 1] : !llvm.struct<(i64, array<2 x f32>)>
  llvm.return %done : !llvm.struct<(i64, array<2 x f32>)>
}

// A result that does not fit in registers goes through memory.
// CHECK-LABEL: llvm.func @large(%arg0: !llvm.ptr) -> !llvm.ptr
// CHECK-COUNT-9: llvm.store
// CHECK-NEXT: llvm.return %arg0
llvm.func @large() -> !llvm.array<9 x i64> {
  %zeros = llvm.mlir.zero : !llvm.array<9 x i64>
  llvm.return %zeros : !llvm.array<9 x i64>
}

// CHECK-LABEL: llvm.func @odd_width(%arg0: i32, %arg1: i32) -> i32
// CHECK: %[[MASK:.*]] = llvm.mlir.constant(8191 : i16)
// CHECK: %[[SUM:.*]] = llvm.add %{{.*}} : i16
// CHECK: llvm.and %[[SUM]], %[[MASK]]
llvm.func @odd_width(%a: i13, %b: i13) -> i13 {
  %sum = llvm.add %a, %b : i13
  llvm.return %sum : i13
}

// A comparison that only feeds a select stays in vector registers too.
// CHECK-LABEL: llvm.func @chunks
// CHECK-COUNT-2: llvm.fadd {{.*}} : vector<4xf32>
// CHECK-COUNT-2: llvm.fcmp "ogt" {{.*}} : vector<4xf32>
// CHECK-COUNT-2: llvm.select {{.*}} : vector<4xi1>, vector<4xf32>
// CHECK-NOT: extractelement
llvm.func @chunks(%a: vector<8xf32>, %b: vector<8xf32>) -> vector<8xf32> {
  %sum = llvm.fadd %a, %b : vector<8xf32>
  %is_more = llvm.fcmp "ogt" %sum, %b : vector<8xf32>
  %most = llvm.select %is_more, %sum, %b : vector<8xi1>, vector<8xf32>
  llvm.return %most : vector<8xf32>
}

// CHECK-LABEL: llvm.func @lanes(%arg0: vector<2xi64>)
// CHECK-COUNT-2: llvm.mul {{.*}} : i32
llvm.func @lanes(%a: vector<2xi32>) -> vector<2xi32> {
  %square = llvm.mul %a, %a : vector<2xi32>
  llvm.return %square : vector<2xi32>
}

// CHECK-LABEL: llvm.func @half(%arg0: f32) -> f32
// CHECK: llvm.call @terrace.from_f16
// CHECK: llvm.call @sinf
// CHECK: llvm.call @terrace.to_f16
llvm.func @half(%a: f16) -> f16 {
  %sine = llvm.intr.sin(%a) : (f16) -> f16
  llvm.return %sine : f16
}

// CHECK-LABEL: llvm.func @growing_frame
// CHECK: %[[TOP:.*]] = llvm.call @terrace.stack_top()
// CHECK: llvm.call @terrace.stack_allocate(%arg0,
// CHECK: llvm.call @terrace.stack_restore(%[[TOP]])
llvm.func @growing_frame(%count: i64) {
  %slot = llvm.alloca %count x f64 : (i64) -> !llvm.ptr
  llvm.return
}
