// Solves A x = 1 by conjugate gradients, where A is the 48 by 48 second-difference matrix. Each rank
// has a block of rows, so their number must divide 48. The exact solution is x[i] = (i + 1) (48 - i) / 2.
//
//   terrace run -n 4 examples/conjugate_gradient.mlir

!block = memref<?x48xf64>
!part = memref<?xf64>
#each = affine_map<(i) -> (i)>

// The dot product of two vectors that are spread over the ranks.
func.func @dot(%x: !part, %y: !part) -> f64 {
  %world = mpi.comm_world : !mpi.comm
  %zero = arith.constant 0.0 : f64
  %sum = memref.alloca() : memref<f64>
  linalg.fill ins(%zero : f64) outs(%sum : memref<f64>)
  linalg.dot ins(%x, %y : !part, !part) outs(%sum : memref<f64>)
  mpi.allreduce(%sum, %sum, MPI_SUM, %world) : memref<f64>, memref<f64>
  %total = memref.load %sum[] : memref<f64>
  return %total : f64
}

// y = a x + b y
func.func @combine(%a: f64, %x: !part, %b: f64, %y: !part) {
  linalg.generic {indexing_maps = [#each, #each], iterator_types = ["parallel"]} ins(%x : !part) outs(%y : !part) {
  ^bb0(%from_x: f64, %from_y: f64):
    %first = arith.mulf %a, %from_x : f64
    %second = arith.mulf %b, %from_y : f64
    %sum = arith.addf %first, %second : f64
    linalg.yield %sum : f64
  }
  return
}

func.func @rows_of_matrix(%first: index, %count: index) -> !block {
  %block = memref.alloc(%count) : !block
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%block : !block) {
  ^bb0(%unset: f64):
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0.0 : f64
    %two = arith.constant 2.0 : f64
    %minus_one = arith.constant -1.0 : f64
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %distance = affine.max affine_map<(i, j, first) -> (first + i - j, j - first - i)>(%i, %j, %first)
    %is_diagonal = arith.cmpi eq, %distance, %c0 : index
    %is_beside = arith.cmpi eq, %distance, %c1 : index
    %elsewhere = arith.select %is_beside, %minus_one, %zero : f64
    %element = arith.select %is_diagonal, %two, %elsewhere : f64
    linalg.yield %element : f64
  }
  return %block : !block
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %order = arith.constant 48 : index
  %zero = arith.constant 0.0 : f64
  %one = arith.constant 1.0 : f64
  %tolerance = arith.constant 1.0e-16 : f64
  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank32 = mpi.comm_rank(%world) : i32
  %size32 = mpi.comm_size(%world) : i32
  %rank = arith.index_cast %rank32 : i32 to index
  %size = arith.index_cast %size32 : i32 to index
  %rows = arith.divui %order, %size : index
  %first = arith.muli %rank, %rows : index

  %matrix = call @rows_of_matrix(%first, %rows) : (index, index) -> !block
  %whole = memref.alloca() : memref<48xf64>
  %x = memref.alloca(%rows) : !part
  %residual = memref.alloca(%rows) : !part
  %direction = memref.alloca(%rows) : !part
  %image = memref.alloca(%rows) : !part
  linalg.fill ins(%zero : f64) outs(%x : !part)
  linalg.fill ins(%one : f64) outs(%residual : !part)
  linalg.copy ins(%residual : !part) outs(%direction : !part)

  %initial = call @dot(%residual, %residual) : (!part, !part) -> f64
  %end:2 = scf.while (%count = %c0, %error = %initial) : (index, f64) -> (index, f64) {
    %is_large = arith.cmpf ogt, %error, %tolerance : f64
    scf.condition(%is_large) %count, %error : index, f64
  } do {
  ^bb0(%count: index, %error: f64):
    mpi.allgather(%direction, %whole, %world) : !part, memref<48xf64>
    linalg.fill ins(%zero : f64) outs(%image : !part)
    linalg.matvec ins(%matrix, %whole : !block, memref<48xf64>) outs(%image : !part)
    %curvature = func.call @dot(%direction, %image) : (!part, !part) -> f64
    %length = arith.divf %error, %curvature : f64
    %back = arith.negf %length : f64
    func.call @combine(%length, %direction, %one, %x) : (f64, !part, f64, !part) -> ()
    func.call @combine(%back, %image, %one, %residual) : (f64, !part, f64, !part) -> ()
    %remaining = func.call @dot(%residual, %residual) : (!part, !part) -> f64
    %kept = arith.divf %remaining, %error : f64
    func.call @combine(%one, %residual, %kept, %direction) : (f64, !part, f64, !part) -> ()
    %next = arith.addi %count, %c1 : index
    scf.yield %next, %remaining : index, f64
  }

  mpi.allgather(%x, %whole, %world) : !part, memref<48xf64>
  %is_root = arith.cmpi eq, %rank, %c0 : index
  scf.if %is_root {
    %start = vector.load %whole[%c0] : memref<48xf64>, vector<4xf64>
    vector.print str "iterations: "
    vector.print %end#0 : index
    vector.print str "x starts with "
    vector.print %start : vector<4xf64>
  }
  memref.dealloc %matrix : !block
  mpi.finalize
  return
}
