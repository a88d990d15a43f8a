// RUN: terrace translate --mlir-to-llvmir %s | FileCheck %s

// CHECK: target datalayout = "E-i64:64-p1:32:32:32:32"
// CHECK: target triple = "powerpc64-unknown-linux"
module attributes {llvm.target_triple = "powerpc64-unknown-linux", dlti.dl_spec = #dlti.dl_spec<
    "dlti.endianness" = "big", i64 = dense<64> : vector<2xi64>, !llvm.ptr<1> = dense<32> : vector<3xi64>>} {
  // CHECK: %"my node" = type <{ i8, ptr }>
  // CHECK: $group = comdat any
  llvm.comdat @groups {
    llvm.comdat_selector @group any
  }
  // CHECK: @"say \22hi\22\0A" = private constant [3 x i8] c"\22\5C\00"
  llvm.mlir.global private constant @"say \"hi\"\n"("\"\\\00")
  // CHECK: @declared = external addrspace(1) global i32
  llvm.mlir.global external @declared() {addr_space = 1 : i32} : i32
  // CHECK: @unset = linkonce global i32 undef, comdat($group), align 16
  llvm.mlir.global linkonce @unset() comdat(@groups::@group) {alignment = 16 : i64} : i32
  // CHECK: @grid = global [2 x [2 x float]] {{\[}}[2 x float] [float 1.500000e+00, float 0x3FB99999A0000000], [2 x float] zeroinitializer]
  llvm.mlir.global @grid(dense<[[1.5, 0.1], [0.0, 0.0]]> : tensor<2x2xf32>) : !llvm.array<2 x array<2 x f32>>
  // CHECK: @huge = global [4000000000 x i8] zeroinitializer
  llvm.mlir.global @huge(dense<0> : tensor<4000000000xi8>) : !llvm.array<4000000000 x i8>
  // CHECK: @node = global %"my node" <{ i8 0, ptr getelementptr inbounds nuw (i8, ptr @grid, i64 8) }>
  llvm.mlir.global @node() : !llvm.struct<"my node", packed (i8, ptr)> {
    %0 = llvm.mlir.zero : !llvm.struct<"my node", packed (i8, ptr)>
    %1 = llvm.mlir.addressof @grid : !llvm.ptr
    %2 = llvm.getelementptr %1[2] : (!llvm.ptr) -> !llvm.ptr, f32
    %3 = llvm.insertvalue %2, %0[1] : !llvm.struct<"my node", packed (i8, ptr)>
    llvm.return %3 : !llvm.struct<"my node", packed (i8, ptr)>
  }
  // CHECK: @llvm.global_ctors = appending global {{.*}} { i32 5, ptr @start_, ptr null }]
  llvm.mlir.global_ctors ctors = [@start], priorities = [5 : i32], data = [#llvm.zero]
  // CHECK: @table = alias i8, ptr @grid
  llvm.mlir.alias external @table : i8 {
    %0 = llvm.mlir.addressof @grid : !llvm.ptr
    llvm.return %0 : !llvm.ptr
  }

  // A declaration gives way to a definition with the same link name.
  // CHECK-NOT: declare void @start_
  // CHECK: define void @start_() #0 {
  // CHECK-NEXT: call void @start_()
  llvm.func @start_()
  llvm.func @start() attributes {terrace.link_name = "start_", no_inline, passthrough = ["cold", ["key", "a\"b"]]} {
    llvm.call @start_() : () -> ()
    llvm.return
  }
  // CHECK: declare fastcc signext i8 @copy(ptr align 8 byval(i64))
  llvm.func fastcc @copy(!llvm.ptr {llvm.align = 8 : i64, llvm.byval = i64}) -> (i8 {llvm.signext})
  // CHECK: attributes #0 = { noinline cold "key"="a\22b" }
}
