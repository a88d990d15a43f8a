// Running sums within each sub-group of 8, on an OpenCL device.
//
//     terrace run prefix_sum.mlir

func.func @prefix_sum(%data: memref<?xf32, 1>) attributes {sycl.kernel, sycl.sub_group_size = 8} {
  %i = sycl.global_id x
  %own = memref.load %data[%i] : memref<?xf32, 1>
  %sum = sycl.inclusive_scan_over_group add, %own : f32
  memref.store %sum, %data[%i] : memref<?xf32, 1>
  return
}

func.func @main() {
  %start = arith.constant 0 : index
  %count = arith.constant 16 : index
  %ones = arith.constant dense<1.0> : vector<16xf32>
  %data = memref.alloc(%count) : memref<?xf32>
  vector.store %ones, %data[%start] : memref<?xf32>, vector<16xf32>
  sycl.launch @prefix_sum global(%count) local(%count) args(%data : memref<?xf32>)
  %sums = vector.load %data[%start] : memref<?xf32>, vector<16xf32>
  vector.print %sums : vector<16xf32>
  memref.dealloc %data : memref<?xf32>
  return
}
