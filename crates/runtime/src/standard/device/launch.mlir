// What a program calls to use a device. It has one entry, so that all the modules of a program share one state.
//
// The bits of the settings: 1 if the program has PTX, 2 if `--device` has fixed the driver, and 4 for `--profile`.

!p = !llvm.ptr
// A launch: the kernel's name, its slot, its record, the program's slot, the SPIR-V and its size, the PTX and its size,
// the global and the local ranges, the bytes of dynamic work-group memory, whether buffers stay on the device, the
// number of arguments, and the arguments.
!launch = !llvm.struct<(ptr, ptr, ptr, ptr, ptr, i64, ptr, i64, array<6 x i64>, i64, i64, i64, array<0 x array<4 x i64>>)>
// An argument: how it is used, its value or aligned pointer, and the range of a buffer. The bits of the use are 1 for a
// buffer, 2 if it is read, 4 if it is written, and 8 if all of its range is.
!argument = !llvm.array<4 x i64>

llvm.func @free(!p)
llvm.func @pthread_mutex_lock(!p) -> i32
llvm.func @pthread_mutex_unlock(!p) -> i32

func.func private @flush() attributes {library.from = "exits"}
func.func private @terrace_profile_start() -> i64 attributes {library.from = "profile"}
func.func private @allocate_on_host(i64) -> !p attributes {library.from = "device_errors"}
func.func private @is_null(!p) -> i1 attributes {library.from = "device_errors"}
func.func private @require_of_device(i1, !p) attributes {library.from = "device_errors"}
func.func private @set_device_place(!p) attributes {library.from = "device_errors"}

func.func private @build_on_device(!p, i64) -> !p attributes {library.from = "drivers"}
func.func private @choose_device(i32) attributes {library.from = "drivers"}
func.func private @connect_device(i32) attributes {library.from = "drivers"}
func.func private @kernel_on_device(!p, !p) -> !p attributes {library.from = "drivers"}
func.func private @launch_on_device(!p, !p, !p, i64, !p, i32) attributes {library.from = "drivers"}
func.func private @record_on_device(!p, i64, i64) attributes {library.from = "drivers"}
func.func private @uses_cuda() -> i1 attributes {library.from = "drivers"}
func.func private @wait_for_device() attributes {library.from = "drivers"}

func.func private @announce_range(i64, i64, i64) attributes {library.from = "mirrors"}
func.func private @copy_range(i64, i64, i64, i64) attributes {library.from = "mirrors"}
func.func private @cover_range(i64, i64) attributes {library.from = "mirrors"}
func.func private @find_mirror(i64, i64, i64) -> !p attributes {library.from = "mirrors"}
func.func private @forget_range(i64, i64) attributes {library.from = "mirrors"}
func.func private @locate(!p, i64) -> (i64, i64) attributes {library.from = "mirrors"}
func.func private @overwrite_mirror(!p, i64, i64) attributes {library.from = "mirrors"}
func.func private @release_all(i64) attributes {library.from = "mirrors"}
func.func private @release_range(i64, i64, i64) -> (i64, i64) attributes {library.from = "mirrors"}
func.func private @set_newer(!p, i64) attributes {library.from = "mirrors"}
func.func private @touch_range(i64, i64, i1) attributes {library.from = "mirrors"}
func.func private @update_device(!p) attributes {library.from = "mirrors"}

// A mutex, which zeros initialise.
llvm.mlir.global internal @device_lock(dense<0> : tensor<8xi64>) : !llvm.array<8 x i64>
// The FLOPs of the next launch, if the program has said.
llvm.mlir.global internal @expected_flops(0 : i64) : i64

func.func private @word_at(%words: !p, %index: i64) -> i64 {
  %slot = llvm.getelementptr %words[%index] : (!p, i64) -> !p, i64
  %word = llvm.load %slot : !p -> i64
  return %word : i64
}

func.func private @has_bits(%word: i64, %bits: i64) -> i1 {
  %set = arith.andi %word, %bits : i64
  %has_all = arith.cmpi eq, %set, %bits : i64
  return %has_all : i1
}

// The fields of an argument, and its mirror if it has one. A number has an empty range.
func.func private @launch_argument(%launch: !p, %index: i64) -> (i64, i64, i64, i64, !p) {
  %any = arith.constant 2 : i64
  %slot = llvm.getelementptr %launch[0, 12, %index] : (!p, i64) -> !p, !launch
  %argument = llvm.load %slot : !p -> !argument
  %use = llvm.extractvalue %argument[0] : !argument
  %value = llvm.extractvalue %argument[1] : !argument
  %low = llvm.extractvalue %argument[2] : !argument
  %high = llvm.extractvalue %argument[3] : !argument
  %mirror = call @find_mirror(%low, %high, %any) : (i64, i64, i64) -> !p
  return %use, %value, %low, %high, %mirror : i64, i64, i64, i64, !p
}

// Builds the program and finds the kernel, each only once.
func.func private @kernel_of(%launch: !p) -> !p {
  %fields = llvm.load %launch : !p -> !llvm.array<4 x ptr>
  %name = llvm.extractvalue %fields[0] : !llvm.array<4 x ptr>
  %kernel_slot = llvm.extractvalue %fields[1] : !llvm.array<4 x ptr>
  %program_slot = llvm.extractvalue %fields[3] : !llvm.array<4 x ptr>
  %old_program = llvm.load %program_slot : !p -> !p
  %is_unbuilt = call @is_null(%old_program) : (!p) -> i1
  scf.if %is_unbuilt {
    %is_cuda = func.call @uses_cuda() : () -> i1
    %spirv = llvm.getelementptr %launch[0, 4] : (!p) -> !p, !launch
    %ptx = llvm.getelementptr %launch[0, 6] : (!p) -> !p, !launch
    %image_slot = llvm.select %is_cuda, %ptx, %spirv : i1, !p
    %bytes_slot = llvm.getelementptr %image_slot[1] : (!p) -> !p, i64
    %image = llvm.load %image_slot : !p -> !p
    %bytes = llvm.load %bytes_slot : !p -> i64
    %built = func.call @build_on_device(%image, %bytes) : (!p, i64) -> !p
    llvm.store %built, %program_slot : !p, !p
  }
  %old_kernel = llvm.load %kernel_slot : !p -> !p
  %is_new = call @is_null(%old_kernel) : (!p) -> i1
  scf.if %is_new {
    %program = llvm.load %program_slot : !p -> !p
    %found = func.call @kernel_on_device(%program, %name) : (!p, !p) -> !p
    llvm.store %found, %kernel_slot : !p, !p
  }
  %kernel = llvm.load %kernel_slot : !p -> !p
  return %kernel : !p
}

// Gives each buffer a mirror, and copies what the kernel needs. A later argument may merge the mirrors of earlier ones,
// or read what an earlier one overwrites, so each phase goes over them all.
func.func private @prepare_buffers(%launch: !p, %count: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %read = arith.constant 3 : i64
  %all_written = arith.constant 13 : i64
  %null = llvm.mlir.zero : !p
  scf.for %i = %zero to %count step %one : i64 {
    %use, %value, %low, %high, %mirror = func.call @launch_argument(%launch, %i) : (!p, i64) -> (i64, i64, i64, i64, !p)
    func.call @cover_range(%low, %high) : (i64, i64) -> ()
  }
  scf.for %i = %zero to %count step %one : i64 {
    %use, %value, %low, %high, %mirror = func.call @launch_argument(%launch, %i) : (!p, i64) -> (i64, i64, i64, i64, !p)
    %has_mirror = llvm.icmp "ne" %mirror, %null : !p
    %is_read = func.call @has_bits(%use, %read) : (i64, i64) -> i1
    %is_needed = arith.andi %has_mirror, %is_read : i1
    scf.if %is_needed {
      func.call @update_device(%mirror) : (!p) -> ()
    }
  }
  scf.for %i = %zero to %count step %one : i64 {
    %use, %value, %low, %high, %mirror = func.call @launch_argument(%launch, %i) : (!p, i64) -> (i64, i64, i64, i64, !p)
    %has_mirror = llvm.icmp "ne" %mirror, %null : !p
    scf.if %has_mirror {
      %is_overwritten = func.call @has_bits(%use, %all_written) : (i64, i64) -> i1
      scf.if %is_overwritten {
        func.call @overwrite_mirror(%mirror, %low, %high) : (!p, i64, i64) -> ()
      }
      func.call @update_device(%mirror) : (!p) -> ()
    }
  }
  return
}

// Stores the kernel's arguments in `%words`. A buffer takes two: the offset of its aligned pointer, and itself.
// Returns their number, and the bytes of the buffers.
func.func private @bind_arguments(%launch: !p, %count: i64, %words: !p) -> (i64, i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %device = arith.constant 2 : i64
  %written = arith.constant 5 : i64
  %null = llvm.mlir.zero : !p
  %totals:2 = scf.for %i = %zero to %count step %one iter_args(%used = %zero, %bytes = %zero) -> (i64, i64) : i64 {
    %use, %value, %low, %high, %mirror = func.call @launch_argument(%launch, %i) : (!p, i64) -> (i64, i64, i64, i64, !p)
    %first = llvm.getelementptr %words[%used] : (!p, i64) -> !p, i64
    %second = llvm.getelementptr %first[1] : (!p) -> !p, i64
    llvm.store %value, %first : i64, !p
    llvm.store %zero, %second : i64, !p
    %has_mirror = llvm.icmp "ne" %mirror, %null : !p
    scf.if %has_mirror {
      %buffer, %offset = func.call @locate(%mirror, %value) : (!p, i64) -> (i64, i64)
      llvm.store %offset, %first : i64, !p
      llvm.store %buffer, %second : i64, !p
      %is_written = func.call @has_bits(%use, %written) : (i64, i64) -> i1
      scf.if %is_written {
        func.call @set_newer(%mirror, %device) : (!p, i64) -> ()
      }
    }
    %extra = arith.andi %use, %one : i64
    %taken = arith.addi %extra, %one : i64
    %now_used = arith.addi %used, %taken : i64
    %length = arith.subi %high, %low : i64
    %now_bytes = arith.addi %bytes, %length : i64
    scf.yield %now_used, %now_bytes : i64, i64
  }
  return %totals#0, %totals#1 : i64, i64
}

// Whether the launch has any work-item.
func.func private @has_work(%sizes: !p) -> i1 {
  %x = arith.constant 0 : i64
  %y = arith.constant 1 : i64
  %z = arith.constant 2 : i64
  %message = llvm.mlir.undef {library.text = "the launch has a negative size"} : !p
  %width = call @word_at(%sizes, %x) : (!p, i64) -> i64
  %height = call @word_at(%sizes, %y) : (!p, i64) -> i64
  %depth = call @word_at(%sizes, %z) : (!p, i64) -> i64
  %lesser = arith.minsi %width, %height : i64
  %least = arith.minsi %lesser, %depth : i64
  %is_valid = arith.cmpi sge, %least, %x : i64
  call @require_of_device(%is_valid, %message) : (i1, !p) -> ()
  %has_work = arith.cmpi sgt, %least, %x : i64
  return %has_work : i1
}

// Adds a launch to its record, in FLOPs if the program has given them and otherwise in bytes.
func.func private @record_launch(%launch: !p, %start: i64, %bytes: i64) {
  %zero = arith.constant 0 : i64
  %record_slot = llvm.getelementptr %launch[0, 2] : (!p) -> !p, !launch
  %flops_slot = llvm.mlir.addressof @expected_flops : !p
  %record = llvm.load %record_slot : !p -> !p
  %flops = llvm.load %flops_slot : !p -> i64
  %has_flops = arith.cmpi ne, %flops, %zero : i64
  %work = arith.select %has_flops, %flops, %bytes : i64
  %unit = arith.extui %has_flops : i1 to i64
  %unit_slot = llvm.getelementptr %record[4] : (!p) -> !p, i64
  llvm.store %unit, %unit_slot : i64, !p
  llvm.store %zero, %flops_slot : i64, !p
  call @record_on_device(%record, %start, %work) : (!p, i64, i64) -> ()
  return
}

func.func private @run_launch(%launch: !p, %settings: i32) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %private = arith.constant 1 : i64
  %pair = arith.constant 16 : i64
  %sizes = llvm.getelementptr %launch[0, 8] : (!p) -> !p, !launch
  %has_work = call @has_work(%sizes) : (!p) -> i1
  cf.cond_br %has_work, ^launch, ^done
^launch:
  %shared_slot = llvm.getelementptr %launch[0, 9] : (!p) -> !p, !launch
  %stays_slot = llvm.getelementptr %launch[0, 10] : (!p) -> !p, !launch
  %count_slot = llvm.getelementptr %launch[0, 11] : (!p) -> !p, !launch
  %name = llvm.load %launch : !p -> !p
  %shared_bytes = llvm.load %shared_slot : !p -> i64
  %stays = llvm.load %stays_slot : !p -> i64
  %count = llvm.load %count_slot : !p -> i64
  %returns = arith.cmpi eq, %stays, %zero : i64
  call @connect_device(%settings) : (i32) -> ()
  %kernel = call @kernel_of(%launch) : (!p) -> !p
  call @prepare_buffers(%launch, %count) : (!p, i64) -> ()
  %pairs = arith.addi %count, %one : i64
  %room = arith.muli %pairs, %pair : i64
  %words = call @allocate_on_host(%room) : (i64) -> !p
  %used, %bytes = call @bind_arguments(%launch, %count, %words) : (!p, i64, !p) -> (i64, i64)
  %word_count = arith.trunci %used : i64 to i32
  scf.if %returns {
    // What the kernel prints comes after what the host has printed.
    func.call @flush() : () -> ()
  }
  %start = call @terrace_profile_start() : () -> i64
  call @launch_on_device(%kernel, %name, %sizes, %shared_bytes, %words, %word_count) : (!p, !p, !p, i64, !p, i32) -> ()
  llvm.call @free(%words) : (!p) -> ()
  call @record_launch(%launch, %start, %bytes) : (!p, i64, i64) -> ()
  cf.cond_br %returns, ^copy_back, ^done
^copy_back:
  call @wait_for_device() : () -> ()
  scf.for %i = %zero to %count step %one : i64 {
    %use, %value, %low, %high, %mirror = func.call @launch_argument(%launch, %i) : (!p, i64) -> (i64, i64, i64, i64, !p)
    %range:2 = func.call @release_range(%low, %high, %private) : (i64, i64, i64) -> (i64, i64)
  }
  cf.br ^done
^done:
  return
}

// The actions are those of `device.call`, and 0 is a launch. There are at least four words, with two for each range.
func.func @terrace_device(%place: !p, %settings: i32, %action: i32, %words: !p) {
  %shared = arith.constant 0 : i64
  %private = arith.constant 1 : i64
  %pinned = arith.constant 2 : i64
  %false = arith.constant false
  %true = arith.constant true
  %lock = llvm.mlir.addressof @device_lock : !p
  %given = llvm.load %words : !p -> !argument
  %low = llvm.extractvalue %given[0] : !argument
  %high = llvm.extractvalue %given[1] : !argument
  llvm.call @pthread_mutex_lock(%lock) : (!p) -> i32
  call @set_device_place(%place) : (!p) -> ()
  cf.switch %action : i32, [
    default: ^launch, 1: ^announce, 2: ^cover, 3: ^read, 4: ^write, 5: ^release, 6: ^forget, 7: ^release_shared,
    8: ^release_all, 9: ^wait, 10: ^pin, 11: ^copy, 12: ^choose, 13: ^expect_flops
  ]
^launch:
  call @run_launch(%words, %settings) : (!p, i32) -> ()
  cf.br ^done
^announce:
  call @announce_range(%low, %high, %private) : (i64, i64, i64) -> ()
  cf.br ^done
^cover:
  call @cover_range(%low, %high) : (i64, i64) -> ()
  cf.br ^done
^read:
  call @touch_range(%low, %high, %false) : (i64, i64, i1) -> ()
  cf.br ^done
^write:
  call @touch_range(%low, %high, %true) : (i64, i64, i1) -> ()
  cf.br ^done
^release:
  %range:2 = call @release_range(%low, %high, %private) : (i64, i64, i64) -> (i64, i64)
  cf.br ^done
^forget:
  call @forget_range(%low, %high) : (i64, i64) -> ()
  cf.br ^done
^release_shared:
  call @release_all(%shared) : (i64) -> ()
  cf.br ^wait
^release_all:
  call @release_all(%private) : (i64) -> ()
  cf.br ^wait
^wait:
  call @wait_for_device() : () -> ()
  cf.br ^done
^pin:
  call @connect_device(%settings) : (i32) -> ()
  call @announce_range(%low, %high, %pinned) : (i64, i64, i64) -> ()
  cf.br ^done
^copy:
  %from = llvm.extractvalue %given[2] : !argument
  %from_end = llvm.extractvalue %given[3] : !argument
  call @copy_range(%low, %high, %from, %from_end) : (i64, i64, i64, i64) -> ()
  cf.br ^done
^choose:
  %position = arith.trunci %low : i64 to i32
  call @choose_device(%position) : (i32) -> ()
  cf.br ^done
^expect_flops:
  %flops = llvm.mlir.addressof @expected_flops : !p
  llvm.store %low, %flops : i64, !p
  cf.br ^done
^done:
  llvm.call @pthread_mutex_unlock(%lock) : (!p) -> i32
  return
}
