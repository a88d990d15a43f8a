// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @empty() {
  // expected-error@+1 {{has 0 size operands}}
  %r = tensor.empty() : tensor<?xf32>
  return
}

// -----

func.func @from_elements(%x: f32) {
  // expected-error@+1 {{not one for each element}}
  %r = tensor.from_elements %x : tensor<2xf32>
  return
}

// -----

func.func @generate() {
  // expected-error@+1 {{yields 'index'}}
  %r = tensor.generate {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<4xf32>
  return
}

// -----

func.func @concat(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error@+1 {{differ in dimension 1}}
  %r = tensor.concat dim(0) %a, %b : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x?xf32>
  return
}

// -----

func.func @concat_negative(%a: tensor<2xf32>) {
  // expected-error@+1 {{joins along dimension -1}}
  %r = tensor.concat dim(-1) %a : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @extract(%t: tensor<2xf32>) {
  // expected-error@+1 {{has 0 indices}}
  %r = tensor.extract %t[] : tensor<2xf32>
  return
}

// -----

func.func @gather(%t: tensor<4x8xf32>, %at: tensor<3x1xindex>) {
  // expected-error@+1 {{needs slices of type}}
  %r = tensor.gather %t[%at] gather_dims([1]) : (tensor<4x8xf32>, tensor<3x1xindex>) -> tensor<3x8xf32>
  return
}

// -----

func.func @scatter(%t: tensor<4xf32>, %at: tensor<4x1xindex>) {
  // expected-error@+1 {{must be marked 'unique'}}
  %r = tensor.scatter %t into %t[%at] scatter_dims([0]) : (tensor<4xf32>, tensor<4xf32>, tensor<4x1xindex>) -> tensor<4xf32>
  return
}

// -----

func.func @cast(%t: tensor<2xf32>) {
  // expected-error@+1 {{incompatible shapes}}
  %r = tensor.cast %t : tensor<2xf32> to tensor<3xf32>
  return
}

// -----

func.func @bitcast(%t: tensor<2xf32>) {
  // expected-error@+1 {{different widths}}
  %r = tensor.bitcast %t : tensor<2xf32> to tensor<2xi16>
  return
}

// -----

func.func @slice_type(%t: tensor<8xf32>) {
  // expected-error@+1 {{needs a slice of type 'tensor<4xf32>'}}
  %r = tensor.extract_slice %t[0] [4] [1] : tensor<8xf32> to tensor<?xf32>
  return
}

// -----

func.func @slice_bounds(%s: tensor<4xf32>, %t: tensor<8xf32>) {
  // expected-error@+1 {{reaches 9}}
  %r = tensor.insert_slice %s into %t[0] [4] [3] : tensor<4xf32> into tensor<8xf32>
  return
}

// -----

func.func @collapse(%t: tensor<2x3xf32>) {
  // expected-error@+1 {{not the product}}
  %r = tensor.collapse_shape %t [[0, 1]] : tensor<2x3xf32> into tensor<5xf32>
  return
}

// -----

func.func @reshape(%t: tensor<2x3xf32>, %s: tensor<1xindex>) {
  // expected-error@+1 {{turns 6 elements into 5}}
  %r = tensor.reshape %t(%s) : (tensor<2x3xf32>, tensor<1xindex>) -> tensor<5xf32>
  return
}

// -----

func.func @pad(%t: tensor<2xindex>) {
  // expected-error@+1 {{needs the result type 'tensor<5xindex>'}}
  %r = tensor.pad %t low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %i : index
  } : tensor<2xindex> to tensor<4xindex>
  return
}
