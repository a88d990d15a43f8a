// Launching a kernel through OpenCL. `terrace_runtime::Library` says what the `library` attributes mean.

!p = !llvm.ptr
// A kernel's argument: its address, its size, whether it is a buffer, and that buffer on the device.
!row = !llvm.struct<(ptr, i64, i64, ptr)>

llvm.func @dlopen(!p, i32) -> !p
llvm.func @dlsym(!p, !p) -> !p
llvm.func @dlerror() -> !p
llvm.func @getenv(!p) -> !p
llvm.func @dprintf(i32, !p, ...) -> i32
llvm.func @fflush(!p) -> i32
llvm.func @exit(i32)
llvm.func @malloc(i64) -> !p
llvm.func @free(!p)
llvm.func @memcmp(!p, !p, i64) -> i32

func.func private @clGetPlatformIDs(i32, !p, !p) -> i32 attributes {library.found_by = @find}
func.func private @clGetDeviceIDs(!p, i64, i32, !p, !p) -> i32 attributes {library.found_by = @find}
func.func private @clGetDeviceInfo(!p, i32, i64, !p, !p) -> i32 attributes {library.found_by = @find}
func.func private @clCreateContext(!p, i32, !p, !p, !p, !p) -> !p attributes {library.found_by = @find}
func.func private @clCreateCommandQueueWithProperties(!p, !p, !p, !p) -> !p attributes {library.found_by = @find}
func.func private @clCreateProgramWithIL(!p, !p, i64, !p) -> !p attributes {library.found_by = @find}
func.func private @clBuildProgram(!p, i32, !p, !p, !p, !p) -> i32 attributes {library.found_by = @find}
func.func private @clGetProgramBuildInfo(!p, !p, i32, i64, !p, !p) -> i32 attributes {library.found_by = @find}
func.func private @clCreateKernel(!p, !p, !p) -> !p attributes {library.found_by = @find}
func.func private @clCreateBuffer(!p, i64, i64, !p, !p) -> !p attributes {library.found_by = @find}
func.func private @clSetKernelArg(!p, i32, i64, !p) -> i32 attributes {library.found_by = @find}
func.func private @clEnqueueNDRangeKernel(!p, !p, i32, !p, !p, !p, i32, !p, !p) -> i32 attributes {library.found_by = @find}
func.func private @clFinish(!p) -> i32 attributes {library.found_by = @find}
func.func private @clEnqueueReadBuffer(!p, !p, i32, i64, i64, !p, i32, !p, !p) -> i32 attributes {library.found_by = @find}
func.func private @clReleaseMemObject(!p) -> i32 attributes {library.found_by = @find}
func.func private @clReleaseKernel(!p) -> i32 attributes {library.found_by = @find}

llvm.mlir.global internal @loader(0 : i64) : i64
llvm.mlir.global internal @device(0 : i64) : i64
llvm.mlir.global internal @context(0 : i64) : i64
llvm.mlir.global internal @queue(0 : i64) : i64
// For messages: where the launch is in the source, and the last function of OpenCL that was called.
llvm.mlir.global internal @place(0 : i64) : i64
llvm.mlir.global internal @last_call(0 : i64) : i64
// Where the functions that make an object put their status.
llvm.mlir.global internal @status(0 : i32) : i32

func.func private @is_null(%pointer: !p) -> i1 {
  %null = llvm.mlir.zero : !p
  %is_null = llvm.icmp "eq" %pointer, %null : !p
  return %is_null : i1
}

// Ends the program. `%format` takes the place, `%text` and `%number`.
func.func private @fail(%format: !p, %text: !p, %number: i32) {
  %null = llvm.mlir.zero : !p
  %failure = arith.constant 1 : i32
  %stderr = arith.constant 2 : i32
  %slot = llvm.mlir.addressof @place : !p
  %place = llvm.load %slot : !p -> !p
  llvm.call @fflush(%null) : (!p) -> i32
  llvm.call @dprintf(%stderr, %format, %place, %text, %number) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !p, !p, !p, i32) -> i32
  llvm.call @exit(%failure) : (i32) -> ()
  return
}

func.func private @require(%pointer: !p, %format: !p, %text: !p) {
  %zero = arith.constant 0 : i32
  %is_null = call @is_null(%pointer) : (!p) -> i1
  scf.if %is_null {
    func.call @fail(%format, %text, %zero) : (!p, !p, i32) -> ()
  }
  return
}

func.func private @check_as(%status: i32, %format: !p, %text: !p) {
  %success = arith.constant 0 : i32
  %has_failed = arith.cmpi ne, %status, %success : i32
  scf.if %has_failed {
    func.call @fail(%format, %text, %status) : (!p, !p, i32) -> ()
  }
  return
}

func.func private @check(%status: i32) {
  %format = llvm.mlir.undef {library.text = "%serror: %s failed with OpenCL error %d\0A"} : !p
  %slot = llvm.mlir.addressof @last_call : !p
  %name = llvm.load %slot : !p -> !p
  call @check_as(%status, %format, %name) : (i32, !p, !p) -> ()
  return
}

func.func private @check_made() {
  %slot = llvm.mlir.addressof @status : !p
  %status = llvm.load %slot : !p -> i32
  call @check(%status) : (i32) -> ()
  return
}

func.func private @allocate(%bytes: i64) -> !p {
  %format = llvm.mlir.undef {library.text = "%serror: out of memory\0A"} : !p
  %memory = llvm.call @malloc(%bytes) : (i64) -> !p
  call @require(%memory, %format, %format) : (!p, !p, !p) -> ()
  return %memory : !p
}

func.func private @find(%name: !p) -> !p {
  %format = llvm.mlir.undef {library.text = "%serror: the OpenCL loader has no %s; OpenCL 2.1 or newer is needed\0A"} : !p
  %loader_slot = llvm.mlir.addressof @loader : !p
  %name_slot = llvm.mlir.addressof @last_call : !p
  llvm.store %name, %name_slot : !p, !p
  %loader = llvm.load %loader_slot : !p -> !p
  %function = llvm.call @dlsym(%loader, %name) : (!p, !p) -> !p
  call @require(%function, %format, %name) : (!p, !p, !p) -> ()
  return %function : !p
}

func.func private @open_loader() {
  %now = arith.constant 2 : i32
  %variable = llvm.mlir.undef {library.text = "TERRACE_OPENCL"} : !p
  %usual = llvm.mlir.undef {library.text = "libOpenCL.so.1"} : !p
  %format = llvm.mlir.undef {library.text = "%serror: cannot open OpenCL (%s); install a runtime, or name its libOpenCL in TERRACE_OPENCL\0A"} : !p
  %named = llvm.call @getenv(%variable) : (!p) -> !p
  %is_unset = call @is_null(%named) : (!p) -> i1
  %path = llvm.select %is_unset, %usual, %named : i1, !p
  %loader = llvm.call @dlopen(%path, %now) : (!p, i32) -> !p
  %reason = llvm.call @dlerror() : () -> !p
  call @require(%loader, %format, %reason) : (!p, !p, !p) -> ()
  %slot = llvm.mlir.addressof @loader : !p
  llvm.store %loader, %slot : !p, !p
  return
}

// The first device that names an intermediate language, or null. A query that fails leaves its count at zero.
func.func private @first_device() -> !p {
  %null = llvm.mlir.zero : !p
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %most = arith.constant 64 : i32
  %no_bytes = arith.constant 0 : i64
  %empty_text = arith.constant 1 : i64
  %any_type = arith.constant 0xFFFFFFFF : i64
  %il_version = arith.constant 0x105B : i32
  %platforms = llvm.alloca %most x !p : (i32) -> !p
  %devices = llvm.alloca %most x !p : (i32) -> !p
  %answer = llvm.alloca %one x i64 : (i32) -> !p
  llvm.store %no_bytes, %answer : i64, !p
  call @clGetPlatformIDs(%most, %platforms, %answer) : (i32, !p, !p) -> i32
  %all_platforms = llvm.load %answer : !p -> i32
  %platform_count = arith.minui %all_platforms, %most : i32
  %first = scf.for %i = %zero to %platform_count step %one iter_args(%earlier = %null) -> !p : i32 {
    %platform_slot = llvm.getelementptr %platforms[%i] : (!p, i32) -> !p, !p
    %platform = llvm.load %platform_slot : !p -> !p
    llvm.store %no_bytes, %answer : i64, !p
    func.call @clGetDeviceIDs(%platform, %any_type, %most, %devices, %answer) : (!p, i64, i32, !p, !p) -> i32
    %all_devices = llvm.load %answer : !p -> i32
    %device_count = arith.minui %all_devices, %most : i32
    %later = scf.for %j = %zero to %device_count step %one iter_args(%found = %earlier) -> !p : i32 {
      %device_slot = llvm.getelementptr %devices[%j] : (!p, i32) -> !p, !p
      %device = llvm.load %device_slot : !p -> !p
      llvm.store %no_bytes, %answer : i64, !p
      func.call @clGetDeviceInfo(%device, %il_version, %no_bytes, %null, %answer) : (!p, i32, i64, !p, !p) -> i32
      %length = llvm.load %answer : !p -> i64
      %reads_il = arith.cmpi ugt, %length, %empty_text : i64
      %is_open = func.call @is_null(%found) : (!p) -> i1
      %takes = arith.andi %reads_il, %is_open : i1
      %next = llvm.select %takes, %device, %found : i1, !p
      scf.yield %next : !p
    }
    scf.yield %later : !p
  }
  return %first : !p
}

func.func private @connect() {
  %null = llvm.mlir.zero : !p
  %one = arith.constant 1 : i32
  %format = llvm.mlir.undef {library.text = "%serror: no OpenCL device takes SPIR-V\0A"} : !p
  %status = llvm.mlir.addressof @status : !p
  %device_slot = llvm.mlir.addressof @device : !p
  %context_slot = llvm.mlir.addressof @context : !p
  %queue_slot = llvm.mlir.addressof @queue : !p
  call @open_loader() : () -> ()
  %device = call @first_device() : () -> !p
  call @require(%device, %format, %null) : (!p, !p, !p) -> ()
  llvm.store %device, %device_slot : !p, !p
  %context = call @clCreateContext(%null, %one, %device_slot, %null, %null, %status) : (!p, i32, !p, !p, !p, !p) -> !p
  call @check_made() : () -> ()
  llvm.store %context, %context_slot : !p, !p
  %queue = call @clCreateCommandQueueWithProperties(%context, %device, %null, %status) : (!p, !p, !p, !p) -> !p
  call @check_made() : () -> ()
  llvm.store %queue, %queue_slot : !p, !p
  return
}

func.func private @build(%context: !p, %image: !p, %bytes: i64) -> !p {
  %null = llvm.mlir.zero : !p
  %end = arith.constant 0 : i8
  %one = arith.constant 1 : i32
  %build_log = arith.constant 0x1183 : i32
  %room = arith.constant 0x100000 : i64
  %format = llvm.mlir.undef {library.text = "%serror: the device cannot build the kernels:\0A%s\0A(OpenCL error %d)\0A"} : !p
  %status = llvm.mlir.addressof @status : !p
  %device_slot = llvm.mlir.addressof @device : !p
  %device = llvm.load %device_slot : !p -> !p
  %program = call @clCreateProgramWithIL(%context, %image, %bytes, %status) : (!p, !p, i64, !p) -> !p
  call @check_made() : () -> ()
  %built = call @clBuildProgram(%program, %one, %device_slot, %null, %null, %null) : (!p, i32, !p, !p, !p, !p) -> i32
  %log = call @allocate(%room) : (i64) -> !p
  llvm.store %end, %log : i8, !p
  call @clGetProgramBuildInfo(%program, %device, %build_log, %room, %log, %null) : (!p, !p, i32, i64, !p, !p) -> i32
  call @check_as(%built, %format, %log) : (i32, !p, !p) -> ()
  llvm.call @free(%log) : (!p) -> ()
  return %program : !p
}

// The address, the size, whether it is a buffer, and the address of the handle.
func.func private @row(%table: !p, %index: i64) -> (!p, i64, i1, !p) {
  %start = llvm.getelementptr %table[%index] : (!p, i64) -> !p, !row
  %row = llvm.load %start : !p -> !row
  %address = llvm.extractvalue %row[0] : !row
  %bytes = llvm.extractvalue %row[1] : !row
  %kind = llvm.extractvalue %row[2] : !row
  %is_buffer = arith.trunci %kind : i64 to i1
  %handle = llvm.getelementptr %start[0, 3] : (!p) -> !p, !row
  return %address, %bytes, %is_buffer, %handle : !p, i64, i1, !p
}

// Views of one allocation share one buffer on the device. This is the first of the longest rows with that address.
func.func private @owner(%table: !p, %count: i64, %address: !p) -> i64 {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %none = arith.constant -1 : i64
  %owner, %_ = scf.for %i = %zero to %count step %one iter_args(%best = %none, %longest = %none) -> (i64, i64) : i64 {
    %other, %bytes, %is_buffer, %handle = func.call @row(%table, %i) : (!p, i64) -> (!p, i64, i1, !p)
    %is_same = llvm.icmp "eq" %other, %address : !p
    %is_longer = arith.cmpi sgt, %bytes, %longest : i64
    %wins = arith.andi %is_same, %is_longer : i1
    %next = arith.select %wins, %i, %best : i64
    %length = arith.select %wins, %bytes, %longest : i64
    scf.yield %next, %length : i64, i64
  }
  return %owner : i64
}

func.func private @set_arguments(%context: !p, %kernel: !p, %table: !p, %count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %handle_bytes = arith.constant 8 : i64
  %copy_host_memory = arith.constant 0x21 : i64
  %status = llvm.mlir.addressof @status : !p
  scf.for %i = %zero to %count step %one : i64 {
    %address, %bytes, %is_buffer, %_ = func.call @row(%table, %i) : (!p, i64) -> (!p, i64, i1, !p)
    %value, %size = scf.if %is_buffer -> (!p, i64) {
      %owner = func.call @owner(%table, %count, %address) : (!p, i64, !p) -> i64
      %whole:4 = func.call @row(%table, %owner) : (!p, i64) -> (!p, i64, i1, !p)
      %known = llvm.load %whole#3 : !p -> !p
      %is_new = func.call @is_null(%known) : (!p) -> i1
      %has_bytes = arith.cmpi ne, %whole#1, %zero : i64
      %must_make = arith.andi %is_new, %has_bytes : i1
      scf.if %must_make {
        %buffer = func.call @clCreateBuffer(%context, %copy_host_memory, %whole#1, %address, %status) : (!p, i64, i64, !p, !p) -> !p
        func.call @check_made() : () -> ()
        llvm.store %buffer, %whole#3 : !p, !p
      }
      scf.yield %whole#3, %handle_bytes : !p, i64
    } else {
      scf.yield %address, %bytes : !p, i64
    }
    %position = arith.trunci %i : i64 to i32
    %set = func.call @clSetKernelArg(%kernel, %position, %size, %value) : (!p, i32, i64, !p) -> i32
    func.call @check(%set) : (i32) -> ()
  }
  return
}

// A buffer that has not changed is not written, since it may be a constant.
func.func private @read_back(%queue: !p, %table: !p, %count: i64) {
  %null = llvm.mlir.zero : !p
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %none = arith.constant 0 : i32
  %blocking = arith.constant 1 : i32
  scf.for %i = %zero to %count step %one : i64 {
    %address, %bytes, %_, %handle = func.call @row(%table, %i) : (!p, i64) -> (!p, i64, i1, !p)
    %buffer = llvm.load %handle : !p -> !p
    %is_owner = llvm.icmp "ne" %buffer, %null : !p
    scf.if %is_owner {
      %copy = func.call @allocate(%bytes) : (i64) -> !p
      %read = func.call @clEnqueueReadBuffer(%queue, %buffer, %blocking, %zero, %bytes, %copy, %none, %null, %null) : (!p, !p, i32, i64, i64, !p, i32, !p, !p) -> i32
      func.call @check(%read) : (i32) -> ()
      %order = llvm.call @memcmp(%address, %copy, %bytes) : (!p, !p, i64) -> i32
      %has_changed = arith.cmpi ne, %order, %none : i32
      scf.if %has_changed {
        "llvm.intr.memcpy"(%address, %copy, %bytes) <{isVolatile = false}> : (!p, !p, i64) -> ()
      }
      llvm.call @free(%copy) : (!p) -> ()
      func.call @clReleaseMemObject(%buffer) : (!p) -> i32
    }
  }
  return
}

func.func @terrace_sycl_launch(%place: !p, %image: !p, %image_bytes: i64, %program_slot: !p, %name: !p,
    %dimensions: i32, %global: !p, %local: !p, %table: !p, %count: i64) {
  %null = llvm.mlir.zero : !p
  %no_events = arith.constant 0 : i32
  %format = llvm.mlir.undef {library.text = "%serror: the device cannot launch '%s' over these ranges (OpenCL error %d)\0A"} : !p
  %status = llvm.mlir.addressof @status : !p
  %place_slot = llvm.mlir.addressof @place : !p
  %context_slot = llvm.mlir.addressof @context : !p
  %queue_slot = llvm.mlir.addressof @queue : !p
  llvm.store %place, %place_slot : !p, !p
  %old_queue = llvm.load %queue_slot : !p -> !p
  %is_first = call @is_null(%old_queue) : (!p) -> i1
  scf.if %is_first {
    func.call @connect() : () -> ()
  }
  %context = llvm.load %context_slot : !p -> !p
  %queue = llvm.load %queue_slot : !p -> !p
  %old_program = llvm.load %program_slot : !p -> !p
  %is_unbuilt = call @is_null(%old_program) : (!p) -> i1
  scf.if %is_unbuilt {
    %built = func.call @build(%context, %image, %image_bytes) : (!p, !p, i64) -> !p
    llvm.store %built, %program_slot : !p, !p
  }
  %program = llvm.load %program_slot : !p -> !p
  %kernel = call @clCreateKernel(%program, %name, %status) : (!p, !p, !p) -> !p
  call @check_made() : () -> ()
  call @set_arguments(%context, %kernel, %table, %count) : (!p, !p, !p, i64) -> ()
  %launched = call @clEnqueueNDRangeKernel(%queue, %kernel, %dimensions, %null, %global, %local, %no_events, %null, %null) : (!p, !p, i32, !p, !p, !p, i32, !p, !p) -> i32
  call @check_as(%launched, %format, %name) : (i32, !p, !p) -> ()
  %finished = call @clFinish(%queue) : (!p) -> i32
  call @check(%finished) : (i32) -> ()
  call @read_back(%queue, %table, %count) : (!p, !p, i64) -> ()
  call @clReleaseKernel(%kernel) : (!p) -> i32
  return
}
