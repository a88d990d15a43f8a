// RUN: terrace opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @dead_end
// CHECK-NEXT: return
func.func @dead_end(%c: i1) {
  cf.cond_br %c, ^never, ^always
^never:
  ub.unreachable
^always:
  return
}

// CHECK-LABEL: @steps
// CHECK: %[[ALL:.*]] = arith.constant dense<true>
// CHECK: %[[SOME:.*]] = arith.cmpi ult
// CHECK: return %[[ALL]], %[[SOME]]
func.func @steps() -> (vector<4xi1>, vector<4xi1>) {
  %last = arith.constant dense<3> : vector<4xindex>
  %steps = vector.step : vector<4xindex>
  %all = arith.cmpi ule, %steps, %last : vector<4xindex>
  %some = arith.cmpi ult, %steps, %last : vector<4xindex>
  return %all, %some : vector<4xi1>, vector<4xi1>
}

func.func private @resize(tensor<?xf32>) -> tensor<?xf32>

// Only a tensor that keeps its size takes the static shape.
// CHECK-LABEL: @sizes
// CHECK: scf.for {{.*}} -> (tensor<8xf32>, tensor<?xf32>)
// CHECK: scf.forall {{.*}} -> (tensor<8xf32>)
func.func @sizes(%t: tensor<8xf32>, %one: tensor<1xf32>, %n: index, %step: index) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %zero = arith.constant 0 : index
  %vague = tensor.cast %t : tensor<8xf32> to tensor<?xf32>
  %r:2 = scf.for %i = %zero to %n step %step iter_args(%a = %vague, %b = %vague) -> (tensor<?xf32>, tensor<?xf32>) {
    %updated = tensor.insert_slice %one into %a[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    %resized = func.call @resize(%b) : (tensor<?xf32>) -> tensor<?xf32>
    scf.yield %updated, %resized : tensor<?xf32>, tensor<?xf32>
  }
  %s = scf.forall (%i) in (%n) shared_outs(%out = %vague) -> tensor<?xf32> {
    scf.forall.in_parallel { tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xf32> into tensor<?xf32> }
  }
  return %r#0, %r#1, %s : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}
