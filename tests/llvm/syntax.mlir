// RUN: mlir-opt %s | mlir-opt --mlir-print-op-generic | mlir-opt | FileCheck %s

// CHECK: #[[FILE:di_file]] = #llvm.di_file<"a.c" in "/src">
// CHECK: #[[UNROLL:loop_unroll]] = #llvm.loop_unroll<disable = false, count = 4 : i32>
// CHECK: #llvm.di_composite_type<tag = DW_TAG_class_type, file = #[[FILE]], flags = "Public|Virtual", elements = #llvm.di_subrange<count = 2 : i64>>
// CHECK: #[[LOOP:loop_annotation]] = #llvm.loop_annotation<unroll = #[[UNROLL]]>

// CHECK: llvm.func @types(!llvm.ptr<3>, !llvm.struct<"node", packed (i8, array<2 x ptr>)>, !llvm.struct<"file", opaque>, !llvm.target<"spirv.Image", f32, 1>, ...)
llvm.func @types(!llvm.ptr<3>, !llvm.struct<"node", packed (i8, !llvm.array<2 x !llvm.ptr<0>>)>,
                 !llvm.struct<"file", opaque>, !llvm.target<"spirv.Image", f32, 1>, ...)
// CHECK: llvm.func @recursive(!llvm.struct<"tree", (array<0 x struct<"tree">>)>)
llvm.func @recursive(!llvm.struct<"tree", (array<0 x struct<"tree">>)>)

// CHECK: @foreign() attributes {my.type = !llvm.struct<(!llvm.array<1 x index>, ptr)>}
llvm.func @foreign() attributes {my.type = !llvm.struct<(array<1 x index>, ptr)>}

// Fields come in any order, and those with their default are dropped.
llvm.func @described() attributes {my.type = #llvm.di_composite_type<line = 0, flags = "Virtual|Public",
    file = <"a.c" in "/src">, tag = DW_TAG_class_type, elements = #llvm.di_subrange<count = 2>>}

// CHECK: llvm.mlir.global weak hidden thread_local unnamed_addr constant @text("hi") {addr_space = 0 : i32}{{$}}
llvm.mlir.global weak hidden thread_local unnamed_addr constant @text("hi") : !llvm.array<2 x i8>

// CHECK-LABEL: llvm.func internal fastcc @code({{.*}}) vscale_range(1, 4) {
llvm.func internal fastcc @code(%p: !llvm.ptr, %n: i32) vscale_range(1, 4) {
  // CHECK: llvm.alloca %arg1 x f32 : (i32) -> !llvm.ptr
  %0 = llvm.alloca %n x f32 {alignment = 0} : (i32) -> !llvm.ptr
  // CHECK: llvm.getelementptr inbounds|nuw %0[%arg1, 1]
  %1 = llvm.getelementptr nuw | inbounds %0[%n, 1] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.array<2 x i8>
  // CHECK: llvm.call coldcc tail %arg0(%arg1) ["deopt"(%1 : !llvm.ptr)] : !llvm.ptr, (i32 {llvm.signext}) -> ()
  llvm.call coldcc tail %p(%n) ["deopt"(%1 : !llvm.ptr)] : !llvm.ptr, (i32 {llvm.signext}) -> ()
  // CHECK: llvm.switch %arg1 : i32, ^bb1 [
  // CHECK-NEXT: -1: ^bb2(%arg1 : i32)
  llvm.switch %n : i32, ^spin [4294967295: ^done(%n : i32)]
^spin:
  // CHECK: llvm.br ^bb1 {loop_annotation = #[[LOOP]]}
  llvm.br ^spin {loop_annotation = #llvm.loop_annotation<unroll = <count = 4 : i32, disable = false>>}
^done(%r: i32):
  llvm.return
}
