// RUN: terrace upgrade %s --split-input-file --verify-diagnostics

func @slice(%m: memref<?x?xf32>, %r: !linalg.range) {
  // expected-error@+1 {{needs 2 ranges or indices, but has 1 (read as edition 10)}}
  %0 = linalg.slice %m[%r] : memref<?x?xf32>, !linalg.range, memref<?xf32>
  return
}

// -----

func @transpose(%m: memref<?x?xf32>) {
  // expected-error@+1 {{needs a permutation of 2 dimensions}}
  %0 = linalg.transpose %m (i, j) -> (i, i) : memref<?x?xf32>
  return
}

// -----

func @dot(%m: memref<?xf32>) {
  // expected-error@+1 {{needs operand #2 to be a strided memref of rank 0}}
  linalg.dot(%m, %m, %m) : memref<?xf32>, memref<?xf32>, memref<?xf32>
  return
}

// -----

func @generic(%m: memref<?xf32>) {
  // expected-error@+1 {{needs '@generic' to be a function of type '(f32) -> f32'}}
  linalg.generic {args_in = 0, args_out = 1, iterator_types = ["parallel"], indexing_maps = [(i) -> (i)], fun = @generic} %m : memref<?xf32>
  return
}

// -----

func @view(%bytes: memref<?xi8>) {
  // expected-error@+1 {{needs 1 operands for its offset and sizes, but has 0}}
  %0 = view %bytes[][] : memref<?xi8> to memref<?xf32>
  return
}

// -----

func @reshape(%m: memref<?xf32>) {
  // expected-error@+1 {{no equivalent in edition 22: it splits a dimension into several of unknown size}}
  %0 = linalg.reshape %m [affine_map<(i, j) -> (i, j)>] : memref<?xf32> into memref<?x?xf32>
  return
}

// -----

llvm.func @field(%p: !llvm<"{ i8, float }*">, %i: !llvm.i32) {
  // expected-error@+1 {{no equivalent in edition 22}}
  %0 = llvm.getelementptr %p[%i, %i] : (!llvm<"{ i8, float }*">, !llvm.i32, !llvm.i32) -> !llvm<"i8*">
  llvm.return
}

// -----

// expected-error@+1 {{this spelling is from release 17 or before: write '!llvm.ptr'}}
func.func private @typed_pointer(!llvm.ptr<f32>)

// -----

func.func @splat(%x: f32) {
  // expected-error@+1 {{this spelling is from release 21 or before: write 'vector.broadcast'}}
  %0 = vector.splat %x : vector<4xf32>
  return
}

// -----

func.func @extract(%v: vector<4xf32>) {
  // expected-error@+1 {{release 17 or before: write its types as}}
  %0 = vector.extract %v[0] : vector<4xf32> return
}

// -----

func @between(%m: memref<?xf32>) {
  %c0 = constant 0 : index
  // expected-error@+1 {{text of releases 11 to 13 fits no edition}}
  %0 = memref.dim %m, %c0 : memref<?xf32>
  return
}
