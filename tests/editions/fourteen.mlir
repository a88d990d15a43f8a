// RUN: terrace run %s | FileCheck %s
// RUN: mlir-opt %s | terrace run --edition=14 | FileCheck %s
// RUN: mlir-opt %s --mlir-print-op-generic | terrace run --edition=14 | FileCheck %s

!pair = type !llvm.struct<"pair", (ptr<struct<"pair">>, f32)>

func private @print_memref_f32(memref<*xf32>)

func @larger(%a: f32, %b: f32) -> f32 {
  %less = arith.cmpf olt, %a, %b : f32
  cond_br %less, ^done(%b : f32), ^other
^other:
  %same = select %less, %b, %a : f32
  br ^done(%same : f32)
^done(%x: f32):
  return %x : f32
}

func @main() {
  %two = arith.constant 2.0 : f32
  %five = arith.constant -5.0 : f32
  %size = math.abs %five : f32
  %f = constant @larger : (f32, f32) -> f32
  %x = call_indirect %f(%two, %size) : (f32, f32) -> f32
  %v = splat %x : vector<4xf32>
  %sum = vector.reduction "add", %v : vector<4xf32> into f32
  // CHECK: 20
  vector.print %sum : f32

  %one = llvm.mlir.constant(1 : i32) : i32
  %zero = llvm.mlir.constant(0 : i32) : i32
  %p = llvm.alloca %one x !pair : (i32) -> !llvm.ptr<!pair>
  %field = llvm.getelementptr %p[%zero, 1] : (!llvm.ptr<!pair>, i32) -> !llvm.ptr<f32>
  llvm.store %two, %field : !llvm.ptr<f32>
  %whole = llvm.load %p : !llvm.ptr<!pair>
  %y = llvm.extractvalue %whole[1 : i32] : !pair
  // CHECK-NEXT: 2
  vector.print %y : f32

  %m = memref.alloc() : memref<6xf32>
  linalg.fill(%two, %m) : f32, memref<6xf32>
  %grid = memref.expand_shape %m [[0, 1]] : memref<6xf32> into memref<2x3xf32>
  %row = memref.subview %grid[1, 0] [1, 3] [1, 1] : memref<2x3xf32> to memref<3xf32, offset: 3, strides: [1]>
  %other = memref.alloc() : memref<3xf32>
  linalg.fill(%x, %other) : f32, memref<3xf32>
  linalg.copy(%other, %row) : memref<3xf32>, memref<3xf32, affine_map<(d0) -> (d0 + 3)>>
  %any = memref.cast %m : memref<6xf32> to memref<*xf32>
  // CHECK: [2, 2, 2, 5, 5, 5]
  call @print_memref_f32(%any) : (memref<*xf32>) -> ()
  return
}
