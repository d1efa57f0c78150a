"""Runs ResNet-18 and single convolutions through PyTorch, and prints the name of each case.

A case runs twice, so that the caches are warm, and the second run lies between two launches of PyTorch's spin_kernel.
An argument is a pattern that chooses among the names.
"""

import itertools
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import nn


class Shape(NamedTuple):
    name: str
    inputs: int
    outputs: int
    sides: tuple[int, ...]
    window: int
    stride: int = 1
    dilation: int = 1
    groups: int = 1


RESNET = [
    Shape("conv1", 3, 64, (224, 224), 7, 2),
    Shape("layer1", 64, 64, (56, 56), 3),
    Shape("layer2-first", 64, 128, (56, 56), 3, 2),
    Shape("layer2-shortcut", 64, 128, (56, 56), 1, 2),
    Shape("layer2", 128, 128, (28, 28), 3),
    Shape("layer3-first", 128, 256, (28, 28), 3, 2),
    Shape("layer3-shortcut", 128, 256, (28, 28), 1, 2),
    Shape("layer3", 256, 256, (14, 14), 3),
    Shape("layer4-first", 256, 512, (14, 14), 3, 2),
    Shape("layer4-shortcut", 256, 512, (14, 14), 1, 2),
    Shape("layer4", 512, 512, (7, 7), 3),
]
OTHERS = [
    Shape("digits1", 1, 32, (28, 28), 3),
    Shape("digits2", 32, 64, (14, 14), 5),
    Shape("pointwise", 256, 64, (28, 28), 1),
    Shape("dilated", 64, 64, (28, 28), 3, dilation=2),
    Shape("grouped", 256, 256, (14, 14), 3, groups=8),
    Shape("depthwise", 192, 192, (28, 28), 3, groups=192),
    Shape("volume", 16, 32, (8, 16, 16), 3),
]
TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16}
PASSES = "forward", "data", "filter"
Run = Callable[[], Any]


def memory_format(layout: str, rank: int) -> Any:
    return torch.contiguous_format if layout == "nchw" else torch.channels_last if rank == 2 else torch.channels_last_3d


def convolution(shape: Shape, direction: str, batch: int, number: str, layout: str) -> Run:
    rank = len(shape.sides)
    empty = partial(torch.empty, dtype=TYPES[number], device="cuda", memory_format=memory_format(layout, rank))
    x = empty(batch, shape.inputs, *shape.sides)
    w = empty(shape.outputs, shape.inputs // shape.groups, *[shape.window] * rank)
    dy = empty(batch, shape.outputs, *(side // shape.stride for side in shape.sides))
    padding = shape.window // 2 * shape.dilation
    form = [shape.stride] * rank, [padding] * rank, [shape.dilation] * rank, False, [0] * rank, shape.groups
    if direction == "forward":
        return partial(torch.convolution, x, w, None, *form)
    wanted = [direction == "data", direction == "filter", False]
    return partial(torch.ops.aten.convolution_backward, dy, x, w, None, *form, wanted)


def normalised(inputs: int, outputs: int, window: int, stride: int) -> list[Any]:
    return [nn.Conv2d(inputs, outputs, window, stride, window // 2, bias=False), nn.BatchNorm2d(outputs)]


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        first, second = normalised(inputs, outputs, 3, stride), normalised(outputs, outputs, 3, 1)
        self.body = nn.Sequential(*first, nn.ReLU(inplace=True), *second)
        self.shortcut = nn.Sequential(*normalised(inputs, outputs, 1, stride) if stride > 1 else [])

    def forward(self, x: Any) -> Any:
        return self.body(x).add_(self.shortcut(x)).relu_()


def resnet(batch: int, number: str, layout: str) -> Run:
    blocks = itertools.starmap(Block, itertools.pairwise([64, 64, 64, 128, 128, 256, 256, 512, 512]))
    stem = *normalised(3, 64, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
    model = nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000))
    form = {"dtype": TYPES[number], "memory_format": memory_format(layout, 2)}
    return partial(model.eval().to(**form).cuda(), torch.rand(batch, 3, 224, 224).to(**form).cuda())


def cases() -> Iterator[tuple[str, Callable[[], Run]]]:
    for batch, number, layout in (1, "fp32", "nchw"), (1, "bf16", "nhwc"), (8, "fp32", "nchw"):
        yield f"resnet18 forward {batch} {number} {layout}", partial(resnet, batch, number, layout)
    for shapes, batch in (RESNET, 1), (RESNET, 8), (OTHERS, 8):
        for number, layout, shape, direction in itertools.product(TYPES, ("nchw", "nhwc"), shapes, PASSES):
            name = f"{shape.name} {direction} {batch} {number} {layout}"
            yield name, partial(convolution, shape, direction, batch, number, layout)


def run_marked(run: Run) -> None:
    with torch.no_grad():
        run()
        with torch.cuda.nvtx.range("measured"):
            torch.cuda._sleep(1)
            run()
            torch.cuda._sleep(1)
    torch.cuda.synchronize()


def main() -> None:
    for name, prepare in cases():
        if re.search("".join(sys.argv[1:]), name):
            run_marked(prepare())
            print(name, flush=True)


if __name__ == "__main__":
    main()
