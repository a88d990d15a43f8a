// SYCL_EXTERNAL functions that each replace `buffer[id]` with the value that lane 1 holds. Their symbols and
// signatures are those of the C++ declarations, so a DPC++ program can call them.
//
//     terrace lower group_shuffle.mlir        # the calls that DPC++ makes
//     terrace lower -O2 group_shuffle.mlir    # four bfloat16 to a call

!generic = !llvm.ptr<4>

// void test_shuffle1(sub_group &, vec<bfloat16, 4> *buffer, size_t id)
func.func @_Z13test_shuffle1RN4sycl3_V19sub_groupEPNS0_3vecINS0_3ext6oneapi8bfloat16ELi4EEEm(
    %group: !generic, %buffer: !generic, %id: i64) attributes {sycl.external} {
  %lane = arith.constant 1 : i32
  %address = llvm.getelementptr inbounds %buffer[%id] : (!generic, i64) -> !generic, vector<4xbf16>
  %own = llvm.load %address : !generic -> vector<4xbf16>
  %selected = sycl.select_from_group %own, %lane : vector<4xbf16>
  llvm.store %selected, %address : vector<4xbf16>, !generic
  return
}

// void test_shuffle2(sub_group &, marray<bfloat16, 4> *buffer, size_t id)
func.func @_Z13test_shuffle2RN4sycl3_V19sub_groupEPNS0_6marrayINS0_3ext6oneapi8bfloat16ELm4EEEm(
    %group: !generic, %buffer: !generic, %id: i64) attributes {sycl.external} {
  %lane = arith.constant 1 : i32
  %address = llvm.getelementptr inbounds %buffer[%id] : (!generic, i64) -> !generic, !llvm.array<4 x bf16>
  %own = llvm.load %address : !generic -> !llvm.array<4 x bf16>
  %selected = sycl.select_from_group %own, %lane : !llvm.array<4 x bf16>
  llvm.store %selected, %address : !llvm.array<4 x bf16>, !generic
  return
}

// void test_shuffle3(sub_group &, marray<bfloat16, 5> *buffer, size_t id)
func.func @_Z13test_shuffle3RN4sycl3_V19sub_groupEPNS0_6marrayINS0_3ext6oneapi8bfloat16ELm5EEEm(
    %group: !generic, %buffer: !generic, %id: i64) attributes {sycl.external} {
  %lane = arith.constant 1 : i32
  %address = llvm.getelementptr inbounds %buffer[%id] : (!generic, i64) -> !generic, !llvm.array<5 x bf16>
  %own = llvm.load %address : !generic -> !llvm.array<5 x bf16>
  %selected = sycl.select_from_group %own, %lane : !llvm.array<5 x bf16>
  llvm.store %selected, %address : !llvm.array<5 x bf16>, !generic
  return
}

// void test_shuffle4(sub_group &, int **buffer, size_t id)
func.func @_Z13test_shuffle4RN4sycl3_V19sub_groupEPPim(
    %group: !generic, %buffer: !generic, %id: i64) attributes {sycl.external} {
  %lane = arith.constant 1 : i32
  %address = llvm.getelementptr inbounds %buffer[%id] : (!generic, i64) -> !generic, !generic
  %own = llvm.load %address : !generic -> !generic
  %selected = sycl.select_from_group %own, %lane : !generic
  llvm.store %selected, %address : !generic, !generic
  return
}

// void test_shuffle5(sub_group &, volatile int **buffer, size_t id)
func.func @_Z13test_shuffle5RN4sycl3_V19sub_groupEPPVim(
    %group: !generic, %buffer: !generic, %id: i64) attributes {sycl.external} {
  %lane = arith.constant 1 : i32
  %address = llvm.getelementptr inbounds %buffer[%id] : (!generic, i64) -> !generic, !generic
  %own = llvm.load %address : !generic -> !generic
  %selected = sycl.select_from_group %own, %lane : !generic
  llvm.store %selected, %address : !generic, !generic
  return
}
