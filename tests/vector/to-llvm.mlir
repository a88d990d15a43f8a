// RUN: terrace opt %s --convert-vector-to-llvm | FileCheck %s
// RUN: terrace opt %s --convert-vector-to-llvm='reassociate-fp-reductions use-vector-alignment force-32bit-vector-indices=0' \
// RUN:   | FileCheck %s --check-prefix=OPTIONS

// CHECK: llvm.mlir.global private constant @vector_print_str(dense<[104, 105, 0]>
// CHECK-LABEL: @printing
// CHECK: arith.extsi %arg0 : i8 to i64
// CHECK-NEXT: llvm.call @printI64
// CHECK-NEXT: llvm.call @printComma
// CHECK: llvm.call @printString
func.func @printing(%x: i8) {
  vector.print %x : i8 punctuation <comma>
  vector.print str "hi"
  return
}

// CHECK-LABEL: @element
// CHECK: llvm.extractvalue %{{.*}}[1] : !llvm.array<2 x vector<4xf32>>
// CHECK-NEXT: llvm.extractelement
func.func @element(%v: vector<2x4xf32>, %i: index) -> f32 {
  %r = vector.extract %v[1, %i] : f32 from vector<2x4xf32>
  return %r : f32
}

// CHECK-LABEL: @slice
// CHECK-NEXT: llvm.shufflevector %arg0, %arg0 [1, 2]
func.func @slice(%v: vector<4xf32>) -> vector<2xf32> {
  %r = vector.extract_strided_slice %v {offsets = [1], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return %r : vector<2xf32>
}

// CHECK-LABEL: @read_past_the_edge
// CHECK: arith.cmpi {{.*}} : vector<4xi32>
// CHECK: llvm.intr.masked.load {{.*}} {alignment = 4 : i32}
// OPTIONS: arith.cmpi {{.*}} : vector<4xi64>
// OPTIONS: llvm.intr.masked.load {{.*}} {alignment = 16 : i32}
func.func @read_past_the_edge(%m: memref<?xf32>, %pad: f32) -> vector<4xf32> {
  %i = arith.constant 3 : index
  %r = vector.transfer_read %m[%i], %pad : memref<?xf32>, vector<4xf32>
  return %r : vector<4xf32>
}

// CHECK-LABEL: @matrix_times_vector
// CHECK-COUNT-2: llvm.intr.vector.reduce.fadd{{.*}}fastmath<none>
// CHECK: arith.addf
// OPTIONS-COUNT-2: llvm.intr.vector.reduce.fadd{{.*}}fastmath<reassoc>
func.func @matrix_times_vector(%a: vector<2x3xf32>, %x: vector<3xf32>, %y: vector<2xf32>) -> vector<2xf32> {
  %r = vector.contract {
    indexing_maps = [affine_map<(i, k) -> (i, k)>, affine_map<(i, k) -> (k)>, affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } %a, %x, %y : vector<2x3xf32>, vector<3xf32> into vector<2xf32>
  return %r : vector<2xf32>
}

// CHECK-LABEL: @outer_product
// CHECK-COUNT-2: llvm.intr.fmuladd
func.func @outer_product(%a: vector<2xf32>, %b: vector<3xf32>, %c: vector<2x3xf32>) -> vector<2x3xf32> {
  %r = vector.outerproduct %a, %b, %c : vector<2xf32>, vector<3xf32>
  return %r : vector<2x3xf32>
}

// Lanes that are masked off count as minus infinity. Upstream's tiny negative number would beat the others.
// CHECK-LABEL: @masked_maximum
// CHECK-NEXT: llvm.mlir.constant(dense<0xFF800000>
func.func @masked_maximum(%m: vector<4xi1>, %v: vector<4xf32>) -> f32 {
  %r = vector.mask %m { vector.reduction <maximumf>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return %r : f32
}

// CHECK-LABEL: @strided_gather
// CHECK-NEXT: vector.gather
func.func @strided_gather(%m: memref<4xf32, strided<[2]>>, %i: index, %at: vector<1xi32>, %mask: vector<1xi1>, %v: vector<1xf32>) -> vector<1xf32> {
  %r = vector.gather %m[%i] [%at], %mask, %v : memref<4xf32, strided<[2]>>, vector<1xi32>, vector<1xi1>, vector<1xf32> into vector<1xf32>
  return %r : vector<1xf32>
}
