// The dot product of two vectors of any length.
//
//   terrace lower examples/dot.mlir

func.func @dot(%x: memref<?xf64>, %y: memref<?xf64>) -> f64 {
  %first = arith.constant 0 : index
  %step = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %length = memref.dim %x, %first : memref<?xf64>
  %total = scf.for %i = %first to %length step %step iter_args(%sum = %zero) -> f64 {
    %a = memref.load %x[%i] : memref<?xf64>
    %b = memref.load %y[%i] : memref<?xf64>
    %more = math.fma %a, %b, %sum : f64
    scf.yield %more : f64
  }
  return %total : f64
}
