// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @position(%v: vector<4x8xf32>) {
  // expected-error @+1 {{has the index 4 in a dimension of size 4}}
  %r = vector.extract %v[4] : vector<8xf32> from vector<4x8xf32>
  return
}

// -----

func.func @inserted(%x: f32, %v: vector<4x8xf32>) {
  // expected-error @+1 {{needs a value of type 'vector<8xf32>'}}
  %r = vector.insert %x, %v[0] : f32 into vector<4x8xf32>
  return
}

// -----

func.func @shuffle(%v: vector<2xf32>) {
  // expected-error @+1 {{picks row 4, but its operands have 4}}
  %r = vector.shuffle %v, %v [4] : vector<2xf32>, vector<2xf32>
  return
}

// -----

func.func @slice(%v: vector<4xf32>) {
  // expected-error @+1 {{has 2 elements from offset 9223372036854775807}}
  %r = vector.extract_strided_slice %v {offsets = [9223372036854775807], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @broadcast(%v: vector<[1]xf32>) {
  // expected-error @+1 {{cannot broadcast}}
  %r = vector.broadcast %v : vector<[1]xf32> to vector<[4]xf32>
  return
}

// -----

func.func @transpose(%v: vector<2x2xf32>) {
  // expected-error @+1 {{needs a permutation of 2 dimensions}}
  %r = vector.transpose %v, [1, 1] : vector<2x2xf32> to vector<2x2xf32>
  return
}

// -----

func.func @stride(%m: memref<8xf32, strided<[2]>>, %i: index) {
  // expected-error @+1 {{needs a last stride of 1}}
  %r = vector.load %m[%i] : memref<8xf32, strided<[2]>>, vector<4xf32>
  return
}

// -----

func.func @write(%m: memref<8xf32>, %i: index, %v: vector<4xf32>) {
  // expected-error @+1 {{cannot broadcast}}
  vector.transfer_write %v, %m[%i] {permutation_map = affine_map<(i) -> (0)>} : vector<4xf32>, memref<8xf32>
  return
}

// -----

func.func @combiner(%v: vector<4xf32>) {
  // expected-error @+1 {{cannot combine values of 'f32' by 'xor'}}
  %r = vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @extents(%a: vector<4xf32>, %b: vector<5xf32>, %c: f32) {
  // expected-error @+1 {{disagree on the extent of a loop}}
  %r = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>],
                        iterator_types = ["reduction"]} %a, %b, %c : vector<4xf32>, vector<5xf32> into f32
  return
}

// -----

func.func @mask(%m: vector<3xi1>, %v: vector<4xi32>) {
  // expected-error @+1 {{needs a mask of type 'vector<4xi1>'}}
  %r = vector.mask %m { vector.reduction <add>, %v : vector<4xi32> into i32 } : vector<3xi1> -> i32
  return
}
