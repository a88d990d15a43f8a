// REQUIRES: cuda, llc-22, python3
// RUN: terrace build --emit=ptx -O0 %s -o %t.ptx
// RUN: python3 %S/cuda.py positions %t.ptx
// RUN: terrace build --emit=ptx -O2 %s -o %t.ptx
// RUN: python3 %S/cuda.py positions %t.ptx

// Each work-item writes where it is, and the sum of the lanes of its sub-group.
func.func @positions(%answers: memref<?xi64, 1>) attributes {sycl.kernel} {
  %global_id_x = sycl.global_id x
  %global_id_y = sycl.global_id y
  %global_id_z = sycl.global_id z
  %global_range_x = sycl.global_range x
  %global_range_y = sycl.global_range y
  %global_range_z = sycl.global_range z
  %local_id_x = sycl.local_id x
  %local_id_y = sycl.local_id y
  %local_id_z = sycl.local_id z
  %local_range_x = sycl.local_range x
  %local_range_y = sycl.local_range y
  %local_range_z = sycl.local_range z
  %group_id_x = sycl.group_id x
  %group_id_y = sycl.group_id y
  %group_id_z = sycl.group_id z
  %group_range_x = sycl.group_range x
  %group_range_y = sycl.group_range y
  %group_range_z = sycl.group_range z
  %sub_local_id = sycl.sub_group.local_id
  %sub_local_range = sycl.sub_group.local_range
  %sub_max_local_range = sycl.sub_group.max_local_range
  %sub_group_id = sycl.sub_group.group_id
  %sub_group_range = sycl.sub_group.group_range
  %sum = sycl.reduce_over_group add, %sub_local_id : i32
  %indices = vector.from_elements
    %global_id_x, %global_id_y, %global_id_z, %global_range_x, %global_range_y, %global_range_z,
    %local_id_x, %local_id_y, %local_id_z, %local_range_x, %local_range_y, %local_range_z,
    %group_id_x, %group_id_y, %group_id_z, %group_range_x, %group_range_y, %group_range_z : vector<18xindex>
  %numbers = vector.from_elements
    %sub_local_id, %sub_local_range, %sub_max_local_range, %sub_group_id, %sub_group_range, %sum : vector<6xi32>
  %first = arith.index_cast %indices : vector<18xindex> to vector<18xi64>
  %second = arith.extsi %numbers : vector<6xi32> to vector<6xi64>
  %start = affine.apply affine_map<(x, y, z)[width, height] -> (((z * height + y) * width + x) * 24)>
    (%global_id_x, %global_id_y, %global_id_z)[%global_range_x, %global_range_y]
  %middle = affine.apply affine_map<(start) -> (start + 18)>(%start)
  vector.store %first, %answers[%start] : memref<?xi64, 1>, vector<18xi64>
  vector.store %second, %answers[%middle] : memref<?xi64, 1>, vector<6xi64>
  return
}
