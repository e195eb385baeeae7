import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest
import torch
from fused_norm import add_rms_norm

EPS = 1e-6
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def reference(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    total = x + residual
    return torch.nn.functional.rms_norm(total.double(), weight.shape, weight.double(), EPS).to(x.dtype), total


def inputs(
    device: str, shape: tuple[int, ...] = (5, 64), **options: Any
) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
    x, residual, weight = (torch.randn(own, device=device, **options) for own in (shape, shape, shape[-1:]))
    return x, residual, weight


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("shape", [(3, 2, 136), (4, 37), (2400,), (0, 8)])
def test_both_passes_agree_with_pytorch(device: str, dtype: torch.dtype, shape: tuple[int, ...]) -> None:
    ours = inputs(device, shape, dtype=dtype, requires_grad=True)
    out, total, _ = add_rms_norm(*ours, EPS)
    torch.testing.assert_close((out, total), reference(*ours))
    pulls = [torch.randn_like(out), torch.randn_like(out)]
    expected = torch.autograd.grad(reference(*ours), ours, pulls)
    tolerance = 100 * torch.finfo(dtype).eps if dtype == torch.float32 else 4 * torch.finfo(dtype).eps
    torch.testing.assert_close(torch.autograd.grad([out, total], ours, pulls), expected, rtol=tolerance, atol=tolerance)


def test_outputs_can_be_passed_and_inputs_can_be_windows(device: str) -> None:
    x, residual, weight = inputs(device, (6, 72))
    for columns in [slice(8, 72), slice(1, 65)]:
        window, out = (
            (x[::2, columns], residual[:1, columns].expand(3, 64), weight[columns]),
            torch.empty(3, 64, device=device),
        )
        version = out._version
        assert add_rms_norm(*window, EPS, out=out)[0] is out and out._version > version
        torch.testing.assert_close(out, reference(*window)[0])


def test_each_mistake_names_its_argument_and_launches_nothing(device: str) -> None:
    x, residual, weight = inputs(device, (8, 8))
    total = torch.zeros_like(x)
    good: dict[str, Any] = {"x": x, "residual": residual, "weight": weight, "eps": EPS, "sum": total}
    mistakes: list[tuple[type[Exception], str, dict[str, Any]]] = [
        (TypeError, "`x` has the dtype float64, and must have float32 or float16 or bfloat16", {"x": x.double()}),
        (TypeError, "`weight` has the dtype float16, and must have float32", {"weight": weight.half()}),
        (TypeError, "`weight` must be a tensor", {"weight": [1.0] * 8}),
        (TypeError, "`eps` must be a float", {"eps": "small"}),
        (ValueError, r"`weight` has the shape \[7\], and must have \[8\]", {"weight": weight[:7]}),
        (ValueError, r"`out` has the shape \[64\]", {"out": torch.empty(64, device=device)}),
        (ValueError, "`residual` has the strides", {"residual": residual.T}),
        (ValueError, "`out` has the strides", {"out": torch.empty(1, 8, device=device).expand(8, 8)}),
        (ValueError, "`out` overlaps `x`", {"out": x}),
        (ValueError, "`out` overlaps `sum`", {"out": total}),
        (ValueError, "`sum` cannot be passed in while gradients", {"x": x.clone().requires_grad_()}),
    ]
    if device == "cuda":
        mistakes.append((ValueError, "`weight` is on the CPU, and `x` is on GPU 0", {"weight": weight.cpu()}))
    for kind, message, change in mistakes:
        with pytest.raises(kind, match=message):
            add_rms_norm(**(good | change))
    assert not total.any()


def test_it_is_an_operator(device: str) -> None:
    arguments = inputs(device, requires_grad=True)
    add_rms_norm(*arguments, EPS)
    torch.library.opcheck(torch.ops.fused_norm.add_rms_norm.default, (*arguments, EPS))
    x, residual, weight = (each.detach() for each in arguments)
    plain = (x, residual, weight, EPS)
    torch.library.opcheck(torch.ops.fused_norm.add_rms_norm_out.default, (*plain, *add_rms_norm(*plain)))


def test_it_compiles_whole(device: str) -> None:
    def loss(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        return add_rms_norm(2 * x, residual, weight, EPS)[0].sum()

    def filling(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor, out: torch.Tensor) -> None:
        add_rms_norm(x, residual, weight, EPS, out=out)

    # On the CPU, Inductor would need a C++ compiler.
    backend = "inductor" if device == "cuda" else "aot_eager"
    compiled = torch.compile(loss, fullgraph=True, dynamic=True, backend=backend)
    for rows in [3, 7]:
        arguments = inputs(device, (rows, 64), requires_grad=True)
        torch.testing.assert_close(*(torch.autograd.grad(own(*arguments), arguments) for own in (compiled, loss)))
    plain, out = inputs(device), torch.empty(5, 64, device=device)
    torch.compile(filling, fullgraph=True, backend=backend)(*plain, out)
    torch.testing.assert_close(out, reference(*plain)[0])


def test_it_compiles_when_imported_before_pytorch() -> None:
    program = """import fused_norm, torch
scaled = torch.compile(lambda x: fused_norm.add_rms_norm(x, x, x[0], 0.0)[0], fullgraph=True, backend="eager")
assert scaled(torch.ones(2, 4)).sum() == 8"""
    subprocess.run([sys.executable, "-c", program], check=True)


@needs_gpu
def test_it_follows_the_current_stream_and_its_graphs() -> None:
    x, residual, weight = inputs("cuda", (64, 256))
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()  # type: ignore[no-untyped-call]
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(200_000_000)  # type: ignore[no-untyped-call]
        out, total, scales = add_rms_norm(x.mul_(3), residual, weight, EPS)
        assert not stream.query()
        torch.testing.assert_close(out, reference(x, residual, weight)[0])
    with torch.cuda.graph(graph):
        out, total, scales = add_rms_norm(x, residual, weight, EPS)
        grad_weight = torch.ops.fused_norm.add_rms_norm_backward(total, weight, scales, out, total)[2]
    x.normal_()
    graph.replay()
    torch.testing.assert_close(out, reference(x, residual, weight)[0])
    torch.testing.assert_close(grad_weight, (out * total * scales[:, None]).sum(0), rtol=1e-4, atol=1e-4)


def test_it_trains_under_torchrun(device: str) -> None:
    script, ranks = Path(__file__).parent.parent / "train.py", 2 if device == "cpu" else 1
    command = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        f"--nproc-per-node={ranks}",
        "--local-addr=127.0.0.1",
        "--standalone",
    ]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo"}
    said = subprocess.run(
        [*command, script, device], env=environment, check=True, stdout=subprocess.PIPE, text=True, timeout=300
    ).stdout
    assert said.count("agrees with PyTorch's own") == ranks
