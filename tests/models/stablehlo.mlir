// RUN: terrace run %s | FileCheck %s
// RUN: terrace run %s -O3 --backend=jit | FileCheck %s
// RUN: terrace opt %s --mlir-print-op-generic | terrace opt | terrace run - | FileCheck %s

func.func private @show(%t: tensor<4xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %pad : tensor<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @show_floats(%t: tensor<4xf32>) {
  %near = stablehlo.round_nearest_even %t : tensor<4xf32>
  %whole = stablehlo.convert %near : (tensor<4xf32>) -> tensor<4xi32>
  call @show(%whole) : (tensor<4xi32>) -> ()
  return
}

func.func @main() {
  %a = stablehlo.constant dense<[7, -2147483648, -7, 5]> : tensor<4xi32>
  %b = stablehlo.constant dense<[0, -1, 2, 32]> : tensor<4xi32>
  %zero = stablehlo.constant dense<0> : tensor<i32>
  // CHECK: ( -1, -2147483648, -3, 0 )
  %quotient = stablehlo.divide %a, %b : tensor<4xi32>
  call @show(%quotient) : (tensor<4xi32>) -> ()
  // CHECK-NEXT: ( 7, 0, -1, 5 )
  %rest = stablehlo.remainder %a, %b : tensor<4xi32>
  call @show(%rest) : (tensor<4xi32>) -> ()
  // CHECK-NEXT: ( 7, -1, -2, 0 )
  %shifted = stablehlo.shift_right_arithmetic %a, %b : tensor<4xi32>
  call @show(%shifted) : (tensor<4xi32>) -> ()
  // CHECK-NEXT: ( 0, 255, 0, 200 )
  %wild = stablehlo.constant dense<[-3.0, 1.0e9, 0x7FC00000, 200.7]> : tensor<4xf32>
  %bytes = stablehlo.convert %wild : (tensor<4xf32>) -> tensor<4xui8>
  %words = stablehlo.convert %bytes : (tensor<4xui8>) -> tensor<4xi32>
  call @show(%words) : (tensor<4xi32>) -> ()

  // CHECK-NEXT: ( -1, 0, 2, 32 )
  %sorted = "stablehlo.sort"(%b) ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %less = stablehlo.compare LT, %x, %y : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<4xi32>) -> tensor<4xi32>
  call @show(%sorted) : (tensor<4xi32>) -> ()
  // CHECK-NEXT: ( 0, -1, 1, 33 )
  %totals = "stablehlo.reduce_window"(%b, %zero)
      <{window_dimensions = array<i64: 4>, padding = dense<[[3, 0]]> : tensor<1x2xi64>}> ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %sum = stablehlo.add %x, %y : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  call @show(%totals) : (tensor<4xi32>) -> ()
  // CHECK-NEXT: ( 7, 7, -7, 5 )
  %gathered = "stablehlo.gather"(%a, %b) <{slice_sizes = array<i64: 1>,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
    : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  call @show(%gathered) : (tensor<4xi32>) -> ()
  // CHECK-NEXT: ( 7, -1, -5, 32 )
  %scattered = "stablehlo.scatter"(%b, %b, %a) <{scatter_dimension_numbers =
      #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%x: tensor<i32>, %y: tensor<i32>):
    %sum = stablehlo.add %x, %y : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  call @show(%scattered) : (tensor<4xi32>) -> ()
  // CHECK-NEXT: ( 0, -8, 16, 256 )
  %loop:2 = stablehlo.while(%i = %zero, %x = %b) : tensor<i32>, tensor<4xi32> cond {
    %three = stablehlo.constant dense<3> : tensor<i32>
    %less = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %twice = stablehlo.add %x, %x : tensor<4xi32>
    stablehlo.return %next, %twice : tensor<i32>, tensor<4xi32>
  }
  call @show(%loop#1) : (tensor<4xi32>) -> ()

  %ramp = stablehlo.iota dim = 0 : tensor<4xf32>
  // CHECK-NEXT: ( 0, 2, 0, -2 )
  %signal = stablehlo.convert %ramp : (tensor<4xf32>) -> tensor<4xcomplex<f32>>
  %spectrum = stablehlo.fft %signal, type = FFT, length = [4] : (tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>>
  %imaginary = stablehlo.imag %spectrum : (tensor<4xcomplex<f32>>) -> tensor<4xf32>
  call @show_floats(%imaginary) : (tensor<4xf32>) -> ()
  // CHECK-NEXT: ( 1, 12, 23, 30 )
  %image = stablehlo.reshape %ramp : (tensor<4xf32>) -> tensor<1x4x1xf32>
  %filter = stablehlo.constant dense<[[[1.0, 10.0]]]> : tensor<1x1x2xf32>
  %convolved = stablehlo.convolution(%image, %filter) dim_numbers = [b, 0, f]x[o, i, 0]->[f, b, 0],
    window = {pad = [[0, 1]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
    : (tensor<1x4x1xf32>, tensor<1x1x2xf32>) -> tensor<1x1x4xf32>
  %flat = stablehlo.reshape %convolved : (tensor<1x1x4xf32>) -> tensor<4xf32>
  call @show_floats(%flat) : (tensor<4xf32>) -> ()

  // JAX no longer writes these three. The results are scaled by 1000.
  %points = stablehlo.constant dense<[-0.5, 0.1, 0.5, 0.999]> : tensor<4xf32>
  %scale = stablehlo.constant dense<1000.0> : tensor<4xf32>
  // CHECK-NEXT: ( 1266, 2253, 572, 1 )
  %lgamma = chlo.lgamma %points : tensor<4xf32> -> tensor<4xf32>
  %0 = stablehlo.multiply %lgamma, %scale : tensor<4xf32>
  call @show_floats(%0) : (tensor<4xf32>) -> ()
  // CHECK-NEXT: ( 36, -10424, -1964, -579 )
  %digamma = chlo.digamma %points : tensor<4xf32> -> tensor<4xf32>
  %1 = stablehlo.multiply %digamma, %scale : tensor<4xf32>
  call @show_floats(%1) : (tensor<4xf32>) -> ()
  // CHECK-NEXT: ( -477, 89, 477, 2327 )
  %inverse = chlo.erf_inv %points : tensor<4xf32> -> tensor<4xf32>
  %2 = stablehlo.multiply %inverse, %scale : tensor<4xf32>
  call @show_floats(%2) : (tensor<4xf32>) -> ()
  return
}
