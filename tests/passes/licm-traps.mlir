// An op that can trap leaves a loop only if it would have run anyway.
// RUN: terrace opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @may_not_run
// CHECK-COUNT-2: arith.constant
// CHECK-NEXT: scf.for
func.func @may_not_run(%n: index, %c: i1, %x: i32, %t: tensor<?xi32>, %four: tensor<4xi32>, %m: memref<?xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  scf.for %i = %zero to %n step %one {
    %0 = arith.remsi %x, %x : i32
    %1 = arith.remui %x, %x : i32
    %2 = arith.floordivsi %x, %x : i32
    %3 = math.ipowi %x, %x : i32
    %4 = llvm.srem %x, %x : i32
    %5 = affine.apply affine_map<()[s0] -> (7 mod s0)>()[%n]
    %6 = affine.min affine_map<()[s0] -> (7 ceildiv s0, 3)>()[%n]
    %7:2 = affine.delinearize_index %one into (%n) : index, index
    %8 = tensor.extract %t[%zero] : tensor<?xi32>
    %9 = tensor.insert %x into %four[%n] : tensor<4xi32>
    %10 = tensor.extract_slice %t[0] [2] [1] : tensor<?xi32> to tensor<2xi32>
    %11 = tensor.cast %t : tensor<?xi32> to tensor<4xi32>
    %12 = tensor.empty(%n) : tensor<?xi32>
    %13 = vector.transfer_read %t[%zero], %x {in_bounds = [true]} : tensor<?xi32>, vector<4xi32>
    %14 = linalg.copy ins(%t : tensor<?xi32>) outs(%four : tensor<4xi32>) -> tensor<4xi32>
    %15 = memref.subview %m[0] [2] [1] : memref<?xi32> to memref<2xi32, strided<[1]>>
    %16 = memref.cast %m : memref<?xi32> to memref<4xi32>
    %17 = memref.assume_alignment %m, 64 : memref<?xi32>
    %18 = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %x : i32 }
  }
  return
}

// CHECK-LABEL: @cannot_trap
// CHECK: scf.for
// CHECK-NEXT: }
func.func @cannot_trap(%n: index, %x: i32, %t: tensor<?xi32>, %four: tensor<4xi32>, %m: memref<4xi32>) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : i32
  scf.for %i = %zero to %n step %one {
    %0 = arith.remsi %x, %three : i32
    %1 = math.ipowi %x, %three : i32
    %2 = affine.apply affine_map<()[s0] -> (s0 mod 7)>()[%n]
    %3 = tensor.extract %four[%one] : tensor<4xi32>
    %4 = tensor.cast %four : tensor<4xi32> to tensor<?xi32>
    %5 = vector.transfer_read %t[%zero], %x : tensor<?xi32>, vector<4xi32>
    %6 = linalg.copy ins(%four : tensor<4xi32>) outs(%four : tensor<4xi32>) -> tensor<4xi32>
    %7 = memref.subview %m[0] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1]>>
    %8 = memref.cast %m : memref<4xi32> to memref<?xi32>
  }
  return
}

// CHECK-LABEL: @runs
// CHECK-NEXT: arith.remsi
// CHECK-NEXT: affine.for
// CHECK-NEXT: cf.assert
// CHECK-NEXT: arith.remui
func.func @runs(%x: i32, %y: i32, %is_nonzero: i1) {
  affine.for %i = 0 to 4 {
    %0 = arith.remsi %x, %x : i32
    cf.assert %is_nonzero, "y is zero"
    %1 = arith.remui %x, %y : i32
  }
  return
}
