// RUN: terrace opt --split-input-file --verify-diagnostics --convert-gpu-to-sycl %s

gpu.module @m {
  gpu.func @k(%x: f32) kernel {
    // expected-error @below {{'gpu.subgroup_mma_constant_matrix' is not supported}}
    %m = gpu.subgroup_mma_constant_matrix %x : !gpu.mma_matrix<16x16xf32, "COp">
    gpu.return
  }
}

// -----

func.func @f() {
  // expected-error @below {{'gpu.spgemm_create_descr' is not supported}}
  %p = gpu.spgemm_create_descr
  return
}

// -----

func.func @main() {
  // expected-error @below {{'gpu.thread_id' is in host code}}
  %i = gpu.thread_id x
  return
}

// -----

gpu.module @m {
  gpu.func @k() kernel {
    // expected-error @below {{'gpu.alloc' is in device code}}
    %m = gpu.alloc () : memref<f32>
    gpu.return
  }
}

// -----

func.func @f(%n: index, %p: !llvm.ptr) {
  // expected-error @below {{a launch cannot pass '!llvm.ptr' to a device}}
  gpu.launch blocks(%a, %b, %c) in (%d = %n, %e = %n, %f = %n) threads(%g, %h, %i) in (%j = %n, %k = %n, %l = %n) {
    llvm.store %p, %p : !llvm.ptr, !llvm.ptr
    gpu.terminator
  }
  return
}
