// RUN: terrace run -O0 %s | FileCheck %s
// RUN: terrace run -O1 %s | FileCheck %s
// RUN: terrace opt %s --one-shot-bufferize=bufferize-function-boundaries --verify-each -o %t.mlir
// RUN: FileCheck %s --check-prefix=IR --implicit-check-not='tensor<' < %t.mlir
// RUN: terrace run %t.mlir | FileCheck %s

// FIR's loops and conditionals carry tensors.

!row = tensor<4xindex>

func.func @show(%t: !row) {
  %c0 = arith.constant 0 : index
  %v = vector.transfer_read %t[%c0], %c0 : !row, vector<4xindex>
  vector.print %v : vector<4xindex>
  return
}

// IR-LABEL: func.func @main
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %true = arith.constant true
  %nines = tensor.splat %c9 : !row

  // The initial value is read afterwards, so the loop gets a copy, which it updates in place.
  // IR: memref.copy
  // IR-NEXT: fir.do_loop {{.*}} -> (index, memref<4xindex>)
  // IR-NEXT: memref.store
  // IR-NEXT: fir.result
  %count, %numbers = fir.do_loop %i = %c0 to %c3 step %c1 iter_args(%t = %nines) -> (index, !row) {
    %next = tensor.insert %i into %t[%i] : !row
    fir.result %i, %next : index, !row
  }
  // CHECK: ( 0, 1, 2, 3 )
  call @show(%numbers) : (!row) -> ()
  // CHECK-NEXT: ( 9, 9, 9, 9 )
  call @show(%nines) : (!row) -> ()

  // IR: fir.iterate_while {{.*}} -> (memref<4xindex>)
  // IR-NOT: memref.copy
  // IR: fir.if {{.*}} -> (memref<4xindex>)
  %ended, %some = fir.iterate_while (%i = %c0 to %c3 step %c1) and (%going = %true) iter_args(%t = %nines) -> (!row) {
    %skips = arith.cmpi eq, %i, %c1 : index
    %next = fir.if %skips -> (!row) {
      fir.result %t : !row
    } else {
      %changed = tensor.insert %i into %t[%i] : !row
      fir.result %changed : !row
    }
    %goes_on = arith.cmpi ne, %i, %c2 : index
    fir.result %goes_on, %next : i1, !row
  }
  // CHECK-NEXT: ( 0, 9, 2, 9 )
  call @show(%some) : (!row) -> ()

  // A loop that never runs gives its initial value, though its body overwrites all of it.
  %same = fir.do_loop %i = %c3 to %c0 step %c1 iter_args(%t = %numbers) -> (!row) {
    %filled = linalg.fill ins(%i : index) outs(%t : !row) -> !row
    fir.result %filled : !row
  }
  // CHECK-NEXT: ( 0, 1, 2, 3 )
  // CHECK-NEXT: ( 0, 1, 2, 3 )
  call @show(%same) : (!row) -> ()
  call @show(%numbers) : (!row) -> ()
  return
}
