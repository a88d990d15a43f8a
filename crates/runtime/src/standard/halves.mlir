// Printing f16 and bf16, which are passed as their bits.

func.func private @printF64(f64) attributes {library.from = "scalars"}
func.func private @show_real(i1, f64) attributes {library.from = "elements"}

func.func nested @show.F16(%is_error: i1, %at: !llvm.ptr) {
  %bits = llvm.load %at : !llvm.ptr -> i16
  %wide = call @widen_half(%bits) : (i16) -> f64
  call @show_real(%is_error, %wide) : (i1, f64) -> ()
  return
}

func.func nested @show.BF16(%is_error: i1, %at: !llvm.ptr) {
  %bits = llvm.load %at : !llvm.ptr -> i16
  %wide = call @widen_bfloat(%bits) : (i16) -> f64
  call @show_real(%is_error, %wide) : (i1, f64) -> ()
  return
}

func.func private @widen_half(%bits: i16) -> f64 {
  %half = arith.bitcast %bits : i16 to f16
  %wide = arith.extf %half : f16 to f64
  return %wide : f64
}

func.func private @widen_bfloat(%bits: i16) -> f64 {
  %sixteen = arith.constant 16 : i32
  %word = arith.extui %bits : i16 to i32
  %upper = arith.shli %word, %sixteen : i32
  %single = arith.bitcast %upper : i32 to f32
  %wide = arith.extf %single : f32 to f64
  return %wide : f64
}

func.func @printF16(%bits: i16) {
  %wide = call @widen_half(%bits) : (i16) -> f64
  call @printF64(%wide) : (f64) -> ()
  return
}

func.func @printBF16(%bits: i16) {
  %wide = call @widen_bfloat(%bits) : (i16) -> f64
  call @printF64(%wide) : (f64) -> ()
  return
}
