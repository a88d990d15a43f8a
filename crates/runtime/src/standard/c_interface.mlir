// The `printMemref` family, for callers that pass a descriptor by its address.

llvm.func @printf(!llvm.ptr, ...) -> i32

func.func private @printNewline() attributes {library.from = "scalars"}
func.func private @printString(!llvm.ptr) attributes {library.from = "scalars"}
func.func private @print_memref(!llvm.ptr, i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> ()) attributes {library.from = "memrefs"}
func.func private @print_unranked.$T(i64, !llvm.ptr) attributes {library.from = "memrefs"}
func.func private @put_layout(i1, i64, !llvm.ptr) attributes {library.from = "memrefs"}
func.func private @show.$T(i1, !llvm.ptr) attributes {library.from = "elements"}
func.func private @unranked_parts(!llvm.ptr) -> (i64, !llvm.ptr) attributes {library.from = "descriptors"}

// The gaps between the rows are uneven in upstream's output too.
func.func private @show_4x4(%is_error: i1, %at: !llvm.ptr) {
  %format = llvm.mlir.undef {library.text = "((%g, %g, %g, %g),   (%g, %g, %g, %g),   (%g, %g, %g, %g),  (%g, %g, %g, %g))"} : !llvm.ptr
  %all = llvm.load %at {alignment = 4} : !llvm.ptr -> vector<16xf32>
  %wide = arith.extf %all : vector<16xf32> to vector<16xf64>
  %x:16 = vector.to_elements %wide : vector<16xf64>
  llvm.call @printf(%format, %x#0, %x#1, %x#2, %x#3, %x#4, %x#5, %x#6, %x#7, %x#8, %x#9, %x#10, %x#11, %x#12, %x#13, %x#14, %x#15)
    vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64, f64) -> i32
  return
}

func.func @_mlir_ciface_printMemref$T(%memref: !llvm.ptr) {
  %rank, %descriptor = call @unranked_parts(%memref) : (!llvm.ptr) -> (i64, !llvm.ptr)
  call @print_unranked.$T(%rank, %descriptor) : (i64, !llvm.ptr) -> ()
  return
}

func.func @_mlir_ciface_printMemref$Rd$T(%descriptor: !llvm.ptr) {
  %title = llvm.mlir.undef {library.text = "Memref "} : !llvm.ptr
  %rank = arith.constant {library.rank} 0 : i64
  %bytes = arith.constant {library.element_size} 0 : i64
  %show = func.constant @show.$T : (i1, !llvm.ptr) -> ()
  call @print_memref(%title, %rank, %descriptor, %bytes, %show) : (!llvm.ptr, i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> ()) -> ()
  return
}

func.func @_mlir_ciface_printMemrefVector4x4xf32(%descriptor: !llvm.ptr) {
  %title = llvm.mlir.undef {library.text = "Memref "} : !llvm.ptr
  %rank = arith.constant 2 : i64
  %bytes = arith.constant 64 : i64
  %show = func.constant @show_4x4 : (i1, !llvm.ptr) -> ()
  call @print_memref(%title, %rank, %descriptor, %bytes, %show) : (!llvm.ptr, i64, !llvm.ptr, i64, (i1, !llvm.ptr) -> ()) -> ()
  return
}

func.func @_mlir_ciface_printMemrefShape$T(%memref: !llvm.ptr) {
  %false = arith.constant false
  %title = llvm.mlir.undef {library.text = "Unranked Memref "} : !llvm.ptr
  %rank, %descriptor = call @unranked_parts(%memref) : (!llvm.ptr) -> (i64, !llvm.ptr)
  call @printString(%title) : (!llvm.ptr) -> ()
  call @put_layout(%false, %rank, %descriptor) : (i1, i64, !llvm.ptr) -> ()
  call @printNewline() : () -> ()
  return
}
