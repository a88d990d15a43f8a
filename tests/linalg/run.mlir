// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run -O2 %s | FileCheck %s

// CHECK: ( ( 0.5, 0.5 ), ( 0.119203, 0.880797 ) )
func.func @softmax_of_large_numbers() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %x = arith.constant dense<[[1000.0, 1000.0], [-1002.0, -1000.0]]> : tensor<2x2xf32>
  %e = tensor.empty() : tensor<2x2xf32>
  %r = linalg.softmax dimension(1) ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) -> tensor<2x2xf32>
  %r_all = vector.transfer_read %r[%c0, %c0], %zero : tensor<2x2xf32>, vector<2x2xf32>
  vector.print %r_all : vector<2x2xf32>
  return
}

// CHECK-NEXT: ( 0.25, 0.25, 0.25, 0.25 )
func.func @softmax_in_place() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %m = memref.alloca() : memref<4xf32>
  linalg.fill ins(%zero : f32) outs(%m : memref<4xf32>)
  linalg.softmax dimension(0) ins(%m : memref<4xf32>) outs(%m : memref<4xf32>)
  %v = vector.load %m[%c0] : memref<4xf32>, vector<4xf32>
  vector.print %v : vector<4xf32>
  return
}

// CHECK-NEXT: ( ( ( 1, 2 ), ( 4, 5 ) ), ( ( 3, -1 ), ( 6, -1 ) ) )
// CHECK-NEXT: ( ( 2, 4, 6 ), ( 8, 10, 12 ) )
func.func @pack_and_unpack() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %x = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %pad = arith.constant -1.0 : f32
  %e = tensor.empty() : tensor<2x2x2xf32>
  %p = linalg.pack %x padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %e : tensor<2x3xf32> -> tensor<2x2x2xf32>
  %p_all = vector.transfer_read %p[%c0, %c0, %c0], %zero : tensor<2x2x2xf32>, vector<2x2x2xf32>
  vector.print %p_all : vector<2x2x2xf32>
  %twice = arith.addf %p, %p : tensor<2x2x2xf32>
  %u = linalg.unpack %twice outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [2]
      into %x : tensor<2x2x2xf32> -> tensor<2x3xf32>
  %u_all = vector.transfer_read %u[%c0, %c0], %zero : tensor<2x3xf32>, vector<2x3xf32>
  vector.print %u_all : vector<2x3xf32>
  return
}

// CHECK-NEXT: 400
func.func @unsigned_batch_reduce() {
  %a = arith.constant dense<200> : tensor<2x1x1xi8>
  %b = arith.constant dense<1> : tensor<2x1x1xi8>
  %c = arith.constant dense<0> : tensor<1x1xi32>
  %r = linalg.batch_reduce_matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<2x1x1xi8>, tensor<2x1x1xi8>) outs(%c : tensor<1x1xi32>) -> tensor<1x1xi32>
  %c0 = arith.constant 0 : index
  %sum = tensor.extract %r[%c0, %c0] : tensor<1x1xi32>
  vector.print %sum : i32
  return
}

// CHECK-NEXT: ( 7, 7, 1, 7, 2, 7 )
func.func @strided_insertion_of_padding() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %x = arith.constant 7.0 : f32
  %part = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %e = tensor.empty() : tensor<6xf32>
  %filled = linalg.fill ins(%x : f32) outs(%e : tensor<6xf32>) -> tensor<6xf32>
  %padded = tensor.pad %part low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<3xf32>
  %r = tensor.insert_slice %padded into %filled[0] [3] [2] : tensor<3xf32> into tensor<6xf32>
  %r_all = vector.transfer_read %r[%c0], %zero : tensor<6xf32>, vector<6xf32>
  vector.print %r_all : vector<6xf32>
  return
}

func.func @main() {
  call @softmax_of_large_numbers() : () -> ()
  call @softmax_in_place() : () -> ()
  call @pack_and_unpack() : () -> ()
  call @unsigned_batch_reduce() : () -> ()
  call @strided_insertion_of_padding() : () -> ()
  return
}
