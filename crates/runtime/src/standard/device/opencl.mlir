// A device through OpenCL. `drivers.mlir` says what each function does.

!p = !llvm.ptr

llvm.func @free(!p)

func.func private @allocate_on_host(i64) -> !p attributes {library.from = "device_errors"}
func.func private @expect_of_device(i1, !p, !p, !p, i32) attributes {library.from = "device_errors"}
func.func private @find_in_driver(!p) -> !p attributes {library.from = "device_errors"}
func.func private @is_null(!p) -> i1 attributes {library.from = "device_errors"}
func.func private @last_driver_call() -> !p attributes {library.from = "device_errors"}
func.func private @open_driver(!p, !p) -> !p attributes {library.from = "device_errors"}

func.func private @clGetPlatformIDs(i32, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clGetDeviceIDs(!p, i64, i32, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clGetDeviceInfo(!p, i32, i64, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clCreateContext(!p, i32, !p, !p, !p, !p) -> !p attributes {library.found_by = @find_in_driver}
func.func private @clCreateCommandQueueWithProperties(!p, !p, !p, !p) -> !p attributes {library.found_by = @find_in_driver}
func.func private @clCreateProgramWithIL(!p, !p, i64, !p) -> !p attributes {library.found_by = @find_in_driver}
func.func private @clBuildProgram(!p, i32, !p, !p, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clGetProgramBuildInfo(!p, !p, i32, i64, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clCreateKernel(!p, !p, !p) -> !p attributes {library.found_by = @find_in_driver}
func.func private @clCreateBuffer(!p, i64, i64, !p, !p) -> i64 attributes {library.found_by = @find_in_driver}
func.func private @clReleaseMemObject(i64) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clEnqueueWriteBuffer(!p, i64, i32, i64, i64, !p, i32, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clEnqueueReadBuffer(!p, i64, i32, i64, i64, !p, i32, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clEnqueueCopyBuffer(!p, i64, i64, i64, i64, i64, i32, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clSetKernelArg(!p, i32, i64, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clEnqueueNDRangeKernel(!p, !p, i32, !p, !p, !p, i32, !p, !p) -> i32 attributes {library.found_by = @find_in_driver}
func.func private @clFinish(!p) -> i32 attributes {library.found_by = @find_in_driver}

llvm.mlir.global internal @opencl_device(0 : i64) : i64
llvm.mlir.global internal @opencl_context(0 : i64) : i64
llvm.mlir.global internal @opencl_queue(0 : i64) : i64
// Where the functions that make an object put their status.
llvm.mlir.global internal @opencl_status(0 : i32) : i32

func.func private @opencl_check_as(%status: i32, %format: !p, %text: !p) {
  %success = arith.constant 0 : i32
  %nothing = llvm.mlir.undef {library.text = ""} : !p
  %has_succeeded = arith.cmpi eq, %status, %success : i32
  call @expect_of_device(%has_succeeded, %format, %text, %nothing, %status) : (i1, !p, !p, !p, i32) -> ()
  return
}

func.func private @opencl_check(%status: i32) {
  %format = llvm.mlir.undef {library.text = "%serror: %s%s failed with OpenCL error %d\0A"} : !p
  %name = call @last_driver_call() : () -> !p
  call @opencl_check_as(%status, %format, %name) : (i32, !p, !p) -> ()
  return
}

func.func private @opencl_check_made() {
  %slot = llvm.mlir.addressof @opencl_status : !p
  %status = llvm.load %slot : !p -> i32
  call @opencl_check(%status) : (i32) -> ()
  return
}

func.func private @the_opencl_queue() -> !p {
  %slot = llvm.mlir.addressof @opencl_queue : !p
  %queue = llvm.load %slot : !p -> !p
  return %queue : !p
}

// Stores the device at `%position` among those that name an intermediate language, and returns how many those are.
// A query that fails leaves its count at zero.
func.func private @opencl_find_device(%position: i32) -> i32 {
  %null = llvm.mlir.zero : !p
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %most = arith.constant 64 : i32
  %no_bytes = arith.constant 0 : i64
  %empty_text = arith.constant 1 : i64
  %any_type = arith.constant 0xFFFFFFFF : i64
  %il_version = arith.constant 0x105B : i32
  %chosen = llvm.mlir.addressof @opencl_device : !p
  %platforms = llvm.alloca %most x !p : (i32) -> !p
  %devices = llvm.alloca %most x !p : (i32) -> !p
  %answer = llvm.alloca %one x i64 : (i32) -> !p
  llvm.store %no_bytes, %answer : i64, !p
  call @clGetPlatformIDs(%most, %platforms, %answer) : (i32, !p, !p) -> i32
  %all_platforms = llvm.load %answer : !p -> i32
  %platform_count = arith.minui %all_platforms, %most : i32
  %total = scf.for %i = %zero to %platform_count step %one iter_args(%earlier = %zero) -> i32 : i32 {
    %platform_slot = llvm.getelementptr %platforms[%i] : (!p, i32) -> !p, !p
    %platform = llvm.load %platform_slot : !p -> !p
    llvm.store %no_bytes, %answer : i64, !p
    func.call @clGetDeviceIDs(%platform, %any_type, %most, %devices, %answer) : (!p, i64, i32, !p, !p) -> i32
    %all_devices = llvm.load %answer : !p -> i32
    %device_count = arith.minui %all_devices, %most : i32
    %later = scf.for %j = %zero to %device_count step %one iter_args(%count = %earlier) -> i32 : i32 {
      %device_slot = llvm.getelementptr %devices[%j] : (!p, i32) -> !p, !p
      %device = llvm.load %device_slot : !p -> !p
      llvm.store %no_bytes, %answer : i64, !p
      func.call @clGetDeviceInfo(%device, %il_version, %no_bytes, %null, %answer) : (!p, i32, i64, !p, !p) -> i32
      %length = llvm.load %answer : !p -> i64
      %reads_il = arith.cmpi ugt, %length, %empty_text : i64
      %is_due = arith.cmpi eq, %count, %position : i32
      scf.if %is_due {
        llvm.store %device, %chosen : !p, !p
      }
      %step = arith.extui %reads_il : i1 to i32
      %next = arith.addi %count, %step : i32
      scf.yield %next : i32
    }
    scf.yield %later : i32
  }
  return %total : i32
}

func.func nested @opencl_connect(%position: i32) {
  %null = llvm.mlir.zero : !p
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %variable = llvm.mlir.undef {library.text = "TERRACE_OPENCL"} : !p
  %usual = llvm.mlir.undef {library.text = "libOpenCL.so.1"} : !p
  %nothing = llvm.mlir.undef {library.text = ""} : !p
  %cannot_open = llvm.mlir.undef {library.text = "%serror: cannot open OpenCL (%s); install a runtime, or name its libOpenCL in TERRACE_OPENCL\0A"} : !p
  %has_none = llvm.mlir.undef {library.text = "%serror: no OpenCL device takes SPIR-V\0A"} : !p
  %has_too_few = llvm.mlir.undef {library.text = "%s%s%serror: there is no OpenCL device %d\0A"} : !p
  %status = llvm.mlir.addressof @opencl_status : !p
  %device_slot = llvm.mlir.addressof @opencl_device : !p
  %context_slot = llvm.mlir.addressof @opencl_context : !p
  %queue_slot = llvm.mlir.addressof @opencl_queue : !p
  %reason = call @open_driver(%variable, %usual) : (!p, !p) -> !p
  %is_open = call @is_null(%reason) : (!p) -> i1
  call @expect_of_device(%is_open, %cannot_open, %reason, %nothing, %zero) : (i1, !p, !p, !p, i32) -> ()
  %count = call @opencl_find_device(%position) : (i32) -> i32
  %has_any = arith.cmpi ne, %count, %zero : i32
  call @expect_of_device(%has_any, %has_none, %nothing, %nothing, %zero) : (i1, !p, !p, !p, i32) -> ()
  %has_it = arith.cmpi ult, %position, %count : i32
  call @expect_of_device(%has_it, %has_too_few, %nothing, %nothing, %position) : (i1, !p, !p, !p, i32) -> ()
  %device = llvm.load %device_slot : !p -> !p
  %context = call @clCreateContext(%null, %one, %device_slot, %null, %null, %status) : (!p, i32, !p, !p, !p, !p) -> !p
  call @opencl_check_made() : () -> ()
  llvm.store %context, %context_slot : !p, !p
  %queue = call @clCreateCommandQueueWithProperties(%context, %device, %null, %status) : (!p, !p, !p, !p) -> !p
  call @opencl_check_made() : () -> ()
  llvm.store %queue, %queue_slot : !p, !p
  return
}

// Unless it is asked, OpenCL may round a quotient or a root of `f32` wrongly. Not every device can be asked.
func.func private @opencl_build_options(%device: !p) -> !p {
  %null = llvm.mlir.zero : !p
  %one = arith.constant 1 : i32
  %none = arith.constant 0 : i64
  %word = arith.constant 8 : i64
  %single_fp_config = arith.constant 0x101B : i32
  %correctly_rounded = arith.constant 0x80 : i64
  %option = llvm.mlir.undef {library.text = "-cl-fp32-correctly-rounded-divide-sqrt"} : !p
  %answer = llvm.alloca %one x i64 : (i32) -> !p
  llvm.store %none, %answer : i64, !p
  call @clGetDeviceInfo(%device, %single_fp_config, %word, %answer, %null) : (!p, i32, i64, !p, !p) -> i32
  %config = llvm.load %answer : !p -> i64
  %bit = arith.andi %config, %correctly_rounded : i64
  %can_round = arith.cmpi ne, %bit, %none : i64
  %options = llvm.select %can_round, %option, %null : i1, !p
  return %options : !p
}

func.func nested @opencl_build(%image: !p, %bytes: i64) -> !p {
  %null = llvm.mlir.zero : !p
  %end = arith.constant 0 : i8
  %one = arith.constant 1 : i32
  %build_log = arith.constant 0x1183 : i32
  %room = arith.constant 0x100000 : i64
  %format = llvm.mlir.undef {library.text = "%serror: the device cannot build the kernels:\0A%s%s\0A(OpenCL error %d)\0A"} : !p
  %status = llvm.mlir.addressof @opencl_status : !p
  %device_slot = llvm.mlir.addressof @opencl_device : !p
  %context_slot = llvm.mlir.addressof @opencl_context : !p
  %device = llvm.load %device_slot : !p -> !p
  %context = llvm.load %context_slot : !p -> !p
  %program = call @clCreateProgramWithIL(%context, %image, %bytes, %status) : (!p, !p, i64, !p) -> !p
  call @opencl_check_made() : () -> ()
  %options = call @opencl_build_options(%device) : (!p) -> !p
  %built = call @clBuildProgram(%program, %one, %device_slot, %options, %null, %null) : (!p, i32, !p, !p, !p, !p) -> i32
  %log = call @allocate_on_host(%room) : (i64) -> !p
  llvm.store %end, %log : i8, !p
  call @clGetProgramBuildInfo(%program, %device, %build_log, %room, %log, %null) : (!p, !p, i32, i64, !p, !p) -> i32
  call @opencl_check_as(%built, %format, %log) : (i32, !p, !p) -> ()
  llvm.call @free(%log) : (!p) -> ()
  return %program : !p
}

func.func nested @opencl_kernel(%program: !p, %name: !p) -> !p {
  %status = llvm.mlir.addressof @opencl_status : !p
  %kernel = call @clCreateKernel(%program, %name, %status) : (!p, !p, !p) -> !p
  call @opencl_check_made() : () -> ()
  return %kernel : !p
}

func.func nested @opencl_create(%bytes: i64, %is_last_try: i1) -> i64 {
  %null = llvm.mlir.zero : !p
  %read_write = arith.constant 1 : i64
  %status = llvm.mlir.addressof @opencl_status : !p
  %context_slot = llvm.mlir.addressof @opencl_context : !p
  %context = llvm.load %context_slot : !p -> !p
  %buffer = call @clCreateBuffer(%context, %read_write, %bytes, %null, %status) : (!p, i64, i64, !p, !p) -> i64
  scf.if %is_last_try {
    func.call @opencl_check_made() : () -> ()
  }
  return %buffer : i64
}

func.func nested @opencl_destroy(%buffer: i64) {
  %status = call @clReleaseMemObject(%buffer) : (i64) -> i32
  call @opencl_check(%status) : (i32) -> ()
  return
}

func.func nested @opencl_transfer(%is_upload: i1, %buffer: i64, %offset: i64, %host: !p, %bytes: i64) {
  %null = llvm.mlir.zero : !p
  %no_events = arith.constant 0 : i32
  %blocking = arith.constant 1 : i32
  %queue = call @the_opencl_queue() : () -> !p
  %status = scf.if %is_upload -> i32 {
    %written = func.call @clEnqueueWriteBuffer(%queue, %buffer, %blocking, %offset, %bytes, %host, %no_events, %null, %null)
      : (!p, i64, i32, i64, i64, !p, i32, !p, !p) -> i32
    scf.yield %written : i32
  } else {
    %read = func.call @clEnqueueReadBuffer(%queue, %buffer, %blocking, %offset, %bytes, %host, %no_events, %null, %null)
      : (!p, i64, i32, i64, i64, !p, i32, !p, !p) -> i32
    scf.yield %read : i32
  }
  call @opencl_check(%status) : (i32) -> ()
  return
}

func.func nested @opencl_copy(%to: i64, %to_offset: i64, %from: i64, %from_offset: i64, %bytes: i64) {
  %null = llvm.mlir.zero : !p
  %no_events = arith.constant 0 : i32
  %queue = call @the_opencl_queue() : () -> !p
  %status = call @clEnqueueCopyBuffer(%queue, %from, %to, %from_offset, %to_offset, %bytes, %no_events, %null, %null)
    : (!p, i64, i64, i64, i64, i64, i32, !p, !p) -> i32
  call @opencl_check(%status) : (i32) -> ()
  return
}

func.func nested @opencl_launch(%kernel: !p, %name: !p, %sizes: !p, %shared_bytes: i64, %words: !p, %count: i32) {
  %null = llvm.mlir.zero : !p
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %dimensions = arith.constant 3 : i32
  %none = arith.constant 0 : i64
  %least = arith.constant 1 : i64
  %word = arith.constant 8 : i64
  %format = llvm.mlir.undef {library.text = "%serror: the device cannot launch '%s%s' over these ranges (OpenCL error %d)\0A"} : !p
  scf.for %i = %zero to %count step %one : i32 {
    %argument = llvm.getelementptr %words[%i] : (!p, i32) -> !p, i64
    %set = func.call @clSetKernelArg(%kernel, %i, %word, %argument) : (!p, i32, i64, !p) -> i32
    func.call @opencl_check(%set) : (i32) -> ()
  }
  %has_shared = arith.cmpi sge, %shared_bytes, %none : i64
  scf.if %has_shared {
    %bytes = arith.maxsi %shared_bytes, %least : i64
    %set = func.call @clSetKernelArg(%kernel, %count, %bytes, %null) : (!p, i32, i64, !p) -> i32
    func.call @opencl_check(%set) : (i32) -> ()
  }
  %given = llvm.getelementptr %sizes[3] : (!p) -> !p, i64
  %width = llvm.load %given : !p -> i64
  %is_open = arith.cmpi eq, %width, %none : i64
  %local = llvm.select %is_open, %null, %given : i1, !p
  %queue = call @the_opencl_queue() : () -> !p
  %launched = call @clEnqueueNDRangeKernel(%queue, %kernel, %dimensions, %null, %sizes, %local, %zero, %null, %null)
    : (!p, !p, i32, !p, !p, !p, i32, !p, !p) -> i32
  call @opencl_check_as(%launched, %format, %name) : (i32, !p, !p) -> ()
  return
}

func.func nested @opencl_finish() {
  %queue = call @the_opencl_queue() : () -> !p
  %status = call @clFinish(%queue) : (!p) -> i32
  call @opencl_check(%status) : (i32) -> ()
  return
}
