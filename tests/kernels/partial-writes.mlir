// RUN: terrace run %s | FileCheck %s --match-full-lines
// RUN: terrace run %s -O3 --backend=jit | FileCheck %s --match-full-lines
// RUN: terrace opt %s --forward-fills | terrace run --threads=2 | FileCheck %s --match-full-lines

!m = tensor<2x2xi32>

func.func @show(%t: !m) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant -1 : i32
  %all = vector.transfer_read %t[%c0, %c0], %pad : !m, vector<2x2xi32>
  vector.print %all : vector<2x2xi32>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %v = arith.constant dense<[1, 2]> : tensor<2xi32>
  %e = tensor.empty() : !m
  %f = linalg.fill ins(%seven : i32) outs(%e : !m) -> !m

  // The body ignores the output, but only the diagonal is written.
  // CHECK: ( ( 1, 7 ), ( 7, 2 ) )
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%v : tensor<2xi32>) outs(%f : !m) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> !m
  call @show(%diagonal) : (!m) -> ()

  // CHECK-NEXT: ( ( 1, 1 ), ( 2, 2 ) )
  %b = linalg.broadcast ins(%v : tensor<2xi32>) outs(%e : !m) dimensions = [1]
  %column = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, 0)>], iterator_types = ["parallel"]}
      ins(%v : tensor<2xi32>) outs(%b : !m) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> !m
  call @show(%column) : (!m) -> ()

  // A reduction of no terms writes nothing.
  // CHECK-NEXT: ( ( 7, 7 ), ( 7, 7 ) )
  %none = tensor.empty(%c0) : tensor<?xi32>
  %last = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (k)>, affine_map<(i, j, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction"]} ins(%none : tensor<?xi32>) outs(%f : !m) {
  ^bb0(%x: i32, %old: i32):
    linalg.yield %x : i32
  } -> !m
  call @show(%last) : (!m) -> ()

  // The function that the threads run uses the global of the constant.
  // CHECK-NEXT: ( ( 3, 4 ), ( 3, 4 ) )
  %rows = scf.forall (%i) in (2) shared_outs(%o = %e) -> !m {
    %k = arith.constant dense<[3, 4]> : tensor<2xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %k into %o[%i, 0] [1, 2] [1, 1] : tensor<2xi32> into !m
    }
  }
  call @show(%rows) : (!m) -> ()
  return
}
