"""What Python knows of one of Rust's functions."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol


class Native(Protocol):
    """Both methods take the inputs, and then the outputs."""

    def launch(self, arguments: tuple[Any, ...], stream: int | None) -> None: ...

    def check(self, arguments: tuple[Any, ...]) -> None: ...


class Output(NamedTuple):
    name: str
    #: A name such as "float32", or the position of the input that has the same.
    dtype: str | int
    is_zeroed: bool
    #: It takes the inputs.
    shape: Callable[..., Sequence[int]]


class Function:
    def __init__(
        self,
        module: str,
        name: str,
        index: int,
        inputs: tuple[tuple[str, str], ...],
        outputs: tuple[Output, ...],
        backward: str | None,
    ) -> None:
        """Each input is a name, and a type as PyTorch's schemas spell it."""
        self.package = module.rpartition(".")[0]
        self.name = name
        self.native: Native = importlib.import_module(f"{self.package}._native").functions[index]
        self.inputs = inputs
        self.outputs = outputs
        self.backward = backward
        self.arrays = tuple(position for position, (_, kind) in enumerate(inputs) if kind == "Tensor")
        self.names = tuple(name for name, _ in inputs) + tuple(output.name for output in outputs)

    def check_arrays(self, inputs: Sequence[Any], is_array: Callable[[Any], bool], wanted: str) -> None:
        for position in self.arrays:
            if not is_array(inputs[position]):
                found = type(inputs[position]).__name__
                raise TypeError(f"`{self.names[position]}` must be {wanted}, and is a {found}")

    def gradients(self, known: dict[str, Any], run: Callable[["Function", tuple[Any, ...]], Any]) -> list[Any]:
        """One for each input, or None. `known` has the arguments and the outputs' gradients, by name."""
        backward = ALL[self.backward or ""]
        results = run(backward, tuple(known[name] for name, _ in backward.inputs))
        found = dict(zip(backward.names[len(backward.inputs) :], as_tuple(results), strict=True))
        return [found.get(f"grad_{name}") for name, _ in self.inputs]

    def kept_for_backward(self) -> list[str]:
        wanted = [name for name, _ in ALL[self.backward or ""].inputs]
        return [name for name in self.names if name in wanted]


#: By name.
ALL: dict[str, Function] = {}


def as_tuple(results: Any) -> tuple[Any, ...]:
    return results if isinstance(results, tuple) else (results,)


def as_result(outputs: Sequence[Any]) -> Any:
    return outputs[0] if len(outputs) == 1 else tuple(outputs)
