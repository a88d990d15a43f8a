"""Runs every group op on every kind of type, and compares the results with a scalar model.

Usage: model.py SUB_GROUP_SIZE usual|half [check]

It prints the program or, with `check`, reads what the program printed.
"""

import math
import operator
import random
import re
import struct
import sys
from collections.abc import Callable, Iterator
from functools import reduce

SIZE = int(sys.argv[1])
ITEMS = 2 * SIZE
SLOT = 32  # The bytes that each value has in a buffer.

# Each type, with the bytes that are not padding.
NUMBERS = {
    "i8": 1,
    "i16": 2,
    "i32": 4,
    "i64": 8,
    "bf16": 2,
    "f32": 4,
    "f64": 8,
    "vector<2xi32>": 8,
}
OTHERS = {
    "!llvm.ptr<1>": 8,
    "vector<4xf32>": 16,
    "vector<4xi16>": 8,
    "vector<4xbf16>": 8,
    "vector<2xf64>": 16,
}
OTHERS |= {
    "!llvm.array<5 x bf16>": 10,
    "!llvm.array<4 x f32>": 16,
    "!llvm.struct<(i32, f32, i16, i8)>": 11,
}
if sys.argv[2] == "half":
    NUMBERS, OTHERS = {"f16": 2}, {"vector<4xf16>": 8, "!llvm.array<3 x f16>": 6}

# Each shuffle's last operand, and the lane that it reads.
SHUFFLES = {
    "select_from_group": ("%mirror", lambda lane: SIZE - 1 - lane),
    "shift_group_left": ("%three", lambda lane: lane + 3),
    "shift_group_right": ("%three", lambda lane: lane - 3),
    "permute_group_by_xor": ("%three", lambda lane: lane ^ 3),
    "group_broadcast": ("%three", lambda lane: 3),
}
SPANS = {
    "reduce_over_group": lambda lane: SIZE,
    "inclusive_scan_over_group": lambda lane: lane + 1,
    "exclusive_scan_over_group": lambda lane: lane,
}

# The code that makes `%r` from `%x`, and the bytes that each work-item should get.
Check = tuple[str, list[bytes]]
# A type, the bytes that each work-item starts with, and the checks on them.
Case = tuple[str, list[bytes], list[Check]]


def combiners(element: str) -> dict[str, tuple[Callable, float]]:
    """Each one's function and identity. Integers are unsigned here."""
    common = {"add": (operator.add, 0), "mul": (operator.mul, 1)}
    if element[0] != "i":
        return common | {"minnumf": (min, math.inf), "maxnumf": (max, -math.inf)}
    sign = 1 << int(element[1:]) - 1
    return common | {
        "minsi": (lambda a, b: min(a ^ sign, b ^ sign) ^ sign, sign - 1),
        "maxsi": (lambda a, b: max(a ^ sign, b ^ sign) ^ sign, sign),
        "minui": (min, 2 * sign - 1),
        "maxui": (max, 0),
        "and": (operator.and_, -1),
        "or": (operator.or_, 0),
        "xor": (operator.xor, 0),
    }


def encode(element: str, numbers: list[float]) -> bytes:
    if element[0] == "i":
        width = int(element[1:])
        return b"".join(
            (n % (1 << width)).to_bytes(width // 8, "little") for n in numbers
        )
    code = {"f16": "<e", "bf16": "<f", "f32": "<f", "f64": "<d"}[element]
    return b"".join(
        struct.pack(code, n)[2 if element == "bf16" else 0 :] for n in numbers
    )


def shuffles(ty: str, inputs: list[bytes]) -> Iterator[Check]:
    for op, (operand, source) in SHUFFLES.items():
        lanes = [(i - i % SIZE, source(i % SIZE)) for i in range(ITEMS)]
        wanted = [
            inputs[first + lane] if 0 <= lane < SIZE else b"" for first, lane in lanes
        ]
        yield f"%r = sycl.{op} %x, {operand} : {ty}", wanted


def number_case(ty: str) -> Case:
    length, element = re.fullmatch(r"(?:vector<(\d+)x)?(\w+)>?", ty).groups()
    # Sums and products of these floats are exact in any order.
    draw = lambda: (
        random.getrandbits(int(element[1:]))
        if element[0] == "i"
        else random.choice([-2, -1, 0.5, 1, 2])
    )
    values = [[draw() for _ in range(int(length or 1))] for _ in range(ITEMS)]
    inputs = [encode(element, value) for value in values]
    checks = list(shuffles(ty, inputs))
    for name, (combine, identity) in combiners(element).items():
        for op, count in SPANS.items():
            spans = [values[i - i % SIZE :][: count(i % SIZE)] for i in range(ITEMS)]
            lanes = range(len(values[0]))
            folded = [
                [reduce(combine, [v[k] for v in span], identity) for k in lanes]
                for span in spans
            ]
            checks.append(
                (
                    f"%r = sycl.{op} {name}, %x : {ty}",
                    [encode(element, fold) for fold in folded],
                )
            )
    return ty, inputs, checks


def other_case(ty: str) -> Case:
    inputs = [
        bytes(random.randrange(1, 120) for _ in range(OTHERS[ty])) for _ in range(ITEMS)
    ]
    return ty, inputs, list(shuffles(ty, inputs))


def query_case() -> Case:
    each = lambda answer: [encode("i32", [int(answer(i))]) for i in range(ITEMS)]
    queries = {
        "local_id": lambda i: i % SIZE,
        "local_range": lambda i: SIZE,
        "max_local_range": lambda i: SIZE,
    }
    queries |= {"group_id": lambda i: i // SIZE, "group_range": lambda i: 2}
    checks = [
        (f"%r = sycl.sub_group.{name}", each(answer))
        for name, answer in queries.items()
    ]
    for op, vote in {
        "any": any,
        "all": all,
        "none": lambda votes: not any(votes),
    }.items():
        for bound in (3, SIZE + 3):
            code = f"%rb = arith.constant {bound} : i32 %rc = arith.cmpi ult, %x, %rb : i32"
            code += f" %rv = sycl.{op}_of_group %rc %r = arith.extui %rv : i1 to i32"
            checks.append(
                (
                    code,
                    each(
                        lambda i, vote=vote, bound=bound: vote(
                            i - i % SIZE + lane < bound for lane in range(SIZE)
                        )
                    ),
                )
            )
    for group, mask in (("sub_group", 1), ("work_group", SIZE)):
        # Each writes a spare word of its own slot, and after the barrier reads another's.
        code = "%rs = llvm.getelementptr @[1] : (!g) -> !g, i32 llvm.store %x, %rs : i32, !g"
        code += f" sycl.group_barrier {group} %rm = arith.constant {mask} : i64"
        code += " %ro = arith.xori %i, %rm : i64 %rd = arith.subi %ro, %i : i64"
        code += " %rp = llvm.getelementptr %rs[%rd] : (!g, i64) -> !g, !slot %r = llvm.load %rp : !g -> i32"
        checks.append((code, each(lambda i, mask=mask: i ^ mask)))
    return "i32", each(lambda i: i), checks


def functions(n: int, ty: str, inputs: list[bytes], checks: list[Check]) -> str:
    data = b"".join(value.ljust(SLOT, b"\0") for value in inputs)
    given, made = (
        f"memref<{len(data)}xi8",
        f"memref<{len(checks) * ITEMS * SLOT // 8}xi64",
    )
    steps = "".join(
        f"  %to{k} = llvm.getelementptr %out[{k * ITEMS}] : (!g) -> !g, !slot\n  "
        + f"{code} llvm.store %r, @ : {ty}, !g\n".replace("%r", f"%r{k}_").replace(
            "@", f"%to{k}"
        )
        for k, (code, _) in enumerate(checks)
    )
    addresses = "".join(
        f"""  %{name}0 = memref.extract_aligned_pointer_as_index %{name}_buffer : {memref}, 1> -> index
  %{name}1 = arith.index_cast %{name}0 : index to i64
  %{name}2 = llvm.inttoptr %{name}1 : i64 to !g
  %{name} = llvm.getelementptr %{name}2[%i] : (!g, i64) -> !g, !slot\n"""
        for name, memref in (("in", given), ("out", made))
    )
    return f"""
func.func @kernel{n}(%in_buffer: {given}, 1>, %out_buffer: {made}, 1>)
    attributes {{sycl.kernel, sycl.sub_group_size = {SIZE}}} {{
  %id = sycl.global_id x
  %i = arith.index_cast %id : index to i64
{addresses}  %x = llvm.load %in : !g -> {ty}
  %three = arith.constant 3 : i32
  %last = arith.constant {SIZE - 1} : i32
  %lane = sycl.sub_group.local_id
  %mirror = arith.subi %last, %lane : i32
{steps}  return
}}
memref.global constant @in{n} : {given}> = dense<"0x{data.hex()}">
memref.global @out{n} : {made}> = dense<0>
func.func @run{n}() {{
  %items = arith.constant {ITEMS} : index
  %in = memref.get_global @in{n} : {given}>
  %out = memref.get_global @out{n} : {made}>
  sycl.launch @kernel{n} global(%items) local(%items) args(%in, %out : {given}>, {made}>)
  affine.for %k = 0 to {len(checks) * ITEMS * SLOT // 8} {{
    %word = memref.load %out[%k] : {made}>
    vector.print %word : i64
  }}
  return
}}"""


def main() -> None:
    random.seed(1)
    cases = [*map(number_case, NUMBERS), *map(other_case, OTHERS), query_case()]
    calls = "".join(f"  call @run{n}() : () -> ()\n" for n in range(len(cases)))
    program = f"!g = !llvm.ptr<1>\n!slot = !llvm.array<{SLOT} x i8>"
    program += "".join(functions(n, *case) for n, case in enumerate(cases))
    program += f"\nfunc.func @main() {{\n{calls}  return\n}}\n"
    if not sys.argv[3:]:
        return print(program)
    results = encode("i64", map(int, sys.stdin.read().split()))
    checks = [check for case in cases for check in case[2]]
    wrong = 0
    for k, (code, wanted) in enumerate(checks):
        for i, value in enumerate(wanted):
            found = results[(k * ITEMS + i) * SLOT :][: len(value)]
            if found != value:
                print(f"{code}: work-item {i} has {found.hex()}, not {value.hex()}")
                wrong += 1
                break
    print(f"{wrong} of {len(checks)} wrong")
    sys.exit(wrong > 0)


main()
