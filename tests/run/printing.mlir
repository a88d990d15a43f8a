// REQUIRES: clang-22
// RUN: terrace run %s 2>%t | FileCheck %s --strict-whitespace --match-full-lines
// RUN: FileCheck %s --check-prefix=STDERR --input-file %t

// The support is in the output of `lower` too.
// RUN: terrace lower %s -o %t.ll && clang-22 -w %t.ll -o %t.exe && %t.exe | FileCheck %s --strict-whitespace

memref.global @cube : memref<2x2x2xf32> = dense<[[[1.0, 2.5], [3.0, 4.0]], [[5.0, 6.0], [7.0, 1.0e10]]]>
memref.global @other : memref<2x2x2xf32> = dense<[[[1.0, 2.5], [3.0, 4.0]], [[5.0, -6.0], [7.0, 1.0e10]]]>
memref.global @letters : memref<2xi8> = dense<[72, 105]>
memref.global @pair : memref<complex<f64>> = dense<(1.5, -2.0)>
memref.global @halves : memref<2xbf16> = dense<[0.5, 3.0]>

func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI8(memref<*xi8>) attributes {llvm.emit_c_interface}
func.func private @printMemrefC64(memref<*xcomplex<f64>>)
func.func private @printMemref1dBF16(memref<2xbf16>) attributes {llvm.emit_c_interface}
func.func private @verifyMemRefF32(memref<*xf32>, memref<*xf32>) -> i64 attributes {llvm.emit_c_interface}
func.func private @rtclock() -> f64
func.func private @printFlops(f64)

func.func @main() -> i32 {
  //      CHECK:Unranked Memref base@ = 0x{{[0-9a-f]+}} rank = 3 offset = 0 sizes = [2, 2, 2] strides = [4, 2, 1] data = {{$}}
  // CHECK-NEXT:{{\[\[\[}}1,    2.5], {{$}}
  // CHECK-NEXT:  [3,    4]], {{$}}
  // CHECK-NEXT: {{\[\[}}5,    6], {{$}}
  // CHECK-NEXT:  [7,    1e+10]]]
  %cube = memref.get_global @cube : memref<2x2x2xf32>
  %any = memref.cast %cube : memref<2x2x2xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()

  // CHECK-NEXT:{{.*}} rank = 1 offset = 1 sizes = [2] strides = [4] data = {{$}}
  // CHECK-NEXT:[2.5,  6]
  %line = memref.subview %cube[0, 0, 1] [2, 1, 1] [1, 1, 1] : memref<2x2x2xf32> to memref<2xf32, strided<[4], offset: 1>>
  %any_line = memref.cast %line : memref<2xf32, strided<[4], offset: 1>> to memref<*xf32>
  call @printMemrefF32(%any_line) : (memref<*xf32>) -> ()

  // CHECK:[H,  i]
  %letters = memref.get_global @letters : memref<2xi8>
  %any_letters = memref.cast %letters : memref<2xi8> to memref<*xi8>
  call @printMemrefI8(%any_letters) : (memref<*xi8>) -> ()

  // CHECK-NEXT:{{.*}} rank = 0 offset = 0 sizes = [] strides = [] data = {{$}}
  // CHECK-NEXT:[(1.5,-2)]
  %pair = memref.get_global @pair : memref<complex<f64>>
  %any_pair = memref.cast %pair : memref<complex<f64>> to memref<*xcomplex<f64>>
  call @printMemrefC64(%any_pair) : (memref<*xcomplex<f64>>) -> ()

  // CHECK-NEXT:Memref base@{{.*}}
  // CHECK-NEXT:[0.5,  3]
  %halves = memref.get_global @halves : memref<2xbf16>
  call @printMemref1dBF16(%halves) : (memref<2xbf16>) -> ()

  // CHECK-NEXT:1
  // STDERR: 6 != -6 offset = 5
  %other = memref.get_global @other : memref<2x2x2xf32>
  %any_other = memref.cast %other : memref<2x2x2xf32> to memref<*xf32>
  %errors = call @verifyMemRefF32(%any, %any_other) : (memref<*xf32>, memref<*xf32>) -> i64
  vector.print %errors : i64

  // Just over half way between two bf16 values; by way of an f32, it would be a tie and go down.
  // CHECK-NEXT:1.00781
  %fine = arith.constant 1.00390625000001 : f64
  %coarse = call @round(%fine) : (f64) -> bf16
  vector.print %coarse : bf16

  // CHECK-NEXT:1
  // STDERR-NEXT: 2.500000 GFLOPS
  %now = call @rtclock() : () -> f64
  %long_ago = arith.constant 1.0e9 : f64
  %is_later = arith.cmpf ogt, %now, %long_ago : f64
  vector.print %is_later : i1
  %flops = arith.constant 2.5e9 : f64
  call @printFlops(%flops) : (f64) -> ()
  %zero = arith.constant 0 : i32
  return %zero : i32
}

func.func @round(%value: f64) -> bf16 {
  %rounded = arith.truncf %value : f64 to bf16
  return %rounded : bf16
}
