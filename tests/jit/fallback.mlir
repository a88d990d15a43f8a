// REQUIRES: clang-22, target=x86_64{{.*}}
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run --backend=llvm %S/llvm-dialect.mlir | FileCheck %S/llvm-dialect.mlir --match-full-lines
// RUN: not terrace run --backend=jit %s 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not env PATH= terrace run %s 2>&1 | FileCheck %s --check-prefixes=REFUSED,REMEDY
// RUN: env PATH= terrace run -O2 %S/../../examples/matmul.mlir 2>&1 | FileCheck %s --check-prefix=SLOWER

// SLOWER: terrace: note: using the embedded back end, which optimises less: cannot find clang
// SLOWER-NEXT: ( ( 58, 64 ), ( 139, 154 ) )

func.func @main(%count: i32) {
  // REFUSED: [[@LINE+2]]:11: error: the embedded back end cannot compile 'llvm.sitofp': it has no 'f80'
  // REMEDY: note: LLVM was not tried: cannot find clang on PATH; install clang 16 or newer
  %long = arith.sitofp %count : i32 to f80
  %short = arith.truncf %long : f80 to f32
  // CHECK: 1
  vector.print %short : f32
  return
}
