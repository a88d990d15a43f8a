// RUN: terrace opt %s --inline-graphs --optimize-graphs | FileCheck %s
// RUN: terrace lower %s -O3 --remarks --verify-each -o %t 2>&1 | FileCheck %s --check-prefix=REMARKS

#same = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i, 0)>
#one = affine_map<(i) -> (i)>

// CHECK-DAG: #[[SWAPPED:.*]] = affine_map<(d0, d1) -> (d1 * 2 + 1, d0)>
// CHECK-DAG: #[[INTERIOR:.*]] = affine_map<(d0, d1, d2) -> (0, d0 + 1, d1 + 1, d2)>

// A transpose and a slice become indices, and a function on tensors is no obstacle.
// CHECK-NOT: @negated
// CHECK-LABEL: @views
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: linalg.generic {indexing_maps = [#[[SWAPPED]], {{.*}} ins(%arg0 :
// CHECK: arith.negf
// CHECK-NOT: linalg.generic
// CHECK: return
func.func private @negated(%x: tensor<6x4xf32>) -> tensor<6x4xf32> {
  %y = linalg.negf ins(%x : tensor<6x4xf32>) outs(%x : tensor<6x4xf32>) -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

func.func @views(%x: tensor<8x6xf32>) -> tensor<6x4xf32> {
  %odd = tensor.extract_slice %x[1, 0] [4, 6] [2, 1] : tensor<8x6xf32> to tensor<4x6xf32>
  %empty = tensor.empty() : tensor<6x4xf32>
  %turned = linalg.transpose ins(%odd : tensor<4x6xf32>) outs(%empty : tensor<6x4xf32>) permutation = [1, 0]
  %y = call @negated(%turned) : (tensor<6x4xf32>) -> tensor<6x4xf32>
  return %y : tensor<6x4xf32>
}

// CHECK-LABEL: @known
// CHECK-NEXT: arith.constant dense<[1.700000e+01, 3.900000e+01]>
// CHECK-NEXT: return
// REMARKS: graph.mlir:[[#@LINE+5]]:8: remark: 'linalg.matvec' is evaluated at compile time
func.func @known() -> tensor<2xf32> {
  %a = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %x = arith.constant dense<[5.0, 6.0]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %y = linalg.matvec ins(%a, %x : tensor<2x2xf32>, tensor<2xf32>) outs(%zeros : tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// An assertion that fails is left to the program, though nothing uses the result.
// CHECK-LABEL: @fails
// CHECK: cf.assert
func.func @fails() {
  %flags = arith.constant dense<[true, false]> : tensor<2xi1>
  %same = linalg.generic {indexing_maps = [#one], iterator_types = ["parallel"]} outs(%flags : tensor<2xi1>) {
  ^bb0(%flag: i1):
    cf.assert %flag, "a flag is clear"
    linalg.yield %flag : i1
  } -> tensor<2xi1>
  return
}

// The scale goes into the weights, and the shift becomes the sum's first value.
// CHECK-LABEL: @scaled
// CHECK-DAG: dense<{{\[}}[2.000000e+00, 6.000000e+00], [6.000000e+00, 1.200000e+01]]>
// CHECK-DAG: dense<[5.000000e+00, 7.000000e+00]>
// CHECK: arith.mulf
// CHECK-NOT: linalg.generic
// CHECK: return
func.func @scaled(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %scale = arith.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %shift = arith.constant dense<[5.0, 7.0]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %sum = linalg.vecmat ins(%x, %w : tensor<2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2xf32>) -> tensor<2xf32>
  %scaled = linalg.mul ins(%sum, %scale : tensor<2xf32>, tensor<2xf32>) outs(%zeros : tensor<2xf32>) -> tensor<2xf32>
  %y = linalg.add ins(%scaled, %shift : tensor<2xf32>, tensor<2xf32>) outs(%zeros : tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// A scale alone would change the sign of a zero, so it stays behind the sum.
// CHECK-LABEL: @only_scaled
// CHECK: arith.addf
// CHECK: arith.mulf
func.func @only_scaled(%x: tensor<2xf32>) -> tensor<2xf32> {
  %w = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %scale = arith.constant dense<[-2.0, 3.0]> : tensor<2xf32>
  %zeros = arith.constant dense<0.0> : tensor<2xf32>
  %sum = linalg.vecmat ins(%x, %w : tensor<2xf32>, tensor<2x2xf32>) outs(%zeros : tensor<2xf32>) -> tensor<2xf32>
  %y = linalg.mul ins(%sum, %scale : tensor<2xf32>, tensor<2xf32>) outs(%zeros : tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// The first convolution writes into the padded image of the second, with its channels last.
// CHECK-LABEL: @layers
// CHECK: linalg.generic {{.*}}#[[INTERIOR]]], {{.*}} outs({{.*}} : tensor<1x12x12x16xf32>)
// CHECK-NOT: = tensor.pad
// REMARKS: remark: 'linalg.conv_2d_nchw_fchw' is tiled with {{.*}} sums in registers, and one factor packed on each call
func.func @layers(%x: tensor<1x4x10x10xf32>, %v: tensor<16x4x1x1xf32>, %w: tensor<16x16x3x3xf32>) -> tensor<1x16x10x10xf32> {
  %zero = arith.constant 0.0 : f32
  %zeros = arith.constant dense<0.0> : tensor<1x16x10x10xf32>
  %y = linalg.conv_2d_nchw_fchw ins(%x, %v : tensor<1x4x10x10xf32>, tensor<16x4x1x1xf32>)
      outs(%zeros : tensor<1x16x10x10xf32>) -> tensor<1x16x10x10xf32>
  %padded = tensor.pad %y low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%n: index, %c: index, %i: index, %j: index):
    tensor.yield %zero : f32
  } : tensor<1x16x10x10xf32> to tensor<1x16x12x12xf32>
  %z = linalg.conv_2d_nchw_fchw ins(%padded, %w : tensor<1x16x12x12xf32>, tensor<16x16x3x3xf32>)
      outs(%zeros : tensor<1x16x10x10xf32>) -> tensor<1x16x10x10xf32>
  return %z : tensor<1x16x10x10xf32>
}

// The index beside a maximum is dropped, so the terms can be reordered.
// CHECK-LABEL: @maximum
// CHECK-NOT: linalg.index
// REMARKS: graph.mlir:[[#@LINE+4]]:10: remark: 'linalg.generic' is vectorised {{.*}} with its terms reordered
func.func @maximum(%x: tensor<8x64xf32>) -> tensor<8x1xf32> {
  %least = arith.constant dense<0xFF800000> : tensor<8x1xf32>
  %first = arith.constant dense<0> : tensor<8x1xindex>
  %r:2 = linalg.generic {indexing_maps = [#same, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<8x64xf32>) outs(%least, %first : tensor<8x1xf32>, tensor<8x1xindex>) {
  ^bb0(%new: f32, %most: f32, %at: index):
    %j = linalg.index 1 : index
    %is_more = arith.cmpf ogt, %new, %most : f32
    %next = arith.maximumf %new, %most : f32
    %next_at = arith.select %is_more, %j, %at : index
    linalg.yield %next, %next_at : f32, index
  } -> (tensor<8x1xf32>, tensor<8x1xindex>)
  return %r#0 : tensor<8x1xf32>
}
