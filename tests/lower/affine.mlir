// REQUIRES: clang-22
// RUN: terrace lower %s | clang-22 -w -x ir - -o %t && %t | FileCheck %s --match-full-lines
// RUN: terrace lower -O2 %s | clang-22 -w -O2 -x ir - -o %t && %t | FileCheck %s --match-full-lines

llvm.func @putchar(i32) -> i32
memref.global constant @letters : memref<6xi32> = dense<[97, 98, 99, 100, 101, 102]>

// A triangle of the letters, read at indices that go below zero before `mod`.
// CHECK: edecde
func.func @main() -> i32 {
  %letters = memref.get_global @letters : memref<6xi32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
      %letter = affine.load %letters[(%j - %i - 2) mod 6] : memref<6xi32>
      llvm.call @putchar(%letter) : (i32) -> i32
    }
  }
  %status = arith.constant 0 : i32
  return %status : i32
}
