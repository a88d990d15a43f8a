// Float sums whose value or sign LLVM 22 changes.
// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run -O2 %s | FileCheck %s --match-full-lines
// RUN: terrace opt %s --canonicalize | terrace run | FileCheck %s --match-full-lines
// RUN: terrace opt %s --canonicalize | FileCheck %s --check-prefix=FOLD
// RUN: terrace opt %s --lower-affine --convert-vector-to-llvm | FileCheck %s --check-prefix=UPSTREAM

#dot = {
  indexing_maps = [affine_map<(k) -> (k)>, affine_map<(k) -> (k)>, affine_map<(k) -> ()>],
  iterator_types = ["reduction"]
}
#matvec = {
  indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
  iterator_types = ["parallel", "reduction"]
}

// FOLD-LABEL: @dot_plus
// FOLD-COUNT-3: arith.addf
func.func @dot_plus(%a: vector<2xf32>, %b: vector<2xf32>, %c: f32) -> (f32, f32, f32) attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  %dot = vector.contract #dot %a, %b, %zero : vector<2xf32>, vector<2xf32> into f32
  %strict = arith.addf %dot, %c : f32
  %reassoc = arith.addf %c, %dot fastmath<reassoc> : f32
  %nsz = arith.addf %dot, %c fastmath<nsz> : f32
  return %strict, %reassoc, %nsz : f32, f32, f32
}

// FOLD-LABEL: @may_be_reordered
// FOLD-NEXT: vector.contract {{.*}} %arg0, %arg0, %arg1
// FOLD-NEXT: vector.contract {{.*}} %arg2, %arg2, %arg3
// FOLD-NEXT: return
func.func @may_be_reordered(%a: vector<2xf32>, %c: f32, %i: vector<2xi32>, %k: i32) -> (f32, i32) {
  %zero = arith.constant 0.0 : f32
  %dot = vector.contract #dot %a, %a, %zero : vector<2xf32>, vector<2xf32> into f32
  %float = arith.addf %dot, %c fastmath<reassoc, nsz> : f32
  %none = arith.constant 0 : i32
  %count = vector.contract #dot %i, %i, %none : vector<2xi32>, vector<2xi32> into i32
  %integer = arith.addi %k, %count : i32
  return %float, %integer : f32, i32
}

// UPSTREAM-LABEL: @sum
// UPSTREAM: llvm.mlir.constant(0.000000e+00 : f32)
func.func @sum(%v: vector<2xf32>) -> f32 attributes {no_inline} {
  %0 = vector.reduction <add>, %v : vector<2xf32> into f32
  return %0 : f32
}

// UPSTREAM-LABEL: @masked_sum
// UPSTREAM-NEXT: llvm.mlir.constant(0.000000e+00 : f32)
func.func @masked_sum(%v: vector<2xf32>, %mask: vector<2xi1>) -> f32 attributes {no_inline} {
  %0 = vector.mask %mask { vector.reduction <add>, %v : vector<2xf32> into f32 } : vector<2xi1> -> f32
  return %0 : f32
}

// UPSTREAM-LABEL: @parallel_sum
// UPSTREAM-NOT: arith.select
// UPSTREAM: scf.parallel
func.func @parallel_sum(%x: f32, %m: index, %n: index) -> f32 attributes {no_inline} {
  %0 = affine.parallel (%i, %j) = (0, 0) to (symbol(%m), symbol(%n)) reduce ("addf") -> f32 {
    affine.yield %x : f32
  }
  return %0 : f32
}

func.func @rows(%m: vector<2x2xf32>, %v: vector<2xf32>, %acc: vector<2xf32>) attributes {no_inline} {
  %product = vector.contract #matvec %m, %v, %acc : vector<2x2xf32>, vector<2xf32> into vector<2xf32>
  vector.print %product : vector<2xf32>
  %sums = vector.multi_reduction <add>, %m, %acc [1] : vector<2x2xf32> to vector<2xf32>
  vector.print %sums : vector<2xf32>
  %scan, %last = vector.scan <add>, %m, %acc {inclusive = false, reduction_dim = 0} : vector<2x2xf32>, vector<2xf32>
  vector.print %last : vector<2xf32>
  return
}

func.func @main() {
  %ones = arith.constant dense<1.0> : vector<2xf32>
  %zeros = arith.constant dense<-0.0> : vector<2xf32>
  %zero = arith.constant -0.0 : f32
  %one = arith.constant 1.0 : f32

  // CHECK: 1
  %cancelling = arith.constant dense<[1.0e30, -1.0e30]> : vector<2xf32>
  %a:3 = call @dot_plus(%cancelling, %ones, %one) : (vector<2xf32>, vector<2xf32>, f32) -> (f32, f32, f32)
  vector.print %a#0 : f32
  // CHECK-NEXT: 0
  %b:3 = call @dot_plus(%zeros, %ones, %zero) : (vector<2xf32>, vector<2xf32>, f32) -> (f32, f32, f32)
  vector.print %b#0 : f32

  // CHECK-NEXT: -0
  %sum = call @sum(%zeros) : (vector<2xf32>) -> f32
  vector.print %sum : f32
  // CHECK-NEXT: -0
  %mixed = arith.constant dense<[-0.0, 5.0]> : vector<2xf32>
  %first = arith.constant dense<[true, false]> : vector<2xi1>
  %masked = call @masked_sum(%mixed, %first) : (vector<2xf32>, vector<2xi1>) -> f32
  vector.print %masked : f32
  // CHECK-NEXT: 0
  %neither = arith.constant dense<false> : vector<2xi1>
  %no_lanes = call @masked_sum(%mixed, %neither) : (vector<2xf32>, vector<2xi1>) -> f32
  vector.print %no_lanes : f32

  // CHECK-NEXT: -0
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %parallel = call @parallel_sum(%zero, %c3, %c3) : (f32, index, index) -> f32
  vector.print %parallel : f32
  // CHECK-NEXT: 0
  %no_iterations = call @parallel_sum(%zero, %c3, %c0) : (f32, index, index) -> f32
  vector.print %no_iterations : f32

  // CHECK-COUNT-3: ( -0, -0 )
  %matrix = arith.constant dense<-0.0> : vector<2x2xf32>
  call @rows(%matrix, %ones, %zeros) : (vector<2x2xf32>, vector<2xf32>, vector<2xf32>) -> ()
  return
}
