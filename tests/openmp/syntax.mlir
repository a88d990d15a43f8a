// RUN: mlir-opt %s | FileCheck %s --match-full-lines
// RUN: mlir-opt %s --mlir-print-op-generic | mlir-opt | FileCheck %s --match-full-lines

omp.private {type = private} @p : i32
omp.declare_reduction @r : i32 init {
^bb0(%arg0: i32):
  omp.yield(%arg0 : i32)
} combiner {
^bb0(%arg0: i32, %arg1: i32):
  omp.yield(%arg0 : i32)
}
omp.critical.declare @c
// CHECK{LITERAL}: omp.critical.declare @d hint(contended, speculative)
omp.critical.declare @d hint(contended, speculative)
omp.declare_mapper @m : i32 {
^bb0(%arg0: !llvm.ptr):
  omp.declare_mapper.info
}
// CHECK{LITERAL}: func.func @f(%arg0: i32, %arg1: !llvm.ptr, %arg2: i1, %arg3: i64, %arg4: index) attributes {a = #omp<clause_requires reverse_offload|unified_address>, b = #omp<clause_map_flags to|from>, c = #omp.atomic_control<remote_memory = true>, d = #omp<data_sharing_type{type = private}>, omp.declare_target = #omp.declaretarget<device_type = (host), capture_clause = (to), automap = false>} {
func.func @f(%arg0: i32, %arg1: !llvm.ptr, %arg2: i1, %arg3: i64, %arg4: index) attributes {a = #omp<clause_requires reverse_offload|unified_address>, b = #omp<clause_map_flags to|from>, c = #omp.atomic_control<remote_memory = true>, d = #omp<data_sharing_type{type = private}>, omp.declare_target = #omp.declaretarget<device_type = (host), capture_clause = (to), automap = false>} {
  // CHECK{LITERAL}: %canonloop_s0 = omp.new_cli
  %canonloop_s0 = omp.new_cli
  // CHECK{LITERAL}: %canonloop_s0_d1 = omp.new_cli
  %canonloop_s0_d1 = omp.new_cli
  // CHECK{LITERAL}: %grid1 = omp.new_cli
  %grid1 = omp.new_cli
  // CHECK{LITERAL}: %grid2 = omp.new_cli
  %grid2 = omp.new_cli
  // CHECK{LITERAL}: %intratile1 = omp.new_cli
  %intratile1 = omp.new_cli
  // CHECK{LITERAL}: %intratile2 = omp.new_cli
  %intratile2 = omp.new_cli
  // CHECK{LITERAL}: %canonloop_s1 = omp.new_cli
  %canonloop_s1 = omp.new_cli
  // CHECK{LITERAL}: omp.canonical_loop(%canonloop_s0) %iv_s0 : i32 in range(%arg0) {
  omp.canonical_loop(%canonloop_s0) %iv_s0 : i32 in range(%arg0) {
    // CHECK{LITERAL}: omp.canonical_loop(%canonloop_s0_d1) %iv_s0_d1 : i32 in range(%arg0) {
    omp.canonical_loop(%canonloop_s0_d1) %iv_s0_d1 : i32 in range(%arg0) {
      omp.terminator
    }
    omp.terminator
  }
  // CHECK{LITERAL}: omp.canonical_loop(%canonloop_s1) %iv_s1 : i32 in range(%arg0) {
  omp.canonical_loop(%canonloop_s1) %iv_s1 : i32 in range(%arg0) {
    omp.terminator
  }
  omp.unroll_heuristic(%canonloop_s1)
  // CHECK{LITERAL}: omp.tile (%grid1, %grid2, %intratile1, %intratile2) <- (%canonloop_s0, %canonloop_s0_d1) sizes(%arg0, %arg0 : i32, i32)
  omp.tile (%grid1, %grid2, %intratile1, %intratile2) <- (%canonloop_s0, %canonloop_s0_d1) sizes(%arg0, %arg0 : i32, i32)
  // CHECK{LITERAL}: omp.wsloop allocate(%arg0 : i32 -> %arg1 : !llvm.ptr) linear(%arg1 = %arg0 : !llvm.ptr) nowait order(reproducible:concurrent) ordered(1) schedule(dynamic = %arg0 : i32, nonmonotonic, simd) private(@p %arg1 -> %arg5 : !llvm.ptr) private_barrier reduction(mod: inscan, byref @r %arg1 -> %arg6 : !llvm.ptr) {
  omp.wsloop allocate(%arg0 : i32 -> %arg1 : !llvm.ptr) linear(%arg1 = %arg0 : !llvm.ptr) nowait order(reproducible:concurrent) ordered(1) schedule(dynamic = %arg0 : i32, nonmonotonic, simd) private(@p %arg1 -> %arg5 : !llvm.ptr) private_barrier reduction(mod: inscan, byref @r %arg1 -> %arg6 : !llvm.ptr) {
    // CHECK{LITERAL}: omp.loop_nest (%arg7, %arg8) : i32 = (%arg0, %arg0) to (%arg0, %arg0) inclusive step (%arg0, %arg0) collapse(2) tiles(2, 3) {
    omp.loop_nest (%arg7, %arg8) : i32 = (%arg0, %arg0) to (%arg0, %arg0) inclusive step (%arg0, %arg0) collapse(2) tiles(2, 3) {
      // CHECK{LITERAL}: omp.ordered depend_type(dependsink) depend_vec(%arg3 : i64) {doacross_num_loops = 1 : i64}
      omp.ordered depend_type(dependsink) depend_vec(%arg3 : i64) {doacross_num_loops = 1 : i64}
      // CHECK{LITERAL}: omp.scan inclusive(%arg6 : !llvm.ptr)
      omp.scan inclusive(%arg6 : !llvm.ptr)
      omp.yield
    }
  } {linear_var_types = [i32]}
  // CHECK{LITERAL}: omp.wsloop schedule(static, none, simd) {
  omp.wsloop schedule(static, none, simd) {
    // CHECK{LITERAL}: omp.loop_nest (%arg5) : i32 = (%arg0) to (%arg0) step (%arg0) {
    omp.loop_nest (%arg5) : i32 = (%arg0) to (%arg0) step (%arg0) {
      omp.yield
    }
  }
  // CHECK{LITERAL}: omp.simd aligned(%arg1 : !llvm.ptr -> 32 : i64) safelen(4) {
  omp.simd aligned(%arg1 : !llvm.ptr -> 32 : i64) safelen(4) {
    // CHECK{LITERAL}: omp.loop_nest (%arg5) : i32 = (%arg0) to (%arg0) step (%arg0) {
    omp.loop_nest (%arg5) : i32 = (%arg0) to (%arg0) step (%arg0) {
      omp.yield
    }
  }
  // CHECK{LITERAL}: omp.taskloop grainsize(strict, %arg0: i32) {
  omp.taskloop grainsize(strict, %arg0: i32) {
    // CHECK{LITERAL}: omp.loop_nest (%arg5) : i32 = (%arg0) to (%arg0) step (%arg0) {
    omp.loop_nest (%arg5) : i32 = (%arg0) to (%arg0) step (%arg0) {
      omp.yield
    }
  }
  // CHECK{LITERAL}: omp.teams num_teams(%arg0 : i32 to %arg0 : i32) {
  omp.teams num_teams(%arg0 : i32 to %arg0 : i32) {
    omp.terminator
  }
  // CHECK{LITERAL}: omp.teams num_teams( to %arg0 : i32) {
  omp.teams num_teams( to %arg0 : i32) {
    omp.terminator
  }
  // CHECK{LITERAL}: %0 = omp.map.bounds lower_bound(%arg0 : i32) upper_bound(%arg0 : i32) extent(%arg0 : i32)
  %0 = omp.map.bounds lower_bound(%arg0 : i32) upper_bound(%arg0 : i32) extent(%arg0 : i32)
  // CHECK{LITERAL}: %1 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(always, implicit, ompx_hold, close, present, tofrom, delete, return_param, storage, private, literal, attach, attach_always, attach_none, attach_auto, ref_ptr, ref_ptee, ref_ptr_ptee, is_device_ptr) capture(ByRef) -> !llvm.ptr
  %1 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(always, implicit, ompx_hold, close, present, tofrom, delete, return_param, storage, private, literal, attach, attach_always, attach_none, attach_auto, ref_ptr, ref_ptee, ref_ptr_ptee, is_device_ptr) capture(ByRef) -> !llvm.ptr
  // CHECK{LITERAL}: %2 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(none) capture(This) -> !llvm.ptr
  %2 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(none) capture(This) -> !llvm.ptr
  // CHECK{LITERAL}: %3 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(implicit, to, storage) capture(ByCopy) var_ptr_ptr(%arg1 : !llvm.ptr) mapper(@m) members(%1, %2 : [0, 1], [2] : !llvm.ptr, !llvm.ptr) bounds(%0, %0) -> !llvm.ptr {name = "a"}
  %3 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(implicit, to, storage) capture(ByCopy) var_ptr_ptr(%arg1 : !llvm.ptr) mapper(@m) members(%1, %2 : [0, 1], [2] : !llvm.ptr, !llvm.ptr) bounds(%0, %0) -> !llvm.ptr {name = "a"}
  // CHECK{LITERAL}: %4 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(implicit) capture(This) -> !llvm.ptr
  %4 = omp.map.info var_ptr(%arg1 : !llvm.ptr, i32) map_clauses(implicit) capture(This) -> !llvm.ptr
  // CHECK{LITERAL}: omp.target ompx_bare depend(taskdependin -> %arg1 : !llvm.ptr) host_eval(%arg0 -> %arg5 : i32) map_entries(%3 -> %arg6 : !llvm.ptr) private(@p %arg1 -> %arg7 [map_idx=0], @p %arg1 -> %arg8 : !llvm.ptr, !llvm.ptr) {
  omp.target ompx_bare depend(taskdependin -> %arg1 : !llvm.ptr) host_eval(%arg0 -> %arg5 : i32) map_entries(%3 -> %arg6 : !llvm.ptr) private(@p %arg1 -> %arg7 [map_idx=0], @p %arg1 -> %arg8 : !llvm.ptr, !llvm.ptr) {
    omp.teams {
      omp.terminator
    }
    omp.terminator
  }
  %5 = omp.target_allocmem %arg0 : i32, i64, %arg4 {uniq_name = "x"}
  // CHECK{LITERAL}: %6 = omp.target_allocmem %arg0 : i32, i64(%arg0 : i32)
  %6 = omp.target_allocmem %arg0 : i32, i64(%arg0 : i32)
  // CHECK{LITERAL}: omp.atomic.update memory_order(relaxed) %arg1 : !llvm.ptr {
  omp.atomic.update memory_order(relaxed) %arg1 : !llvm.ptr {
  ^bb0(%arg5: i32):
    omp.yield(%arg5 : i32)
  }
  omp.atomic.capture {
    omp.atomic.read %arg1 = %1 : !llvm.ptr, !llvm.ptr, i32
    omp.atomic.write %1 = %arg0 : !llvm.ptr, i32
  }
  omp.parallel {
    // CHECK{LITERAL}: omp.cancel cancellation_construct_type(parallel) if(%arg2)
    omp.cancel cancellation_construct_type(parallel) if(%arg2)
    omp.terminator
  }
  // CHECK{LITERAL}: omp.allocate_dir(%arg1 : !llvm.ptr) align(4) allocator(%arg3)
  omp.allocate_dir(%arg1 : !llvm.ptr) align(4) allocator(%arg3)
  return
}
