// One interface over OpenCL and CUDA. The first op that needs a device opens one of them, for the whole process.
// Work runs in the order in which it is given. A buffer is a word: a `cl_mem`, or an address on the device.

!p = !llvm.ptr

llvm.func @getenv(!p) -> !p
llvm.func @strcmp(!p, !p) -> i32

func.func private @expect_of_device(i1, !p, !p, !p, i32) attributes {library.from = "device_errors"}
func.func private @is_null(!p) -> i1 attributes {library.from = "device_errors"}
func.func private @require_of_device(i1, !p) attributes {library.from = "device_errors"}
func.func private @terrace_profile_start() -> i64 attributes {library.from = "profile"}
func.func private @terrace_profile_stop(i64, i64, i64) -> i64 attributes {library.from = "profile"}

func.func private @cuda_open(i1) -> i1 attributes {library.from = "cuda"}
func.func private @cuda_connect(i32) attributes {library.from = "cuda"}
func.func private @cuda_build(!p) -> !p attributes {library.from = "cuda"}
func.func private @cuda_kernel(!p, !p) -> !p attributes {library.from = "cuda"}
func.func private @cuda_create(i64, i1) -> i64 attributes {library.from = "cuda"}
func.func private @cuda_destroy(i64) attributes {library.from = "cuda"}
func.func private @cuda_transfer(i1, i64, i64, !p, i64) attributes {library.from = "cuda"}
func.func private @cuda_copy(i64, i64, i64, i64, i64) attributes {library.from = "cuda"}
func.func private @cuda_launch(!p, !p, !p, i64, !p, i32) attributes {library.from = "cuda"}
func.func private @cuda_finish() attributes {library.from = "cuda"}

func.func private @opencl_connect(i32) attributes {library.from = "opencl"}
func.func private @opencl_build(!p, i64) -> !p attributes {library.from = "opencl"}
func.func private @opencl_kernel(!p, !p) -> !p attributes {library.from = "opencl"}
func.func private @opencl_create(i64, i1) -> i64 attributes {library.from = "opencl"}
func.func private @opencl_destroy(i64) attributes {library.from = "opencl"}
func.func private @opencl_transfer(i1, i64, i64, !p, i64) attributes {library.from = "opencl"}
func.func private @opencl_copy(i64, i64, i64, i64, i64) attributes {library.from = "opencl"}
func.func private @opencl_launch(!p, !p, !p, i64, !p, i32) attributes {library.from = "opencl"}
func.func private @opencl_finish() attributes {library.from = "opencl"}

llvm.mlir.global internal @is_connected(false) : i1
llvm.mlir.global internal @is_cuda(false) : i1
// Whether work has been given since the last wait.
llvm.mlir.global internal @is_busy(false) : i1
llvm.mlir.global internal @is_profiled(false) : i1
llvm.mlir.global internal @device_position(0 : i32) : i32
// Freed buffers, since a loop often asks for the same sizes again: a size and a buffer in each of 61 slots.
llvm.mlir.global internal @spare_buffers(dense<0> : tensor<122xi64>) : !llvm.array<122 x i64>

// The records of `profile.mlir`.
llvm.mlir.global internal @upload_record("\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00copy to the device\00") {alignment = 8}
llvm.mlir.global internal @download_record("\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00\00copy to the host\00") {alignment = 8}

func.func nested @uses_cuda() -> i1 {
  %slot = llvm.mlir.addressof @is_cuda : !p
  %is_cuda = llvm.load %slot : !p -> i1
  return %is_cuda : i1
}

func.func nested @choose_device(%position: i32) {
  %message = llvm.mlir.undef {library.text = "a program can use only one device, and this one already uses another"} : !p
  %connected_slot = llvm.mlir.addressof @is_connected : !p
  %position_slot = llvm.mlir.addressof @device_position : !p
  %is_connected = llvm.load %connected_slot : !p -> i1
  scf.if %is_connected {
    %current = llvm.load %position_slot : !p -> i32
    %is_same = arith.cmpi eq, %current, %position : i32
    func.call @require_of_device(%is_same, %message) : (i1, !p) -> ()
  }
  llvm.store %position, %position_slot : i32, !p
  return
}

// Opens CUDA's driver if that is the one to use, and returns whether it is. `launch.mlir` lists the settings.
func.func private @prefers_cuda(%settings: i32) -> i1 {
  %zero = arith.constant 0 : i32
  %false = arith.constant false
  %true = arith.constant true
  %variable = llvm.mlir.undef {library.text = "TERRACE_DEVICE"} : !p
  %loader = llvm.mlir.undef {library.text = "TERRACE_OPENCL"} : !p
  %cuda = llvm.mlir.undef {library.text = "cuda"} : !p
  %opencl = llvm.mlir.undef {library.text = "opencl"} : !p
  %format = llvm.mlir.undef {library.text = "%serror: TERRACE_DEVICE is '%s', but must be cuda or opencl\0A"} : !p
  %one = arith.constant 1 : i32
  %shifted = arith.shrui %settings, %one : i32
  %has_ptx = arith.trunci %settings : i32 to i1
  %is_fixed = arith.trunci %shifted : i32 to i1
  cf.cond_br %is_fixed, ^decided(%has_ptx : i1), ^ask
^ask:
  %named = llvm.call @getenv(%variable) : (!p) -> !p
  %is_unset = call @is_null(%named) : (!p) -> i1
  cf.cond_br %is_unset, ^guess, ^read
^read:
  %from_cuda = llvm.call @strcmp(%named, %cuda) : (!p, !p) -> i32
  %from_opencl = llvm.call @strcmp(%named, %opencl) : (!p, !p) -> i32
  %names_cuda = arith.cmpi eq, %from_cuda, %zero : i32
  %names_opencl = arith.cmpi eq, %from_opencl, %zero : i32
  %is_known = arith.ori %names_cuda, %names_opencl : i1
  call @expect_of_device(%is_known, %format, %named, %named, %zero) : (i1, !p, !p, !p, i32) -> ()
  cf.br ^decided(%names_cuda : i1)
^guess:
  %path = llvm.call @getenv(%loader) : (!p) -> !p
  %names_no_loader = call @is_null(%path) : (!p) -> i1
  %may_try = arith.andi %has_ptx, %names_no_loader : i1
  cf.cond_br %may_try, ^open(%false : i1), ^declined
^decided(%wants_cuda: i1):
  cf.cond_br %wants_cuda, ^open(%true : i1), ^declined
^open(%is_required: i1):
  %works = call @cuda_open(%is_required) : (i1) -> i1
  return %works : i1
^declined:
  return %false : i1
}

func.func nested @connect_device(%settings: i32) {
  %true = arith.constant true
  %two = arith.constant 2 : i32
  %connected_slot = llvm.mlir.addressof @is_connected : !p
  %is_connected = llvm.load %connected_slot : !p -> i1
  cf.cond_br %is_connected, ^done, ^connect
^connect:
  %cuda_slot = llvm.mlir.addressof @is_cuda : !p
  %position_slot = llvm.mlir.addressof @device_position : !p
  %profiled_slot = llvm.mlir.addressof @is_profiled : !p
  %position = llvm.load %position_slot : !p -> i32
  %is_cuda = call @prefers_cuda(%settings) : (i32) -> i1
  scf.if %is_cuda {
    func.call @cuda_connect(%position) : (i32) -> ()
  } else {
    func.call @opencl_connect(%position) : (i32) -> ()
  }
  %shifted = arith.shrui %settings, %two : i32
  %is_profiled = arith.trunci %shifted : i32 to i1
  llvm.store %is_profiled, %profiled_slot : i1, !p
  llvm.store %is_cuda, %cuda_slot : i1, !p
  llvm.store %true, %connected_slot : i1, !p
  cf.br ^done
^done:
  return
}

// An image of no bytes holds the error that the compiler gave for it.
func.func nested @build_on_device(%image: !p, %bytes: i64) -> !p {
  %zero = arith.constant 0 : i32
  %none = arith.constant 0 : i64
  %format = llvm.mlir.undef {library.text = "%.0s%s"} : !p
  %is_compiled = arith.cmpi ne, %bytes, %none : i64
  call @expect_of_device(%is_compiled, %format, %image, %image, %zero) : (i1, !p, !p, !p, i32) -> ()
  %is_cuda = call @uses_cuda() : () -> i1
  %program = scf.if %is_cuda -> !p {
    %module = func.call @cuda_build(%image) : (!p) -> !p
    scf.yield %module : !p
  } else {
    %built = func.call @opencl_build(%image, %bytes) : (!p, i64) -> !p
    scf.yield %built : !p
  }
  return %program : !p
}

func.func nested @kernel_on_device(%program: !p, %name: !p) -> !p {
  %is_cuda = call @uses_cuda() : () -> i1
  %kernel = scf.if %is_cuda -> !p {
    %function = func.call @cuda_kernel(%program, %name) : (!p, !p) -> !p
    scf.yield %function : !p
  } else {
    %made = func.call @opencl_kernel(%program, %name) : (!p, !p) -> !p
    scf.yield %made : !p
  }
  return %kernel : !p
}

// Gives 0 if there is no room, unless `%is_last_try`: then the program ends.
func.func private @try_to_create(%bytes: i64, %is_last_try: i1) -> i64 {
  %is_cuda = call @uses_cuda() : () -> i1
  %buffer = scf.if %is_cuda -> i64 {
    %address = func.call @cuda_create(%bytes, %is_last_try) : (i64, i1) -> i64
    scf.yield %address : i64
  } else {
    %made = func.call @opencl_create(%bytes, %is_last_try) : (i64, i1) -> i64
    scf.yield %made : i64
  }
  return %buffer : i64
}

func.func private @spare_slot(%key: i64) -> !p {
  %slots = arith.constant 61 : i64
  %spares = llvm.mlir.addressof @spare_buffers : !p
  %index = arith.remui %key, %slots : i64
  %slot = llvm.getelementptr %spares[%index] : (!p, i64) -> !p, !llvm.array<2 x i64>
  return %slot : !p
}

// Puts a buffer of `%bytes`, or none for 0, in `%slot`, and frees the one that was there.
func.func private @replace_spare(%slot: !p, %bytes: i64, %buffer: i64) {
  %none = arith.constant 0 : i64
  %buffer_slot = llvm.getelementptr %slot[1] : (!p) -> !p, i64
  %old_bytes = llvm.load %slot : !p -> i64
  %old = llvm.load %buffer_slot : !p -> i64
  %is_taken = arith.cmpi ne, %old_bytes, %none : i64
  scf.if %is_taken {
    %is_cuda = func.call @uses_cuda() : () -> i1
    scf.if %is_cuda {
      func.call @cuda_destroy(%old) : (i64) -> ()
    } else {
      func.call @opencl_destroy(%old) : (i64) -> ()
    }
  }
  llvm.store %bytes, %slot : i64, !p
  llvm.store %buffer, %buffer_slot : i64, !p
  return
}

func.func nested @create_on_device(%bytes: i64) -> i64 {
  %none = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %slots = arith.constant 61 : i64
  %false = arith.constant false
  %true = arith.constant true
  %slot = call @spare_slot(%bytes) : (i64) -> !p
  %spare_bytes = llvm.load %slot : !p -> i64
  %has_spare = arith.cmpi eq, %spare_bytes, %bytes : i64
  cf.cond_br %has_spare, ^reuse, ^create
^reuse:
  %buffer_slot = llvm.getelementptr %slot[1] : (!p) -> !p, i64
  %spare = llvm.load %buffer_slot : !p -> i64
  llvm.store %none, %slot : i64, !p
  return %spare : i64
^create:
  %first = call @try_to_create(%bytes, %false) : (i64, i1) -> i64
  %has_failed = arith.cmpi eq, %first, %none : i64
  %buffer = scf.if %has_failed -> i64 {
    scf.for %i = %none to %slots step %one : i64 {
      %each = func.call @spare_slot(%i) : (i64) -> !p
      func.call @replace_spare(%each, %none, %none) : (!p, i64, i64) -> ()
    }
    %second = func.call @try_to_create(%bytes, %true) : (i64, i1) -> i64
    scf.yield %second : i64
  } else {
    scf.yield %first : i64
  }
  return %buffer : i64
}

func.func nested @destroy_on_device(%buffer: i64, %bytes: i64) {
  %slot = call @spare_slot(%bytes) : (i64) -> !p
  call @replace_spare(%slot, %bytes, %buffer) : (!p, i64, i64) -> ()
  return
}

func.func private @mark_busy() {
  %true = arith.constant true
  %slot = llvm.mlir.addressof @is_busy : !p
  llvm.store %true, %slot : i1, !p
  return
}

func.func nested @wait_for_device() {
  %false = arith.constant false
  %slot = llvm.mlir.addressof @is_busy : !p
  %is_busy = llvm.load %slot : !p -> i1
  scf.if %is_busy {
    %is_cuda = func.call @uses_cuda() : () -> i1
    scf.if %is_cuda {
      func.call @cuda_finish() : () -> ()
    } else {
      func.call @opencl_finish() : () -> ()
    }
    llvm.store %false, %slot : i1, !p
  }
  return
}

// Under `--profile`, waits for the work that began at `%start` and adds it to `%record`.
func.func nested @record_on_device(%record: !p, %start: i64, %work: i64) {
  %slot = llvm.mlir.addressof @is_profiled : !p
  %is_profiled = llvm.load %slot : !p -> i1
  scf.if %is_profiled {
    func.call @wait_for_device() : () -> ()
    %address = llvm.ptrtoint %record : !p to i64
    func.call @terrace_profile_stop(%address, %start, %work) : (i64, i64, i64) -> i64
  }
  return
}

// Copies between the host and a buffer. The host's memory can be used again at once.
func.func nested @transfer(%is_upload: i1, %buffer: i64, %offset: i64, %host: !p, %bytes: i64) {
  %uploads = llvm.mlir.addressof @upload_record : !p
  %downloads = llvm.mlir.addressof @download_record : !p
  %start = call @terrace_profile_start() : () -> i64
  %is_cuda = call @uses_cuda() : () -> i1
  scf.if %is_cuda {
    func.call @cuda_transfer(%is_upload, %buffer, %offset, %host, %bytes) : (i1, i64, i64, !p, i64) -> ()
  } else {
    func.call @opencl_transfer(%is_upload, %buffer, %offset, %host, %bytes) : (i1, i64, i64, !p, i64) -> ()
  }
  call @mark_busy() : () -> ()
  %record = llvm.select %is_upload, %uploads, %downloads : i1, !p
  call @record_on_device(%record, %start, %bytes) : (!p, i64, i64) -> ()
  return
}

func.func nested @copy_on_device(%to: i64, %to_offset: i64, %from: i64, %from_offset: i64, %bytes: i64) {
  %is_cuda = call @uses_cuda() : () -> i1
  scf.if %is_cuda {
    func.call @cuda_copy(%to, %to_offset, %from, %from_offset, %bytes) : (i64, i64, i64, i64, i64) -> ()
  } else {
    func.call @opencl_copy(%to, %to_offset, %from, %from_offset, %bytes) : (i64, i64, i64, i64, i64) -> ()
  }
  call @mark_busy() : () -> ()
  return
}

// `%sizes` are three global ranges and three local ones, which are 0 if the driver may choose. `%shared_bytes` is -1
// unless the kernel uses dynamic work-group memory. Each argument is a word.
func.func nested @launch_on_device(%kernel: !p, %name: !p, %sizes: !p, %shared_bytes: i64, %words: !p, %count: i32) {
  %is_cuda = call @uses_cuda() : () -> i1
  scf.if %is_cuda {
    func.call @cuda_launch(%kernel, %name, %sizes, %shared_bytes, %words, %count) : (!p, !p, !p, i64, !p, i32) -> ()
  } else {
    func.call @opencl_launch(%kernel, %name, %sizes, %shared_bytes, %words, %count) : (!p, !p, !p, i64, !p, i32) -> ()
  }
  call @mark_busy() : () -> ()
  return
}
