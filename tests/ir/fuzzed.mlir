// One input for each kind of fault that mutation has found in reading and verifying.
// RUN: terrace opt %s --split-input-file --verify-diagnostics

func.func @terminator_with_operands_left_out(%t: tensor<4xf32>) {
  // expected-error@+1 {{'tensor.yield'}}
  %padded = tensor.pad %t low[1] high[1] {
  ^bb0(%i: index):
  } : tensor<4xf32> to tensor<6xf32>
  return
}

// -----

// This is how two entries at [0, 0] print.
module attributes {a.a = sparse<0, [0.5, 2.5]> : tensor<2x2xf32>} {}
