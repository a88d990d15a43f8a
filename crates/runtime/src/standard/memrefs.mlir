// The `printMemref` family.

llvm.func @printf(!llvm.ptr, ...) -> i32

func.func private @element(i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64) attributes {library.from = "descriptors"}
func.func private @extent(i64, !llvm.ptr, i64) -> (i64, i64) attributes {library.from = "descriptors"}
func.func private @flush() attributes {library.from = "exits"}
func.func private @origin(!llvm.ptr) -> (!llvm.ptr, i64) attributes {library.from = "descriptors"}
func.func private @printString(!llvm.ptr) attributes {library.from = "scalars"}
func.func private @put(i1, !llvm.ptr, i64) attributes {library.from = "streams"}
func.func private @put_text(i1, !llvm.ptr) attributes {library.from = "streams"}
func.func private @show.$T(i1, !llvm.ptr) attributes {library.from = "elements"}

func.func private @put_numbers(%is_error: i1, %title: !llvm.ptr, %count: i64, %numbers: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %first = llvm.mlir.undef {library.text = "%ld"} : !llvm.ptr
  %later = llvm.mlir.undef {library.text = ", %ld"} : !llvm.ptr
  %close = llvm.mlir.undef {library.text = "]"} : !llvm.ptr
  call @put_text(%is_error, %title) : (i1, !llvm.ptr) -> ()
  scf.for %index = %zero to %count step %one iter_args(%format = %first) -> !llvm.ptr : i64 {
    %at = llvm.getelementptr %numbers[%index] : (!llvm.ptr, i64) -> !llvm.ptr, i64
    %number = llvm.load %at : !llvm.ptr -> i64
    func.call @put(%is_error, %format, %number) : (i1, !llvm.ptr, i64) -> ()
    scf.yield %later : !llvm.ptr
  }
  call @put_text(%is_error, %close) : (i1, !llvm.ptr) -> ()
  return
}

func.func nested @put_layout(%is_error: i1, %rank: i64, %descriptor: !llvm.ptr) {
  %base_is = llvm.mlir.undef {library.text = "base@ = %#lx"} : !llvm.ptr
  %rank_is = llvm.mlir.undef {library.text = " rank = %ld"} : !llvm.ptr
  %offset_is = llvm.mlir.undef {library.text = " offset = %ld"} : !llvm.ptr
  %sizes_are = llvm.mlir.undef {library.text = " sizes = ["} : !llvm.ptr
  %strides_are = llvm.mlir.undef {library.text = " strides = ["} : !llvm.ptr
  %data, %offset = call @origin(%descriptor) : (!llvm.ptr) -> (!llvm.ptr, i64)
  %base = llvm.ptrtoint %data : !llvm.ptr to i64
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %strides = llvm.getelementptr %sizes[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  call @put(%is_error, %base_is, %base) : (i1, !llvm.ptr, i64) -> ()
  call @put(%is_error, %rank_is, %rank) : (i1, !llvm.ptr, i64) -> ()
  call @put(%is_error, %offset_is, %offset) : (i1, !llvm.ptr, i64) -> ()
  call @put_numbers(%is_error, %sizes_are, %rank, %sizes) : (i1, !llvm.ptr, i64, !llvm.ptr) -> ()
  call @put_numbers(%is_error, %strides_are, %rank, %strides) : (i1, !llvm.ptr, i64, !llvm.ptr) -> ()
  return
}

// Prints the elements from `%at` on, along `%dim` and the dimensions after it.
func.func private @print_rows(%rank: i64, %descriptor: !llvm.ptr, %bytes: i64, %show: (i1, !llvm.ptr) -> (), %dim: i64, %at: !llvm.ptr) {
  %false = arith.constant false
  %is_element = arith.cmpi eq, %dim, %rank : i64
  cf.cond_br %is_element, ^element, ^rows
^element:
  call_indirect %show(%false, %at) : (i1, !llvm.ptr) -> ()
  return
^rows:
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %open = llvm.mlir.undef {library.text = "["} : !llvm.ptr
  %close = llvm.mlir.undef {library.text = "]"} : !llvm.ptr
  %blank = llvm.mlir.undef {library.text = ""} : !llvm.ptr
  %beside = llvm.mlir.undef {library.text = ", %*s"} : !llvm.ptr
  %below = llvm.mlir.undef {library.text = ", \0A%*s"} : !llvm.ptr
  %inner = arith.addi %dim, %one : i64
  %is_last = arith.cmpi eq, %inner, %rank : i64
  %gap = arith.select %is_last, %beside, %below : !llvm.ptr
  %indent = arith.trunci %inner : i64 to i32
  %size, %stride = call @extent(%rank, %descriptor, %dim) : (i64, !llvm.ptr, i64) -> (i64, i64)
  %step = arith.muli %stride, %bytes : i64
  call @printString(%open) : (!llvm.ptr) -> ()
  scf.for %index = %zero to %size step %one iter_args(%row = %at) -> !llvm.ptr : i64 {
    %is_later = arith.cmpi ne, %index, %zero : i64
    scf.if %is_later {
      llvm.call @printf(%gap, %indent, %blank) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, !llvm.ptr) -> i32
    }
    func.call @print_rows(%rank, %descriptor, %bytes, %show, %inner, %row) : (i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> (), i64, !llvm.ptr) -> ()
    %next = llvm.getelementptr %row[%step] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    scf.yield %next : !llvm.ptr
  }
  call @printString(%close) : (!llvm.ptr) -> ()
  return
}

func.func nested @print_memref(%title: !llvm.ptr, %rank: i64, %descriptor: !llvm.ptr, %bytes: i64, %show: (i1, !llvm.ptr) -> ()) {
  %false = arith.constant false
  %zero = arith.constant 0 : i64
  %before = llvm.mlir.undef {library.text = " data = \0A"} : !llvm.ptr
  %after = llvm.mlir.undef {library.text = "\0A"} : !llvm.ptr
  %before_scalar = llvm.mlir.undef {library.text = " data = \0A["} : !llvm.ptr
  %after_scalar = llvm.mlir.undef {library.text = "]\0A"} : !llvm.ptr
  %is_scalar = arith.cmpi eq, %rank, %zero : i64
  %open = arith.select %is_scalar, %before_scalar, %before : !llvm.ptr
  %close = arith.select %is_scalar, %after_scalar, %after : !llvm.ptr
  %first:2 = call @element(%zero, %descriptor, %bytes, %zero) : (i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64)
  call @printString(%title) : (!llvm.ptr) -> ()
  call @put_layout(%false, %rank, %descriptor) : (i1, i64, !llvm.ptr) -> ()
  call @printString(%open) : (!llvm.ptr) -> ()
  call @print_rows(%rank, %descriptor, %bytes, %show, %zero, %first#0) : (i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> (), i64, !llvm.ptr) -> ()
  call @printString(%close) : (!llvm.ptr) -> ()
  call @flush() : () -> ()
  return
}

func.func nested @print_unranked.$T(%rank: i64, %descriptor: !llvm.ptr) {
  %title = llvm.mlir.undef {library.text = "Unranked Memref "} : !llvm.ptr
  %bytes = arith.constant {library.element_size} 0 : i64
  %show = func.constant @show.$T : (i1, !llvm.ptr) -> ()
  call @print_memref(%title, %rank, %descriptor, %bytes, %show) : (!llvm.ptr, i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> ()) -> ()
  return
}

func.func @printMemref$T(%rank: i64, %descriptor: !llvm.ptr) {
  call @print_unranked.$T(%rank, %descriptor) : (i64, !llvm.ptr) -> ()
  return
}
