"""The OpenCL driver: how long builds take, and whether a kernel costs the same as through CUDA."""

import subprocess
import tempfile
from pathlib import Path
from statistics import mean, median

from .accuracy import CYCLES, INSTRUCTIONS
from .harness import Bench, BenchError, Result, recording

RUNS = 11


def build_seconds(program: Path, vendors: Path, cache: str) -> float:
    environment = {"OCL_ICD_VENDORS": str(vendors), "XDG_CACHE_HOME": cache}
    done = subprocess.run([program], env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BenchError(f"{program} failed\n{done.stderr}")
    return float(done.stdout)


def first_and_second_build(program: Path, vendors: Path) -> tuple[float, float]:
    pairs = []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as cache:
            pairs.append([build_seconds(program, vendors, cache) for _ in range(2)])
    return median(pair[0] for pair in pairs), median(pair[1] for pair in pairs)


def measure_builds(bench: Bench) -> list[Result]:
    """wall time of clBuildProgram on a small kernel, from source and from the disk cache"""
    program = bench.twin("build_time")
    cold, cached = first_and_second_build(program, bench.build / "etc" / "OpenCL" / "vendors")
    print(f"from source: {1e3 * cold:.1f} ms; from the cache: {1e3 * cached:.2f} ms, {cold / cached:.0f} times faster")
    return [
        Result("an OpenCL build from source", 1e3 * cold, "ms", at_most=200),
        Result("an OpenCL build from the cache", 1e3 * cached, "ms", at_most=10),
    ]


def compare(bench: Bench, cuda: Path, *options: str) -> list[float]:
    """Prints each launch, and gives the size of its difference in cycles, in per cent."""
    differences = []
    name = cuda.name.removeprefix("bench-")
    runs = (bench.launches("--flush-caches", *options, program) for program in (cuda, bench.twin(name)))
    for ours, other in zip(*runs, strict=True):
        cycles, instructions = (other["metrics"][key] / ours["metrics"][key] - 1 for key in (CYCLES, INSTRUCTIONS))
        print(f"{ours['kernel']:<22}{ours['metrics'][CYCLES]:>12}{cycles:>+10.1%}{instructions:>+20.1%}", flush=True)
        differences.append(100 * abs(cycles))
    return differences


def measure_fairness(bench: Bench) -> list[Result]:
    """simulated cycles of the same kernels through OpenCL and through CUDA"""
    print(f"{'kernel':<22}{'CUDA cycles':>12}{'OpenCL':>10}{'warp instructions':>20}")
    programs = dict.fromkeys(row["program"] for row in recording("h100.csv"))
    workloads = [difference for name in programs for difference in compare(bench, bench.workload(name))]
    # A few SMs are full with a small grid, so nearly all the cycles are the kernel's own.
    idioms = compare(bench, bench.compile("idioms"), "--set", "gpu.sms=4")
    print(f"{sum(size <= 10 for size in idioms)} of {len(idioms)} idioms are within 10 %")
    return [
        Result(f"OpenCL against CUDA, worst of {len(workloads)} workload launches", max(workloads), "%", at_most=10),
        Result(f"OpenCL against CUDA, mean of {len(idioms)} idioms", mean(idioms), "%", at_most=10),
    ]
