"""`terrace.compile`, and what it returns."""

import operator
import os
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

import ml_dtypes  # noqa: F401  It teaches NumPy the names of the small floats.

from terrace import _cache, _llvm, _native


class _Options(NamedTuple):
    level: int
    threads: int
    checks: bool | None
    profile: bool


@dataclass(frozen=True)
class KernelTime:
    """What one kernel did during a call. `op` has its place in the source."""

    op: str
    calls: int
    seconds: float
    work: int
    unit: Literal["FLOP", "B"]


class Profile(list[KernelTime]):
    """The kernels of a call, the slowest first. It prints as a table."""

    def __str__(self) -> str:
        total = sum(kernel.seconds for kernel in self)
        lines = ["    time, ms  share     calls     rate          op"]
        for kernel in self:
            seconds = max(kernel.seconds, 1e-9)
            lines.append(
                f"{seconds * 1e3:12.3f} {seconds / max(total, seconds):6.1%} {kernel.calls:9}"
                f" {kernel.work / seconds / 1e9:8.2f} {f'G{kernel.unit}/s':8} {kernel.op}"
            )
        return "\n".join(lines)


def _build(name: str, text: bytes, options: _Options) -> _cache.Compiled:
    ir, weights, description = _native.lower(name, text, options)
    memory = _llvm.map_memory(len(weights))
    memory.write(weights)
    del weights
    image, description["imports"] = _llvm.compile_object(ir, options.level)
    return _cache.Compiled(description, image, memory)


class Module:
    """A compiled module. Each public function is an attribute, and an item too."""

    remarks: list[str]
    """What the optimiser did to each op, and why it did no more."""

    def __init__(self, name: str, text: bytes, options: _Options, cache: bool) -> None:
        key = _cache.key(name, text, options) if cache else None
        compiled = _cache.load(key) if key else None
        if compiled is None:
            compiled = _build(name, text, options)
            if key:
                _cache.store(key, compiled)
        description = compiled.description
        for warning in description["warnings"]:
            warnings.warn(warning, stacklevel=3)
        signatures = description["functions"]
        symbols = [it["symbol"] for it in signatures if it["symbol"]]
        code = _llvm.Code(
            compiled.image,
            compiled.weights,
            description["weights"],
            description["imports"],
            symbols,
        )
        self.remarks = description["remarks"]
        self._functions = {it["name"]: _native.Function(it, code) for it in signatures}
        self._source = (name, text, options, cache)
        self._timed: Module | None = None
        for function_name, function in self._functions.items():
            if function_name not in vars(self) and not hasattr(Module, function_name):
                setattr(self, function_name, function)

    def __getitem__(self, name: str) -> _native.Function:
        return self._functions[name]

    def __getattr__(self, name: str) -> _native.Function:
        known = ", ".join(vars(self).get("_functions", ())) or "none"
        raise AttributeError(f"the module has no function {name!r}; it has {known}")

    def __repr__(self) -> str:
        return f"<terrace.Module with {', '.join(self._functions) or 'no function'}>"

    def profile(self, *arguments: Any, function: str = "main") -> Profile:
        """Calls `function` once, in a copy of the module that times each kernel."""
        if self._timed is None:
            name, text, options, cache = self._source
            self._timed = Module(name, text, options._replace(profile=True), cache)
        kernels = [
            KernelTime(op, calls, seconds, work, "FLOP" if counts_flops else "B")
            for op, calls, seconds, work, counts_flops in self._timed[function]._time(
                arguments
            )
        ]
        return Profile(sorted(kernels, key=lambda kernel: -kernel.seconds))


def compile(
    source: str | bytes | os.PathLike[str],
    *,
    level: int = 3,
    threads: int = 1,
    checks: bool | None = None,
    cache: bool = True,
) -> Module:
    """Compiles MLIR for this machine.

    `source` is text, the bytes of text or bytecode, or a path. A `str` is a path if it is one line
    that ends in `.mlir` or `.mlirbc`.
    `checks` has indices and sizes checked at run time. Unless it is given, that is done at level 0,
    and in a module whose functions take arrays of dynamic size.
    """
    if (
        isinstance(source, str)
        and "\n" not in source
        and source.lower().endswith((".mlir", ".mlirbc"))
    ):
        source = Path(source)
    if isinstance(source, os.PathLike):
        name, text = (
            os.fsencode(source).decode(errors="replace"),
            Path(source).read_bytes(),
        )
    elif isinstance(source, str | bytes):
        name, text = "<source>", source.encode() if isinstance(source, str) else source
    else:
        kind = type(source).__name__
        raise TypeError(f"the source must be text, bytes or a path, but is a {kind}")
    options = _Options(operator.index(level), operator.index(threads), checks, False)
    return Module(name, text, options, cache)
