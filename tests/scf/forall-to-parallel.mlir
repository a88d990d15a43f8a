// RUN: terrace opt %s --scf-forall-to-parallel --split-input-file --verify-diagnostics | FileCheck %s

func.func private @use(index)

// CHECK-LABEL: @grid
// CHECK:      scf.parallel (%[[I:.*]]) = (%c0) to (%arg0) step (%c1) {
// CHECK-NEXT:   call @use(%[[I]])
// CHECK-NEXT:   scf.reduce
// CHECK-NEXT: }
// CHECK-NEXT: call @use(%arg0)
func.func @grid(%n: index) {
  scf.forall (%i) in (%n) { func.call @use(%i) : (index) -> () }
  scf.forall () in () { func.call @use(%n) : (index) -> () }
  return
}

// -----

func.func @tensors(%t: tensor<4xf32>) {
  // expected-error @+1 {{must be bufferized first}}
  %r = scf.forall (%i) in (4) shared_outs(%o = %t) -> tensor<4xf32> {}
  return
}
