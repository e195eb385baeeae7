"""One step of data-parallel training through the operator: `torchrun --standalone --nproc-per-node=gpu train.py cuda`."""

import os
import sys

import torch
from fused_norm import add_rms_norm
from torch import distributed, nn

WIDTH = 64


class Block(nn.Module):
    def __init__(self, is_fused: bool) -> None:
        super().__init__()
        torch.manual_seed(0)
        self.is_fused = is_fused
        self.linear = nn.Linear(WIDTH, WIDTH)
        self.weight = nn.Parameter(torch.rand(WIDTH))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        if self.is_fused:
            projected: torch.Tensor = self.linear(x)
            return add_rms_norm(projected, x, self.weight, 1e-6)[0]
        return nn.functional.rms_norm(self.linear(x) + x, [WIDTH], self.weight, 1e-6)


def step(block: Block, batch: torch.Tensor) -> list[nn.Parameter]:
    model = nn.parallel.DistributedDataParallel(block.to(batch.device))
    optimiser = torch.optim.SGD(model.parameters(), lr=0.5)
    (model(batch) - batch).square().mean().backward()
    optimiser.step()
    return list(model.parameters())


def main(kind: str) -> None:
    if kind == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if kind == "cuda" else "gloo")
    torch.manual_seed(1 + distributed.get_rank())
    batch = torch.randn(16, WIDTH, device=kind)
    torch.testing.assert_close(step(Block(is_fused=True), batch), step(Block(is_fused=False), batch))
    print(f"rank {distributed.get_rank()}: the step agrees with PyTorch's own\n", end="")
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "cpu")
