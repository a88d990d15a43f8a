// REQUIRES: opencl, llc-22, ptxas, spirv-val
// RUN: terrace run %s | FileCheck %s
// RUN: terrace build --emit=spirv %s -o %t.spv && spirv-val %t.spv
// RUN: terrace build --emit=ptx -O2 %s -o %t.ptx && ptxas -arch=sm_75 %t.ptx -o %t.o

!table = memref<12x2x40xi32>
!shared = memref<40xi32, #gpu.address_space<workgroup>>

func.func @show(%table: !table, %row: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %all = vector.load %table[%row, %c1, %c0] : !table, vector<40xi32>
  %some = vector.shuffle %all, %all [0, 1, 5, 15, 16, 31, 32, 33, 39] : vector<40xi32>, vector<40xi32>
  vector.print %some : vector<9xi32>
  return
}

// Only kernels call this. Its memref is an argument of the kernel in one call, and on the stack in the other.
func.func @first(%m: memref<?xi32, strided<[1], offset: ?>>) -> i32 {
  %c0 = arith.constant 0 : index
  %block = gpu.block_id x
  %x = memref.load %m[%c0] : memref<?xi32, strided<[1], offset: ?>>
  %b = arith.index_cast %block : index to i32
  %r = arith.addi %x, %b : i32
  return %r : i32
}

// Two blocks of 8 by 5 threads, so each has a whole sub-group and one of 8 lanes.
func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %c8 = arith.constant 8 : index
  %bytes = arith.constant 160 : i32
  %table = memref.alloc() : !table
  %seven = arith.constant 7 : i32
  %given = memref.alloc() : memref<1xi32>
  affine.store %seven, %given[0] : memref<1xi32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c2, %gy = %c1, %gz = %c1) threads(%tx, %ty, %tz) in (%sx = %c8, %sy = %c5, %sz = %c1)
      dynamic_shared_memory_size %bytes workgroup(%shared: !shared) private(%own: memref<2xi32, #gpu.address_space<private>>) {
    %c0 = arith.constant 0 : index
    %i = affine.apply affine_map<(x, y) -> (8 * y + x)>(%tx, %ty)
    %x = arith.index_cast %i : index to i32
    %three = arith.constant 3 : i32
    %sixteen = arith.constant 16 : i32
    %all = arith.constant 32 : i32
    %none = arith.constant -1 : i32

    // CHECK: ( 23200, 23201, 23205, 23215, 23216, 23231, 123200, 123201, 123207 )
    %lane = gpu.lane_id
    %group = gpu.subgroup_id : index
    %groups = gpu.num_subgroups : index
    %size = gpu.subgroup_size : index
    %digits = affine.apply affine_map<(a, b, c, d) -> (100000 * a + 10000 * b + 100 * c + d)>(%group, %groups, %size, %lane)
    %r0 = arith.index_cast %digits : index to i32

    // CHECK: ( 3, 4, 8, -1, -1, -1, 35, 36, {{.*}} )
    %down, %has_down = gpu.shuffle down %x, %three, %sixteen : i32
    %r1 = arith.select %has_down, %down, %none : i32
    // CHECK: ( -1, -1, 2, 12, 13, 28, -1, -1, 36 )
    %up, %has_up = gpu.shuffle up %x, %three, %all : i32
    %r2 = arith.select %has_up, %up, %none : i32
    // CHECK: ( 3, 4, 0, -1, -1, -1, 35, 36, 34 )
    %turned, %has_turned = gpu.rotate %x, 3, 8 : i32
    %r3 = arith.select %has_turned, %turned, %none : i32
    // CHECK: ( 3, 3, 3, 3, 3, 3, 35, 35, 35 )
    %half = arith.sitofp %x : i32 to f16
    %third = gpu.subgroup_broadcast %half, specific_lane %three : f16
    %r4 = arith.fptosi %third : f16 to i32
    // CHECK: ( 496, 496, 496, 496, 496, 496, 284, 284, 284 )
    %r5 = gpu.subgroup_reduce add %x : (i32) -> i32
    // CHECK: ( 12, 16, 16, 48, 76, 112, 140, 144, 144 )
    %r6 = gpu.subgroup_reduce add %x cluster(size = 4, stride = 2) : (i32) -> i32
    // CHECK: ( 780, 780, 780, 780, 780, 780, 780, 780, 780 )
    %wide = arith.sitofp %x : i32 to f64
    %sum = gpu.all_reduce add %wide {} : (f64) -> f64
    %r7 = arith.fptosi %sum : f64 to i32
    // CHECK: ( 39, 39, 39, 39, 39, 39, 39, 39, 39 )
    %r8 = gpu.all_reduce %x {
    ^bb0(%a: i32, %b: i32):
      %is_less = arith.cmpi slt, %a, %b : i32
      cf.cond_br %is_less, ^second, ^first
    ^first:
      gpu.yield %a : i32
    ^second:
      gpu.yield %b : i32
    } : (i32) -> i32

    // CHECK: ( 39, 38, 34, 24, 23, 8, 7, 6, 0 )
    // CHECK: ( 39, 38, 34, 24, 23, 8, 7, 6, 0 )
    %raw = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %dynamic = memref.view %raw[%c0][] : memref<?xi8, #gpu.address_space<workgroup>> to !shared
    memref.store %x, %shared[%i] : !shared
    memref.store %x, %dynamic[%i] : !shared
    gpu.barrier
    %mirror = affine.apply affine_map<(i) -> (39 - i)>(%i)
    %far = memref.load %shared[%mirror] : !shared
    memref.store %far, %own[%bx] : memref<2xi32, #gpu.address_space<private>>
    %r9 = memref.load %own[%bx] : memref<2xi32, #gpu.address_space<private>>
    %r10 = memref.load %dynamic[%mirror] : !shared

    // CHECK: ( 9, 10, 14, 24, 25, 40, 41, 42, 48 )
    %slot = memref.alloca() : memref<1xi32>
    memref.store %x, %slot[%c0] : memref<1xi32>
    %on_stack = memref.cast %slot : memref<1xi32> to memref<?xi32, strided<[1], offset: ?>>
    %in_memory = memref.cast %given : memref<1xi32> to memref<?xi32, strided<[1], offset: ?>>
    %p = func.call @first(%on_stack) : (memref<?xi32, strided<[1], offset: ?>>) -> i32
    %q = func.call @first(%in_memory) : (memref<?xi32, strided<[1], offset: ?>>) -> i32
    %r11 = arith.addi %p, %q : i32

    %results = vector.from_elements %r0, %r1, %r2, %r3, %r4, %r5, %r6, %r7, %r8, %r9, %r10, %r11 : vector<12xi32>
    affine.for %row = 0 to 12 {
      %r = vector.extract %results[%row] : i32 from vector<12xi32>
      memref.store %r, %table[%row, %bx, %i] : !table
    }
    gpu.terminator
  }
  affine.for %row = 0 to 12 {
    func.call @show(%table, %row) : (!table, index) -> ()
  }
  return
}
