// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run -O2 %s | FileCheck %s

// Ties go to even, small numbers keep their sign, and each format overflows in its own way.
// CHECK: ( -0.5, 2, 4, 6, -0 )
// CHECK-NEXT: ( -0.3125, 2.5, 5, nan, -0.00195312 )
// CHECK-NEXT: ( -0.625, 5, 10, inf, -0.00390625 )
func.func @tiny_floats(%v: vector<5xf32>) {
  %f4 = arith.truncf %v : vector<5xf32> to vector<5xf4E2M1FN>
  %a = arith.extf %f4 : vector<5xf4E2M1FN> to vector<5xf32>
  vector.print %a : vector<5xf32>
  %e4 = arith.truncf %v : vector<5xf32> to vector<5xf8E4M3FN>
  %b = arith.extf %e4 : vector<5xf8E4M3FN> to vector<5xf32>
  vector.print %b : vector<5xf32>
  %e5 = arith.truncf %v : vector<5xf32> to vector<5xf8E5M2>
  %twice = arith.addf %e5, %e5 : vector<5xf8E5M2>
  %c = arith.extf %twice : vector<5xf8E5M2> to vector<5xf64>
  vector.print %c : vector<5xf64>
  return
}

// CHECK-NEXT: 12
func.func @scaling(%x: f32, %scale: f32) {
  %small = arith.scaling_truncf %x, %scale : f32, f32 to f4E2M1FN
  %back = arith.scaling_extf %small, %scale : f4E2M1FN, f32 to f32
  vector.print %back : f32
  return
}

// CHECK-NEXT: ( ( 0 ), ( 1 ) )
// CHECK-NEXT: ( ( 39 ), ( 0 ) )
func.func @extended(%v: vector<2x1xi8>) {
  %sum, %carry = arith.addui_extended %v, %v : vector<2x1xi8>, vector<2x1xi1>
  vector.print %carry : vector<2x1xi1>
  %low, %high = arith.mulsi_extended %v, %v : vector<2x1xi8>
  vector.print %high : vector<2x1xi8>
  return
}

func.func @main() {
  %v = arith.constant dense<[-0.3, 2.5, 5.0, 1.0e6, -0.002]> : vector<5xf32>
  call @tiny_floats(%v) : (vector<5xf32>) -> ()
  %x = arith.constant 13.0 : f32
  %scale = arith.constant 5.0 : f32
  call @scaling(%x, %scale) : (f32, f32) -> ()
  %bytes = arith.constant dense<[[100], [-1]]> : vector<2x1xi8>
  call @extended(%bytes) : (vector<2x1xi8>) -> ()
  return
}
