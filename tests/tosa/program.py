"""Builds a function of TOSA ops, and keeps the NumPy value of each of its tensors."""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ELEMENTS = {"bool": "i1", "uint8": "ui8", "uint16": "ui16"}
ELEMENTS |= {f"int{bits}": f"i{bits}" for bits in (8, 16, 32, 64)}
ELEMENTS |= {f"float{bits}": f"f{bits}" for bits in (16, 32, 64)}


@dataclass
class Value:
    name: str
    type: str
    array: Array


def numbers(values: Sequence[int], element: str = "i64") -> str:
    return f"array<{element}: {', '.join(map(str, values))}>"


def literal(array: Array) -> str:
    if array.dtype == bool:
        return f"dense<{str(array.tolist()).lower()}>"
    return f'dense<"0x{array.tobytes().hex()}">'


class Program:
    """With `is_plain`, it has no dynamic size, unsigned type or variable zero point."""

    def __init__(self, is_plain: bool) -> None:
        self.is_plain = is_plain
        self.reseed("")
        self.globals: list[str] = []
        self.lines: list[str] = []
        self.inputs: list[Value] = []
        self.outputs: list[tuple[str, Value]] = []

    def reseed(self, seed: str) -> None:
        self.random = random.Random(seed)
        self.numpy = np.random.default_rng(self.random.getrandbits(64))
        self.is_dynamic = self.chance(0.4) and not self.is_plain

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def sizes(self, rank: int) -> list[int]:
        return [self.random.randint(1, 4) for _ in range(rank)]

    def draw(self, shape: Sequence[int], dtype: str, special: bool = False) -> Array:
        """Floats are eighths, and a `special` array also has NaNs and infinities."""
        if dtype == "bool":
            return np.asarray(self.numpy.random(shape) < 0.5)
        if "int" in dtype:
            info = np.iinfo(dtype)
            array = self.numpy.integers(info.min, info.max, shape, np.dtype(dtype))
            edges: list[float] = [info.min, info.max, 0, 1]
        else:
            array = np.asarray(self.numpy.integers(-24, 25, shape) / 8)
            edges = [np.nan, np.inf, -np.inf, -np.inf] if special else [0]
        rare = self.numpy.choice(np.array(edges, dtype), shape)
        return np.where(self.numpy.random(shape) < 0.3, rare, array).astype(dtype)

    def type_of(self, array: Array, is_static: bool, element: str = "") -> str:
        hides = self.is_dynamic and not is_static
        sizes = ["?x" if hides and self.chance(0.6) else f"{n}x" for n in array.shape]
        return f"tensor<{''.join(sizes)}{element or ELEMENTS[array.dtype.name]}>"

    def input(self, array: Array, is_static: bool = False) -> Value:
        value = Value(f"%in{len(self.inputs)}", self.type_of(array, is_static), array)
        self.inputs.append(value)
        return value

    def define(self, text: str, type_: str, array: Array) -> Value:
        name = f"%{len(self.lines)}"
        self.lines.append(f"{name} = {text}")
        return Value(name, type_, array)

    def constant(self, array: Array) -> Value:
        type_ = self.type_of(array, is_static=True)
        values = f"<{{values = {literal(array)} : {type_}}}>"
        return self.define(f'"tosa.const"() {values} : () -> {type_}', type_, array)

    def tensor(self, array: Array) -> Value:
        return self.constant(array) if self.chance(0.2) else self.input(array)

    def any(self, shape: Sequence[int], dtype: str, special: bool = False) -> Value:
        """At times a constant splat, which folds."""
        if self.chance(0.25):
            return self.constant(np.full(shape, self.draw([], dtype, special)))
        return self.tensor(self.draw(shape, dtype, special))

    def scalar(self, number: float, dtype: str) -> Value:
        array = np.array([number]).astype(dtype)
        is_constant = self.is_plain or self.chance(0.7)
        return self.constant(array) if is_constant else self.input(array, True)

    def zero_point(self, dtype: str) -> Value:
        return self.scalar(self.draw([], dtype).item() if dtype == "int8" else 0, dtype)

    def shape(self, sizes: Sequence[int]) -> Value:
        type_ = f"!tosa.shape<{len(sizes)}>"
        values = f"dense<{list(sizes) or ''}> : tensor<{len(sizes)}xindex>"
        text = f"tosa.const_shape {{values = {values}}} : () -> {type_}"
        return self.define(text, type_, np.array(sizes))

    def op_of_types(
        self,
        name: str,
        operands: Sequence[Value],
        results: Sequence[tuple[str, Array]],
        **attrs: object,
    ) -> list[Value]:
        entries = ", ".join(
            f"{key} = {str(value).lower() if isinstance(value, bool) else value}"
            for key, value in attrs.items()
        )
        head = f"tosa.{name} {', '.join(x.name for x in operands)} {{{entries}}}"
        types = (x.type for x in operands), (type_ for type_, _ in results)
        signature = " -> ".join(f"({', '.join(side)})" for side in types)
        group = f"%{len(self.lines)}"
        self.lines.append(f"{group}:{len(results)} = {head} : {signature}")
        return [Value(f"{group}#{n}", *result) for n, result in enumerate(results)]

    def op(
        self,
        name: str,
        operands: Sequence[Value],
        result: Any,
        element: str = "",
        **attrs: object,
    ) -> Value:
        array = np.asarray(result)
        type_ = self.type_of(array, False, element)
        return self.op_of_types(name, operands, [(type_, array)], **attrs)[0]

    def text(self) -> str:
        arguments = ", ".join(f"{x.name}: {x.type}" for x in self.inputs)
        names = ", ".join(x.name for _, x in self.outputs)
        types = ", ".join(x.type for _, x in self.outputs)
        body = "".join(f"  {line}\n" for line in self.lines)
        header = f"func.func @main({arguments}) -> ({types})"
        return f"{''.join(self.globals)}{header} {{\n{body}  return {names} : {types}\n}}\n"
