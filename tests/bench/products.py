"""The speed of wgmma, against the host's best at a product of the same size."""

import ctypes
import os
import time
from statistics import median

from .harness import Bench, BenchError, Result

SIZE = 4096
RUNS = 3
ROW_MAJOR, AS_IT_IS, TRANSPOSED = 101, 111, 112


def openblas_seconds() -> float:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    try:
        blas = ctypes.CDLL("libopenblas.so.0")
    except OSError as error:
        raise BenchError(f"{error}; install libopenblas0") from error
    blas.openblas_get_corename.restype = ctypes.c_char_p
    print(f"OpenBLAS uses its kernels for {blas.openblas_get_corename().decode()}")
    a, b, c = ((ctypes.c_float * SIZE**2).from_buffer(bytearray(b"\x3c" * 4 * SIZE**2)) for _ in range(3))
    one, zero = ctypes.c_float(1), ctypes.c_float(0)

    def once() -> float:
        start = time.process_time()
        blas.cblas_sgemm(ROW_MAJOR, AS_IT_IS, TRANSPOSED, SIZE, SIZE, SIZE, one, a, SIZE, b, SIZE, zero, c, SIZE)
        return time.process_time() - start

    return median(once() for _ in range(RUNS))


def measure(bench: Bench) -> list[Result]:
    """CPU time of a timed half-precision wgmma product, against OpenBLAS's in single precision, on one thread each"""
    program = bench.build / "examples" / "hopper-product"
    if not program.exists():
        raise BenchError(f"{program} is not built; it needs nvcc on the PATH")
    host = openblas_seconds()
    simulated = median(bench.run("--threads", "1", program, str(SIZE)).cpu_seconds for _ in range(RUNS))
    print(f"size {SIZE}: OpenBLAS {host:.2f} s, twinwarp {simulated:.2f} s")
    return [Result("a timed wgmma product, against OpenBLAS", simulated / host, "x", at_most=10)]
