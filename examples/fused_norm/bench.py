"""Times the forward pass beside eager PyTorch, `torch.compile` and Triton, on a large input and on a tiny one."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import torch
import torch._inductor.config
import triton
import triton.language as tl
from fused_norm import add_rms_norm

EPS = 1e-6
ROUNDS = 21


@triton.jit  # type: ignore[untyped-decorator]
def rows(
    x: tl.tensor,
    residual: tl.tensor,
    weight: tl.tensor,
    eps: tl.tensor,
    out: tl.tensor,
    total: tl.tensor,
    scales: tl.tensor,
    width: tl.tensor,
    BLOCK: tl.constexpr,
) -> None:
    row, columns = tl.program_id(0), tl.arange(0, BLOCK)
    places, inside = row * width + columns, columns < width
    rounded = tl.load(x + places, inside, 0.0) + tl.load(residual + places, inside, 0.0)
    tl.store(total + places, rounded, inside)
    values = rounded.to(tl.float32)
    scale = 1 / tl.sqrt(tl.sum(values * values) / width + eps)
    tl.store(scales + row, scale)
    tl.store(out + places, values * scale * tl.load(weight + columns, inside).to(tl.float32), inside)


def eager(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    total = x + residual
    return torch.nn.functional.rms_norm(total, weight.shape, weight, EPS), total


def measure(height: int, width: int, calls: int) -> dict[str, float]:
    """Microseconds for each call, from a run of them and a wait. The sides take turns, and each has its median."""
    x, residual, out, total = torch.randn(4, height, width, device="cuda", dtype=torch.bfloat16)
    weight, scales = torch.randn_like(x[0]), torch.empty(height, device="cuda")
    compiled = torch.compile(eager, dynamic=False)

    def with_triton(warps: int) -> Callable[[], Any]:
        return lambda: rows[(height,)](x, residual, weight, EPS, out, total, scales, width, width, num_warps=warps)

    sides: dict[str, Callable[[], Any]] = {
        "Warpkiln": lambda: add_rms_norm(x, residual, weight, EPS, out=out, sum=total, scales=scales),
        **{f"Triton {warps}": with_triton(warps) for warps in (4, 8, 16)},
        "Eager PyTorch": lambda: eager(x, residual, weight),
        "`torch.compile`": lambda: compiled(x, residual, weight),
    }
    times: dict[str, list[float]] = {name: [] for name in sides}
    for name, side in sides.items():
        out.zero_()
        result = side()
        torch.testing.assert_close(
            result[0] if isinstance(result, tuple) else out, eager(x, residual, weight)[0], rtol=0.02, atol=0.02
        )
    for _ in range(ROUNDS):
        for name, side in sides.items():
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(calls):
                side()
            torch.cuda.synchronize()
            times[name].append((time.perf_counter() - start) / calls * 1e6)
    medians = {name: statistics.median(own) for name, own in times.items()}
    best = min(medians.pop(name) for name in list(medians) if name.startswith("Triton"))
    return {"Triton": best, **medians}


def main() -> None:
    # Its workers would be starting while the clock runs.
    torch._inductor.config.compile_threads = 1
    large, tiny = measure(16384, 4096, 50), measure(1, 64, 500)
    print(
        f"On {torch.cuda.get_device_name()}:\n\n| | 16384 × 4096, µs | × Triton | 1 × 64, µs | × Triton |\n|---|---|---|---|---|"
    )
    for name in large:
        print(f"| {name} |", *(f"{own[name]:.1f} | {own[name] / own['Triton']:.3f} |" for own in (large, tiny)))


if __name__ == "__main__":
    main()
