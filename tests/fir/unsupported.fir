// RUN: terrace opt %s --split-input-file --verify-diagnostics --fir-to-llvm-ir

func.func @f(%p: !fir.ref<!fir.array<?x?xf32>>, %i: index) {
  // expected-error@+1 {{failed to legalize operation 'fir.coordinate_of': only the last extent}}
  %0 = fir.coordinate_of %p, %i, %i : (!fir.ref<!fir.array<?x?xf32>>, index, index) -> !fir.ref<f32>
  return
}

// -----

func.func @f(%object: !fir.class<!fir.type<t>>) {
  // expected-error@+1 {{failed to legalize operation 'fir.dispatch': no 'fir.type_info' binds 'go'}}
  fir.dispatch "go"(%object : !fir.class<!fir.type<t>>)
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{failed to legalize operation 'fir.alloca': the type}}
  %0 = fir.alloca !fir.type<endless{again:!fir.type<endless>}>
  return
}

// -----

// expected-error@+1 {{'fir.kindmap' is not supported}}
module attributes {fir.kindmap = "l4:8"} {}
