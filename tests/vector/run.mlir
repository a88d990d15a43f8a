// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run -O2 %s | FileCheck %s

memref.global "private" @numbers : memref<8xi32> = dense<[0, 1, 2, 3, 4, 5, 6, 7]>

// CHECK: ( 3, 4 )
// CHECK-NEXT: ( ( 1, 2 ), ( 9, 4 ) )
func.func @rows_by_value(%one: index) {
  %v = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  %row = vector.extract %v[%one] : vector<2xi32> from vector<2x2xi32>
  vector.print %row : vector<2xi32>
  %nine = arith.constant 9 : i32
  %w = vector.insert %nine, %v[%one, 0] : i32 into vector<2x2xi32>
  vector.print %w : vector<2x2xi32>
  return
}

// A memref has a byte for each bit.
// CHECK-NEXT: ( 1, 1, 1 )
func.func @load_of_bits(%one: index) {
  %m = memref.alloca() : memref<4xi1>
  %true = arith.constant true
  linalg.fill ins(%true : i1) outs(%m : memref<4xi1>)
  %v = vector.load %m[%one] : memref<4xi1>, vector<3xi1>
  vector.print %v : vector<3xi1>
  return
}

// CHECK-NEXT: ( 2, -1, 6 )
// CHECK-NEXT: ( 2, -1, 4 )
// CHECK-NEXT: ( 6, -1, 0 )
func.func @strided_accesses(%one: index) {
  %all = memref.get_global @numbers : memref<8xi32>
  %even = memref.subview %all[0] [4] [2] : memref<8xi32> to memref<4xi32, strided<[2]>>
  %mask = arith.constant dense<[true, false, true]> : vector<3xi1>
  %rest = arith.constant dense<-1> : vector<3xi32>
  %a = vector.maskedload %even[%one], %mask, %rest : memref<4xi32, strided<[2]>>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %a : vector<3xi32>
  %b = vector.expandload %even[%one], %mask, %rest : memref<4xi32, strided<[2]>>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %b : vector<3xi32>
  %at = arith.constant dense<[2, 99, -1]> : vector<3xi32>
  %c = vector.gather %even[%one][%at], %mask, %rest : memref<4xi32, strided<[2]>>, vector<3xi32>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %c : vector<3xi32>
  return
}

// CHECK-NEXT: ( ( 1, 2 ), ( -1, 4 ) )
// CHECK-NEXT: ( 1, 2, 4 )
func.func @masked_rows(%one: index) {
  %v = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  %mask = arith.constant dense<[[true, true], [false, true]]> : vector<2x2xi1>
  %rest = arith.constant dense<-1> : vector<2x2xi32>
  %m = memref.alloca() : memref<3x3xi32>
  vector.maskedstore %m[%one, %one], %mask, %v : memref<3x3xi32>, vector<2x2xi1>, vector<2x2xi32>
  %w = vector.maskedload %m[%one, %one], %mask, %rest : memref<3x3xi32>, vector<2x2xi1>, vector<2x2xi32> into vector<2x2xi32>
  vector.print %w : vector<2x2xi32>
  %list = memref.alloca() : memref<5xi32>
  vector.compressstore %list[%one], %mask, %v : memref<5xi32>, vector<2x2xi1>, vector<2x2xi32>
  %kept = vector.load %list[%one] : memref<5xi32>, vector<3xi32>
  vector.print %kept : vector<3xi32>
  return
}

// CHECK-NEXT: ( ( 1, 2 ), ( -1, -1 ) )
func.func @memref_of_vectors(%one: index) {
  %v = arith.constant dense<[[1, 2], [3, 4]]> : vector<2x2xi32>
  %pad = arith.constant dense<-1> : vector<2xi32>
  %m = memref.alloca() : memref<2xvector<2xi32>>
  vector.transfer_write %v, %m[%one] : vector<2x2xi32>, memref<2xvector<2xi32>>
  %w = vector.transfer_read %m[%one], %pad : memref<2xvector<2xi32>>, vector<2x2xi32>
  vector.print %w : vector<2x2xi32>
  return
}

func.func @main() {
  %one = arith.constant 1 : index
  call @rows_by_value(%one) : (index) -> ()
  call @load_of_bits(%one) : (index) -> ()
  call @strided_accesses(%one) : (index) -> ()
  call @masked_rows(%one) : (index) -> ()
  call @memref_of_vectors(%one) : (index) -> ()
  return
}
