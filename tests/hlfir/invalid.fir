// RUN: terrace opt --split-input-file --verify-diagnostics --lower-hlfir %s

func.func @f(%p: !fir.ref<f32>) {
  // expected-error@+1 {{its first result must be a '!fir.ref<f32>'}}
  %0:2 = hlfir.declare %p {uniq_name = "x"} : (!fir.ref<f32>) -> (!fir.box<f32>, !fir.ref<f32>)
  return
}

// -----

func.func @f(%a: !fir.box<!fir.array<?x?xf32>>, %i: index) {
  // expected-error@+1 {{has 1 subscripts for 2 dimensions}}
  %0 = hlfir.designate %a (%i) : (!fir.box<!fir.array<?x?xf32>>, index) -> !fir.ref<f32>
  return
}

// -----

func.func @f(%a: !fir.box<!fir.array<?x?xf32>>, %dim: i32) {
  // expected-error@+1 {{must give an array of rank 1}}
  %0 = hlfir.sum %a dim %dim : (!fir.box<!fir.array<?x?xf32>>, i32) -> !hlfir.expr<?x?xf32>
  return
}

// -----

func.func @f(%a: !fir.box<!fir.array<?x?xf32>>, %v: !fir.box<!fir.array<?xf32>>) {
  // expected-error@+1 {{cannot assign an array to one of another rank}}
  hlfir.assign %a to %v : !fir.box<!fir.array<?x?xf32>>, !fir.box<!fir.array<?xf32>>
  return
}

// -----

func.func @f(%e: !hlfir.expr<?xf32>, %v: !fir.box<!fir.array<?xf32>>) {
  // expected-error@+1 {{takes an expression that is an argument}}
  hlfir.assign %e to %v : !hlfir.expr<?xf32>, !fir.box<!fir.array<?xf32>>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error@+1 {{its mask must yield an array of logicals}}
  hlfir.where {
    hlfir.yield %x : f32
  } do {
  }
  return
}
