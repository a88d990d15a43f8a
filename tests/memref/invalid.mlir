// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{has 0 size operands}}
  %m = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{its layout has 1 symbols}}
  %m = memref.alloca() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{a power of two}}
  %m = memref.alloc() {alignment = 12} : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{different element types}}
  %r = memref.realloc %m : memref<4xf32> to memref<8xi32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{other types than those its body returns}}
  %r = memref.alloca_scope -> (i32) { memref.alloca_scope.return %x : f32 }
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{has 0 indices for a memref of rank 1}}
  %x = memref.load %m[] : memref<4xf32>
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<5xf32>) {
  // expected-error @+1 {{different shapes}}
  memref.copy %a, %b : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%m: memref<f32>, %x: f32) {
  // expected-error @+1 {{does not apply to 'f32'}}
  %r = memref.atomic_rmw ori %x, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f(%m: memref<f32>, %x: f32) {
  // expected-error @+1 {{needs a body with one argument}}
  %r = memref.generic_atomic_rmw %m[] : memref<f32> { memref.atomic_yield %x : f32 }
  return
}

// -----

func.func @f(%m: memref<f32>) {
  // expected-error @+1 {{'instr' or 'data'}}
  memref.prefetch %m[], read, locality<1>, code : memref<f32>
  return
}

// -----

func.func @f(%m: memref<f32>, %n: index) {
  // expected-error @+1 {{two indices for a stride}}
  memref.dma_start %m[], %m[], %n, %m[], %n : memref<f32>, memref<f32>, memref<f32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{not a 'memref.global'}}
  %m = memref.get_global @f : memref<f32>
  return
}

// -----

func.func @f(%m: memref<4xf32, strided<[2]>>) {
  // expected-error @+1 {{cannot cast}}
  %r = memref.cast %m : memref<4xf32, strided<[2]>> to memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32, 1>) {
  // expected-error @+1 {{more than the memory space}}
  %r = memref.memory_space_cast %m : memref<4xf32, 1> to memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{a size and a stride}}
  %b, %o = memref.extract_strided_metadata %m : memref<4xf32> -> memref<f32>, index
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @+1 {{needs the result type 'memref<2xf32, strided<[3], offset: 1>>'}}
  %r = memref.subview %m[1] [2] [3] : memref<8xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @+1 {{reaches 8 in dimension 0}}
  %r = memref.subview %m[0] [3] [4] : memref<8xf32> to memref<3xf32, strided<[4]>>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @+1 {{has the stride 1}}
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [4] : memref<8xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // expected-error @+1 {{strided<[1, 3]>}}
  %r = memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32>
  return
}

// -----

func.func @f(%m: memref<8xi8, 1>, %i: index) {
  // expected-error @+1 {{different memory spaces}}
  %r = memref.view %m[%i][] : memref<8xi8, 1> to memref<f32>
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error @+1 {{not the product of its group}}
  %r = memref.expand_shape %m [[0, 1]] output_shape [3, 3] : memref<8xf32> into memref<3x3xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32>) {
  // expected-error @+1 {{once each, in order}}
  %r = memref.collapse_shape %m [[1, 0]] : memref<2x4xf32> into memref<8xf32>
  return
}

// -----

func.func @f(%m: memref<2x4xf32, strided<[5, 1]>>) {
  // expected-error @+1 {{not contiguous}}
  %r = memref.collapse_shape %m [[0, 1]] : memref<2x4xf32, strided<[5, 1]>> into memref<8xf32, strided<[1]>>
  return
}

// -----

func.func @f(%m: memref<8xf32>, %s: memref<?xindex>) {
  // expected-error @+1 {{static length 2}}
  %r = memref.reshape %m(%s) : (memref<8xf32>, memref<?xindex>) -> memref<2x4xf32>
  return
}

// -----

func.func @atomic_with_extra_index(%m: memref<2xi32>, %i: index) {
  // expected-error @+1 {{indices}}
  %old = memref.generic_atomic_rmw %m[%i, %i] : memref<2xi32> {
  ^bb0(%v: i32):
    memref.atomic_yield %v : i32
  }
  return
}
