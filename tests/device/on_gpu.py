#!/usr/bin/env python3
"""Checks results and speed on an NVIDIA GPU. The machine with the GPU needs only Python, the driver and cuBLAS.

tests/device/on_gpu.py build DIR --shared ../shared    # anywhere, with terrace on PATH
python3 DIR/on_gpu.py run DIR                          # on the machine with the GPU
"""

import argparse
import ctypes
import ctypes.util
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

HERE = Path(__file__).resolve().parent
UPSTREAM = ["all-reduce-*", "multiple-all-reduce", "printf", "shuffle", "two-modules"]
OURS = ["gpu/host", "gpu/threads", "device/residency"]
REPEATS = 50
GOALS = {"elementwise": 0.85, "row-reduction": 0.85, "product": 0.7}

# Each computes `%next` from `%x`, which starts as ones, and from `%b`, which is ones.
STEPS = {
    "elementwise": """%product = linalg.mul ins(%x, %b : !m, !m) outs(%empty : !m) -> !m
        %next = linalg.add ins(%product, %b : !m, !m) outs(%x : !m) -> !m""",
    "row-reduction": "%next = linalg.reduce { arith.addf } ins(%b : !m) outs(%x : !x) dimensions = [1]",
    "product": "%next = linalg.matmul ins(%a, %b : !m, !m) outs(%x : !m) -> !m",
}


def timed_program(name: str, n: int) -> str:
    result, origin = (
        (f"{n}", "%c0") if name == "row-reduction" else (f"{n}x{n}", "%c0, %c0")
    )
    return f"""!m = tensor<{n}x{n}xf32>
    !x = tensor<{result}xf32>
    memref.global @one : memref<f32> = dense<1.0>
    func.func @main() {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %repeats = arith.constant {REPEATS} : index
      %slot = memref.get_global @one : memref<f32>
      %one = memref.load %slot[] : memref<f32>
      %a = tensor.generate {{ ^bb0(%i: index, %j: index): tensor.yield %one : f32 }} : !m
      %ones = memref.alloc() : memref<{n}x{n}xf32>
      affine.for %i = 0 to {n} {{ affine.for %j = 0 to {n} {{ affine.store %one, %ones[%i, %j] : memref<{n}x{n}xf32> }} }}
      %b = bufferization.to_tensor %ones restrict : memref<{n}x{n}xf32> to !m
      %first = tensor.splat %one : !x
      %last = scf.for %i = %c0 to %repeats step %c1 iter_args(%x = %first) -> !x {{
        %empty = tensor.empty() : !m
        {STEPS[name]}
        scf.yield %next : !x
      }}
      %element = tensor.extract %last[{origin}] : !x
      %whole = arith.fptosi %element : f32 to i64
      vector.print %whole : i64
      return
    }}"""


def build(folder: Path, shared: Path, device: str, size: int) -> None:
    import offload

    folder.mkdir(parents=True, exist_ok=True)
    programs = []

    def add(
        name: str, text: str, level: int, *flags: str, **expectation: object
    ) -> None:
        name = f"{name}-O{level}"
        (folder / f"{name}.mlir").write_text(text)
        command = [
            "terrace",
            "build",
            f"--device={device}",
            f"-O{level}",
            "--cpu=x86-64-v3",
            *flags,
        ]
        subprocess.run([*command, f"{name}.mlir", "-o", name], cwd=folder, check=True)
        programs.append({"name": name, **expectation})

    upstream = shared / "corpus/mlir/test/Integration/GPU/CUDA"
    with_checks = [
        path
        for pattern in UPSTREAM
        for path in sorted(upstream.glob(f"{pattern}.mlir"))
    ]
    with_outputs = sorted(shared.glob("programs/mlir/*.mlir"))
    if not (with_checks and with_outputs):
        sys.exit(f"{shared} lacks LLVM's tests or the sample programs")
    for path in with_checks:
        add(path.stem, path.read_text(), 0)
    for level in (0, 3):
        for name in OURS:
            add(Path(name).name, (HERE.parent / f"{name}.mlir").read_text(), level)
        for path in with_outputs:
            add(
                path.stem,
                path.read_text(),
                level,
                words=path.with_suffix(".out").read_text().split(),
            )
        for group in offload.GROUPS:
            made = offload.program(group, level)
            add(group, made.text(), level, words=made.expected)
    for name, n, gain, work in [
        ("elementwise", 2 * size, 1, 3 * 4 * (2 * size) ** 2),
        ("row-reduction", 2 * size, 2 * size, 4 * (2 * size) ** 2),
        ("product", size, size, 2 * size**3),
    ]:
        add(
            name,
            timed_program(name, n),
            3,
            "--profile",
            words=[str(1 + REPEATS * gain)],
            goal=name,
            work=work,
        )
    (folder / "programs.json").write_text(
        json.dumps({"device": device, "size": size, "programs": programs})
    )
    shutil.copy(__file__, folder)
    shutil.copy(shutil.which("terrace"), folder)


def checked(library: ctypes.CDLL) -> Callable[..., None]:
    def call(name: str, *arguments: object) -> None:
        if status := getattr(library, name)(*arguments):
            sys.exit(f"{name} returned {status}")

    return call


def measure_peaks(n: int) -> dict[str, float]:
    """The bytes a second that a copy on the card reads and writes, and the FLOPs a second of cuBLAS."""
    os.environ["NVIDIA_TF32_OVERRIDE"] = "0"
    cuda = checked(ctypes.CDLL("libcuda.so.1"))
    cublas = checked(
        ctypes.CDLL(
            os.environ.get("CUBLAS")
            or ctypes.util.find_library("cublas")
            or "libcublas.so"
        )
    )
    card, context, handle, one = (
        ctypes.c_int(),
        ctypes.c_void_p(),
        ctypes.c_void_p(),
        ctypes.c_float(1),
    )
    cuda("cuInit", 0)
    cuda("cuDeviceGet", ctypes.byref(card), 0)
    cuda("cuDevicePrimaryCtxRetain", ctypes.byref(context), card)
    cuda("cuCtxSetCurrent", context)
    elements = (2 * n) ** 2
    a, b, c = buffers = [ctypes.c_uint64() for _ in range(3)]
    for buffer in buffers:
        cuda("cuMemAlloc_v2", ctypes.byref(buffer), ctypes.c_size_t(4 * elements))
        cuda("cuMemsetD32_v2", buffer, 0x3F800000, ctypes.c_size_t(elements))
    cublas("cublasCreate_v2", ctypes.byref(handle))

    def seconds(start: Callable[[], None]) -> float:
        """Waits after each call, as `--profile` does."""
        times = []
        for _ in range(REPEATS + 1):
            before = time.perf_counter()
            start()
            cuda("cuCtxSynchronize")
            times.append(time.perf_counter() - before)
        return sum(times[1:]) / REPEATS

    scale = ctypes.byref(one)
    copy = (
        8
        * elements
        / seconds(lambda: cuda("cuMemcpyDtoD_v2", a, b, ctypes.c_size_t(4 * elements)))
    )
    product = seconds(
        lambda: cublas(
            "cublasSgemm_v2", handle, 0, 0, n, n, n, scale, a, n, b, n, scale, c, n
        )
    )
    return {"elementwise": copy, "row-reduction": copy, "product": 2 * n**3 / product}


def kernel_seconds(profile: str) -> float:
    """The time for one repeat, of the kernels that ran in each."""
    rows = [
        line.split() for line in profile.splitlines() if line.endswith("on the device")
    ]
    return sum(float(row[0]) for row in rows if int(row[2]) >= REPEATS) / 1000 / REPEATS


def run(folder: Path) -> int:
    plan, failures, rates = json.loads((folder / "programs.json").read_text()), 0, {}
    for program in plan["programs"]:
        path = folder / program["name"]
        done = subprocess.run(
            [path], capture_output=True, text=True, check=False, timeout=600
        )
        if "words" in program:
            is_right = done.stdout.split() == program["words"]
        else:
            check = [folder / "terrace", "filecheck", f"{path}.mlir"]
            is_right = (
                subprocess.run(
                    check, input=done.stdout, text=True, check=False
                ).returncode
                == 0
            )
        if done.returncode or not is_right:
            failures += 1
            print(f"WRONG {path.name}\n{done.stdout[:1000]}{done.stderr[:1000]}")
        elif "goal" in program:
            rates[program["goal"]] = program["work"] / kernel_seconds(done.stderr)
    print(
        f"{len(plan['programs']) - failures} of {len(plan['programs'])} programs are right"
    )
    for name, rate in rates.items():
        print(f"{name}: {rate / 1e9:.1f} {'GFLOP/s' if name == 'product' else 'GB/s'}")
    if plan["device"] == "cuda" and rates:
        peaks = measure_peaks(plan["size"])
        for name, rate in rates.items():
            share = rate / peaks[name]
            failures += share < GOALS[name]
            print(
                f"{name}: {share:.2f} of {'cuBLAS' if name == 'product' else 'a copy'}; the goal is {GOALS[name]}"
            )
    return 1 if failures else 0


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("action", choices=["build", "run"])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--shared",
        type=Path,
        default=Path("../shared"),
        help="has `corpus` and `programs`",
    )
    parser.add_argument(
        "--device",
        choices=["cuda", "opencl"],
        default="cuda",
        help="only cuda has goals for speed",
    )
    parser.add_argument(
        "--size",
        type=int,
        default=4096,
        help="the side of the product, and half that of the others",
    )
    given = parser.parse_args()
    if given.action == "run":
        return run(given.folder.resolve())
    build(given.folder, given.shared, given.device, given.size)
    return 0


if __name__ == "__main__":
    sys.exit(main())
