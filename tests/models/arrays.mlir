// RUN: terrace run %s -e make --output x.npy --output n.npy
// RUN: terrace run %s -e scale --input x.npy --input n.npy --output y.npy
// RUN: terrace run %s -e show --input y.npy | FileCheck %s
// CHECK: ( ( 3, 6, 9 ), ( 12, 15, 18 ) )

// None of these changes y.npy.
// RUN: not terrace run %s -e scale --input x.npy --output y.npy 2>&1 | FileCheck %s --check-prefix=COUNT
// COUNT: error: 'scale' has 2 arguments, but --input is given 1 time
// RUN: not terrace run %s -e scale --input x.npy --input x.npy --output y.npy 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: error: argument 1 of 'scale' is a 'f32', but 'x.npy' has float32 of shape [2, 3]
// RUN: not terrace run %s -e fail --input x.npy --output y.npy 2>&1 | FileCheck %s --check-prefix=FAIL
// FAIL: it failed
// RUN: not terrace run %s -e wider --input x.npy --output y.npy 2>&1 | FileCheck %s --check-prefix=SIZE
// SIZE: is a 'tensor<2x4xf32>', but 'x.npy' has float32 of shape [2, 3]
// RUN: not terrace run %s -e doubles --input x.npy --output y.npy 2>&1 | FileCheck %s --check-prefix=ELEMENT
// ELEMENT: is a 'tensor<2x3xf64>', but 'x.npy' has float32
// RUN: not terrace run %s -e fail --input y.npy --output ./y.npy 2>&1 | FileCheck %s --check-prefix=SAME
// SAME: the output './y.npy' is one of the inputs
// RUN: not terrace run %s -e make --output y.npy --output ./y.npy 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: the output './y.npy' is named twice
// RUN: not terrace run %s -e fail --input %s --output y.npy 2>&1 | FileCheck %s --check-prefix=FORMAT
// FORMAT: it is not a .npy file
// RUN: terrace run %s -e show --input y.npy | FileCheck %s

func.func @make() -> (tensor<2x3xf32>, f32) {
  %x = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %n = arith.constant 3.0 : f32
  return %x, %n : tensor<2x3xf32>, f32
}

func.func @scale(%x: tensor<?x3xf32>, %n: f32) -> tensor<?x3xf32> {
  %y = linalg.map ins(%x : tensor<?x3xf32>) outs(%x : tensor<?x3xf32>) (%in: f32, %out: f32) {
    %product = arith.mulf %in, %n : f32
    linalg.yield %product : f32
  }
  return %y : tensor<?x3xf32>
}

func.func @show(%x: memref<2x?xf32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %v = vector.transfer_read %x[%c0, %c0], %pad : memref<2x?xf32>, vector<2x3xf32>
  vector.print %v : vector<2x3xf32>
  return
}

func.func @fail(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %false = arith.constant false
  cf.assert %false, "it failed"
  return %x : tensor<2x3xf32>
}

func.func @wider(%x: tensor<2x4xf32>) -> tensor<2x4xf32> {
  return %x : tensor<2x4xf32>
}

func.func @doubles(%x: tensor<2x3xf64>) -> tensor<2x3xf64> {
  return %x : tensor<2x3xf64>
}
