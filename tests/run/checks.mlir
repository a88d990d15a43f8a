// REQUIRES: clang-22
// RUN: terrace build --checks=on %s -o %t

// The number of arguments chooses the fault.
// RUN: %t | FileCheck %s --check-prefix=NONE
// RUN: not %t x 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: not %t x x 2>&1 | FileCheck %s --check-prefix=STORE
// RUN: not %t x x x 2>&1 | FileCheck %s --check-prefix=SUBVIEW
// RUN: not %t x x x x 2>&1 | FileCheck %s --check-prefix=CAST
// RUN: not %t x x x x x 2>&1 | FileCheck %s --check-prefix=RANK
// RUN: not %t x x x x x x 2>&1 | FileCheck %s --check-prefix=COPY
// RUN: not %t x x x x x x x 2>&1 | FileCheck %s --check-prefix=EXPAND
// RUN: not %t x x x x x x x x 2>&1 | FileCheck %s --check-prefix=VECTOR
// RUN: not %t x x x x x x x x x 2>&1 | FileCheck %s --check-prefix=TRANSFER
// RUN: not %t x x x x x x x x x x 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: not %t x x x x x x x x x x x 2>&1 | FileCheck %s --check-prefix=LINALG
// RUN: not %t x x x x x x x x x x x x 2>&1 | FileCheck %s --check-prefix=WINDOW

// They are on by default only for `run -O0`.
// RUN: not terrace run %s -- x 2>&1 | FileCheck %s --check-prefix=LOAD
// RUN: terrace run -O1 %s -- x x x | FileCheck %s --check-prefix=NONE
// RUN: terrace run --checks=off %s -- x x x | FileCheck %s --check-prefix=NONE

func.func @main(%argc: i32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i32
  %lanes = arith.constant dense<[0, 3, 100]> : vector<3xi32>
  %mask = vector.constant_mask [2] : vector<3xi1>
  %m = memref.alloca(%c2, %c3) : memref<?x?xi32>
  %wide = memref.alloca() : memref<2x5xi32>
  %unranked = memref.cast %m : memref<?x?xi32> to memref<*xi32>
  %choice = arith.index_cast %argc : i32 to index
  scf.index_switch %choice
  case 2 {
    // LOAD: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: index 5 is out of bounds for dimension 1, which has size 3
    %x = memref.load %m[%c1, %c5] : memref<?x?xi32>
    scf.yield
  }
  case 3 {
    // STORE: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: index -1 is out of bounds for dimension 1, which has size 3
    affine.store %zero, %m[0, symbol(%c1) - 2] : memref<?x?xi32>
    scf.yield
  }
  case 4 {
    // SUBVIEW: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: indices 1 to 3 are out of bounds for dimension 1, which has size 3
    %x = memref.subview %m[0, %c1] [1, 2] [1, 2] : memref<?x?xi32> to memref<1x2xi32, strided<[?, 2], offset: ?>>
    scf.yield
  }
  case 5 {
    // CAST: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the cast expects the size of dimension 1 to be 4, but it is 3
    %x = memref.cast %m : memref<?x?xi32> to memref<2x4xi32>
    scf.yield
  }
  case 6 {
    // RANK: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the cast expects the rank to be 1, but it is 2
    %x = memref.cast %unranked : memref<*xi32> to memref<?xi32>
    scf.yield
  }
  case 7 {
    // COPY: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: the copy is from size 3 to size 5 in dimension 1
    memref.copy %m, %wide : memref<?x?xi32> to memref<2x5xi32>
    scf.yield
  }
  case 8 {
    // EXPAND: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: dimension 1 has size 3, but is expanded to 4 elements
    %x = memref.expand_shape %m [[0], [1, 2]] output_shape [%c2, %c2, 2] : memref<?x?xi32> into memref<?x?x2xi32>
    scf.yield
  }
  case 9 {
    // VECTOR: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: 4 elements from position 4 are out of bounds for a memref of 6
    %x = vector.load %m[%c1, %c1] : memref<?x?xi32>, vector<4xi32>
    scf.yield
  }
  case 10 {
    // TRANSFER: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: indices 1 to 4 are out of bounds for dimension 1, which has size 3
    %x = vector.transfer_read %m[%c1, %c1], %zero {in_bounds = [true]} : memref<?x?xi32>, vector<4xi32>
    scf.yield
  }
  case 11 {
    // GATHER: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: position 7 is out of bounds for a memref of 6 elements
    %x = vector.gather %m[%c1, %c1] [%lanes], %mask, %lanes : memref<?x?xi32>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
    scf.yield
  }
  case 12 {
    // LINALG: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: dimension 1 of operand #1 of 'linalg.add' has size 5, but dimension 1 of operand #0 has size 3
    linalg.add ins(%m, %wide : memref<?x?xi32>, memref<2x5xi32>) outs(%m : memref<?x?xi32>)
    scf.yield
  }
  case 13 {
    // WINDOW: checks.mlir:[[@LINE+1]]:{{[0-9]+}}: error: dimension 0 of operand #0 of 'linalg.conv_2d' has size 2, but is indexed from 0 to 2
    linalg.conv_2d ins(%m, %m : memref<?x?xi32>, memref<?x?xi32>) outs(%m : memref<?x?xi32>)
    scf.yield
  }
  default {
    // An empty view may start at the end, and a vector may run on into the next row.
    %c0 = arith.constant 0 : index
    %empty = memref.subview %m[%c2, 0] [%c0, 1] [1, 1] : memref<?x?xi32> to memref<?x1xi32, strided<[?, 1], offset: ?>>
    %across = vector.load %m[%c0, %c2] : memref<?x?xi32>, vector<4xi32>
  }
  // NONE: finished
  vector.print str "finished\n"
  return
}
