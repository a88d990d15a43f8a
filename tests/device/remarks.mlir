// RUN: terrace opt --device-offload=remarks --device-place-transfers=remarks --verify-diagnostics %s -o %t

func.func @offloaded(%a: memref<64x64xf32>, %n: memref<64x64xi32>) -> i32 {
  %c = memref.alloc() : memref<64x64xf32>
  %sum = memref.alloc() : memref<i32>
  // expected-remark @below {{runs on the device, with a thread for each element, unless its operands overlap}}
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<64x64xf32>) outs(%n : memref<64x64xi32>) {
  ^bb0(%x: f32, %_: i32):
    %bits = arith.bitcast %x : f32 to i32
    linalg.yield %bits : i32
  }
  // expected-remark @below {{runs on the device, in tiles of 64x64 through work-group memory, with 4x4 elements for each thread}}
  linalg.matmul ins(%a, %a : memref<64x64xf32>, memref<64x64xf32>) outs(%c : memref<64x64xf32>)
  // expected-remark @below {{runs on the device, with a block for each result, which reduces through shuffles}}
  linalg.reduce { arith.addi } ins(%n : memref<64x64xi32>) outs(%sum : memref<i32>) dimensions = [0, 1]
  // expected-remark @below {{'memref.load' needs memory on the host, which is copied back if a kernel has written it}}
  %r = memref.load %sum[] : memref<i32>
  return %r : i32
}

func.func @kept(%a: memref<8x8xf32>, %wide: memref<8xi128>, %x: i128, %n: index, %zero: f32) {
  // expected-remark @below {{stays on the host: an output overlaps another operand}}
  linalg.transpose ins(%a : memref<8x8xf32>) outs(%a : memref<8x8xf32>) permutation = [1, 0]
  // expected-remark @below {{stays on the host: it has a value of type 'i128'}}
  linalg.fill ins(%x : i128) outs(%wide : memref<8xi128>)
  // expected-remark @below {{stays on the host: it holds 'vector.print'}}
  scf.forall (%i) in (8) {
    vector.print %i : index
    // expected-remark @below {{stays on the host: it is in a parallel region there}}
    linalg.fill ins(%zero : f32) outs(%a : memref<8x8xf32>)
  }
  // expected-remark @below {{stays on the host: only -O3 reorders a floating-point reduction}}
  %sum = scf.parallel (%i) = (%n) to (%n) step (%n) init (%zero) -> f32 {
    scf.reduce(%zero : f32) {
    ^bb0(%p: f32, %q: f32):
      %r = arith.addf %p, %q : f32
      scf.reduce.return %r : f32
    }
  }
  return
}
