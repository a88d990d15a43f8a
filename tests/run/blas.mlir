// REQUIRES: clang-22, openblas
// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run --blas %s | FileCheck %s --match-full-lines
// RUN: terrace run --blas -O2 %s | FileCheck %s --match-full-lines

// A CBLAS that only says what is called shows where the strides allow it.
// RUN: terrace run --blas %s %S/Inputs/tracing-blas.c | grep cblas | FileCheck %s --check-prefix=CALLS --implicit-check-not=cblas

!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
!line = memref<?xf32, strided<[?], offset: ?>>

memref.global @numbers : memref<4x4xf32> = dense<[[1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0], [9.0, 1.0, 2.0, 3.0], [4.0, 5.0, 6.0, 7.0]]>

func.func @matrix(%of: memref<4x4xf32>, %offset: index, %down: index, %across: index) -> !any {
  %c2 = arith.constant 2 : index
  %view = memref.reinterpret_cast %of to offset: [%offset], sizes: [%c2, %c2], strides: [%down, %across] : memref<4x4xf32> to !any
  return %view : !any
}

func.func @line(%of: memref<4x4xf32>, %offset: index, %step: index) -> !line {
  %c2 = arith.constant 2 : index
  %view = memref.reinterpret_cast %of to offset: [%offset], sizes: [%c2], strides: [%step] : memref<4x4xf32> to !line
  return %view : !line
}

func.func @show_and_reset(%out: memref<4x4xf32>) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %corner = vector.load %out[%c0, %c0] : memref<4x4xf32>, vector<2x2xf32>
  vector.print %corner : vector<2x2xf32>
  linalg.fill ins(%one : f32) outs(%out : memref<4x4xf32>)
  return
}

func.func @multiply(%a: !any, %b: !any, %c: !any) {
  linalg.matmul ins(%a, %b : !any, !any) outs(%c : !any)
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %one = arith.constant 1.0 : f32
  %in = memref.get_global @numbers : memref<4x4xf32>
  %out = memref.alloca() : memref<4x4xf32>
  linalg.fill ins(%one : f32) outs(%out : memref<4x4xf32>)
  %a = call @matrix(%in, %c0, %c4, %c1) : (memref<4x4xf32>, index, index, index) -> !any
  %b = call @matrix(%in, %c2, %c1, %c4) : (memref<4x4xf32>, index, index, index) -> !any
  %sparse = call @matrix(%in, %c0, %c8, %c2) : (memref<4x4xf32>, index, index, index) -> !any
  %c = call @matrix(%out, %c0, %c4, %c1) : (memref<4x4xf32>, index, index, index) -> !any
  %transposed = call @matrix(%out, %c0, %c1, %c4) : (memref<4x4xf32>, index, index, index) -> !any
  %x = call @line(%in, %c1, %c4) : (memref<4x4xf32>, index, index) -> !line
  %y = call @line(%out, %c0, %c4) : (memref<4x4xf32>, index, index) -> !line

  // CHECK: ( ( 12, 24 ), ( 40, 84 ) )
  // CALLS: cblas_sgemm
  call @multiply(%a, %b, %c) : (!any, !any, !any) -> ()
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()

  // CHECK-NEXT: ( ( 12, 40 ), ( 24, 84 ) )
  // CALLS: cblas_sgemm
  call @multiply(%a, %b, %transposed) : (!any, !any, !any) -> ()
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()

  // Neither stride is 1.
  // CHECK-NEXT: ( ( 17, 21 ), ( 20, 31 ) )
  call @multiply(%sparse, %a, %c) : (!any, !any, !any) -> ()
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()

  // CHECK-NEXT: ( ( 15, 1 ), ( 47, 1 ) )
  // CALLS: cblas_sgemv
  linalg.matvec ins(%a, %x : !any, !line) outs(%y : !line)
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()

  // CHECK-NEXT: ( ( 33, 1 ), ( 41, 1 ) )
  // CALLS: cblas_sgemv
  linalg.vecmat ins(%x, %a : !line, !any) outs(%y : !line)
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()

  // CHECK-NEXT: ( ( 1, 41 ), ( 1, 1 ) )
  // CALLS: cblas_sdot
  %cell = memref.subview %out[0, 1] [1, 1] [1, 1] : memref<4x4xf32> to memref<f32, strided<[], offset: 1>>
  linalg.dot ins(%x, %x : !line, !line) outs(%cell : memref<f32, strided<[], offset: 1>>)
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()

  // CHECK-NEXT: ( ( 1, 3 ), ( 9, 2 ) )
  // CALLS-COUNT-2: cblas_scopy
  linalg.copy ins(%sparse : !any) outs(%c : !any)
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()

  // The output is an input too, so the order of the loops shows.
  // CHECK-NEXT: ( ( 7, 105 ), ( 7, 105 ) )
  call @multiply(%c, %a, %c) : (!any, !any, !any) -> ()
  call @show_and_reset(%out) : (memref<4x4xf32>) -> ()
  return
}
