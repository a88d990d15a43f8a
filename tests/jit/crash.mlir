// RUN: not terrace run --backend=jit %s 2>&1 | FileCheck %s
// CHECK: before
// CHECK-NEXT: terrace: error: the program crashed on a bad memory access or a full stack (SIGSEGV)

func.func @main() {
  vector.print str "before\n"
  call @forever() : () -> ()
  return
}

func.func @forever() {
  call @forever() : () -> ()
  return
}
