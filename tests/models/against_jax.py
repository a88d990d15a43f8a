#!/usr/bin/env python3
"""Checks StableHLO ops, and their gradients, against JAX on seeded random shapes and attributes.

Several cases share a module, which goes through `terrace run --input --output`. If that fails, each is run alone.
"""

from __future__ import annotations

import argparse
import random
import re
import shutil
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax_cases import CASES, Case, Draw

TOLERANCES = {"float16": 2e-2, "bfloat16": 1e-1, "float32": 3e-4, "complex64": 3e-4}


def with_gradient(case: Case) -> Case:
    """The case's results, and the gradient of a weighted sum of them."""
    smooth = [
        index
        for index, array in enumerate(case.inputs)
        if jnp.issubdtype(array.dtype, jnp.inexact)
    ]

    def loss(*inputs: Any) -> Any:
        results = jax.tree.leaves(case.function(*inputs))
        weighted = [
            (
                x.ravel() * (jnp.arange(x.size, dtype="float32") * 7 % 23 - 10.5) / 8
            ).sum()
            for x in results
        ]
        return sum((term.real for term in weighted), 0.0)

    if not (case.is_smooth and smooth):
        return case
    return Case(
        lambda *inputs: (case.function(*inputs), jax.grad(loss, smooth)(*inputs)),
        case.inputs,
    )


def difference(got: Any, expected: Any) -> str | None:
    if got.dtype.kind == "V":
        got = got.view(expected.dtype)
    if (got.shape, got.dtype) != (expected.shape, expected.dtype):
        return f"got {got.dtype}{got.shape} for {expected.dtype}{expected.shape}"
    if expected.dtype.kind in "biu":
        is_right = got == expected
    else:
        tolerance = TOLERANCES.get(expected.dtype.name, 1e-8)
        got, expected = got.astype(np.complex128), expected.astype(np.complex128)
        scale = np.abs(expected[np.isfinite(expected)])
        floor = tolerance * max(1.0, float(np.median(scale)) if scale.size else 0.0)
        is_right = np.isclose(got, expected, rtol=tolerance, atol=floor, equal_nan=True)
    if is_right.all():
        return None
    return f"got {got[~is_right][:4]} for {expected[~is_right][:4]} at {np.argwhere(~is_right)[0]}"


def run(
    cases: list[Case], options: argparse.Namespace, folder: Path, is_generic: bool
) -> str | None:
    """What went wrong, if anything did."""

    def function(inputs: list[list[Any]]) -> Any:
        return [case.function(*own) for case, own in zip(cases, inputs, strict=True)]

    inputs = [case.inputs for case in cases]
    lowered = jax.jit(function, keep_unused=True).lower(inputs)
    compiled = lowered.compile({"xla_backend_optimization_level": 0})
    expected = [np.asarray(result) for result in jax.tree.leaves(compiled(inputs))]
    module: Any = lowered.compiler_ir("stablehlo")
    (folder / "model.mlir").write_text(
        module.operation.get_asm(print_generic_op_form=is_generic)
    )
    files = []
    for index, array in enumerate(jax.tree.leaves(inputs)):
        np.save(folder / f"x{index}.npy", array)
        files.append(f"--input=x{index}.npy")
    files += [f"--output=y{index}.npy" for index in range(len(expected))]
    for flags in options.flags or ["-O0", "-O3"]:
        command = [options.terrace, "run", "model.mlir", *flags.split(), *files]
        done = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            text=True,
            check=False,
            timeout=600,
        )
        if done.returncode != 0:
            return f"{flags}: {done.stderr[:600]}"
        for index, wanted in enumerate(expected):
            if fault := difference(np.load(folder / f"y{index}.npy"), wanted):
                return f"{flags}: result {index}: {fault}"
    return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--terrace",
        default="terrace",
        type=lambda name: Path(shutil.which(name) or name).resolve(),
    )
    parser.add_argument("--seed", type=int, default=1, help="the first seed")
    parser.add_argument(
        "--count", type=int, default=1, help="how many seeds each family gets"
    )
    parser.add_argument(
        "--match", default="", help="a regular expression for the names of the families"
    )
    parser.add_argument(
        "--flags", action="append", help="one way to compile [default: -O0, and -O3]"
    )
    parser.add_argument(
        "--batch", type=int, default=8, help="how many cases share a module"
    )
    parser.add_argument(
        "--keep", type=Path, help="a folder for the files of each case that fails"
    )
    options = parser.parse_args()
    jax.config.update("jax_enable_x64", True)
    warnings.simplefilter("ignore")

    seeds = range(options.seed, options.seed + options.count)
    names = [
        (name, seed)
        for seed in seeds
        for name in CASES
        if re.search(options.match, name)
    ]
    failures = 0
    with tempfile.TemporaryDirectory() as work:
        for start in range(0, len(names), options.batch):
            batch = {
                f"{name}-{seed}": CASES[name]
                for name, seed in names[start : start + options.batch]
            }
            cases = {
                label: with_gradient(make(Draw(label))) for label, make in batch.items()
            }
            is_generic = random.Random(min(cases)).random() < 0.3
            shared = run(list(cases.values()), options, Path(work), is_generic)
            if shared is None:
                continue
            before = failures
            for label, case in cases.items():
                if fault := run([case], options, Path(work), is_generic):
                    failures += 1
                    print(f"{label}: {fault}", flush=True)
                    if options.keep:
                        shutil.copytree(work, options.keep / label, dirs_exist_ok=True)
            if failures == before:
                failures += 1
                print(f"{' '.join(cases)}, only together: {shared}", flush=True)
    print(f"{len(names) - failures} of {len(names)} right")
    return int(failures > 0 or not names)


if __name__ == "__main__":
    sys.exit(main())
