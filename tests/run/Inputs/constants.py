"""`write` prints a module of large variables. `compare A B` checks that two ELF objects define them alike."""

import random
import struct
import sys

COUNT = 4352


def numbers(bits, parts=1):
    size = (bits + 7) // 8
    # The leading bit of an f80's significand must be set.
    fixed = 1 << 63 if bits == 80 else 0
    values = (random.getrandbits(bits) | fixed for _ in range(COUNT * parts))
    return (
        '"0x' + b"".join(value.to_bytes(size, "little") for value in values).hex() + '"'
    )


def array(element, contents, leaf=None):
    return (
        f"dense<{contents}> : tensor<{COUNT}x{element}>",
        f"!llvm.array<{COUNT} x {leaf or element}>",
    )


def variables(has_f80):
    """The name, the keywords, the attributes, the value and the type of each."""
    kinds = [(f"i{bits}", bits) for bits in (7, 8, 16, 24, 33, 64, 72, 128, 256)]
    kinds += [("f16", 16), ("bf16", 16), ("f32", 32), ("f64", 64), ("f128", 128)] + [
        ("f80", 80)
    ] * has_f80
    for element, bits in kinds:
        yield f"of_{element}", "external constant", "", *array(element, numbers(bits))
    truths = ", ".join(random.choices(["true", "false"], k=COUNT))
    yield "of_i1", "external constant", "", *array("i1", f"[{truths}]")
    yield "of_index", "external constant", "", *array("index", numbers(64), "i64")
    yield (
        "of_complex",
        "external constant",
        "",
        *array("complex<f32>", numbers(32, 2), "struct<(f32, f32)>"),
    )
    yield "splat", "external", "", *array("i24", "-2")
    yield (
        "complex_splat",
        "external",
        "",
        *array("complex<f64>", "(1.0, 2.0)", "struct<(f64, f64)>"),
    )
    rows = COUNT // 16
    nested = f"dense<{numbers(32)}> : tensor<{rows}x16xi32>"
    yield (
        "of_vectors",
        "external constant",
        "",
        nested,
        f"!llvm.array<{rows} x vector<16xi32>>",
    )
    yield (
        "nested",
        "external constant",
        "",
        nested,
        f"!llvm.array<{rows} x array<16 x i32>>",
    )
    yield (
        "text",
        "external constant",
        "",
        '"' + "ab" * COUNT + '"',
        f"!llvm.array<{2 * COUNT} x i8>",
    )
    for name, keywords, attributes in [
        ("aligned", "external", "{alignment = 4096}"),
        ("weakly", "weak", ""),
        ("unexported", "external hidden constant", ""),
        ("bound", "external protected", ""),
        ("placed", "external constant", '{section = "tables"}'),
        ("own", "private constant", ""),
        ('"own name"', "internal", ""),
    ]:
        yield name, keywords, attributes, *array("i32", numbers(32))


def write(has_f80):
    """`main` prints a hash of the bytes of each variable."""
    random.seed(1)
    calls = ""
    for number, (name, keywords, attributes, value, ty) in enumerate(
        variables(has_f80)
    ):
        print(f"llvm.mlir.global {keywords} @{name}({value}) {attributes} : {ty}")
        calls += f"""
  %start{number} = llvm.mlir.addressof @{name} : !llvm.ptr
  %end{number} = llvm.getelementptr %start{number}[1] : (!llvm.ptr) -> !llvm.ptr, {ty}
  call @hash(%start{number}, %end{number}) : (!llvm.ptr, !llvm.ptr) -> ()"""
    print(f"""func.func @hash(%start: !llvm.ptr, %end: !llvm.ptr) {{
  %factor = arith.constant 31 : i64
  cf.br ^next(%start, %factor : !llvm.ptr, i64)
^next(%at: !llvm.ptr, %hash: i64):
  %byte = llvm.load %at : !llvm.ptr -> i8
  %wide = arith.extui %byte : i8 to i64
  %scaled = arith.muli %hash, %factor : i64
  %sum = arith.addi %scaled, %wide : i64
  %after = llvm.getelementptr %at[1] : (!llvm.ptr) -> !llvm.ptr, i8
  %more = llvm.icmp "ne" %after, %end : !llvm.ptr
  cf.cond_br %more, ^next(%after, %sum : !llvm.ptr, i64), ^done
^done:
  vector.print %sum : i64
  return
}}
func.func @main() -> i32 {{{calls}
  %status = arith.constant 0 : i32
  return %status : i32
}}""")


def global_variables(path):
    with open(path, "rb") as file:
        elf = file.read()
    order = "<" if elf[5] == 1 else ">"
    (table,), (count, names) = (
        struct.unpack_from(order + "Q", elf, 40),
        struct.unpack_from(order + "HH", elf, 60),
    )
    sections = [
        struct.unpack_from(order + "IIQQQQIIQQ", elf, table + 64 * index)
        for index in range(count)
    ]

    def text(section, offset):
        start = sections[section][4] + offset
        return elf[start : elf.index(0, start)].decode()

    symbols, found = next(section for section in sections if section[1] == 2), {}
    for at in range(symbols[4], symbols[4] + symbols[5], 24):
        name, info, visibility, index, value, size = struct.unpack_from(
            order + "IBBHQQ", elf, at
        )
        if info >> 4 != 0 and info & 15 == 1:
            section, name = sections[index], text(symbols[6], name)
            wanted = {"aligned": 4096, "of_vectors": 64}.get(name, 1)
            assert section[8] >= wanted and value % wanted == 0, (
                f"{name} is not aligned in {path}"
            )
            contents = elf[section[4] + value - section[3] :][:size]
            found[name] = (
                info,
                visibility,
                text(names, section[0]).startswith("tables"),
                section[2] & 7,
                contents,
            )
    return found


if sys.argv[1] == "write":
    write("f80" in sys.argv)
else:
    ours, theirs = map(global_variables, sys.argv[2:])
    assert ours.keys() == theirs.keys() and len(ours) > 20, ours.keys() ^ theirs.keys()
    different = [name for name in ours if ours[name] != theirs[name]]
    assert not different, different
