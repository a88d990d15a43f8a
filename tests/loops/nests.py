#!/usr/bin/env python3
"""Compiles seeded random loop nests with and without optimisation, and compares every bit that they write.

The nests are imperfect and triangular, step backwards and in strides, and carry dependences through arrays and
scalars. Each runs at several sizes, 0 among them, and with arguments that overlap.

    tests/loops/nests.py --terrace target/release/terrace --seed 1 --count 10000
"""

from __future__ import annotations

import argparse
import collections
import ctypes
import itertools
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

SIDE = 140  # every extent
MIDDLE = 48  # the position of the subscript 0
SIZES = (0, 1, 9, 24, 37)
RANKS = {"a": 2, "b": 2, "c": 2, "x": 1, "y": 1}
SCALARS = ("s", "t")
KINDS = ("affine", "scf", "fortran")
BATCH = 25
FATES = re.compile(
    r"raised to an? \w+|triangular|interchanged|made parallel|packed|jammed|tiled$|by rows|split",
    re.MULTILINE,
)

# A factor for each variable, and the constant under "".
Linear = dict[str, int]


@dataclass
class Element:
    array: str
    subscripts: list[Linear]


@dataclass
class Operation:
    sign: str
    left: Expression
    right: Expression


# A string is a scalar, a number is a constant, and a sum is converted to the type of the elements.
Expression = Element | Operation | str | int | Linear


@dataclass
class Assignment:
    target: Element | str
    value: Expression


@dataclass
class Loop:
    variable: str
    lower: Linear
    upper: Linear  # excluded
    step: int  # if it is negative, the loop starts just under `upper`
    body: list[Loop | Assignment]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        # Most optimisable nests are tame, and most mistakes are next to those.
        self.wildness = self.random.choice([0.03, 0.1, 0.3])

    def is_wild(self) -> bool:
        return self.random.random() < self.wildness

    def subscript(self, variable: str | None, around: list[str]) -> Linear:
        linear = {variable: 1} if variable else {}
        if self.is_wild():
            linear[""] = self.random.choice([-2, -1, 1, 2])
        if variable and self.is_wild():
            other = self.random.choice(around)
            change = self.random.choice(
                [{variable: -1}, {variable: 2}, {other: 1}, {other: -1}]
            )
            linear.update(change)
        return linear

    def element(self, around: list[str], arrays: str = "aabbcxy") -> Element:
        array = self.random.choice(arrays)
        variables: list[str | None] = [
            *self.random.sample(around[-3:], len(around[-3:])),
            None,
            None,
        ]
        if self.is_wild():
            variables = [self.random.choice(variables) for _ in variables]
        return Element(
            array,
            [
                self.subscript(variable, around)
                for variable in variables[: RANKS[array]]
            ],
        )

    def expression(self, around: list[str], depth: int) -> Expression:
        if depth and self.random.random() < 0.7:
            return Operation(
                self.random.choice("++-*"),
                *(self.expression(around, depth - 1) for _ in "lr"),
            )
        if self.is_wild():
            others: list[Expression] = [
                *SCALARS,
                3,
                {self.random.choice(around): 1, "": 1},
            ]
            return self.random.choice(others)
        return self.element(around)

    def term(self, around: list[str]) -> Expression:
        left: Expression = self.element(around, "aaabx")
        if self.random.random() < 0.3:
            left = Operation("*", 3, left)
        return Operation("*", left, self.element(around, "abbbx"))

    def assignment(self, around: list[str]) -> Assignment:
        target: Element | str = self.element(
            around, "ccccyab" if len(around) != 1 else "yyxc"
        )
        if self.is_wild():
            target = self.random.choice(SCALARS)
        if self.random.random() < (0.8 if len(around) > 2 else 0.3):
            return Assignment(
                target, Operation(self.random.choice("+++-"), target, self.term(around))
            )
        return Assignment(
            target, self.expression(around, self.random.choice([0, 1, 1, 2]))
        )

    def header(self, around: list[str], body: list[Loop | Assignment]) -> Loop:
        lower: Linear = {"": self.random.choice([0, 0, 1])}
        upper: Linear = {"n": 1, "": self.random.choice([0, 0, -1])}
        if self.random.random() < 0.1:
            upper = {"": self.random.choice([3, 17, 35])}
        if around and self.random.random() < 0.25:
            outer, shift = self.random.choice(around), self.random.choice([0, 1])
            edge = self.random.choice(
                [{outer: 1, "": shift}] * 3 + [{"n": 1, outer: -1}]
            )
            lower, upper = self.random.choice([(lower, edge), (edge, upper)])
        step = self.random.choice([-1, -1, 2, 3, -2]) if self.is_wild() else 1
        return Loop("ijkl"[len(around)], lower, upper, step, body)

    def loop(self, around: list[str], depth: int) -> Loop:
        inside = [*around, "ijkl"[len(around)]]
        body: list[Loop | Assignment] = []
        if depth == 2 and self.random.random() < 0.25:
            scalar, target = self.random.choice(SCALARS), self.element(inside, "ccya")
            update = Assignment(
                scalar,
                Operation("+", scalar, self.term([*inside, "ijkl"[len(inside)]])),
            )
            if not self.is_wild():
                first: list[Expression] = [target, 0]
                body.append(Assignment(scalar, self.random.choice(first)))
            last: list[Expression] = [scalar, Operation("+", target, scalar)]
            body += [
                self.header(inside, [update]),
                Assignment(target, self.random.choice(last)),
            ]
        else:
            body.append(
                self.loop(inside, depth - 1) if depth > 1 else self.assignment(inside)
            )
        while self.random.random() < 0.25:
            extra = (
                self.loop(inside, depth - 1)
                if depth > 1 and self.random.random() < 0.4
                else self.assignment(inside)
            )
            body.insert(self.random.randint(0, len(body)), extra)
        return self.header(around, body)

    def elimination(self) -> Loop:
        def at(*variables: str) -> Element:
            array = "a" if self.is_wild() else "c"
            return Element(
                array,
                [
                    self.subscript(variable, sorted({"i", *variables}))
                    for variable in variables
                ],
            )

        def beyond(variable: str, body: list[Loop | Assignment]) -> Loop:
            start = self.random.choice([0, 2]) if self.is_wild() else 1
            return Loop(
                variable, {"i": 1, "": start}, {"n": 1, "": -self.is_wild()}, 1, body
            )

        target, column = at("j", "k"), at("j", "i")
        update = Assignment(
            target, Operation("-", target, Operation("*", at("j", "i"), at("i", "k")))
        )
        scaling = Assignment(column, Operation("*", column, at("i", "i")))
        return Loop(
            "i", {}, {"n": 1}, 1, [beyond("j", [scaling, beyond("k", [update])])]
        )

    def sweeps(self) -> Loop:
        def near(array: str, reach: int) -> Element:
            return Element(
                array,
                [
                    {variable: 1, "": self.random.randint(-reach, reach)}
                    for variable in "jk"
                ],
            )

        def sweep() -> Loop:
            value = Operation(
                "+",
                near(self.random.choice("abc"), 2),
                near(self.random.choice("abc"), 1),
            )
            return self.header(
                ["i"],
                [
                    self.header(
                        ["i", "j"],
                        [Assignment(near(self.random.choice("abc"), 0), value)],
                    )
                ],
            )

        body = [sweep() for _ in range(self.random.randint(1, 3))]
        if self.random.random() < 0.5:
            for loop in body:
                loop.lower, loop.upper = body[0].lower, body[0].upper
        return Loop("i", {}, {"": 3}, 1, [*body])

    def nest(self) -> Loop:
        if self.random.random() < 0.2:
            return self.random.choice([self.elimination, self.sweeps, self.sweeps])()
        return self.loop([], self.random.choice([1, 2, 2, 2, 2, 3, 3, 3]))


def infix(linear: Linear, prefix: str = "") -> str:
    return (
        " + ".join(
            f"({factor}) * {prefix}{name}" if name else f"({factor})"
            for name, factor in linear.items()
        )
        or "0"
    )


def shifted(linear: Linear, by: int) -> Linear:
    return {**linear, "": linear.get("", 0) + by}


def as_fortran(name: str, nest: Loop, is_float: bool, choices: random.Random) -> str:
    ty = "real(8)" if is_float else "integer(8)"

    def text(value: Expression) -> str:
        if isinstance(value, Operation):
            both = f"{text(value.left)} {value.sign} &\n{text(value.right)}"
            return f"({both})"
        if isinstance(value, Element) and is_flat and len(value.subscripts) == 2:
            row, column = (
                infix(shifted(subscript, MIDDLE)) for subscript in value.subscripts
            )
            return f"{value.array}(({row}) * m + {column} + 1)"
        if isinstance(value, Element):
            return f"{value.array}({', '.join(infix(subscript) for subscript in value.subscripts[::-1])})"
        return (
            value
            if isinstance(value, str)
            else f"({infix(value)})"
            if isinstance(value, dict)
            else f"{value}_8"
        )

    def lines(node: Loop | Assignment) -> Iterator[str]:
        if isinstance(node, Assignment):
            yield f"{text(node.target)} = {text(node.value)}"
            return
        ends = [infix(node.lower), infix(shifted(node.upper, -1))][
            :: 1 if node.step > 0 else -1
        ]
        yield f"do {node.variable} = {ends[0]}, {ends[1]}, {node.step}"
        for inner in node.body:
            yield from lines(inner)
        yield "end do"

    extent = choices.choice(
        [f"-{MIDDLE}:{SIDE - MIDDLE - 1}", f"-{MIDDLE}:m - {MIDDLE + 1}", f"-{MIDDLE}:"]
    )
    # Only arrays of assumed shape that are targets may overlap.
    is_shaped = extent.endswith(":")
    is_flat = not is_shaped and choices.random() < 0.3
    shapes = {1: extent, 2: "*" if is_flat else f"{extent}, {extent}"}
    section = f"c({choices.choice([':', ':', ':', 'm:1:-1'])}, {choices.choice([':', ':', ':', 'm:1:-1'])})"
    calls = [f"call nest(n, m, a, b, {section if is_shaped else 'c'}, x, y)"]
    if is_shaped:
        calls = [
            "if (overlaps /= 0) then",
            "call nest(n, m, a, b, a, x, x)",
            "else",
            *calls,
            "end if",
        ]
    after = choices.sample(
        ["x(-40) = s", "x(-41) = t", "x(-42) = i", "x(-43) = j + k"],
        choices.choice([0, 0, 1, 2]),
    )
    return "\n".join([
        f"subroutine {name}(n, m, overlaps, a, b, c, x, y) bind(c)",
        "integer, value :: n, m, overlaps",
        f"{ty}, target :: a(m, m), b(m, m), c(m, m), x(m), y(m)",
        *calls,
        "contains",
        "subroutine nest(n, m, a, b, c, x, y)",
        "integer :: n, m, i, j, k, l",
        f"{ty} :: s, t",
        *(f"{ty}{', target' * is_shaped} :: {array}({shapes[rank]})" for array, rank in RANKS.items()),
        "s = 1; t = 2; j = 0; k = 0",
        *lines(nest),
        *after,
        "end subroutine",
        "end subroutine\n",
    ])  # fmt: skip


class MlirWriter:
    def __init__(self, is_affine: bool, is_float: bool, choices: random.Random) -> None:
        self.is_affine, self.is_float, self.choices = is_affine, is_float, choices
        self.ty = "f64" if is_float else "i64"
        self.counter = (
            "index" if is_affine else choices.choice(["index", "index", "i32", "i8"])
        )
        self.are_scalars_in_memory = choices.random() < 0.3
        extent = choices.choice(["?", str(SIDE)])
        strided = choices.random() < 0.2
        layout = {
            rank: f", strided<[{', '.join('?' * rank)}], offset: ?>" * strided
            for rank in (1, 2)
        }
        self.types = {
            array: f"memref<{f'{extent}x' * rank}{self.ty}{layout[rank]}>"
            for array, rank in RANKS.items()
        }
        self.is_flat = (
            extent == "?"
            and not strided
            and self.counter != "i8"
            and choices.random() < 0.5
        )
        self.lines: list[str] = []
        self.numbers = itertools.count()
        self.values: dict[str, str] = {}

    def op(self, text: str) -> str:
        name = f"%{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return name

    def applied(self, linear: Linear) -> str:
        dims = [name for name in linear if name not in ("", "n")]
        operands = ", ".join(self.values[name] for name in dims)
        return (
            f"affine_map<({', '.join(dims)})[n] -> ({infix(linear)})>({operands})[%n]"
        )

    def integer(self, linear: Linear) -> str:
        if self.is_affine:
            return self.op(f"affine.apply {self.applied(linear)}")
        total = self.op(f"arith.constant {linear.get('', 0)} : {self.counter}")
        for name, factor in linear.items():
            if name:
                scale = self.op(f"arith.constant {factor} : {self.counter}")
                term = self.op(
                    f"arith.muli {self.values[name]}, {scale} : {self.counter}"
                )
                total = self.op(f"arith.addi {total}, {term} : {self.counter}")
        return total

    def index(self, linear: Linear) -> str:
        return self.widened(self.integer(linear))

    def widened(self, value: str) -> str:
        return (
            value
            if self.counter == "index"
            else self.op(f"arith.index_cast {value} : {self.counter} to index")
        )

    def place(self, target: Element | str) -> str:
        if isinstance(target, str):
            return f"%{target}[] : memref<{self.ty}>"
        if self.is_flat and len(target.subscripts) == 2:
            row, column = (
                self.integer(shifted(subscript, MIDDLE))
                for subscript in target.subscripts
            )
            position = f"{row} * symbol(%m) + {column}"
            if not self.is_affine:
                start = self.op(
                    f"arith.muli {row}, {self.values['m']} : {self.counter}"
                )
                position = self.widened(
                    self.op(f"arith.addi {start}, {column} : {self.counter}")
                )
            return f"%flat_{target.array}[{position}] : memref<?x{self.ty}>"
        subscripts = ", ".join(
            self.index(shifted(subscript, MIDDLE)) for subscript in target.subscripts
        )
        return f"%{target.array}[{subscripts}] : {self.types[target.array]}"

    def value(self, value: Expression) -> str:
        if isinstance(value, Operation):
            name = {"+": "add", "-": "sub", "*": "mul"}[value.sign] + "if"[
                self.is_float
            ]
            return self.op(
                f"arith.{name} {self.value(value.left)}, {self.value(value.right)} : {self.ty}"
            )
        if isinstance(value, int):
            return self.op(f"arith.constant {value}{'.0' * self.is_float} : {self.ty}")
        if isinstance(value, dict):
            wide = self.op(f"arith.index_cast {self.index(value)} : index to i64")
            return (
                self.op(f"arith.sitofp {wide} : i64 to f64") if self.is_float else wide
            )
        if isinstance(value, str) and not self.are_scalars_in_memory:
            return self.values[value]
        return self.op(
            f"{'affine' if self.is_affine else 'memref'}.load {self.place(value)}"
        )

    def write(self, node: Loop | Assignment) -> None:
        if isinstance(node, Loop):
            self.loop(node)
        elif isinstance(node.target, str) and not self.are_scalars_in_memory:
            self.values[node.target] = self.value(node.value)
        else:
            operands = f"{self.value(node.value)}, {self.place(node.target)}"
            self.lines.append(
                f"{'affine' if self.is_affine else 'memref'}.store {operands}"
            )

    def loop(self, loop: Loop) -> None:
        number = next(self.numbers)
        carried = (
            []
            if self.are_scalars_in_memory
            else [name for name in SCALARS if writes(loop, name)]
        )
        types = ", ".join([self.ty] * len(carried))
        arguments = ", ".join(
            f"%{name}{number} = {self.values[name]}" for name in carried
        )
        tail = f" iter_args({arguments}) -> ({types})" * bool(carried)
        if self.is_affine:
            head = f"{self.applied(loop.lower)} to {self.applied(loop.upper)} step {abs(loop.step)}{tail}"
        else:
            lower, upper, step = (
                self.integer(linear)
                for linear in (loop.lower, loop.upper, {"": abs(loop.step)})
            )
            head = f"{lower} to {upper} step {step}{tail} : {self.counter}"
        dialect = "affine" if self.is_affine else "scf"
        self.lines.append(
            f"%r{number}:{len(carried)} = " * bool(carried)
            + f"{dialect}.for %v{number} = {head} {{"
        )
        self.values.update(
            {name: f"%{name}{number}" for name in carried},
            **{loop.variable: f"%v{number}"},
        )
        if loop.step < 0:
            mirrored = collections.Counter({"": -1, loop.variable: -1})
            mirrored.update(loop.lower)
            mirrored.update(loop.upper)
            self.values[loop.variable] = self.integer(dict(mirrored))
        for inner in loop.body:
            self.write(inner)
        if carried:
            self.lines.append(
                f"{dialect}.yield {', '.join(self.values[name] for name in carried)} : {types}"
            )
        self.lines.append("}")
        self.values.update(
            {name: f"%r{number}#{position}" for position, name in enumerate(carried)}
        )

    def function(self, name: str, nest: Loop) -> str:
        narrow = self.counter != "index"
        self.values["n"] = (
            self.op(f"arith.index_cast %n : index to {self.counter}")
            if narrow
            else "%n"
        )
        if self.is_flat:
            self.lines.append(
                f"%m = memref.dim %a, {self.op('arith.constant 1 : index')} : {self.types['a']}"
            )
            self.values["m"] = (
                self.op(f"arith.index_cast %m : index to {self.counter}")
                if narrow
                else "%m"
            )
            for array in "abc":
                types = f"{self.types[array]} into memref<?x{self.ty}>"
                self.lines.append(
                    f"%flat_{array} = memref.collapse_shape %{array} [[0, 1]] : {types}"
                )
        for first, scalar in enumerate(SCALARS):
            self.lines.append(f"%{scalar} = memref.alloca() : memref<{self.ty}>")
            self.write(Assignment(scalar, first + 1))
        self.write(nest)
        for position, scalar in enumerate(
            self.choices.sample(SCALARS, self.choices.choice([0, 0, 1, 2]))
        ):
            self.write(Assignment(Element("x", [{"": -40 - position}]), scalar))
        arrays = ", ".join(f"%{array}: {ty}" for array, ty in self.types.items())
        head = f"func.func @{name}(%n: index, {arrays}) attributes {{llvm.emit_c_interface}} {{"
        return "\n".join([head, *self.lines, "return", "}\n"])


def writes(node: Loop | Assignment, scalar: str) -> bool:
    return (
        node.target == scalar
        if isinstance(node, Assignment)
        else any(writes(inner, scalar) for inner in node.body)
    )


def source(kind: str, seed: int, is_float: bool) -> str:
    nest, choices = Generator(seed).nest(), random.Random(-seed)
    if kind == "fortran":
        return as_fortran(f"nest{seed}", nest, is_float, choices)
    return MlirWriter(kind == "affine", is_float, choices).function(f"nest{seed}", nest)


def run(
    library: ctypes.CDLL, kind: str, seed: int, start: Any, size: int, overlap: int
) -> Any:
    """The memory of all the arrays after a call. With an `overlap`, `c` and `y` start in `a` and `x`."""
    memory = start.copy()
    offsets = {array: position * SIDE * SIDE for position, array in enumerate(RANKS)}
    if kind == "fortran":
        pointers = [
            ctypes.c_void_p(memory.ctypes.data + 8 * offset)
            for offset in offsets.values()
        ]
        library[f"nest{seed}"](size, SIDE, overlap, *pointers)
    else:
        if overlap:
            offsets.update(c=offsets["a"] + overlap - 1, y=offsets["x"] + overlap - 1)
        layouts = {1: [SIDE, 1], 2: [SIDE, SIDE, SIDE, 1]}
        words = [
            np.array([0, memory.ctypes.data + 8 * offsets[it], 0, *layouts[rank]])
            for it, rank in RANKS.items()
        ]
        library[f"_mlir_ciface_nest{seed}"](
            ctypes.c_long(size), *(ctypes.c_void_p(it.ctypes.data) for it in words)
        )
    if memory.dtype == np.float64:
        memory[np.isnan(memory)] = np.nan
    return memory.view(np.int64)


def check(
    options: argparse.Namespace,
    batch: int,
    seeds: range,
    folder: Path,
    fates: collections.Counter[str],
) -> int:
    """Compares the nests of `seeds`, and returns how many differ."""
    kind = options.kinds[batch % len(options.kinds)]
    is_float = batch // len(options.kinds) % 2 == (kind != "fortran")
    # At -O3, the sums of MLIR's floats may be reordered.
    level = "-O2" if is_float and kind != "fortran" else "-O3"
    path = folder / f"nests{seeds[0]}.{'f90' if kind == 'fortran' else 'mlir'}"
    path.write_text("".join(source(kind, seed, is_float) for seed in seeds))
    builds = [
        ["-O0", str(path)],
        [level, "--remarks", *shlex.split(options.flags), str(path)],
    ]
    if options.passes:
        level, builds[1] = (
            options.passes,
            [
                "-O0",
                str(path.with_suffix(".changed.mlir")),
                *shlex.split(options.flags),
            ],
        )
        subprocess.run(
            [
                options.terrace,
                "opt",
                *shlex.split(options.passes),
                path,
                "-o",
                builds[1][1],
            ],
            check=True,
        )
        fates["loops made or removed"] += abs(
            Path(builds[1][1]).read_text().count(".for")
            - path.read_text().count(".for")
        )
    libraries: list[ctypes.CDLL] = []
    for flags in builds:
        output = path.with_suffix(f".{len(libraries)}.so")
        command = [options.terrace, "build", *flags, "--emit=shared", "-o", str(output)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            sys.exit(f"{kind}, seeds {seeds}:\n{done.stderr}")
        fates.update(re.findall(FATES, done.stderr))
        libraries.append(ctypes.CDLL(str(output)))
    numbers, length = np.random.default_rng(seeds[0]), len(RANKS) * SIDE * SIDE
    start = (
        numbers.uniform(-0.3, 0.3, length)
        if is_float
        else numbers.integers(-9, 10, length)
    )
    wrong = 0
    for seed in seeds:
        for size, overlap in [(size, 0) for size in SIZES] + [(24, 1), (24, 2)] * (
            not options.passes
        ):
            plain, optimised = (
                run(library, kind, seed, start, size, overlap) for library in libraries
            )
            if not np.array_equal(plain, optimised):
                print(
                    f"{kind} nest {seed} differs at {level}, with n = {size} and overlap {overlap}:",
                    flush=True,
                )
                print(source(kind, seed, is_float))
                wrong += 1
                break
    return wrong


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--terrace", default=os.environ.get("TERRACE", "terrace"))
    parser.add_argument("--seed", type=int, default=1, help="that of the first nest")
    parser.add_argument("--count", type=int, default=6 * BATCH)
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument(
        "--flags", default="", help="more flags for the optimised build"
    )
    parser.add_argument(
        "--passes",
        help="check these passes of `opt` instead, on arguments that do not overlap",
    )
    options = parser.parse_args()
    fates: collections.Counter[str] = collections.Counter()
    seeds, wrong = range(options.seed, options.seed + options.count), 0
    # Even a short run has each kind of loop, on integers and on floats.
    size = max(1, min(BATCH, options.count // (2 * len(options.kinds))))
    with tempfile.TemporaryDirectory() as folder:
        for batch, first in enumerate(range(0, len(seeds), size)):
            wrong += check(
                options, batch, seeds[first : first + size], Path(folder), fates
            )
    print(
        f"{wrong} of {len(seeds)} nests differ;",
        ", ".join(f"{fate}: {count}" for fate, count in sorted(fates.items())),
    )
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
