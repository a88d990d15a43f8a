// Huge pages, on Linux.

llvm.func @madvise(!llvm.ptr, i64, i32) -> i32

// Asks for them wherever one of 2 MiB fits inside the range. A refusal does no harm.
func.func @terrace_prefer_huge_pages(%address: i64, %bytes: i64) -> i32 {
  %madv_hugepage = arith.constant 14 : i32
  %slack = arith.constant 0x1FFFFF : i64
  %mask = arith.constant -0x200000 : i64
  %past_start = arith.addi %address, %slack : i64
  %past_end = arith.addi %address, %bytes : i64
  %start = arith.andi %past_start, %mask : i64
  %end = arith.andi %past_end, %mask : i64
  %length = arith.subi %end, %start : i64
  %pointer = llvm.inttoptr %start : i64 to !llvm.ptr
  %status = llvm.call @madvise(%pointer, %length, %madv_hugepage) : (!llvm.ptr, i64, i32) -> i32
  return %status : i32
}
