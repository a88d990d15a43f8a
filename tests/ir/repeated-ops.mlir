// RUN: mlir-opt %s | FileCheck %s --match-full-lines

// The printer reuses the text of an op for others like it. These are alike but for one thing.

func.func private @g()

func.func @f(%a: i32, %b: i32, %c: i64, %d: i64, %x: f32, %y: f64, %m: memref<4x4xf32>, %i: index, %j: index) {
  // CHECK: %0 = arith.addi %arg0, %arg0 : i32
  // CHECK-NEXT: %1 = arith.addi %arg0, %arg1 : i32
  // CHECK-NEXT: %2 = arith.addi %arg1, %arg0 : i32
  // CHECK-NEXT: %3 = arith.addi %arg1, %arg1 : i32
  %0 = arith.addi %a, %a : i32
  %1 = arith.addi %a, %b : i32
  %2 = arith.addi %b, %a : i32
  %3 = arith.addi %b, %b : i32

  // CHECK-NEXT: %4 = arith.addi %arg2, %arg3 : i64
  // CHECK-NEXT: %5 = arith.addi %arg2, %arg3 overflow<nsw> : i64
  // CHECK-NEXT: %6 = arith.addi %arg2, %arg3 {mark} : i64
  %4 = arith.addi %c, %d : i64
  %5 = arith.addi %c, %d overflow<nsw> : i64
  %6 = arith.addi %c, %d {mark} : i64

  // CHECK-NEXT: %{{.*}} = arith.fptosi %arg4 : f32 to i32
  // CHECK-NEXT: %{{.*}} = arith.fptosi %arg5 : f64 to i32
  // CHECK-NEXT: %{{.*}} = arith.fptosi %arg5 : f64 to i64
  %7 = arith.fptosi %x : f32 to i32
  %8 = arith.fptosi %y : f64 to i32
  %9 = arith.fptosi %y : f64 to i64

  // CHECK-NEXT: %{{.*}} = affine.load %arg6[%arg7, %arg8] : memref<4x4xf32>
  // CHECK-NEXT: %{{.*}} = affine.load %arg6[%arg8, %arg7] : memref<4x4xf32>
  // CHECK-NEXT: %{{.*}} = affine.load %arg6[%arg8, %arg8] : memref<4x4xf32>
  %10 = affine.load %m[%i, %j] : memref<4x4xf32>
  %11 = affine.load %m[%j, %i] : memref<4x4xf32>
  %12 = affine.load %m[%j, %j] : memref<4x4xf32>

  // CHECK-NEXT: call @g() : () -> ()
  // CHECK-NEXT: scf.execute_region {
  // CHECK-NEXT: func.call @g() : () -> ()
  call @g() : () -> ()
  scf.execute_region {
    func.call @g() : () -> ()
    scf.yield
  }
  return
}
