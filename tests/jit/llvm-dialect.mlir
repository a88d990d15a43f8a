// What the standard dialects seldom or never lower to.
// RUN: env PATH= terrace run %s | FileCheck %s --match-full-lines
// RUN: env PATH= terrace run -O1 %s | FileCheck %s --match-full-lines

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @qsort(!llvm.ptr, i64, i64, !llvm.ptr)
llvm.mlir.global private constant @format("%d %.2f %.2f\n\00")
llvm.mlir.global private @numbers(dense<[3, -1, 2, 0]> : tensor<4xi32>) : !llvm.array<4 x i32>
llvm.mlir.global private @record() : !llvm.struct<(i8, ptr)> {
  %empty = llvm.mlir.zero : !llvm.struct<(i8, ptr)>
  %all = llvm.mlir.addressof @numbers : !llvm.ptr
  %last = llvm.getelementptr %all[3] : (!llvm.ptr) -> !llvm.ptr, i32
  %record = llvm.insertvalue %last, %empty[1] : !llvm.struct<(i8, ptr)>
  llvm.return %record : !llvm.struct<(i8, ptr)>
}

llvm.func @order(%a: !llvm.ptr, %b: !llvm.ptr) -> i32 {
  %x = llvm.load %a : !llvm.ptr -> i32
  %y = llvm.load %b : !llvm.ptr -> i32
  %order = llvm.intr.scmp(%x, %y) : (i32, i32) -> i32
  llvm.return %order : i32
}

llvm.func @farewell() {
  vector.print str "after main\n"
  llvm.return
}
llvm.mlir.global_dtors dtors = [@farewell], priorities = [0 : i32], data = [#llvm.zero]

func.func @bits(%a: i24, %b: i24, %bytes: vector<2xi8>) {
  // CHECK: 5649426
  // CHECK-NEXT: 3430143
  // CHECK-NEXT: 8388607
  // CHECK-NEXT: 1
  %wide = arith.extui %a : i24 to i32
  %swapped = llvm.intr.bswap(%wide) : (i32) -> i32
  %eight = arith.constant 8 : i32
  %shown = arith.shrui %swapped, %eight : i32
  vector.print %shown : i32
  %distance = arith.constant 32 : i24
  %ones = arith.constant -1 : i24
  %funnel = llvm.intr.fshl(%a, %ones, %distance) : (i24, i24, i24) -> i24
  vector.print %funnel : i24
  %capped = llvm.intr.sadd.sat(%a, %b) : (i24, i24) -> i24
  vector.print %capped : i24
  %product = "llvm.intr.umul.with.overflow"(%a, %b) : (i24, i24) -> !llvm.struct<(i24, i1)>
  %overflows = llvm.extractvalue %product[1] : !llvm.struct<(i24, i1)>
  vector.print %overflows : i1

  // CHECK-NEXT: ( 1, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1 )
  %flags = llvm.bitcast %bytes : vector<2xi8> to vector<16xi1>
  vector.print %flags : vector<16xi1>
  return
}

// The top byte of one lane lies next to the other lane.
func.func @wide_lanes(%lanes: vector<2xi136>) {
  // CHECK-NEXT: ( 0, 255 )
  %slot = memref.alloca() : memref<vector<2xi136>>
  memref.store %lanes, %slot[] : memref<vector<2xi136>>
  %loaded = memref.load %slot[] : memref<vector<2xi136>>
  %distance = arith.constant dense<128> : vector<2xi192>
  %wider = arith.extui %loaded : vector<2xi136> to vector<2xi192>
  %top = arith.shrui %wider, %distance : vector<2xi192>
  %shown = arith.trunci %top : vector<2xi192> to vector<2xi64>
  vector.print %shown : vector<2xi64>
  return
}

func.func @quad(%a: f64) {
  // The sum has more digits than an f64.
  // CHECK-NEXT: 1e-30
  %one = arith.constant 1.0 : f128
  %tiny = arith.extf %a : f64 to f128
  %sum = arith.addf %one, %tiny : f128
  %back = arith.subf %sum, %one : f128
  %ratio = arith.divf %back, %tiny : f128
  %near = arith.truncf %ratio : f128 to f16
  %scale = arith.extf %near : f16 to f64
  %shown = arith.mulf %scale, %a : f64
  vector.print %shown : f64
  return
}

func.func @main() {
  %a = arith.constant 0x123456 : i24
  %b = arith.constant 0x7FFF00 : i24
  %bytes = arith.constant dense<[5, -128]> : vector<2xi8>
  call @bits(%a, %b, %bytes) : (i24, i24, vector<2xi8>) -> ()
  %lanes = arith.constant dense<[1, -1]> : vector<2xi136>
  call @wide_lanes(%lanes) : (vector<2xi136>) -> ()
  %tiny = arith.constant 1.0e-30 : f64
  call @quad(%tiny) : (f64) -> ()

  // C calls back, and a global holds an address.
  // CHECK-NEXT: 13 1.50 3.75
  %numbers = llvm.mlir.addressof @numbers : !llvm.ptr
  %order = llvm.mlir.addressof @order : !llvm.ptr
  %four = arith.constant 4 : i64
  llvm.call @qsort(%numbers, %four, %four, %order) : (!llvm.ptr, i64, i64, !llvm.ptr) -> ()
  %record = llvm.mlir.addressof @record : !llvm.ptr
  %field = llvm.getelementptr %record[0, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, ptr)>
  %last = llvm.load %field : !llvm.ptr -> !llvm.ptr
  %ten = arith.constant 10 : i32
  %before = llvm.atomicrmw add %last, %ten seq_cst : !llvm.ptr, i32
  %exchange = llvm.cmpxchg %last, %before, %ten seq_cst seq_cst : !llvm.ptr, i32
  %after = llvm.extractvalue %exchange[0] : !llvm.struct<(i32, i1)>
  %cell = memref.alloca() : memref<f64>
  %start = arith.constant 1.5 : f64
  %more = arith.constant 2.25 : f64
  memref.store %start, %cell[] : memref<f64>
  %old = memref.atomic_rmw addf %more, %cell[] : (f64, memref<f64>) -> f64
  %new = memref.load %cell[] : memref<f64>
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %after, %old, %new) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, f64, f64) -> i32
  // CHECK-NEXT: after main
  return
}
