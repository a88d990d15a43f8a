"""Seeing as an array an argument that is not NumPy's own."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# The kinds of Python's numbers that an element of each kind can be made from.
_SOURCES: dict[str, tuple[type, ...]] = {
    "b": (bool,),
    "i": (int,),
    "u": (int,),
    "c": (int, float, complex),
}


def as_array(
    value: Any, dtype: np.dtype[Any], rank: int, complaint: str
) -> NDArray[Any]:
    """Only a number is copied. `complaint` starts the message of an error."""
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError(f"{complaint}got a masked array")
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    if rank == 0 and isinstance(value, _SOURCES.get(dtype.kind, (int, float))):
        return np.asarray(value, dtype)
    # PyTorch's DLPack leaves out a negation that it has put off.
    if getattr(value, "is_neg", bool)():
        value = value.resolve_neg()
    if hasattr(value, "__dlpack__"):
        return np.from_dlpack(value)
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        raise TypeError(f"{complaint}got a {type(value).__name__}") from None
