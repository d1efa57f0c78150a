"""GPT-2's forward pass on 128 tokens, with random weights. The second of two stands between two spinning kernels."""

import torch  # type: ignore[import-not-found]
from transformers import GPT2Config, GPT2LMHeadModel  # type: ignore[import-not-found]

model = GPT2LMHeadModel(GPT2Config()).eval().cuda()
tokens = torch.arange(128).reshape(1, -1).cuda()
for name, kind in ("f32", torch.float32), ("bf16", torch.bfloat16):
    print("GPT-2", name)
    with torch.no_grad():
        model.to(kind)(tokens)
        torch.cuda.profiler.start()
        torch.cuda._sleep(1)
        model(tokens)
        torch.cuda._sleep(1)
        torch.cuda.synchronize()
        torch.cuda.profiler.stop()
