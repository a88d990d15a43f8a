// A device through CUDA's driver, on the default stream of its primary context. `drivers.mlir` says what each function does.

!p = !llvm.ptr

llvm.func @free(!p)

func.func private @allocate_on_host(i64) -> !p attributes {library.from = "device_errors"}
func.func private @expect_of_device(i1, !p, !p, !p, i32) attributes {library.from = "device_errors"}
func.func private @find_in_driver(!p) -> !p attributes {library.from = "device_errors"}
func.func private @is_null(!p) -> i1 attributes {library.from = "device_errors"}
func.func private @last_driver_call() -> !p attributes {library.from = "device_errors"}
func.func private @open_driver(!p, !p) -> !p attributes {library.from = "device_errors"}
func.func private @require_of_device(i1, !p) attributes {library.from = "device_errors"}

func.func private @cuGetErrorName(i32, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuInit(i32) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuDeviceGet(!p, i32) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuDevicePrimaryCtxRetain(!p, i32) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuCtxSetCurrent(!p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuCtxSynchronize() -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuModuleLoadDataEx(!p, !p, i32, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuModuleGetFunction(!p, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuFuncSetAttribute(!p, i32, i32) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuMemAlloc_v2(!p, i64) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuMemFree_v2(i64) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuMemcpyHtoD_v2(i64, !p, i64) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuMemcpyDtoH_v2(!p, i64, i64) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuMemcpyDtoD_v2(i64, i64, i64) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @cuLaunchKernel(!p, i32, i32, i32, i32, i32, i32, i32, !p, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}

llvm.mlir.global internal @cuda_context(0 : i64) : i64

// `%format` takes the place, `%text`, the name of the error and its number.
func.func private @cuda_check_as(%status: i32, %format: !p, %text: !p) {
  %success = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %answer = llvm.alloca %one x !p : (i32) -> !p
  %has_failed = arith.cmpi ne, %status, %success : i32
  scf.if %has_failed {
    %false = arith.constant false
    %unknown = llvm.mlir.undef {library.text = "an unknown error"} : !p
    %lookup = func.call @cuGetErrorName(%status, %answer) : (i32, !p) -> i32
    %is_known = arith.cmpi eq, %lookup, %success : i32
    %known = llvm.load %answer : !p -> !p
    %name = llvm.select %is_known, %known, %unknown : i1, !p
    func.call @expect_of_device(%false, %format, %text, %name, %status) : (i1, !p, !p, !p, i32) -> ()
  }
  return
}

func.func private @cuda_check(%status: i32) {
  %format = llvm.mlir.undef {library.text = "%serror: %s failed with %s (%d)\0A"} : !p
  %name = call @last_driver_call() : () -> !p
  call @cuda_check_as(%status, %format, %name) : (i32, !p, !p) -> ()
  return
}

// Returns whether the driver is there and has a device. If `%is_required`, the program ends unless it is.
func.func nested @cuda_open(%is_required: i1) -> i1 {
  %zero = arith.constant 0 : i32
  %true = arith.constant true
  %variable = llvm.mlir.undef {library.text = "TERRACE_CUDA"} : !p
  %usual = llvm.mlir.undef {library.text = "libcuda.so.1"} : !p
  %format = llvm.mlir.undef {library.text = "%serror: cannot open CUDA's driver (%s); install it, or name its libcuda in TERRACE_CUDA\0A"} : !p
  %reason = call @open_driver(%variable, %usual) : (!p, !p) -> !p
  %is_open = call @is_null(%reason) : (!p) -> i1
  %works = scf.if %is_open -> i1 {
    %status = func.call @cuInit(%zero) : (i32) -> i32
    scf.if %is_required {
      func.call @cuda_check(%status) : (i32) -> ()
    }
    %has_started = arith.cmpi eq, %status, %zero : i32
    scf.yield %has_started : i1
  } else {
    %may_lack = arith.xori %is_required, %true : i1
    func.call @expect_of_device(%may_lack, %format, %reason, %reason, %zero) : (i1, !p, !p, !p, i32) -> ()
    scf.yield %is_open : i1
  }
  return %works : i1
}

func.func nested @cuda_connect(%position: i32) {
  %one = arith.constant 1 : i32
  %context = llvm.mlir.addressof @cuda_context : !p
  %answer = llvm.alloca %one x i32 : (i32) -> !p
  %found = call @cuDeviceGet(%answer, %position) : (!p, i32) -> i32
  call @cuda_check(%found) : (i32) -> ()
  %device = llvm.load %answer : !p -> i32
  %retained = call @cuDevicePrimaryCtxRetain(%context, %device) : (!p, i32) -> i32
  call @cuda_check(%retained) : (i32) -> ()
  return
}

// Each thread has a current context, and any thread may come here.
func.func private @cuda_enter() {
  %slot = llvm.mlir.addressof @cuda_context : !p
  %context = llvm.load %slot : !p -> !p
  %status = call @cuCtxSetCurrent(%context) : (!p) -> i32
  call @cuda_check(%status) : (i32) -> ()
  return
}

func.func nested @cuda_build(%image: !p) -> !p {
  %end = arith.constant 0 : i8
  %two = arith.constant 2 : i32
  %error_log = arith.constant 5 : i32
  %error_log_bytes = arith.constant 6 : i32
  %room = arith.constant 0x10000 : i64
  %format = llvm.mlir.undef {library.text = "%serror: the device cannot build the kernels:\0A%s\0A(%s, %d)\0A"} : !p
  %answer = llvm.alloca %two x !p : (i32) -> !p
  %options = llvm.alloca %two x i32 : (i32) -> !p
  %values = llvm.alloca %two x !p : (i32) -> !p
  %second_option = llvm.getelementptr %options[1] : (!p) -> !p, i32
  %second_value = llvm.getelementptr %values[1] : (!p) -> !p, !p
  %log = call @allocate_on_host(%room) : (i64) -> !p
  llvm.store %end, %log : i8, !p
  llvm.store %error_log, %options : i32, !p
  llvm.store %log, %values : !p, !p
  llvm.store %error_log_bytes, %second_option : i32, !p
  llvm.store %room, %second_value : i64, !p
  call @cuda_enter() : () -> ()
  %status = call @cuModuleLoadDataEx(%answer, %image, %two, %options, %values) : (!p, !p, i32, !p, !p) -> i32
  call @cuda_check_as(%status, %format, %log) : (i32, !p, !p) -> ()
  llvm.call @free(%log) : (!p) -> ()
  %module = llvm.load %answer : !p -> !p
  return %module : !p
}

func.func nested @cuda_kernel(%module: !p, %name: !p) -> !p {
  %one = arith.constant 1 : i32
  %answer = llvm.alloca %one x !p : (i32) -> !p
  call @cuda_enter() : () -> ()
  %status = call @cuModuleGetFunction(%answer, %module, %name) : (!p, !p, !p) -> i32
  call @cuda_check(%status) : (i32) -> ()
  %kernel = llvm.load %answer : !p -> !p
  return %kernel : !p
}

func.func nested @cuda_create(%bytes: i64, %is_last_try: i1) -> i64 {
  %none = arith.constant 0 : i64
  %success = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %answer = llvm.alloca %one x i64 : (i32) -> !p
  call @cuda_enter() : () -> ()
  %status = call @cuMemAlloc_v2(%answer, %bytes) : (!p, i64) -> i32
  scf.if %is_last_try {
    func.call @cuda_check(%status) : (i32) -> ()
  }
  %has_succeeded = arith.cmpi eq, %status, %success : i32
  %address = llvm.load %answer : !p -> i64
  %buffer = arith.select %has_succeeded, %address, %none : i64
  return %buffer : i64
}

func.func nested @cuda_destroy(%buffer: i64) {
  call @cuda_enter() : () -> ()
  %status = call @cuMemFree_v2(%buffer) : (i64) -> i32
  call @cuda_check(%status) : (i32) -> ()
  return
}

func.func nested @cuda_transfer(%is_upload: i1, %buffer: i64, %offset: i64, %host: !p, %bytes: i64) {
  %address = arith.addi %buffer, %offset : i64
  call @cuda_enter() : () -> ()
  %status = scf.if %is_upload -> i32 {
    %written = func.call @cuMemcpyHtoD_v2(%address, %host, %bytes) : (i64, !p, i64) -> i32
    scf.yield %written : i32
  } else {
    %read = func.call @cuMemcpyDtoH_v2(%host, %address, %bytes) : (!p, i64, i64) -> i32
    scf.yield %read : i32
  }
  call @cuda_check(%status) : (i32) -> ()
  return
}

func.func nested @cuda_copy(%to: i64, %to_offset: i64, %from: i64, %from_offset: i64, %bytes: i64) {
  %target = arith.addi %to, %to_offset : i64
  %source = arith.addi %from, %from_offset : i64
  call @cuda_enter() : () -> ()
  %status = call @cuMemcpyDtoD_v2(%target, %source, %bytes) : (i64, i64, i64) -> i32
  call @cuda_check(%status) : (i32) -> ()
  return
}

// The blocks and the threads of one dimension. If the launch leaves it open, a block is the widest that divides the
// range and is no wider than `%widest`.
func.func private @cuda_dimension(%sizes: !p, %dimension: i32, %widest: i64) -> (i32, i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %limit = arith.constant 0x7FFFFFFF : i64
  %uneven = llvm.mlir.undef {library.text = "the local range does not divide the global one"} : !p
  %too_large = llvm.mlir.undef {library.text = "the launch is too large for CUDA"} : !p
  %global_slot = llvm.getelementptr %sizes[%dimension] : (!p, i32) -> !p, i64
  %local_slot = llvm.getelementptr %global_slot[3] : (!p) -> !p, i64
  %global = llvm.load %global_slot : !p -> i64
  %given = llvm.load %local_slot : !p -> i64
  %is_open = arith.cmpi eq, %given, %zero : i64
  %first = arith.select %is_open, %widest, %given : i64
  %local = scf.while (%width = %first) : (i64) -> i64 {
    %rest = arith.remui %global, %width : i64
    %is_uneven = arith.cmpi ne, %rest, %zero : i64
    %narrows = arith.andi %is_uneven, %is_open : i1
    scf.condition(%narrows) %width : i64
  } do {
  ^bb0(%width: i64):
    %narrower = arith.subi %width, %one : i64
    scf.yield %narrower : i64
  }
  %rest = arith.remui %global, %local : i64
  %is_even = arith.cmpi eq, %rest, %zero : i64
  call @require_of_device(%is_even, %uneven) : (i1, !p) -> ()
  %blocks = arith.divui %global, %local : i64
  %larger = arith.maxui %blocks, %local : i64
  %fits = arith.cmpi ule, %larger, %limit : i64
  call @require_of_device(%fits, %too_large) : (i1, !p) -> ()
  %grid = arith.trunci %blocks : i64 to i32
  %block = arith.trunci %local : i64 to i32
  return %grid, %block : i32, i32
}

func.func nested @cuda_launch(%kernel: !p, %name: !p, %sizes: !p, %shared_bytes: i64, %words: !p, %count: i32) {
  %null = llvm.mlir.zero : !p
  %x = arith.constant 0 : i32
  %y = arith.constant 1 : i32
  %z = arith.constant 2 : i32
  %narrow = arith.constant 1 : i64
  %wide = arith.constant 256 : i64
  %most_dynamic_shared_bytes = arith.constant 8 : i32
  %format = llvm.mlir.undef {library.text = "%serror: the device cannot launch '%s' over these ranges (%s, %d)\0A"} : !p
  %grid_x, %block_x = call @cuda_dimension(%sizes, %x, %wide) : (!p, i32, i64) -> (i32, i32)
  %grid_y, %block_y = call @cuda_dimension(%sizes, %y, %narrow) : (!p, i32, i64) -> (i32, i32)
  %grid_z, %block_z = call @cuda_dimension(%sizes, %z, %narrow) : (!p, i32, i64) -> (i32, i32)
  %room = arith.addi %count, %y : i32
  %word = arith.constant 8 : i64
  %slots = arith.extui %room : i32 to i64
  %bytes = arith.muli %slots, %word : i64
  %addresses = call @allocate_on_host(%bytes) : (i64) -> !p
  scf.for %i = %x to %count step %y : i32 {
    %argument = llvm.getelementptr %words[%i] : (!p, i32) -> !p, i64
    %slot = llvm.getelementptr %addresses[%i] : (!p, i32) -> !p, !p
    llvm.store %argument, %slot : !p, !p
  }
  call @cuda_enter() : () -> ()
  %asked = arith.trunci %shared_bytes : i64 to i32
  %shared = arith.maxsi %asked, %x : i32
  %has_shared = arith.cmpi ne, %shared, %x : i32
  // A kernel gets more than 48 KiB only if it asks first.
  scf.if %has_shared {
    %allowed = func.call @cuFuncSetAttribute(%kernel, %most_dynamic_shared_bytes, %shared) : (!p, i32, i32) -> i32
    func.call @cuda_check(%allowed) : (i32) -> ()
  }
  %status = call @cuLaunchKernel(%kernel, %grid_x, %grid_y, %grid_z, %block_x, %block_y, %block_z, %shared, %null, %addresses, %null)
    : (!p, i32, i32, i32, i32, i32, i32, i32, !p, !p, !p) -> i32
  call @cuda_check_as(%status, %format, %name) : (i32, !p, !p) -> ()
  llvm.call @free(%addresses) : (!p) -> ()
  return
}

func.func nested @cuda_finish() {
  call @cuda_enter() : () -> ()
  %status = call @cuCtxSynchronize() : () -> i32
  call @cuda_check(%status) : (i32) -> ()
  return
}
