// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @no_work
// CHECK-NEXT: return
func.func @no_work(%none: memref<0xf32>, %m: memref<4xf32>, %t: tensor<4xf32>, %x: f32) {
  linalg.fill ins(%x : f32) outs(%none : memref<0xf32>)
  linalg.copy ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  %unused = linalg.exp ins(%t : tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  return
}

// CHECK-LABEL: @static_sizes
// CHECK: linalg.add ins({{.*}} : tensor<4xf32>, tensor<4xf32>) outs({{.*}} : tensor<4xf32>)
func.func @static_sizes(%a: tensor<4xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %vague = tensor.cast %a : tensor<4xf32> to tensor<?xf32>
  %r = linalg.add ins(%vague, %b : tensor<?xf32>, tensor<?xf32>) outs(%b : tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// CHECK-LABEL: @fills
// CHECK-NEXT: %[[EMPTY:.*]] = tensor.empty() : tensor<7xf32>
// CHECK-NEXT: %[[ALL:.*]] = linalg.fill ins(%arg1 : f32) outs(%[[EMPTY]] :
// CHECK-NEXT: return %[[ALL]], %arg1
func.func @fills(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<7xf32>, f32) {
  %filled = linalg.fill ins(%x : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  %padded = tensor.pad %filled low[1] high[2] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<7xf32>
  %element = tensor.extract %filled[%i] : tensor<4xf32>
  return %padded, %element : tensor<7xf32>, f32
}

// With a stride, the margin is not an offset.
// CHECK-LABEL: @strided_insertion
// CHECK: tensor.insert_slice %padded into %{{.*}}[0] [3] [2]
func.func @strided_insertion(%t: tensor<8xf32>, %part: tensor<2xf32>, %x: f32) -> tensor<8xf32> {
  %filled = linalg.fill ins(%x : f32) outs(%t : tensor<8xf32>) -> tensor<8xf32>
  %padded = tensor.pad %part low[1] high[0] {
  ^bb0(%j: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<3xf32>
  %r = tensor.insert_slice %padded into %filled[0] [3] [2] : tensor<3xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: return %arg0
func.func @transposes(%a: tensor<2x3xf32>, %b: tensor<3x2xf32>) -> tensor<2x3xf32> {
  %there = linalg.transpose ins(%a : tensor<2x3xf32>) outs(%b : tensor<3x2xf32>) permutation = [1, 0]
  %back = linalg.transpose ins(%there : tensor<3x2xf32>) outs(%a : tensor<2x3xf32>) permutation = [1, 0]
  return %back : tensor<2x3xf32>
}

// CHECK-LABEL: @broadcasts
// CHECK-NEXT: linalg.broadcast ins(%arg0 {{.*}} dimensions = [0, 2]
func.func @broadcasts(%a: tensor<4xf32>, %b: tensor<4x5xf32>, %c: tensor<3x4x5xf32>) -> tensor<3x4x5xf32> {
  %wide = linalg.broadcast ins(%a : tensor<4xf32>) outs(%b : tensor<4x5xf32>) dimensions = [1]
  %deep = linalg.broadcast ins(%wide : tensor<4x5xf32>) outs(%c : tensor<3x4x5xf32>) dimensions = [0]
  return %deep : tensor<3x4x5xf32>
}

// CHECK-LABEL: @packs
// CHECK-NEXT: return %arg0
func.func @packs(%a: tensor<8xf32>, %b: tensor<2x4xf32>, %x: f32) -> tensor<8xf32> {
  %packed = linalg.pack %a padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [4] into %b : tensor<8xf32> -> tensor<2x4xf32>
  %plain = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [4] into %a : tensor<2x4xf32> -> tensor<8xf32>
  return %plain : tensor<8xf32>
}
