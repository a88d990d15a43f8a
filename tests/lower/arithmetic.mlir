// REQUIRES: clang-22
// RUN: terrace lower %s | clang-22 -w -x ir - -lm -o %t && not --crash %t | FileCheck %s --match-full-lines
// RUN: terrace lower -O2 %s | clang-22 -w -O2 -x ir - -lm -o %t && not --crash %t | FileCheck %s --match-full-lines

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.mlir.global private constant @format("%g\n\00")

func.func @show(%value: f64) {
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  return
}

func.func @show_index(%value: index) {
  %int = arith.index_cast %value : index to i64
  %float = arith.sitofp %int : i64 to f64
  call @show(%float) : (f64) -> ()
  return
}

func.func @integers(%a: index, %b: index) {
  %0 = arith.ceildivsi %a, %b : index
  %1 = arith.floordivsi %a, %b : index
  %2 = index.ceildivs %a, %b
  %3 = index.floordivs %a, %b
  %4 = math.ipowi %a, %b : index
  %5 = math.ipowi %b, %a : index
  call @show_index(%0) : (index) -> ()
  call @show_index(%1) : (index) -> ()
  call @show_index(%2) : (index) -> ()
  call @show_index(%3) : (index) -> ()
  call @show_index(%4) : (index) -> ()
  call @show_index(%5) : (index) -> ()
  %difference = index.sub %b, %a
  %zero = index.constant 0
  %wrapped = index.cmp ugt(%difference, %zero)
  %bit = arith.index_castui %wrapped : i1 to index
  call @show_index(%bit) : (index) -> ()
  return
}

func.func @floats(%tiny: f64, %v: vector<2xf64>, %n: i64) {
  %0 = math.log1p %tiny : f64
  call @show(%0) : (f64) -> ()
  %roots = math.cbrt %v : vector<2xf64>
  %1 = llvm.extractelement %roots[%n : i64] : vector<2xf64>
  call @show(%1) : (f64) -> ()
  %minus_two = arith.constant -2 : i64
  %2 = math.fpowi %1, %minus_two : f64, i64
  call @show(%2) : (f64) -> ()
  %3 = math.clampf %1 to [%tiny, %2] : f64
  call @show(%3) : (f64) -> ()
  %zero = arith.constant 0.0 : f64
  %4 = math.atan2 %zero, %zero : f64
  call @show(%4) : (f64) -> ()
  return
}

func.func @main() {
  // CHECK: -2
  // CHECK-NEXT: -3
  // CHECK-NEXT: -2
  // CHECK-NEXT: -3
  // CHECK-NEXT: -343
  // CHECK-NEXT: 0
  // CHECK-NEXT: 1
  %a = arith.constant -7 : index
  %b = arith.constant 3 : index
  call @integers(%a, %b) : (index, index) -> ()

  // CHECK-NEXT: 1e-20
  // CHECK-NEXT: 4
  // CHECK-NEXT: 0.0625
  // CHECK-NEXT: 0.0625
  // CHECK-NEXT: 0
  %tiny = arith.constant 1.0e-20 : f64
  %v = arith.constant dense<[8.0, 64.0]> : vector<2xf64>
  %n = arith.constant 1 : i64
  call @floats(%tiny, %v, %n) : (f64, vector<2xf64>, i64) -> ()

  // The message, and all before it, gets through a pipe.
  // CHECK-NEXT: 100% "done"
  %false = arith.constant false
  cf.assert %false, "100% \"done\""
  return
}
