"""Compiles MLIR for this machine, and calls it with NumPy's arrays."""

import importlib
from types import ModuleType

from terrace._module import KernelTime, Module, Profile, compile
from terrace._native import CompileError, Error, Function, RunError

__all__ = [
    "CompileError",
    "Error",
    "Function",
    "KernelTime",
    "Module",
    "Profile",
    "RunError",
    "compile",
]


def __getattr__(name: str) -> ModuleType:
    # The frameworks are optional, and slow to import.
    if name in ("jax", "torch"):
        return importlib.import_module(f"terrace.{name}")
    raise AttributeError(f"module 'terrace' has no attribute {name!r}")
