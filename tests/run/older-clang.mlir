// REQUIRES: clang-16, clang-22
// RUN: env TERRACE_CLANG=clang-22 terrace run --backend=llvm %s | FileCheck %s --match-full-lines
// RUN: env TERRACE_CLANG=clang-16 terrace run --backend=llvm %s | FileCheck %s --match-full-lines
// RUN: env TERRACE_CLANG=clang-16 terrace run -O2 %s | FileCheck %s --match-full-lines

// Each of these lowers to something that LLVM 16 lacks or spells otherwise.
func.func @newer(%x: vector<4xf32>, %y: vector<4xf32>, %half: f16, %memory: memref<4xf32>) attributes {no_inline} {
  // CHECK: ( 0, 2, nan, 4 )
  // CHECK-NEXT: ( -0, 1, nan, -3 )
  // CHECK-NEXT: 4
  %most = arith.maximumf %x, %y : vector<4xf32>
  %least = arith.minimumf %x, %y : vector<4xf32>
  %greatest = vector.reduction <maximumf>, %x : vector<4xf32> into f32
  vector.print %most : vector<4xf32>
  vector.print %least : vector<4xf32>
  vector.print %greatest : f32

  // CHECK-NEXT: ( -0, 0.761594, 0.995055, 0.999329 )
  // CHECK-NEXT: 0.546387
  // CHECK-NEXT: ( 1, 0.540302, -0.989992, -0.653644 )
  %tanh = math.tanh %x : vector<4xf32>
  %tan = math.tan %half : f16
  %sin, %cos = math.sincos %x : vector<4xf32>
  vector.print %tanh : vector<4xf32>
  vector.print %tan : f16
  vector.print %cos : vector<4xf32>

  // CHECK-NEXT: ( -0, 1, 7, 7 )
  %c0 = arith.constant 0 : index
  %sevens = arith.constant dense<7.0> : vector<4xf32>
  %mask = vector.constant_mask [2] : vector<4xi1>
  memref.alloca_scope {
    vector.maskedstore %memory[%c0], %mask, %x : memref<4xf32>, vector<4xi1>, vector<4xf32>
  }
  %loaded = vector.maskedload %memory[%c0], %mask, %sevens : memref<4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  vector.print %loaded : vector<4xf32>
  return
}

func.func @main() {
  %x = arith.constant dense<[-0.0, 1.0, 3.0, 4.0]> : vector<4xf32>
  %y = arith.constant dense<[0.0, 2.0, 0x7FC00000, -3.0]> : vector<4xf32>
  %half = arith.constant 0.5 : f16
  %memory = memref.alloca() : memref<4xf32>
  call @newer(%x, %y, %half, %memory) : (vector<4xf32>, vector<4xf32>, f16, memref<4xf32>) -> ()
  return
}
