// REQUIRES: clang-22
// RUN: not terrace run %s -e bytes 2>&1 | FileCheck %s --check-prefix=BYTES
// RUN: not terrace run %s -e elements 2>&1 | FileCheck %s --check-prefix=ELEMENTS
// RUN: not terrace run %s -e static 2>&1 | FileCheck %s --check-prefix=STATIC
// RUN: not terrace run %s -e strides 2>&1 | FileCheck %s --check-prefix=STRIDES
// RUN: not terrace run %s -e memory 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: not terrace run %s -e realloc 2>&1 | FileCheck %s --check-prefix=REALLOC
// RUN: not terrace run %s -e negative_realloc 2>&1 | FileCheck %s --check-prefix=NEGATIVE_REALLOC
// RUN: not terrace run %s -e stack 2>&1 | FileCheck %s --check-prefix=STACK
// RUN: not terrace run %s -e tensor 2>&1 | FileCheck %s --check-prefix=TENSOR
// RUN: not terrace run %s -e view 2>&1 | FileCheck %s --check-prefix=VIEW
// RUN: not terrace run %s -e expansion 2>&1 | FileCheck %s --check-prefix=EXPANSION
// RUN: not terrace run %s -e memory --backend=llvm 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: terrace run %s -e empty

func.func @bytes() {
  %n = arith.constant 0x2000000000000001 : index
  // BYTES: :[[@LINE+1]]:{{[0-9]+}}: error: the size of this 'memref<?xf64>' is too large
  %m = memref.alloc(%n) : memref<?xf64>
  return
}

func.func @elements() {
  %n = arith.constant 0x100000000 : index
  // ELEMENTS: :[[@LINE+1]]:{{[0-9]+}}: error: the size of this 'memref<?x?xi8>' is too large
  %m = memref.alloc(%n, %n) : memref<?x?xi8>
  return
}

func.func @static() {
  // STATIC: :[[@LINE+1]]:{{[0-9]+}}: error: the size of this 'memref<4294967296x4294967296xi8>' is too large
  %m = memref.alloc() : memref<4294967296x4294967296xi8>
  return
}

func.func @strides() {
  %n = arith.constant 0x4000000000000000 : index
  // STRIDES: :[[@LINE+1]]:{{[0-9]+}}: error: the span of this {{.*}} is too large
  %m = memref.alloc()[%n] : memref<5xi8, strided<[?]>>
  return
}

func.func @memory() {
  %n = arith.constant 0x20000000000000 : index
  // MEMORY: :[[@LINE+1]]:{{[0-9]+}}: error: out of memory: cannot allocate 9007199254740992 bytes
  %m = memref.alloc(%n) : memref<?xi8>
  return
}

func.func @realloc() {
  %n = arith.constant 0x20000000000000 : index
  %old = memref.alloc() : memref<4xi8>
  // REALLOC: :[[@LINE+1]]:{{[0-9]+}}: error: out of memory
  %m = memref.realloc %old(%n) : memref<4xi8> to memref<?xi8>
  return
}

func.func @negative_realloc() {
  %n = arith.constant -1 : index
  %old = memref.alloc() : memref<4xi8>
  // NEGATIVE_REALLOC: :[[@LINE+1]]:{{[0-9]+}}: error: the size -1 is negative
  %m = memref.realloc %old(%n) : memref<4xi8> to memref<?xi8>
  return
}

func.func @stack() {
  %n = arith.constant 0x20000000000 : index
  // STACK: :[[@LINE+1]]:{{[0-9]+}}: error: this 'memref<?xi8>' is too large for the stack
  %m = memref.alloca(%n) : memref<?xi8>
  return
}

func.func @tensor() {
  %n = arith.constant 0x4000000000000001 : index
  %x = arith.constant 1 : i32
  // TENSOR: :[[@LINE+1]]:{{[0-9]+}}: error: the size of this 'memref<?xi32>' is too large
  %t = tensor.splat %x[%n] : tensor<?xi32>
  return
}

func.func @view() {
  %n = arith.constant 0x4000000000000001 : index
  %c0 = arith.constant 0 : index
  %bytes = memref.alloc() : memref<4xi8>
  // VIEW: :[[@LINE+1]]:{{[0-9]+}}: error: the size of this 'memref<?xi32>' is too large
  %m = memref.view %bytes[%c0][%n] : memref<4xi8> to memref<?xi32>
  return
}

func.func @expansion() {
  %n = arith.constant 0x100000000 : index
  %c0 = arith.constant 0 : index
  %flat = memref.alloc(%c0) : memref<?xi8>
  // EXPANSION: :[[@LINE+1]]:{{[0-9]+}}: error: the new shape is too large
  %m = memref.expand_shape %flat [[0, 1]] output_shape [%n, %n] : memref<?xi8> into memref<?x?xi8>
  return
}

// Nothing overflows where one size is 0.
func.func @empty() {
  %n = arith.constant 0x4000000000000000 : index
  %m = memref.alloc(%n, %n) : memref<?x0x?xf32>
  memref.dealloc %m : memref<?x0x?xf32>
  return
}
