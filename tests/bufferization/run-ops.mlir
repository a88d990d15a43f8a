// REQUIRES: clang-22, valgrind
// RUN: %build-for-valgrind %s -o %t
// RUN: valgrind -q --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=all %t | FileCheck %s

!row = tensor<4xi32>
!grid = tensor<3x4xi32>

func.func private @printMemrefI32(tensor<*xi32>)

func.func @show(%t: !row) {
  %first = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%first], %zero : !row, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func @same(%t: tensor<*xi32>) -> tensor<*xi32> {
  return %t : tensor<*xi32>
}

func.func @flatten(%t: tensor<2x2xi32>) -> !row {
  %r = tensor.collapse_shape %t [[0, 1]] : tensor<2x2xi32> into !row
  return %r : !row
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %grid = tensor.generate {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> (10 * i + j)>(%i, %j)
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : !grid

  // CHECK: ( 11, 12, 21, 22 )
  %corner = tensor.extract_slice %grid[1, 1] [2, 2] [1, 1] : !grid to tensor<2x2xi32>
  %flat = call @flatten(%corner) : (tensor<2x2xi32>) -> !row
  call @show(%flat) : (!row) -> ()

  // CHECK: sizes = [2, 2] strides = [2, 1]
  // CHECK-NEXT: 11, 12
  // CHECK-NEXT: 21, 22
  %any = tensor.cast %corner : tensor<2x2xi32> to tensor<*xi32>
  %copy = call @same(%any) : (tensor<*xi32>) -> tensor<*xi32>
  call @printMemrefI32(%copy) : (tensor<*xi32>) -> ()

  // CHECK-NEXT: ( 11, 12, 21, 22 )
  %shape = tensor.from_elements %c4 : tensor<1xindex>
  %reshaped = tensor.reshape %any(%shape) : (tensor<*xi32>, tensor<1xindex>) -> !row
  call @show(%reshaped) : (!row) -> ()

  // CHECK-NEXT: ( 0, 0, 11, 12 )
  %shifted = tensor.pad %flat low[2] high[-2] {
  ^bb0(%i: index):
    tensor.yield %zero : i32
  } : !row to !row
  call @show(%shifted) : (!row) -> ()

  // CHECK-NEXT: ( 23, 0, 11, 23 )
  %at = arith.constant dense<[[2, 3], [0, 0], [1, 1], [2, 3]]> : tensor<4x2xi16>
  %picked = tensor.gather %grid[%at] gather_dims([0, 1]) : (!grid, tensor<4x2xi16>) -> !row
  call @show(%picked) : (!row) -> ()

  // CHECK-NEXT: ( 12, 11, 22, 21 )
  %to = arith.constant dense<[[1], [0], [3], [2]]> : tensor<4x1xindex>
  %swapped = tensor.scatter %flat into %flat[%to] scatter_dims([0]) unique : (!row, !row, tensor<4x1xindex>) -> !row
  call @show(%swapped) : (!row) -> ()

  // CHECK-NEXT: ( 1, 11, 21, 1065353216 )
  %column = tensor.extract_slice %grid[0, 1] [3, 1] [1, 1] : !grid to tensor<3xi32>
  %float = arith.constant dense<1.0> : tensor<1xf32>
  %bits = tensor.bitcast %float : tensor<1xf32> to tensor<1xi32>
  %joined = tensor.concat dim(0) %column, %bits : (tensor<3xi32>, tensor<1xi32>) -> !row
  call @show(%joined) : (!row) -> ()

  // CHECK-NEXT: ( 21, 1 )
  // CHECK-NEXT: ( 1, 12, 21, 22 )
  // CHECK-NEXT: ( 11, 21, 21, 22 )
  %ends = arith.constant dense<[2, 0]> : vector<2xi32>
  %both = vector.constant_mask [2] : vector<2xi1>
  %first = vector.constant_mask [1] : vector<2xi1>
  %v = vector.gather %column[%c0] [%ends], %both, %ends
    : tensor<3xi32>, vector<2xi32>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  vector.print %v : vector<2xi32>
  %scattered = vector.scatter %flat[%c0] [%ends], %both, %v : !row, vector<2xi32>, vector<2xi1>, vector<2xi32> -> !row
  call @show(%scattered) : (!row) -> ()
  %masked = vector.mask %first { vector.transfer_write %v, %flat[%c1] : vector<2xi32>, !row } : vector<2xi1> -> !row
  call @show(%masked) : (!row) -> ()

  // CHECK-NEXT: ( 11, 21, 21, 22 )
  // CHECK-NEXT: ( 11, 12, 21, 22 )
  %updated = scf.forall (%i) in (2) shared_outs(%all = %flat) -> !row {
    %x = tensor.extract_slice %column[%i] [1] [1] : tensor<3xi32> to tensor<1xi32>
    %ten = arith.constant dense<10> : tensor<1xi32>
    %y = arith.addi %x, %ten : tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %y into %all[%i] [1] [1] : tensor<1xi32> into !row
    }
  }
  call @show(%updated) : (!row) -> ()
  call @show(%flat) : (!row) -> ()
  return
}
