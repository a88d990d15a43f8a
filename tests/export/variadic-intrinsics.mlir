// RUN: terrace translate --mlir-to-llvmir %s | FileCheck %s

// CHECK: call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0, ptr %0)
// CHECK: call void (i64, i32, ...) @llvm.experimental.stackmap(i64 1, i32 0)
// CHECK: call void (...) @llvm.fake.use(ptr %0)
// CHECK: declare void @llvm.experimental.stackmap(i64, i32, ...)
// CHECK: declare void @llvm.fake.use(...)
llvm.func @f(%p: !llvm.ptr) {
  %id = llvm.mlir.constant(1 : i64) : i64
  %bytes = llvm.mlir.constant(0 : i32) : i32
  llvm.call_intrinsic "llvm.experimental.stackmap"(%id, %bytes, %p) : (i64, i32, !llvm.ptr) -> ()
  llvm.call_intrinsic "llvm.experimental.stackmap"(%id, %bytes) : (i64, i32) -> ()
  llvm.call_intrinsic "llvm.fake.use"(%p) : (!llvm.ptr) -> ()
  llvm.return
}
