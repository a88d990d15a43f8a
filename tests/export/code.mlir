// RUN: terrace translate --mlir-to-llvmir %s | FileCheck %s

llvm.func @use(...)

// CHECK-LABEL: define i32 @two_edges_to_one_block(i1 %0, i32 %1) {
// CHECK-NEXT: br i1 %0, label %3, label %5
// CHECK: %4 = phi i32 [ %6, %5 ], [ %1, %2 ]
// CHECK: 5:
// CHECK-NEXT: %6 = phi i32 [ 7, %2 ]
// CHECK-NEXT: br label %3
llvm.func @two_edges_to_one_block(%c: i1, %a: i32) -> i32 {
  %seven = llvm.mlir.constant(7 : index) : i32
  llvm.cond_br %c, ^done(%a : i32), ^done(%seven : i32)
^done(%r: i32):
  llvm.return %r : i32
}

// CHECK-LABEL: @instructions
llvm.func @instructions(%p: !llvm.ptr, %n: i32, %v: vector<2xf32>, %m: vector<2xi1>) {
  // CHECK-NEXT: add nuw nsw i32 %1, %1
  %0 = llvm.add %n, %n overflow<nsw, nuw> : i32
  // CHECK-NEXT: fmul nnan contract <2 x float> %2, %2
  %1 = llvm.fmul %v, %v {fastmathFlags = #llvm.fastmath<contract, nnan>} : vector<2xf32>
  // CHECK-NEXT: shufflevector <2 x float> %2, <2 x float> %6, <2 x i32> <i32 3, i32 poison>
  %2 = llvm.shufflevector %v, %1 [3, -1] : vector<2xf32>
  // CHECK-NEXT: store atomic volatile i32 %1, ptr %0 syncscope("agent") release, align 4
  llvm.store volatile %n, %p atomic syncscope("agent") release {alignment = 4 : i64} : i32, !llvm.ptr
  // CHECK-NEXT: cmpxchg weak ptr %0, i32 %1, i32 %5 acq_rel monotonic
  %3 = llvm.cmpxchg weak %p, %n, %0 acq_rel monotonic : !llvm.ptr, i32
  // CHECK-NEXT: call void @llvm.memcpy.p0.p0.i32(ptr %0, ptr %0, i32 %1, i1 false)
  "llvm.intr.memcpy"(%p, %p, %n) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  // CHECK-NEXT: call <2 x float> @llvm.masked.load.v2f32.p0(ptr align 4 %0, <2 x i1> %3, <2 x float> poison)
  %4 = llvm.intr.masked.load %p, %m {alignment = 4 : i32} : (!llvm.ptr, vector<2xi1>) -> vector<2xf32>
  // CHECK-NEXT: call void asm sideeffect "nop", "r"(i32 %1)
  llvm.inline_asm has_side_effects "nop", "r" %n : (i32) -> ()
  llvm.return
}

// CHECK-LABEL: @constants_fold
// CHECK-NEXT: @use(<2 x i32> <i32 1, i32 4>, i64 8589934593, i64 poison, double 0x41FFFFFFFFF00000)
llvm.func @constants_fold() {
  %v = llvm.mlir.constant(dense<[1, 2]> : vector<2xi32>) : vector<2xi32>
  %zero = llvm.mlir.zero : i64
  %0 = llvm.mul %v, %v : vector<2xi32>
  %1 = llvm.bitcast %v : vector<2xi32> to i64
  %2 = llvm.udiv %1, %zero : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %3 = llvm.sub %1, %two : i64
  %4 = llvm.uitofp %3 : i64 to f64
  llvm.call @use(%0, %1, %2, %4) vararg(!llvm.func<void (...)>) : (vector<2xi32>, i64, i64, f64) -> ()
  llvm.return
}

// With no data layout, a size is folded only if it does not depend on one. The second is 16 on x86-64, not 12.
// CHECK-LABEL: @sizes
// CHECK-NEXT: @use(i64 8, i64 ptrtoint (ptr getelementptr ({ i32, i64 }, ptr null, i32 1) to i64))
llvm.func @sizes() {
  %null = llvm.mlir.zero : !llvm.ptr
  %0 = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %1 = llvm.ptrtoint %0 : !llvm.ptr to i64
  %2 = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i32, i64)>
  %3 = llvm.ptrtoint %2 : !llvm.ptr to i64
  llvm.call @use(%1, %3) vararg(!llvm.func<void (...)>) : (i64, i64) -> ()
  llvm.return
}

// CHECK-LABEL: @unwinding() personality ptr @use {
// CHECK-NEXT: invoke void @unwinding()
// CHECK-NEXT: to label %1 unwind label %2
// CHECK: indirectbr ptr blockaddress(@unwinding, %1), [label %1]
// CHECK: %3 = landingpad i32 cleanup
// CHECK-NEXT: resume i32 %3
llvm.func @unwinding() attributes {personality = @use} {
  llvm.invoke @unwinding() to ^again unwind ^failed : () -> ()
^again:
  llvm.blocktag <id = 9>
  %here = llvm.blockaddress <function = @unwinding, tag = <id = 9>> : !llvm.ptr
  llvm.indirectbr %here : !llvm.ptr, [^again]
^failed:
  %e = llvm.landingpad cleanup : i32
  llvm.resume %e : i32
}

// CHECK: declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
