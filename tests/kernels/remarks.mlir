// RUN: terrace opt %s --generate-kernels="tune=avx2 remarks" --verify-diagnostics
// RUN: terrace lower %s -O1 --remarks 2>&1 | FileCheck %s
// RUN: terrace lower %s -O3 -o %t 2>&1 | FileCheck %s --check-prefix=SILENT --allow-empty

// CHECK: remark: 'linalg.matmul' stays as loops: only -O2 and -O3 tile and vectorise
// SILENT-NOT: remark

!v = memref<?xf32>
!m = memref<?x?xf32>
!t = memref<?x?x?x?xf32>
#same = affine_map<(i) -> (i)>

func.func @layer(%a: !m, %b: !m, %c: !m, %zero: f32) {
  // expected-remark @+1 {{'linalg.fill' is fused into 'linalg.matmul'}}
  linalg.fill ins(%zero : f32) outs(%c : !m)
  // expected-remark @+1 {{is tiled and packed in blocks of 1020x64x256, with 6x16 sums in registers}}
  linalg.matmul ins(%a, %b : !m, !m) outs(%c : !m)
  // expected-remark @+1 {{'linalg.tanh' is fused into 'linalg.matmul'}}
  linalg.tanh ins(%c : !m) outs(%c : !m)
  // expected-remark @+1 {{is vectorised along loop 1 in tiles of 8x8, transposed in registers}}
  linalg.transpose ins(%a : !m) outs(%b : !m) permutation = [1, 0]
  return
}

func.func @sums(%a: !m, %x: !v, %y: !v, %total: memref<f32>, %image: !t, %filter: !t, %features: !t) {
  // expected-remark @+1 {{is vectorised along loop 1 in tiles of 4x16, with its terms reordered}}
  linalg.matvec ins(%a, %x : !m, !v) outs(%y : !v)
  // expected-remark @+1 {{is vectorised along loop 0 in tiles of 1x32}}
  linalg.vecmat ins(%y, %a : !v, !m) outs(%x : !v)
  // expected-remark @+1 {{is vectorised along loop 3 in tiles of 6x16}}
  linalg.conv_2d_nhwc_hwcf ins(%image, %filter : !t, !t) outs(%features : !t)
  // expected-remark @+1 {{'linalg.exp' is fused into 'linalg.dot'}}
  linalg.exp ins(%x : !v) outs(%y : !v)
  // expected-remark @+1 {{is vectorised along loop 0 in tiles of 1x16, with its terms reordered}}
  linalg.dot ins(%x, %y : !v, !v) outs(%total : memref<f32>)
  return
}

func.func @refused(%a: !m, %x: !v, %total: memref<f32>, %few: memref<4xf32>, %z: memref<?xcomplex<f32>>,
                   %sparse: memref<?xf32, strided<[2]>>) {
  // expected-remark @+1 {{stays as loops: an output overlaps itself or another operand}}
  linalg.matmul ins(%a, %a : !m, !m) outs(%a : !m)
  // expected-remark @+1 {{stays as loops: it has too few iterations to gain}}
  linalg.abs ins(%few : memref<4xf32>) outs(%few : memref<4xf32>)
  // expected-remark @+1 {{stays as loops: it works on 'complex<f32>'}}
  linalg.add ins(%z, %z : memref<?xcomplex<f32>>, memref<?xcomplex<f32>>) outs(%z : memref<?xcomplex<f32>>)
  // expected-remark @+1 {{stays as loops: no loop walks an operand element by element}}
  linalg.abs ins(%sparse : memref<?xf32, strided<[2]>>) outs(%sparse : memref<?xf32, strided<[2]>>)
  // expected-remark @+1 {{stays as loops: its terms cannot be reordered}}
  linalg.reduce { arith.subf } ins(%x : !v) outs(%total : memref<f32>) dimensions = [0]
  // expected-remark @+1 {{stays as loops: 'vector.print' in its body may touch memory}}
  linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%x : !v) {
  ^bb0(%old: f32):
    vector.print %old : f32
    linalg.yield %old : f32
  }
  // expected-remark @+1 {{stays as loops: an indexing map is not linear}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i mod 4)>, #same], iterator_types = ["parallel"]}
      ins(%few : memref<4xf32>) outs(%x : !v) {
  ^bb0(%new: f32, %old: f32):
    linalg.yield %new : f32
  }
  return
}
