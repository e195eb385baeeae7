"""Each function as two of PyTorch's operators: one that returns its outputs, and one, `NAME_out`, that is given them."""

from typing import Any

import torch
from torch.compiler import is_dynamo_compiling

from ._function import ALL, Function, as_result, as_tuple

_HAS_C_INTERFACE = hasattr(torch.Tensor, "__dlpack_c_exchange_api__")
_OPERATORS: dict[str, tuple[Any, Any]] = {}
_LIBRARIES: list[torch.library.Library] = []
#: A subclass may want to see the call.
_PLAIN = frozenset((torch.Tensor, torch.nn.Parameter, float, int, bool, type(None)))
_NOTHING = type(None)
_WANTED = "a tensor, as the first array is"
_C: Any = torch._C


def run(function: Function, inputs: tuple[Any, ...], given: tuple[Any, ...]) -> Any:
    # Where nothing watches the call, it skips the dispatcher, which would cost more than all the rest.
    if not is_dynamo_compiling() and _HAS_C_INTERFACE:
        arguments = inputs + given
        types = set(map(type, arguments))
        if types <= _PLAIN and not (
            (_C.is_grad_enabled() and _C._any_requires_grad(*arguments))
            or _C._is_torch_function_mode_enabled()
            or _C._len_torch_dispatch_stack()
            or _C._are_functorch_transforms_active()
            or _C._is_tracing()
        ):
            outputs = given
            if _NOTHING in types:
                function.check_arrays(inputs, torch.is_tensor, _WANTED)
                outputs = _allocate(function, inputs, given)
                arguments = inputs + outputs
            function.native.launch(arguments, None)
            _C._increment_version(outputs)
            return outputs[0] if len(outputs) == 1 else outputs
    return _dispatch(function, inputs, given)


def _dispatch(function: Function, inputs: tuple[Any, ...], given: tuple[Any, ...]) -> Any:
    function.check_arrays(inputs, torch.is_tensor, _WANTED)
    needs_gradient, passed = any(inputs[position].requires_grad for position in function.arrays), False
    for output, tensor in zip(function.outputs, given):
        if tensor is not None:
            if not isinstance(tensor, torch.Tensor):
                raise TypeError(f"`{output.name}` must be {_WANTED}")
            if (needs_gradient or tensor.requires_grad) and torch.is_grad_enabled():
                raise ValueError(f"`{output.name}` cannot be passed in while gradients are recorded; leave it out")
            passed = True
    if not is_dynamo_compiling():
        for (name, kind), each in zip(function.inputs, inputs):
            if kind != "Tensor" and not hasattr(each, "__float__"):
                raise TypeError(f"`{name}` must be {'an' if kind == 'int' else 'a'} {kind}, and is {each!r}")
    returning, filling = _OPERATORS[function.name]
    if not passed:
        return returning(*inputs)
    outputs = _allocate(function, inputs, given)
    filling(*inputs, *outputs)
    if not torch.compiler.is_compiling():
        torch.autograd.graph.increment_version(outputs)
    return as_result(outputs)


def _allocate(function: Function, inputs: tuple[Any, ...], given: tuple[Any, ...]) -> tuple[Any, ...]:
    first, outputs = inputs[function.arrays[0]], []
    for output, tensor in zip(function.outputs, given):
        if tensor is None:
            dtype = getattr(torch, output.dtype) if isinstance(output.dtype, str) else inputs[output.dtype].dtype
            tensor = (first.new_zeros if output.is_zeroed else first.new_empty)(output.shape(*inputs), dtype=dtype)
        outputs.append(tensor)
    return tuple(outputs)


def _launch(function: Function, arguments: tuple[Any, ...]) -> None:
    if _HAS_C_INTERFACE:
        return function.native.launch(arguments, None)
    first = arguments[function.arrays[0]]
    stream = torch.cuda.current_stream(first.device).cuda_stream if first.is_cuda else None
    function.native.launch(tuple(each.detach() if torch.is_tensor(each) else each for each in arguments), stream)


def _register(function: Function) -> None:
    library = torch.library.Library(function.package.replace(".", "_"), "FRAGMENT")  # type: ignore[no-untyped-call]
    name, nothing = function.name, (None,) * len(function.outputs)
    inputs = ", ".join(f"{'SymInt' if kind == 'int' else kind} {own}" for own, kind in function.inputs)
    outputs = ", ".join(f"Tensor(a{index}!) {output.name}" for index, output in enumerate(function.outputs))

    def returning(*arguments: Any) -> Any:
        results = _allocate(function, arguments, nothing)
        _launch(function, arguments + results)
        return as_result(results)

    results = "Tensor" if len(nothing) == 1 else f"({', '.join('Tensor' for _ in nothing)})"
    operators = [
        (name, f"({inputs}) -> {results}", returning, lambda *own: as_result(_allocate(function, own, nothing))),
        (f"{name}_out", f"({inputs}, {outputs}) -> ()", lambda *own: _launch(function, own), lambda *_: None),
    ]
    for own, schema, real, fake in operators:
        torch.library.define(f"{library.ns}::{own}", schema, lib=library, tags=[torch.Tag.pt2_compliant_tag])
        library.impl(own, real, "CompositeExplicitAutograd")  # type: ignore[no-untyped-call]
        torch.library.register_fake(f"{library.ns}::{own}", fake, lib=library)
    namespace = getattr(torch.ops, library.ns)
    _OPERATORS[name] = (getattr(namespace, name).default, getattr(namespace, f"{name}_out").default)
    _LIBRARIES.append(library)
    _register_backward(function, library)


def _register_backward(function: Function, library: torch.library.Library) -> None:
    kept = function.kept_for_backward() if function.backward else []
    used = ALL[function.backward].names if function.backward else ()

    def keep(ctx: Any, inputs: tuple[Any, ...], output: Any) -> None:
        known = dict(zip(function.names, inputs + as_tuple(output), strict=True))
        ctx.tensors = [name for name in kept if torch.is_tensor(known[name])]
        ctx.numbers = {name: known[name] for name in kept if name not in ctx.tensors}
        ctx.save_for_backward(*(known[name] for name in ctx.tensors))
        ctx.mark_non_differentiable(
            *(known[own.name] for own in function.outputs if used and f"grad_{own.name}" not in used)
        )

    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[Any, ...]:
        if function.backward is None:
            raise RuntimeError(
                f"`{function.name}` has no gradient; name its backward pass with `#[python(backward = …)]`"
            )
        known = ctx.numbers | dict(zip(ctx.tensors, ctx.saved_tensors, strict=True))
        for output, gradient in zip(function.outputs, gradients, strict=True):
            if f"grad_{output.name}" in used:
                known[f"grad_{output.name}"] = gradient.contiguous()
        return tuple(function.gradients(known, lambda own, inputs: _OPERATORS[own.name][0](*inputs)))

    torch.library.register_autograd(f"{library.ns}::{function.name}", backward, setup_context=keep, lib=library)


for _function in ALL.values():
    _register(_function)
