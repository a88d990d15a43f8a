"""Seeded random programs on memrefs and stack slots, each with a model that tells what it prints."""

from __future__ import annotations

import random
from collections.abc import Callable
from typing import Any

import numpy as np

BUFFER = "memref<4x4xi32>"
Env = dict[str, Any]
Step = Callable[[Env], object]

FUNCTIONS = f"""
func.func private @copied(%from: {BUFFER}, %x: i32) -> ({BUFFER}, i32) {{
  %c0 = arith.constant 0 : index
  %seven = arith.constant 7 : i32
  %new = memref.alloc() : {BUFFER}
  memref.copy %from, %new : {BUFFER} to {BUFFER}
  memref.store %x, %new[%c0, %c0] : {BUFFER}
  return %new, %seven : {BUFFER}, i32
}}
func.func private @second(%x: i32, %a: {BUFFER}, %b: {BUFFER}) -> (i32, {BUFFER}) {{
  return %x, %b : i32, {BUFFER}
}}
"""


class Program:
    def __init__(self, seed: int, has_loops: bool) -> None:
        self.random, self.has_loops = random.Random(seed), has_loops
        self.lines: list[str] = []
        self.steps: list[Step] = []
        self.count = self.depth = 0
        self.buffers: list[str] = []
        self.numbers: list[str] = []
        for n in range(17):
            self.lines.append(f"%c{n} = arith.constant {n} : index")
        self.lines += [
            "%one = arith.constant 1 : i32",
            "%slot = memref.alloca() : memref<i32>",
            "memref.store %one, %slot[] : memref<i32>",
            "%word = llvm.alloca %one x i32 : (i32) -> !llvm.ptr",
            "llvm.store %one, %word : i32, !llvm.ptr",
        ]
        self.constant()
        self.allocate()
        self.block(self.random.randint(8, 20))
        for buffer in self.buffers:
            self.show(buffer)
        self.read_slots()

    def emit(self, text: str, value: Step | None = None) -> str:
        """Adds an op. One with a `value` has a result, whose name is returned."""
        self.count += 1
        name = f"%v{self.count}"
        self.lines.append(f"{name} = {text}" if value else text)
        if value:
            self.steps.append(lambda env: env.update({name: value(env)}))
        return name

    def number(self) -> str:
        return self.random.choice(self.numbers)

    def buffer(self) -> str:
        return self.random.choice(self.buffers)

    def print(self, x: str) -> None:
        self.emit(f"vector.print {x} : i32")
        self.steps.append(lambda env: env["out"].append(int(env[x])))

    def show(self, b: str) -> None:
        for i, j in [(0, 0), (self.random.randrange(4), self.random.randrange(4))]:
            text = f"memref.load {b}[%c{i}, %c{j}] : {BUFFER}"
            self.print(self.emit(text, lambda env, at=(i, j): env[b][at]))

    def constant(self) -> None:
        n = self.random.randint(0, 5)
        self.numbers.append(self.emit(f"arith.constant {n} : i32", lambda _: n))

    def arithmetic(self) -> None:
        a, b = self.number(), self.number()
        text = f"arith.addi {a}, {b} : i32"
        self.numbers.append(self.emit(text, lambda env: np.int32(env[a]) + env[b]))

    def condition(self) -> str:
        a, b = self.number(), self.number()
        return self.emit(f"arith.cmpi sle, {a}, {b} : i32", lambda e: e[a] <= e[b])

    def allocate(self) -> None:
        # The stack of a loop's body would not outlast its iteration.
        is_on_stack = self.depth == 0 and self.random.random() < 0.2
        x, kind = self.number(), "alloca" if is_on_stack else "alloc"
        b = self.emit(f"memref.{kind}() : {BUFFER}", lambda e: np.full((4, 4), e[x]))
        self.emit(f"linalg.fill ins({x} : i32) outs({b} : {BUFFER})")
        self.buffers.append(b)

    def select(self) -> None:
        c, a, b = self.condition(), self.buffer(), self.buffer()
        text = f"arith.select {c}, {a}, {b} : {BUFFER}"
        self.buffers.append(self.emit(text, lambda env: env[a] if env[c] else env[b]))

    def view(self, b: str) -> tuple[str, str, list[int], Callable[[Env], Any]]:
        """A view of `b`: its name, type and shape, and its model."""
        kind = self.random.randrange(4)
        if kind == 0:
            ty = "memref<16xi32>"
            text = f"memref.collapse_shape {b} [[0, 1]] : {BUFFER} into {ty}"
            return self.emit(text, dict), ty, [16], lambda env: env[b].reshape(16)
        if kind == 1:
            ty, groups = "memref<2x2x4xi32>", "[[0, 1], [2]] output_shape [2, 2, 4]"
            text = f"memref.expand_shape {b} {groups} : {BUFFER} into {ty}"
            return self.emit(text, dict), ty, [2, 2, 4], lambda e: e[b].reshape(2, 2, 4)
        i, j, step = self.random.randrange(2), self.random.randrange(2), kind - 1
        ty = f"memref<2x2xi32, strided<[{4 * step}, {step}], offset: ?>>"
        window = f"[%c{i}, %c{j}] [2, 2] [{step}, {step}]"
        name = self.emit(f"memref.subview {b}{window} : {BUFFER} to {ty}", dict)
        if self.random.random() < 0.5:
            return name, ty, [2, 2], lambda env: env[b][i::step, j::step]
        column = f"memref<2xi32, strided<[{4 * step}], offset: ?>>"
        text = f"memref.subview {name}[0, %c1] [2, 1] [1, 1] : {ty} to {column}"
        return self.emit(text, dict), column, [2], lambda e: e[b][i::step, j + step]

    def access(self) -> None:
        (name, ty, shape, model), x = self.view(self.buffer()), self.number()
        at = tuple(self.random.randrange(size) for size in shape)
        place = f"{name}[{', '.join(f'%c{index}' for index in at)}] : {ty}"
        if self.random.random() < 0.5:
            self.emit(f"memref.store {x}, {place}")
            self.steps.append(lambda env: model(env).__setitem__(at, env[x]))
        else:
            loaded = self.emit(f"memref.load {place}", lambda env: model(env)[at])
            self.numbers.append(loaded)
            self.print(loaded)

    def write_slots(self) -> None:
        x, kind = self.number(), self.random.randrange(3)
        if kind == 0:
            self.emit(f"memref.store {x}, %slot[] : memref<i32>")
            self.steps.append(lambda env: env.update(slot=env[x]))
            return
        byte = self.emit(f"arith.trunci {x} : i32 to i8", lambda env: env[x] & 255)
        if kind == 1:
            self.emit(f"llvm.store {byte}, %word : i8, !llvm.ptr")
            self.steps.append(lambda e: e.update(word=e["word"] & ~255 | int(e[byte])))
        else:
            attrs = "<{isVolatile = false, len = 4 : i32}> : (!llvm.ptr, i8) -> ()"
            self.emit(f'"llvm.intr.memset.inline"(%word, {byte}) {attrs}')
            self.steps.append(lambda e: e.update(word=int(e[byte]) * 0x01010101))

    def read_slots(self) -> None:
        x = self.emit("memref.load %slot[] : memref<i32>", lambda env: env["slot"])
        half = self.emit("llvm.load %word : !llvm.ptr -> i16", lambda e: e["word"])
        y = self.emit(f"arith.extui {half} : i16 to i32", lambda e: e[half] & 0xFFFF)
        self.numbers += [x, y]
        self.print(x)
        self.print(y)

    def call(self) -> None:
        a, b, x = self.buffer(), self.buffer(), self.number()
        self.count += 1
        new, n = f"%b{self.count}", f"%n{self.count}"
        if self.random.random() < 0.5:
            types = f"(i32, {BUFFER}, {BUFFER}) -> (i32, {BUFFER})"
            self.emit(f"{n}, {new} = func.call @second({x}, {a}, {b}) : {types}")
            self.steps.append(lambda env: env.update({n: env[x], new: env[b]}))
            # A pass may return a copy of the argument, so the result is only read, at once.
            self.show(new)
        else:
            types = f"({BUFFER}, i32) -> ({BUFFER}, i32)"
            self.emit(f"{new}, {n} = func.call @copied({a}, {x}) : {types}")
            self.steps.append(lambda env: env.update({n: 7, new: env[a].copy()}))
            self.steps.append(lambda env: env[new].__setitem__((0, 0), env[x]))
            self.buffers.append(new)
        self.numbers.append(n)

    def region(self, *arguments: str) -> Callable[[Env], tuple[Any, Any]]:
        """Writes a block that yields a buffer and a number, and returns its model."""
        outer = self.steps, self.buffers, self.numbers
        self.buffers = [*self.buffers, *arguments[:1]]
        self.steps, self.numbers = [], [*self.numbers, *arguments[1:]]
        self.depth += 1
        self.block(self.random.randint(1, 6))
        self.depth -= 1
        b, x = self.random.choice(self.buffers[-3:]), self.number()
        self.emit(f"scf.yield {b}, {x} : {BUFFER}, i32")
        steps, (self.steps, self.buffers, self.numbers) = self.steps, outer

        def model(env: Env) -> tuple[Any, Any]:
            for step in steps:
                step(env)
            return env[b], env[x]

        return model

    def control(self) -> None:
        c, first = self.condition(), (self.buffer(), self.number())
        b, x, types = f"%b{self.count}", f"%n{self.count}", f"-> ({BUFFER}, i32) {{"
        if self.has_loops and self.random.random() < 0.5:
            trips, inner = self.random.randrange(4), (f"{b}_in", f"{x}_in")
            carried = f"iter_args({inner[0]} = {first[0]}, {inner[1]} = {first[1]})"
            bounds = f"{x}_i = %c0 to %c{trips} step %c1"
            self.emit(f"{b}, {x} = scf.for {bounds} {carried} {types}")
            body = self.region(*inner)

            def run(env: Env) -> None:
                state = env[first[0]], env[first[1]]
                for _ in range(trips):
                    env.update(zip(inner, state))
                    state = body(env)
                env.update(zip((b, x), state))

            self.steps.append(run)
        else:
            self.emit(f"{b}, {x} = scf.if {c} {types}")
            yes = self.region()
            self.emit("} else {")
            no = self.region()
            self.steps.append(lambda e: e.update(zip((b, x), (yes if e[c] else no)(e))))
        self.emit("}")
        self.buffers.append(b)
        self.numbers.append(x)

    def block(self, length: int) -> None:
        kinds = [self.constant, self.arithmetic, self.select, self.call]
        kinds += [self.access, self.access, self.write_slots, self.read_slots]
        kinds += [self.allocate, self.allocate, *[self.control] * (2 - self.depth)]
        for _ in range(length):
            self.random.choice(kinds)()

    def text(self) -> str:
        body = "".join(f"  {line}\n" for line in self.lines)
        return f"{FUNCTIONS}func.func @main() {{\n{body}  return\n}}\n"

    def expected(self) -> str:
        env: Env = {"slot": 1, "word": 1, "out": []}
        for step in self.steps:
            step(env)
        return "".join(f"{number}\n" for number in env["out"])
