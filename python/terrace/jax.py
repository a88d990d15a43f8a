"""`terrace.jax.jit`, which compiles a function of JAX through StableHLO."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np

import terrace


def _is_key(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and bool(
        jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)
    )


def _unwrap(leaves: Sequence[Any]) -> tuple[list[Any], tuple[Any, ...]]:
    """`leaves` with the bits of each random key in its place, and the generator of each that was one."""
    generators = tuple(
        jax.random.key_impl(it) if _is_key(it) else None for it in leaves
    )
    pairs = zip(leaves, generators)
    return [jax.random.key_data(leaf) if it else leaf for leaf, it in pairs], generators


def _wrap(leaves: Sequence[Any], generators: Sequence[Any]) -> list[Any]:
    pairs = zip(leaves, generators)
    return [
        jax.random.wrap_key_data(leaf, impl=it) if it else leaf for leaf, it in pairs
    ]


class _Specialised:
    """A function for one structure of arguments, and one type and shape of each."""

    def __init__(
        self, function: Callable[..., Any], leaves: list[Any], options: dict[str, Any]
    ) -> None:
        def flat(*leaves: Any) -> list[Any]:
            results, self.structure = jax.tree.flatten(function(leaves))
            results, self.generators = _unwrap(results)
            return results

        # Unlike `lower`, an export makes literals of the arrays that the function closes over, so they can be packed.
        export = jax.export.export(jax.jit(flat, keep_unused=True), platforms=["cpu"])
        text = export(*leaves).mlir_module()
        self.function = terrace.compile(text, **options)["main"]

    def __call__(self, arrays: list[Any]) -> Any:
        results = self.function(*arrays)
        if not isinstance(results, tuple):
            results = () if results is None else (results,)
        leaves = jax.device_put(list(results))
        return jax.tree.unflatten(self.structure, _wrap(leaves, self.generators))


def jit(
    function: Callable[..., Any],
    *,
    static_argnums: int | Sequence[int] = (),
    **options: Any,
) -> Callable[..., Any]:
    """As `jax.jit`, with the `options` of `terrace.compile`."""
    statics = (
        [static_argnums] if isinstance(static_argnums, int) else list(static_argnums)
    )
    compiled: dict[object, _Specialised] = {}

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        fixed = {index % len(arguments): arguments[index] for index in statics}
        varying = [None if index in fixed else it for index, it in enumerate(arguments)]
        leaves, structure = jax.tree.flatten((varying, keywords))
        if any(isinstance(leaf, jax.core.Tracer) for leaf in leaves):
            raise TypeError("JAX cannot transform terrace.jax.jit; apply it last")
        leaves, generators = _unwrap(leaves)
        types = tuple(map(jax.typeof, leaves))
        constants = tuple((index, type(it), it) for index, it in fixed.items())
        key = (structure, generators, types, constants, jax.config.jax_enable_x64)
        if key not in compiled:

            def restored(leaves: Sequence[Any]) -> Any:
                varying, keywords = jax.tree.unflatten(
                    structure, _wrap(leaves, generators)
                )
                return function(
                    *(fixed.get(*it) for it in enumerate(varying)), **keywords
                )

            compiled[key] = _Specialised(restored, leaves, options)
        return compiled[key](
            [np.asarray(leaf, it.dtype) for leaf, it in zip(leaves, types)]
        )

    return call
