// RUN: terrace run %s | FileCheck %s
// RUN: terrace run %s -O3 --backend=jit | FileCheck %s
// RUN: not terrace run %s -e outside 2>&1 | FileCheck %s --check-prefix=OUTSIDE

ml_program.global private mutable @state(dense<[1, 2, 3, 4]> : tensor<4xi32>) : tensor<4xi32>

func.func private @show(%t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 99 : i32
  %v = vector.transfer_read %t[%c0], %pad : tensor<?xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @put(%t: tensor<?xi32>, %places: tensor<2x1xi64>) -> tensor<?xi32> {
  %updates = arith.constant dense<[10, 20]> : tensor<2xi32>
  %r = tm_tensor.scatter {dimension_map = array<i64: 0>} unique_indices(false)
      ins(%updates, %places : tensor<2xi32>, tensor<2x1xi64>) outs(%t : tensor<?xi32>) {
  ^bb0(%update: i32, %old: i32):
    %s = arith.subi %old, %update : i32
    tm_tensor.yield %s : i32
  } -> tensor<?xi32>
  return %r : tensor<?xi32>
}

func.func @main() {
  %fixed = arith.constant dense<[5, -1, 7, 2]> : tensor<4xi32>
  %a = tensor.cast %fixed : tensor<4xi32> to tensor<?xi32>
  %first = arith.constant dense<100> : tensor<i32>
  // CHECK: ( 100, 105, 104, 111 )
  // CHECK-NEXT: 111
  %scan:2 = tm_tensor.scan dimension(0) inclusive(false) ins(%a : tensor<?xi32>) outs(%a, %first : tensor<?xi32>, tensor<i32>) {
  ^bb0(%x: i32, %y: i32):
    %s = arith.addi %x, %y : i32
    tm_tensor.yield %s : i32
  } -> tensor<?xi32>, tensor<i32>
  call @show(%scan#0) : (tensor<?xi32>) -> ()
  %total = tensor.extract %scan#1[] : tensor<i32>
  vector.print %total : i32
  // CHECK-NEXT: ( 7, 5, 2, -1 )
  %sorted = tm_tensor.sort dimension(0) outs(%a : tensor<?xi32>) {
  ^bb0(%x: i32, %y: i32):
    %s = arith.cmpi sge, %x, %y : i32
    tm_tensor.yield %s : i1
  } -> tensor<?xi32>
  call @show(%sorted) : (tensor<?xi32>) -> ()
  // CHECK-NEXT: ( 2, 0, 99, 99 )
  %low = arith.constant dense<-1000> : tensor<2xi32>
  %best:2 = tm_tensor.topk dimension(0) ins(%a : tensor<?xi32>) outs(%low, %low : tensor<2xi32>, tensor<2xi32>) {
  ^bb0(%x: i32, %y: i32):
    %s = arith.cmpi sgt, %x, %y : i32
    tm_tensor.yield %s : i1
  } -> tensor<2xi32>, tensor<2xi32>
  %indices = tensor.cast %best#1 : tensor<2xi32> to tensor<?xi32>
  call @show(%indices) : (tensor<?xi32>) -> ()
  // CHECK-NEXT: ( 5, -11, 7, -18 )
  %places = arith.constant dense<[[1], [-1]]> : tensor<2x1xi64>
  %put = call @put(%a, %places) : (tensor<?xi32>, tensor<2x1xi64>) -> tensor<?xi32>
  call @show(%put) : (tensor<?xi32>) -> ()

  // Equal scores give the mean of the values that the mask lets through.
  // CHECK-NEXT: ( ( 2 ), ( 4 ), ( 0 ) )
  %q = arith.constant dense<1.0> : tensor<3x2xf32>
  %k = arith.constant dense<1.0> : tensor<2x2xf32>
  %v = arith.constant dense<[[2.0], [6.0]]> : tensor<2x1xf32>
  %mask = arith.constant dense<[[true, false], [true, true], [false, false]]> : tensor<3x2xi1>
  %out = tensor.empty() : tensor<3x1xf32>
  %mean = tm_tensor.attention ins(%q, %k, %v, %mask : tensor<3x2xf32>, tensor<2x2xf32>, tensor<2x1xf32>, tensor<3x2xi1>)
    outs(%out : tensor<3x1xf32>) -> tensor<3x1xf32>
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %rows = vector.transfer_read %mean[%c0, %c0], %pad : tensor<3x1xf32>, vector<3x1xf32>
  vector.print %rows : vector<3x1xf32>

  // A store leaves an earlier load as it was.
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  // CHECK-NEXT: ( 6, 1, 10, 6 )
  %old = ml_program.global_load @state : tensor<4xi32>
  %sum = arith.addi %old, %fixed : tensor<4xi32>
  ml_program.global_store @state = %sum : tensor<4xi32>
  %new = ml_program.global_load @state : tensor<4xi32>
  %0 = tensor.cast %old : tensor<4xi32> to tensor<?xi32>
  call @show(%0) : (tensor<?xi32>) -> ()
  %1 = tensor.cast %new : tensor<4xi32> to tensor<?xi32>
  call @show(%1) : (tensor<?xi32>) -> ()
  return
}

// OUTSIDE: an index of a scatter is out of range
func.func @outside() {
  %fixed = arith.constant dense<0> : tensor<4xi32>
  %a = tensor.cast %fixed : tensor<4xi32> to tensor<?xi32>
  %places = arith.constant dense<[[1], [4]]> : tensor<2x1xi64>
  %put = call @put(%a, %places) : (tensor<?xi32>, tensor<2x1xi64>) -> tensor<?xi32>
  call @show(%put) : (tensor<?xi32>) -> ()
  return
}
