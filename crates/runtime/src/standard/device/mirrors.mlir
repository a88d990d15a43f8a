// A mirror is a range of the host's addresses with a copy on the device. Those that one thread sees never overlap.
//
// 0 next     the next mirror
// 1 low      its first address
// 2 high     the address after its last
// 3 buffer   0 until a kernel needs it. It starts at `low` rounded down, so that both copies are aligned alike
// 4 snapshot what the host held when both sides last agreed, or null if no other thread can write the range
// 5 thread   the thread that made it
// 6 newer    0 if both sides agree, 1 if the host's is newer, and 2 if the device's is
// 7 kind     0 shared: any code may use the host's copy. 1 private: only code that asks first does.
//            2 pinned: it is from `gpu.alloc`, and all threads see it

!p = !llvm.ptr
!mirror = !llvm.struct<(ptr, i64, i64, i64, ptr, i64, i64, i64)>

llvm.func @free(!p)
llvm.func @memcmp(!p, !p, i64) -> i32
llvm.func @pthread_self() -> i64

func.func private @allocate_on_host(i64) -> !p attributes {library.from = "device_errors"}
func.func private @is_null(!p) -> i1 attributes {library.from = "device_errors"}
func.func private @require_of_device(i1, !p) attributes {library.from = "device_errors"}
func.func private @copy_on_device(i64, i64, i64, i64, i64) attributes {library.from = "drivers"}
func.func private @create_on_device(i64) -> i64 attributes {library.from = "drivers"}
func.func private @destroy_on_device(i64, i64) attributes {library.from = "drivers"}
func.func private @transfer(i1, i64, i64, !p, i64) attributes {library.from = "drivers"}

llvm.mlir.global internal @mirrors(0 : i64) : i64

// The first address of the buffer, and its size. That is the same for a range of one length, however it is aligned.
func.func private @buffer_span(%mirror: !p) -> (i64, i64) {
  %mask = arith.constant -128 : i64
  %slack = arith.constant 128 : i64
  %fields = llvm.load %mirror : !p -> !mirror
  %low = llvm.extractvalue %fields[1] : !mirror
  %high = llvm.extractvalue %fields[2] : !mirror
  %start = arith.andi %low, %mask : i64
  %length = arith.subi %high, %low : i64
  %bytes = arith.addi %length, %slack : i64
  return %start, %bytes : i64, i64
}

// The buffer of a mirror, and the offset in it of the host's `%address`.
func.func nested @locate(%mirror: !p, %address: i64) -> (i64, i64) {
  %none = arith.constant 0 : i64
  %start, %bytes = call @buffer_span(%mirror) : (!p) -> (i64, i64)
  %slot = llvm.getelementptr %mirror[0, 3] : (!p) -> !p, !mirror
  %old = llvm.load %slot : !p -> i64
  %is_new = arith.cmpi eq, %old, %none : i64
  scf.if %is_new {
    %made = func.call @create_on_device(%bytes) : (i64) -> i64
    llvm.store %made, %slot : i64, !p
  }
  %buffer = llvm.load %slot : !p -> i64
  %offset = arith.subi %address, %start : i64
  return %buffer, %offset : i64, i64
}

func.func nested @set_newer(%mirror: !p, %side: i64) {
  %slot = llvm.getelementptr %mirror[0, 6] : (!p) -> !p, !mirror
  llvm.store %side, %slot : i64, !p
  return
}

func.func private @set_snapshot(%mirror: !p, %snapshot: !p) {
  %slot = llvm.getelementptr %mirror[0, 4] : (!p) -> !p, !mirror
  %old = llvm.load %slot : !p -> !p
  llvm.call @free(%old) : (!p) -> ()
  llvm.store %snapshot, %slot : !p, !p
  return
}

func.func private @has_kind(%mirror: !p, %kind: i64) -> i1 {
  %slot = llvm.getelementptr %mirror[0, 7] : (!p) -> !p, !mirror
  %own = llvm.load %slot : !p -> i64
  %has_kind = arith.cmpi eq, %own, %kind : i64
  return %has_kind : i1
}

// The first mirror from `%first` on that this thread sees, that overlaps the range, and whose kind is at most `%most`.
func.func private @next_mirror(%first: !p, %low: i64, %high: i64, %most: i64) -> !p {
  %pinned = arith.constant 2 : i64
  %null = llvm.mlir.zero : !p
  %self = llvm.call @pthread_self() : () -> i64
  %is_empty = arith.cmpi uge, %low, %high : i64
  cf.cond_br %is_empty, ^done(%null : !p), ^visit(%first : !p)
^visit(%mirror: !p):
  %is_end = llvm.icmp "eq" %mirror, %null : !p
  cf.cond_br %is_end, ^done(%null : !p), ^test
^test:
  %fields = llvm.load %mirror : !p -> !mirror
  %next = llvm.extractvalue %fields[0] : !mirror
  %own_low = llvm.extractvalue %fields[1] : !mirror
  %own_high = llvm.extractvalue %fields[2] : !mirror
  %thread = llvm.extractvalue %fields[5] : !mirror
  %kind = llvm.extractvalue %fields[7] : !mirror
  %starts_before = arith.cmpi ult, %own_low, %high : i64
  %ends_after = arith.cmpi ugt, %own_high, %low : i64
  %overlaps = arith.andi %starts_before, %ends_after : i1
  %is_own = arith.cmpi eq, %thread, %self : i64
  %is_pinned = arith.cmpi eq, %kind, %pinned : i64
  %is_seen = arith.ori %is_own, %is_pinned : i1
  %is_wanted = arith.cmpi ule, %kind, %most : i64
  %is_eligible = arith.andi %is_seen, %is_wanted : i1
  %is_found = arith.andi %overlaps, %is_eligible : i1
  cf.cond_br %is_found, ^done(%mirror : !p), ^visit(%next : !p)
^done(%found: !p):
  return %found : !p
}

func.func nested @find_mirror(%low: i64, %high: i64, %most: i64) -> !p {
  %head = llvm.mlir.addressof @mirrors : !p
  %first = llvm.load %head : !p -> !p
  %found = call @next_mirror(%first, %low, %high, %most) : (!p, i64, i64, i64) -> !p
  return %found : !p
}

func.func private @add_mirror(%low: i64, %high: i64, %newer: i64, %kind: i64) {
  %bytes = arith.constant 64 : i64
  %head = llvm.mlir.addressof @mirrors : !p
  %first = llvm.load %head : !p -> !p
  %self = llvm.call @pthread_self() : () -> i64
  %empty = llvm.mlir.zero : !mirror
  %linked = llvm.insertvalue %first, %empty[0] : !mirror
  %started = llvm.insertvalue %low, %linked[1] : !mirror
  %ended = llvm.insertvalue %high, %started[2] : !mirror
  %owned = llvm.insertvalue %self, %ended[5] : !mirror
  %dated = llvm.insertvalue %newer, %owned[6] : !mirror
  %fields = llvm.insertvalue %kind, %dated[7] : !mirror
  %mirror = call @allocate_on_host(%bytes) : (i64) -> !p
  llvm.store %fields, %mirror : !mirror, !p
  llvm.store %mirror, %head : !p, !p
  return
}

func.func private @remove_mirror(%mirror: !p) {
  %none = arith.constant 0 : i64
  %head = llvm.mlir.addressof @mirrors : !p
  cf.br ^visit(%head : !p)
^visit(%link: !p):
  %target = llvm.load %link : !p -> !p
  %is_found = llvm.icmp "eq" %target, %mirror : !p
  cf.cond_br %is_found, ^unlink, ^visit(%target : !p)
^unlink:
  %fields = llvm.load %mirror : !p -> !mirror
  %next = llvm.extractvalue %fields[0] : !mirror
  %buffer = llvm.extractvalue %fields[3] : !mirror
  %snapshot = llvm.extractvalue %fields[4] : !mirror
  llvm.store %next, %link : !p, !p
  %has_buffer = arith.cmpi ne, %buffer, %none : i64
  scf.if %has_buffer {
    %start, %bytes = func.call @buffer_span(%mirror) : (!p) -> (i64, i64)
    func.call @destroy_on_device(%buffer, %bytes) : (i64, i64) -> ()
  }
  llvm.call @free(%snapshot) : (!p) -> ()
  llvm.call @free(%mirror) : (!p) -> ()
  return
}

// Stores the bytes of `%new` that differ from `%old`. The others may be constants, or belong to another thread.
func.func private @store_changes(%host: !p, %old: !p, %new: !p, %bytes: i64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %same = arith.constant 0 : i32
  %chunk = arith.constant 1024 : i64
  scf.for %start = %zero to %bytes step %chunk : i64 {
    %left = arith.subi %bytes, %start : i64
    %length = arith.minui %left, %chunk : i64
    %old_chunk = llvm.getelementptr %old[%start] : (!p, i64) -> !p, i8
    %new_chunk = llvm.getelementptr %new[%start] : (!p, i64) -> !p, i8
    %host_chunk = llvm.getelementptr %host[%start] : (!p, i64) -> !p, i8
    %order = llvm.call @memcmp(%old_chunk, %new_chunk, %length) : (!p, !p, i64) -> i32
    %differs = arith.cmpi ne, %order, %same : i32
    %end = arith.select %differs, %length, %zero : i64
    scf.for %i = %zero to %end step %one : i64 {
      %old_at = llvm.getelementptr %old_chunk[%i] : (!p, i64) -> !p, i8
      %new_at = llvm.getelementptr %new_chunk[%i] : (!p, i64) -> !p, i8
      %host_at = llvm.getelementptr %host_chunk[%i] : (!p, i64) -> !p, i8
      %before = llvm.load %old_at : !p -> i8
      %after = llvm.load %new_at : !p -> i8
      // A branch here could not be predicted.
      %has_changed = arith.cmpi ne, %before, %after : i8
      %target = llvm.select %has_changed, %host_at, %old_at : i1, !p
      llvm.store %after, %target : i8, !p
    }
  }
  return
}

func.func private @update_host(%mirror: !p) {
  %agree = arith.constant 0 : i64
  %device = arith.constant 2 : i64
  %download = arith.constant false
  %fields = llvm.load %mirror : !p -> !mirror
  %newer = llvm.extractvalue %fields[6] : !mirror
  %is_stale = arith.cmpi eq, %newer, %device : i64
  scf.if %is_stale {
    %low = llvm.extractvalue %fields[1] : !mirror
    %high = llvm.extractvalue %fields[2] : !mirror
    %snapshot = llvm.extractvalue %fields[4] : !mirror
    %bytes = arith.subi %high, %low : i64
    %host = llvm.inttoptr %low : i64 to !p
    %buffer, %offset = func.call @locate(%mirror, %low) : (!p, i64) -> (i64, i64)
    %is_alone = func.call @is_null(%snapshot) : (!p) -> i1
    scf.if %is_alone {
      func.call @transfer(%download, %buffer, %offset, %host, %bytes) : (i1, i64, i64, !p, i64) -> ()
    } else {
      %copy = func.call @allocate_on_host(%bytes) : (i64) -> !p
      func.call @transfer(%download, %buffer, %offset, %copy, %bytes) : (i1, i64, i64, !p, i64) -> ()
      func.call @store_changes(%host, %snapshot, %copy, %bytes) : (!p, !p, !p, i64) -> ()
      func.call @set_snapshot(%mirror, %copy) : (!p, !p) -> ()
    }
    func.call @set_newer(%mirror, %agree) : (!p, i64) -> ()
  }
  return
}

func.func nested @update_device(%mirror: !p) {
  %agree = arith.constant 0 : i64
  %shared = arith.constant 0 : i64
  %on_host = arith.constant 1 : i64
  %upload = arith.constant true
  %fields = llvm.load %mirror : !p -> !mirror
  %newer = llvm.extractvalue %fields[6] : !mirror
  %is_stale = arith.cmpi eq, %newer, %on_host : i64
  scf.if %is_stale {
    %low = llvm.extractvalue %fields[1] : !mirror
    %high = llvm.extractvalue %fields[2] : !mirror
    %bytes = arith.subi %high, %low : i64
    %host = llvm.inttoptr %low : i64 to !p
    %is_shared = func.call @has_kind(%mirror, %shared) : (!p, i64) -> i1
    %source = scf.if %is_shared -> !p {
      %copy = func.call @allocate_on_host(%bytes) : (i64) -> !p
      "llvm.intr.memcpy"(%copy, %host, %bytes) <{isVolatile = false}> : (!p, !p, i64) -> ()
      func.call @set_snapshot(%mirror, %copy) : (!p, !p) -> ()
      scf.yield %copy : !p
    } else {
      scf.yield %host : !p
    }
    %buffer, %offset = func.call @locate(%mirror, %low) : (!p, i64) -> (i64, i64)
    func.call @transfer(%upload, %buffer, %offset, %source, %bytes) : (i1, i64, i64, !p, i64) -> ()
    func.call @set_newer(%mirror, %agree) : (!p, i64) -> ()
  }
  return
}

// A kernel is about to write each byte of the range. If that is the whole mirror, its old contents do not matter.
func.func nested @overwrite_mirror(%mirror: !p, %low: i64, %high: i64) {
  %null = llvm.mlir.zero : !p
  %device = arith.constant 2 : i64
  %fields = llvm.load %mirror : !p -> !mirror
  %own_low = llvm.extractvalue %fields[1] : !mirror
  %own_high = llvm.extractvalue %fields[2] : !mirror
  %starts_alike = arith.cmpi eq, %low, %own_low : i64
  %ends_alike = arith.cmpi eq, %high, %own_high : i64
  %is_whole = arith.andi %starts_alike, %ends_alike : i1
  scf.if %is_whole {
    func.call @set_snapshot(%mirror, %null) : (!p, !p) -> ()
    func.call @set_newer(%mirror, %device) : (!p, i64) -> ()
  }
  return
}

// Brings the host's copy of the range up to date, before the host reads or writes it.
func.func nested @touch_range(%low: i64, %high: i64, %writes: i1) {
  %on_host = arith.constant 1 : i64
  %any = arith.constant 2 : i64
  %first = call @find_mirror(%low, %high, %any) : (i64, i64, i64) -> !p
  cf.br ^visit(%first : !p)
^visit(%mirror: !p):
  %is_end = call @is_null(%mirror) : (!p) -> i1
  cf.cond_br %is_end, ^done, ^update
^update:
  call @update_host(%mirror) : (!p) -> ()
  scf.if %writes {
    func.call @set_newer(%mirror, %on_host) : (!p, i64) -> ()
  }
  %rest = llvm.load %mirror : !p -> !p
  %next = call @next_mirror(%rest, %low, %high, %any) : (!p, i64, i64, i64) -> !p
  cf.br ^visit(%next : !p)
^done:
  return
}

// Copies back and removes the mirrors in the range whose kind is at most `%most`. Returns the range with all of those.
func.func nested @release_range(%low: i64, %high: i64, %most: i64) -> (i64, i64) {
  cf.br ^visit(%low, %high : i64, i64)
^visit(%lowest: i64, %highest: i64):
  %mirror = call @find_mirror(%low, %high, %most) : (i64, i64, i64) -> !p
  %is_end = call @is_null(%mirror) : (!p) -> i1
  cf.cond_br %is_end, ^done, ^release
^release:
  %fields = llvm.load %mirror : !p -> !mirror
  %own_low = llvm.extractvalue %fields[1] : !mirror
  %own_high = llvm.extractvalue %fields[2] : !mirror
  %lower = arith.minui %lowest, %own_low : i64
  %higher = arith.maxui %highest, %own_high : i64
  call @update_host(%mirror) : (!p) -> ()
  call @remove_mirror(%mirror) : (!p) -> ()
  cf.br ^visit(%lower, %higher : i64, i64)
^done:
  return %lowest, %highest : i64, i64
}

func.func nested @release_all(%most: i64) {
  %lowest = arith.constant 0 : i64
  %highest = arith.constant -1 : i64
  %range:2 = call @release_range(%lowest, %highest, %most) : (i64, i64, i64) -> (i64, i64)
  return
}

// Has one mirror hold the whole range.
func.func nested @cover_range(%low: i64, %high: i64) {
  %shared = arith.constant 0 : i64
  %on_host = arith.constant 1 : i64
  %private = arith.constant 1 : i64
  %any = arith.constant 2 : i64
  %is_empty = arith.cmpi uge, %low, %high : i64
  cf.cond_br %is_empty, ^done, ^find
^find:
  %mirror = call @find_mirror(%low, %high, %any) : (i64, i64, i64) -> !p
  %is_new = call @is_null(%mirror) : (!p) -> i1
  cf.cond_br %is_new, ^merge, ^compare
^compare:
  %fields = llvm.load %mirror : !p -> !mirror
  %own_low = llvm.extractvalue %fields[1] : !mirror
  %own_high = llvm.extractvalue %fields[2] : !mirror
  %has_start = arith.cmpi ule, %own_low, %low : i64
  %has_end = arith.cmpi uge, %own_high, %high : i64
  %has_all = arith.andi %has_start, %has_end : i1
  cf.cond_br %has_all, ^done, ^merge
^merge:
  %lowest, %highest = call @release_range(%low, %high, %private) : (i64, i64, i64) -> (i64, i64)
  %left = call @find_mirror(%low, %high, %any) : (i64, i64, i64) -> !p
  %is_clear = call @is_null(%left) : (!p) -> i1
  %message = llvm.mlir.undef {library.text = "a view reaches outside the memory that 'gpu.alloc' gave"} : !p
  call @require_of_device(%is_clear, %message) : (i1, !p) -> ()
  call @add_mirror(%lowest, %highest, %on_host, %shared) : (i64, i64, i64, i64) -> ()
  cf.br ^done
^done:
  return
}

// The range is new memory, so both sides agree on it.
func.func nested @announce_range(%low: i64, %high: i64, %kind: i64) {
  %agree = arith.constant 0 : i64
  %private = arith.constant 1 : i64
  %has_bytes = arith.cmpi ult, %low, %high : i64
  scf.if %has_bytes {
    %range:2 = func.call @release_range(%low, %high, %private) : (i64, i64, i64) -> (i64, i64)
    func.call @add_mirror(%low, %high, %agree, %kind) : (i64, i64, i64, i64) -> ()
  }
  return
}

// The allocation that holds the range is about to be freed.
func.func nested @forget_range(%low: i64, %high: i64) {
  %shared = arith.constant 0 : i64
  %any = arith.constant 2 : i64
  %mirror = call @find_mirror(%low, %high, %any) : (i64, i64, i64) -> !p
  %is_unknown = call @is_null(%mirror) : (!p) -> i1
  cf.cond_br %is_unknown, ^unsure, ^remove
^remove:
  %is_shared = call @has_kind(%mirror, %shared) : (!p, i64) -> i1
  cf.cond_br %is_shared, ^unsure, ^known
^known:
  call @remove_mirror(%mirror) : (!p) -> ()
  return
^unsure:
  // Only an announced mirror tells where its allocation ends, so any shared one may lie in this one.
  call @release_all(%shared) : (i64) -> ()
  return
}

// The pinned mirror that holds the range, with its contents on the device, or null.
func.func private @pinned_mirror(%low: i64, %high: i64) -> !p {
  %null = llvm.mlir.zero : !p
  %private = arith.constant 1 : i64
  %any = arith.constant 2 : i64
  %range:2 = call @release_range(%low, %high, %private) : (i64, i64, i64) -> (i64, i64)
  %mirror = call @find_mirror(%low, %high, %any) : (i64, i64, i64) -> !p
  %is_pinned = llvm.icmp "ne" %mirror, %null : !p
  scf.if %is_pinned {
    func.call @cover_range(%low, %high) : (i64, i64) -> ()
    func.call @update_device(%mirror) : (!p) -> ()
  }
  return %mirror : !p
}

// `gpu.memcpy` between two dense memrefs, of which each may be on either side.
func.func nested @copy_range(%to: i64, %to_end: i64, %from: i64, %from_end: i64) {
  %device = arith.constant 2 : i64
  %upload = arith.constant true
  %download = arith.constant false
  %message = llvm.mlir.undef {library.text = "'gpu.memcpy' has memrefs of different sizes"} : !p
  %bytes = arith.subi %to_end, %to : i64
  %source_bytes = arith.subi %from_end, %from : i64
  %agree = arith.cmpi eq, %bytes, %source_bytes : i64
  call @require_of_device(%agree, %message) : (i1, !p) -> ()
  %target = call @pinned_mirror(%to, %to_end) : (i64, i64) -> !p
  %source = call @pinned_mirror(%from, %from_end) : (i64, i64) -> !p
  %is_to_host = call @is_null(%target) : (!p) -> i1
  %is_from_host = call @is_null(%source) : (!p) -> i1
  %to_pointer = llvm.inttoptr %to : i64 to !p
  %from_pointer = llvm.inttoptr %from : i64 to !p
  scf.if %is_to_host {
    scf.if %is_from_host {
      "llvm.intr.memcpy"(%to_pointer, %from_pointer, %bytes) <{isVolatile = false}> : (!p, !p, i64) -> ()
    } else {
      %buffer, %offset = func.call @locate(%source, %from) : (!p, i64) -> (i64, i64)
      func.call @transfer(%download, %buffer, %offset, %to_pointer, %bytes) : (i1, i64, i64, !p, i64) -> ()
    }
  } else {
    %buffer, %offset = func.call @locate(%target, %to) : (!p, i64) -> (i64, i64)
    scf.if %is_from_host {
      func.call @transfer(%upload, %buffer, %offset, %from_pointer, %bytes) : (i1, i64, i64, !p, i64) -> ()
    } else {
      %other, %other_offset = func.call @locate(%source, %from) : (!p, i64) -> (i64, i64)
      func.call @copy_on_device(%buffer, %offset, %other, %other_offset, %bytes) : (i64, i64, i64, i64, i64) -> ()
    }
    func.call @set_newer(%target, %device) : (!p, i64) -> ()
  }
  return
}
