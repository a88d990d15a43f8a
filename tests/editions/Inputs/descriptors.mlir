// Prints the offsets that the functions of coordinates.fir find, in a descriptor whose strides are 8, 100 and 1000.
!descriptor = !llvm.struct<(ptr, i64, i32, i8, i8, i8, i8, array<3 x array<3 x i64>>)>

llvm.func @element(!llvm.ptr, i64, i64, i32) -> !llvm.ptr
llvm.func @nested(!llvm.ptr, i64, i64) -> !llvm.ptr
llvm.func @in_memory(!llvm.ptr, i64, i64) -> !llvm.ptr
llvm.func @part(!llvm.ptr, i64) -> !llvm.ptr

func.func private @show(%address: !llvm.ptr, %base: !llvm.ptr) {
  %0 = llvm.ptrtoint %address : !llvm.ptr to i64
  %1 = llvm.ptrtoint %base : !llvm.ptr to i64
  %offset = arith.subi %0, %1 : i64
  vector.print %offset : i64
  return
}

func.func @main() {
  %1 = arith.constant 1 : i64
  %2 = arith.constant 2 : i64
  %3 = arith.constant 3 : i32
  %8 = arith.constant 8 : i64
  %100 = arith.constant 100 : i64
  %1000 = arith.constant 1000 : i64
  %data = llvm.alloca %1000 x i64 : (i64) -> !llvm.ptr
  %empty = llvm.mlir.zero : !descriptor
  %a = llvm.insertvalue %data, %empty[0] : !descriptor
  %b = llvm.insertvalue %8, %a[7, 0, 2] : !descriptor
  %c = llvm.insertvalue %100, %b[7, 1, 2] : !descriptor
  %d = llvm.insertvalue %1000, %c[7, 2, 2] : !descriptor
  %box = llvm.alloca %1 x !descriptor : (i64) -> !llvm.ptr
  llvm.store %d, %box : !descriptor, !llvm.ptr
  %element = llvm.call @element(%box, %1, %2, %3) : (!llvm.ptr, i64, i64, i32) -> !llvm.ptr
  call @show(%element, %data) : (!llvm.ptr, !llvm.ptr) -> ()
  %nested = llvm.call @nested(%box, %1, %2) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  call @show(%nested, %data) : (!llvm.ptr, !llvm.ptr) -> ()
  %in_memory = llvm.call @in_memory(%data, %1, %2) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  call @show(%in_memory, %data) : (!llvm.ptr, !llvm.ptr) -> ()
  %part = llvm.call @part(%data, %1) : (!llvm.ptr, i64) -> !llvm.ptr
  call @show(%part, %data) : (!llvm.ptr, !llvm.ptr) -> ()
  return
}
