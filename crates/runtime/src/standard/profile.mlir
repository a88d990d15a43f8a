// The times of `--profile`. The compiler gives each kernel a record: five words, and then its name as a C string.

!record = !llvm.struct<(ptr, i64, i64, i64, i64, array<0 x i8>)>

llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32

func.func private @_mlir_ciface_nanoTime() -> i64 attributes {library.from = "clocks"}
func.func private @flush() attributes {library.from = "exits"}

// The address of the last record to have run for the first time. Each starts with the address of the one before.
llvm.mlir.global internal @records(0 : i64) : i64

llvm.mlir.global internal @total_time(0 : i64) : i64

func.func @terrace_profile_start() -> i64 {
  %now = call @_mlir_ciface_nanoTime() : () -> i64
  return %now : i64
}

// Adds a call to a record, and returns its nanoseconds. Several threads may do so at once.
func.func @terrace_profile_stop(%address: i64, %start: i64, %work: i64) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %now = call @_mlir_ciface_nanoTime() : () -> i64
  %time = arith.subi %now, %start : i64
  %record = llvm.inttoptr %address : i64 to !llvm.ptr
  %calls_field = llvm.getelementptr %record[0, 1] : (!llvm.ptr) -> !llvm.ptr, !record
  %time_field = llvm.getelementptr %record[0, 2] : (!llvm.ptr) -> !llvm.ptr, !record
  %work_field = llvm.getelementptr %record[0, 3] : (!llvm.ptr) -> !llvm.ptr, !record
  %total = llvm.mlir.addressof @total_time : !llvm.ptr
  llvm.atomicrmw add %total, %time monotonic : !llvm.ptr, i64
  llvm.atomicrmw add %time_field, %time monotonic : !llvm.ptr, i64
  llvm.atomicrmw add %work_field, %work monotonic : !llvm.ptr, i64
  %calls = llvm.atomicrmw add %calls_field, %one monotonic : !llvm.ptr, i64
  %is_first = arith.cmpi eq, %calls, %zero : i64
  scf.if %is_first {
    %records = llvm.mlir.addressof @records : !llvm.ptr
    %previous = llvm.atomicrmw xchg %records, %address seq_cst : !llvm.ptr, i64
    llvm.store %previous, %record : i64, !llvm.ptr
  }
  return %time : i64
}

func.func private @time_of(%record: !llvm.ptr) -> i64 {
  %field = llvm.getelementptr %record[0, 2] : (!llvm.ptr) -> !llvm.ptr, !record
  %time = llvm.load %field : !llvm.ptr -> i64
  return %time : i64
}

// Takes the record with the most time out of the list, which is not empty.
func.func private @take_slowest() -> !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  %head = llvm.mlir.addressof @records : !llvm.ptr
  cf.br ^next(%head, %head : !llvm.ptr, !llvm.ptr)
^next(%link: !llvm.ptr, %best_link: !llvm.ptr):
  %record = llvm.load %link : !llvm.ptr -> !llvm.ptr
  %best = llvm.load %best_link : !llvm.ptr -> !llvm.ptr
  %is_end = llvm.icmp "eq" %record, %null : !llvm.ptr
  cf.cond_br %is_end, ^unlink, ^compare
^compare:
  %time = call @time_of(%record) : (!llvm.ptr) -> i64
  %most = call @time_of(%best) : (!llvm.ptr) -> i64
  %is_slower = arith.cmpi sge, %time, %most : i64
  %better_link = llvm.select %is_slower, %link, %best_link : i1, !llvm.ptr
  cf.br ^next(%record, %better_link : !llvm.ptr, !llvm.ptr)
^unlink:
  %after = llvm.load %best : !llvm.ptr -> !llvm.ptr
  llvm.store %after, %best_link : !llvm.ptr, !llvm.ptr
  return %best : !llvm.ptr
}

func.func private @print_record(%record: !llvm.ptr) {
  %stderr = arith.constant 2 : i32
  %one = arith.constant 1 : i64
  %hundred = arith.constant 100.0 : f64
  %million = arith.constant 1.0e6 : f64
  %calls_field = llvm.getelementptr %record[0, 1] : (!llvm.ptr) -> !llvm.ptr, !record
  %work_field = llvm.getelementptr %record[0, 3] : (!llvm.ptr) -> !llvm.ptr, !record
  %unit_field = llvm.getelementptr %record[0, 4] : (!llvm.ptr) -> !llvm.ptr, !record
  %name = llvm.getelementptr %record[0, 5] : (!llvm.ptr) -> !llvm.ptr, !record
  %total_field = llvm.mlir.addressof @total_time : !llvm.ptr
  %calls = llvm.load %calls_field : !llvm.ptr -> i64
  %work = llvm.load %work_field : !llvm.ptr -> i64
  %unit = llvm.load %unit_field : !llvm.ptr -> i8
  %total = llvm.load %total_field : !llvm.ptr -> i64
  %time = call @time_of(%record) : (!llvm.ptr) -> i64
  %some_time = arith.maxsi %time, %one : i64
  %some_total = arith.maxsi %total, %some_time : i64
  %nanoseconds = arith.sitofp %some_time : i64 to f64
  %all_nanoseconds = arith.sitofp %some_total : i64 to f64
  %amount = arith.uitofp %work : i64 to f64
  %milliseconds = arith.divf %nanoseconds, %million : f64
  %fraction = arith.divf %nanoseconds, %all_nanoseconds : f64
  %share = arith.mulf %fraction, %hundred : f64
  %rate = arith.divf %amount, %nanoseconds : f64
  %counts_flops = arith.trunci %unit : i8 to i1
  %flops = llvm.mlir.undef {library.text = "%12.3f %5.1f%% %9ld %8.2f GFLOP/s  %s\0A"} : !llvm.ptr
  %bytes = llvm.mlir.undef {library.text = "%12.3f %5.1f%% %9ld %8.2f GB/s     %s\0A"} : !llvm.ptr
  %format = llvm.select %counts_flops, %flops, %bytes : i1, !llvm.ptr
  llvm.call @dprintf(%stderr, %format, %milliseconds, %share, %calls, %rate, %name) vararg(!llvm.func<i32 (i32, ptr, ...)>)
      : (i32, !llvm.ptr, f64, f64, i64, f64, !llvm.ptr) -> i32
  return
}

func.func private @has_records() -> i1 {
  %zero = arith.constant 0 : i64
  %records = llvm.mlir.addressof @records : !llvm.ptr
  %first = llvm.load %records : !llvm.ptr -> i64
  %has_any = arith.cmpi ne, %first, %zero : i64
  return %has_any : i1
}

// Prints each kernel that has run, the slowest first. Returns whether there was any.
func.func @terrace_profile_report() -> i1 {
  %has_any = call @has_records() : () -> i1
  scf.if %has_any {
    %stderr = arith.constant 2 : i32
    %heading = llvm.mlir.undef {library.text = "    time, ms  share     calls     rate          op\0A"} : !llvm.ptr
    func.call @flush() : () -> ()
    llvm.call @dprintf(%stderr, %heading) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr) -> i32
  }
  scf.while : () -> () {
    %has_more = func.call @has_records() : () -> i1
    scf.condition(%has_more)
  } do {
    %record = func.call @take_slowest() : () -> !llvm.ptr
    func.call @print_record(%record) : (!llvm.ptr) -> ()
    scf.yield
  }
  return %has_any : i1
}
