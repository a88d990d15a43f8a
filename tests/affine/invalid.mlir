// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @square(%m: memref<64xf32>) {
  affine.for %i = 0 to 8 {
    %square = arith.muli %i, %i : index
    // expected-error @+1 {{not an affine function}}
    %x = affine.load %m[%square] : memref<64xf32>
  }
  return
}

// -----

func.func @counter_as_symbol() {
  affine.for %i = 0 to 8 {
    // expected-error @+1 {{not the same throughout the function}}
    affine.for %j = 0 to %i {
    }
  }
  return
}

// -----

func.func @counter_as_symbol_of_apply() {
  affine.for %i = 0 to 8 {
    // expected-error @+1 {{varies with an affine loop}}
    %r = affine.apply affine_map<()[s0] -> (s0 + 1)>()[%i]
  }
  return
}

// -----

func.func @carried_index(%m: memref<64xf32>, %start: index) {
  %r = affine.for %i = 0 to 8 iter_args(%at = %start) -> index {
    // expected-error @+1 {{not an affine function}}
    affine.prefetch %m[%at], read, locality<0>, data : memref<64xf32>
    affine.yield %at : index
  }
  return
}

// -----

// expected-error @+1 {{needs a map with one result}}
%r = affine.apply affine_map<() -> (1, 2)>()

// -----

// expected-error @+1 {{has 0 operands for 1 dimensions and symbols}}
%r = affine.min affine_map<(d0) -> (d0, 2)>()

// -----

// expected-error @+1 {{expected 'min' before a bound with several results}}
affine.for %i = 0 to affine_map<() -> (1, 2)>() {
}

// -----

func.func @wrong_yield(%x: f32) {
  %r = affine.for %i = 0 to 8 iter_args(%y = %x) -> f32 {
    // expected-error @+1 {{yields 'index' for a result of type 'f32'}}
    affine.yield %i : index
  }
  return
}

// -----

func.func @no_else(%n: index) {
  // expected-error @+1 {{needs an else region}}
  %r = affine.if affine_set<(d0) : (d0 >= 0)>(%n) -> index {
    affine.yield %n : index
  }
  return
}

// -----

// expected-error @+1 {{has 1 upper bounds for 2 induction variables}}
affine.parallel (%i, %j) = (0, 0) to (8) {
}

// -----

func.func @wrong_reduction(%x: f32) {
  // expected-error @+1 {{cannot reduce 'f32' with "addi"}}
  %r = affine.parallel (%i) = (0) to (8) reduce ("addi") -> f32 {
    affine.yield %x : f32
  }
  return
}

// -----

func.func @wrong_rank(%m: memref<8x8xf32>, %x: f32) {
  // expected-error @+1 {{has 1 indices for a memref of rank 2}}
  affine.store %x, %m[0] : memref<8x8xf32>
  return
}

// -----

func.func @wrong_element(%m: memref<8xf32>) {
  // expected-error @+1 {{has different element types}}
  %v = affine.vector_load %m[0] : memref<8xf32>, vector<4xi32>
  return
}

// -----

func.func @half_a_stride(%m: memref<8xf32>, %n: index) {
  // expected-error @+1 {{wrong number of operands after its tag}}
  affine.dma_start %m[0], %m[4], %m[0], %n, %n : memref<8xf32>, memref<8xf32>, memref<8xf32>
  return
}

// -----

func.func @short_basis(%i: index) {
  // expected-error @+1 {{has 3 indices, but a basis of 1 sizes}}
  %r:3 = affine.delinearize_index %i into (4) : index, index, index
  return
}
