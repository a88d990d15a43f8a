// The ways into CBLAS. Each returns whether it did the work: the strides may not suit, or the operands overlap.
// An operand is a matrix: its address, rows, columns, row stride and column stride.

// The loader puts f32 or f64 in place of this type.
!real = f128

llvm.func @cblas_$Pcopy(i32, !llvm.ptr, i32, !llvm.ptr, i32)
llvm.func @cblas_$Pdot(i32, !llvm.ptr, i32, !llvm.ptr, i32) -> !real
llvm.func @cblas_$Pgemm(i32, i32, i32, i32, i32, i32, !real, !llvm.ptr, i32, !llvm.ptr, i32, !real, !llvm.ptr, i32)
llvm.func @cblas_$Pgemv(i32, i32, i32, i32, !real, !llvm.ptr, i32, !llvm.ptr, i32, !real, !llvm.ptr, i32)

// Whether every size and stride is a positive `int`.
func.func private @is_countable(%matrix: vector<5xi64>) -> i1 {
  %one = arith.constant 1 : i64
  %limit = arith.constant 0x7FFFFFFF : i64
  %numbers = vector.shuffle %matrix, %matrix [1, 2, 3, 4] : vector<5xi64>, vector<5xi64>
  %least = vector.reduction <minsi>, %numbers : vector<4xi64> into i64
  %most = vector.reduction <maxsi>, %numbers : vector<4xi64> into i64
  %is_positive = arith.cmpi sge, %least, %one : i64
  %fits = arith.cmpi sle, %most, %limit : i64
  %both = arith.andi %is_positive, %fits : i1
  return %both : i1
}

// The addresses of the first and the last element.
func.func private @span(%matrix: vector<5xi64>, %bytes: i64) -> (i64, i64) {
  %one = arith.constant 1 : i64
  %m:5 = vector.to_elements %matrix : vector<5xi64>
  %last_row = arith.subi %m#1, %one : i64
  %last_column = arith.subi %m#2, %one : i64
  %down = arith.muli %last_row, %m#3 : i64
  %across = arith.muli %last_column, %m#4 : i64
  %distance = arith.addi %down, %across : i64
  %shift = arith.muli %distance, %bytes : i64
  %last = arith.addi %m#0, %shift : i64
  return %m#0, %last : i64, i64
}

// Whether CBLAS can read `%input` while it writes `%output`.
func.func private @can_feed(%input: vector<5xi64>, %output: vector<5xi64>, %bytes: i64) -> i1 {
  %read:2 = call @span(%input, %bytes) : (vector<5xi64>, i64) -> (i64, i64)
  %written:2 = call @span(%output, %bytes) : (vector<5xi64>, i64) -> (i64, i64)
  %is_below = arith.cmpi ult, %read#1, %written#0 : i64
  %is_above = arith.cmpi ult, %written#1, %read#0 : i64
  %is_apart = arith.ori %is_below, %is_above : i1
  %input_fits = call @is_countable(%input) : (vector<5xi64>) -> i1
  %output_fits = call @is_countable(%output) : (vector<5xi64>) -> i1
  %both_fit = arith.andi %input_fits, %output_fits : i1
  %can = arith.andi %is_apart, %both_fit : i1
  return %can : i1
}

// Whether lines of `%length` elements `%step` apart are dense and do not overlap, and the leading dimension if so.
func.func private @as_lines(%lines: i64, %length: i64, %pitch: i64, %step: i64) -> (i1, i32) {
  %one = arith.constant 1 : i64
  %is_one_line = arith.cmpi eq, %lines, %one : i64
  %leading = arith.select %is_one_line, %length, %pitch : i64
  %is_apart = arith.cmpi sge, %leading, %length : i64
  %is_adjacent = arith.cmpi eq, %step, %one : i64
  %is_single = arith.cmpi eq, %length, %one : i64
  %is_dense = arith.ori %is_adjacent, %is_single : i1
  %suits = arith.andi %is_apart, %is_dense : i1
  %narrow = arith.trunci %leading : i64 to i32
  return %suits, %narrow : i1, i32
}

// Whether the matrix is in row-major or column-major order, whether it is the first, and its leading dimension.
func.func private @order(%matrix: vector<5xi64>) -> (i1, i1, i32) {
  %m:5 = vector.to_elements %matrix : vector<5xi64>
  %rows:2 = call @as_lines(%m#1, %m#2, %m#3, %m#4) : (i64, i64, i64, i64) -> (i1, i32)
  %columns:2 = call @as_lines(%m#2, %m#1, %m#4, %m#3) : (i64, i64, i64, i64) -> (i1, i32)
  %suits = arith.ori %rows#0, %columns#0 : i1
  %leading = arith.select %rows#0, %rows#1, %columns#1 : i32
  return %suits, %rows#0, %leading : i1, i1, i32
}

// The address, rows, columns, row stride and column stride, as CBLAS takes them.
func.func private @narrow(%matrix: vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32) {
  %address = vector.extract %matrix[0] : i64 from vector<5xi64>
  %pointer = llvm.inttoptr %address : i64 to !llvm.ptr
  %numbers = arith.trunci %matrix : vector<5xi64> to vector<5xi32>
  %n:5 = vector.to_elements %numbers : vector<5xi32>
  return %pointer, %n#1, %n#2, %n#3, %n#4 : !llvm.ptr, i32, i32, i32, i32
}

func.func private @can_multiply(%a: vector<5xi64>, %b: vector<5xi64>, %c: vector<5xi64>, %bytes: i64) -> i1 {
  %first = call @can_feed(%a, %c, %bytes) : (vector<5xi64>, vector<5xi64>, i64) -> i1
  %second = call @can_feed(%b, %c, %bytes) : (vector<5xi64>, vector<5xi64>, i64) -> i1
  %both = arith.andi %first, %second : i1
  return %both : i1
}

// `%c += %a * %b`, for a row, a column and one number.
func.func @terrace_$Pdot(%a: vector<5xi64>, %b: vector<5xi64>, %c: vector<5xi64>) -> i1 {
  %bytes = arith.constant {library.element_size} 0 : i64
  %suits = call @can_multiply(%a, %b, %c, %bytes) : (vector<5xi64>, vector<5xi64>, vector<5xi64>, i64) -> i1
  scf.if %suits {
    %x:5 = func.call @narrow(%a) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %y:5 = func.call @narrow(%b) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %z:5 = func.call @narrow(%c) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %product = llvm.call @cblas_$Pdot(%x#2, %x#0, %x#4, %y#0, %y#3) : (i32, !llvm.ptr, i32, !llvm.ptr, i32) -> !real
    %before = llvm.load %z#0 : !llvm.ptr -> !real
    %after = arith.addf %before, %product : !real
    llvm.store %after, %z#0 : !real, !llvm.ptr
  }
  return %suits : i1
}

// `%c += %a * %b`, for a matrix and two columns.
func.func @terrace_$Pgemv(%a: vector<5xi64>, %b: vector<5xi64>, %c: vector<5xi64>) -> i1 {
  %bytes = arith.constant {library.element_size} 0 : i64
  %can = call @can_multiply(%a, %b, %c, %bytes) : (vector<5xi64>, vector<5xi64>, vector<5xi64>, i64) -> i1
  %is_ordered, %by_rows, %leading = call @order(%a) : (vector<5xi64>) -> (i1, i1, i32)
  %suits = arith.andi %can, %is_ordered : i1
  scf.if %suits {
    %row_major = arith.constant 101 : i32
    %column_major = arith.constant 102 : i32
    %as_is = arith.constant 111 : i32
    %one = arith.constant 1.0 : !real
    %order = arith.select %by_rows, %row_major, %column_major : i32
    %m:5 = func.call @narrow(%a) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %x:5 = func.call @narrow(%b) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %y:5 = func.call @narrow(%c) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    llvm.call @cblas_$Pgemv(%order, %as_is, %m#1, %m#2, %one, %m#0, %leading, %x#0, %x#3, %one, %y#0, %y#3)
      : (i32, i32, i32, i32, !real, !llvm.ptr, i32, !llvm.ptr, i32, !real, !llvm.ptr, i32) -> ()
  }
  return %suits : i1
}

// `%c += %a * %b`. An input whose order is not that of `%c` counts as transposed.
func.func @terrace_$Pgemm(%a: vector<5xi64>, %b: vector<5xi64>, %c: vector<5xi64>) -> i1 {
  %bytes = arith.constant {library.element_size} 0 : i64
  %can = call @can_multiply(%a, %b, %c, %bytes) : (vector<5xi64>, vector<5xi64>, vector<5xi64>, i64) -> i1
  %a_ordered, %a_by_rows, %lda = call @order(%a) : (vector<5xi64>) -> (i1, i1, i32)
  %b_ordered, %b_by_rows, %ldb = call @order(%b) : (vector<5xi64>) -> (i1, i1, i32)
  %c_ordered, %c_by_rows, %ldc = call @order(%c) : (vector<5xi64>) -> (i1, i1, i32)
  %conditions = vector.from_elements %can, %a_ordered, %b_ordered, %c_ordered : vector<4xi1>
  %suits = vector.reduction <and>, %conditions : vector<4xi1> into i1
  scf.if %suits {
    %row_major = arith.constant 101 : i32
    %column_major = arith.constant 102 : i32
    %as_is = arith.constant 111 : i32
    %transposed = arith.constant 112 : i32
    %one = arith.constant 1.0 : !real
    %order = arith.select %c_by_rows, %row_major, %column_major : i32
    %a_differs = arith.xori %a_by_rows, %c_by_rows : i1
    %b_differs = arith.xori %b_by_rows, %c_by_rows : i1
    %a_use = arith.select %a_differs, %transposed, %as_is : i32
    %b_use = arith.select %b_differs, %transposed, %as_is : i32
    %x:5 = func.call @narrow(%a) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %y:5 = func.call @narrow(%b) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %z:5 = func.call @narrow(%c) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    llvm.call @cblas_$Pgemm(%order, %a_use, %b_use, %z#1, %z#2, %x#2, %one, %x#0, %lda, %y#0, %ldb, %one, %z#0, %ldc)
      : (i32, i32, i32, i32, i32, i32, !real, !llvm.ptr, i32, !llvm.ptr, i32, !real, !llvm.ptr, i32) -> ()
  }
  return %suits : i1
}

// `%b = %a`, a row at a time.
func.func @terrace_$Pcopy(%a: vector<5xi64>, %b: vector<5xi64>) -> i1 {
  %bytes = arith.constant {library.element_size} 0 : i64
  %suits = call @can_feed(%a, %b, %bytes) : (vector<5xi64>, vector<5xi64>, i64) -> i1
  scf.if %suits {
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %x:5 = func.call @narrow(%a) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    %y:5 = func.call @narrow(%b) : (vector<5xi64>) -> (!llvm.ptr, i32, i32, i32, i32)
    scf.for %row = %zero to %x#1 step %one iter_args(%from = %x#0, %to = %y#0) -> (!llvm.ptr, !llvm.ptr) : i32 {
      llvm.call @cblas_$Pcopy(%x#2, %from, %x#4, %to, %y#4) : (i32, !llvm.ptr, i32, !llvm.ptr, i32) -> ()
      %next_from = llvm.getelementptr %from[%x#3] : (!llvm.ptr, i32) -> !llvm.ptr, !real
      %next_to = llvm.getelementptr %to[%y#3] : (!llvm.ptr, i32) -> !llvm.ptr, !real
      scf.yield %next_from, %next_to : !llvm.ptr, !llvm.ptr
    }
  }
  return %suits : i1
}
