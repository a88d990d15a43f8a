// REQUIRES: clang-22
// RUN: terrace run %s -O3 --profile --backend=jit 2>&1 | FileCheck %s
// RUN: terrace run %s -O0 --profile --verify-each 2>&1 | FileCheck %s
// RUN: terrace run %s -O3 --profile --threads=2 --backend=llvm 2>&1 | FileCheck %s
// RUN: terrace run %s -O3 2>&1 | count 1

// CHECK: 128
// CHECK-NEXT: time, ms  share     calls     rate          op
// CHECK-DAG: {{[0-9.]+ +[0-9.]+% +3 +[0-9.]+}} GFLOP/s {{.*}}profile.mlir:[[#@LINE+8]]:5: linalg.matmul
// CHECK-DAG: {{[0-9.]+ +[0-9.]+% +1 +[0-9.]+}} GB/s {{.*}}profile.mlir:[[#@LINE+4]]:3: linalg.fill
func.func @main() {
  %a = memref.alloc() : memref<128x128xf32>
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%a : memref<128x128xf32>)
  %c = memref.get_global @zeros : memref<128x128xf32>
  affine.for %i = 0 to 3 {
    linalg.matmul ins(%a, %a : memref<128x128xf32>, memref<128x128xf32>) outs(%c : memref<128x128xf32>)
  }
  %sum = affine.load %c[5, 7] : memref<128x128xf32>
  %three = arith.constant 3.0 : f32
  %mean = arith.divf %sum, %three : f32
  vector.print %mean : f32
  memref.dealloc %a : memref<128x128xf32>
  return
}

memref.global "private" @zeros : memref<128x128xf32> = dense<0.0>
