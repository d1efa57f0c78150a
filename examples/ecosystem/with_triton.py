"""An autotuned matrix product in Triton: twinwarp run --profile --stats run.jsonl python with_triton.py"""

import torch
import triton
import triton.language as tl

SIZE = 512


@triton.autotune([triton.Config({"tile": tile}) for tile in (16, 64, 128)], key=["size"])
@triton.jit
def multiply(a, b, c, size: tl.constexpr, tile: tl.constexpr):
    rows = tl.program_id(0) * tile + tl.arange(0, tile)[:, None]
    columns = tl.program_id(1) * tile + tl.arange(0, tile)[None, :]
    total = tl.zeros((tile, tile), tl.float32)
    for start in range(0, size, 32):
        terms = start + tl.arange(0, 32)
        left = tl.load(a + rows * size + terms[None, :])
        right = tl.load(b + terms[:, None] * size + columns)
        total = tl.dot(left, right, total)
    tl.store(c + rows * size + columns, total)


a, b = torch.randint(-4, 5, (2, SIZE, SIZE)).float()
c = torch.empty(SIZE, SIZE, device="cuda")
multiply[lambda chosen: (SIZE // chosen["tile"],) * 2](a.half().cuda(), b.half().cuda(), c, SIZE)
print("tile:", multiply.best_config.kwargs["tile"])
print("agrees with the CPU:", torch.equal(c.cpu(), a @ b))
