// REQUIRES: clang-22
// RUN: terrace run --backend=llvm %s | FileCheck %s --match-full-lines
// RUN: terrace build --emit=obj %s -o %t.o && clang-22 %t.o -o %t && %t | FileCheck %s --match-full-lines

// Subnormal results keep their value, also on a processor whose own instruction would make them zero.

func.func @show(%x: f32, %y: bf16) {
  %narrow = arith.truncf %x : f32 to bf16
  %narrow_bits = arith.bitcast %narrow : bf16 to i16
  // CHECK: 54
  vector.print %narrow_bits : i16
  %row = vector.broadcast %y : bf16 to vector<8xbf16>
  %sum = arith.addf %row, %row : vector<8xbf16>
  %sum_bits = arith.bitcast %sum : vector<8xbf16> to vector<8xi16>
  // CHECK-NEXT: ( 6, 6, 6, 6, 6, 6, 6, 6 )
  vector.print %sum_bits : vector<8xi16>
  return
}

func.func @main() {
  %x = arith.constant 0x00360000 : f32
  %y = arith.constant 0x0003 : bf16
  call @show(%x, %y) : (f32, bf16) -> ()
  return
}
