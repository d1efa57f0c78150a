"""Adapts Python's GPU packages to a simulated GPU, as each is imported. `twinwarp run` puts this folder on PYTHONPATH.

Every Python process of a run loads this file, so it imports only what it must.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

FOLDER = __file__.rpartition("/")[0]


def time_one_call(call: Callable[[], object], gradients_of: Sequence[Any], from_cold_cache: bool) -> float:
    """In milliseconds. The first call compiles, and fills the instruction caches."""
    import ctypes

    import torch  # type: ignore[import-not-found]

    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    with torch.cuda.nvtx.range("benchmark"):
        call()
        for tensor in gradients_of:
            tensor.grad = None
        if from_cold_cache:
            # The driver's fill passes through L2, as a kernel's would, but has no instructions to simulate.
            size = torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size * 2
            filler = torch.empty(size, dtype=torch.uint8, device="cuda")
            address, stream = map(ctypes.c_void_p, (filler.data_ptr(), torch.cuda.current_stream().cuda_stream))
            error = ctypes.CDLL("libcuda.so.1").cuMemsetD8Async(address, 0, ctypes.c_size_t(size), stream)
            torch.cuda.check_error(error)
        start.record()
        call()
        end.record()
    end.synchronize()
    return float(start.elapsed_time(end))


def benchmark_once(testing: Any) -> None:
    """Triton's benchmarks repeat a call for 100 ms to average out noise. Simulated time has none."""
    import functools
    import inspect

    def shortened(benchmark: Callable[..., object], from_cold_cache: bool) -> Callable[..., object]:
        @functools.wraps(benchmark)
        def measure(*ordered: object, **named: object) -> object:
            bound = inspect.signature(benchmark).bind(*ordered, **named)
            bound.apply_defaults()
            given = bound.arguments
            time = time_one_call(given["fn"], given["grad_to_none"] or (), from_cold_cache)
            return testing._summarize_statistics([time], given["quantiles"], given["return_mode"])

        return measure

    testing.do_bench = shortened(testing.do_bench, from_cold_cache=True)
    testing.do_bench_cudagraph = shortened(testing.do_bench_cudagraph, from_cold_cache=False)


def tune_through_triton(config: Any) -> None:
    """torch.compile then times as above. Its choices hold for one simulated GPU and mode, so none is kept on disk."""
    config.use_experimental_benchmarker = False
    config.autotune_local_cache = False


def show_gpu_to_jax(hardware: Any) -> None:
    """JAX looks for the files of NVIDIA's kernel driver in /dev, and takes the CPU in silence if there are none."""
    import ctypes
    from importlib.util import find_spec

    if not any(find_spec(f"jax_cuda{major}_plugin") for major in (12, 13)):
        print("twinwarp: warning: this JAX runs only on the CPU; pip install 'jax[cuda13]'", file=sys.stderr)
        return
    hardware.has_visible_nvidia_gpu = lambda: True
    ctypes.CDLL(f"{FOLDER}/libnvidia-ml.so.1")
    # Cubins keep their PTX only with line info. XLA's autotuner repeats its trials in native code, out of reach here.
    flags = "--xla_gpu_generate_line_info=true --xla_gpu_autotune_level=0"
    os.environ["XLA_FLAGS"] = f"{flags} {os.environ.get('XLA_FLAGS', '')}"


ADAPTERS = {
    "triton.testing": benchmark_once,
    "torch._inductor.config": tune_through_triton,
    "jax._src.hardware_utils": show_gpu_to_jax,
}


class AdaptingFinder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None = None, _target: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in ADAPTERS else None
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_adapt(module: Any) -> None:
                execute(module)
                ADAPTERS[name](module)

            spec.loader.exec_module = execute_and_adapt  # type: ignore[method-assign]
        return spec


def run_hidden_namesake() -> None:
    """The system or the user may have a sitecustomize too."""
    later = sys.path[sys.path.index(FOLDER) + 1 :]
    spec = PathFinder.find_spec(__name__, later)
    if spec and spec.loader:
        module = sys.modules[__name__] = type(sys)(__name__)
        module.__file__, module.__spec__ = spec.origin, spec
        spec.loader.exec_module(module)


sys.meta_path.insert(0, AdaptingFinder)
run_hidden_namesake()
