#!/usr/bin/env python3
"""Compares each op of arith, math, vector and the atomics on a device with the same op on the host.

Usage: operations.py CHECK [FAMILY...], where CHECK is

  run       runs each kernel on the device, and its body on the host
  formulas  runs on the host what the math functions become for PTX, beside libm's
  compile   has spirv-val and ptxas read the kernels
  print     prints the programs
"""

import itertools
import math
import os
import random
import struct
import subprocess
import sys
import tempfile
from dataclasses import dataclass

TERRACE = os.environ.get("TERRACE", "terrace")

FLOATS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
FUNCTIONS = [
    "exp",
    "exp2",
    "expm1",
    "log",
    "log2",
    "log10",
    "log1p",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
    "erf",
    "erfc",
    "cbrt",
]
# OpenCL allows 16 for pow, erf and erfc.
ULPS = {"run": 16, "formulas": 7}


@dataclass
class Case:
    """Ops that compute %r, of type `result`, from %x, %y and %z. T is the family's type."""

    text: str
    result: str = "T"
    is_exact: bool = True


def width(ty: str) -> int:
    return 16 if ty == "bf16" else int(ty[1:])


def unary(names: str, result: str = "T") -> list[Case]:
    return [Case(f"%r = {name} %x : T", result) for name in names.split()]


def binary(names: str, second: str = "%y", before: str = "") -> list[Case]:
    return [Case(f"{before}%r = {name} %x, {second} : T") for name in names.split()]


def functions() -> list[Case]:
    cases = [Case(f"%r = math.{name} %x : T", is_exact=False) for name in FUNCTIONS]
    for name in ["powf", "atan2"]:
        cases.append(Case(f"%r = math.{name} %x, %y : T", is_exact=False))
    cases.append(Case("%s, %r = math.sincos %x : T", is_exact=False))
    power = "%n = arith.constant -3 : i32\n%r = math.fpowi %x, %n : T, i32"
    return cases + [Case(power, is_exact=False)] + binary("arith.remf")


def float_cases(ty: str) -> list[Case]:
    cases = binary("arith.addf arith.subf arith.mulf arith.divf math.copysign")
    cases += binary("arith.maximumf arith.minimumf")
    # Of two zeros, these may give either.
    zero = "%zero = arith.constant 0.0 : T\n"
    for name in ["maxnumf", "minnumf"]:
        cases.append(
            Case(f"{zero}%m = arith.{name} %x, %y : T\n%r = arith.addf %m, %zero : T")
        )
    cases += unary("arith.negf math.absf math.ceil math.floor math.round math.trunc")
    cases += unary("math.roundeven math.sqrt")
    cases += unary("math.isnan math.isinf math.isfinite math.isnormal", "i1")
    cases.append(Case("%r = math.rsqrt %x : T", is_exact=False))
    cases.append(Case("%r = math.clampf %x to [%y, %z] : T"))
    if width(ty) > 16:
        cases.append(Case("%r = math.fma %x, %y, %z : T"))
    for predicate in [
        "oeq",
        "one",
        "olt",
        "ole",
        "ueq",
        "une",
        "ugt",
        "uge",
        "ord",
        "uno",
    ]:
        cases.append(Case(f"%r = arith.cmpf {predicate}, %x, %y : T", "i1"))
    for other in FLOATS:
        if width(other) != width(ty):
            name = "extf" if width(other) > width(ty) else "truncf"
            cases.append(Case(f"%r = arith.{name} %x : T to {other}", other))
    small = """%a = math.absf %x : T
        %most = arith.constant 100.0 : T
        %fits = arith.cmpf olt, %a, %most : T
        %s = arith.select %fits, %a, %most : T\n"""
    for name, other in itertools.product(["fptosi", "fptoui"], ["i8", "i64"]):
        cases.append(Case(f"{small}%r = arith.{name} %s : T to {other}", other))
    return cases + functions()


def int_cases(ty: str) -> list[Case]:
    cases = binary("arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori")
    cases += binary("arith.maxsi arith.maxui arith.minsi arith.minui")
    cases += unary("math.absi math.ctlz math.cttz math.ctpop")
    amount = f"%m = arith.constant {width(ty) - 1} : T\n%s = arith.andi %y, %m : T\n"
    cases += binary("arith.shli arith.shrsi arith.shrui", "%s", amount)
    odd = "%one = arith.constant 1 : T\n%d = arith.ori %y, %one : T\n"
    cases += binary("arith.divui arith.remui arith.ceildivui", "%d", odd)
    if ty != "i1":
        even = """%two = arith.constant 2 : T
            %h = arith.muli %y, %two : T
            %d = arith.ori %h, %two : T\n"""
        signed = "arith.divsi arith.remsi arith.ceildivsi arith.floordivsi"
        cases += binary(signed, "%d", even) + binary("math.ipowi", "%s", amount)
    for name in ["mulsi_extended", "mului_extended"]:
        if ty != "i1":
            cases.append(Case(f"%l, %r = arith.{name} %x, %y : T"))
    cases.append(Case("%s, %r = arith.addui_extended %x, %y : T, i1", "i1"))
    for predicate in ["eq", "ne", "slt", "sge", "ult", "uge"]:
        cases.append(Case(f"%r = arith.cmpi {predicate}, %x, %y : T", "i1"))
    for name, other in itertools.product(["sitofp", "uitofp"], ["bf16", "f32", "f64"]):
        cases.append(Case(f"%r = arith.{name} %x : T to {other}", other))
    if ty != "i64":
        cases.append(Case("%r = arith.extsi %x : T to i64", "i64"))
    if ty != "i1":
        cases.append(Case("%r = arith.trunci %x : T to i1", "i1"))
    return cases


def vector_cases(ty: str) -> list[Case]:
    """Each case has %v and %w, of five lanes, a mask, and a private buffer. It gives %u, whose lane %p is kept."""
    is_float = ty in FLOATS
    add, bits = ("addf" if is_float else "addi"), f"i{width(ty)}"
    start = """%v = vector.from_elements %x, %y, %z, %x, %y : V
        %w = vector.shuffle %v, %v [6, 2, 4, 0, 3] : V, V
        %c0 = arith.constant 0 : index
        %c5 = arith.constant 5 : index
        %p = arith.remui %i, %c5 : index
        %mask = vector.create_mask %p : vector<5xi1>
        %m = memref.alloca() : memref<10xT>
        vector.store %v, %m[%c0] : memref<10xT>, V
        vector.store %w, %m[%c5] : memref<10xT>, V
        %at = arith.constant dense<[7, 0, 3, 9, 2]> : vector<5xi32>\n"""
    load = "\n%u = vector.load %m[%p] : memref<10xT>, V"
    masked = "memref<10xT>, vector<5xi1>, V"
    indexed = "memref<10xT>, vector<5xi32>, vector<5xi1>, V"
    texts = [
        f"%u = arith.{add} %v, %w : V",
        "%u = arith.select %mask, %v, %w : vector<5xi1>, V",
        "%u = vector.insert %z, %w[%p] : T into V",
        f"%u = vector.maskedload %m[%p], %mask, %w : {masked} into V",
        f"%u = vector.expandload %m[%p], %mask, %w : {masked} into V",
        f"%u = vector.gather %m[%c0][%at], %mask, %w : {indexed} into V",
        f"vector.maskedstore %m[%p], %mask, %w : {masked}{load}",
        f"vector.compressstore %m[%p], %mask, %w : {masked}{load}",
        f"vector.scatter %m[%c0][%at], %mask, %w : {indexed}{load}",
        "%q = arith.addi %p, %c5 : index\n%u = vector.transfer_read %m[%q], %z : memref<10xT>, V",
        """%b = vector.interleave %v, %w : V -> vector<10xT>
        %e, %u = vector.deinterleave %b : vector<10xT> -> V""",
        f"""%b = vector.bitcast %v : V to vector<{width(ty) // 8 * 5}xi8>
        %o = arith.addi %b, %b : vector<{width(ty) // 8 * 5}xi8>
        %u = vector.bitcast %o : vector<{width(ty) // 8 * 5}xi8> to V""",
        """%o = vector.outerproduct %v, %w : V, V
        %t = vector.transpose %o, [1, 0] : vector<5x5xT> to vector<5x5xT>
        %u = vector.extract %t[3] : V from vector<5x5xT>""",
        f"""%c1 = arith.constant 1 : index
        %u = scf.for %k = %c0 to %p step %c1 iter_args(%t = %v) -> V {{
          %n = arith.{add} %t, %w : V
          scf.yield %n : V
        }}""",
        """%vs = memref.alloca() : memref<5xV>
        memref.store %v, %vs[%c0] : memref<5xV>
        memref.store %w, %vs[%p] : memref<5xV>
        %u = memref.load %vs[%c0] : memref<5xV>""",
        f"""%s = vector.step : vector<5xindex>
        %n = arith.index_cast %s : vector<5xindex> to vector<5x{bits}>
        %u = arith.bitcast %n : vector<5x{bits}> to V""",
    ]
    if is_float:
        texts += ["%u = arith.maximumf %v, %w : V", "%u = arith.remf %v, %w : V"]
    keep = "\n%r = vector.extract %u[%p] : T from V"
    cases = [Case(start + text + keep) for text in texts]
    kinds = "add mul " + ("maximumf minimumf" if is_float else "xor minsi maxui")
    for kind in kinds.split():
        reduction = f"vector.reduction <{kind}>, %w, %z : V into T"
        cases.append(Case(f"{start}%r = {reduction}"))
        cases.append(
            Case(f"{start}%r = vector.mask %mask {{ {reduction} }} : vector<5xi1> -> T")
        )
    if is_float:
        cases.append(Case(f"{start}%u = math.erf %v : V{keep}", is_exact=False))
    return [
        Case(case.text.replace("V", "vector<5xT>"), case.result, case.is_exact)
        for case in cases
    ]


def atomic_cases(ty: str) -> list[Case]:
    kinds = "addf mulf maximumf minimumf assign"
    if ty not in FLOATS:
        kinds = "addi muli andi ori xori maxs maxu mins minu assign"
    store = "memref.store %x, %cells[%i] : CELLS\n"
    load = "\n%r = memref.load %cells[%i] : CELLS"
    texts = [
        f"%o = memref.atomic_rmw {kind} %y, %cells[%i] : (T, CELLS) -> T"
        for kind in kinds.split()
    ]
    texts.append(f"""%o = memref.generic_atomic_rmw %cells[%i] : CELLS {{
        ^bb0(%old: T):
          %new = arith.{"subf" if ty in FLOATS else "subi"} %old, %y : T
          memref.atomic_yield %new : T
        }}""")
    return [Case(store + text + load) for text in texts]


def families() -> dict[str, tuple[str, list[Case]]]:
    found = {ty: (ty, float_cases(ty)) for ty in FLOATS}
    found |= {ty: (ty, int_cases(ty)) for ty in ["i1", "i8", "i16", "i32", "i64"]}
    found |= {f"vector-{ty}": (ty, vector_cases(ty)) for ty in ["f32", "i16"]}
    for ty in ["f32", "f64", "i32", "i64"]:
        found[f"atomic-{ty}"] = (ty, atomic_cases(ty))
    return found


def inputs(ty: str) -> list[tuple[int, int, int]]:
    """The bits of each pair of special values, and of random ones."""
    generator, size = random.Random(ty), width(ty)
    special = [0, 1, 2**size - 1, 2 ** (size - 1), 2 ** (size - 1) - 1]
    plain = [generator.getrandbits(size) for _ in range(600)]
    if ty in FLOATS:
        exponent, fraction = FLOATS[ty]
        one, infinity = (
            (2 ** (exponent - 1) - 1) << fraction,
            (2**exponent - 1) << fraction,
        )
        half, two_and_a_half = one - 2**fraction, one + 5 * 2 ** (fraction - 2)
        nan = infinity + 2 ** (fraction - 1)
        sizes = [0, 1, half, half - 1, one, two_and_a_half, infinity - 1, infinity, nan]
        special = sizes + [bits + 2 ** (size - 1) for bits in sizes]
        # A signalling NaN may become a number in some ops.
        plain = [bits for bits in plain if bits & infinity != infinity]
        for _ in range(900):
            near = one + generator.randrange(-6 << fraction, 10 << fraction)
            plain.append(near + (generator.getrandbits(1) << (size - 1)))
    pairs = list(itertools.product(special, repeat=2))
    pairs += [(bits, generator.choice(plain)) for bits in plain]
    return [(x, y, generator.choice(special + plain[:20])) for x, y in pairs]


def body(ty: str, cases: list[Case], space: str) -> str:
    """Computes each case for the inputs at %i."""
    bits, lines = f"i{width(ty)}", []
    for column, name in enumerate("xyz"):
        narrow = "arith.bitcast" if bits == "i64" else "arith.trunci"
        lines.append(f"""%{name}_at = arith.constant {column} : index
            %{name}_word = memref.load %in[%i, %{name}_at] : memref<?x3xi64{space}>
            %{name}_bits = {narrow} %{name}_word : i64 to {bits}
            %{name} = arith.bitcast %{name}_bits : {bits} to {ty}""")
    for column, case in enumerate(cases):
        result = case.result.replace("T", ty)
        text = case.text.replace("CELLS", f"memref<?x{ty}{space}>").replace("T", ty)
        widen = "arith.bitcast" if width(result) == 64 else "arith.extui"
        lines.append(f"""scf.execute_region {{
            {text}
            %r_bits = arith.bitcast %r : {result} to i{width(result)}
            %r_word = {widen} %r_bits : i{width(result)} to i64
            %r_at = arith.constant {column} : index
            memref.store %r_word, %out[%i, %r_at] : memref<?x{len(cases)}xi64{space}>
            scf.yield
        }}""")
    return "\n".join(lines)


def program(ty: str, cases: list[Case], sides: list[str]) -> str:
    """Prints a line of results for each input, on each of `sides` in turn."""
    rows = inputs(ty)
    data = b"".join(struct.pack("<3Q", *row) for row in rows).hex()
    shapes = ["?x3xi64", f"?x{len(cases)}xi64", f"?x{ty}"]

    def parameters(space: str) -> str:
        pairs = zip(["%in", "%out", "%cells"], shapes)
        return ", ".join(f"{name}: memref<{shape}{space}>" for name, shape in pairs)

    types = ", ".join(f"memref<{shape}>" for shape in shapes)
    text = f"""memref.global constant @inputs : memref<{len(rows)}x3xi64> = dense<"0x{data}">
        func.func @on_host(%i: index, {parameters("")}) {{
          {body(ty, cases, "")}
          return
        }}\n"""
    if "device" in sides:
        text += f"""func.func @kernel({parameters(", 1")}) attributes {{sycl.kernel}} {{
          %i = sycl.global_id x
          {body(ty, cases, ", 1")}
          return
        }}\n"""
    text += f"""func.func @main() {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %n = arith.constant {len(rows)} : index
        %all = memref.get_global @inputs : memref<{len(rows)}x3xi64>
        %in = memref.cast %all : memref<{len(rows)}x3xi64> to memref<?x3xi64>
        %out = memref.alloc(%n) : memref<{shapes[1]}>
        %cells = memref.alloc(%n) : memref<{shapes[2]}>\n"""
    for side in sides:
        on_host = f"func.call @on_host(%i, %in, %out, %cells) : (index, {types}) -> ()"
        if side == "device":
            text += f"sycl.launch @kernel global(%n) local(%c1) args(%in, %out, %cells : {types})\n"
        text += f"""scf.for %i = %c0 to %n step %c1 {{
          {on_host if side == "host" else ""}
          %row = vector.load %out[%i, %c0] : memref<{shapes[1]}>, vector<{len(cases)}xi64>
          vector.print %row : vector<{len(cases)}xi64>
        }}\n"""
    return text + "return\n}\n"


def distance(ty: str, first: int, second: int) -> float:
    """In ulps. NaNs are alike, and two zeros or infinities must be the same."""
    if ty not in FLOATS:
        return 0 if first == second else math.inf
    exponent, fraction = FLOATS[ty]
    sign, infinity = 2 ** (width(ty) - 1), (2**exponent - 1) << fraction
    sizes = [bits % sign for bits in (first, second)]
    if max(sizes) > infinity:
        return 0 if min(sizes) > infinity else math.inf
    return abs(sizes[0] - sizes[1]) if first // sign == second // sign else math.inf


def compare(ty: str, cases: list[Case], output: str, ulps: int) -> list[str]:
    rows = [
        [int(word) % 2**64 for word in line.strip("( )").split(",")]
        for line in output.splitlines()
    ]
    given, faults = inputs(ty), {}
    assert len(rows) == 2 * len(given)
    for operands, wanted, found in zip(given, rows, rows[len(given) :]):
        for index, case in enumerate(cases):
            result = case.result.replace("T", ty)
            limit = 0 if case.is_exact else 2 if width(result) == 16 else ulps
            if distance(result, wanted[index], found[index]) > limit:
                ops = " / ".join(line.strip() for line in case.text.splitlines()[-2:])
                shown = ", ".join(map(hex, operands))
                faults[index] = (
                    f"{ops} of {shown} is {found[index]:#x}, not {wanted[index]:#x}"
                )
    return list(faults.values())


def run(*command: str, text: str = "") -> str:
    done = subprocess.run(
        command, input=text, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)}: {done.stderr[:1000]}")
    return done.stdout


def check(what: str, ty: str, cases: list[Case]) -> list[str]:
    text = program(ty, cases, ["host", "device"])
    if what == "print":
        print(text)
    elif what == "run":
        return compare(ty, cases, run(TERRACE, "run", text=text), ULPS[what])
    elif what == "formulas":
        text = program(ty, functions(), ["host"])
        flag = "--device-expand-math=target=nvptx64"
        expanded = run(TERRACE, "opt", flag, text=text)
        assert not any(f"math.{name} " in expanded for name in FUNCTIONS)
        output = "".join(run(TERRACE, "run", text=it) for it in (text, expanded))
        return compare(ty, functions(), output, ULPS[what])
    else:
        with tempfile.TemporaryDirectory() as folder:
            run(TERRACE, "build", "--emit=spirv", "-o", f"{folder}/k.spv", text=text)
            run("spirv-val", f"{folder}/k.spv")
            ptx = run(TERRACE, "build", "--emit=ptx", "-o", "-", text=text)
            assert ".extern" not in ptx
            run("ptxas", "-O0", "-arch=sm_75", "-", "-o", f"{folder}/k.o", text=ptx)
    return []


def main() -> int:
    what, known, status = sys.argv[1], families(), 0
    for name in sys.argv[2:] or known:
        try:
            faults = check(what, *known[name])
        except RuntimeError as error:
            faults = [str(error)]
        for fault in faults:
            print(f"{name}: {fault}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
