// REQUIRES: opencl, llc-22
// RUN: terrace run %s > %t.host
// RUN: terrace run --device=opencl --profile %s 2> %t.profile | diff %t.host -
// RUN: FileCheck %s < %t.profile

// Over 100 steps, the grid goes to the device once and comes back once. The second grid never moves.
// CHECK-DAG: % 100 {{.*}} linalg.generic on the device
// CHECK-DAG: % 100 {{.*}} memref.copy on the device
// CHECK-DAG: % 1 {{.*}} copy to the device
// CHECK-DAG: % 1 {{.*}} copy to the host

!grid = memref<64x64xf32>
!north = memref<62x62xf32, strided<[64, 1], offset: 1>>
!south = memref<62x62xf32, strided<[64, 1], offset: 129>>
!west = memref<62x62xf32, strided<[64, 1], offset: 64>>
!east = memref<62x62xf32, strided<[64, 1], offset: 66>>
!inside = memref<62x62xf32, strided<[64, 1], offset: 65>>
#same = affine_map<(i, j) -> (i, j)>

func.func @step(%grid: !grid, %next: !grid) {
  %quarter = arith.constant 0.25 : f32
  %north = memref.subview %grid[0, 1][62, 62][1, 1] : !grid to !north
  %south = memref.subview %grid[2, 1][62, 62][1, 1] : !grid to !south
  %west = memref.subview %grid[1, 0][62, 62][1, 1] : !grid to !west
  %east = memref.subview %grid[1, 2][62, 62][1, 1] : !grid to !east
  %old = memref.subview %grid[1, 1][62, 62][1, 1] : !grid to !inside
  %new = memref.subview %next[1, 1][62, 62][1, 1] : !grid to !inside
  linalg.generic {indexing_maps = [#same, #same, #same, #same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%north, %south, %west, %east : !north, !south, !west, !east) outs(%new : !inside) {
  ^bb0(%n: f32, %s: f32, %w: f32, %e: f32, %_: f32):
    %vertical = arith.addf %n, %s : f32
    %horizontal = arith.addf %w, %e : f32
    %sum = arith.addf %vertical, %horizontal : f32
    %mean = arith.mulf %sum, %quarter : f32
    linalg.yield %mean : f32
  }
  memref.copy %new, %old : !inside to !inside
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %grid = memref.alloc() : !grid
  %next = memref.alloc() : !grid
  affine.for %i = 0 to 64 {
    affine.for %j = 0 to 64 {
      %n = arith.muli %i, %j : index
      %w = arith.index_cast %n : index to i8
      %x = arith.sitofp %w : i8 to f32
      affine.store %x, %grid[%i, %j] : !grid
    }
  }
  affine.for %t = 0 to 100 {
    func.call @step(%grid, %next) : (!grid, !grid) -> ()
  }
  affine.for %i = 0 to 64 step 9 {
    %row = vector.load %grid[%i, %c0] : !grid, vector<64xf32>
    vector.print %row : vector<64xf32>
  }
  memref.dealloc %grid : !grid
  memref.dealloc %next : !grid
  return
}
