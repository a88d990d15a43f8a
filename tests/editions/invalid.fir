// RUN: fir-opt --split-input-file --fir-to-llvm-ir --verify-diagnostics %s

func @strings(%box: !fir.box<!fir.array<?x?x!fir.char<2,?>>>, %i: index) {
  // expected-error@+2 {{with a dynamic element size is unsupported}}
  // expected-error@+1 {{failed to legalize operation 'fir.coordinate_of'}}
  %p = fir.coordinate_of %box, %i, %i : (!fir.box<!fir.array<?x?x!fir.char<2,?>>>, index, index) -> !fir.ref<!fir.char<2,?>>
  return
}

// -----

// Today's edition has no such limit.
func.func @strings(%box: !fir.box<!fir.array<?x!fir.char<2,?>>>, %i: index) {
  %p = fir.coordinate_of %box, %i : (!fir.box<!fir.array<?x!fir.char<2,?>>>, index) -> !fir.ref<!fir.char<2,?>>
  return
}

// -----

func @other(%p: !fir.ref<i32>) {
  // expected-error@+1 {{failed to legalize operation 'fir.load': edition 14 has no lowering for it; 'terrace upgrade'}}
  %x = fir.load %p : !fir.ref<i32>
  return
}
