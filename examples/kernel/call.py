"""Multiplies a NumPy array by its transpose, copying neither.

python3 examples/kernel/call.py ./libmatmul.so
"""

import ctypes
import sys

import numpy as np
from numpy.typing import NDArray


class Matrix(ctypes.Structure):
    """memref_2d_f64 in libmatmul.h."""

    _fields_ = (
        ("allocated", ctypes.c_void_p),
        ("aligned", ctypes.c_void_p),
        ("offset", ctypes.c_int64),
        ("sizes", ctypes.c_int64 * 2),
        ("strides", ctypes.c_int64 * 2),
    )


def describe(array: NDArray[np.float64]) -> Matrix:
    # NumPy counts strides in bytes, and a memref in elements.
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return Matrix(None, array.ctypes.data, 0, array.shape, strides)


library = ctypes.CDLL(sys.argv[1])
a = np.arange(1, 7, dtype=np.float64).reshape(2, 3)
product = np.zeros((2, 2))
library._mlir_ciface_matmul(*(ctypes.byref(describe(m)) for m in (a, a.T, product)))
for row in product:
    print(*(f"{number:g}" for number in row))
