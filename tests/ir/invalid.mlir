// RUN: terrace opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

// expected-error@+1 {{did you mean 'arith.addi'}}
%0 = arith.adi %a, %a : i32

// -----

// expected-error@+1 {{unregistered operation 'arith.nothing' found in dialect 'arith'}}
"arith.nothing"() : () -> ()

// -----

// expected-error@+1 {{use of undeclared SSA value name '%x'}}
"t.use"(%x) : (i32) -> ()

// -----

%x = "t.make"() : () -> i32
func.func @f() {
  // expected-error@+1 {{defined outside the region}}
  "t.use"(%x) : (i32) -> ()
  return
}

// -----

// expected-note@+1 {{prior use here}}
%x = "t.make"() : () -> i32
// expected-error@+1 {{expects different type than prior uses}}
"t.use"(%x) : (i64) -> ()

// -----

func.func @f() {
  // expected-error@+1 {{does not dominate this use}}
  "t.use"(%x) : (i32) -> ()
  // expected-note@+1 {{operand defined here}}
  %x = "t.make"() : () -> i32
  return
}

// -----

func.func @f(%c: i1) {
  cf.cond_br %c, ^a, ^b
  ^a:
  // expected-note@+1 {{operand defined here}}
  %x = "t.make"() : () -> i32
  cf.br ^b
  ^b:
  // expected-error@+1 {{does not dominate this use}}
  "t.use"(%x) : (i32) -> ()
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{reference to an undefined block}}
  cf.br ^nowhere
}

// -----

func.func @f() {
  // expected-error@+1 {{block with no terminator}}
  %c = arith.constant 1 : i32
}

// -----

func.func @f() {
  // expected-error@+1 {{must be the last operation}}
  return
  return
}

// -----

// expected-note@+1 {{see existing symbol definition here}}
func.func private @f()
// expected-error@+1 {{redefinition of symbol named 'f'}}
func.func private @f()

// -----

// expected-error@+1 {{defines 1 results but was provided 2}}
%a:2 = "t.make"() : () -> i32

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{requires 2 operands, but found 1}}
  %0 = "arith.addi"(%x) : (i32) -> i32
  return
}

// -----

// expected-error@+1 {{requires attribute 'value'}}
%0 = "arith.constant"() : () -> i32

// -----

func.func @f(%c: i1) {
  // expected-error@+1 {{accounts for 2 operands, but there are 1}}
  "cf.cond_br"(%c)[^a, ^a] <{operandSegmentSizes = array<i32: 1, 1, 0>}> : (i1) -> ()
  ^a:
  return
}

// -----

// expected-error@+1 {{out of range for type 'i8'}}
#a = 256 : i8

// -----

// expected-error@+1 {{add a trailing dot}}
#a = 1 : f32

// -----

// expected-error@+1 {{does not match type}}
#a = dense<[1, 2]> : tensor<3xi32>

// -----

// expected-error@+1 {{expected '('}}
#a = dense<0> : tensor<2xcomplex<i64>>

// -----

// expected-error@+1 {{hex data size is invalid}}
#a = dense<"0x010203"> : tensor<2xi16>

// -----

// expected-error@+1 {{not contained within the shape}}
#a = sparse<[[4]], [1]> : tensor<4xi32>

// -----

// expected-error@+1 {{non-affine expression}}
#a = affine_map<(i, j) -> (i * j)>

// -----

// expected-error@+1 {{duplicate key 'k'}}
#a = {k, k}

// -----

// expected-error@+1 {{undefined attribute alias '#b'}}
#a = [#b]

// -----

// expected-error@+1 {{positive constant sizes}}
!t = vector<0xf32>

// -----

// expected-error@+1 {{layout of rank 1}}
!t = memref<2x2xf32, strided<[1]>>

// -----

// expected-error@+1 {{bitwidth is limited}}
!t = i16777216

// -----

// expected-error@+1 {{must be in quotes}}
func.func private @café()
