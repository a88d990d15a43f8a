// Showing one element of a memref, by its address.

func.func private @put(i1, !llvm.ptr, i64) attributes {library.from = "streams"}
func.func private @put_real(i1, !llvm.ptr, f64) attributes {library.from = "streams"}
func.func private @show.BF16(i1, !llvm.ptr) attributes {library.from = "halves"}
func.func private @show.C32(i1, !llvm.ptr) attributes {library.from = "complex"}
func.func private @show.C64(i1, !llvm.ptr) attributes {library.from = "complex"}
func.func private @show.F16(i1, !llvm.ptr) attributes {library.from = "halves"}

// As a character, which is what upstream's C++ streams make of it.
func.func nested @show.I8(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "%c"} : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i8
  %wide = arith.extui %value : i8 to i64
  call @put(%is_error, %format, %wide) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func nested @show.I16(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "%ld"} : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i16
  %wide = arith.extsi %value : i16 to i64
  call @put(%is_error, %format, %wide) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func nested @show.I32(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "%ld"} : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i32
  %wide = arith.extsi %value : i32 to i64
  call @put(%is_error, %format, %wide) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func nested @show.I64(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "%ld"} : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i64
  call @put(%is_error, %format, %value) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func nested @show.Ind(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "%lu"} : !llvm.ptr
  %value = llvm.load %at : !llvm.ptr -> i64
  call @put(%is_error, %format, %value) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func nested @show_real(%is_error: i1, %value: f64) {
  %format = llvm.mlir.undef {library.text = "%g"} : !llvm.ptr
  call @put_real(%is_error, %format, %value) : (i1, !llvm.ptr, f64) -> ()
  return
}

func.func nested @show.F32(%is_error: i1, %at: !llvm.ptr) {
  %value = llvm.load %at : !llvm.ptr -> f32
  %wide = arith.extf %value : f32 to f64
  call @show_real(%is_error, %wide) : (i1, f64) -> ()
  return
}

func.func nested @show.F64(%is_error: i1, %at: !llvm.ptr) {
  %value = llvm.load %at : !llvm.ptr -> f64
  call @show_real(%is_error, %value) : (i1, f64) -> ()
  return
}
