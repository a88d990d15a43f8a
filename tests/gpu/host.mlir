// REQUIRES: opencl, llc-22, ptxas, spirv-val
// RUN: terrace run %s | FileCheck %s
// RUN: terrace run --device=opencl %s | FileCheck %s
// RUN: terrace build --emit=spirv %s -o %t.spv && spirv-val %t.spv
// RUN: terrace build --emit=ptx %s -o %t.ptx && ptxas -arch=sm_75 %t.ptx -o %t.o

!device = memref<?xf32, #gpu.address_space<global>>
!odd = memref<3xf32, strided<[2], offset: 1>, #gpu.address_space<global>>

module attributes {gpu.container_module} {
  // Both modules have a kernel and a global of the same names.
  gpu.module @adding {
    memref.global constant @amounts : memref<2xf32> = dense<[1.0, 100.0]>
    func.func @twice(%x: f32) -> f32 {
      %r = arith.addf %x, %x : f32
      return %r : f32
    }
    gpu.func @kernel(%data: !device) kernel {
      %i = gpu.global_id x
      %x = memref.load %data[%i] : !device
      %y = func.call @twice(%x) : (f32) -> f32
      memref.store %y, %data[%i] : !device
      gpu.return
    }
  }
  gpu.module @printing {
    memref.global constant @amounts : memref<2xf32> = dense<[2.0, 0.5]>
    gpu.func @kernel(%shared: memref<f32>, %pair: complex<f32>, %lanes: vector<3xi16>, %is_on: i1) kernel {
      %c1 = arith.constant 1 : index
      %amounts = memref.get_global @amounts : memref<2xf32>
      %amount = memref.load %amounts[%c1] : memref<2xf32>
      %part = complex.im %pair : complex<f32>
      %lane = vector.extract %lanes[2] : i16 from vector<3xi16>
      memref.store %amount, %shared[] : memref<f32>
      gpu.printf "%lld%% %.2f %d %d\n", %c1, %part, %lane, %is_on : index, f32, i16, i1
      gpu.return
    }
  }

  func.func @main() {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c6 = arith.constant 6 : index
    %nine = arith.constant 9.0 : f32
    %numbers = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : vector<6xf32>
    %host = memref.alloc(%c6) : memref<?xf32>
    vector.store %numbers, %host[%c0] : memref<?xf32>, vector<6xf32>

    %start = gpu.wait async
    %data, %allocated = gpu.alloc async [%start] (%c6) : !device
    %copied = gpu.memcpy async [%allocated] %data, %host : !device, memref<?xf32>
    %looped = scf.for %i = %c0 to %c3 step %c1 iter_args(%before = %copied) -> !gpu.async.token {
      %after = gpu.launch_func async [%before] @adding::@kernel blocks in (%c2, %c1, %c1) threads in (%c3, %c1, %c1) args(%data : !device)
      scf.yield %after : !gpu.async.token
    }
    %odd = memref.subview %data[1][3][2] : !device to !odd
    %filled = gpu.memset async [%looped] %odd, %nine : !odd, f32
    %back = gpu.memcpy async [%filled] %host, %data : memref<?xf32>, !device
    gpu.wait [%back]
    // CHECK: ( 8, 9, 24, 9, 40, 9 )
    %all = vector.load %host[%c0] : memref<?xf32>, vector<6xf32>
    vector.print %all : vector<6xf32>

    // CHECK-NEXT: ( 9, 9, 9, 9, 40, 9 )
    %front = memref.subview %host[0][3][1] : memref<?xf32> to memref<3xf32, strided<[1]>>
    gpu.memcpy %front, %odd : memref<3xf32, strided<[1]>>, !odd
    gpu.dealloc %data : !device
    %again = vector.load %host[%c0] : memref<?xf32>, vector<6xf32>
    vector.print %again : vector<6xf32>

    // CHECK-NEXT: 1% -2.50 -7 1
    // CHECK-NEXT: 0.5
    %shared = gpu.alloc host_shared () : memref<f32>
    %pair = complex.constant [1.0 : f32, -2.5 : f32] : complex<f32>
    %lanes = arith.constant dense<[5, 6, -7]> : vector<3xi16>
    %true = arith.constant true
    %one = arith.constant 1 : i32
    gpu.launch_func @printing::@kernel blocks in (%one, %one, %one) threads in (%one, %one, %one) : i32
      args(%shared : memref<f32>, %pair : complex<f32>, %lanes : vector<3xi16>, %true : i1)
    %amount = memref.load %shared[] : memref<f32>
    vector.print %amount : f32
    gpu.dealloc %shared : memref<f32>
    return
  }
}
