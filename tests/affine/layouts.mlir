// REQUIRES: clang-22
// RUN: split-file %s %t
// RUN: terrace run %t/tiled.mlir | FileCheck %s
// RUN: terrace run -O2 %t/tiled.mlir | FileCheck %s
// RUN: not terrace lower %t/dynamic.mlir 2>&1 | FileCheck %s --check-prefix=DYNAMIC

// CHECK: ( 10, 11, 12, 13, 14, -1 )
// DYNAMIC: error: {{.*}} is not strided, and so needs a static shape

//--- tiled.mlir
!tiled = memref<3x5xindex, affine_map<(i, j) -> (i floordiv 2, j floordiv 4, i mod 2, j mod 4)>>

func.func @count(%m: !tiled) {
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 5 {
      %n = affine.apply affine_map<(i, j) -> (i * 5 + j)>(%i, %j)
      affine.store %n, %m[%i, %j] : !tiled
    }
  }
  return
}

func.func @main() {
  %m = memref.alloc() : !tiled
  call @count(%m) : (!tiled) -> ()
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -1 : index
  %row = vector.transfer_read %m[%c2, %c0], %pad : !tiled, vector<6xindex>
  %signed = arith.index_cast %row : vector<6xindex> to vector<6xi32>
  vector.print %signed : vector<6xi32>
  memref.dealloc %m : !tiled
  return
}

//--- dynamic.mlir
func.func private @f(memref<?xf32, affine_map<(i) -> (i floordiv 2, i mod 2)>>)
