"""Families of random JAX functions for against_jax.py. Together they reach each op that JAX writes for a CPU."""

from __future__ import annotations

import math
import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

INTEGERS = ["int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
FLOATS = ["float32", "float64"]
INEXACT = [*FLOATS, "complex64", "complex128"]
ALL = [*INTEGERS, *INEXACT, "bool", "float16", "bfloat16"]
COMMON = ["float32", "float32", "float64", "int32", "uint8", "complex64"]


@dataclass
class Case:
    function: Callable[..., Any]
    inputs: list[Any]
    is_smooth: bool = False


class Draw(random.Random):
    def shape(self, least: int = 0, most: int = 3, longest: int = 6) -> list[int]:
        return [self.randint(1, longest) for _ in range(self.randint(least, most))]

    def maybe_empty(self, least: int = 0) -> list[int]:
        return [0 if self.random() < 0.05 else size for size in self.shape(least)]

    def order(self, count: int) -> list[int]:
        return self.sample(range(count), count)

    def some(self, count: int) -> list[int]:
        return self.sample(range(count), self.randint(0, count))

    def ints(self, count: int, least: int, most: int) -> list[int]:
        return [self.randint(least, most) for _ in range(count)]

    def array(
        self, shape: list[int], dtype: str | list[str], least: int = -9, most: int = 9
    ) -> Any:
        kind = jnp.dtype(dtype if isinstance(dtype, str) else self.choice(dtype))
        numbers = np.random.default_rng(self.getrandbits(32))
        if kind.kind in "biu":
            values = numbers.integers(least, most + 1, shape)
            return np.asarray(values % 2 if kind.kind == "b" else values).astype(kind)
        imaginary = 1j * numbers.standard_normal(shape) if kind.kind == "c" else 0
        return np.asarray(numbers.standard_normal(shape) + imaginary).astype(kind)

    def edges(self, dtype: str) -> Any:
        """Values at which ops tend to go wrong, in a random order."""
        values: list[Any] = [False, True]
        if dtype in INTEGERS:
            info = np.iinfo(dtype)
            values = [
                n
                for n in [info.min, -3, -1, 0, 1, 2, info.bits - 1, info.bits, info.max]
                if n >= info.min
            ]
        elif dtype != "bool":
            values = [
                0.0,
                -0.0,
                0.5,
                -1,
                1,
                -1.5,
                2.5,
                127.5,
                -129,
                256,
                2.0**31,
                -3e9,
                2.0**63,
                1e30,
            ]
            values += [] if "complex" in dtype else [math.inf, -math.inf, math.nan]
        return np.array(self.sample(values, len(values)), jnp.dtype(dtype))


CASES: dict[str, Callable[[Draw], Case]] = {}


def family(make: Callable[[Draw], Case]) -> None:
    CASES[make.__name__] = make


def each(names: str, *operands: Any) -> list[Any]:
    return [getattr(lax, name)(*operands) for name in names.split()]


def pairs(x: Any) -> Any:
    return jnp.broadcast_arrays(x[:, None], x[None, :])


SMOOTH = "neg abs exp exp2 expm1 log log1p logistic sqrt rsqrt sin cos tan tanh square "
SMOOTH += "asin acos atan sinh cosh asinh acosh atanh"
RELATIONS = "eq ne lt le gt ge max min"


@family
def real_functions(draw: Draw) -> Case:
    x = draw.array(draw.shape(), FLOATS)
    return Case(
        lambda x: each(SMOOTH + " cbrt erf erfc erf_inv bessel_i0e bessel_i1e", x), [x]
    )


@family
def complex_functions(draw: Draw) -> Case:
    x = draw.array(draw.shape(), INEXACT[2:])
    return Case(lambda x: each(SMOOTH + " sign real imag conj", x), [x])


@family
def short_floats(draw: Draw) -> Case:
    x = draw.array([5, 4], ["float16", "bfloat16"])
    return Case(
        lambda x: [
            each("abs exp tanh sqrt logistic floor erf", x),
            x * x + x,
            x @ x.T,
            x.max(0),
        ],
        [x],
    )


@family
def arithmetic(draw: Draw) -> Case:
    shape, dtype = draw.maybe_empty(), draw.choice(INEXACT)
    names = "add sub mul div" + (" rem max min atan2" if dtype in FLOATS else "")
    inputs = [draw.array(shape, dtype) for _ in range(2)]
    return Case(
        lambda x, y: [each(names, x, y), (x * x + 1) ** jnp.sin(y), jnp.arcsinh(x)],
        inputs,
        True,
    )


@family
def special_functions(draw: Draw) -> Case:
    x, order = draw.array([7], FLOATS), draw.randint(0, 4)
    return Case(
        lambda x: [
            lax.bessel_i1e(x * 20),
            lax.zeta(x * x + 1.5, abs(x) + 0.1),
            lax.polygamma(x * 0 + order, abs(x) + 0.1),
        ],
        [x],
    )


@family
def float_edges(draw: Draw) -> Case:
    dtype, exponent, mantissa = (
        draw.choice([*FLOATS, "float16"]),
        draw.randint(2, 8),
        draw.randint(0, 12),
    )
    bits = f"int{np.finfo(dtype).bits}"

    def function(x: Any) -> Any:
        exact = [
            *each("sign floor ceil round abs neg", x),
            lax.round(x, lax.RoundingMethod.TO_NEAREST_EVEN),
        ]
        exact += [lax.reduce_precision(x, exponent, mantissa), lax.nextafter(*pairs(x))]
        signed = [jnp.where(jnp.isnan(y), 0, y.view(bits)) for y in exact]
        return (
            signed,
            each(RELATIONS, *pairs(x)),
            lax.is_finite(x),
            lax.clamp(x[0], x, x[::-1]),
        )

    return Case(function, [draw.edges(dtype)])


@family
def integer_edges(draw: Draw) -> Case:
    names = RELATIONS + " add sub mul div rem bitwise_and bitwise_or bitwise_xor mulhi"
    names += " shift_left shift_right_logical shift_right_arithmetic"
    unary = "neg sign bitwise_not population_count clz"
    x = draw.edges(draw.choice(INTEGERS))
    return Case(
        lambda x: [each(names, *pairs(x)), each(unary, x), abs(x), x ** (x & 7)], [x]
    )


@family
def booleans(draw: Draw) -> Case:
    names = RELATIONS + " bitwise_and bitwise_or bitwise_xor"
    x = draw.array([4, 3], "bool")
    return Case(
        lambda x: [each(names, *pairs(x[0])), ~x, x.any(0), x.all(1), x @ x.T, x.sum()],
        [x],
    )


@family
def conversions(draw: Draw) -> Case:
    return Case(
        lambda x: [lax.convert_element_type(x, dtype) for dtype in ALL],
        [draw.edges(draw.choice(ALL))],
    )


@family
def bitcasts(draw: Draw) -> Case:
    x = draw.array([*draw.shape(0, 2), 8], [*INTEGERS, *FLOATS], -99, 99)
    return Case(lambda x: [x.view(dtype) for dtype in INTEGERS], [x])


@family
def movement(draw: Draw) -> Case:
    shape = draw.maybe_empty()
    order, flipped, rank = draw.order(len(shape)), draw.some(len(shape)), len(shape)
    starts = [draw.randint(0, size // 2) for size in shape]
    strides, axis = draw.ints(rank, 1, 3), draw.randint(0, rank)

    def function(x: Any) -> Any:
        stacked = jnp.stack([x, x[..., ::-1] if rank else x, x], axis)
        return [
            lax.transpose(x, order).reshape(shape),
            lax.rev(x, flipped),
            lax.slice(x, starts, shape, strides),
            stacked,
            jnp.tile(x, 2),
            lax.broadcasted_iota("float32", stacked.shape, axis),
            lax.optimization_barrier(x),
        ]

    return Case(function, [draw.array(shape, ALL)], True)


@family
def pad(draw: Draw) -> Case:
    shape, dtype = draw.maybe_empty(), draw.choice(COMMON)
    config = []
    for size in shape:
        low, interior = draw.randint(-3, 3), draw.choice([0, 0, 1, 2])
        config.append((low, max(draw.randint(-3, 3), -low - size), interior))
    return Case(
        lambda x, y: lax.pad(x, y, config),
        [draw.array(shape, dtype), draw.array([], dtype)],
        True,
    )


@family
def dynamic_slices(draw: Draw) -> Case:
    shape, dtype = draw.shape(1), draw.choice(COMMON)
    sizes = [draw.randint(1, size) for size in shape]
    inputs = [
        draw.array(shape, dtype),
        draw.array(sizes, dtype),
        draw.array([len(shape)], INTEGERS, -2, 7),
    ]
    return Case(
        lambda x, y, i: [
            lax.dynamic_slice(x, i, sizes),
            lax.dynamic_update_slice(x, y, i),
            x,
        ],
        inputs,
        True,
    )


@family
def dot_general(draw: Draw) -> Case:
    batch, summed, dtype = (
        draw.shape(0, 2, 3),
        [size * 2 for size in draw.maybe_empty()[:2]],
        draw.choice(COMMON),
    )
    inputs, places = [], []
    for _ in range(2):
        sizes = batch + summed + draw.shape(0, 2, 9)
        order = draw.order(len(sizes))
        inputs.append(draw.array([sizes[dim] for dim in order], dtype))
        places.append([order.index(dim) for dim in range(len(batch + summed))])
    lhs, rhs, count = *places, len(batch)
    numbers = ((lhs[count:], rhs[count:]), (lhs[:count], rhs[:count]))
    wide = "int32" if dtype == "uint8" else None
    return Case(
        lambda x, y: lax.dot_general(x, y, numbers, preferred_element_type=wide),
        inputs,
        True,
    )


@family
def convolution(draw: Draw) -> Case:
    rank, dtype = (
        draw.randint(0, 3),
        draw.choice(["float32", "float32", "float64", "complex64", "int32"]),
    )
    features, batches = draw.choice([(1, 1), (1, 1), (2, 1), (3, 1), (1, 2)])
    batch, channels, filters = draw.ints(3, 1, 3)
    shapes = [
        [batch * batches, channels * features, *draw.ints(rank, 5, 8)],
        [filters * features * batches, channels, *draw.ints(rank, 1, 3)],
    ]
    layouts = [tuple(draw.order(rank + 2)) for _ in range(3)]
    inputs = [
        draw.array([shape[layout.index(dim)] for dim in range(rank + 2)], dtype)
        for shape, layout in zip(shapes, layouts, strict=False)
    ]
    strides, spacing, dilation = (draw.ints(rank, 1, 2) for _ in range(3))
    padding = [(draw.randint(0, 2), draw.randint(-1, 2)) for _ in range(rank)]
    settings = (
        strides,
        padding,
        spacing,
        dilation,
        lax.ConvDimensionNumbers(*layouts),
        features,
        batches,
    )
    return Case(lambda x, w: lax.conv_general_dilated(x, w, *settings), inputs, True)


@family
def triangular_solve(draw: Draw) -> Case:
    """JAX calls LAPACK for the longer floats."""
    batch, size, other = draw.shape(0, 1), draw.randint(1, 4), draw.randint(1, 4)
    flags = {
        name: draw.random() < 0.5
        for name in ["left_side", "lower", "transpose_a", "unit_diagonal"]
    }
    a = (draw.array([*batch, size, size], "float32") / 2 + 3 * np.eye(size)).astype(
        "float16"
    )
    b = draw.array(
        [*batch, *([size, other] if flags["left_side"] else [other, size])], "float16"
    )
    return Case(lambda a, b: lax.linalg.triangular_solve(a, b, **flags), [a, b], True)


@family
def reductions(draw: Draw) -> Case:
    shape = draw.shape(1, 4)
    axes, axis = tuple(draw.some(len(shape))), draw.randrange(len(shape))

    def function(x: Any) -> Any:
        return [
            x.sum(axes),
            x.max(axes),
            x.min(axes),
            x.prod(axis),
            x.argmax(axis),
            x.argmin(axis),
            x[:0].sum(0),
        ]

    return Case(function, [draw.array(shape, COMMON[:-1])], True)


@family
def cumulative(draw: Draw) -> Case:
    shape = draw.shape(1, 3, 9)
    axis, reverse = draw.randrange(len(shape)), draw.random() < 0.5
    x = draw.array(shape, COMMON[:-1])
    names = "cumsum cumprod cummax cummin" + (
        " cumlogsumexp" if x.dtype.kind == "f" else ""
    )
    return Case(lambda x: each(names, x, axis, reverse), [x])


@family
def pooling(draw: Draw) -> Case:
    shape = [size + 2 for size in draw.shape(1)]
    rank, is_dilated = len(shape), draw.random() < 0.4
    window = [
        draw.ints(rank, 1, 3),
        draw.ints(rank, 1, 3),
        [tuple(draw.ints(2, 0, 2)) for _ in shape],
    ]
    dilations = [draw.ints(rank, 1, 2) for _ in range(2)] if is_dilated else []

    def function(x: Any) -> Any:
        pool: Any = lax.reduce_window
        return [
            pool(x, first, op, *window, *dilations)
            for first, op in [(0.0, lax.add), (-np.inf, lax.max)]
        ]

    return Case(function, [draw.array(shape, FLOATS)], not is_dilated)


@family
def sorting(draw: Draw) -> Case:
    shape = draw.shape(1, 3, 12)
    axis, keys, k = (
        draw.randrange(len(shape)),
        draw.randint(1, 2),
        draw.randint(1, shape[-1]),
    )
    inputs = [
        draw.array(shape, INTEGERS, -2, 2),
        draw.array(shape, "float32"),
        draw.edges("float32"),
    ]

    def function(x: Any, y: Any, z: Any) -> Any:
        return (
            lax.sort((x, y), axis, num_keys=keys),
            lax.top_k(x, k),
            lax.top_k(y, k),
            z.argsort(),
        )

    return Case(function, inputs, True)


def indexing(
    draw: Draw,
) -> tuple[list[int], list[int], list[int], list[int], list[tuple[int, ...]]]:
    """The shapes of an operand, its indices, one slice and all slices, and the dimension numbers."""
    shape, batch = draw.shape(1, 4), draw.shape(0, 2, 4)
    paired = draw.some(len(shape))[
        : min(len(batch), len(shape) - 1, draw.randint(0, 2))
    ]
    paired.sort()
    partners = draw.sample(range(len(batch)), len(paired))
    for dim, partner in zip(paired, partners, strict=True):
        batch[partner] = shape[dim]
    free = [dim for dim in range(len(shape)) if dim not in paired]
    indexed = draw.sample(free, draw.randint(1, len(free)))
    dropped = [dim for dim in free if draw.random() < 0.5]
    sizes = [
        1 if dim in dropped + paired else draw.randint(1, size)
        for dim, size in enumerate(shape)
    ]
    window = [sizes[dim] for dim in free if dim not in dropped]
    offsets = sorted(draw.sample(range(len(batch + window)), len(window)))
    rest = [iter(batch), iter(window)]
    slices = [next(rest[dim in offsets]) for dim in range(len(batch + window))]
    numbers = [tuple(dims) for dims in (offsets, dropped, indexed, paired, partners)]
    return shape, [*batch, len(indexed)], sizes, slices, numbers


@family
def gather(draw: Draw) -> Case:
    shape, indices, sizes, _, numbers = indexing(draw)
    mode = draw.choice(["clip", "fill"])
    inputs = [
        draw.array(shape, COMMON),
        draw.array(indices, ["int32", "int64", "uint8", "uint32"], -1, 4),
    ]
    return Case(
        lambda x, i: lax.gather(
            x, i, lax.GatherDimensionNumbers(*numbers), sizes, mode=mode
        ),
        inputs,
        True,
    )


@family
def scatter(draw: Draw) -> Case:
    shape, indices, _, slices, numbers = indexing(draw)
    dtype, mode = draw.choice(COMMON[:-1]), draw.choice(["clip", "drop"])
    name = draw.choice(
        [
            "scatter_add",
            "scatter_add",
            "scatter_max",
            "scatter_min",
            "scatter_mul",
            "scatter",
        ]
    )
    places = draw.array(
        indices, ["int32", "int64", "uint8"], draw.choice([-1, 0]), draw.choice([1, 3])
    )
    inputs = [draw.array(shape, dtype), places, draw.array(slices, dtype)]
    if name == "scatter":
        # Which of two writes to one place lasts is not defined.
        inputs[2] = np.full_like(inputs[2], 3)
    op, dimensions = getattr(lax, name), lax.ScatterDimensionNumbers(*numbers)
    return Case(
        lambda x, i, y: [op(x, i, y, dimensions, mode=mode), x],
        inputs,
        name == "scatter_add",
    )


@family
def fft(draw: Draw) -> Case:
    shape = draw.shape(1, 3, 8)
    shape[draw.randrange(len(shape))] = draw.choice([1, 2, 15, 16, 60, 128, 131, 262])
    axes = list(range(len(shape)))[-draw.randint(1, len(shape)) :]
    name = draw.choice(["fftn", "ifftn", "rfftn", "irfftn"])
    x = draw.array(shape, FLOATS if name == "rfftn" else INEXACT[2:])
    return Case(
        lambda x: getattr(jnp.fft, name)(x, [shape[axis] for axis in axes], axes),
        [x],
        True,
    )


@family
def control_flow(draw: Draw) -> Case:
    length, reverse = draw.randint(0, 6), draw.random() < 0.5

    def function(x: Any, w: Any, i: Any) -> Any:
        last, steps = lax.scan(
            lambda h, row: (jnp.tanh(h @ w + row), h), w[0], x, reverse=reverse
        )
        swapped = lax.fori_loop(
            0, 3, lambda _, pair: (pair[1], pair[0] + pair[1]), (w, w.T)
        )
        chosen = lax.switch(i, [jnp.sin, lambda w: w, lambda w: w @ w], w)
        return (
            last,
            steps,
            swapped,
            chosen,
            lax.cond(w.sum() > 0, lambda: w[0, 0], lambda: x.sum()),
        )

    return Case(
        function,
        [draw.array([length, 4], "float32"), *(draw.array(*it) for it in SWITCHED)],
        True,
    )


SWITCHED: list[Any] = [([4, 4], "float32"), ([], "int32", -1, 3)]


@family
def while_loops(draw: Draw) -> Case:
    def function(x: Any) -> Any:
        halved = lax.while_loop(
            lambda c: abs(c[0]).max() > 1e-2, lambda c: (c[0] / 2, c[1] + 1), (x, 0)
        )
        each_alone = jax.vmap(
            lambda x: lax.while_loop(lambda x: x < 9, lambda x: x * x + 1, x)
        )(x.ravel())
        return (
            halved,
            each_alone,
            jnp.searchsorted(jnp.sort(x.ravel()), x),
            lax.composite(jnp.sin, "my.sin")(x),
        )

    return Case(function, [draw.array(draw.shape(1), FLOATS)])


@family
def random_bits(draw: Draw) -> Case:
    shape, dtype = draw.shape(), draw.choice(INTEGERS[4:])
    state = draw.array(
        [4], "uint32", 2**32 - 3 if draw.random() < 0.5 else 0, 2**32 - 1
    )
    return Case(
        lambda key: [
            lax.rng_bit_generator(key, shape, dtype, it) for it in lax.RandomAlgorithm
        ],
        [state],
    )


@family
def distributions(draw: Draw) -> Case:
    shape, generator = draw.shape(), draw.choice(["threefry2x32", "rbg"])

    def function(seed: Any) -> Any:
        first, second = jax.random.split(jax.random.key(seed, impl=generator))
        hidden = lax.rng_uniform(2.0, 3.0, (999,))
        is_uniform = (
            (hidden.min() >= 2) & (hidden.max() < 3) & (abs(hidden.mean() - 2.5) < 0.1)
        )
        return (
            jax.random.normal(first, shape, "float32"),
            jax.random.permutation(second, 9),
            is_uniform,
        )

    return Case(function, [draw.array([], "uint32")])
