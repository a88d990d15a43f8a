// RUN: terrace opt --split-input-file --verify-diagnostics %s

func.func @twice(%c: i1) {
  // expected-error@+1 {{has the clause 'if' twice}}
  omp.parallel if(%c) if(%c) {
    omp.terminator
  }
  return
}

// -----

func.func @bare_nest(%n: i32) {
  // expected-error@+1 {{must be directly in a loop wrapper}}
  omp.loop_nest (%i) : i32 = (%n) to (%n) step (%n) {
    omp.yield
  }
  return
}

// -----

func.func @no_recipe(%x: !llvm.ptr) {
  // expected-error@+1 {{@sum must name an 'omp.declare_reduction'}}
  omp.parallel reduction(@sum %x -> %own : !llvm.ptr) {
    omp.terminator
  }
  return
}

// -----

func.func @stray_cancel() {
  omp.task {
    // expected-error@+1 {{must be closely nested in a construct of the kind 'parallel'}}
    omp.cancel cancellation_construct_type(parallel)
    omp.terminator
  }
  return
}

// -----

func.func @releasing_read(%x: !llvm.ptr, %v: !llvm.ptr) {
  // expected-error@+1 {{cannot have the memory order 'release'}}
  omp.atomic.read %v = %x memory_order(release) : !llvm.ptr, !llvm.ptr, i32
  return
}

// -----

// expected-error@+1 {{needs a 'copy' region for 'firstprivate'}}
omp.private {type = firstprivate} @recipe : i32
