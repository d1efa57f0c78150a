"""Prints the processor seconds of GPT-2's forward pass on 128 tokens: in fp32 on the CPU, then in bf16 on the GPU.

The GPU's is its first pass, so it includes the loading of kernels. The last number is the error of its scores.
"""

import time

import torch
from transformers import GPT2LMHeadModel


def forward(model, tokens):
    torch.cuda.synchronize()
    start = time.process_time()
    scores = model(tokens).logits
    torch.cuda.synchronize()
    return time.process_time() - start, scores


torch.set_num_threads(1)
torch.set_grad_enabled(False)
model = GPT2LMHeadModel.from_pretrained("openai-community/gpt2")
tokens = torch.arange(128)[None] * 37
on_cpu, expected = min((forward(model, tokens) for _ in range(3)), key=lambda result: result[0])
on_gpu, scores = forward(model.bfloat16().cuda(), tokens.cuda())
print(on_cpu, on_gpu, ((scores.cpu() - expected).norm() / expected.norm()).item())
