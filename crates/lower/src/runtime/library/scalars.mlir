// What `vector.print` calls.

// Standard error goes by its descriptor, since the name of its stream differs between C libraries.
func.func @put(%is_error: i1, %format: !llvm.ptr, %number: i64) {
  scf.if %is_error {
    %stderr = arith.constant 2 : i32
    llvm.call @c.dprintf(%stderr, %format, %number) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, i64) -> i32
  } else {
    llvm.call @c.printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  }
  return
}

func.func @put_real(%is_error: i1, %format: !llvm.ptr, %number: f64) {
  scf.if %is_error {
    %stderr = arith.constant 2 : i32
    llvm.call @c.dprintf(%stderr, %format, %number) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, f64) -> i32
  } else {
    llvm.call @c.printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  }
  return
}

func.func @put_text(%is_error: i1, %text: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%s" : !llvm.ptr
  %address = llvm.ptrtoint %text : !llvm.ptr to i64
  call @put(%is_error, %format, %address) : (i1, !llvm.ptr, i64) -> ()
  return
}

func.func @flush() {
  %all = llvm.mlir.zero : !llvm.ptr
  llvm.call @c.fflush(%all) : (!llvm.ptr) -> i32
  return
}

func.func @widen_half(%bits: i16) -> f64 {
  %half = arith.bitcast %bits : i16 to f16
  %wide = arith.extf %half : f16 to f64
  return %wide : f64
}

func.func @widen_bfloat(%bits: i16) -> f64 {
  %sixteen = arith.constant 16 : i32
  %word = arith.extui %bits : i16 to i32
  %upper = arith.shli %word, %sixteen : i32
  %single = arith.bitcast %upper : i32 to f32
  %wide = arith.extf %single : f32 to f64
  return %wide : f64
}

func.func @printI64(%value: i64) {
  %format = llvm.mlir.addressof @"%ld" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @printU64(%value: i64) {
  %format = llvm.mlir.addressof @"%lu" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @printF64(%value: f64) {
  %format = llvm.mlir.addressof @"%g" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  return
}

func.func @printString(%value: !llvm.ptr) {
  %format = llvm.mlir.addressof @"%s" : !llvm.ptr
  llvm.call @c.printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  return
}

func.func @printF32(%value: f32) {
  %wide = arith.extf %value : f32 to f64
  call @printF64(%wide) : (f64) -> ()
  return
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

func.func @printOpen() {
  %text = llvm.mlir.addressof @"( " : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printClose() {
  %text = llvm.mlir.addressof @" )" : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printComma() {
  %text = llvm.mlir.addressof @", " : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printNewline() {
  %text = llvm.mlir.addressof @"\0A" : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}
