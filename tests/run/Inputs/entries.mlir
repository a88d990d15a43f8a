func.func private @twice(i32) -> i32

func.func @main() -> i32 {
  %number = arith.constant 21 : i32
  %status = call @twice(%number) : (i32) -> i32
  return %status : i32
}

func.func @real() -> f32 {
  %number = arith.constant 2.5 : f32
  return %number : f32
}

func.func @crash() {
  vector.print str "so far\n"
  %null = llvm.mlir.zero : !llvm.ptr
  %number = llvm.load volatile %null : !llvm.ptr -> i32
  return
}

func.func @needy(%number: f32) {
  return
}
