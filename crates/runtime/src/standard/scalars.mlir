// What `vector.print` calls.

llvm.func @printf(!llvm.ptr, ...) -> i32

func.func @printI64(%value: i64) {
  %format = llvm.mlir.undef {library.text = "%ld"} : !llvm.ptr
  llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @printU64(%value: i64) {
  %format = llvm.mlir.undef {library.text = "%lu"} : !llvm.ptr
  llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @printF64(%value: f64) {
  %format = llvm.mlir.undef {library.text = "%g"} : !llvm.ptr
  llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  return
}

func.func @printString(%value: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "%s"} : !llvm.ptr
  llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  return
}

func.func @printF32(%value: f32) {
  %wide = arith.extf %value : f32 to f64
  call @printF64(%wide) : (f64) -> ()
  return
}

func.func @printOpen() {
  %text = llvm.mlir.undef {library.text = "( "} : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printClose() {
  %text = llvm.mlir.undef {library.text = " )"} : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printComma() {
  %text = llvm.mlir.undef {library.text = ", "} : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}

func.func @printNewline() {
  %text = llvm.mlir.undef {library.text = "\0A"} : !llvm.ptr
  call @printString(%text) : (!llvm.ptr) -> ()
  return
}
