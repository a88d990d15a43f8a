// RUN: terrace translate --mlir-to-llvmir %s --split-input-file --verify-diagnostics

llvm.func @f(%a: i32) {
  // expected-error@+1 {{cannot translate 'arith.addi' to LLVM IR: it must be converted}}
  %0 = arith.addi %a, %a : i32
  llvm.return
}

// -----

// expected-error@+1 {{cannot translate 'func.func'}}
func.func private @f()

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error@+1 {{the alignment 3 is not a power of two}}
  %0 = llvm.load %p {alignment = 3 : i64} : !llvm.ptr -> i8
  llvm.return
}

// -----

// expected-error@+1 {{struct 'loop' holds itself}}
llvm.func @f(!llvm.struct<"loop", (struct<"loop">)>)

// -----

// expected-error@+1 {{LLVM has no type for 'index'}}
llvm.mlir.global @g() : !llvm.array<2 x index>

// -----

// expected-error@+1 {{takes no value}}
llvm.func @f() attributes {passthrough = [["noinline", "1"]]}

// -----

llvm.mlir.global @g() : i32 {
  %0 = llvm.mlir.undef : i32
  // expected-error@+1 {{it is not a constant}}
  %1 = llvm.freeze %0 : i32
  llvm.return %1 : i32
}

// -----

llvm.mlir.global @a(1 : i8) : i8
// expected-error@+1 {{'a' is already defined as 'a'}}
llvm.mlir.global @b(2 : i8) {terrace.link_name = "a"} : i8
