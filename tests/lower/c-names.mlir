// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run %s --backend=llvm | FileCheck %s --match-full-lines
// RUN: terrace run %s -O2 --threads=2 | FileCheck %s --match-full-lines
// RUN: terrace opt %s --finalize-memref-to-llvm | terrace run | FileCheck %s --match-full-lines
// RUN: terrace opt %s --convert-math-to-libm | FileCheck %s --check-prefix=LIBM

// LIBM: func.func private @terrace.extern.log(f64) -> f64 attributes {llvm.readnone, terrace.link_name = "log"}

// None of these gets the calls that lowering, LLVM or the run-time library makes.
memref.global "private" @free : memref<f64> = dense<100.0>
memref.global "private" constant @printf : memref<f64> = dense<1.0>

func.func private @log(%x: f64) -> f64 {
  vector.print str "own log\n"
  return %x : f64
}

// Nothing else can call a public function of a whole program either.
func.func @erf(%x: f64) -> f64 {
  %y = math.erf %x : f64
  return %y : f64
}

func.func private @fmod(%x: f64) -> f64 {
  return %x : f64
}

func.func private @malloc(%bytes: i64) -> !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  return %null : !llvm.ptr
}

func.func @memcpy() {
  return
}

func.func private @printNewline() {
  return
}

llvm.func internal @pthread_create() {
  llvm.return
}

func.func @compute(%x: f64, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7.0 : f64
  // CHECK: own log
  %same = call @log(%x) : (f64) -> f64
  // CHECK-NEXT: 4.60517
  %log = math.log %same : f64
  vector.print %log : f64
  // CHECK-NEXT: 1
  %erf = call @erf(%x) : (f64) -> f64
  vector.print %erf : f64
  // CHECK-NEXT: 2
  %rest = arith.remf %x, %seven : f64
  vector.print %rest : f64
  // CHECK-NEXT: 100
  %a = memref.alloc(%n) : memref<?xf64>
  %b = memref.alloc(%n) : memref<?xf64>
  scf.forall (%i) in (%n) {
    memref.store %x, %a[%i] : memref<?xf64>
  }
  memref.copy %a, %b : memref<?xf64> to memref<?xf64>
  %copied = memref.load %b[%c0] : memref<?xf64>
  vector.print %copied : f64
  memref.dealloc %a : memref<?xf64>
  memref.dealloc %b : memref<?xf64>
  return
}

func.func @main() {
  %n = arith.constant 1000 : index
  %global = memref.get_global @free : memref<f64>
  %x = memref.load %global[] : memref<f64>
  call @compute(%x, %n) : (f64, index) -> ()
  return
}
