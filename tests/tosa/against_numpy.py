#!/usr/bin/env python3
"""Checks each TOSA op against a NumPy model, on seeded random shapes, types and attributes.

Each round is one program with every case. In turn, it is run with no pass, after `--canonicalize`, and after
upstream's conversions.
"""

from __future__ import annotations

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from cases import CASES
from program import Program, Value

TO_LINALG = (
    "--pass-pipeline=builtin.module(tosa-to-mlprogram,func.func(tosa-to-scf,"
    "tosa-to-linalg-named{prefer-conv2d-kernel-layout-hwcf=%s},tosa-to-linalg,tosa-to-tensor,"
    "tosa-to-arith{include-apply-rescale=true use-32-bit=%s}))"
)

# Upstream has no conversion for these.
ONLY_WHOLE = ("transpose_conv2d", "block_scaled", "shapes")


def agrees(found: np.typing.NDArray[np.generic], wanted: Value) -> bool:
    expected = wanted.array
    if found.shape != expected.shape:
        return False
    if expected.dtype.kind != "f":
        return found.tobytes() == expected.tobytes()
    tolerance = 1e-2 if expected.dtype == "float16" else 1e-4
    return bool(np.allclose(found, expected, tolerance, tolerance, equal_nan=True))


def check(options: argparse.Namespace, seed: int, names: list[str]) -> list[str]:
    """What went wrong in one round."""
    way = seed % 3
    p = Program(is_plain=way == 2)
    for name in names:
        p.reseed(f"{seed} {name}")
        if not (p.is_plain and name in ONLY_WHOLE):
            p.outputs += [(name, value) for value in CASES[name](p)]
    if not p.outputs:
        return []
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "program.mlir")
        source.write_text(p.text())
        opt = [options.terrace, "opt"]
        flags = ["--canonicalize", TO_LINALG % (seed // 3 % 2, seed // 6 % 2)]
        commands = [[*opt, flags[way - 1], source, "-o", f"{source}.new"]] * (way > 0)
        run = [
            options.terrace,
            "run",
            f"{source}.new" if way else source,
            *options.flag,
        ]
        for index, value in enumerate(p.inputs):
            np.save(f"{folder}/in{index}", value.array)
            run += ["--input", f"{folder}/in{index}.npy"]
        outputs = [f"{folder}/out{index}.npy" for index in range(len(p.outputs))]
        for command in [*commands, [*run, *(f"--output={it}" for it in outputs)]]:
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode and len(names) > 1:
                halves = names[::2], names[1::2]
                found = [it for half in halves for it in check(options, seed, half)]
                return found or [f"seed {seed}: {done.stderr}"]
            if done.returncode:
                return [f"{names[0]}, seed {seed}: {done.stderr}"]
        if options.show:
            print(p.text())
        return [
            f"{name}, seed {seed}: {np.load(path).tolist()} is not {value.array.tolist()}"
            for path, (name, value) in zip(outputs, p.outputs)
            if not agrees(np.load(path), value)
        ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terrace", required=True)
    parser.add_argument("--count", type=int, default=12, help="how many rounds")
    parser.add_argument("--seed", type=int, default=0, help="that of the first round")
    parser.add_argument("--match", default="", help="only the cases with such a name")
    parser.add_argument("--flag", action="append", default=[], help="for `terrace run`")
    parser.add_argument("--show", action="store_true", help="print each program")
    options = parser.parse_args()
    np.seterr(all="ignore")
    names = [name for name in CASES if re.search(options.match, name)]
    seeds = range(options.seed, options.seed + options.count)
    failures = [failure for seed in seeds for failure in check(options, seed, names)]
    print(*failures, f"{len(names)} cases, {len(failures)} failures", sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
