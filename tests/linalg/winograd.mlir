// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run -O2 %s | FileCheck %s

// Each set of transforms must give what the direct convolution gives.

func.func @numbers() -> tensor<1x10x10x1xf32> {
  %min = arith.constant -1.0 : f64
  %max = arith.constant 1.0 : f64
  %seed = arith.constant 5 : i32
  %e = tensor.empty() : tensor<10x10xf32>
  %r = linalg.fill_rng_2d ins(%min, %max, %seed : f64, f64, i32) outs(%e : tensor<10x10xf32>) -> tensor<10x10xf32>
  %image = tensor.expand_shape %r [[0, 1], [2, 3]] output_shape [1, 10, 10, 1] : tensor<10x10xf32> into tensor<1x10x10x1xf32>
  return %image : tensor<1x10x10x1xf32>
}

func.func @print_if_small(%error: tensor<1x?x?x1xf32>) {
  %sizes = math.absf %error : tensor<1x?x?x1xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %worst = linalg.reduce { arith.maximumf } ins(%sizes : tensor<1x?x?x1xf32>) outs(%zero : tensor<f32>) dimensions = [0, 1, 2, 3]
  %size = tensor.extract %worst[] : tensor<f32>
  %limit = arith.constant 1.0e-3 : f32
  %is_small = arith.cmpf olt, %size, %limit : f32
  vector.print %is_small : i1
  return
}

// CHECK: f2x3_one_axis agrees: 1
func.func @f2x3_one_axis() {
  %image = func.call @numbers() : () -> tensor<1x10x10x1xf32>
  %x = tensor.extract_slice %image[0, 0, 0, 0] [1, 6, 3, 1] [1, 1, 1, 1] : tensor<1x10x10x1xf32> to tensor<1x6x3x1xf32>
  %g = tensor.extract_slice %image[0, 3, 2, 0] [1, 3, 1, 1] [1, 1, 1, 1] : tensor<1x10x10x1xf32> to tensor<1x3x1x1xf32>
  %start = arith.constant dense<1.0> : tensor<1x4x3x1xf32>
  %direct = linalg.conv_2d_nhwc_fhwc ins(%x, %g : tensor<1x6x3x1xf32>, tensor<1x3x1x1xf32>) outs(%start : tensor<1x4x3x1xf32>) -> tensor<1x4x3x1xf32>
  %e = tensor.empty() : tensor<4x1x1x1xf32>
  %u = linalg.winograd_filter_transform fmr(F_2_3) ins(%g : tensor<1x3x1x1xf32>) outs(%e : tensor<4x1x1x1xf32>) -> tensor<4x1x1x1xf32>
  %f = tensor.empty() : tensor<4x1x2x3x1x1xf32>
  %v = linalg.winograd_input_transform fmr(F_2_3) ins(%x : tensor<1x6x3x1xf32>) outs(%f : tensor<4x1x2x3x1x1xf32>) -> tensor<4x1x2x3x1x1xf32>
  %w = linalg.broadcast ins(%u : tensor<4x1x1x1xf32>) outs(%f : tensor<4x1x2x3x1x1xf32>) dimensions = [2, 3]
  %y = arith.mulf %v, %w : tensor<4x1x2x3x1x1xf32>
  %fast = linalg.winograd_output_transform fmr(F_2_3) ins(%y : tensor<4x1x2x3x1x1xf32>) outs(%start : tensor<1x4x3x1xf32>) -> tensor<1x4x3x1xf32>
  %error = arith.subf %fast, %direct : tensor<1x4x3x1xf32>
  %any = tensor.cast %error : tensor<1x4x3x1xf32> to tensor<1x?x?x1xf32>
  vector.print str "f2x3_one_axis agrees: "
  func.call @print_if_small(%any) : (tensor<1x?x?x1xf32>) -> ()
  return
}

// CHECK: f4x3 agrees: 1
func.func @f4x3() {
  %image = func.call @numbers() : () -> tensor<1x10x10x1xf32>
  %x = tensor.extract_slice %image[0, 0, 0, 0] [1, 10, 10, 1] [1, 1, 1, 1] : tensor<1x10x10x1xf32> to tensor<1x10x10x1xf32>
  %g = tensor.extract_slice %image[0, 3, 2, 0] [1, 3, 3, 1] [1, 1, 1, 1] : tensor<1x10x10x1xf32> to tensor<1x3x3x1xf32>
  %start = arith.constant dense<1.0> : tensor<1x8x8x1xf32>
  %direct = linalg.conv_2d_nhwc_fhwc ins(%x, %g : tensor<1x10x10x1xf32>, tensor<1x3x3x1xf32>) outs(%start : tensor<1x8x8x1xf32>) -> tensor<1x8x8x1xf32>
  %e = tensor.empty() : tensor<6x6x1x1xf32>
  %u = linalg.winograd_filter_transform fmr(F_4_3) ins(%g : tensor<1x3x3x1xf32>) outs(%e : tensor<6x6x1x1xf32>) -> tensor<6x6x1x1xf32>
  %f = tensor.empty() : tensor<6x6x2x2x1x1xf32>
  %v = linalg.winograd_input_transform fmr(F_4_3) ins(%x : tensor<1x10x10x1xf32>) outs(%f : tensor<6x6x2x2x1x1xf32>) -> tensor<6x6x2x2x1x1xf32>
  %w = linalg.broadcast ins(%u : tensor<6x6x1x1xf32>) outs(%f : tensor<6x6x2x2x1x1xf32>) dimensions = [2, 3]
  %y = arith.mulf %v, %w : tensor<6x6x2x2x1x1xf32>
  %fast = linalg.winograd_output_transform fmr(F_4_3) ins(%y : tensor<6x6x2x2x1x1xf32>) outs(%start : tensor<1x8x8x1xf32>) -> tensor<1x8x8x1xf32>
  %error = arith.subf %fast, %direct : tensor<1x8x8x1xf32>
  %any = tensor.cast %error : tensor<1x8x8x1xf32> to tensor<1x?x?x1xf32>
  vector.print str "f4x3 agrees: "
  func.call @print_if_small(%any) : (tensor<1x?x?x1xf32>) -> ()
  return
}

// CHECK: f2x5 agrees: 1
func.func @f2x5() {
  %image = func.call @numbers() : () -> tensor<1x10x10x1xf32>
  %x = tensor.extract_slice %image[0, 0, 0, 0] [1, 8, 8, 1] [1, 1, 1, 1] : tensor<1x10x10x1xf32> to tensor<1x8x8x1xf32>
  %g = tensor.extract_slice %image[0, 3, 2, 0] [1, 5, 5, 1] [1, 1, 1, 1] : tensor<1x10x10x1xf32> to tensor<1x5x5x1xf32>
  %start = arith.constant dense<1.0> : tensor<1x4x4x1xf32>
  %direct = linalg.conv_2d_nhwc_fhwc ins(%x, %g : tensor<1x8x8x1xf32>, tensor<1x5x5x1xf32>) outs(%start : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  %e = tensor.empty() : tensor<6x6x1x1xf32>
  %u = linalg.winograd_filter_transform fmr(F_2_5) ins(%g : tensor<1x5x5x1xf32>) outs(%e : tensor<6x6x1x1xf32>) -> tensor<6x6x1x1xf32>
  %f = tensor.empty() : tensor<6x6x2x2x1x1xf32>
  %v = linalg.winograd_input_transform fmr(F_2_5) ins(%x : tensor<1x8x8x1xf32>) outs(%f : tensor<6x6x2x2x1x1xf32>) -> tensor<6x6x2x2x1x1xf32>
  %w = linalg.broadcast ins(%u : tensor<6x6x1x1xf32>) outs(%f : tensor<6x6x2x2x1x1xf32>) dimensions = [2, 3]
  %y = arith.mulf %v, %w : tensor<6x6x2x2x1x1xf32>
  %fast = linalg.winograd_output_transform fmr(F_2_5) ins(%y : tensor<6x6x2x2x1x1xf32>) outs(%start : tensor<1x4x4x1xf32>) -> tensor<1x4x4x1xf32>
  %error = arith.subf %fast, %direct : tensor<1x4x4x1xf32>
  %any = tensor.cast %error : tensor<1x4x4x1xf32> to tensor<1x?x?x1xf32>
  vector.print str "f2x5 agrees: "
  func.call @print_if_small(%any) : (tensor<1x?x?x1xf32>) -> ()
  return
}

func.func @main() {
  call @f2x3_one_axis() : () -> ()
  call @f4x3() : () -> ()
  call @f2x5() : () -> ()
  return
}
