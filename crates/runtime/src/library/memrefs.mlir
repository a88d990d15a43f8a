// The `printMemref` and `verifyMemRef` families.

func.func @put_numbers(%is_error: i1, %title: !llvm.ptr, %count: i64, %numbers: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %first = llvm.mlir.addressof @"%ld" : !llvm.ptr
  %later = llvm.mlir.addressof @", %ld" : !llvm.ptr
  %close = llvm.mlir.addressof @"]" : !llvm.ptr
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

func.func @put_layout(%is_error: i1, %rank: i64, %descriptor: !llvm.ptr) {
  %base_is = llvm.mlir.addressof @"base@ = %#lx" : !llvm.ptr
  %rank_is = llvm.mlir.addressof @" rank = %ld" : !llvm.ptr
  %offset_is = llvm.mlir.addressof @" offset = %ld" : !llvm.ptr
  %sizes_are = llvm.mlir.addressof @" sizes = [" : !llvm.ptr
  %strides_are = llvm.mlir.addressof @" strides = [" : !llvm.ptr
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
func.func @print_rows(%rank: i64, %descriptor: !llvm.ptr, %bytes: i64, %show: (i1, !llvm.ptr) -> (), %dim: i64, %at: !llvm.ptr) {
  %false = arith.constant false
  %is_element = arith.cmpi eq, %dim, %rank : i64
  cf.cond_br %is_element, ^element, ^rows
^element:
  call_indirect %show(%false, %at) : (i1, !llvm.ptr) -> ()
  return
^rows:
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %open = llvm.mlir.addressof @"[" : !llvm.ptr
  %close = llvm.mlir.addressof @"]" : !llvm.ptr
  %blank = llvm.mlir.addressof @"" : !llvm.ptr
  %beside = llvm.mlir.addressof @", %*s" : !llvm.ptr
  %below = llvm.mlir.addressof @", \0A%*s" : !llvm.ptr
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
      llvm.call @c.printf(%gap, %indent, %blank) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i32, !llvm.ptr) -> i32
    }
    func.call @print_rows(%rank, %descriptor, %bytes, %show, %inner, %row) : (i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> (), i64, !llvm.ptr) -> ()
    %next = llvm.getelementptr %row[%step] : (!llvm.ptr, i64) -> !llvm.ptr, i8
    scf.yield %next : !llvm.ptr
  }
  call @printString(%close) : (!llvm.ptr) -> ()
  return
}

func.func @print_memref(%title: !llvm.ptr, %rank: i64, %descriptor: !llvm.ptr, %bytes: i64, %show: (i1, !llvm.ptr) -> ()) {
  %false = arith.constant false
  %zero = arith.constant 0 : i64
  %before = llvm.mlir.addressof @" data = \0A" : !llvm.ptr
  %after = llvm.mlir.addressof @"\0A" : !llvm.ptr
  %before_scalar = llvm.mlir.addressof @" data = \0A[" : !llvm.ptr
  %after_scalar = llvm.mlir.addressof @"]\0A" : !llvm.ptr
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

func.func @print_unranked.$T(%rank: i64, %descriptor: !llvm.ptr) {
  %title = llvm.mlir.addressof @"Unranked Memref " : !llvm.ptr
  %bytes = arith.constant $size : i64
  %show = func.constant @show.$T : (i1, !llvm.ptr) -> ()
  call @print_memref(%title, %rank, %descriptor, %bytes, %show) : (!llvm.ptr, i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> ()) -> ()
  return
}

func.func @printMemref$T(%rank: i64, %descriptor: !llvm.ptr) {
  call @print_unranked.$T(%rank, %descriptor) : (i64, !llvm.ptr) -> ()
  return
}

func.func @_mlir_ciface_printMemref$T(%memref: !llvm.ptr) {
  %rank, %descriptor = call @unranked_parts(%memref) : (!llvm.ptr) -> (i64, !llvm.ptr)
  call @print_unranked.$T(%rank, %descriptor) : (i64, !llvm.ptr) -> ()
  return
}

func.func @_mlir_ciface_printMemref$Rd$T(%descriptor: !llvm.ptr) {
  %title = llvm.mlir.addressof @"Memref " : !llvm.ptr
  %rank = arith.constant $R : i64
  %bytes = arith.constant $size : i64
  %show = func.constant @show.$T : (i1, !llvm.ptr) -> ()
  call @print_memref(%title, %rank, %descriptor, %bytes, %show) : (!llvm.ptr, i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> ()) -> ()
  return
}

func.func @_mlir_ciface_printMemrefVector4x4xf32(%descriptor: !llvm.ptr) {
  %title = llvm.mlir.addressof @"Memref " : !llvm.ptr
  %rank = arith.constant 2 : i64
  %bytes = arith.constant 64 : i64
  %show = func.constant @show_4x4 : (i1, !llvm.ptr) -> ()
  call @print_memref(%title, %rank, %descriptor, %bytes, %show) : (!llvm.ptr, i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> ()) -> ()
  return
}

func.func @_mlir_ciface_printMemrefShape$T(%memref: !llvm.ptr) {
  %false = arith.constant false
  %title = llvm.mlir.addressof @"Unranked Memref " : !llvm.ptr
  %rank, %descriptor = call @unranked_parts(%memref) : (!llvm.ptr) -> (i64, !llvm.ptr)
  call @printString(%title) : (!llvm.ptr) -> ()
  call @put_layout(%false, %rank, %descriptor) : (i1, i64, !llvm.ptr) -> ()
  call @printNewline() : () -> ()
  return
}

// Whether the ranks, offsets, sizes and strides agree.
func.func @same_layout(%rank: i64, %actual: !llvm.ptr, %expected_rank: i64, %expected: !llvm.ptr) -> i1 {
  %same_rank = arith.cmpi eq, %rank, %expected_rank : i64
  %same = scf.if %same_rank -> i1 {
    %zero = arith.constant 0 : i32
    %word = arith.constant 8 : i64
    %two_words = arith.constant 16 : i64
    %extents = arith.muli %rank, %two_words : i64
    %bytes = arith.addi %extents, %word : i64
    %a = llvm.getelementptr %actual[2] : (!llvm.ptr) -> !llvm.ptr, i64
    %b = llvm.getelementptr %expected[2] : (!llvm.ptr) -> !llvm.ptr, i64
    %order = llvm.call @c.memcmp(%a, %b, %bytes) : (!llvm.ptr, !llvm.ptr, i64) -> i32
    %equal = arith.cmpi eq, %order, %zero : i32
    scf.yield %equal : i1
  } else {
    scf.yield %same_rank : i1
  }
  return %same : i1
}

// The number of elements that differ, of which it shows the first ten; -1 if the layouts differ.
func.func @verify.$T(%rank: i64, %actual: !llvm.ptr, %expected_rank: i64, %expected: !llvm.ptr) -> i64 {
  %true = arith.constant true
  %comparable = call @same_layout(%rank, %actual, %expected_rank, %expected) : (i64, !llvm.ptr, i64, !llvm.ptr) -> i1
  cf.cond_br %comparable, ^compare, ^refuse
^refuse:
  %refused = arith.constant -1 : i64
  call @put_layout(%true, %rank, %actual) : (i1, i64, !llvm.ptr) -> ()
  call @put_layout(%true, %expected_rank, %expected) : (i1, i64, !llvm.ptr) -> ()
  return %refused : i64
^compare:
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %shown = arith.constant 10 : i64
  %bytes = arith.constant $size : i64
  %between = llvm.mlir.addressof @" != " : !llvm.ptr
  %where = llvm.mlir.addressof @" offset = %ld\0A" : !llvm.ptr
  %count = call @count(%rank, %actual) : (i64, !llvm.ptr) -> i64
  %total = scf.for %number = %zero to %count step %one iter_args(%errors = %zero) -> i64 : i64 {
    %a:2 = func.call @element(%rank, %actual, %bytes, %number) : (i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64)
    %b:2 = func.call @element(%rank, %expected, %bytes, %number) : (i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64)
    %same = func.call @same.$T(%a#0, %b#0) : (!llvm.ptr, !llvm.ptr) -> i1
    %differs = arith.xori %same, %true : i1
    %is_early = arith.cmpi slt, %errors, %shown : i64
    %reports = arith.andi %differs, %is_early : i1
    scf.if %reports {
      func.call @show.$T(%true, %a#0) : (i1, !llvm.ptr) -> ()
      func.call @put_text(%true, %between) : (i1, !llvm.ptr) -> ()
      func.call @show.$T(%true, %b#0) : (i1, !llvm.ptr) -> ()
      func.call @put(%true, %where, %a#1) : (i1, !llvm.ptr, i64) -> ()
    }
    %more = arith.extui %differs : i1 to i64
    %sum = arith.addi %errors, %more : i64
    scf.yield %sum : i64
  }
  return %total : i64
}

// Upstream's takes one rank for both. A call from MLIR passes two, so this takes two.
func.func @verifyMemRef$T(%rank: i64, %actual: !llvm.ptr, %expected_rank: i64, %expected: !llvm.ptr) -> i64 {
  %errors = call @verify.$T(%rank, %actual, %expected_rank, %expected) : (i64, !llvm.ptr, i64, !llvm.ptr) -> i64
  return %errors : i64
}

func.func @_mlir_ciface_verifyMemRef$T(%actual: !llvm.ptr, %expected: !llvm.ptr) -> i64 {
  %a:2 = call @unranked_parts(%actual) : (!llvm.ptr) -> (i64, !llvm.ptr)
  %b:2 = call @unranked_parts(%expected) : (!llvm.ptr) -> (i64, !llvm.ptr)
  %errors = call @verify.$T(%a#0, %a#1, %b#0, %b#1) : (i64, !llvm.ptr, i64, !llvm.ptr) -> i64
  return %errors : i64
}
