// REQUIRES: clang-22, valgrind
// RUN: %build-for-valgrind %s -o %t
// RUN: valgrind -q --error-exitcode=1 --leak-check=full --errors-for-leak-kinds=all %t | FileCheck %s

// Where tensors meet memrefs that the program manages itself.

!row = tensor<4xi32>

func.func @show(%t: !row) {
  %first = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%first], %zero : !row, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func @give(%x: i32) -> memref<4xi32> {
  %t = tensor.splat %x : !row
  %m = bufferization.to_buffer %t : !row to memref<4xi32>
  return %m : memref<4xi32>
}

func.func @bump(%t: !row {bufferization.writable = true}, %x: i32) -> !row {
  %first = arith.constant 0 : index
  %r = tensor.insert %x into %t[%first] : !row
  return %r : !row
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %five = arith.constant 5 : i32
  %six = arith.constant 6 : i32
  %yes = arith.constant true

  // A tensor made without `restrict` keeps the elements that the memref had.
  // CHECK: ( 5, 5, 5, 5 )
  %m = call @give(%five) : (i32) -> memref<4xi32>
  %snapshot = bufferization.to_tensor %m : memref<4xi32> to !row
  memref.store %six, %m[%c1] : memref<4xi32>
  call @show(%snapshot) : (!row) -> ()

  // CHECK-NEXT: ( 6, 5, 5, 5 )
  // CHECK-NEXT: ( 5, 5, 5, 5 )
  %bumped = call @bump(%snapshot, %six) : (!row, i32) -> !row
  call @show(%bumped) : (!row) -> ()
  call @show(%snapshot) : (!row) -> ()

  // CHECK-NEXT: ( 6, 5, 5, 5 )
  bufferization.materialize_in_destination %bumped in writable %m : (!row, memref<4xi32>) -> ()
  %clone = bufferization.clone %m : memref<4xi32> to memref<4xi32>
  %lent = bufferization.to_tensor %clone restrict writable : memref<4xi32> to !row
  call @show(%lent) : (!row) -> ()

  // Only the first of these frees anything.
  bufferization.dealloc_tensor %lent : !row
  bufferization.dealloc_tensor %bumped : !row
  %exposed = bufferization.to_buffer %snapshot : !row to memref<4xi32>
  memref.dealloc %exposed : memref<4xi32>

  // CHECK-NEXT: 1
  // CHECK-NEXT: 0
  %other = memref.alloc() : memref<4xi32>
  %any = memref.cast %other : memref<4xi32> to memref<*xi32>
  %any_clone = bufferization.clone %any : memref<*xi32> to memref<*xi32>
  %kept:2 = bufferization.dealloc (%m, %other, %any : memref<4xi32>, memref<4xi32>, memref<*xi32>) if (%yes, %yes, %yes)
    retain (%m, %any_clone : memref<4xi32>, memref<*xi32>)
  vector.print %kept#0 : i1
  vector.print %kept#1 : i1
  bufferization.dealloc (%m, %any_clone : memref<4xi32>, memref<*xi32>) if (%kept#0, %yes)
  return
}
