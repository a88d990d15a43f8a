"""Runs PTX on an NVIDIA GPU, through the driver's library.

Usage: cuda.py model PTX < PROGRAM    prints what a program of model.py would
       cuda.py positions PTX          checks the kernel in positions.mlir
"""

import ctypes
import itertools
import math
import re
import struct
import sys
from pathlib import Path

WARP = 32
DRIVER = ctypes.CDLL("libcuda.so.1")


def call(name: str, *arguments: object) -> None:
    status = getattr(DRIVER, name)(*arguments)
    if status:
        sys.exit(f"{name} failed with {status}")


def load(path: str) -> ctypes.c_void_p:
    context, module = ctypes.c_void_p(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", ctypes.byref(module), Path(path).read_bytes())
    return module


def launch(
    module: ctypes.c_void_p,
    name: str,
    sizes: tuple[int, ...],
    given: bytes | None,
    words: int,
) -> tuple[int, ...]:
    """`sizes` are of the grid and then the block. The kernel takes `given`, if any, and `words` of i64 to fill."""
    kernel, fields = ctypes.c_void_p(), []
    call("cuModuleGetFunction", ctypes.byref(kernel), module, name.encode())
    made = ctypes.create_string_buffer(8 * words)
    if given:
        fields += descriptor(given, len(given))
    fields += descriptor(made.raw, words)
    cells = [ctypes.c_uint64(field) for field in fields]
    pointers = (ctypes.c_void_p * len(cells))(*map(ctypes.addressof, cells))
    call("cuLaunchKernel", kernel, *sizes, 0, None, pointers, None)
    call("cuMemcpyDtoH_v2", made, cells[-5], ctypes.c_size_t(8 * words))
    return struct.unpack(f"<{words}q", made.raw)


def descriptor(data: bytes, length: int) -> list[int]:
    """Copies `data` to the device, as a memref of `length` elements."""
    address, size = ctypes.c_uint64(), ctypes.c_size_t(len(data))
    call("cuMemAlloc_v2", ctypes.byref(address), size)
    call("cuMemcpyHtoD_v2", address, data, size)
    return [address.value, address.value, 0, length, 1]


def model(module: ctypes.c_void_p) -> None:
    buffers = (
        r'@in(\d+) : \S+ = dense<"0x(\w+)">\nmemref.global @out\d+ : memref<(\d+)x'
    )
    for n, data, words in re.findall(buffers, sys.stdin.read()):
        sizes = (1, 1, 1, 2 * WARP, 1, 1)
        print(*launch(module, f"kernel{n}", sizes, bytes.fromhex(data), int(words)))


def positions(module: ctypes.c_void_p) -> None:
    # A block of 60 has one whole warp and one short one.
    grid, block, answers = (2, 3, 4), (5, 4, 3), 24
    ranges = [groups * size for groups, size in zip(grid, block)]
    count = math.prod(ranges)
    found = launch(module, "positions", grid + block, None, answers * count)
    for item, (z, y, x) in enumerate(itertools.product(*map(range, ranges[::-1]))):
        group, local = zip(*map(divmod, (x, y, z), block))
        warp, lane = divmod((local[2] * 4 + local[1]) * 5 + local[0], WARP)
        lanes = min(WARP, 60 - warp * WARP)
        wanted = (x, y, z, *ranges, *local, *block, *group, *grid)
        wanted += (lane, lanes, WARP, warp, 2, lanes * (lanes - 1) // 2)
        own = found[item * answers :][:answers]
        if own != wanted:
            sys.exit(f"work-item {x, y, z} has {own}, not {wanted}")
    print(f"{count} work-items are right")


{"model": model, "positions": positions}[sys.argv[1]](load(sys.argv[2]))
