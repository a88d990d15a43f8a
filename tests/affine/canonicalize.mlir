// RUN: terrace opt %s --split-input-file --canonicalize --allow-unregistered-dialect --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @compose
func.func @compose(%m: memref<?xf32>, %n: index, %x: f32) {
  %three = arith.constant 3 : index
  affine.for %i = 0 to %n {
    %a = affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1)>(%i, %n)
    %b = affine.apply affine_map<(d0, d1)[s0] -> (d0 * s0 - d1)>(%a, %i)[%three]
    // CHECK: affine.store %arg2, %arg0[%arg3 * 5 + symbol(%arg1) * 3 + 1]
    affine.store %x, %m[%b + 1] : memref<?xf32>
  }
  return
}

// CHECK-LABEL: @ranges
func.func @ranges(%m: memref<?x?xf32>, %x: f32) {
  affine.for %tile = 0 to 64 step 8 {
    affine.for %i = 0 to 8 {
      // CHECK: affine.store %arg1, %arg0[%arg2 floordiv 8, %arg3]
      affine.store %x, %m[(%tile + %i) floordiv 8, (%tile + %i) mod 8] : memref<?x?xf32>
    }
    // CHECK: affine.for %{{.*}} = 0 to affine_map<(d0) -> (d0 + 8)>(%arg2)
    affine.for %j = 0 to min affine_map<(d0) -> (d0 + 8, 64)>(%tile) {
      "test.use"(%j) : (index) -> ()
    }
  }
  return
}

// CHECK-LABEL: @symbolic_division
func.func @symbolic_division(%a: index, %n: index) -> (index, index, index) {
  // CHECK-DAG: %[[ZERO:.*]] = arith.constant 0
  // CHECK-DAG: %[[EXACT:.*]] = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%arg0]
  %exact = affine.apply affine_map<()[s0, s1] -> ((s0 * s1 + s1) floordiv s1)>()[%a, %n]
  %zero = affine.apply affine_map<()[s0, s1] -> ((s0 - s0 mod s1) mod s1)>()[%a, %n]
  // This is 2 when %n is 4. LLVM 22 makes it the constant 1.
  // CHECK-DAG: %[[KEPT:.*]] = affine.apply affine_map<()[s0] -> (((s0 * 3) floordiv 2 + (s0 * 3) floordiv 4) floordiv s0)>
  %kept = affine.apply affine_map<()[s0] -> (((s0 * 3) floordiv 2 + (s0 * 3) floordiv 4) floordiv s0)>()[%n]
  // CHECK: return %[[EXACT]], %[[ZERO]], %[[KEPT]]
  return %exact, %zero, %kept : index, index, index
}

// CHECK-LABEL: @constants
func.func @constants() -> (index, index, index, index, index) {
  // CHECK-DAG: %[[POISON:.*]] = ub.poison
  // CHECK: return %c-3, %[[POISON]], %c-2, %c1, %c-7
  %n = arith.constant -7 : index
  %floor = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%n)
  %poison = affine.apply affine_map<(d0) -> (d0 mod 0)>(%n)
  %parts:2 = affine.delinearize_index %n into (4) : index, index
  %whole = affine.linearize_index [%parts#0, %parts#1] by (4) : index
  return %floor, %poison, %parts#0, %parts#1, %whole : index, index, index, index, index
}

// CHECK-LABEL: @extrema
func.func @extrema(%a: index, %b: index) -> index {
  // CHECK-NEXT: affine.min affine_map<()[s0, s1] -> (16, s1 + 1, s0)>()[%arg0, %arg1]
  %inner = affine.min affine_map<(d0) -> (d0, 16)>(%a)
  %outer = affine.min affine_map<(d0, d1) -> (d0, d1 + 1, 16)>(%inner, %b)
  return %outer : index
}

// CHECK-LABEL: @control
func.func @control(%x: f32, %y: f32, %n: index) -> (f32, f32, f32) {
  // CHECK-NEXT: %[[SWAPPED:.*]]:2 = affine.for
  %never = affine.for %i = 4 to 4 iter_args(%z = %x) -> f32 {
    %next = arith.addf %z, %z : f32
    affine.yield %next : f32
  }
  %swapped:2 = affine.for %i = 0 to 2 iter_args(%p = %x, %q = %y) -> (f32, f32) {
    affine.yield %q, %p : f32, f32
  }
  %chosen = affine.if affine_set<() : (1 == 0)>() -> f32 {
    affine.yield %x : f32
  } else {
    affine.yield %y : f32
  }
  // CHECK: affine.if affine_set<()[s0] : (s0 - 4 >= 0)>()[%arg2]
  // CHECK-NOT: else
  %less = affine.apply affine_map<(d0) -> (d0 - 4)>(%n)
  affine.if affine_set<(d0) : (d0 >= 0)>(%less) {
    "test.use"() : () -> ()
  } else {
  }
  // CHECK: affine.parallel (%{{.*}}) = (0) to (symbol(%arg2) - 4)
  affine.parallel (%i) = (0) to (%less) {
    "test.use"() : () -> ()
  }
  // CHECK: return %arg0, %[[SWAPPED]]#0, %arg1
  return %never, %swapped#0, %chosen : f32, f32, f32
}

memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>

// CHECK-LABEL: @constant_global
func.func @constant_global() -> (i32, i32) {
  // CHECK: %[[OUTSIDE:.*]] = affine.load
  // CHECK: return %c3_i32, %[[OUTSIDE]]
  %table = memref.get_global @table : memref<2x2xi32>
  %inside = affine.load %table[1, 0] : memref<2x2xi32>
  %outside = affine.load %table[2, 0] : memref<2x2xi32>
  return %inside, %outside : i32, i32
}

// CHECK-LABEL: @split_after_join
func.func @split_after_join(%a: index, %b: index, %c: index) -> (index, index, index, index, index) {
  // CHECK: %[[PARTS:.*]]:2 = affine.delinearize_index %arg1 into (2, 4)
  // CHECK: return %arg0, %c0, %[[PARTS]]#0, %[[PARTS]]#1, %arg2
  %joined = affine.linearize_index disjoint [%a, %b, %c] by (3, 8, 5) : index
  %parts:5 = affine.delinearize_index %joined into (3, 1, 2, 4, 5) : index, index, index, index, index
  return %parts#0, %parts#1, %parts#2, %parts#3, %parts#4 : index, index, index, index, index
}

// CHECK-LABEL: @join_after_split
func.func @join_after_split(%a: index, %b: index) -> (index, index) {
  // CHECK-NEXT: %[[PARTS:.*]]:2 = affine.delinearize_index %arg0 into (2, 15)
  // CHECK-NEXT: %[[JOINED:.*]] = affine.linearize_index [%arg1, %[[PARTS]]#1] by (7, 15)
  // CHECK-NEXT: return %[[JOINED]], %arg1
  %zero = arith.constant 0 : index
  %parts:3 = affine.delinearize_index %a into (2, 3, 5) : index, index, index
  %joined = affine.linearize_index [%zero, %b, %parts#1, %parts#2] by (9, 7, 3, 5) : index
  %other:2 = affine.delinearize_index %b into (4) : index, index
  %summed = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%other#0, %other#1)
  return %joined, %summed : index, index
}

// -----

// Ops that feed each other in a graph region do not keep the pass busy.
// CHECK: affine.apply
// CHECK: affine.min
%a = affine.apply affine_map<(d0) -> (d0 + 1)>(%b)
%b = affine.apply affine_map<(d0) -> (d0 + 1)>(%a)
%c = affine.min affine_map<(d0) -> (d0, 1)>(%d)
%d = affine.min affine_map<(d0) -> (d0, 2)>(%c)
%e:2 = affine.delinearize_index %f into (2, 4) : index, index
%f = affine.linearize_index disjoint [%e#0, %e#1] by (2, 4) : index
"test.use"(%a, %b, %c, %d, %f) : (index, index, index, index, index) -> ()
