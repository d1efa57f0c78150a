"""Trains a small transformer under bf16 autocast: twinwarp run --profile --stats run.jsonl python with_pytorch.py"""

import copy

import torch
from torch import nn

WORDS, WIDTH, TOKENS = 64, 128, 64


def train(model: nn.Module, text: torch.Tensor) -> float:
    """Gives the loss of the last of three steps."""
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
    for _ in range(3):
        optimizer.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            scores = model(text[None, :-1])
            loss = nn.functional.cross_entropy(scores[0], text[1:])
        loss.backward()
        optimizer.step()
    return loss.item()


torch.manual_seed(0)
layer = nn.TransformerEncoderLayer(WIDTH, nhead=2, dim_feedforward=4 * WIDTH, dropout=0, batch_first=True)
model = nn.Sequential(nn.Embedding(WORDS, WIDTH), layer, nn.Linear(WIDTH, WORDS))
text = torch.arange(TOKENS + 1) % WORDS

with torch.autograd.profiler.emit_nvtx():  # names each launch's operator in the records
    on_gpu = train(copy.deepcopy(model).cuda(), text.cuda())
print(f"loss on the GPU: {on_gpu:.3f}")
print(f"loss on the CPU: {train(model, text):.3f}")
