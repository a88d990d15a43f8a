// RUN: terrace opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{invalid array element type}}
llvm.func @f(!llvm.array<2 x void>)

// -----

llvm.func @f(!llvm.struct<"s", (i32)>)
// expected-error@+1 {{already used with a different body}}
llvm.func @g(!llvm.struct<"s", (i8)>)

// -----

// expected-error@+1 {{expected LLVM types}}
llvm.func @f(index)

// -----

// expected-error@+1 {{must have 'external' or 'extern_weak' linkage}}
llvm.func internal @f()

// -----

// expected-error@+1 {{must be on a pointer}}
llvm.func @f(i32 {llvm.noalias})

// -----

// expected-error@+1 {{cannot be on a result}}
llvm.func @f() -> (!llvm.ptr {llvm.byval = i32})

// -----

// expected-error@+1 {{did you mean 'count'?}}
llvm.func @f() attributes {a = #llvm.loop_unroll<cuont = 1>}

// -----

// expected-error@+1 {{needs the field 'bytes'}}
llvm.func @f() attributes {a = #llvm.dereferenceable<>}

// -----

// expected-error@+1 {{'i64:7' is not valid in a data layout}}
module attributes {llvm.data_layout = "e-i64:7"} {}

// -----

// expected-error@+1 {{its value must be zero}}
llvm.mlir.global common @g(1 : i32) : i32

// -----

// expected-error@+1 {{is not a comdat selector}}
llvm.mlir.global @g(1 : i32) comdat(@a::@b) : i32

// -----

// expected-error@+1 {{but its region returns 'i8'}}
llvm.mlir.global @g() : i32 {
  %0 = llvm.mlir.zero : i8
  llvm.return %0 : i8
}

// -----

llvm.func @f()
// expected-error@+1 {{is not an LLVM function with a body}}
llvm.mlir.global_ctors ctors = [@f], priorities = [0 : i32], data = [#llvm.zero]

// -----

llvm.func @f() {
  // expected-error@+1 {{cannot be a constant of type}}
  %0 = llvm.mlir.constant(1.0 : f32) : f64
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error@+1 {{does not have the 4 elements}}
  %0 = llvm.mlir.constant(dense<1> : vector<2xi8>) : vector<4xi8>
  llvm.return
}

// -----

llvm.mlir.global @g() {addr_space = 3 : i32} : i32
llvm.func @f() {
  // expected-error@+1 {{address space 3}}
  %0 = llvm.mlir.addressof @g : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // expected-error@+1 {{is not wider than}}
  %0 = llvm.zext %a : i32 to i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error@+1 {{only from and to pointers}}
  %0 = llvm.bitcast %p : !llvm.ptr to i64
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %i: i32) {
  // expected-error@+1 {{must be constant}}
  %0 = llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%s: !llvm.array<2 x i8>) {
  // expected-error@+1 {{has no member at [2]}}
  %0 = llvm.extractvalue %s[2] : !llvm.array<2 x i8> loc(unknown)
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error@+1 {{needs an alignment}}
  %0 = llvm.load %p atomic acquire : !llvm.ptr -> i32
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: f32) {
  // expected-error@+1 {{cannot apply 'add'}}
  %0 = llvm.atomicrmw add %p, %a monotonic : !llvm.ptr, f32
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error@+1 {{at least 'acquire'}}
  llvm.fence monotonic
  llvm.return
}

// -----

llvm.func @g(i32)
llvm.func @f(%a: i8) {
  // expected-error@+1 {{argument #0 has type 'i8'}}
  llvm.call @g(%a) : (i8) -> ()
  llvm.return
}

// -----

llvm.func @g(...)
llvm.func @f() {
  // expected-error@+1 {{needs 'vararg(...)'}}
  llvm.call @g() : () -> ()
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error@+1 {{has a personality}}
  %0 = llvm.landingpad cleanup : i32
  llvm.return
}

// -----

llvm.func @f() {
  llvm.blocktag <id = 1>
  // expected-error@+1 {{repeats a tag}}
  llvm.blocktag <id = 1>
  llvm.return
}

// -----

llvm.func @f() -> i32 {
  // expected-error@+1 {{but the function returns 'i32'}}
  llvm.return
}
