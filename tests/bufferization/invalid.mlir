// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @sizes(%n: index) {
  // expected-error @below {{has 1 size operands}}
  %r = bufferization.alloc_tensor(%n) : tensor<?x?xf32>
  return
}

// -----

func.func @sizes_and_copy(%n: index, %t: tensor<?xf32>) {
  // expected-error @below {{needs no others}}
  %r = bufferization.alloc_tensor(%n) copy(%t) : tensor<?xf32>
  return
}

// -----

func.func @shape(%t: tensor<4xf32>) {
  // expected-error @below {{different shapes}}
  %m = bufferization.to_buffer %t : tensor<4xf32> to memref<?xf32>
  return
}

// -----

func.func @element(%m: memref<4xi8>) {
  // expected-error @below {{different element types}}
  %t = bufferization.to_tensor %m : memref<4xi8> to tensor<4xf32>
  return
}

// -----

func.func @unmarked(%t: tensor<4xf32>, %m: memref<4xf32>) {
  // expected-error @below {{must be marked 'writable'}}
  bufferization.materialize_in_destination %t in %m : (tensor<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

func.func @no_result(%t: tensor<4xf32>) {
  // expected-error @below {{needs a result}}
  bufferization.materialize_in_destination %t in %t : (tensor<4xf32>, tensor<4xf32>) -> ()
  return
}

// -----

func.func @conditions(%m: memref<4xf32>, %c: i1) {
  // expected-error @below {{one condition for each}}
  bufferization.dealloc (%m : memref<4xf32>) if (%c, %c)
  return
}

// -----

// expected-error @below {{has no body}}
func.func private @external(tensor<4xf32> {bufferization.writable = true})

// -----

// expected-error @below {{"read-write"}}
func.func private @access(tensor<4xf32> {bufferization.access = "sometimes"})

// -----

// expected-error @below {{neither allocates nor frees}}
%one = arith.constant {bufferization.manual_deallocation} 1 : i8
