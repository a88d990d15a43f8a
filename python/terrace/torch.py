"""The backend `terrace` of `torch.compile`, which goes through torch-mlir."""

import functools
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import ml_dtypes
import numpy as np
import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._guards import TracingContext
from torch_mlir import fx

import terrace

# How many shapes, or states of frozen weights, a graph keeps the code for.
_MOST_VERSIONS = 16


def _to_numpy(tensor: Any) -> Any:
    tensor = tensor.detach().resolve_conj().resolve_neg()
    if tensor.dtype == torch.bfloat16:
        return tensor.view(torch.int16).numpy().view(ml_dtypes.bfloat16)
    return tensor.numpy()


def _to_torch(array: Any, dtype: Any) -> Any:
    array = np.asarray(array)
    if array.dtype == ml_dtypes.bfloat16:
        array = array.view(np.int16)
    tensor = torch.from_numpy(array)
    # MLIR's integers have no sign.
    return tensor if tensor.dtype == dtype else tensor.view(dtype)


class _Version(torch.nn.Module):
    """A graph for one shape of each tensor and one value of each number."""

    def __init__(self, graph: Any, inputs: Sequence[Any], frozen: set[int]) -> None:
        super().__init__()
        self.graph = graph
        self.numbers = [None if torch.is_tensor(it) else it for it in inputs]
        tensors = {index for index, it in enumerate(inputs) if torch.is_tensor(it)}
        self.passed, self.frozen = sorted(tensors - frozen), sorted(tensors & frozen)
        for index in self.frozen:
            self.register_buffer(f"weight{index}", inputs[index].detach())

    def forward(self, *tensors: Any) -> tuple[Any, ...]:
        inputs = list(self.numbers)
        for index, tensor in zip(self.passed, tensors):
            inputs[index] = tensor
        for index in self.frozen:
            inputs[index] = getattr(self, f"weight{index}")
        return tuple(self.graph(*inputs))


def _specialise(
    graph: Any, inputs: Sequence[Any], frozen: set[int], options: dict[str, Any]
) -> Callable[[Sequence[Any]], list[Any]]:
    version = _Version(graph, inputs, frozen)
    # The dtype of each output that is a tensor, and the value of any other.
    outputs: list[Any] = []

    def keep_tensors(_module: Any, _inputs: Any, results: Any) -> tuple[Any, ...]:
        outputs[:] = [it.dtype if torch.is_tensor(it) else it for it in results]
        return tuple(filter(torch.is_tensor, results))

    version.register_forward_hook(keep_tensors)
    # Copies, since the export takes one tensor that is given twice for one argument.
    examples = [inputs[index].detach().clone() for index in version.passed]
    with torch.no_grad():
        module = fx.export_and_import(
            version, *examples, output_type="linalg-on-tensors"
        )
    function = terrace.compile(str(module), **options)["main"]

    def run(inputs: Sequence[Any]) -> list[Any]:
        results = function(*(_to_numpy(inputs[index]) for index in version.passed))
        arrays = iter(results if isinstance(results, tuple) else [results])
        return [
            _to_torch(next(arrays), it) if isinstance(it, torch.dtype) else it
            for it in outputs
        ]

    return run


def _forget_strides(graph: Any) -> None:
    """Has `graph` work on tensors with any strides, since ours need not be those that it was traced with."""
    for node in graph.graph.nodes:
        if node.target in (
            torch.ops.aten.view.default,
            torch.ops.aten._unsafe_view.default,
        ):
            node.target = torch.ops.aten.reshape.default
        elif "as_strided" in str(node.target):
            raise terrace.CompileError(
                f"{node.target} needs strides, which MLIR's tensors lack"
            )
    graph.recompile()


def _compile_graph(
    graph: Any, _examples: Any, freeze: bool, options: dict[str, Any]
) -> Any:
    _forget_strides(graph)
    frozen = (
        set(TracingContext.get().fw_metadata.static_input_indices) if freeze else set()
    )
    versions: dict[object, Callable[[Sequence[Any]], list[Any]]] = {}

    def describe(index: int, value: Any) -> object:
        if not torch.is_tensor(value):
            return value
        if index in frozen:
            return value.shape, value.data_ptr(), value.is_inference() or value._version
        return value.shape

    def run(*inputs: Any) -> list[Any]:
        key = tuple(map(describe, range(len(inputs)), inputs))
        version = versions.pop(key, None)
        if version is None:
            # Autograd has switched off, for this thread, parts of PyTorch that the export needs.
            with ThreadPoolExecutor(1) as thread:
                version = thread.submit(
                    _specialise, graph, inputs, frozen, options
                ).result()
        versions[key] = version
        if len(versions) > _MOST_VERSIONS:
            del versions[next(iter(versions))]
        return version(inputs)

    return make_boxed_func(run)


def backend(
    graph: Any, examples: Sequence[Any], options: dict[str, Any] | None = None
) -> Any:
    """`options` are those of `terrace.compile`, and `freeze`, which makes constants of the weights."""
    options = dict(options or {})
    freeze = bool(options.pop("freeze", False))
    return aot_autograd(
        fw_compiler=functools.partial(_compile_graph, freeze=freeze, options=options),
        bw_compiler=functools.partial(_compile_graph, freeze=False, options=options),
    )(graph, examples)
