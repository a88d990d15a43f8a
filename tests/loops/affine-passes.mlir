// RUN: terrace opt %s --affine-parallelize=parallel-reductions | FileCheck %s --check-prefix=PARALLEL
// RUN: terrace opt %s --affine-loop-tile=tile-sizes=32,8 --mlir-print-local-scope | FileCheck %s --check-prefix=TILE
// RUN: terrace opt %s --affine-loop-fusion | FileCheck %s --check-prefix=FUSE
// RUN: terrace opt %s --convert-linalg-to-affine-loops --affine-loop-fusion | terrace run | FileCheck %s

!m = memref<100x64xf32>

// PARALLEL-LABEL: @down_columns
// PARALLEL-NEXT: affine.for
// PARALLEL-NEXT: affine.parallel
// TILE-LABEL: @down_columns
// TILE-NEXT: affine.for %[[I:.*]] = 1 to 100 step 32
// TILE-NEXT: affine.for %[[J:.*]] = 0 to 64 step 8
// TILE-NEXT: to min affine_map<(d0) -> (d0 + 32, 100)>(%[[I]])
// TILE-NEXT: to affine_map<(d0) -> (d0 + 8)>(%[[J]])
func.func @down_columns(%a: !m) {
  affine.for %i = 1 to 100 {
    affine.for %j = 0 to 64 {
      %x = affine.load %a[%i - 1, %j] : !m
      affine.store %x, %a[%i, %j] : !m
    }
  }
  return
}

// TILE-LABEL: @diagonal
// TILE-NOT: step
func.func @diagonal(%a: !m) {
  affine.for %i = 1 to 100 {
    affine.for %j = 0 to 63 {
      %x = affine.load %a[%i - 1, %j + 1] : !m
      affine.store %x, %a[%i, %j] : !m
    }
  }
  return
}

// PARALLEL-LABEL: @sum
// PARALLEL: %[[TOTAL:.*]] = affine.parallel {{.*}} reduce ("addf")
// PARALLEL: arith.addf %arg1, %[[TOTAL]]
// TILE-LABEL: @sum
func.func @sum(%a: !m, %first: f32) -> f32 {
  %sum = affine.for %i = 0 to 100 iter_args(%partial = %first) -> f32 {
    %x = affine.load %a[%i, 0] : !m
    %next = arith.addf %partial, %x : f32
    affine.yield %next : f32
  }
  return %sum : f32
}

// The third loop reads ahead of what the second has written.
// FUSE-LABEL: @chain
// FUSE-COUNT-2: affine.for
// FUSE-NOT: affine.for
// FUSE: return
func.func @chain(%a: !m, %x: f32) {
  affine.for %i = 0 to 99 {
    affine.store %x, %a[%i, 0] : !m
  }
  affine.for %i = 0 to 99 {
    %y = affine.load %a[%i, 0] : !m
    affine.store %y, %a[%i, 1] : !m
  }
  affine.for %i = 0 to 99 {
    %y = affine.load %a[%i + 1, 1] : !m
    affine.store %y, %a[%i, 2] : !m
  }
  return
}

// A window over sums that a reduction makes must see whole sums.
// CHECK: 12
func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %image = memref.alloca() : memref<8xf32>
  %filter = memref.alloca() : memref<3xf32>
  %window = memref.alloca() : memref<4xf32>
  %sums = memref.alloca() : memref<6xf32>
  %out = memref.alloca() : memref<3xf32>
  linalg.fill ins(%one : f32) outs(%image : memref<8xf32>)
  linalg.fill ins(%one : f32) outs(%window : memref<4xf32>)
  linalg.fill ins(%one : f32) outs(%filter : memref<3xf32>)
  linalg.fill ins(%zero : f32) outs(%sums : memref<6xf32>)
  linalg.conv_1d ins(%image, %filter : memref<8xf32>, memref<3xf32>) outs(%sums : memref<6xf32>)
  linalg.fill ins(%zero : f32) outs(%out : memref<3xf32>)
  linalg.conv_1d ins(%sums, %window : memref<6xf32>, memref<4xf32>) outs(%out : memref<3xf32>)
  %first = memref.load %out[%c0] : memref<3xf32>
  vector.print %first : f32
  return
}
