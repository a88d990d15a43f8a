#!/usr/bin/env python3
"""Runs seeded random neural networks through Terrace and compares them with a NumPy model.

The layers are written as PyTorch and JAX export them, with constant weights or with arguments. Some inputs hold
infinities and NaNs, which must reach just the outputs that they reach in the model.

    tests/kernels/networks.py --terrace target/release/terrace --seed 1 --count 200
"""

from __future__ import annotations

import argparse
import math
import random
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Array = Any
TOLERANCE = 1e-4  # of the largest finite element, or of 1
MOST_ELEMENTS = 60_000
MOST_PRODUCTS = 40_000_000
SETTINGS = [
    "-O3 --backend=jit",
    "-O3 --backend=jit --threads=3 --tune=sse2",
    "-O3 --backend=jit --threads=2 --tune=avx512",
    "-O2 --backend=jit",
]


class Unfit(Exception):
    """The layer does not suit its input."""


def need(holds: object) -> None:
    if not holds:
        raise Unfit


def tensor_type(shape: Sequence[int], element: str = "f32") -> str:
    return f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"


@dataclass(frozen=True)
class Tensor:
    name: str
    values: Array
    element: str = "f32"

    @property
    def shape(self) -> list[int]:
        return list(self.values.shape)

    @property
    def ty(self) -> str:
        return tensor_type(self.shape, self.element)


def listed(tensors: Sequence[Tensor]) -> str:
    names = ", ".join(t.name for t in tensors)
    return f"{names} : {', '.join(t.ty for t in tensors)}"


def dense(t: Tensor) -> str:
    stored = t.values.astype("<f4" if t.element == "f32" else "<i8")
    return f'arith.constant dense<"0x{stored.tobytes().hex()}"> : {t.ty}'


class Network:
    def __init__(self, seed: int) -> None:
        self.random = r = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        self.lines: list[str] = []
        self.arguments: list[Tensor] = []
        self.count = 0
        self.constant_odds = r.choice([1, 1, 0.5, 0])
        self.has_channels_last = r.random() < 0.4
        convolutional = [self.convolution] * 3 + [self.depthwise, self.grouped]
        convolutional += [self.pooling]
        dense_layers = [self.linear, self.linear, self.attention, self.softmax]
        dense_layers += [self.layer_norm, self.embedding, self.masked]
        views = [self.reshape, self.transpose, self.slice, self.concat, self.pad]
        common = [self.activation, self.residual, self.batch_norm]
        kind = r.choice(["deep", "image", "image", "dense", "dense", "mixed"])
        if kind == "deep":  # enough channels for Winograd's method
            shape = [r.choice([1, 1, 2]), r.randint(33, 72)]
            shape += [r.randint(11, 20), r.randint(13, 20)]
            layers = [self.deep_convolution] * 3 + common
        elif kind == "dense":
            sizes = [1, 3, 8, 12, 17, 32, 50]
            shape = [r.choice(sizes) for _ in range(r.randint(2, 3))]
            layers = dense_layers + views + common
        else:
            shape = [r.randint(1, 2), r.choice([1, 3, 8, 12, 16, 21])]
            shape += [r.randint(3, 15), r.randint(3, 15)]
            layers = convolutional + common + [self.concat]
            layers += (dense_layers + views) * (kind == "mixed")
        if kind != "dense" and self.has_channels_last:
            shape = [shape[0], *shape[2:], shape[1]]
        values = self.normal(shape)
        for _ in range(r.choice([0, 0, 0, 1, 2])):
            special = r.choice([math.inf, -math.inf, math.nan])
            values.flat[r.randrange(values.size)] = special
        self.history = [self.argument(values)]
        for _ in range(r.randint(1, 3) if kind == "deep" else r.randint(2, 9)):
            self.attempt(r.choice(layers))
        self.results = [self.history[-1], *r.sample(self.history, r.randint(0, 1))]

    def attempt(self, layer: Callable[[Tensor], Tensor]) -> None:
        lines, arguments = len(self.lines), len(self.arguments)
        try:
            self.history.append(layer(self.history[-1]))
        except Unfit:
            del self.lines[lines:], self.arguments[arguments:]

    def text(self) -> str:
        signature = ", ".join(f"{t.name}: {t.ty}" for t in self.arguments)
        types = ", ".join(t.ty for t in self.results)
        lines = [
            f"func.func @net({signature}) -> ({types}) attributes {{no_inline}} {{"
        ]
        lines += [*self.lines, f"return {listed(self.results)}", "}"]
        lines += ["func.func @main() {"]
        for number, t in enumerate(self.arguments):
            if number % 4 != 3 - self.count % 4:
                lines.append(f"{t.name} = {dense(t)}")
                continue
            # Every other element of a larger tensor, so that the last stride is 2.
            wide = Tensor(f"{t.name}_w", np.repeat(t.values, 2, -1), t.element)
            strides = [1] * (len(t.shape) - 1) + [2]
            window = f"{[0] * len(t.shape)} {t.shape} {strides}"
            lines.append(f"{wide.name} = {dense(wide)}")
            lines.append(
                f"{t.name} = tensor.extract_slice {wide.name}{window} : {wide.ty} to {t.ty}"
            )
        names = ", ".join(t.name for t in self.arguments)
        inputs = ", ".join(t.ty for t in self.arguments)
        lines.append(
            f"%r:{len(self.results)} = call @net({names}) : ({inputs}) -> ({types})"
        )
        for number, t in enumerate(self.results):
            for axis, size in enumerate(t.shape):
                lines.append(f"affine.for %i{axis} = 0 to {size} {{")
            at = ", ".join(f"%i{axis}" for axis in range(len(t.shape)))
            lines.append(f"%x = tensor.extract %r#{number}[{at}] : {t.ty}")
            lines += ["vector.print %x : f32", "}" * len(t.shape)]
        return "\n".join([*lines, "return", "}", ""])

    def fault(self, printed: str) -> str | None:
        found = np.array(printed.split(), float)
        if found.size != sum(t.values.size for t in self.results):
            return f"printed {found.size} numbers"
        for number, t in enumerate(self.results):
            right = t.values.ravel()
            own, found = found[: right.size], found[right.size :]
            scale = np.abs(right[np.isfinite(right)]).max(initial=1)
            agrees = np.isclose(own, right, 0, TOLERANCE * scale, equal_nan=True)
            if not agrees.all():
                at = int(np.argmin(agrees))
                return f"element {at} of result {number} is {own[at]}, not {right[at]}"
        return None

    # Values and ops

    def name(self) -> str:
        self.count += 1
        return f"%v{self.count}"

    def normal(self, shape: Sequence[int], scale: float = 1) -> Array:
        values = self.numbers.standard_normal(tuple(shape)) * scale
        return values.astype(np.float32).astype(float)

    def define(self, text: str, values: Array, element: str = "f32") -> Tensor:
        """`text` may name the type of the result as `$T`."""
        need(0 < values.size <= MOST_ELEMENTS)
        t = Tensor(self.name(), values, element)
        self.lines.append(f"{t.name} = {text.replace('$T', t.ty)}")
        return t

    def scalar(self, value: float) -> str:
        name, bits = self.name(), np.float32(value).view(np.uint32)
        self.lines.append(f"{name} = arith.constant 0x{bits:08X} : f32")
        return name

    def argument(self, values: Array, element: str = "f32") -> Tensor:
        self.arguments.append(Tensor(self.name(), values, element))
        return self.arguments[-1]

    def parameter(self, values: Array, element: str = "f32") -> Tensor:
        if self.random.random() >= self.constant_odds:
            return self.argument(values, element)
        t = Tensor(self.name(), values, element)
        self.lines.append(f"{t.name} = {dense(t)}")
        return t

    def empty(self, shape: Sequence[int], element: str = "f32") -> Tensor:
        return self.define("tensor.empty() : $T", np.zeros(tuple(shape)), element)

    def filled(self, shape: Sequence[int], value: float) -> Tensor:
        number, out = self.scalar(value), self.empty(shape)
        text = f"linalg.fill ins({number} : f32) outs({listed([out])}) -> $T"
        return self.define(text, out.values + value)

    def generic(
        self, inputs: Sequence[Tensor], out: Tensor, body: str, values: Array
    ) -> Tensor:
        """Operands broadcast as NumPy's do. `body` makes `%y` of `%a`, `%b`, `%c` and `%o`."""
        operands = [*inputs, out]
        extents = np.broadcast_shapes(*(t.values.shape for t in operands))
        dims = ", ".join(f"d{dim}" for dim in range(len(extents)))
        maps = []
        for t in operands:
            own = enumerate(t.shape, len(extents) - len(t.shape))
            at = [f"d{dim}" if size == extents[dim] else "0" for dim, size in own]
            maps.append(f"affine_map<({dims}) -> ({', '.join(at)})>")
        kinds = [
            '"parallel"' if size == extent else '"reduction"'
            for size, extent in zip(out.shape, extents)
        ]
        names = [*"abc"[: len(inputs)], "o"]
        arguments = ", ".join(f"%{n}: {t.element}" for n, t in zip(names, operands))
        text = f"linalg.generic {{indexing_maps = [{', '.join(maps)}], iterator_types = [{', '.join(kinds)}]}}"
        text += f" ins({listed(inputs)})" * bool(inputs) + f" outs({listed([out])})"
        text += f" {{\n^bb0({arguments}):\n{body}\nlinalg.yield %y : {out.element}\n}} -> $T"
        return self.define(text, values, out.element)

    def mapped(self, inputs: Sequence[Tensor], body: str, values: Array) -> Tensor:
        return self.generic(inputs, self.empty(values.shape), body, values)

    def binary(self, kind: str, x: Tensor, y: Tensor) -> Tensor:
        functions = {"add": np.add, "sub": np.subtract, "mul": np.multiply}
        values = functions.get(kind, np.divide)(x.values, y.values)
        return self.mapped([x, y], f"%y = arith.{kind}f %a, %b : f32", values)

    def with_number(self, kind: str, x: Tensor, number: float) -> Tensor:
        values = x.values + number if kind == "add" else x.values / number
        body = f"%y = arith.{kind}f %a, {self.scalar(number)} : f32"
        return self.mapped([x], body, values)

    def reduced(self, kind: str, x: Tensor, axis: int) -> Tensor:
        values = (np.sum if kind == "add" else np.max)(x.values, axis, keepdims=True)
        start = self.filled(values.shape, 0 if kind == "add" else -math.inf)
        return self.generic([x], start, f"%y = arith.{kind}f %a, %o : f32", values)

    def named(
        self, op: str, inputs: Sequence[Tensor], out: Tensor, sums: Array
    ) -> Tensor:
        text = f"linalg.{op} ins({listed(inputs)}) outs({listed([out])}) -> $T"
        return self.define(text, out.values + sums)

    def reshaped(self, x: Tensor, groups: list[list[int]], shape: list[int]) -> Tensor:
        if len(shape) == len(x.shape):
            return x
        text = f"tensor.collapse_shape {x.name} {groups}"
        if len(shape) > len(x.shape):
            text = f"tensor.expand_shape {x.name} {groups} output_shape {shape}"
        return self.define(f"{text} : {x.ty} into $T", x.values.reshape(shape))

    def regrouped(self, x: Tensor, start: int, stop: int, sizes: list[int]) -> Tensor:
        """With `sizes` in the place of the dimensions from `start` to `stop`."""

        def groups(rank: int, count: int) -> list[list[int]]:
            singles = [[dim] for dim in range(rank)]
            merged = list(range(start, start + count))
            return [*singles[:start], merged, *singles[start + count :]]

        before, after = x.shape[:start], x.shape[stop:]
        flat = [*before, math.prod(sizes), *after]
        x = self.reshaped(x, groups(len(x.shape), stop - start), flat)
        shape = [*before, *sizes, *after]
        return self.reshaped(x, groups(len(shape), len(sizes)), shape)

    def permuted(self, x: Tensor, order: list[int]) -> Tensor:
        values = x.values.transpose(order)
        out = self.empty(values.shape)
        text = f"linalg.transpose ins({listed([x])}) outs({listed([out])}) permutation = {order}"
        return self.define(text, values)

    def padded(
        self, x: Tensor, low: list[int], high: list[int], value: float
    ) -> Tensor:
        values = np.pad(x.values, list(zip(low, high)), constant_values=value)
        if self.random.random() < 0.25:
            border = self.filled(values.shape, value)
            window = f"{low} {x.shape} {[1] * len(low)}"
            text = f"tensor.insert_slice {x.name} into {border.name}{window} : {x.ty} into $T"
            return self.define(text, values)
        at = ", ".join(f"%p{dim}: index" for dim in range(len(low)))
        body = f"{{\n^bb0({at}):\ntensor.yield {self.scalar(value)} : f32\n}}"
        text = f"tensor.pad {x.name} low{low} high{high} {body} : {x.ty} to $T"
        return self.define(text, values)

    def start(self, shape: Sequence[int], axis: int) -> Tensor:
        """Zeros, a bias along `axis`, or an earlier tensor."""
        earlier = [t for t in self.history if t.shape == list(shape)]
        if earlier and self.random.random() < 0.2:
            return self.random.choice(earlier)
        if self.random.random() < 0.6:
            return self.filled(shape, 0)
        bias, out = self.parameter(self.normal([shape[axis]])), self.empty(shape)
        others = [dim for dim in range(len(shape)) if dim != axis]
        text = f"linalg.broadcast ins({listed([bias])}) outs({listed([out])}) dimensions = {others}"
        return self.define(text, out.values + np.expand_dims(bias.values, others))

    # Layers on images

    def windows(
        self, x: Tensor, size: int, is_plain: bool = False, border: float = 0
    ) -> tuple[Tensor, Array, str]:
        """The padded image, its windows as NCHWYX, and the attributes of the op."""
        need(len(x.shape) == 4)
        r = self.random
        stride, dilation = (1, 1) if is_plain else r.choices([1, 1, 1, 2], k=2)
        low, high = r.choice([(size // 2, size // 2), (size // 2, 0), (0, 0)])
        margins = [[0, margin, margin, 0] for margin in (low, high)]
        if not self.has_channels_last:
            margins = [[0, 0, margin, margin] for margin in (low, high)]
        x = self.padded(x, margins[0], margins[1], border) if low else x
        image = x.values.transpose(0, 3, 1, 2) if self.has_channels_last else x.values
        reach = (size - 1) * dilation + 1
        need(min(image.shape[2:]) >= reach)
        windows = sliding_window_view(image, (reach, reach), (2, 3))
        attributes = f"{{dilations = dense<{dilation}> : vector<2xi64>, strides = dense<{stride}> : vector<2xi64>}}"
        return x, windows[:, :, ::stride, ::stride, ::dilation, ::dilation], attributes

    def from_nchw(self, values: Array) -> Array:
        return values.transpose(0, 2, 3, 1) if self.has_channels_last else values

    def convolve(self, x: Tensor, size: int, filters: int, is_plain: bool) -> Tensor:
        x, windows, attributes = self.windows(x, size, is_plain)
        need(windows.size * filters <= MOST_PRODUCTS)
        shape = [filters, windows.shape[1], size, size]
        weights = self.normal(shape, math.prod(shape[1:]) ** -0.5)
        sums = self.from_nchw(np.einsum("nchwyx,fcyx->nfhw", windows, weights))
        op, axis = "nchw_fchw", 1
        if self.has_channels_last:
            orders = {"nhwc_hwcf": (2, 3, 1, 0), "nhwc_fhwc": (0, 2, 3, 1)}
            op, axis = self.random.choice(list(orders)), 3
            weights = weights.transpose(orders[op])
        inputs, out = [x, self.parameter(weights)], self.start(sums.shape, axis)
        y = self.named(f"conv_2d_{op} {attributes}", inputs, out, sums)
        return self.batch_norm(y) if self.random.random() < 0.5 else y

    def convolution(self, x: Tensor) -> Tensor:
        size = self.random.choice([1, 1, 2, 3, 3, 5])
        return self.convolve(x, size, self.random.choice([2, 5, 8, 16, 24, 37]), False)

    def deep_convolution(self, x: Tensor) -> Tensor:
        return self.convolve(x, 3, self.random.choice([64, 72, 83, 96, 113]), True)

    def depthwise(self, x: Tensor) -> Tensor:
        x, windows, attributes = self.windows(x, self.random.choice([3, 5]))
        weights = self.normal([windows.shape[1], *windows.shape[4:]], 0.3)
        sums = self.from_nchw(np.einsum("nchwyx,cyx->nchw", windows, weights))
        op, axis = "nchw_chw", 1
        if self.has_channels_last:
            op, axis, weights = "nhwc_hwc", 3, weights.transpose(1, 2, 0)
        inputs, out = [x, self.parameter(weights)], self.start(sums.shape, axis)
        return self.named(f"depthwise_conv_2d_{op} {attributes}", inputs, out, sums)

    def grouped(self, x: Tensor) -> Tensor:
        groups, filters = self.random.randint(2, 4), self.random.choice([3, 8, 20])
        x, windows, attributes = self.windows(x, 3)
        need(not self.has_channels_last and x.shape[1] % groups == 0)
        x = self.regrouped(x, 1, 2, [groups, x.shape[1] // groups])
        weights = self.normal([groups, filters, x.shape[2], 3, 3], 0.2)
        windows = windows.reshape(*x.shape[:3], *windows.shape[2:])
        sums = np.einsum("ngchwyx,gfcyx->ngfhw", windows, weights)
        inputs, out = [x, self.parameter(weights)], self.filled(sums.shape, 0)
        y = self.named(f"conv_2d_ngchw_gfchw {attributes}", inputs, out, sums)
        return self.regrouped(y, 1, 3, [groups * filters])

    def pooling(self, x: Tensor) -> Tensor:
        size, kind = self.random.randint(2, 3), self.random.choice(["max", "sum"])
        neutral = -math.inf if kind == "max" else 0
        x, windows, attributes = self.windows(x, size, border=neutral)
        values = self.from_nchw(getattr(np, kind)(windows, (4, 5)))
        inputs, out = [x, self.empty([size, size])], self.filled(values.shape, neutral)
        op = f"pooling_{'nhwc' if self.has_channels_last else 'nchw'}_{kind}"
        text = f"linalg.{op} {attributes} ins({listed(inputs)}) outs({listed([out])}) -> $T"
        return self.define(text, values)

    # Layers on any tensor

    def batch_norm(self, x: Tensor) -> Tensor:
        axis = 1 if len(x.shape) == 4 and not self.has_channels_last else -1
        size, ones = x.shape[axis], [1, 1] * (axis == 1)
        variance = self.parameter(np.abs(self.normal([size])))
        variance, zero = self.with_number("add", variance, 0.5), self.scalar(0)
        body = f'%t = arith.cmpf one, %a, {zero} : f32\ncf.assert %t, "zero"\n%y = math.rsqrt %a : f32'
        factors = [self.mapped([variance], body, variance.values**-0.5)]
        factors += [self.parameter(self.normal([size])) for _ in range(3)]
        inverse, mean, scale, shift = (
            self.regrouped(t, 0, 1, [size, *ones]) for t in factors
        )
        x = self.binary("mul", self.binary("sub", x, mean), inverse)
        return self.binary("add", self.binary("mul", x, scale), shift)

    def activation(self, x: Tensor) -> Tensor:
        if self.random.random() < 0.4:
            return self.mapped([x], "%y = math.tanh %a : f32", np.tanh(x.values))
        body = f"%y = arith.maximumf %a, {self.scalar(0)} : f32"
        return self.mapped([x], body, np.maximum(x.values, 0))

    def residual(self, x: Tensor) -> Tensor:
        earlier = [t for t in self.history if t.shape == x.shape]
        return self.binary("add", x, self.random.choice(earlier))

    def linear(self, x: Tensor) -> Tensor:
        *outer, depth = x.shape
        need(outer)
        width = self.random.choice([1, 4, 10, 16, 24, 33, 64, 100])
        x = self.regrouped(x, 0, len(outer), [math.prod(outer)])
        weights = self.parameter(self.normal([width, depth], depth**-0.5))
        inputs = [x, self.permuted(weights, [1, 0])]
        sums = np.einsum("mk,nk->mn", x.values, weights.values)
        y = self.named("matmul", inputs, self.start(sums.shape, 1), sums)
        return self.regrouped(y, 0, 1, outer)

    def attention(self, x: Tensor) -> Tensor:
        need(len(x.shape) == 3)
        x = self.mapped([x], "%y = math.tanh %a : f32", np.tanh(x.values))

        def product(left: Tensor, right: Tensor) -> Tensor:
            sums = np.einsum("bmk,bkn->bmn", left.values, right.values)
            out = self.filled(sums.shape, 0)
            return self.named("batch_matmul", [left, right], out, sums)

        scores = product(x, self.permuted(x, [0, 2, 1]))
        return product(self.softmax(self.with_number("div", scores, 8)), x)

    def softmax(self, x: Tensor) -> Tensor:
        axis = self.random.choice([-1, -1, 0])
        x = self.binary("sub", x, self.reduced("maximum", x, axis))
        x = self.mapped([x], "%y = math.exp %a : f32", np.exp(x.values))
        return self.binary("div", x, self.reduced("add", x, axis))

    def layer_norm(self, x: Tensor) -> Tensor:
        def mean(t: Tensor) -> Tensor:
            return self.with_number("div", self.reduced("add", t, -1), t.shape[-1])

        x = self.binary("sub", x, mean(x))
        variance = self.with_number("add", mean(self.binary("mul", x, x)), 0.25)
        root = self.mapped([variance], "%y = math.sqrt %a : f32", variance.values**0.5)
        return self.binary("div", x, root)

    def embedding(self, x: Tensor) -> Tensor:
        """Adds rows of a table, or its columns."""
        *outer, width = x.shape
        table = self.parameter(self.normal([width, width]))
        rows = self.parameter(self.numbers.integers(width, size=[*outer, 1]), "i64")
        at, values = "%r, %k", table.values[rows.values[..., 0]]
        if self.random.random() < 0.3:
            at, values = "%k, %r", table.values.T[rows.values[..., 0]]
        body = f"""%r = arith.index_cast %a : i64 to index
            %n = arith.constant {width} : index
            %t = arith.cmpi ult, %r, %n : index
            cf.assert %t, "outside"
            %k = linalg.index {len(outer)} : index
            %y = tensor.extract {table.name}[{at}] : {table.ty}"""
        return self.binary("add", x, self.mapped([rows], body, values))

    def masked(self, x: Tensor) -> Tensor:
        """Zeroes the elements above a diagonal, or the rows that have none there."""
        need(len(x.shape) > 1)
        body = "%i = linalg.index 0 : index\n%j = linalg.index 1 : index\n%y = arith.cmpi sle, %j, %i : index"
        shape = x.shape[-2:]
        mask = self.generic([], self.empty(shape, "i1"), body, np.tri(*shape) > 0)
        if self.random.random() < 0.4:
            start = np.ones([shape[0], 1], bool)
            out = self.define("arith.constant dense<true> : $T", start, "i1")
            values = mask.values.all(1, keepdims=True)
            mask = self.generic([mask], out, "%y = arith.andi %a, %o : i1", values)
        body = f"%y = arith.select %a, %b, {self.scalar(0)} : f32"
        return self.mapped([mask, x], body, np.where(mask.values, x.values, 0))

    def reshape(self, x: Tensor) -> Tensor:
        start = self.random.randrange(len(x.shape))
        stop = self.random.randint(start + 1, len(x.shape))
        count, sizes = math.prod(x.shape[start:stop]), []
        for _ in range(self.random.randint(0, 2)):
            divisors = [n for n in range(1, count + 1) if count % n == 0]
            sizes.append(self.random.choice(divisors))
            count //= sizes[-1]
        need(len(x.shape) - (stop - start) + len(sizes) < 5)
        return self.regrouped(x, start, stop, [*sizes, count])

    def transpose(self, x: Tensor) -> Tensor:
        return self.permuted(x, self.random.sample(range(len(x.shape)), len(x.shape)))

    def slice(self, x: Tensor) -> Tensor:
        r = self.random
        offsets = [r.choice([0, 0, size // 2, r.randrange(size)]) for size in x.shape]
        strides = [r.choice([1, 1, 1, 2]) for _ in x.shape]
        ends = [r.choice([n, r.randint(o + 1, n)]) for o, n in zip(offsets, x.shape)]
        values = x.values[tuple(map(slice, offsets, ends, strides))]
        window = f"{offsets} {list(values.shape)} {strides}"
        return self.define(
            f"tensor.extract_slice {x.name}{window} : {x.ty} to $T", values
        )

    def concat(self, x: Tensor) -> Tensor:
        axis = self.random.randrange(len(x.shape))
        rest = np.delete(x.shape, axis).tolist()
        fits = [
            t
            for t in self.history
            if len(t.shape) == len(x.shape)
            and np.delete(t.shape, axis).tolist() == rest
        ]
        parts = [self.activation(x), *self.random.choices(fits, k=2)]
        parts = self.random.sample(parts, self.random.randint(2, 3))
        names, types = listed(parts).split(" : ")
        values = np.concatenate([t.values for t in parts], axis)
        return self.define(
            f"tensor.concat dim({axis}) {names} : ({types}) -> $T", values
        )

    def pad(self, x: Tensor) -> Tensor:
        low, high = (self.random.choices([0, 0, 1, 2], k=len(x.shape)) for _ in "lh")
        return self.padded(x, low, high, 1.5)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--terrace", default="terrace", help="the binary to test")
    parser.add_argument("--seed", type=int, default=1, help="that of the first network")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument(
        "--flags",
        action="append",
        help="run with these, as --flags=-O3; networks take the settings in turn",
    )
    parser.add_argument("--keep", type=Path, help="a folder for the networks that fail")
    parser.add_argument(
        "--write-tests", type=Path, help="run nothing, and write file tests here"
    )
    parser.add_argument(
        "--check", action="store_true", help="judge standard input as a run of --seed"
    )
    options = parser.parse_args()
    np.seterr(all="ignore")
    settings, right = options.flags or SETTINGS, 0
    if options.check:
        sys.exit(Network(options.seed).fault(sys.stdin.read()))
    if options.write_tests:
        options.write_tests.mkdir(parents=True, exist_ok=True)
        for seed in range(options.seed, options.seed + options.count):
            check = f"python3 {shlex.quote(__file__)} --check --seed {seed}"
            line = (
                f"// RUN: terrace run {settings[seed % len(settings)]} %s | {check}\n"
            )
            (options.write_tests / f"{seed}.mlir").write_text(
                line + Network(seed).text()
            )
        return 0
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "network.mlir")
        for seed in range(options.seed, options.seed + options.count):
            network, flags = Network(seed), settings[seed % len(settings)]
            path.write_text(network.text())
            command = [options.terrace, "run", *shlex.split(flags), path]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            failure = f"status {run.returncode}: {run.stderr[:300]}"
            fault = failure if run.returncode else network.fault(run.stdout)
            right += not fault
            if fault:
                print(f"seed {seed}, {flags}: {fault}", flush=True)
            if fault and options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{seed}.mlir").write_text(network.text())
    print(f"{right} of {options.count} right")
    return int(right != options.count)


if __name__ == "__main__":
    sys.exit(main())
