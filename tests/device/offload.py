#!/usr/bin/env python3
"""Runs linalg ops and parallel loops with `--device`, and compares the buffers with those of a Python model.

Usage: offload.py DRIVER LEVEL [GROUP...]

DRIVER is cuda or opencl. With `compile`, spirv-val and ptxas read the kernels, and `print` prints the programs.
"""

import itertools
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

TERRACE = os.environ.get("TERRACE", "terrace")

Index = tuple[int, ...]
MODULUS = 1_000_003


@dataclass
class Array:
    name: str
    shape: Index
    element: str
    is_dynamic: bool
    values: list[int]

    @property
    def type(self) -> str:
        sizes = ["?" if self.is_dynamic else str(size) for size in self.shape]
        return f"memref<{'x'.join([*sizes, self.element])}>"

    def flat(self, index: Sequence[int]) -> int:
        position = 0
        for size, own in zip(self.shape, index):
            position = position * size + own
        return position


@dataclass
class Program:
    lines: list[str] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    expected: list[str] = field(default_factory=list)
    # A part of the remark on each op, in order.
    methods: list[str] = field(default_factory=list)

    def fresh(self) -> str:
        return f"%v{len(self.lines)}"

    def array(self, shape: Index, element: str, is_dynamic: bool = False) -> Array:
        """Holds small whole numbers, which every order of summing keeps exact."""
        count, name, seed = math.prod(shape), self.fresh(), len(self.lines)
        values = [(index * index + seed * index) % 11 - 5 for index in range(count)]
        array = Array(name, shape, element, is_dynamic, values)
        static = Array(name, shape, element, False, values).type
        strides = [math.prod(shape[after + 1 :]) for after in range(len(shape))]
        convert = "arith.sitofp" if element[0] in "fb" else "arith.trunci"
        self.lines.append(f"""{name}_flat = memref.alloc() : memref<{count}x{element}>
            affine.for %i = 0 to {count} {{
              %n = affine.apply affine_map<(i) -> (i + {seed})>(%i)
              %p = arith.muli %i, %n : index
              %m = affine.apply affine_map<(p) -> (p mod 11 - 5)>(%p)
              %w = arith.index_cast %m : index to i64
              %x = {convert} %w : i64 to {element}
              affine.store %x, {name}_flat[%i] : memref<{count}x{element}>
            }}
            {name}_static = memref.reinterpret_cast {name}_flat to offset: [0], sizes: {list(shape)}, strides: {strides}
              : memref<{count}x{element}> to {static}
            {name} = memref.cast {name}_static : {static} to {array.type}""")
        return array

    def show(self, array: Array) -> None:
        """Prints a hash of the elements."""
        name, count, element = self.fresh(), len(array.values), array.element
        convert = "arith.fptosi" if element[0] in "fb" else "arith.extsi"
        self.lines.append(f"""{name} = affine.for %i = 0 to {count} iter_args(%hash = %c0) -> index {{
              %x = affine.load {array.name}_flat[%i] : memref<{count}x{element}>
              %w = {convert} %x : {element} to i64
              %n = arith.index_cast %w : i64 to index
              %next = affine.apply affine_map<(h, n) -> ((h * 31 + n) mod {MODULUS})>(%hash, %n)
              affine.yield %next : index
            }}
            vector.print {name} : index""")
        total = 0
        for value in array.values:
            total = (total * 31 + value) % MODULUS
        self.expected.append(str(total))

    def call(self, text: str, arrays: Sequence[Array]) -> None:
        """Runs `text` in a function, which knows nothing of where its arguments %a0, %a1 and so on are."""
        name, types = f"@f{len(self.functions)}", ", ".join(it.type for it in arrays)
        parameters = ", ".join(f"%a{n}: {it.type}" for n, it in enumerate(arrays))
        self.functions.append(
            f"func.func {name}({parameters}) {{\n{CONSTANTS}{text}\nreturn\n}}"
        )
        arguments = ", ".join(it.name for it in arrays)
        self.lines.append(f"func.call {name}({arguments}) : ({types}) -> ()")

    def generic(
        self,
        method: str,
        loops: dict[str, int],
        maps: str,
        body: tuple[str, Callable[..., int]],
        element: str = "f32",
        is_dynamic: bool = False,
    ) -> None:
        """`maps` is as for einsum, with a space between indices. The body gives %r from %x0, %x1 and so on."""
        indices = [operand.split() for operand in maps.replace("->", ",").split(",")]
        last = {name: size - 1 for name, size in loops.items()}
        shapes = [tuple(eval(it, {}, last) + 1 for it in each) for each in indices]
        arrays = [self.array(shape, element, is_dynamic) for shape in shapes]
        dims, count = ", ".join(loops), len(arrays) - 1
        spelt = ", ".join(
            f"affine_map<({dims}) -> ({', '.join(it)})>" for it in indices
        )
        kinds = ", ".join(
            '"parallel"' if it in indices[-1] else '"reduction"' for it in loops
        )
        inputs = ", ".join(f"%a{n}" for n in range(count))
        types = ", ".join(it.type for it in arrays[:-1])
        elements = ", ".join(f"%x{n}: {element}" for n in range(count + 1))
        text = re.sub(
            r"\b(add|mul|sub)\b",
            r"arith.\1" + ("f" if element[0] in "fb" else "i"),
            body[0],
        )
        self.call(
            f"""linalg.generic {{indexing_maps = [{spelt}], iterator_types = [{kinds}]}}
              ins({inputs} : {types}) outs(%a{count} : {arrays[-1].type}) {{
            ^bb0({elements}):
              {text.replace("T", element)}
              linalg.yield %r : {element}
            }}""",
            arrays,
        )
        locate = [eval(f"lambda {dims}: [{', '.join(it)}]") for it in indices]
        for point in itertools.product(*map(range, loops.values())):
            places = [it.flat(where(*point)) for it, where in zip(arrays, locate)]
            operands = (it.values[place] for it, place in zip(arrays, places))
            arrays[-1].values[places[-1]] = body[1](*operands)
        self.methods.append(method)
        self.show(arrays[-1])

    def text(self) -> str:
        main = "\n".join(self.lines)
        return (
            "\n".join(self.functions)
            + f"\nfunc.func @main() {{\n{CONSTANTS}{main}\nreturn\n}}\n"
        )


CONSTANTS = "".join(f"%c{n} = arith.constant {n} : index\n" for n in range(4))
DIFFERENCE = ("%r = sub %x0, %x1 : T", lambda x, y, _: x - y)
SUM = ("%r = add %x1, %x0 : T", lambda x, total: total + x)
PRODUCT = ("%p = mul %x0, %x1 : T\n%r = add %x2, %p : T", lambda x, y, z: z + x * y)
# Each term must come in its turn, and the factors must not be swapped.
ORDERED = (
    "%p = sub %x0, %x1 : T\n%q = mul %p, %x0 : T\n%r = sub %q, %x2 : T",
    lambda x, y, z: (x - y) * x - z,
)


def maps(p: Program, _: int) -> None:
    p.generic("4 elements", {"i": 131, "j": 129}, "i j, i j -> i j", DIFFERENCE)
    p.generic("4 elements", {"i": 3, "j": 7}, "j i, j -> i j", DIFFERENCE, "i16", True)
    p.generic("each element", {"i": 17, "j": 19}, "i+j, 2*i -> j i", DIFFERENCE, "bf16")
    p.generic("in order", {"i": 5, "j": 3, "k": 4}, "i j k, k -> i", ORDERED, "f64")

    # The same memory as both operands: in place, and then shifted by one, which threads would get wrong.
    view = "memref<600xi32, strided<[1], offset: ?>>"
    p.functions.append(f"""func.func @double(%from: {view}, %to: {view}) {{
          linalg.add ins(%from, %from : {view}, {view}) outs(%to : {view})
          return
        }}""")
    p.methods.append("unless its operands overlap")
    a = p.array((1300,), "i32")
    for source, target in [(0, 0), (700, 3), (0, 650), (1, 0)]:
        name = p.fresh()
        p.lines.append(f"""{name}_s = arith.constant {source} : index
            {name}_t = arith.constant {target} : index
            {name}_from = memref.subview {a.name}[{name}_s][600][1] : {a.type} to {view}
            {name}_to = memref.subview {a.name}[{name}_t][600][1] : {a.type} to {view}
            func.call @double({name}_from, {name}_to) : ({view}, {view}) -> ()""")
        for index in range(600):
            a.values[target + index] = 2 * a.values[source + index]
    p.show(a)


def reductions(p: Program, level: int) -> None:
    of_floats = "shuffles" if level == 3 else "in order"
    p.generic(of_floats, {"i": 7, "j": 1500}, "i j -> i", SUM)
    p.generic("a block for each", {"i": 3, "j": 33}, "i j -> i", SUM, "i32")
    p.generic("two kernels", {"i": 70, "j": 301}, "j i -> ", SUM, "i32")
    p.generic("two kernels", {"i": 2, "k": 9001}, "i k, k -> i", PRODUCT, "i32", True)
    p.generic("two kernels", {"i": 2, "k": 5}, "i k -> i", SUM, "i8", True)


def products(p: Program, _: int) -> None:
    tiles = "tiles of"
    p.generic(tiles, {"i": 67, "j": 129, "k": 19}, "i k, k j -> i j", PRODUCT)
    p.generic(
        tiles,
        {"b": 2, "i": 9, "j": 65, "k": 16},
        "b k i, b j k -> b j i",
        ORDERED,
        "i32",
        True,
    )
    window = {"y": 9, "x": 8, "f": 8, "v": 2, "u": 3, "c": 2}
    p.generic(tiles, window, "2*y+v x+u c, v u c f -> y x f", PRODUCT, "f64")


def large_tiles(p: Program, _: int) -> None:
    """Too large for the model's loops, so the sums come from each factor's period of 11."""
    m, n, k = 1030, 1027, 19
    a, b, c = p.array((m, k), "f32"), p.array((k, n), "f32"), p.array((m, n), "f32")
    p.call(
        f"linalg.matmul ins(%a0, %a1 : {a.type}, {b.type}) outs(%a2 : {c.type})",
        [a, b, c],
    )
    sums = [
        [
            sum(a.values[i * k + t] * b.values[t * n + j] for t in range(k))
            for j in range(11)
        ]
        for i in range(11)
    ]
    c.values = [
        old + sums[at // n % 11][at % n % 11] for at, old in enumerate(c.values)
    ]
    p.methods.append("tiles of 128x128")
    p.show(c)


def loops(p: Program, _: int) -> None:
    a, b = p.array((23, 31), "i32", True), p.array((23, 31), "i32", True)
    p.call(
        f"""%m = memref.dim %a0, %c0 : {a.type}
        %n = memref.dim %a0, %c1 : {a.type}
        scf.parallel (%i) = (%c1) to (%m) step (%c2) {{
          %above = arith.subi %i, %c1 : index
          scf.parallel (%j) = (%c2) to (%n) step (%c3) {{
            %x = memref.load %a0[%above, %j] : {a.type}
            %y = func.call @square(%x) : (i32) -> i32
            memref.store %y, %a1[%i, %j] : {a.type}
          }}
        }}
        %seven = arith.constant 7 : i32
        %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%m, %n) step (%c1, %c1) init (%seven) -> i32 {{
          %x = memref.load %a1[%i, %j] : {a.type}
          %y = arith.addi %x, %seven : i32
          memref.store %y, %a1[%i, %j] : {a.type}
          scf.reduce(%x : i32) {{
          ^bb0(%p: i32, %q: i32):
            %r = arith.addi %p, %q : i32
            scf.reduce.return %r : i32
          }}
        }}
        memref.store %sum, %a0[%c0, %c0] : {a.type}
        scf.forall (%i) in (%m) {{
          %row = memref.subview %a0[%i, 0][1, 4][1, 1] : {a.type} to memref<4xi32, strided<[1], offset: ?>>
          %own = memref.alloc() : memref<4xi32>
          memref.copy %row, %own : memref<4xi32, strided<[1], offset: ?>> to memref<4xi32>
          linalg.mul ins(%own, %own : memref<4xi32>, memref<4xi32>) outs(%row : memref<4xi32, strided<[1], offset: ?>>)
          memref.dealloc %own : memref<4xi32>
        }}""",
        [a, b],
    )
    p.functions.append("""func.func @square(%x: i32) -> i32 {
          %y = arith.muli %x, %x : i32
          return %y : i32
        }""")
    for i, j in itertools.product(range(1, 23, 2), range(2, 31, 3)):
        b.values[i * 31 + j] = a.values[(i - 1) * 31 + j] ** 2
    a.values[0], b.values = 7 + sum(b.values), [value + 7 for value in b.values]
    for i, j in itertools.product(range(23), range(4)):
        a.values[i * 31 + j] **= 2
    p.methods += ["each iteration", "shuffles", "each iteration"]
    p.show(a)
    p.show(b)


GROUPS = {it.__name__: it for it in [maps, reductions, products, large_tiles, loops]}


def program(group: str, level: int) -> Program:
    made = Program()
    GROUPS[group](made, level)
    return made


def compile_kernels(made: Program, level: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        for driver, form, check in [
            ("opencl", "spirv", ["spirv-val"]),
            ("cuda", "ptx", ["ptxas", "-O1", "-arch=sm_75", "-o", f"{folder}/k.o"]),
        ]:
            flags = [
                f"--device={driver}",
                f"--emit={form}",
                f"-O{level}",
                "-o",
                f"{folder}/k",
            ]
            subprocess.run(
                [TERRACE, "build", *flags], input=made.text(), text=True, check=True
            )
            subprocess.run([*check, f"{folder}/k"], check=True)


def main() -> int:
    driver, level, status = sys.argv[1], int(sys.argv[2]), 0
    for group in sys.argv[3:] or GROUPS:
        made = program(group, level)
        if driver == "print":
            print(made.text())
            continue
        if driver == "compile":
            compile_kernels(made, level)
            continue
        command = [
            TERRACE,
            "run",
            f"--device={driver}",
            f"-O{level}",
            "--backend=jit",
            "--remarks",
        ]
        done = subprocess.run(
            command, input=made.text(), capture_output=True, text=True, check=False
        )
        remarks = [line for line in done.stderr.splitlines() if "on the device" in line]
        remarks.sort(key=lambda line: int(line.split(":")[1]))
        is_offloaded = len(remarks) == len(made.methods) and all(
            it in line for it, line in zip(made.methods, remarks)
        )
        if done.returncode or done.stdout.split() != made.expected or not is_offloaded:
            errors = [
                line for line in done.stderr.splitlines() if "remark:" not in line
            ]
            print(
                f"{group}: printed {done.stdout.split()}, but {made.expected} is right",
                *remarks,
                *errors[:20],
                sep="\n",
            )
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
