#!/usr/bin/env python3
"""usage: seed.py OUT FOLDER...

Fill OUT/TARGET with small seeds, cut from the tests in the folders.
"""

import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

MAX_BYTES = 4096
SPLIT = re.compile(rb"^// -----.*\n", re.MULTILINE)
COMMENT = re.compile(rb"^[ \t]*(//.*|;.*)?\n", re.MULTILINE)
ALIAS = re.compile(rb"^([#!]\w+) = .*\n", re.MULTILINE)
FUNCTION = re.compile(rb"^(?:\w+\.)?func .*\{\n(?:[ \t^].*\n)*\}\n", re.MULTILINE)


def programs(text: bytes) -> Iterator[bytes]:
    """Each part of a split file, or the functions of a part that is long."""
    for part in SPLIT.split(text):
        part = COMMENT.sub(b"", part)
        functions = FUNCTION.findall(part)
        if len(part) <= MAX_BYTES:
            yield part
        if len(part) > MAX_BYTES // 4:
            aliases = list(ALIAS.finditer(part))
            for function in functions:
                yield b"".join(a[0] for a in aliases if a[1] in function) + function


def seeds(path: Path) -> Iterator[tuple[str, bytes]]:
    text = path.read_bytes()
    if path.suffix in (".mlir", ".fir"):
        for program in programs(text):
            yield from (("text", program), ("passes", program))
    elif path.suffix == ".ll":
        yield "llvm_ir", COMMENT.sub(b"", text)
    if b"CHECK" in text:
        yield "filecheck", text[:MAX_BYTES]


def main() -> None:
    paths = (path for folder in sys.argv[2:] for path in Path(folder).rglob("*"))
    for path in filter(Path.is_file, paths):
        for target, seed in seeds(path):
            folder = Path(sys.argv[1]) / target
            folder.mkdir(parents=True, exist_ok=True)
            if len(seed) <= MAX_BYTES:
                (folder / hashlib.sha1(seed).hexdigest()).write_bytes(seed)


if __name__ == "__main__":
    main()
