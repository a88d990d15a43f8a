// `newer.mlirbc` is this, as the `torch-mlir-opt --emit-bytecode` of LLVM 24 wrote it.
module attributes {
  a.maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d1)>,
    affine_map<(d0)[s0] -> (d0 + s0 * 3, d0 floordiv 2, d0 ceildiv 5, d0 mod 7, -9)>],
  a.set = affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>,
  a.types = [memref<4x4xf8E4M3FN, strided<[8, ?], offset: 3>>, tf32, f4E2M1FN]
} {
  func.func @f(%x: f32, %i: i8) -> (f32, i32) {
    %sum = arith.addf %x, %x fastmath<nnan> : f32
    %wide = arith.extui %i : i8 to i32
    return %sum, %wide : f32, i32
  }
}
