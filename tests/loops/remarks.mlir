// RUN: terrace opt %s --optimize-loops="level=2 remarks" --verify-diagnostics --verify-each | FileCheck %s
// RUN: terrace opt %s --optimize-loops="only=interchange remarks" -o %t 2>&1 | FileCheck %s --check-prefix=ONLY
// RUN: not terrace opt %s --optimize-loops=only=skew 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: terrace lower %s -O1 --remarks -o %t 2>&1 | FileCheck %s --check-prefix=PLAIN --allow-empty

// ONLY-NOT: remark: 'affine.for' is raised
// ONLY: remark: 'affine.for' is interchanged{{$}}
// UNKNOWN: error: the option 'only' takes raise, {{.*}} but not 'skew'
// PLAIN-NOT: remark: 'affine.for'

!m = memref<?x?xf64>

// CHECK-LABEL: @product
// CHECK: scf.if
// CHECK: linalg.generic
// CHECK-SAME: terrace.in_order
// CHECK: memref.dealloc
// CHECK-NEXT: } else {
// CHECK-NEXT: affine.for
func.func @product(%n: index, %a: !m, %b: !m, %c: !m) {
  %zero = arith.constant 0.0 : f64
  // expected-remark@+1 {{is raised to a product}}
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %sum = affine.for %k = 0 to %n iter_args(%partial = %zero) -> f64 {
        %x = affine.load %a[%i, %k] : !m
        %y = affine.load %b[%k, %j] : !m
        %term = arith.mulf %x, %y : f64
        %next = arith.addf %partial, %term : f64
        affine.yield %next : f64
      }
      affine.store %sum, %c[%i, %j] : !m
    }
  }
  return
}

func.func @mirror(%n: index, %a: !m) {
  // expected-remark@+1 {{is raised to a transpose in triangular blocks}}
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
      %x = affine.load %a[%i, %j] : !m
      affine.store %x, %a[%j, %i] : !m
    }
  }
  return
}

func.func @recurrence(%n: index, %a: !m) {
  // expected-remark@+1 {{is unrolled and jammed}}
  affine.for %i = 0 to %n {
    affine.for %j = 1 to %n {
      %x = affine.load %a[%i, %j - 1] : !m
      %y = arith.mulf %x, %x : f64
      affine.store %y, %a[%i, %j] : !m
    }
  }
  return
}

func.func @elimination(%n: index, %a: !m) {
  // expected-remark-re@+1 {{is split into panels{{.*}}raised to a product}}
  affine.for %k = 0 to %n {
    affine.for %i = affine_map<(k) -> (k + 1)>(%k) to %n {
      affine.for %j = affine_map<(k) -> (k + 1)>(%k) to %n {
        %x = affine.load %a[%i, %k] : !m
        %y = affine.load %a[%k, %j] : !m
        %old = affine.load %a[%i, %j] : !m
        %term = arith.mulf %x, %y : f64
        %new = arith.subf %old, %term : f64
        affine.store %new, %a[%i, %j] : !m
      }
    }
  }
  return
}

func.func @wavefront(%n: index, %a: !m) {
  // expected-remark-re@+1 {{stays as written: the loop at line {{[0-9]+}} carries a dependence from line {{[0-9]+}} to line}}
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      %x = affine.load %a[%i - 1, %j + 1] : !m
      %y = affine.load %a[%i, %j - 1] : !m
      %sum = arith.addf %x, %y : f64
      affine.store %sum, %a[%i, %j] : !m
    }
  }
  return
}

func.func @small(%a: !m, %b: !m) {
  // expected-remark@+1 {{stays as written: it has too few iterations to gain}}
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      %x = affine.load %a[%i, %j] : !m
      affine.store %x, %b[%j, %i] : !m
    }
  }
  return
}

func.func @indirect(%n: index, %at: memref<?xindex>, %v: memref<?xf64>, %x: f64) {
  // expected-remark@+1 {{stays as written: a subscript is not linear}}
  affine.for %i = 0 to %n {
    %j = affine.load %at[%i] : memref<?xindex>
    memref.store %x, %v[%j] : memref<?xf64>
  }
  return
}

func.func @columns(%n: index, %a: !m) {
  // expected-remark@+1 {{is interchanged}}
  affine.for %j = 0 to %n {
    affine.for %i = 1 to %n {
      %x = affine.load %a[%i - 1, %j] : !m
      affine.store %x, %a[%i, %j] : !m
    }
  }
  return
}

func.func @flat(%n: index, %a: memref<?xf64>, %b: memref<?xf64>) {
  // expected-remark@+1 {{is raised to a transpose}}
  affine.for %i = 0 to %n {
    affine.for %j = 0 to %n {
      %x = affine.load %a[%i * symbol(%n) + %j] : memref<?xf64>
      affine.store %x, %b[%j * symbol(%n) + %i] : memref<?xf64>
    }
  }
  return
}
