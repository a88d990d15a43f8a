"""From LLVM IR to machine code in this process, with llvmlite."""

import ctypes
import functools
import itertools
import mmap
import sys
from collections.abc import Iterable
from typing import Any

from llvmlite import binding as llvm

from terrace import _native

_numbers = itertools.count()


@functools.cache
def host() -> tuple[str, str, str]:
    """The triple, the processor and its features."""
    features = llvm.get_host_cpu_features()
    # With these, x86 flushes a subnormal bf16 to zero.
    for feature in {"avx512bf16", "avxneconvert"} & features.keys():
        features[feature] = False
    return llvm.get_process_triple(), llvm.get_host_cpu_name(), features.flatten()


def _machine(level: int) -> Any:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    triple, cpu, features = host()
    return llvm.Target.from_triple(triple).create_target_machine(
        cpu, features, opt=level, reloc="pic", codemodel="small"
    )


def compile_object(text: str, level: int) -> tuple[bytes, list[str]]:
    """The object for the LLVM IR `text`, and the functions that it needs."""
    # A context of its own frees the module's types and constants with it.
    with llvm.create_context() as context, _machine(level) as machine:
        try:
            module = llvm.parse_assembly(text, context)
        except RuntimeError as error:
            raise _native.CompileError(f"LLVM refuses the module: {error}") from None
        with module:
            module.triple, module.data_layout = host()[0], str(machine.target_data)
            options = llvm.create_pipeline_tuning_options(level)
            options.slp_vectorization = level >= 2
            with (
                llvm.create_pass_builder(machine, options) as builder,
                builder.getModulePassManager() as passes,
            ):
                passes.run(module, builder)
            declared = [it.name for it in module.functions if it.is_declaration]
            imports = [name for name in declared if not name.startswith("llvm.")]
            return bytes(machine.emit_object(module)), imports


@functools.cache
def _linker() -> Any:
    # Python may have loaded neither for others to see. The second converts halves and divides wide integers.
    if sys.platform == "linux":
        for library in ("libm.so.6", "libgcc_s.so.1"):
            ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
    return llvm.create_lljit_compiler(
        _machine(0), use_jit_link=True, suppress_errors=True
    )


def map_memory(size: int) -> mmap.mmap:
    """Memory for weights. It is not the cache's file, which anyone may change or cut short."""
    memory = mmap.mmap(-1, max(size, 1), flags=mmap.MAP_PRIVATE)
    if sys.platform == "linux" and size >= 2 << 20:
        try:
            memory.madvise(mmap.MADV_HUGEPAGE)
        except OSError:
            pass  # The kernel has no huge pages.
    return memory


class Code:
    """A linked object and its weights. Its items are the addresses of the `exports`."""

    def __init__(
        self,
        image: bytes,
        memory: mmap.mmap,
        weights: Iterable[tuple[str, int]],
        imports: Iterable[str],
        exports: Iterable[str],
    ) -> None:
        linker, self._memory = _linker(), memory
        hosted, process = dict(_native.host_symbols()), ctypes.CDLL(None)
        for name in imports:
            if name not in hosted and not hasattr(process, name):
                raise _native.CompileError(
                    f"the module calls '{name}', which is not defined"
                )
        start = ctypes.addressof(ctypes.c_char.from_buffer(memory))
        library = llvm.JITLibraryBuilder().add_object_img(image).add_current_process()
        for name, address in hosted.items():
            library.import_symbol(name, address)
        for name, offset in weights:
            library.import_symbol(name, start + offset)
        for name in ("terrace.guard", *exports):
            library.export_symbol(name)
        try:
            self._library = library.link(linker, f"terrace.{next(_numbers)}")
        except RuntimeError as error:
            raise _native.CompileError(f"cannot link the module: {error}") from None

    def __getitem__(self, name: str) -> int:
        return int(self._library[name])
