// What the random programs of crates/terrace/tests/kernels do not cover. Each line is what -O0 prints.
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run %s -O3 --backend=jit --tune=avx2 | FileCheck %s
// RUN: terrace run %s -O3 --threads=2 | FileCheck %s

!part = memref<?x?xf32, strided<[?, 1], offset: ?>>
#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>

// Small whole numbers, whose sums are exact in any order.
func.func @numbers() -> memref<100x100xf32> {
  %m = memref.alloc() : memref<100x100xf32>
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel", "parallel"]} outs(%m : memref<100x100xf32>) {
  ^bb0(%old: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %three = arith.constant 3 : index
    %eleven = arith.constant 11 : index
    %product = arith.muli %i, %j : index
    %sum = arith.addi %product, %i : index
    %mixed = arith.remui %sum, %eleven : index
    %digit = arith.remui %mixed, %three : index
    %integer = arith.index_cast %digit : index to i32
    %new = arith.sitofp %integer : i32 to f32
    linalg.yield %new : f32
  }
  return %m : memref<100x100xf32>
}

func.func @print_hash(%m: memref<100x100xf32>) {
  %hash = memref.alloca() : memref<i32>
  %zero = arith.constant 0 : i32
  memref.store %zero, %hash[] : memref<i32>
  linalg.reduce ins(%m : memref<100x100xf32>) outs(%hash : memref<i32>) dimensions = [0, 1] (%x: f32, %old: i32) {
    %factor = arith.constant 1000003 : i32
    %shift = arith.constant 13 : i32
    %bits = arith.bitcast %x : f32 to i32
    %high = arith.shrui %old, %shift : i32
    %mixed = arith.xori %high, %bits : i32
    %scaled = arith.muli %old, %factor : i32
    %new = arith.addi %scaled, %mixed : i32
    linalg.yield %new : i32
  }
  %result = memref.load %hash[] : memref<i32>
  vector.print %result : i32
  return
}

func.func @part(%m: memref<100x100xf32>, %row: index, %column: index, %rows: index, %columns: index) -> !part {
  %part = memref.subview %m[%row, %column] [%rows, %columns] [1, 1]
    : memref<100x100xf32> to memref<?x?xf32, strided<[100, 1], offset: ?>>
  %any = memref.cast %part : memref<?x?xf32, strided<[100, 1], offset: ?>> to !part
  return %any : !part
}

// A step of a blocked factorisation: the blocks of one matrix interleave, and overlap once `%start` is below 40.
func.func @update(%start: index) {
  %zero = arith.constant 0 : index
  %forty = arith.constant 40 : index
  %sixty = arith.constant 60 : index
  %m = call @numbers() : () -> memref<100x100xf32>
  %left = call @part(%m, %forty, %zero, %sixty, %forty) : (memref<100x100xf32>, index, index, index, index) -> !part
  %top = call @part(%m, %zero, %forty, %forty, %sixty) : (memref<100x100xf32>, index, index, index, index) -> !part
  %rest = call @part(%m, %forty, %start, %sixty, %sixty) : (memref<100x100xf32>, index, index, index, index) -> !part
  linalg.matmul ins(%left, %top : !part, !part) outs(%rest : !part)
  call @print_hash(%m) : (memref<100x100xf32>) -> ()
  return
}

// In place if `%shift` is 0. Otherwise each element takes up the one before.
func.func @double(%shift: index) {
  %zero = arith.constant 0 : index
  %size = arith.constant 90 : index
  %m = call @numbers() : () -> memref<100x100xf32>
  %from = call @part(%m, %zero, %zero, %size, %size) : (memref<100x100xf32>, index, index, index, index) -> !part
  %to = call @part(%m, %zero, %shift, %size, %size) : (memref<100x100xf32>, index, index, index, index) -> !part
  linalg.add ins(%from, %from : !part, !part) outs(%to : !part)
  call @print_hash(%m) : (memref<100x100xf32>) -> ()
  return
}

// Two outputs: a sum and a maximum along rows, and the greatest element of each column with its place.
func.func @pairs() {
  %m = call @numbers() : () -> memref<100x100xf32>
  %first = memref.subview %m[0, 0] [1, 100] [1, 1] : memref<100x100xf32> to memref<100xf32, strided<[1]>>
  %second = memref.subview %m[1, 0] [1, 100] [1, 1] : memref<100x100xf32> to memref<100xf32, strided<[1], offset: 100>>
  %n = call @numbers() : () -> memref<100x100xf32>
  linalg.generic {indexing_maps = [#same, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%n : memref<100x100xf32>) outs(%first, %second : memref<100xf32, strided<[1]>>, memref<100xf32, strided<[1], offset: 100>>) {
  ^bb0(%x: f32, %sum: f32, %most: f32):
    %new_sum = arith.addf %sum, %x : f32
    %new_most = arith.maxnumf %most, %x : f32
    linalg.yield %new_sum, %new_most : f32, f32
  }
  call @print_hash(%m) : (memref<100x100xf32>) -> ()
  linalg.generic {indexing_maps = [#same, #column, #column], iterator_types = ["reduction", "parallel"]}
      ins(%n : memref<100x100xf32>) outs(%second, %first : memref<100xf32, strided<[1], offset: 100>>, memref<100xf32, strided<[1]>>) {
  ^bb0(%x: f32, %most: f32, %place: f32):
    %i = linalg.index 0 : index
    %integer = arith.index_cast %i : index to i32
    %here = arith.sitofp %integer : i32 to f32
    %is_more = arith.cmpf oge, %x, %most : f32
    %new_most = arith.select %is_more, %x, %most : f32
    %new_place = arith.select %is_more, %here, %place : f32
    linalg.yield %new_most, %new_place : f32, f32
  }
  call @print_hash(%m) : (memref<100x100xf32>) -> ()
  return
}

// 16-bit floats, zero points, and a convolution with strides and dilations.
func.func @others() {
  %m = call @numbers() : () -> memref<100x100xf32>
  %half = memref.alloc() : memref<100x100xf16>
  %square = memref.alloc() : memref<100x100xf16>
  linalg.copy ins(%m : memref<100x100xf32>) outs(%half : memref<100x100xf16>)
  linalg.copy ins(%half : memref<100x100xf16>) outs(%square : memref<100x100xf16>)
  linalg.matmul ins(%half, %half : memref<100x100xf16>, memref<100x100xf16>) outs(%square : memref<100x100xf16>)
  linalg.copy ins(%square : memref<100x100xf16>) outs(%m : memref<100x100xf32>)
  call @print_hash(%m) : (memref<100x100xf32>) -> ()

  %bytes = memref.alloc() : memref<100x100xi8>
  %words = memref.alloc() : memref<100x100xi32>
  %three = arith.constant 3 : i32
  %five = arith.constant -5 : i32
  linalg.copy ins(%half : memref<100x100xf16>) outs(%bytes : memref<100x100xi8>)
  linalg.fill ins(%three : i32) outs(%words : memref<100x100xi32>)
  linalg.quantized_matmul ins(%bytes, %bytes, %three, %five : memref<100x100xi8>, memref<100x100xi8>, i32, i32)
    outs(%words : memref<100x100xi32>)
  linalg.copy ins(%words : memref<100x100xi32>) outs(%m : memref<100x100xf32>)
  call @print_hash(%m) : (memref<100x100xf32>) -> ()

  %n = call @numbers() : () -> memref<100x100xf32>
  %image = memref.reinterpret_cast %n to offset: [0], sizes: [1, 2, 50, 100], strides: [10000, 5000, 100, 1]
    : memref<100x100xf32> to memref<1x2x50x100xf32>
  %filter = memref.reinterpret_cast %n to offset: [0], sizes: [7, 2, 3, 3], strides: [18, 9, 3, 1]
    : memref<100x100xf32> to memref<7x2x3x3xf32>
  %features = memref.reinterpret_cast %m to offset: [0], sizes: [1, 7, 23, 47], strides: [7567, 1081, 47, 1]
    : memref<100x100xf32> to memref<1x7x23x47xf32>
  linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>, dilations = dense<[2, 3]> : tensor<2xi64>}
    ins(%image, %filter : memref<1x2x50x100xf32>, memref<7x2x3x3xf32>) outs(%features : memref<1x7x23x47xf32>)
  call @print_hash(%m) : (memref<100x100xf32>) -> ()
  return
}

// More rows and terms than a block has, between a fill and an activation that must each run once.
func.func @blocks() {
  %m = call @numbers() : () -> memref<100x100xf32>
  %n = call @numbers() : () -> memref<100x100xf32>
  %left = memref.reinterpret_cast %n to offset: [0], sizes: [1100, 511], strides: [8, 1]
    : memref<100x100xf32> to memref<1100x511xf32, strided<[8, 1]>>
  %right = memref.reinterpret_cast %n to offset: [0], sizes: [511, 9], strides: [9, 1] : memref<100x100xf32> to memref<511x9xf32>
  %out = memref.reinterpret_cast %m to offset: [0], sizes: [1100, 9], strides: [9, 1] : memref<100x100xf32> to memref<1100x9xf32>
  %start = arith.constant -200.0 : f32
  linalg.fill ins(%start : f32) outs(%out : memref<1100x9xf32>)
  linalg.matmul ins(%left, %right : memref<1100x511xf32, strided<[8, 1]>>, memref<511x9xf32>) outs(%out : memref<1100x9xf32>)
  linalg.abs ins(%out : memref<1100x9xf32>) outs(%out : memref<1100x9xf32>)
  call @print_hash(%m) : (memref<100x100xf32>) -> ()
  return
}

// A sum of negative zeros is one.
func.func @negative_zero() {
  %zero = arith.constant -0.0 : f32
  %terms = memref.alloc() : memref<1000xf32>
  %total = memref.alloca() : memref<f32>
  linalg.fill ins(%zero : f32) outs(%terms : memref<1000xf32>)
  memref.store %zero, %total[] : memref<f32>
  linalg.reduce { arith.addf } ins(%terms : memref<1000xf32>) outs(%total : memref<f32>) dimensions = [0]
  %sum = memref.load %total[] : memref<f32>
  vector.print %sum : f32
  return
}

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %overlapping = arith.constant 39 : index
  %apart = arith.constant 40 : index
  call @update(%apart) : (index) -> ()
  call @update(%overlapping) : (index) -> ()
  call @double(%zero) : (index) -> ()
  call @double(%one) : (index) -> ()
  call @pairs() : () -> ()
  call @others() : () -> ()
  call @blocks() : () -> ()
  call @negative_zero() : () -> ()
  return
}

// CHECK: 989306439
// CHECK-NEXT: -1212939157
// CHECK-NEXT: -464943394
// CHECK-NEXT: 297099799
// CHECK-NEXT: 722550591
// CHECK-NEXT: 1189825407
// CHECK-NEXT: -689473014
// CHECK-NEXT: -468702178
// CHECK-NEXT: -172855957
// CHECK-NEXT: 1626938762
// CHECK-NEXT: -0
