// RUN: terrace opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{cannot have public visibility}}
func.func @f()

// -----

func.func @f() {
  // expected-error@+1 {{'g' does not reference a valid function}}
  call @g() : () -> ()
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{has 0 operands, but the function's type has 1}}
  call @f() : () -> ()
  return
}

// -----

func.func @f(%x: i32) {
  // expected-error@+1 {{has 1 operands, but the function's type has 0}}
  return %x : i32
}

// -----

func.func @f() {
  // expected-error@+1 {{function of another type}}
  %f = constant @f : (i32) -> ()
  return
}

// -----

// expected-error@+1 {{may only have dialect attributes}}
func.func private @f(i32 {plain})

// -----

// expected-error@+1 {{expects parent op 'func.func'}}
func.return
