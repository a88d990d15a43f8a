#!/usr/bin/env python3
"""Puts seeded random programs through upstream's passes, runs them, and compares what they print with a model."""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import memref_programs
import numpy as np

sys.path.append(str(Path(__file__).parent.parent / "kernels"))

import tensor_programs

FREE = "--buffer-deallocation-pipeline"
DYNAMIC = f"{FREE}=private-function-dynamic-ownership"
OUT_PARAMS = "--drop-equivalent-buffer-results --buffer-results-to-out-params"
BRANCHES = "--convert-scf-to-cf"

# Each kind of program, with the passes that it goes through. Those that free buffers are checked for leaks.
PIPELINES = [
    ("tensors", "--linalg-generalize-named-ops --linalg-fuse-elementwise-ops"),
    ("tensors", "--convert-tensor-to-linalg --eliminate-empty-tensors --sccp"),
    ("tensors", "--empty-tensor-to-alloc-tensor --strip-debuginfo"),
    ("loops", "--sccp --fold-memref-alias-ops"),
    ("loops", f"{BRANCHES} --mem2reg --sccp"),
    ("loops", FREE),
    ("loops", f"--buffer-loop-hoisting {DYNAMIC} --convert-bufferization-to-memref"),
    ("loops", f"--buffer-hoisting {OUT_PARAMS} {FREE} --optimize-allocation-liveness"),
    ("choices", f"{BRANCHES} {DYNAMIC}"),
    (
        "choices",
        f"{BRANCHES} --buffer-hoisting {OUT_PARAMS}=hoist-static-allocs {FREE}",
    ),
]


def fault(options: argparse.Namespace, seed: int, folder: Path) -> str | None:
    kind, passes = PIPELINES[seed % len(PIPELINES)]
    if kind == "tensors":
        program = tensor_programs.Program(seed, None, [], False)
    else:
        program = memref_programs.Program(seed, has_loops=kind == "loops")
    source, changed, built = (str(folder / it) for it in ("a.mlir", "b.mlir", "c"))
    Path(source).write_text(program.text())
    if options.show:
        print(f"// {passes}\n{program.text()}")
    commands = [[options.terrace, "opt", *passes.split(), source, "-o", changed]]
    if options.valgrind and FREE in passes:
        target = "--target=x86_64-unknown-linux-gnu"
        commands.append([options.terrace, "build", "-O0", target, changed, "-o", built])
        commands.append(
            ["valgrind", "-q", "--leak-check=full", "--error-exitcode=9", built]
        )
    else:
        commands.append([options.terrace, "run", changed])
    for command in commands:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            return f"{passes}: {command[1]}: {done.stderr[:300]}"
    return None if done.stdout == program.expected() else f"{passes}: WRONG RESULT"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--terrace", required=True)
    parser.add_argument("--seed", type=int, default=0, help="that of the first program")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--valgrind", action="store_true", help="look for leaks too")
    parser.add_argument("--show", action="store_true", help="print each program")
    options = parser.parse_args()
    np.seterr(all="ignore")
    right = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(options.seed, options.seed + options.count):
            found = fault(options, seed, Path(folder))
            right += not found
            if found:
                print(f"seed {seed}: {found}", flush=True)
    print(f"{right} of {options.count} right")
    return int(right != options.count)


if __name__ == "__main__":
    sys.exit(main())
