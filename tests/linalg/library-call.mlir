// REQUIRES: clang-22
// RUN: split-file %s %t
// RUN: terrace run %t/main.mlir %t/library.c | FileCheck %s

// CHECK: ( 0, 7, 0, 7 )

//--- main.mlir
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %m = memref.alloca() : memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%m : memref<4xi32>)
  %odd = memref.subview %m[1] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2], offset: 1>>
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"], library_call = "sevens"}
      outs(%odd : memref<2xi32, strided<[2], offset: 1>>) {
  ^bb0(%old: i32):
    linalg.yield %old : i32
  }
  %v = vector.load %m[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

//--- library.c
typedef struct { int *allocated, *aligned; long offset, size, stride; } View;

void _mlir_ciface_sevens(View *v) {
  for (long i = 0; i < v->size; i++) v->aligned[v->offset + i * v->stride] = 7;
}
