// REQUIRES: clang-22, valgrind
// RUN: %build-for-valgrind %s -o %t
// RUN: valgrind -q --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=all %t | FileCheck %s --match-full-lines
// RUN: terrace lower %s | FileCheck %s --check-prefix=EARLY

// Each result may be any earlier buffer. The dead ones are freed along the chain, and not all at its end.
// EARLY-LABEL: define {{.*}} @chain
// EARLY: call void @free
// EARLY: store float 5.0
func.func @chain(%t0: tensor<2xf32>, %c: vector<5xi1>) -> (tensor<2xf32>, f32) attributes {no_inline} {
  %zero = arith.constant 0 : index
  %c1 = vector.extract %c[0] : i1 from vector<5xi1>
  %t1 = scf.if %c1 -> tensor<2xf32> {
    %number = arith.constant 1.0 : f32
    %new = tensor.splat %number : tensor<2xf32>
    scf.yield %new : tensor<2xf32>
  } else {
    scf.yield %t0 : tensor<2xf32>
  }
  %view = tensor.extract_slice %t1[1] [1] [1] : tensor<2xf32> to tensor<1xf32>
  %c2 = vector.extract %c[1] : i1 from vector<5xi1>
  %t2 = scf.if %c2 -> tensor<2xf32> {
    %number = arith.constant 2.0 : f32
    %new = tensor.splat %number : tensor<2xf32>
    scf.yield %new : tensor<2xf32>
  } else {
    scf.yield %t1 : tensor<2xf32>
  }
  %c3 = vector.extract %c[2] : i1 from vector<5xi1>
  %t3 = scf.if %c3 -> tensor<2xf32> {
    %number = arith.constant 3.0 : f32
    %new = tensor.splat %number : tensor<2xf32>
    scf.yield %new : tensor<2xf32>
  } else {
    scf.yield %t2 : tensor<2xf32>
  }
  %c4 = vector.extract %c[3] : i1 from vector<5xi1>
  %t4 = scf.if %c4 -> tensor<2xf32> {
    %number = arith.constant 4.0 : f32
    %new = tensor.splat %number : tensor<2xf32>
    scf.yield %new : tensor<2xf32>
  } else {
    scf.yield %t3 : tensor<2xf32>
  }
  %c5 = vector.extract %c[4] : i1 from vector<5xi1>
  %t5 = scf.if %c5 -> tensor<2xf32> {
    %number = arith.constant 5.0 : f32
    %new = tensor.splat %number : tensor<2xf32>
    scf.yield %new : tensor<2xf32>
  } else {
    scf.yield %t4 : tensor<2xf32>
  }
  %late = tensor.extract %view[%zero] : tensor<1xf32>
  return %t5, %late : tensor<2xf32>, f32
}

// For each set of conditions: the last one that holds, and the first.
// CHECK: ( 0, 0 )
// CHECK-NEXT: ( 1, 1 )
// CHECK-NEXT: ( 2, 0 )
// CHECK-NEXT: ( 2, 1 )
// CHECK-NEXT: ( 3, 0 )
// CHECK-NEXT: ( 3, 1 )
// CHECK-NEXT: ( 3, 0 )
// CHECK-NEXT: ( 3, 1 )
// CHECK-NEXT: ( 4, 0 )
// CHECK-NEXT: ( 4, 1 )
// CHECK-NEXT: ( 4, 0 )
// CHECK-NEXT: ( 4, 1 )
// CHECK-NEXT: ( 4, 0 )
// CHECK-NEXT: ( 4, 1 )
// CHECK-NEXT: ( 4, 0 )
// CHECK-NEXT: ( 4, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
// CHECK-NEXT: ( 5, 0 )
// CHECK-NEXT: ( 5, 1 )
func.func @main() {
  %zero = arith.constant 0 : index
  %start = arith.constant dense<0.0> : tensor<2xf32>
  affine.for %set = 0 to 32 {
    %bits = arith.index_cast %set : index to i5
    %c = llvm.bitcast %bits : i5 to vector<5xi1>
    %last, %first = func.call @chain(%start, %c) : (tensor<2xf32>, vector<5xi1>) -> (tensor<2xf32>, f32)
    %element = tensor.extract %last[%zero] : tensor<2xf32>
    %both = vector.from_elements %element, %first : vector<2xf32>
    vector.print %both : vector<2xf32>
  }
  return
}
