// REQUIRES: clang-22
// RUN: rm -rf %t && mkdir %t && terrace build --emit=shared %s -o %t/libkernels.so 2>&1 | FileCheck %s --check-prefix=WARNING
// RUN: clang-22 -Wall -Werror -I %t %S/Inputs/call-kernels.c %t/libkernels.so -o %t/call && %t/call | FileCheck %s --match-full-lines

// CHECK: 3 7 7 7
// CHECK-NEXT: -2 1
func.func @filled(%size: index, %value: i16) -> (memref<?xi16>, index) attributes {llvm.emit_c_interface} {
  %buffer = memref.alloc(%size) : memref<?xi16>
  linalg.fill ins(%value : i16) outs(%buffer : memref<?xi16>)
  return %buffer, %size : memref<?xi16>, index
}

func.func @turned(%z: complex<f32>) -> complex<f32> attributes {llvm.emit_c_interface} {
  %i = complex.constant [0.0 : f32, 1.0 : f32] : complex<f32>
  %turned = complex.mul %z, %i : complex<f32>
  return %turned : complex<f32>
}

// WARNING: [[@LINE+1]]:1: warning: 'odd' is left out of the header
func.func @odd(%number: i24) attributes {llvm.emit_c_interface} {
  return
}
