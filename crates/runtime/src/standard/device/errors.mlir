// Reporting what goes wrong on a device, and opening the library of its driver.

!p = !llvm.ptr

llvm.func @dlerror() -> !p
llvm.func @dlopen(!p, i32) -> !p
llvm.func @dlsym(!p, !p) -> !p
llvm.func @dprintf(i32, !p, ...) -> i32
llvm.func @exit(i32)
llvm.func @getenv(!p) -> !p
llvm.func @malloc(i64) -> !p

func.func private @flush() attributes {library.from = "exits"}

llvm.mlir.global internal @driver_library(0 : i64) : i64
// For messages: where the running op is in the source, and the last function of the driver that was called.
llvm.mlir.global internal @device_place(0 : i64) : i64
llvm.mlir.global internal @driver_call(0 : i64) : i64

func.func nested @is_null(%pointer: !p) -> i1 {
  %null = llvm.mlir.zero : !p
  %is_null = llvm.icmp "eq" %pointer, %null : !p
  return %is_null : i1
}

func.func nested @set_device_place(%place: !p) {
  %slot = llvm.mlir.addressof @device_place : !p
  llvm.store %place, %slot : !p, !p
  return
}

// Ends the program unless `%holds`. `%format` takes the place, both texts and `%number`.
func.func nested @expect_of_device(%holds: i1, %format: !p, %text: !p, %detail: !p, %number: i32) {
  cf.cond_br %holds, ^done, ^fail
^fail:
  %failure = arith.constant 1 : i32
  %stderr = arith.constant 2 : i32
  %slot = llvm.mlir.addressof @device_place : !p
  %place = llvm.load %slot : !p -> !p
  call @flush() : () -> ()
  llvm.call @dprintf(%stderr, %format, %place, %text, %detail, %number) vararg(!llvm.func<i32 (i32, ptr, ...)>)
    : (i32, !p, !p, !p, !p, i32) -> i32
  llvm.call @exit(%failure) : (i32) -> ()
  cf.br ^done
^done:
  return
}

func.func nested @require_of_device(%holds: i1, %message: !p) {
  %zero = arith.constant 0 : i32
  %format = llvm.mlir.undef {library.text = "%serror: %s\0A"} : !p
  call @expect_of_device(%holds, %format, %message, %message, %zero) : (i1, !p, !p, !p, i32) -> ()
  return
}

func.func nested @allocate_on_host(%bytes: i64) -> !p {
  %null = llvm.mlir.zero : !p
  %message = llvm.mlir.undef {library.text = "out of memory"} : !p
  %memory = llvm.call @malloc(%bytes) : (i64) -> !p
  %has_memory = llvm.icmp "ne" %memory, %null : !p
  call @require_of_device(%has_memory, %message) : (i1, !p) -> ()
  return %memory : !p
}

// Opens the file that the environment's `%variable` names, or else `%usual`. Returns why that failed, or null.
func.func nested @open_driver(%variable: !p, %usual: !p) -> !p {
  %now = arith.constant 2 : i32
  %null = llvm.mlir.zero : !p
  %named = llvm.call @getenv(%variable) : (!p) -> !p
  %is_unset = call @is_null(%named) : (!p) -> i1
  %path = llvm.select %is_unset, %usual, %named : i1, !p
  %library = llvm.call @dlopen(%path, %now) : (!p, i32) -> !p
  %reason = llvm.call @dlerror() : () -> !p
  %slot = llvm.mlir.addressof @driver_library : !p
  llvm.store %library, %slot : !p, !p
  %has_failed = call @is_null(%library) : (!p) -> i1
  %outcome = llvm.select %has_failed, %reason, %null : i1, !p
  return %outcome : !p
}

func.func nested @find_in_driver(%name: !p) -> !p {
  %zero = arith.constant 0 : i32
  %null = llvm.mlir.zero : !p
  %format = llvm.mlir.undef {library.text = "%serror: the device's driver has no %s; it must be of OpenCL 2.1 or CUDA 11, or newer\0A"} : !p
  %library_slot = llvm.mlir.addressof @driver_library : !p
  %name_slot = llvm.mlir.addressof @driver_call : !p
  llvm.store %name, %name_slot : !p, !p
  %library = llvm.load %library_slot : !p -> !p
  %function = llvm.call @dlsym(%library, %name) : (!p, !p) -> !p
  %is_found = llvm.icmp "ne" %function, %null : !p
  call @expect_of_device(%is_found, %format, %name, %name, %zero) : (i1, !p, !p, !p, i32) -> ()
  return %function : !p
}

func.func nested @last_driver_call() -> !p {
  %slot = llvm.mlir.addressof @driver_call : !p
  %name = llvm.load %slot : !p -> !p
  return %name : !p
}
