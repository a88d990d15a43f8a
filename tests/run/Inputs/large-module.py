"""Prints a module of many functions. The argument is their attributes, and `main` prints what they compute."""

import sys

print(
    """
llvm.mlir.global internal @calls(0 : i64) : i64
llvm.mlir.global private constant @factor(6364136223846793005 : i64) : i64
memref.global "private" constant @table : memref<1024xi64> = dense<"0x%s">

llvm.func internal @mix(%%x: i64) -> i64 {
  %%at = llvm.mlir.addressof @factor : !llvm.ptr
  %%factor = llvm.load %%at : !llvm.ptr -> i64
  %%product = llvm.mul %%x, %%factor : i64
  llvm.return %%product : i64
}"""
    % (bytes(range(256)).hex() * 32)
)
KERNELS, STEPS = 12, 700
for kernel in range(KERNELS):
    print(f"""
llvm.func internal @kernel_{kernel}(%x: i64) -> i64 attributes {{{sys.argv[1]}}} {{
  %calls = llvm.mlir.addressof @calls : !llvm.ptr
  %count = llvm.load %calls : !llvm.ptr -> i64
  %one = arith.constant 1 : i64
  %more = arith.addi %count, %one : i64
  llvm.store %more, %calls : i64, !llvm.ptr
  %table = memref.get_global @table : memref<1024xi64>
  %index = arith.index_cast %more : i64 to index
  %entry = memref.load %table[%index] : memref<1024xi64>
  %v0 = llvm.call @mix(%x) : (i64) -> i64""")
    for step in range(STEPS):
        print(
            f"  %w{step} = arith.xori %v{step}, %entry : i64\n  %v{step + 1} = arith.addi %w{step}, %x : i64"
        )
    print(f"  llvm.return %v{STEPS} : i64\n}}")
print("func.func @main() {\n  %x0 = arith.constant 7 : i64")
for kernel in range(KERNELS):
    print(
        f"  %x{kernel + 1} = llvm.call @kernel_{kernel}(%x{kernel}) : (i64) -> i64\n  vector.print %x{kernel + 1} : i64"
    )
print("  return\n}")
