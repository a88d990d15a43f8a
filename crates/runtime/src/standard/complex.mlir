// Showing a complex element of a memref.

func.func private @put_real(i1, !llvm.ptr, f64) attributes {library.from = "streams"}

func.func private @show_complex(%is_error: i1, %real: f64, %imaginary: f64) {
  %first = llvm.mlir.undef {library.text = "(%g,"} : !llvm.ptr
  %second = llvm.mlir.undef {library.text = "%g)"} : !llvm.ptr
  call @put_real(%is_error, %first, %real) : (i1, !llvm.ptr, f64) -> ()
  call @put_real(%is_error, %second, %imaginary) : (i1, !llvm.ptr, f64) -> ()
  return
}

func.func nested @show.C32(%is_error: i1, %at: !llvm.ptr) {
  %parts = llvm.load %at {alignment = 4} : !llvm.ptr -> vector<2xf32>
  %wide = arith.extf %parts : vector<2xf32> to vector<2xf64>
  %part:2 = vector.to_elements %wide : vector<2xf64>
  call @show_complex(%is_error, %part#0, %part#1) : (i1, f64, f64) -> ()
  return
}

func.func nested @show.C64(%is_error: i1, %at: !llvm.ptr) {
  %parts = llvm.load %at {alignment = 8} : !llvm.ptr -> vector<2xf64>
  %part:2 = vector.to_elements %parts : vector<2xf64>
  call @show_complex(%is_error, %part#0, %part#1) : (i1, f64, f64) -> ()
  return
}
