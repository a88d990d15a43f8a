#!/usr/bin/env python3
"""Checks each TOSA op, run with no pass, against LLVM 22's lowering under `mlir-runner`.

Where LLVM gives no result or another one, the NumPy model decides, and the case is listed.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from against_numpy import agrees
from cases import CASES
from program import Array, Program, Value, literal

PIPELINE = (
    "--pass-pipeline=builtin.module(func.func(tosa-optional-decompositions,tosa-to-scf,"
    "tosa-to-linalg-named,tosa-to-linalg,tosa-to-tensor,tosa-to-arith{include-apply-rescale=true}),"
    "convert-elementwise-to-linalg,one-shot-bufferize{bufferize-function-boundaries "
    "allow-return-allocs-from-loops},convert-linalg-to-loops,convert-bufferization-to-memref,"
    "expand-strided-metadata,lower-affine,convert-scf-to-cf,convert-math-to-llvm,"
    "convert-math-to-libm,convert-to-llvm,reconcile-unrealized-casts)"
)


def with_caller(p: Program) -> str:
    """The program, and a function that prints the bits of its results."""
    lines = [
        f"{x.name} = arith.constant {literal(x.array)} : {x.type}" for x in p.inputs
    ]
    names, inputs = (
        ", ".join(getattr(x, it) for x in p.inputs) for it in ("name", "type")
    )
    results = ", ".join(x.type for _, x in p.outputs)
    lines += [f"%r:{len(p.outputs)} = call @main({names}) : ({inputs}) -> ({results})"]
    for n, (_, x) in enumerate(p.outputs):
        shape, width = re.findall(r"(.*)[if](\d+)>", x.type)[0]
        bits, wide = f"{shape}i{width}>", f"{shape}i64>"
        widen = "bitcast" if width == "64" else "extui"
        lines += [
            f"%bits{n} = arith.bitcast %r#{n} : {x.type} to {bits}",
            f"%wide{n} = arith.{widen} %bits{n} : {bits} to {wide}",
            f"%any{n} = tensor.cast %wide{n} : {wide} to tensor<*xi64>",
            f"call @printMemrefI64(%any{n}) : (tensor<*xi64>) -> ()",
        ]
    body = "\n".join(lines)
    declaration = "func.func private @printMemrefI64(tensor<*xi64>)"
    return f"{p.text()}{declaration}\nfunc.func @caller() {{\n{body}\nreturn\n}}\n"


def output_of(command: list[str], text: str) -> str | None:
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    return None if done.returncode else done.stdout


def by_upstream(p: Program, libraries: str) -> list[Array] | None:
    lowered = output_of(["mlir-opt-22", PIPELINE], with_caller(p))
    shared = [f"{libraries}/libmlir_{it}runner_utils.so" for it in ("", "c_")]
    runner = ["mlir-runner-22", "-e=caller", "--entry-point-result=void"]
    printed = lowered and output_of(
        [*runner, f"--shared-libs={','.join(shared)}"], lowered
    )
    if not printed:
        return None
    arrays = []
    for text, (_, x) in zip(
        printed.split("Unranked Memref")[1:], p.outputs, strict=True
    ):
        numbers = np.array(re.findall(r"-?\d+", text.split("data =")[1]), np.int64)
        bits = numbers.astype(f"u{x.array.itemsize}")
        arrays.append(bits.view(x.array.dtype).reshape(x.array.shape))
    return arrays


def by_terrace(p: Program, terrace: str) -> list[Array]:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "program.mlir")
        source.write_text(p.text())
        command = [terrace, "run", str(source)]
        for index, value in enumerate(p.inputs):
            np.save(f"{folder}/in{index}", value.array)
            command.append(f"--input={folder}/in{index}.npy")
        outputs = [f"{folder}/out{index}.npy" for index in range(len(p.outputs))]
        subprocess.run([*command, *(f"--output={it}" for it in outputs)], check=True)
        return [np.load(path) for path in outputs]


def verdict(options: argparse.Namespace, name: str, seed: int, libraries: str) -> str:
    p = Program(is_plain=True)
    p.reseed(f"{seed} {name}")
    p.outputs = [(name, value) for value in CASES[name](p)]
    ours, theirs = by_terrace(p, options.terrace), by_upstream(p, libraries)
    if theirs and all(agrees(a, Value("", "", b)) for a, b in zip(ours, theirs)):
        return "the same"
    if options.show:
        print(f"// {name}, seed {seed}\n{with_caller(p)}{ours}\n{theirs}")
    if not all(agrees(a, x) for a, (_, x) in zip(ours, p.outputs)):
        return "WRONG"
    return "LLVM differs from NumPy" if theirs else "LLVM fails"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terrace", required=True)
    parser.add_argument("--count", type=int, default=5, help="how many uses of each op")
    parser.add_argument("--match", default="", help="only the cases with such a name")
    parser.add_argument(
        "--show", action="store_true", help="print each program that is listed"
    )
    options = parser.parse_args()
    np.seterr(all="ignore")
    libraries = subprocess.check_output(
        ["llvm-config-22", "--libdir"], text=True
    ).strip()
    total: Counter[str] = Counter()
    for name in filter(re.compile(options.match).search, CASES):
        found = Counter(
            verdict(options, name, seed, libraries) for seed in range(options.count)
        )
        if set(found) != {"the same"}:
            print(name, dict(found), flush=True)
        total += found
    print(dict(total))
    return int("WRONG" in total)


if __name__ == "__main__":
    sys.exit(main())
