// REQUIRES: clang-22
// RUN: terrace run %s | FileCheck %s
// RUN: terrace opt %s --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" -o %t.mlir
// RUN: terrace run %t.mlir | FileCheck %s

// Writes that must not be in place. MLIR 22 gets all but the first wrong.

!row = tensor<4xi32>

func.func @show(%t: !row) {
  %first = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%first], %zero : !row, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

// CHECK:      ( 7, 1, 1, 1 )
// CHECK-NEXT: ( 1, 7, 1, 1 )
func.func @slice_of_outer_tensor(%c0: index, %c1: index, %c2: index, %one: i32, %seven: i32) {
  %t = tensor.splat %one : !row
  scf.for %i = %c0 to %c2 step %c1 {
    %slice = tensor.extract_slice %t[%i] [1] [1] : !row to tensor<1xi32>
    %new = tensor.insert %seven into %slice[%c0] : tensor<1xi32>
    %r = tensor.insert_slice %new into %t[%i] [1] [1] : tensor<1xi32> into !row
    func.call @show(%r) : (!row) -> ()
  }
  return
}

// CHECK-NEXT: ( 1, 1, 1, 1 )
func.func @empty_inside_and_carried(%c0: index, %c1: index, %one: i32, %seven: i32) {
  %empty = tensor.empty() : !row
  %r = scf.for %i = %c0 to %c1 step %c1 iter_args(%t = %empty) -> !row {
    %ones = linalg.fill ins(%one : i32) outs(%t : !row) -> !row
    %sevens = linalg.fill ins(%seven : i32) outs(%empty : !row) -> !row
    scf.yield %ones : !row
  }
  call @show(%r) : (!row) -> ()
  return
}

// CHECK-NEXT: ( 7, 1, 7, 1 )
// CHECK-NEXT: ( 1, 1, 1, 1 )
func.func @output_partly_written(%one: i32, %seven: i32) {
  %t = tensor.splat %one : !row
  %two = tensor.splat %seven : tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
      ins(%two : tensor<2xi32>) outs(%t : !row) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> !row
  call @show(%r) : (!row) -> ()
  call @show(%t) : (!row) -> ()
  return
}

// CHECK-NEXT: 1
func.func @buffer_read_late(%c0: index, %one: i32, %seven: i32) {
  %t = tensor.splat %one : !row
  %m = bufferization.to_buffer %t read_only : !row to memref<4xi32>
  %r = tensor.insert %seven into %t[%c0] : !row
  %x = memref.load %m[%c0] : memref<4xi32>
  vector.print %x : i32
  return
}

func.func @pair(%x: i32) -> (!row, !row) {
  %t = tensor.splat %x : !row
  return %t, %t : !row, !row
}

// CHECK-NEXT: ( 1, 1, 1, 1 )
func.func @results_share_a_buffer(%c0: index, %one: i32, %seven: i32) {
  %p:2 = call @pair(%one) : (i32) -> (!row, !row)
  %r = tensor.insert %seven into %p#0[%c0] : !row
  call @show(%p#1) : (!row) -> ()
  return
}

// CHECK-NEXT: ( 1, 1, 1, 1 )
func.func @while_yields_outer_tensor(%c0: index, %c1: index, %one: i32, %seven: i32) {
  %t = tensor.splat %one : !row
  %start = tensor.splat %seven : !row
  %r:2 = scf.while (%now = %start, %i = %c0) : (!row, index) -> (!row, index) {
    %new = tensor.insert %seven into %now[%c0] : !row
    %more = arith.cmpi ult, %i, %c1 : index
    scf.condition(%more) %new, %i : !row, index
  } do {
  ^bb0(%now: !row, %i: index):
    scf.yield %t, %c1 : !row, index
  }
  call @show(%t) : (!row) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %one = arith.constant 1 : i32
  %seven = arith.constant 7 : i32
  call @slice_of_outer_tensor(%c0, %c1, %c2, %one, %seven) : (index, index, index, i32, i32) -> ()
  call @empty_inside_and_carried(%c0, %c1, %one, %seven) : (index, index, i32, i32) -> ()
  call @output_partly_written(%one, %seven) : (i32, i32) -> ()
  call @buffer_read_late(%c0, %one, %seven) : (index, i32, i32) -> ()
  call @results_share_a_buffer(%c0, %one, %seven) : (index, i32, i32) -> ()
  call @while_yields_outer_tensor(%c0, %c1, %one, %seven) : (index, index, i32, i32) -> ()
  return
}
