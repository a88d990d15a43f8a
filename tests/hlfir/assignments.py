#!/usr/bin/env python3
"""Run seeded random array assignments, WHEREs and FORALLs, and compare each result with a NumPy model.

The statements read and write overlapping, reversed, strided and empty sections of a few arrays. All values are small
whole numbers, so each order of evaluation gives the same bits.
"""

from __future__ import annotations

import argparse
import itertools
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]
State = dict[str, Array]
Shape = tuple[int, ...]
Indices = dict[str, int]

MODULUS = 7


@dataclass
class Variable:
    """A name for all or part of the array `memory`."""

    name: str
    memory: str
    lower: Shape
    view: tuple[slice, ...]


@dataclass
class Term:
    """Fortran text, and its value for the arrays and the indices of FORALL."""

    text: str
    value: Callable[[State, Indices], Any]


@dataclass
class Place(Term):
    """A designator. Its value is the positions that it picks in the flattened memory."""

    memory: str

    def read(self) -> Term:
        return Term(
            self.text,
            lambda state, at: state[self.memory].ravel()[self.value(state, at)],
        )


class Generator:
    """Writes the statements of one procedure, and runs them on the model."""

    def __init__(self, rng: random.Random, size: int) -> None:
        self.rng, self.size = rng, size
        self.type = rng.choice(["integer", "real(8)", "real"])
        self.style = rng.choice(["assumed", "explicit", "allocatable", "pointer"])
        shapes = {
            "a": (size, size),
            "b": (size, size),
            "u": (2 * size,),
            "v": (2 * size,),
        }
        self.state: State = {}
        self.variables: list[Variable] = []
        for seed, (name, shape) in enumerate(shapes.items()):
            numbers = (np.arange(1, np.prod(shape) + 1) ** 2 // 3 + seed) % 11 - 5
            self.state[name] = np.ascontiguousarray(numbers.reshape(shape, order="F"))
            lower = tuple(rng.choice([1, 1, 0, -2]) for _ in shape)
            self.variables.append(
                Variable(name, name, lower, (slice(None),) * len(shape))
            )
        if self.style == "pointer":
            self.variables.append(
                Variable("p", "a", (1, 1), (slice(None, None, -1), slice(None)))
            )
            self.variables.append(Variable("q", "u", (1,), (slice(1, None),)))

    def number(self, value: int) -> str:
        """`value` as a constant, or as an expression that the compiler cannot fold."""
        return f"({value})" if self.rng.random() < 0.6 else f"(z+({value}))"

    def positions(self, variable: Variable) -> Array:
        memory = self.state[variable.memory]
        return np.arange(memory.size).reshape(memory.shape)[variable.view]

    def run_of(self, count: int, extent: int) -> tuple[int, int]:
        """The start and the step of `count` positions below `extent`."""
        step = self.rng.choice(
            [s for s in (1, 1, 1, -1, 2, -2, 3) if (count - 1) * abs(s) < extent]
        )
        reach = max(count - 1, 0) * abs(step)
        start = min(
            self.rng.choice([0, 0, 1, self.rng.randrange(extent)]), extent - 1 - reach
        )
        return (start if step > 0 else start + reach), step

    def subscript(self, count: int, extent: int, lower: int, vectors: bool) -> Term:
        start, step = self.run_of(count, extent)
        picked = start + step * np.arange(count)
        if count == extent and step == 1:
            return Term(":", lambda state, at: picked)
        if vectors and 0 < count <= 12 and self.rng.random() < 0.15:
            chosen = np.array(self.rng.sample(range(extent), count))
            return Term(
                f"[{', '.join(str(i + lower) for i in chosen)}]",
                lambda state, at: chosen,
            )
        parts = [start + lower, start + lower + (count - 1) * step, step]
        return Term(":".join(map(self.number, parts)), lambda state, at: picked)

    def index(self, extent: int, lower: int, name: str | None, trips: int) -> Term:
        """One subscript, which follows the index `name` of a FORALL if there is one."""
        if name is None:
            fixed = self.rng.choice([0, 1, self.rng.randrange(extent)])
            return Term(self.number(fixed + lower), lambda state, at: fixed)
        start, step = self.run_of(trips, extent)
        return Term(
            f"({start + lower - step})+({step})*{name}",
            lambda state, at: start + step * (at[name] - 1),
        )

    def place(self, shape: Shape, loops: Indices, is_written: bool = False) -> Place:
        """A designator of `shape`. One that is written has a subscript for each of `loops`."""
        needed = len(shape) + (len(loops) if is_written else 0)
        variable = self.rng.choice(
            [it for it in self.variables if len(it.lower) >= needed]
        )
        positions = self.positions(variable)
        if positions.shape == shape and self.rng.random() < 0.7:
            return Place(variable.name, lambda state, at: positions, variable.memory)
        ranged = sorted(self.rng.sample(range(positions.ndim), len(shape)))
        names, counts, subscripts = (
            self.rng.sample(list(loops), len(loops)),
            list(shape),
            [],
        )
        for dim, (extent, lower) in enumerate(
            zip(positions.shape, variable.lower, strict=True)
        ):
            if dim in ranged:
                subscripts.append(
                    self.subscript(counts.pop(0), extent, lower, vectors=True)
                )
            else:
                name = (
                    names.pop()
                    if names and (is_written or self.rng.random() < 0.8)
                    else None
                )
                subscripts.append(
                    self.index(extent, lower, name, loops[name] if name else 0)
                )

        def picked(state: State, at: Indices) -> Array:
            rows = [
                np.atleast_1d(subscript.value(state, at)) for subscript in subscripts
            ]
            return positions[np.ix_(*rows)].reshape(shape)

        return Place(
            f"{variable.name}({', '.join(it.text for it in subscripts)})",
            picked,
            variable.memory,
        )

    def extent(self) -> int:
        return self.rng.choice(
            [
                0,
                1,
                2,
                3,
                self.size // 2,
                self.size - 1,
                self.size - 1,
                self.size,
                self.size,
            ]
        )

    def mask(self, shape: Shape, loops: Indices, depth: int = 1) -> Term:
        operand, bound = self.expression(shape, loops, depth), self.rng.randrange(-2, 3)
        return Term(
            f"{operand.text} > ({bound})",
            lambda state, at: operand.value(state, at) > bound,
        )

    def typed(self, text: str) -> str:
        return {
            "integer": f"int({text})",
            "real": f"real({text})",
            "real(8)": f"real({text}, 8)",
        }[self.type]

    def reduction(self, shape: Shape, loops: Indices, depth: int) -> Term:
        """SUM, MAXVAL, MINVAL, COUNT or MAXLOC. The extremes are of arrays that are not empty."""
        name = self.rng.choice(
            ["sum", "sum", "masked", "maxval", "minval", "count", "maxloc"]
        )
        count, dim = self.extent(), self.rng.randrange(len(shape) + 1)
        count = max(count, 1) if name in ("maxval", "minval", "maxloc") else count
        whole = (*shape[:dim], count, *shape[dim:])
        x, mask = self.expression(whole, loops, depth), self.mask(whole, loops, 0)
        if name == "count":
            return Term(
                self.typed(f"count({mask.text}, {dim + 1})"),
                lambda s, at: mask.value(s, at).sum(dim),
            )
        if name == "masked":
            text = f"sum({x.text}, {dim + 1}, {mask.text})"
            return Term(
                text, lambda s, at: (x.value(s, at) * mask.value(s, at)).sum(dim)
            )
        if name == "maxloc":
            return Term(
                self.typed(f"maxloc({x.text}, {dim + 1})"),
                lambda s, at: x.value(s, at).argmax(dim) + 1,
            )
        model: Any = {"sum": np.sum, "maxval": np.max, "minval": np.min}[name]
        return Term(
            f"{name}({x.text}, {dim + 1})",
            lambda state, at: model(x.value(state, at), dim),
        )

    def shift(self, shape: Shape, loops: Indices, depth: int) -> Term:
        x, dim = self.expression(shape, loops, depth), self.rng.randrange(len(shape))
        count = self.rng.choice([1, -1, 2, -3, 0, self.size + 1])
        if self.rng.random() < 0.6:
            text = f"cshift({x.text}, {self.number(count)}, {dim + 1})"
            return Term(
                text, lambda state, at: np.roll(x.value(state, at), -count, dim)
            )
        source = np.indices(shape)[dim] + count
        inside = (source >= 0) & (source < shape[dim])
        text = f"eoshift({x.text}, {self.number(count)}, {self.typed('3')}, {dim + 1})"
        return Term(
            text,
            lambda state, at: np.where(
                inside, np.roll(x.value(state, at), -count, dim), 3
            ),
        )

    def product(self, shape: Shape, loops: Indices) -> Term:
        terms, split = (
            self.extent(),
            self.rng.randrange(2) if len(shape) == 1 else len(shape) // 2,
        )
        x = self.expression((*shape[:split], terms), loops, 1, is_small=True)
        y = self.expression((terms, *shape[split:]), loops, 1, is_small=True)
        text = f"{'matmul' if shape else 'dot_product'}({x.text}, {y.text})"
        return Term(text, lambda state, at: x.value(state, at) @ y.value(state, at))

    def expression(
        self, shape: Shape, loops: Indices, depth: int, is_small: bool = False
    ) -> Term:
        kinds = ["place", "add", "add", "merge", "scalar"] + ["transpose"] * (
            len(shape) == 2
        )
        kinds += (
            ["shift", "spread"] * bool(shape)
            + ["reduction"] * (len(shape) < 2)
            + ["product"]
        )
        kind = self.rng.choice(kinds) if depth else "place"
        if kind == "place" or is_small and kind in ("reduction", "product"):
            return self.place(shape, loops).read()
        if kind == "reduction":
            return self.reduction(shape, loops, min(depth - 1, 1))
        if kind == "shift":
            return self.shift(shape, loops, depth - 1)
        if kind == "product":
            return self.product(shape, loops)
        if kind == "transpose":
            x = self.expression(shape[::-1], loops, depth - 1)
            return Term(f"transpose({x.text})", lambda state, at: x.value(state, at).T)
        if kind == "spread":
            dim = self.rng.randrange(len(shape))
            x = self.expression(shape[:dim] + shape[dim + 1 :], loops, depth - 1)
            text = f"spread({x.text}, {dim + 1}, {self.number(shape[dim])})"
            return Term(
                text,
                lambda state, at: np.broadcast_to(
                    np.expand_dims(x.value(state, at), dim), shape
                ),
            )
        x = self.expression(shape, loops, depth - 1)
        y = self.expression(() if kind == "scalar" else shape, loops, depth - 1)
        if kind == "merge":
            mask = self.mask(shape, loops, 0)
            text = f"merge({x.text}, {y.text}, {mask.text})"
            return Term(
                text,
                lambda s, at: np.where(
                    mask.value(s, at), x.value(s, at), y.value(s, at)
                ),
            )
        return Term(
            f"({x.text} - 2*{y.text})",
            lambda state, at: x.value(state, at) - 2 * y.value(state, at),
        )

    def assignment(
        self, shape: Shape, loops: Indices, active: list[tuple[Indices, Any]]
    ) -> str:
        """Does an assignment for each of the `active` indices, under the mask that comes with them."""
        place = self.place(shape, loops, is_written=True)
        value = self.expression(
            shape if self.rng.random() < 0.9 else (), loops, self.rng.randrange(3)
        )
        if self.rng.random() < 0.3:
            old, other = place.read(), value
            value = Term(
                f"{old.text} + {other.text}",
                lambda s, at: old.value(s, at) + other.value(s, at),
            )
        before = {name: array.copy() for name, array in self.state.items()}
        for at, mask in active:
            selected = np.broadcast_to(mask, shape)
            values = np.broadcast_to(value.value(before, at), shape)
            self.state[place.memory].ravel()[place.value(before, at)[selected]] = (
                values[selected]
            )
        return f"{place.text} = {value.text}"

    def where(
        self,
        shape: Shape,
        loops: Indices,
        active: list[tuple[Indices, Any]],
        depth: int,
    ) -> list[str]:
        lines: list[str] = []
        for arm in range(self.rng.randrange(1, 4)):
            mask = (
                self.mask(shape, loops) if arm == 0 or self.rng.random() < 0.5 else None
            )
            lines.append(
                ("elsewhere" if arm else "where") + (f" ({mask.text})" if mask else "")
            )
            truths = [
                mask.value(self.state, at) if mask else np.True_ for at, _ in active
            ]
            taken = [
                (at, control & truth)
                for (at, control), truth in zip(active, truths, strict=True)
            ]
            active = [
                (at, control & ~truth)
                for (at, control), truth in zip(active, truths, strict=True)
            ]
            for _ in range(self.rng.choice([1, 1, 2])):
                is_nested = depth > 0 and self.rng.random() < 0.15
                lines += (
                    self.where(shape, loops, taken, 0)
                    if is_nested
                    else [self.assignment(shape, loops, taken)]
                )
            if mask is None:
                break
        return [*lines, "end where"]

    def forall(self) -> list[str]:
        loops = {name: self.extent() for name in ["i", "j"][: self.rng.randrange(1, 3)]}
        ranges = [range(1, trips + 1) for trips in loops.values()]
        indices = [
            dict(zip(loops, values, strict=True))
            for values in itertools.product(*ranges)
        ]
        header = [f"{name} = 1:{self.number(trips)}" for name, trips in loops.items()]
        if self.rng.random() < 0.3:
            mask = self.mask((), loops, 0)
            header.append(mask.text)
            indices = [at for at in indices if mask.value(self.state, at)]
        lines, active = (
            [f"forall ({', '.join(header)})"],
            [(at, np.True_) for at in indices],
        )
        for _ in range(self.rng.choice([1, 1, 2])):
            shape = (self.extent(),) * self.rng.randrange(3 - len(loops))
            is_masked = shape and self.rng.random() < 0.3
            lines += (
                self.where(shape, loops, active, 0)
                if is_masked
                else [self.assignment(shape, loops, active)]
            )
        return [*lines, "end forall"]

    def statement(self) -> list[str]:
        """A statement that keeps all values exact in single precision, even within its sums."""
        while True:
            before = {name: array.copy() for name, array in self.state.items()}
            shape, kind = (
                tuple(self.extent() for _ in range(self.rng.randrange(1, 3))),
                self.rng.random(),
            )
            if kind < 0.6:
                lines = [self.assignment(shape, {}, [({}, np.True_)])]
            else:
                lines = (
                    self.where(shape, {}, [({}, np.True_)], 1)
                    if kind < 0.8
                    else self.forall()
                )
            if all(
                np.abs(array).max() < (2000 if len(lines) == 1 else 100)
                for array in self.state.values()
            ):
                return lines
            self.state = before

    def checksum(self) -> int:
        """As the program's `check`, which also makes the values small again."""
        total = 0
        for array in self.state.values():
            total += int((array.ravel(order="F") * np.arange(1, array.size + 1)).sum())
            array[...] = (
                array + np.arange(array.size).reshape(array.shape, order="F")
            ) % MODULUS - 3
        return total

    def declarations(self) -> tuple[list[str], list[str]]:
        """Those of the procedure, and the statements with which its caller allocates its arguments."""
        own, allocations = [], []
        for it in self.variables[:4]:
            shape = self.state[it.name].shape
            explicit = ", ".join(
                f"{low}:{low + extent - 1}+z"
                for low, extent in zip(it.lower, shape, strict=True)
            )
            assumed = ", ".join(f"{low}:" for low in it.lower)
            bounds = {"assumed": assumed, "explicit": explicit}.get(
                self.style, ", ".join(":" * len(shape))
            )
            attribute = (
                f", {self.style}" if self.style in ("allocatable", "pointer") else ""
            )
            own.append(f"{self.type}{attribute} :: {it.name}({bounds})")
            allocations.append(f"allocate({it.name}({explicit}))")
        return own, allocations


def procedure(
    rng: random.Random, name: str, size: int, count: int
) -> tuple[str, list[tuple[int, str]]]:
    """A procedure with `count` statements, and for each the number that it prints and its text."""
    generator, body, expected = Generator(rng, size), [], []
    for _ in range(count):
        lines = generator.statement()
        body += [*lines, "call check(a, b, u, v)"]
        expected.append((generator.checksum(), "\n".join(lines)))
    own, allocations = generator.declarations()
    kind, holder = (
        generator.type,
        "pointer" if generator.style == "pointer" else "allocatable",
    )
    pointers = [
        "p => a(ubound(a, 1):lbound(a, 1):-1, :)",
        "q => u(lbound(u, 1) + 1:)",
    ] * (holder == "pointer")
    lines = [
        f"subroutine {name}(z)",
        "integer :: z, k",
        f"{kind}, {holder} :: a(:, :), b(:, :), u(:), v(:)",
        *allocations,
        *(
            f"{it} = reshape([(mod(k**2/3 + {seed}, 11) - 5, k = 1, size({it}))], shape({it}))"
            for seed, it in enumerate("abuv")
        ),
        "call work(a, b, u, v, z)",
        "deallocate(a, b, u, v)",
        "contains",
        "subroutine work(a, b, u, v, z)",
        "integer :: z, i, j",
        *own,
        f"{kind}, pointer :: p(:, :), q(:)",
        *pointers,
        *body,
        "end subroutine",
        "subroutine check(a, b, u, v)",
        f"{kind} :: a(*), b(*), u(*), v(*)",
        f"print '(i0)', weigh(a, {size**2}) + weigh(b, {size**2}) + weigh(u, {2 * size}) + weigh(v, {2 * size})",
        "end subroutine",
        "integer(8) function weigh(x, n)",
        f"{kind} :: x(*)",
        "weigh = 0",
        "do k = 1, n",
        "weigh = weigh + k*int(x(k), 8)",
        f"x(k) = modulo(int(x(k)) + k - 1, {MODULUS}) - 3",
        "end do",
        "end function",
        "end subroutine",
    ]
    return "\n".join(lines) + "\n", expected


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terrace", default=os.environ.get("TERRACE", "terrace"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=4, help="the number of programs")
    parser.add_argument(
        "--statements",
        type=int,
        default=12,
        help="how many are in each of a program's 4 procedures",
    )
    parser.add_argument(
        "--flags", action="append", help="those of one run, such as '-O3 --threads=2'"
    )
    parser.add_argument("--keep", type=Path, help="a folder for the programs that fail")
    options = parser.parse_args()
    failures = 0
    for seed in range(options.seed, options.seed + options.count):
        rng, source, expected = random.Random(seed), "", []
        for number, size in enumerate([5, 6, 9, 37]):
            text, results = procedure(rng, f"case{number}", size, options.statements)
            source, expected = source + text, expected + results
        source += (
            "".join(
                f"call case{number}(command_argument_count())\n" for number in range(4)
            )
            + "end\n"
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"assignments{seed}.f90")
            path.write_text(source)
            for flags in options.flags or ["-O0", "-O2", "-O3"]:
                command = [options.terrace, "run", *flags.split(), str(path)]
                done = subprocess.run(
                    command, capture_output=True, text=True, check=False
                )
                printed = itertools.chain(done.stdout.split(), itertools.repeat(""))
                wrong = [
                    text
                    for (number, text), got in zip(expected, printed, strict=False)
                    if got != str(number)
                ]
                if wrong or done.returncode:
                    failures += 1
                    print(
                        f"seed {seed}, {flags}:",
                        *wrong[:1],
                        done.stderr[-600:],
                        sep="\n",
                    )
                    if options.keep:
                        options.keep.mkdir(exist_ok=True)
                        (options.keep / path.name).write_text(source)
    print(f"{failures} runs failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
