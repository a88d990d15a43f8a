// RUN: terrace opt %s --split-input-file --verify-diagnostics

// expected-error@+1 {{cannot hold '!fir.box<i32>'}}
func.func private @f(!fir.class<!fir.box<i32>>)

// -----

// expected-error@+1 {{already has other members}}
func.func private @f(!fir.type<t{a:i32}>, !fir.type<t{a:f32}>)

// -----

// expected-error@+1 {{OpenACC is not supported}}
module attributes {acc.routine_info = #acc.routine_info<[@solve]>} {}

// -----

func.func @f() {
  // expected-error@+1 {{needs an extent for each '?'}}
  %0 = fir.alloca !fir.array<?xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error@+1 {{cannot convert 'f32' to '!fir.logical<4>'}}
  %0 = fir.convert %x : (f32) -> !fir.logical<4>
  return
}

// -----

func.func @f(%b: !fir.box<!fir.array<?xf32>>) {
  // expected-error@+1 {{cannot convert}}
  %0 = fir.convert %b : (!fir.box<!fir.array<?xf32>>) -> memref<?x?xf32>
  return
}

// -----

func.func @f(%b: !fir.box<!fir.array<?xf32>>, %s: !fir.shape<2>) {
  // expected-error@+1 {{gives an array of rank 2, not 1}}
  %0 = fir.rebox %b(%s) : (!fir.box<!fir.array<?xf32>>, !fir.shape<2>) -> !fir.box<!fir.array<?xf32>>
  return
}

// -----

func.func @f(%p: !fir.ref<!fir.type<t{a:i32}>>) {
  // expected-error@+1 {{finds no field 'b'}}
  %0 = fir.coordinate_of %p, b : (!fir.ref<!fir.type<t{a:i32}>>) -> !fir.ref<i32>
  return
}

// -----

func.func @f(%p: !fir.ref<!fir.array<?xf32>>) {
  // expected-error@+1 {{must give the extents}}
  %0 = fir.declare %p {uniq_name = "x"} : (!fir.ref<!fir.array<?xf32>>) -> !fir.ref<!fir.array<?xf32>>
  return
}

// -----

func.func @f(%n: index) {
  // expected-error@+1 {{has no final count}}
  %0 = fir.do_loop %i = %n to %n step %n unordered -> index {
    fir.result %i : index
  }
  return
}

// -----

func.func @f(%n: i32) {
  // expected-error@+1 {{passes other types than a successor takes}}
  fir.select %n : i32 [unit, ^done(%n : i32)]
^done:
  return
}

// -----

fir.local {type = local} @recipe : f32 dealloc {
^bb0(%own: !fir.ref<f32>):
  // expected-error@+1 {{must give []}}
  fir.yield(%own : !fir.ref<f32>)
}
