"""Compiled modules in the user's cache folder. A file that is missing or damaged is only a miss."""

import contextlib
import hashlib
import json
import mmap
import os
import re
import struct
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import llvmlite
import platformdirs

from terrace import _llvm, _native

MOST_BYTES = 4 << 30

# A file has its key, the sizes of its three parts and their checksum, and then the parts.
_HEADER = struct.Struct("<32sQQQI")

# Only files with such a name are ever removed. One that is being written has a longer name.
_OWN_NAME = re.compile(r"[0-9a-f]{64}\.terrace\w*")

# Read now, since an upgrade may replace the files while the old ones run.
_BUILD = [
    (path.name, path.stat().st_size, path.stat().st_mtime_ns)
    for path in sorted(Path(_native.__file__).parent.iterdir())
    if path.is_file()
]


@dataclass
class Compiled:
    description: dict[str, Any]
    image: bytes
    weights: mmap.mmap


def key(name: str, text: bytes, options: tuple[object, ...]) -> bytes:
    setting = (_BUILD, llvmlite.__version__, _llvm.host(), name, options)
    digest = hashlib.sha256(ascii(setting).encode() + b"\0")
    digest.update(text)
    return digest.digest()


def _path(key: bytes) -> Path:
    folder = os.environ.get("TERRACE_CACHE") or platformdirs.user_cache_dir("terrace")
    return Path(folder, f"{key.hex()}.terrace")


def _checksum(parts: list[Any]) -> int:
    checksum = 0
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum


def load(key: bytes) -> Compiled | None:
    path = _path(key)
    with contextlib.suppress(OSError, struct.error), path.open("rb") as file:
        own_key, *sizes, checksum = _HEADER.unpack(file.read(_HEADER.size))
        size = os.fstat(file.fileno()).st_size
        if own_key != key or _HEADER.size + sum(sizes) != size:
            return None
        description, image = file.read(sizes[0]), file.read(sizes[1])
        weights = _llvm.map_memory(sizes[2])
        file.readinto(weights)
        if _checksum([description, image, weights]) == checksum:
            with contextlib.suppress(OSError):
                os.utime(path)
            return Compiled(json.loads(description), image, weights)
    return None


def store(key: bytes, compiled: Compiled) -> None:
    """Does nothing if the folder cannot be written."""
    path, description = _path(key), json.dumps(compiled.description).encode()
    parts: list[Any] = [description, compiled.image, compiled.weights]
    if sum(map(len, parts)) > MOST_BYTES:
        return
    with contextlib.suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(prefix=path.name, dir=path.parent)
        try:
            with open(handle, "wb") as file:
                file.write(_HEADER.pack(key, *map(len, parts), _checksum(parts)))
                file.writelines(parts)
            os.replace(partial, path)
        finally:
            Path(partial).unlink(missing_ok=True)
        _trim(path.parent)


def _trim(folder: Path) -> None:
    """Removes the files that were used longest ago."""
    files = []
    for path in folder.iterdir():
        if _OWN_NAME.fullmatch(path.name):
            with contextlib.suppress(FileNotFoundError):
                status = path.stat()
                files.append((status.st_mtime_ns, status.st_size, path))
    kept = 0
    for _, size, path in sorted(files, reverse=True):
        kept += size
        if kept > MOST_BYTES:
            path.unlink(missing_ok=True)
