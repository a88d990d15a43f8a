import array
import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import terrace

ADD = """
func.func @main(%a: tensor<?x4xT>, %b: tensor<?x4xT>) -> tensor<?x4xT> {
  %r = linalg.add ins(%a, %b : tensor<?x4xT>, tensor<?x4xT>) outs(%a : tensor<?x4xT>) -> tensor<?x4xT>
  return %r : tensor<?x4xT>
}"""

BUFFERS = """
memref.global "private" constant @table : memref<2xf32> = dense<[1.0, 2.0]>
func.func @copy(%from: memref<3xf64>, %to: memref<3xf64>) {
  linalg.copy ins(%from : memref<3xf64>) outs(%to : memref<3xf64>)
  return
}
func.func @views(%a: memref<3xf64>) -> (memref<3xf64>, memref<2xf32>, memref<2xf32>, memref<2xf32>) {
  %table = memref.get_global @table : memref<2xf32>
  %new = memref.alloc() : memref<2xf32>
  memref.copy %table, %new : memref<2xf32> to memref<2xf32>
  return %a, %table, %new, %new : memref<3xf64>, memref<2xf32>, memref<2xf32>, memref<2xf32>
}
func.func @exp(%x: f64) -> f64 {
  %y = math.exp %x : f64
  return %y : f64
}
func.func @numbers(%a: i1, %b: i8, %c: ui64, %d: f16, %e: complex<f32>) -> (complex<f32>, f16, ui64, i8, i1) {
  return %e, %d, %c, %b, %a : complex<f32>, f16, ui64, i8, i1
}
func.func @profile(%v: vector<4xf32>) { return }
"""

LOOKUP = """
func.func @main(%at: tensor<100000xi32>) -> tensor<100000xi32> {
  %zero = arith.constant 0 : i32
  %empty = tensor.empty() : tensor<100000xi32>
  %r = linalg.map ins(%at : tensor<100000xi32>) outs(%empty : tensor<100000xi32>) (%x: i32, %old: i32) {
    %fits = arith.cmpi sge, %x, %zero : i32
    cf.assert %fits, "100% negative"
    %y = arith.muli %x, %x : i32
    linalg.yield %y : i32
  }
  return %r : tensor<100000xi32>
}"""


def product(weights):
    n, data = len(weights), weights.tobytes().hex()
    row, matrix = f"tensor<1x{n}xf32>", f"tensor<{n}x{n}xf32>"
    return f"""func.func @main(%x: {row}) -> {row} {{
      %w = arith.constant dense<"0x{data}"> : {matrix}
      %r = linalg.matmul ins(%x, %w : {row}, {matrix}) outs(%x : {row}) -> {row}
      return %r : {row}
    }}"""


def resident_mib():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) / 256


@pytest.fixture(scope="module")
def add():
    return terrace.compile(ADD.replace("xT", "xf32"), cache=False).main


@pytest.fixture(scope="module")
def buffers():
    return terrace.compile(BUFFERS, cache=False)


@pytest.mark.parametrize(
    ("element", "dtype"),
    [
        ("i8", np.int8),
        ("f16", np.float16),
        ("bf16", ml_dtypes.bfloat16),
        ("complex<f64>", np.complex128),
    ],
)
def test_elements(element, dtype):
    x = np.arange(12).reshape(3, 4).astype(dtype)
    y = terrace.compile(ADD.replace("xT", f"x{element}"), level=0).main(x, x)
    assert y.dtype == dtype and (y == x + x).all()


def test_any_layout_is_read_and_left_alone(add):
    base = np.arange(160, dtype=np.float32).reshape(20, 8)
    unaligned = np.frombuffer(b"." + base.tobytes(), np.float32, offset=1).reshape(
        40, 4
    )
    views = [
        base[:, ::2],
        base[::-1, 3::-1],
        base[:4].T,
        base[:0, :4],
        base[:1, :4],
        unaligned,
    ]
    for x in [*views, np.broadcast_to(np.float32(2), (5, 4))]:
        before = x.copy()
        np.testing.assert_array_equal(add(x, x), before * 2)
        np.testing.assert_array_equal(x, before)


def test_wrong_arguments_are_refused(add):
    x = np.ones((3, 4), np.float32)
    for wrong, error, text in [
        (x.astype(np.float64), TypeError, "argument 1 of 'main'.*dtype is float64"),
        (x.astype(">f4"), TypeError, "dtype is >f4"),
        (x.T, ValueError, r"shape is \(4, 3\)"),
        (x[0], ValueError, r"shape is \(4,\)"),
        (x.tolist(), TypeError, "got a list"),
        (x[:2], terrace.RunError, "<source>:3:8: error"),
    ]:
        with pytest.raises(error, match=text):
            add(x, wrong)
    with pytest.raises(TypeError, match="takes 2 arguments, but got 1"):
        add(x)


def test_memrefs_are_shared(buffers):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = (
                array.__dlpack__,
                array.__dlpack_device__,
            )

    source, plain, foreign = np.arange(6.0)[::2], array.array("d", [9] * 3), np.zeros(3)
    source.flags.writeable = False
    buffers.copy(source, plain)
    buffers.copy(source, Foreign(foreign))
    assert list(plain) == list(foreign) == [0, 2, 4]
    with pytest.raises(ValueError, match="read-only"):
        buffers.copy(foreign, source)
    with pytest.raises(ValueError, match="strides"):
        buffers.copy(foreign, np.zeros(6)[::2])


def test_results_own_their_memory():
    x = np.arange(3.0)
    same, table, first, second = terrace.compile(BUFFERS).views(x)
    gc.collect()
    x[:], first[:] = 7, 0
    assert list(same) == [0, 1, 2] and list(table) == list(second) == [1, 2]


def test_numbers_and_names(buffers):
    assert buffers.exp(0) == 1.0
    assert buffers.numbers(True, -3, 2**64 - 1, 0.5, 1 + 2j) == (
        1 + 2j,
        0.5,
        2**64 - 1,
        -3,
        True,
    )
    with pytest.raises(OverflowError):
        buffers.numbers(True, 300, 0, 0, 0)
    with pytest.raises(TypeError, match="got a float"):
        buffers.numbers(True, 1.5, 0, 0, 0)
    with pytest.raises(TypeError, match="vector<4xf32>"):
        buffers["profile"](0)
    with pytest.raises(AttributeError, match="it has copy, views"):
        buffers.main()


@pytest.mark.parametrize("threads", [1, 3])
def test_failures_are_exceptions_and_leak_nothing(threads):
    square = terrace.compile(LOOKUP, threads=threads).main
    good = np.arange(100000, dtype=np.int32) % 100
    bad = good.copy()
    bad[70000] = -1

    def attempt(_):
        with pytest.raises(
            terrace.RunError, match="<source>:7:5: error: 100% negative"
        ):
            square(bad)
        assert (square(good) == good * good).all()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(attempt, range(20)))
        before = resident_mib()
        list(pool.map(attempt, range(500)))
    assert resident_mib() - before < 20


def test_bytecode(tmp_path):
    text, path = tmp_path / "add.mlir", tmp_path / "add.mlirbc"
    text.write_text(ADD.replace("xT", "xf32"))
    command = [sys.executable, "-m", "terrace", "opt", "--emit-bytecode"]
    subprocess.run([*command, text, "-o", path], check=True)
    x = np.ones((2, 4), np.float32)
    for source in (path, str(path), path.read_bytes()):
        assert (terrace.compile(source).main(x, x) == 2).all()


def test_compile_errors(tmp_path):
    path = tmp_path / "modèle.mlir"
    path.write_text("func.func @f() {\r\n  return %x : i32\r\n}")
    for source in (path, str(path)):
        with pytest.raises(terrace.CompileError, match="modèle.mlir:2:10: error"):
            terrace.compile(source)
    with pytest.raises(terrace.CompileError, match="nowhere"):
        terrace.compile(
            "func.func private @nowhere()  func.func @f() { call @nowhere() : () -> ()  return }"
        )
    with pytest.raises(ValueError, match="level"):
        terrace.compile(BUFFERS, level=4)


def test_remarks_and_profile():
    weights = np.random.default_rng(0).random((64, 64), np.float32)
    module = terrace.compile(product(weights))
    assert any(remark.startswith("<source>:3:") for remark in module.remarks)
    profile = module.profile(weights[:1])
    assert [(it.calls, it.work) for it in profile if it.unit == "FLOP"] == [
        (1, 2 * 64 * 64)
    ]
    assert "GFLOP/s" in str(profile)


def test_cache(cache_folder, monkeypatch):
    weights = np.random.default_rng(1).random((64, 64), np.float32)
    x, text = weights[:1], product(weights)

    def check(**options):
        np.testing.assert_allclose(
            terrace.compile(text, **options).main(x), x + x @ weights, rtol=1e-5
        )

    check()
    (file,) = cache_folder.iterdir()
    whole = file.read_bytes()
    with monkeypatch.context() as patch:
        patch.delattr(terrace._module, "_build")
        check()
    for damaged in (b"", whole[:-1], whole[:-9] + b"\xff" * 9):
        file.write_bytes(damaged)
        check()
        assert file.read_bytes() == whole
    monkeypatch.setattr(terrace._cache, "MOST_BYTES", len(whole) * 3 // 2)
    (cache_folder / "notes.txt").write_text("mine")
    check(level=0)
    assert not file.exists() and len(list(cache_folder.iterdir())) == 2
    monkeypatch.setenv("TERRACE_CACHE", str(cache_folder / "notes.txt"))
    check(level=0)


def test_modules_are_freed():
    random = np.random.default_rng(2)
    for turn in range(13):
        if turn == 3:
            before = resident_mib()
        terrace.compile(
            product(random.random((1024, 1024), np.float32)), level=0, cache=False
        )
    assert resident_mib() - before < 20


def test_command():
    text = "func.func @main() -> i32 { %x = arith.constant 7 : i32  vector.print %x : i32  return %x : i32 }"
    done = subprocess.run(
        [sys.executable, "-m", "terrace", "run"],
        input=text,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, done.stdout) == (7, "7\n")


def test_readme_example():
    readme = Path(__file__).parents[2].joinpath("README.md").read_text()
    example = readme.split("```python\n")[1].split("```")[0]
    done = subprocess.run(
        [sys.executable, "-c", example], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == example.split("# prints ")[1].strip()
