"""PyTorch's own samples of each operator (OpInfo) in float32, on the GPU against the CPU.

twinwarp run --mode functional python operators.py [REGEX] prints a verdict on each.
"""

import os
import re
import sys
import warnings

import torch
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_map, tree_map_only

SAMPLES = 3
SOLVERS = re.compile(
    r"linalg\.(?!cross|diagonal|multi_dot|vander|vecdot|vector_norm)"
    r"|cholesky|lu$|lu_solve|qr$|geqrf|ormqr|svd|pca_|pinverse|logdet|triangular_solve|norm\.nuc"
)
SPARSE = re.compile("sparse")
# Their values are random or undefined, so only their shapes can be compared.
UNDEFINED = re.compile(
    r"empty|^rand|dropout|rrelu|fractional_max|multi_head_attention|resize_"
    r"|^(bernoulli|cauchy|exponential|geometric|log_normal|multinomial|normal|uniform)"
)


def moved_to_cpu(value):
    """Keeps the strides and the rest of the storage, which some operators read."""
    if isinstance(value, torch.Tensor):
        storage = value.untyped_storage().cpu()
        return torch.empty(0, dtype=value.dtype).set_(storage, value.storage_offset(), value.shape, value.stride())
    return "cpu" if isinstance(value, str | torch.device) and str(value).startswith("cuda") else value


def compare(name, operator, sample):
    arguments = sample.input, sample.args, sample.kwargs
    first, rest, named = tree_map(moved_to_cpu, arguments)
    try:
        got = tree_map_only(torch.Tensor, torch.Tensor.cpu, operator(sample.input, *sample.args, **sample.kwargs))
    except RuntimeError as error:
        return "refused", str(error)
    if not operator.supports_dtype(torch.float32, "cpu") or name.startswith("jiterator"):
        return "unchecked", "the CPU lacks it"
    expected = operator(first, *rest, **named)
    if UNDEFINED.search(name) or named.get("dropout_p"):
        got, expected = tree_map_only(torch.Tensor, lambda tensor: tensor.shape, (got, expected))
    try:
        torch.testing.assert_close(got, expected, rtol=1e-3, atol=1e-3, equal_nan=True)
    except AssertionError as error:
        return "wrong", str(error)
    return "right", ""


warnings.simplefilter("ignore")
os.environ["NVIDIA_TF32_OVERRIDE"] = "0"  # convolutions would round to TF32
for operator in op_db:
    name = ".".join(filter(None, (operator.name, operator.variant_test_name)))
    if SOLVERS.match(name) or SPARSE.search(name) or not re.search("".join(sys.argv[1:]), name):
        continue
    if not operator.supports_dtype(torch.float32, "cuda"):
        continue
    try:
        samples = list(operator.sample_inputs("cuda", torch.float32))
        for sample in samples[:: max(1, len(samples) // SAMPLES)][:SAMPLES]:
            verdict, detail = compare(name, operator, sample)
            print(verdict, name, " ".join(detail.split())[:300], flush=True)
    except Exception as error:
        print("refused", name, repr(error)[:300], flush=True)
