// Showing and comparing one element of a memref, by its address.

func.func @show.$T(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%ld" : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> $t
  %wide = arith.extsi %value : $t to i64
  call @put(%is_error, %format, %wide) : (i1, !llvm.ptr, i64) -> ()
  return
}

// As a character, which is what upstream's C++ streams make of it.
func.func @show.I8(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%c" : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i8
  %wide = arith.extui %value : i8 to i64
  call @put(%is_error, %format, %wide) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func @show.I64(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%ld" : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i64
  call @put(%is_error, %format, %value) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func @show.Ind(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%lu" : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i64
  call @put(%is_error, %format, %value) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func @show_real(%is_error: i1, %value: f64) {
  %format = llvm.mlir.addressof @"%g" : !llvm.ptr
  call @put_real(%is_error, %format, %value) : (i1, !llvm.ptr, f64) -> ()
  return
}

func.func @show.F16(%is_error: i1, %at: !llvm.ptr) {
  %bits = llvm.load %at : !llvm.ptr -> i16
  %wide = call @widen_half(%bits) : (i16) -> f64
  call @show_real(%is_error, %wide) : (i1, f64) -> ()
  return
}

func.func @show.BF16(%is_error: i1, %at: !llvm.ptr) {
  %bits = llvm.load %at : !llvm.ptr -> i16
  %wide = call @widen_bfloat(%bits) : (i16) -> f64
  call @show_real(%is_error, %wide) : (i1, f64) -> ()
  return
}

func.func @show.F32(%is_error: i1, %at: !llvm.ptr) {
  %value = llvm.load %at : !llvm.ptr -> f32
  %wide = arith.extf %value : f32 to f64
  call @show_real(%is_error, %wide) : (i1, f64) -> ()
  return
}

func.func @show.F64(%is_error: i1, %at: !llvm.ptr) {
  %value = llvm.load %at : !llvm.ptr -> f64
  call @show_real(%is_error, %value) : (i1, f64) -> ()
  return
}

func.func @show_complex(%is_error: i1, %real: f64, %imaginary: f64) {
  %first = llvm.mlir.addressof @"(%g," : !llvm.ptr
  %second = llvm.mlir.addressof @"%g)" : !llvm.ptr
  call @put_real(%is_error, %first, %real) : (i1, !llvm.ptr, f64) -> ()
  call @put_real(%is_error, %second, %imaginary) : (i1, !llvm.ptr, f64) -> ()
  return
}

func.func @show.C32(%is_error: i1, %at: !llvm.ptr) {
  %parts = llvm.load %at {alignment = 4} : !llvm.ptr -> vector<2xf32>
  %wide = arith.extf %parts : vector<2xf32> to vector<2xf64>
  %part:2 = vector.to_elements %wide : vector<2xf64>
  call @show_complex(%is_error, %part#0, %part#1) : (i1, f64, f64) -> ()
  return
}

func.func @show.C64(%is_error: i1, %at: !llvm.ptr) {
  %parts = llvm.load %at {alignment = 8} : !llvm.ptr -> vector<2xf64>
  %part:2 = vector.to_elements %parts : vector<2xf64>
  call @show_complex(%is_error, %part#0, %part#1) : (i1, f64, f64) -> ()
  return
}

// The gaps between the rows are uneven in upstream's output too.
func.func @show_4x4(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.addressof @"((%g, %g, %g, %g),   (%g, %g, %g, %g),   (%g, %g, %g, %g),  (%g, %g, %g, %g))" : !llvm.ptr
  %all = llvm.load %at {alignment = 4} : !llvm.ptr -> vector<16xf32>
  %wide = arith.extf %all : vector<16xf32> to vector<16xf64>
  %x:16 = vector.to_elements %wide : vector<16xf64>
  llvm.call @c.printf(%format, %x#0, %x#1, %x#2, %x#3, %x#4, %x#5, %x#6, %x#7, %x#8, %x#9, %x#10, %x#11, %x#12, %x#13, %x#14, %x#15)
    vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64) -> i32
  return
}

func.func @same.$T(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %zero = arith.constant 0 : i32
  %size = arith.constant $size : i64
  %order = llvm.call @c.memcmp(%a, %b, %size) : (!llvm.ptr, !llvm.ptr, i64) -> i32
  %same = arith.cmpi eq, %order, %zero : i32
  return %same : i1
}

// An infinity or a NaN is close to nothing.
func.func @is_close(%actual: f64, %expected: f64, %tolerance: f64) -> i1 {
  %difference = arith.subf %actual, %expected : f64
  %error = math.absf %difference : f64
  %scale = math.absf %expected : f64
  %bound = arith.mulf %tolerance, %scale : f64
  %within = arith.cmpf ole, %error, %bound : f64
  %finite = math.isfinite %expected : f64
  %close = arith.andi %within, %finite : i1
  return %close : i1
}

func.func @same.F32(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %tolerance = arith.constant 1.0e-6 : f64
  %x = llvm.load %a : !llvm.ptr -> f32
  %y = llvm.load %b : !llvm.ptr -> f32
  %actual = arith.extf %x : f32 to f64
  %expected = arith.extf %y : f32 to f64
  %close = call @is_close(%actual, %expected, %tolerance) : (f64, f64, f64) -> i1
  return %close : i1
}

func.func @same.F64(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %tolerance = arith.constant 1.0e-12 : f64
  %actual = llvm.load %a : !llvm.ptr -> f64
  %expected = llvm.load %b : !llvm.ptr -> f64
  %close = call @is_close(%actual, %expected, %tolerance) : (f64, f64, f64) -> i1
  return %close : i1
}

func.func @same.C32(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %x = llvm.load %a {alignment = 4} : !llvm.ptr -> vector<2xf32>
  %y = llvm.load %b {alignment = 4} : !llvm.ptr -> vector<2xf32>
  %parts = arith.cmpf oeq, %x, %y : vector<2xf32>
  %same = vector.reduction <and>, %parts : vector<2xi1> into i1
  return %same : i1
}

func.func @same.C64(%a: !llvm.ptr, %b: !llvm.ptr) -> i1 {
  %x = llvm.load %a {alignment = 4} : !llvm.ptr -> vector<2xf64>
  %y = llvm.load %b {alignment = 4} : !llvm.ptr -> vector<2xf64>
  %parts = arith.cmpf oeq, %x, %y : vector<2xf64>
  %same = vector.reduction <and>, %parts : vector<2xi1> into i1
  return %same : i1
}
