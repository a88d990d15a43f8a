// REQUIRES: clang-22
// RUN: terrace lower %s | clang-22 -w -x ir - -lm -o %t && %t | FileCheck %s --match-full-lines
// RUN: terrace lower -O2 %s | clang-22 -w -O2 -x ir - -lm -o %t && %t | FileCheck %s --match-full-lines

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%.4f %.4f\n\00")

func.func @show(%z: complex<f64>) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  %re = complex.re %z : complex<f64>
  %im = complex.im %z : complex<f64>
  llvm.call @printf(%format, %re, %im) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64, f64) -> i32
  return
}

func.func @main() -> i32 {
  %a = complex.constant [3.0, 4.0] : complex<f64>
  %b = complex.constant [1.0, -2.0] : complex<f64>

  // CHECK: 11.0000 -2.0000
  %product = complex.mul %a, %b : complex<f64>
  call @show(%product) : (complex<f64>) -> ()

  // CHECK-NEXT: -1.0000 2.0000
  %quotient = complex.div %a, %b : complex<f64>
  call @show(%quotient) : (complex<f64>) -> ()

  // CHECK-NEXT: 2.0000 1.0000
  %root = complex.sqrt %a : complex<f64>
  call @show(%root) : (complex<f64>) -> ()

  // The angle comes back between -pi and pi, so this is not `%a`.
  // CHECK-NEXT: 3.0000 -2.2832
  %power = complex.exp %a : complex<f64>
  %logarithm = complex.log %power : complex<f64>
  call @show(%logarithm) : (complex<f64>) -> ()

  %status = arith.constant 0 : i32
  return %status : i32
}
