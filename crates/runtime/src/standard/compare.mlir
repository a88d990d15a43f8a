// The `verifyMemRef` family.

llvm.func @memcmp(!llvm.ptr, !llvm.ptr, i64) -> i32

func.func private @count(i64, !llvm.ptr) -> i64 attributes {library.from = "copy"}
func.func private @element(i64, !llvm.ptr, i64, i64) -> (!llvm.ptr, i64) attributes {library.from = "descriptors"}
func.func private @put(i1, !llvm.ptr, i64) attributes {library.from = "streams"}
func.func private @put_layout(i1, i64, !llvm.ptr) attributes {library.from = "memrefs"}
func.func private @put_text(i1, !llvm.ptr) attributes {library.from = "streams"}
func.func private @show.$T(i1, !llvm.ptr) attributes {library.from = "elements"}
func.func private @unranked_parts(!llvm.ptr) -> (i64, !llvm.ptr) attributes {library.from = "descriptors"}

func.func private @same.$T(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %zero = arith.constant 0 : i32
  %size = arith.constant {library.element_size} 0 : i64
  %order = llvm.call @memcmp(%a, %b, %size) : (!llvm.ptr, !llvm.ptr, i64) -> i32
  %same = arith.cmpi eq, %order, %zero : i32
  return %same : i1
}

// An infinity or a NaN is close to nothing.
func.func private @is_close(%actual: f64, %expected: f64, %tolerance: f64) -> i1 {
  %difference = arith.subf %actual, %expected : f64
  %error = math.absf %difference : f64
  %scale = math.absf %expected : f64
  %bound = arith.mulf %tolerance, %scale : f64
  %within = arith.cmpf ole, %error, %bound : f64
  %finite = math.isfinite %expected : f64
  %close = arith.andi %within, %finite : i1
  return %close : i1
}

func.func private @same.F32(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %tolerance = arith.constant 1.0e-6 : f64
  %x = llvm.load %a : !llvm.ptr -> f32
  %y = llvm.load %b : !llvm.ptr -> f32
  %actual = arith.extf %x : f32 to f64
  %expected = arith.extf %y : f32 to f64
  %close = call @is_close(%actual, %expected, %tolerance) : (f64, f64, f64) -> i1
  return %close : i1
}

func.func private @same.F64(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %tolerance = arith.constant 1.0e-12 : f64
  %actual = llvm.load %a : !llvm.ptr -> f64
  %expected = llvm.load %b : !llvm.ptr -> f64
  %close = call @is_close(%actual, %expected, %tolerance) : (f64, f64, f64) -> i1
  return %close : i1
}

func.func private @same.C32(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %x = llvm.load %a {alignment = 4} : !llvm.ptr -> vector<2xf32>
  %y = llvm.load %b {alignment = 4} : !llvm.ptr -> vector<2xf32>
  %parts = arith.cmpf oeq, %x, %y : vector<2xf32>
  %same = vector.reduction <and>, %parts : vector<2xi1> into i1
  return %same : i1
}

func.func private @same.C64(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %x = llvm.load %a {alignment = 4} : !llvm.ptr -> vector<2xf64>
  %y = llvm.load %b {alignment = 4} : !llvm.ptr -> vector<2xf64>
  %parts = arith.cmpf oeq, %x, %y : vector<2xf64>
  %same = vector.reduction <and>, %parts : vector<2xi1> into i1
  return %same : i1
}

// Whether the ranks, offsets, sizes and strides agree.
func.func private @same_layout(%rank: i64, %actual: !llvm.ptr, %expected_rank: i64, %expected: !llvm.ptr) -> i1 {
  %same_rank = arith.cmpi eq, %rank, %expected_rank : i64
  %same = scf.if %same_rank -> i1 {
    %zero = arith.constant 0 : i32
    %word = arith.constant 8 : i64
    %two_words = arith.constant 16 : i64
    %extents = arith.muli %rank, %two_words : i64
    %bytes = arith.addi %extents, %word : i64
    %a = llvm.getelementptr %actual[2] : (!llvm.ptr) -> !llvm.ptr, i64
    %b = llvm.getelementptr %expected[2] : (!llvm.ptr) -> !llvm.ptr, i64
    %order = llvm.call @memcmp(%a, %b, %bytes) : (!llvm.ptr, !llvm.ptr, i64) -> i32
    %equal = arith.cmpi eq, %order, %zero : i32
    scf.yield %equal : i1
  } else {
    scf.yield %same_rank : i1
  }
  return %same : i1
}

// The number of elements that differ, of which it shows the first ten; -1 if the layouts differ.
func.func private @verify.$T(%rank: i64, %actual: !llvm.ptr, %expected_rank: i64, %expected: !llvm.ptr) -> i64 {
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
  %bytes = arith.constant {library.element_size} 0 : i64
  %between = llvm.mlir.undef {library.text = " != "} : !llvm.ptr
  %where = llvm.mlir.undef {library.text = " offset = %ld\0A"} : !llvm.ptr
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
