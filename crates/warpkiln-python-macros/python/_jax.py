"""Each function as a JAX computation, which XLA calls back with its buffers and its stream."""

import functools
from collections.abc import Callable
from typing import Any

import jax
from jax.experimental.buffer_callback import buffer_callback

from ._function import Function, as_result, as_tuple


def run(function: Function, inputs: tuple[Any, ...], given: tuple[Any, ...]) -> Any:
    for output, array in zip(function.outputs, given, strict=True):
        if array is not None:
            raise ValueError(f"`{output.name}` is an output, and JAX's arrays are read-only; leave it out")
    function.check_arrays(inputs, lambda array: hasattr(array, "dtype"), "an array")
    numbers = tuple(None if position in function.arrays else each for position, each in enumerate(inputs))
    for name, number in zip(function.names, numbers):
        if isinstance(number, jax.Array):
            raise TypeError(f"`{name}` must be a Python number; under `jit`, list it in `static_argnames`")
    return _compiled(function, numbers)(*(inputs[position] for position in function.arrays))


@functools.lru_cache(maxsize=256)
def _compiled(function: Function, numbers: tuple[Any, ...]) -> Callable[..., Any]:
    def with_numbers(arrays: tuple[Any, ...]) -> tuple[Any, ...]:
        rest = iter(arrays)
        return tuple(next(rest) if position in function.arrays else each for position, each in enumerate(numbers))

    def forward(*arrays: Any) -> Any:
        inputs, results = with_numbers(arrays), []
        for output in function.outputs:
            dtype = output.dtype if isinstance(output.dtype, str) else inputs[output.dtype].dtype
            results.append(jax.ShapeDtypeStruct(output.shape(*inputs), jax.numpy.dtype(dtype)))  # type: ignore[no-untyped-call]
        described = tuple((each.dtype.name, each.shape) for each in (*arrays, *results))
        function.native.check(with_numbers(described) + described[len(arrays) :])

        def launch(context: Any, outputs: list[Any], *buffers: Any) -> None:
            is_on_cpu = outputs[0].__dlpack_device__()[0] == 1
            function.native.launch((*with_numbers(buffers), *outputs), None if is_on_cpu else context.stream)

        zeroed = [position for position, output in enumerate(function.outputs) if output.is_zeroed]
        aliases = {len(arrays) + extra: position for extra, position in enumerate(zeroed)}
        call = buffer_callback(launch, results, vmap_method="sequential", input_output_aliases=aliases)
        return as_result(call(*arrays, *(jax.numpy.zeros(results[each].shape, results[each].dtype) for each in zeroed)))

    if function.backward is None:
        return jax.jit(forward)

    def keep(*arrays: Any) -> tuple[Any, tuple[Any, ...]]:
        results = forward(*arrays)
        return results, (arrays, results)

    def backward(kept: tuple[Any, ...], gradients: Any) -> tuple[Any, ...]:
        known = dict(zip(function.names, with_numbers(kept[0]) + as_tuple(kept[1]), strict=True))
        known |= {f"grad_{own.name}": each for own, each in zip(function.outputs, as_tuple(gradients), strict=True)}
        found = function.gradients(known, lambda own, inputs: run(own, inputs, (None,) * len(own.outputs)))
        return tuple(found[position] for position in function.arrays)

    differentiable: Any = jax.custom_vjp(forward)
    differentiable.defvjp(keep, backward)
    return jax.jit(differentiable)
