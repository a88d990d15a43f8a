// Rounding to bf16. LLVM's code calls these, and libgcc has them only from version 13.

func.func @__truncsfbf2(%value: f32) -> bf16 {
  %one = arith.constant 1 : i32
  %sixteen = arith.constant 16 : i32
  %under_half = arith.constant 0x7FFF : i32
  %quiet_bit = arith.constant 0x400000 : i32
  %bits = arith.bitcast %value : f32 to i32
  %kept = arith.shrui %bits, %sixteen : i32
  %odd = arith.andi %kept, %one : i32
  %bias = arith.addi %under_half, %odd : i32
  %rounded = arith.addi %bits, %bias : i32
  %quiet = arith.ori %bits, %quiet_bit : i32
  %is_nan = arith.cmpf uno, %value, %value : f32
  %chosen = arith.select %is_nan, %quiet, %rounded : i32
  %upper = arith.shrui %chosen, %sixteen : i32
  %half = arith.trunci %upper : i32 to i16
  %result = arith.bitcast %half : i16 to bf16
  return %result : bf16
}

// Goes through an f32 that is rounded to odd, so that rounding twice does no harm.
func.func @__truncdfbf2(%value: f64) -> bf16 {
  %near = arith.truncf %value : f64 to f32
  %back = arith.extf %near : f32 to f64
  %wanted_size = math.absf %value : f64
  %near_size = math.absf %back : f64
  %is_over = arith.cmpf ogt, %near_size, %wanted_size : f64
  %is_inexact = arith.cmpf one, %back, %value : f64
  %excess = arith.extui %is_over : i1 to i32
  %sticky = arith.extui %is_inexact : i1 to i32
  %bits = arith.bitcast %near : f32 to i32
  %truncated = arith.subi %bits, %excess : i32
  %odd = arith.ori %truncated, %sticky : i32
  %single = arith.bitcast %odd : i32 to f32
  %result = call @__truncsfbf2(%single) : (f32) -> bf16
  return %result : bf16
}
