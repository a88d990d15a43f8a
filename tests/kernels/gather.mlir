// RUN: terrace run %s -O3 --backend=jit -e inside | FileCheck %s
// RUN: not terrace run %s -O3 --backend=jit -e outside 2>&1 | FileCheck %s --check-prefix=OUTSIDE
// RUN: terrace opt %s --generate-kernels="tune=avx2 remarks" --verify-diagnostics -o %t

#same = affine_map<(i) -> (i)>
!rows = memref<40xindex>

// Each lane's assertion comes before any lane's load.
func.func @look_up(%last: index) -> i32 {
  %table = memref.alloca() : memref<40xi32>
  %rows = memref.alloca() : !rows
  %found = memref.alloca() : memref<40xi32>
  affine.for %i = 0 to 40 {
    %number = arith.index_cast %i : index to i32
    %mirrored = affine.apply affine_map<(i) -> (39 - i)>(%i)
    affine.store %number, %table[%i] : memref<40xi32>
    affine.store %mirrored, %rows[%i] : !rows
  }
  affine.store %last, %rows[37] : !rows
  %size = arith.constant 40 : index
  // expected-remark @+1 {{is vectorised}}
  linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel"]}
      ins(%rows : !rows) outs(%found : memref<40xi32>) {
  ^bb0(%row: index, %old: i32):
    %fits = arith.cmpi ult, %row, %size : index
    cf.assert %fits, "no such row"
    %element = memref.load %table[%row] : memref<40xi32>
    linalg.yield %element : i32
  }
  %x = affine.load %found[1] : memref<40xi32>
  %y = affine.load %found[37] : memref<40xi32>
  %sum = arith.addi %x, %y : i32
  return %sum : i32
}

// CHECK: 45
func.func @inside() -> i32 {
  %row = arith.constant 7 : index
  %sum = call @look_up(%row) : (index) -> i32
  return %sum : i32
}

// OUTSIDE: no such row
func.func @outside() -> i32 {
  %row = arith.constant 1000000000000 : index
  %sum = call @look_up(%row) : (index) -> i32
  return %sum : i32
}

// An iteration may read what an earlier one wrote.
func.func @in_place(%rows: !rows) {
  // expected-remark @+1 {{stays as loops: an output overlaps itself or another operand}}
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%rows : !rows) {
  ^bb0(%row: index):
    %next = memref.load %rows[%row] : !rows
    linalg.yield %next : index
  }
  return
}
