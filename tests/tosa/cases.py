"""A random use of each TOSA op, with the result that the specification gives it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from program import ELEMENTS, Array, Program, Value, literal, numbers

Case = Callable[[Program], Sequence[Value]]
CASES: dict[str, Case] = {}

FLOATS = ["float32", "float32", "float16"]
INTS = ["int8", "int16", "int32"]
NUMBERS = FLOATS + INTS


def case(function: Case) -> Case:
    CASES[function.__name__.rstrip("_")] = function
    return function


def with_unsigned(p: Program, dtypes: list[str]) -> str:
    return p.random.choice(dtypes if p.is_plain else [*dtypes, "uint8"])


def broadcast_shapes(p: Program, count: int) -> list[list[int]]:
    shape = p.sizes(p.random.randint(0, 3))
    return [[1 if p.chance(0.25) else n for n in shape] for _ in range(count)]


def saturated(array: Array, dtype: str) -> Array:
    return np.asarray(np.clip(array, np.iinfo(dtype).min, np.iinfo(dtype).max), dtype)


def leading_zeros(x: Array) -> Array:
    return np.asarray(np.vectorize(lambda n: 32 - (int(n) % 2**32).bit_length())(x))


ELEMENTWISE: dict[str, tuple[list[str], int, Callable[..., Any]]] = {
    "abs": (NUMBERS, 1, np.abs),
    "bitwise_not": (INTS, 1, np.invert),
    "ceil": (FLOATS, 1, np.ceil),
    "clz": (["int32"], 1, lambda x: leading_zeros(x).astype("int32")),
    "cos": (FLOATS, 1, np.cos),
    "erf": (FLOATS, 1, lambda x: np.vectorize(math.erf)(x).astype(x.dtype)),
    "exp": (FLOATS, 1, np.exp),
    "floor": (FLOATS, 1, np.floor),
    "identity": (NUMBERS, 1, np.copy),
    "log": (FLOATS, 1, np.log),
    "logical_not": (["bool"], 1, np.logical_not),
    "reciprocal": (FLOATS, 1, np.reciprocal),
    "rsqrt": (FLOATS, 1, lambda x: np.reciprocal(np.sqrt(x))),
    "sigmoid": (FLOATS, 1, lambda x: (1 / (1 + np.exp(-x))).astype(x.dtype)),
    "sin": (FLOATS, 1, np.sin),
    "tanh": (FLOATS, 1, np.tanh),
    "add": (NUMBERS, 2, np.add),
    "bitwise_and": (INTS, 2, np.bitwise_and),
    "bitwise_or": (INTS, 2, np.bitwise_or),
    "bitwise_xor": (INTS, 2, np.bitwise_xor),
    "equal": (NUMBERS, 2, np.equal),
    "greater": (NUMBERS, 2, np.greater),
    "greater_equal": (NUMBERS, 2, np.greater_equal),
    "logical_and": (["bool"], 2, np.logical_and),
    "logical_or": (["bool"], 2, np.logical_or),
    "logical_xor": (["bool"], 2, np.logical_xor),
    "pow": (FLOATS, 2, np.power),
    "sub": (NUMBERS, 2, np.subtract),
}


def elementwise(name: str, p: Program) -> list[Value]:
    dtypes, count, model = ELEMENTWISE[name]
    dtype = p.random.choice(dtypes)
    operands = [p.any(shape, dtype, True) for shape in broadcast_shapes(p, count)]
    return [p.op(name, operands, model(*(x.array for x in operands)))]


def nan_mode(p: Program) -> str:
    return p.random.choice(["PROPAGATE", "IGNORE"])


EXTREMA: dict[tuple[str, str], Any] = {
    ("max", "PROPAGATE"): np.maximum,
    ("max", "IGNORE"): np.fmax,
    ("min", "PROPAGATE"): np.minimum,
    ("min", "IGNORE"): np.fmin,
}


def extremum(which: str, p: Program) -> list[Value]:
    dtype, mode = with_unsigned(p, NUMBERS), nan_mode(p)
    a, b = (p.any(shape, dtype, True) for shape in broadcast_shapes(p, 2))
    result = EXTREMA[which, mode](a.array, b.array)
    return [p.op(f"{which}imum", [a, b], result, nan_mode=mode)]


def shift(name: str, p: Program) -> list[Value]:
    dtype, shapes = p.random.choice(INTS), broadcast_shapes(p, 2)
    x = p.any(shapes[0], dtype)
    by = p.tensor(p.draw(shapes[1], dtype) % np.array(np.iinfo(dtype).bits, dtype))
    if name == "logical_left_shift":
        return [p.op(name, [x, by], x.array << by.array)]
    if name == "logical_right_shift":
        unsigned = x.array.astype(f"u{dtype}") >> by.array.astype(f"u{dtype}")
        return [p.op(name, [x, by], unsigned.astype(dtype))]
    rounds = p.chance(0.5)
    last_bit = (x.array.astype("int64") * 2 >> by.array) & rounds
    result = ((x.array >> by.array) + last_bit).astype(dtype)
    return [p.op(name, [x, by], result, round=rounds)]


def reduction(which: str, p: Program) -> list[Value]:
    dtype = "bool" if which in ("all", "any") else with_unsigned(p, NUMBERS)
    x = p.any(p.sizes(p.random.randint(1, 4)), dtype, True)
    axis, mode = p.random.randrange(x.array.ndim), nan_mode(p)
    plain = {"all": np.logical_and, "any": np.logical_or, "sum": np.add}
    model = EXTREMA.get((which, mode)) or plain.get(which, np.multiply)
    result = model.reduce(x.array, axis, keepdims=True).astype(dtype)
    attrs = {"nan_mode": mode} if (which, mode) in EXTREMA else {}
    return [p.op(f"reduce_{which}", [x], result, axis=f"{axis} : i32", **attrs)]


@case
def argmax(p: Program) -> list[Value]:
    x = p.any(p.sizes(p.random.randint(1, 3)), with_unsigned(p, NUMBERS), True)
    axis, mode = p.random.randrange(x.array.ndim), nan_mode(p)
    keys = np.clip(x.array.astype("float64"), -1e30, 1e30)
    keys = np.where(np.isnan(keys), np.inf if mode == "PROPAGATE" else -np.inf, keys)
    result = np.argmax(keys, axis).astype("int32")
    return [p.op("argmax", [x], result, axis=f"{axis} : i32", nan_mode=mode)]


@case
def intdiv(p: Program) -> list[Value]:
    shapes = broadcast_shapes(p, 2)
    a, divisors = p.any(shapes[0], "int32"), p.numpy.choice([1, 2, -3, 7], shapes[1])
    b = p.tensor(np.asarray(divisors, "int32"))
    return [p.op("intdiv", [a, b], np.trunc(a.array / b.array).astype("int32"))]


@case
def mul(p: Program) -> list[Value]:
    dtype = p.random.choice(NUMBERS)
    a, b = (p.any(shape, dtype, True) for shape in broadcast_shapes(p, 2))
    by = p.random.choice([0, 32, 40]) if dtype == "int32" else 0
    if dtype in FLOATS:
        product = a.array * b.array
    else:
        wide = a.array.astype("int64") * b.array
        product = ((wide + (1 << by >> 1)) >> by).astype("int32")
    return [p.op("mul", [a, b, p.scalar(by, "int8")], product)]


@case
def negate(p: Program) -> list[Value]:
    dtype = p.random.choice(NUMBERS)
    x = p.any(p.sizes(p.random.randint(0, 2)), dtype, True)
    for _ in range(2):
        points = [p.zero_point(dtype), p.zero_point(dtype)]
        total = sum(int(point.array[0]) for point in points)
        is_float = dtype in FLOATS
        y = -x.array if is_float else saturated(total - x.array.astype("int64"), dtype)
        x = p.op("negate", [x, *points], y)
    return [x]


@case
def clamp(p: Program) -> list[Value]:
    dtype = with_unsigned(p, NUMBERS)
    x = p.any(p.sizes(2), dtype, True)
    for _ in range(2):
        (low, high), mode = np.sort(p.draw([2], dtype)), nan_mode(p)
        y = np.minimum(EXTREMA["max", mode](x.array, low), high)
        bounds = [f"{bound} : {ELEMENTS[dtype]}" for bound in (low, high)]
        x = p.op("clamp", [x], y, min_val=bounds[0], max_val=bounds[1], nan_mode=mode)
    return [x]


@case
def select(p: Program) -> list[Value]:
    shapes, dtype = broadcast_shapes(p, 3), p.random.choice(NUMBERS)
    c, a, b = map(p.any, shapes, ["bool", dtype, dtype])
    if p.chance(0.5):
        c = p.op("logical_not", [c], ~c.array)
    return [p.op("select", [c, a, b], np.where(c.array, a.array, b.array))]


@case
def cast(p: Program) -> list[Value]:
    dtypes = [*NUMBERS, "bool", "int64"]
    source, target = with_unsigned(p, dtypes), with_unsigned(p, dtypes)
    x = p.any(p.sizes(2), source)
    if source in FLOATS and "int" in target:
        x = p.tensor((x.array * p.random.choice([4, 100, 2.0**14])).astype(source))
        if source == "float32" and target != "int64" and p.chance(0.5):
            x = p.tensor(x.array * np.float32(2**17))
        limit = min(np.iinfo(target).max, 2**62)
        y = np.clip(np.rint(x.array.astype("float64")), np.iinfo(target).min, limit)
        return [p.op("cast", [x], y.astype(target))]
    return [p.op("cast", [x], x.array.astype(target))]


@case
def table(p: Program) -> list[Value]:
    dtype = p.random.choice(["int8", "int16"])
    x = p.any(p.sizes(2), dtype)
    entries = p.tensor(p.draw([256 if dtype == "int8" else 513], dtype))
    wide, at = entries.array.astype("int32"), x.array.astype("int32")
    if dtype == "int8":
        return [p.op("table", [x, entries], entries.array[at + 128])]
    base, after = wide[(at >> 7) + 256], wide[(at >> 7) + 257]
    return [p.op("table", [x, entries], (base << 7) + (after - base) * (at & 127))]


def apply_scale(x: Array, multiplier: Any, by: Any, rounds_twice: bool) -> Array:
    x, by = x.astype("int64"), np.asarray(by, "int64")
    nudge = np.where(x >= 0, 1 << 30, -(1 << 30)) * (by > 31) * rounds_twice
    return np.asarray((x * multiplier + (1 << by >> 1) + nudge) >> by)


@case
def rescale(p: Program) -> list[Value]:
    source, target = p.random.choice(INTS), p.random.choice(INTS)
    x, per_channel, scale32 = p.any(p.sizes(2), source), p.chance(0.5), p.chance(0.7)
    count, bits = x.array.shape[-1] if per_channel else 1, 31 if scale32 else 15
    factors = p.numpy.integers(1 << bits - 1, 1 << bits, count)
    shifts = bits + p.numpy.integers(1, 12 if source == "int8" else 28, count)
    unsigned = [dtype == "int8" and p.chance(0.4) for dtype in (source, target)]
    points = [p.zero_point(source), p.zero_point(target)]
    views = [f"u{t}" if u else t for t, u in zip((source, target), unsigned)]
    twice = scale32 and p.chance(0.5)
    centred = x.array.view(views[0]).astype("int64") - points[0].array.view(views[0])
    y = apply_scale(centred, factors, shifts, twice) + points[1].array.view(views[1])
    arrays = factors.astype("int32" if scale32 else "int16"), shifts.astype("int8")
    result = p.op(
        "rescale",
        [x, *map(p.constant if p.chance(0.7) else p.input, arrays), *points],
        saturated(y, views[1]).view(target),
        scale32=scale32,
        rounding_mode="DOUBLE_ROUND" if twice else "SINGLE_ROUND",
        per_channel=per_channel,
        input_unsigned=unsigned[0],
        output_unsigned=unsigned[1],
    )
    return [result]


def padded(p: Program, x: Value, margins: Sequence[int], filler: Value) -> Value:
    y = np.pad(x.array, np.reshape(margins, (-1, 2)), constant_values=filler.array[0])
    return p.op("pad", [x, p.shape(margins), filler], y)


def sliced(p: Program, x: Value) -> Value:
    start = [p.random.randrange(n) for n in x.array.shape]
    size = [p.random.randint(1, n - at) for n, at in zip(x.array.shape, start)]
    y = x.array[tuple(slice(at, at + n) for at, n in zip(start, size))]
    reaches_end = [a + n == whole for a, n, whole in zip(start, size, x.array.shape)]
    size = [-1 if end and p.chance(0.3) else n for n, end in zip(size, reaches_end)]
    return p.op("slice", [x, p.shape(start), p.shape(size)], y)


def some_array(p: Program) -> Value:
    return p.any(p.sizes(p.random.randint(1, 4)), with_unsigned(p, [*NUMBERS, "bool"]))


@case
def slice_(p: Program) -> list[Value]:
    return [sliced(p, some_array(p))]


@case
def pad(p: Program) -> list[Value]:
    x = some_array(p)
    margins = [p.random.randint(0, 2) for _ in range(2 * x.array.ndim)]
    y = padded(p, x, margins, p.scalar(1, x.array.dtype.name))
    return [sliced(p, y) if p.chance(0.6) else y]


@case
def concat(p: Program) -> list[Value]:
    x = some_array(p)
    axis = p.random.randrange(x.array.ndim)
    for _ in range(2):
        shape, parts = list(x.array.shape), [x]
        for shape[axis] in p.sizes(p.random.randint(0, 2)):
            parts.insert(p.random.randint(0, 1), p.any(shape, x.array.dtype.name))
        y = np.concatenate([part.array for part in parts], axis)
        x = p.op("concat", parts, y, axis=f"{axis} : i32")
    return [x, sliced(p, x)]


@case
def reshape(p: Program) -> list[Value]:
    x = some_array(p)
    for _ in range(2):
        left, sizes = x.array.size, [1] * p.random.randint(int(x.array.size > 1), 4)
        for factor in (2, 3):
            while left % factor == 0:
                sizes[p.random.randrange(len(sizes))] *= factor
                left //= factor
        if sizes and p.chance(0.4):
            sizes[p.random.randrange(len(sizes))] = -1
        x = p.op("reshape", [x, p.shape(sizes)], x.array.reshape(sizes))
    return [x]


@case
def reverse(p: Program) -> list[Value]:
    x = some_array(p)
    axis = p.random.randrange(x.array.ndim)
    return [p.op("reverse", [x], np.flip(x.array, axis), axis=f"{axis} : i32")]


@case
def tile(p: Program) -> list[Value]:
    x = some_array(p)
    multiples = [p.random.randint(1, 3) for _ in x.array.shape]
    return [p.op("tile", [x, p.shape(multiples)], np.tile(x.array, multiples))]


@case
def transpose(p: Program) -> list[Value]:
    x = some_array(p)
    for _ in range(p.random.randint(1, 2)):
        perms = p.random.sample(range(x.array.ndim), x.array.ndim)
        x = p.op(
            "transpose", [x], x.array.transpose(perms), perms=numbers(perms, "i32")
        )
    return [x]


@case
def gather_and_scatter(p: Program) -> list[Value]:
    (n, k, c), dtype = p.sizes(3), p.random.choice(NUMBERS)
    w = p.random.randint(1, k)
    values, updates = p.any([n, k, c], dtype), p.any([n, w, c], dtype)
    at = p.tensor(np.array([p.random.sample(range(k), w) for _ in range(n)], "int32"))
    place, scattered = (np.arange(n)[:, None], at.array), values.array.copy()
    scattered[place] = updates.array
    return [
        p.op("gather", [values, at], values.array[place]),
        p.op("scatter", [values, at, updates], scattered),
    ]


@case
def resize(p: Program) -> list[Value]:
    dtype, is_bilinear = p.random.choice(["float32", "int8"]), p.chance(0.5)
    x = p.any([2, p.random.randint(2, 4), p.random.randint(2, 4), 2], dtype)
    y, scale, offsets, borders = x.array.astype("float64"), [], [], []
    for axis in (1, 2):
        up, down, length = p.random.randint(1, 5), p.random.randint(1, 4), y.shape[axis]
        offset = p.random.randint(-up, up - 1)
        border = -((length - 1) * up - offset) % down
        scale, offsets = [*scale, up, down], [*offsets, offset]
        borders.append(border)
        at, rest = np.divmod(
            np.arange(offset, (length - 1) * up + border + 1, down), up
        )
        a, b = (np.take(y, np.clip(at + n, 0, length - 1), axis) for n in (0, 1))
        part = rest.reshape([-1] + [1] * (3 - axis))
        blend = (a * (up - part) + b * part) / (up if dtype == "float32" else 1)
        y = blend if is_bilinear else np.where(2 * part >= up, b, a)
    result = y.astype("int32" if is_bilinear and dtype == "int8" else dtype)
    mode = "BILINEAR" if is_bilinear else "NEAREST_NEIGHBOR"
    return [
        p.op("resize", [x, *map(p.shape, (scale, offsets, borders))], result, mode=mode)
    ]


class Windows:
    """A random way to slide a window, and the size of an image that it fits."""

    def __init__(self, p: Program, dims: int, most_dilation: int) -> None:
        draw = p.random.randint
        self.kernel = [draw(1, 3) for _ in range(dims)]
        self.stride = [draw(1, 2) for _ in range(dims)]
        self.dilation = [draw(1, most_dilation) for _ in range(dims)]
        self.pad = [draw(0, k - 1) for k in self.kernel for _ in range(2)]
        self.count = [draw(3, 4) for _ in range(dims)]
        self.image = [
            (n - 1) * s + (k - 1) * d + 1 - sum(self.pad[2 * i : 2 * i + 2])
            for i, (n, s, k, d) in enumerate(
                zip(self.count, self.stride, self.kernel, self.dilation)
            )
        ]

    def taps(self, image: Array, filler: float) -> Array:
        """For each place in the window, the element that it covers at each position."""
        margins = np.reshape([0, 0, *self.pad, 0, 0], (-1, 2))
        whole, taps = (
            np.pad(image.astype("float64"), margins, constant_values=filler),
            [],
        )
        for place in itertools.product(*map(range, self.kernel)):
            parts = zip(place, self.dilation, self.stride, self.count)
            ranges = [
                slice(at * d, at * d + (n - 1) * s + 1, s) for at, d, s, n in parts
            ]
            taps.append(whole[(slice(None), *ranges)])
        return np.stack(taps)


def factors(p: Program, *shapes: Sequence[int]) -> tuple[list[Value], list[Array], str]:
    """Two factors and their zero points, the factors less those, and the type of a sum."""
    dtype = p.random.choice(["float32", "int8"])
    values, points = (
        [p.any(s, dtype) for s in shapes],
        [p.zero_point(dtype) for _ in shapes],
    )
    centred = [x.array.astype("float64") - z.array for x, z in zip(values, points)]
    return [*values, *points], centred, "int32" if dtype == "int8" else dtype


def convolved(
    p: Program, name: str, operands: list[Value], sums: Array, dtype: str, **attrs: str
) -> list[Value]:
    bias = p.numpy.integers(-9, 9, p.random.choice([1, sums.shape[-1]])).astype(dtype)
    operands.insert(2, p.constant(bias) if p.chance(0.5) else p.input(bias))
    result = (sums + bias).astype(dtype)
    return [p.op(name, operands, result, acc_type=ELEMENTS[dtype], **attrs)]


def convolution(name: str, p: Program) -> list[Value]:
    w, (n, c, f) = Windows(p, 3 if name == "conv3d" else 2, 2), p.sizes(3)
    is_depthwise = name == "depthwise_conv2d"
    shape = [*w.kernel, c, f] if is_depthwise else [f, *w.kernel, c]
    operands, (x, weight), dtype = factors(p, [n, *w.image, c], shape)
    if is_depthwise:
        sums = np.einsum("tnhwc,tcf->nhwcf", w.taps(x, 0), weight.reshape(-1, c, f))
        sums = sums.reshape(n, *w.count, c * f)
    else:
        sums = np.einsum("t...c,ftc->...f", w.taps(x, 0), weight.reshape(f, -1, c))
    if p.chance(0.4):
        operands[0] = padded(p, operands[0], [0, 0, *w.pad, 0, 0], operands[2])
        w.pad = [0] * len(w.pad)
    steps = {"pad": w.pad, "stride": w.stride, "dilation": w.dilation}
    attrs = {key: numbers(value) for key, value in steps.items()}
    return convolved(p, name, operands, sums, dtype, **attrs)


@case
def transpose_conv2d(p: Program) -> list[Value]:
    (n, c, f, kh, kw, sy, sx), h, w = p.sizes(7), 3, 4
    operands, (x, weight), dtype = factors(p, [n, h, w, c], [f, kh, kw, c])
    sums = np.zeros([n, (h - 1) * sy + kh + 4, (w - 1) * sx + kw + 4, f])
    for i, j in itertools.product(range(kh), range(kw)):
        sums[:, i + 2 :: sy, j + 2 :: sx][:, :h, :w] += x @ weight[:, i, j].T
    pad = [p.random.randint(max(1 - k, -1), 2) for k in (kh, kh, kw, kw)]
    rows, columns = sums.shape[1] - 2 + pad[1], sums.shape[2] - 2 + pad[3]
    sums = sums[:, 2 - pad[0] : rows, 2 - pad[2] : columns]
    attrs = {"out_pad": numbers(pad), "stride": numbers([sy, sx])}
    return convolved(p, "transpose_conv2d", operands, sums, dtype, **attrs)


@case
def matmul(p: Program) -> list[Value]:
    n, h, c, w = p.sizes(4)
    operands, (a, b), dtype = factors(p, [n, h, c], [n, c, w])
    return [p.op("matmul", operands, (a @ b).astype(dtype))]


@case
def matmul_to_48_bits(p: Program) -> list[Value]:
    a, b, zero = (
        p.any([1, 2, 9], "int16"),
        p.any([1, 9, 3], "int16"),
        p.zero_point("int16"),
    )
    sums = p.op("matmul", [a, b, zero, zero], a.array.astype("int64") @ b.array, "i48")
    return [p.op("cast", [sums], sums.array)]


@case
def pools(p: Program) -> list[Value]:
    w, dtype, mode = (
        Windows(p, 2, 1),
        p.random.choice(["float32", *INTS[:2]]),
        nan_mode(p),
    )
    x = p.any([2, *w.image, 3], dtype, True)
    steps = {"kernel": w.kernel, "stride": w.stride, "pad": w.pad}
    attrs: dict[str, Any] = {key: numbers(value) for key, value in steps.items()}
    taps = w.taps(x.array, -np.inf if mode == "PROPAGATE" else np.nan)
    greatest = EXTREMA["max", mode].reduce(taps).astype(dtype)
    points = [p.zero_point(dtype), p.zero_point(dtype)]
    sums = w.taps(x.array.astype("float64") - points[0].array, 0).sum(0)
    count = w.taps(np.ones(x.array.shape), 0).sum(0).astype("int64")
    if dtype == "float32":
        mean, accumulator = (sums / count).astype(dtype), "f32"
    else:
        bits = np.ceil(np.log2(count)).astype("int64")
        scaled = apply_scale(sums, ((2**30 + 1) << bits) // count, 30 + bits, False)
        mean, accumulator = saturated(scaled + points[1].array, dtype), "i32"
    return [
        p.op("max_pool2d", [x], greatest, nan_mode=mode, **attrs),
        p.op("avg_pool2d", [x, *points], mean, acc_type=accumulator, **attrs),
    ]


@case
def fourier(p: Program) -> list[Value]:
    shape, inverse = [2, *p.random.choices([1, 2, 4, 8], k=2)], p.chance(0.5)
    a, b = p.any(shape, "float32"), p.any(shape, "float32")

    def parts(z: Array) -> list[tuple[str, Array]]:
        halves = z.real.astype("float32"), z.imag.astype("float32")
        return [(p.type_of(half, False), half) for half in halves]

    z = a.array + 1j * b.array
    full = np.fft.ifft2(z, norm="forward") if inverse else np.fft.fft2(z)
    return [
        *p.op_of_types("fft2d", [a, b], parts(full), inverse=inverse),
        *p.op_of_types("rfft2d", [a], parts(np.fft.rfft2(a.array))),
    ]


# The bits of the fraction, the least and the greatest exponent, and the greatest number.
SCALED = {
    "f8E5M2": (2, -14, 15, 57344),
    "f8E4M3FN": (3, -6, 8, 448),
    "f6E3M2FN": (2, -2, 4, 28),
    "f6E2M3FN": (3, 0, 2, 7.5),
    "f4E2M1FN": (1, 0, 2, 6),
    "!tosa.mxint8": (6, 0, 0, 127 / 64),
}
BLOCKS = {"block_size": "BLOCK_SIZE_32"}


def to_block_scaled(p: Program, element: str, batch: int) -> tuple[list[Value], Array]:
    """Data and its scales, and the numbers that they stand for."""
    fraction, least, top, largest = SCALED[element]
    x = p.input(p.numpy.normal(0, 10, [batch, 3, 64]).astype("float32"))
    blocks = x.array.reshape(batch, 3, 2, 32).astype("float64")
    scales = 2 ** (np.floor(np.log2(np.abs(blocks).max(3))) - top)
    lowest = -2 if element == "!tosa.mxint8" else -largest
    exact = np.clip(blocks / scales[..., None], lowest, largest)
    step = 2 ** (np.clip(np.floor(np.log2(np.abs(exact))), least, top) - fraction)
    y = (np.rint(exact / step) * step * scales[..., None]).reshape(batch, 3, 64)
    parts = [
        (p.type_of(y, False, element), y),
        (p.type_of(scales, False, "f8E8M0FNU"), scales),
    ]
    return p.op_of_types("cast_to_block_scaled", [x], parts, **BLOCKS), y


@case
def block_scaled(p: Program) -> list[Value]:
    element = p.random.choice(list(SCALED))
    left, a = to_block_scaled(p, element, 2)
    right, b = to_block_scaled(p, element, p.random.randint(1, 2))
    product = (a @ b.transpose(0, 2, 1)).astype("float32")
    return [
        p.op("cast_from_block_scaled", left, a.astype("float32"), **BLOCKS),
        p.op("matmul_t_block_scaled", left + right, product, **BLOCKS),
    ]


SHAPE_OPS: dict[str, Callable[..., Any]] = {
    "add": np.add,
    "sub": lambda a, b: a - b,
    "mul": np.multiply,
    "div_ceil": lambda a, b: -(-a // b),
    "div_floor": np.floor_divide,
    "mod": np.mod,
    "max": np.maximum,
    "min": np.minimum,
    "exp2": lambda a: 2**a,
    "log2_ceil": lambda a: np.ceil(np.log2(a)),
    "log2_floor": lambda a: np.floor(np.log2(a)),
}


@case
def shapes(p: Program) -> list[Value]:
    def shape_op(name: str, operands: list[Value], sizes: Any, **attrs: str) -> Value:
        result = f"!tosa.shape<{len(sizes)}>", np.asarray(sizes, "int64")
        return p.op_of_types(name, operands, [result], **attrs)[0]

    x, one = (
        p.input(p.draw([p.random.randint(4, 7)], "int8"), True),
        p.constant(np.ones(1, "int32")),
    )
    size = shape_op("dim", [x], x.array.shape, axis="0 : i32")
    both = shape_op("concat_shape", [p.shape([9]), size], [9, *size.array])
    a, b = shape_op("slice_shape", [both, one, one], size.array), p.shape(p.sizes(1))
    results = []
    for name, model in SHAPE_OPS.items():
        operands = [a] if "2" in name else [a, b]
        sizes = shape_op(f"{name}_shape", operands, model(*(s.array for s in operands)))
        margins = shape_op("concat_shape", [sizes, b], [*sizes.array, *b.array])
        y = np.pad(x.array, margins.array, constant_values=1)
        results.append(p.op("pad", [x, margins, p.scalar(1, "int8")], y))
    return results


@case
def control(p: Program) -> list[Value]:
    """Doubles a tensor until its first element passes a limit, then negates it or not."""
    x = p.input(np.array([p.random.randint(1, 9), -2], "int32"))
    limit, flag = (
        p.tensor(np.array([p.random.randint(1, 99)], "int32")),
        p.any([], "bool"),
    )
    zero, one, t, y = p.shape([0]), p.shape([1]), x.type, x.array
    while y[0] < limit.array[0]:
        y = y + y
    loop = f"""tosa.while_loop (%x = {x.name}) : ({t}) -> {t} {{
    %first = tosa.slice %x, {zero.name}, {one.name} : ({t}, {zero.type}, {one.type}) -> tensor<1xi32>
    %goes_on = tosa.greater {limit.name}, %first : ({limit.type}, tensor<1xi32>) -> tensor<1xi1>
    tosa.yield %goes_on : tensor<1xi1>
  }} do {{
  ^body(%x: {t}):
    %twice = tosa.add %x, %x : ({t}, {t}) -> {t}
    tosa.yield %twice : {t}
  }}"""
    doubled = p.define(loop, t, y)
    branch = f"""tosa.cond_if {flag.name} (%x = {doubled.name}) : {flag.type} ({t}) -> {t} {{
  ^then(%x: {t}):
    %flipped = tosa.bitwise_not %x : ({t}) -> {t}
    tosa.yield %flipped : {t}
  }} else {{
  ^else(%x: {t}):
    tosa.yield %x : {t}
  }}"""
    return [p.define(branch, t, ~y if flag.array else y)]


@case
def variables(p: Program) -> list[Value]:
    first, name = p.draw(p.sizes(2), with_unsigned(p, NUMBERS)), f"@v{len(p.globals)}"
    new = p.input(p.draw(first.shape, first.dtype.name), True)
    p.globals.append(f"tosa.variable {name} = {literal(first)} : {new.type}\n")
    read = f"tosa.variable_read {name} : {new.type}"
    before = p.define(read, new.type, first)
    p.lines.append(f"tosa.variable_write {name}, {new.name} : {new.type}")
    return [before, p.define(read, new.type, new.array)]


CASES |= {name: partial(elementwise, name) for name in ELEMENTWISE}
CASES |= {f"{which}imum": partial(extremum, which) for which in ("max", "min")}
for kind in ("all", "any", "max", "min", "product", "sum"):
    CASES[f"reduce_{kind}"] = partial(reduction, kind)
for kind in ("logical_left", "logical_right", "arithmetic_right"):
    CASES[f"{kind}_shift"] = partial(shift, f"{kind}_shift")
for kind in ("conv2d", "conv3d", "depthwise_conv2d"):
    CASES[kind] = partial(convolution, kind)
