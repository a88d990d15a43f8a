// RUN: terrace run %s | FileCheck %s
// RUN: mlir-opt %s | terrace run | FileCheck %s
// RUN: mlir-opt %s -convert-linalg-to-loops -lower-affine -convert-loop-to-std | terrace run --edition=10 | FileCheck %s
// RUN: mlir-opt %s -convert-linalg-to-loops -convert-std-to-llvm | terrace upgrade | terrace run --edition=22 | FileCheck %s

#outer = {
  args_in = 2,
  args_out = 1,
  iterator_types = ["reduction"],
  indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> (0)>]
}
#both = {args_in = 1, args_out = 2, iterator_types = ["parallel"], fun = @sum_and_square, indexing_maps = [(i) -> (i), (i) -> (i), (i) -> (i)]}

func @print_memref_f32(memref<*xf32>)

func @sum_and_square(%x: f64, %sum: f64, %square: f64) -> (f64, f64) {
  %0 = addf %x, %sum : f64
  %1 = mulf %x, %x : f64
  return %0, %1 : f64, f64
}

func @products() {
  %c0 = constant 0 : index
  %c1 = constant 1 : index
  %c3 = constant 3 : index
  %one = constant 1 : i16
  %two = constant 2 : i16
  %a = alloc(%c3) : memref<2x?xi16>
  %b = alloc() : memref<3x5xi16>
  %c = alloc() : memref<2x5xi16>
  linalg.fill(%a, %two) : memref<2x?xi16>, i16
  linalg.fill(%b, %two) : memref<3x5xi16>, i16
  linalg.fill(%c, %one) : memref<2x5xi16>, i16
  linalg.matmul(%a, %b, %c) : memref<2x?xi16>, memref<3x5xi16>, memref<2x5xi16>
  %x = load %c[%c1, %c3] : memref<2x5xi16>
  // CHECK: 13
  vector.print %x : i16

  %v = alloc() : memref<5xi16>
  %w = alloc() : memref<2xi16>
  %s = alloc() : memref<i16>
  linalg.fill(%v, %one) : memref<5xi16>, i16
  linalg.fill(%w, %one) : memref<2xi16>, i16
  linalg.fill(%s, %two) : memref<i16>, i16
  linalg.matvec(%c, %v, %w) : memref<2x5xi16>, memref<5xi16>, memref<2xi16>
  linalg.dot(%w, %w, %s) : memref<2xi16>, memref<2xi16>, memref<i16>
  %y = load %s[] : memref<i16>
  // CHECK-NEXT: 8714
  vector.print %y : i16
  return
}

func @vectors() {
  %c0 = constant 0 : index
  %u = constant dense<[1.0, 2.0]> : vector<2xf64>
  %v = constant dense<[1.0, 10.0, 100.0]> : vector<3xf64>
  %half = constant 0.5 : f64
  %start = vector.broadcast %half : f64 to vector<2x3xf64>
  %a = alloc() : memref<4xvector<2xf64>>
  %b = alloc() : memref<4xvector<3xf64>>
  %c = alloc() : memref<1xvector<2x3xf64>>
  linalg.fill(%a, %u) : memref<4xvector<2xf64>>, vector<2xf64>
  linalg.fill(%b, %v) : memref<4xvector<3xf64>>, vector<3xf64>
  linalg.fill(%c, %start) : memref<1xvector<2x3xf64>>, vector<2x3xf64>
  linalg.generic #outer %a, %b, %c {
  ^bb0(%x: vector<2xf64>, %y: vector<3xf64>, %z: vector<2x3xf64>):
    %sum = vector.outerproduct %x, %y, %z : vector<2xf64>, vector<3xf64>
    linalg.yield %sum : vector<2x3xf64>
  } : memref<4xvector<2xf64>>, memref<4xvector<3xf64>>, memref<1xvector<2x3xf64>>
  %r = load %c[%c0] : memref<1xvector<2x3xf64>>
  %twice = addf %r, %r : vector<2x3xf64>
  // CHECK-NEXT: ( ( 9, 81, 801 ), ( 17, 161, 1601 ) )
  vector.print %twice : vector<2x3xf64>
  %i = constant 2 : i32
  %row = vector.extract %twice[1] : vector<2x3xf64>
  %last = vector.extractelement %row[%i : i32] : vector<3xf64>
  %all = splat %last : vector<2xf64>
  %mixed = vector.shuffle %all, %v [0, 3] : vector<2xf64>, vector<3xf64>
  // CHECK-NEXT: ( 1601, 10 )
  vector.print %mixed : vector<2xf64>
  return
}

func @function_as_body() {
  %c1 = constant 1 : index
  %three = constant 3.0 : f64
  %a = alloc() : memref<2xf64>
  %b = alloc() : memref<2xf64>
  %c = alloc() : memref<2xf64>
  linalg.fill(%a, %three) : memref<2xf64>, f64
  linalg.copy(%a, %b) : memref<2xf64>, memref<2xf64>
  linalg.generic #both %a, %b, %c : memref<2xf64>, memref<2xf64>, memref<2xf64>
  %x = load %b[%c1] : memref<2xf64>
  %y = load %c[%c1] : memref<2xf64>
  %less = cmpf "olt", %x, %y : f64
  loop.if %less {
    %f = constant @sum_and_square : (f64, f64, f64) -> (f64, f64)
    %r:2 = call_indirect %f(%x, %y, %y) : (f64, f64, f64) -> (f64, f64)
    // CHECK-NEXT: 15
    vector.print %r#0 : f64
  }
  return
}

// out[x] = in[2x] + in[2x + 3], where in[x] = x.
func @convolution() {
  %zero = constant 0.0 : f32
  %one = constant 1.0 : f32
  %filter = alloc() : memref<2x1x1xf32>
  %in = alloc() : memref<1x8x1xf32>
  %out = alloc() : memref<1x3x1xf32>
  affine.for %x = 0 to 8 {
    %n = index_cast %x : index to i32
    %f = sitofp %n : i32 to f32
    affine.store %f, %in[0, %x, 0] : memref<1x8x1xf32>
  }
  linalg.fill(%filter, %one) : memref<2x1x1xf32>, f32
  linalg.fill(%out, %zero) : memref<1x3x1xf32>, f32
  linalg.conv(%filter, %in, %out) {strides = [2], dilations = [3]} : memref<2x1x1xf32>, memref<1x8x1xf32>, memref<1x3x1xf32>
  %any = memref_cast %out : memref<1x3x1xf32> to memref<*xf32>
  // CHECK-NEXT: sizes = [1, 3, 1] strides = [3, 1, 1]
  // CHECK-NEXT: [3],
  // CHECK-NEXT: [7],
  // CHECK-NEXT: [11]
  call @print_memref_f32(%any) : (memref<*xf32>) -> ()
  return
}

func @main() {
  call @products() : () -> ()
  call @vectors() : () -> ()
  call @function_as_body() : () -> ()
  call @convolution() : () -> ()
  return
}
