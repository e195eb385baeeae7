"""Hands a call to the framework of its first array. None is imported before the caller has."""

import importlib
import sys
from typing import Any

from ._function import ALL, Function, as_result

_torch: Any = None


def introduce(functions: list[Function]) -> None:
    global _torch
    ALL.update((function.name, function) for function in functions)
    if "torch" in sys.modules:
        _torch = importlib.import_module("._torch", __package__)


def run(function: Function, inputs: tuple[Any, ...], outputs: tuple[Any, ...]) -> Any:
    global _torch
    first = inputs[function.arrays[0]]
    if hasattr(first, "requires_grad"):
        if _torch is None:
            # Even `torch.compile` carries an import out, which registers the operators.
            from . import _torch as loaded

            _torch = loaded
        return _torch.run(function, inputs, outputs)
    if "jax" in sys.modules and isinstance(first, sys.modules["jax"].Array):
        from . import _jax

        return _jax.run(function, inputs, outputs)
    function.check_arrays(inputs, lambda array: hasattr(array, "__dlpack__"), "an array")
    if type(first).__module__.partition(".")[0] != "cupy":
        return _launch(importlib.import_module("numpy"), None, function, inputs, outputs)
    cupy = sys.modules["cupy"]
    with first.device:
        return _launch(cupy, cupy.cuda.get_current_stream().ptr, function, inputs, outputs)


def _launch(
    library: Any, stream: int | None, function: Function, inputs: tuple[Any, ...], given: tuple[Any, ...]
) -> Any:
    outputs = list(given)
    for position, output in enumerate(function.outputs):
        if outputs[position] is None:
            dtype = output.dtype if isinstance(output.dtype, str) else inputs[output.dtype].dtype
            outputs[position] = (library.zeros if output.is_zeroed else library.empty)(output.shape(*inputs), dtype)
    function.native.launch((*inputs, *outputs), stream)
    return as_result(outputs)
