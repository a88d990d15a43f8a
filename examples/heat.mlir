// The heat equation on a 256 by 256 plate whose top edge is held at 100 degrees and the others at 0.
// Each rank has a band of columns, so the halos that it exchanges are strided. Rank 0 prints the mean
// temperature. The argument is the number of steps.
//
//   terrace run -n 4 -O2 examples/heat.mlir -- 500

!plate = memref<258x?xf64>
!column = memref<256xf64, strided<[?], offset: ?>>

llvm.func @atoi(!llvm.ptr) -> i32

// Sends one column to a neighbour, and fills another from the neighbour on the other side.
func.func @shift(%plate: !plate, %sent: index, %to: i32, %filled: index, %from: i32) {
  %world = mpi.comm_world : !mpi.comm
  %tag = arith.constant 0 : i32
  %out = memref.subview %plate[1, %sent] [256, 1] [1, 1] : !plate to !column
  %in = memref.subview %plate[1, %filled] [256, 1] [1, 1] : !plate to !column
  mpi.sendrecv(%out, %tag, %to, %in, %tag, %from, %world) : !column, i32, i32, !column, i32, i32
  return
}

func.func @step(%from: !plate, %to: !plate, %width: index) {
  // With this promise, LLVM keeps the neighbours of one cell in registers for the next.
  %old, %new = memref.distinct_objects %from, %to : !plate, !plate
  %four = arith.constant 4.0 : f64
  %rate = arith.constant 0.2 : f64
  affine.for %i = 1 to 257 {
    affine.for %j = 0 to %width {
      %here = affine.load %old[%i, %j + 1] : !plate
      %above = affine.load %old[%i - 1, %j + 1] : !plate
      %below = affine.load %old[%i + 1, %j + 1] : !plate
      %left = affine.load %old[%i, %j] : !plate
      %right = affine.load %old[%i, %j + 2] : !plate
      %vertical = arith.addf %above, %below : f64
      %horizontal = arith.addf %left, %right : f64
      %around = arith.addf %vertical, %horizontal : f64
      // As C allows, a product may be fused with the sum that uses it.
      %own = arith.mulf %four, %here fastmath<contract> : f64
      %flow = arith.subf %around, %own fastmath<contract> : f64
      %change = arith.mulf %rate, %flow fastmath<contract> : f64
      %next = arith.addf %here, %change fastmath<contract> : f64
      affine.store %next, %new[%i, %j + 1] : !plate
    }
  }
  return
}

func.func @cold_plate(%columns: index) -> !plate {
  %cold = arith.constant 0.0 : f64
  %hot = arith.constant 100.0 : f64
  %plate = memref.alloc(%columns) : !plate
  %top = memref.subview %plate[0, 0] [1, %columns] [1, 1] : !plate to memref<?xf64, strided<[1]>>
  linalg.fill ins(%cold : f64) outs(%plate : !plate)
  linalg.fill ins(%hot : f64) outs(%top : memref<?xf64, strided<[1]>>)
  return %plate : !plate
}

func.func @report(%plate: !plate, %width: index, %is_root: i1) {
  %world = mpi.comm_world : !mpi.comm
  %root = arith.constant 0 : i32
  %zero = arith.constant 0.0 : f64
  %cells = arith.constant 65536.0 : f64
  %band = memref.subview %plate[1, 1] [256, %width] [1, 1] : !plate to memref<256x?xf64, strided<[?, 1], offset: ?>>
  %sum = memref.alloca() : memref<f64>
  memref.store %zero, %sum[] : memref<f64>
  linalg.reduce { arith.addf } ins(%band : memref<256x?xf64, strided<[?, 1], offset: ?>>) outs(%sum : memref<f64>) dimensions = [0, 1]
  mpi.reduce(%sum, %sum, MPI_SUM, %root, %world) : memref<f64>, memref<f64>, i32
  scf.if %is_root {
    %total = memref.load %sum[] : memref<f64>
    %mean = arith.divf %total, %cells : f64
    vector.print str "mean temperature "
    vector.print %mean : f64
  }
  return
}

func.func @main(%argc: i32, %argv: !llvm.ptr) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %side = arith.constant 256 : i32
  %has_argument = arith.cmpi sgt, %argc, %one : i32
  %steps = scf.if %has_argument -> i32 {
    %second = llvm.getelementptr %argv[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
    %text = llvm.load %second : !llvm.ptr -> !llvm.ptr
    %number = llvm.call @atoi(%text) : (!llvm.ptr) -> i32
    scf.yield %number : i32
  } else {
    %default = arith.constant 500 : i32
    scf.yield %default : i32
  }

  mpi.init
  %world = mpi.comm_world : !mpi.comm
  %rank = mpi.comm_rank(%world) : i32
  %size = mpi.comm_size(%world) : i32
  %nobody = mpi.proc_null : i32
  %lower = arith.subi %rank, %one : i32
  %higher = arith.addi %rank, %one : i32
  %is_first = arith.cmpi eq, %rank, %zero : i32
  %is_last = arith.cmpi eq, %higher, %size : i32
  %left = arith.select %is_first, %nobody, %lower : i32
  %right = arith.select %is_last, %nobody, %higher : i32

  // The bands differ by at most one column.
  %rounded = arith.addi %side, %rank : i32
  %share = arith.divui %rounded, %size : i32
  %width = arith.index_cast %share : i32 to index
  %right_halo = arith.addi %width, %c1 : index
  %columns = arith.addi %width, %c2 : index

  %a = call @cold_plate(%columns) : (index) -> !plate
  %b = call @cold_plate(%columns) : (index) -> !plate
  %last:2 = scf.for %step = %zero to %steps step %one iter_args(%old = %a, %new = %b) -> (!plate, !plate) : i32 {
    func.call @shift(%old, %c1, %left, %right_halo, %right) : (!plate, index, i32, index, i32) -> ()
    func.call @shift(%old, %width, %right, %c0, %left) : (!plate, index, i32, index, i32) -> ()
    func.call @step(%old, %new, %width) : (!plate, !plate, index) -> ()
    scf.yield %new, %old : !plate, !plate
  }
  call @report(%last#0, %width, %is_first) : (!plate, index, i1) -> ()
  memref.dealloc %a : !plate
  memref.dealloc %b : !plate
  mpi.finalize
  return
}
