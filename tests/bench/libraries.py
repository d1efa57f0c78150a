"""twinwarp's stand-ins, simulated, against NVIDIA's libraries on an H100."""

from pathlib import Path
from statistics import geometric_mean

from .harness import Bench, BenchError, Result, recording


def measure_fft(bench: Bench) -> list[Result]:
    """kernel time of our cuFFT against NVIDIA's, at the sizes that applications use"""
    return compare(bench, "fft/transforms", "-lcufft", "FFT against cuFFT", most_pct=30)


def measure_products(bench: Bench) -> list[Result]:
    """kernel time of our matrix products against cuBLASLt's, for squares and for the shapes of models"""
    return compare(bench, "products/products", "-lcublasLt", "products against cuBLASLt", most_pct=25)


def compare(bench: Bench, program: str, library: str, title: str, most_pct: float) -> list[Result]:
    recorded = recording(f"../{Path(program).parent}/h100.csv")
    launches = bench.launches(bench.compile(f"../hardware/{program}", library))
    marks = [i for i, launch in enumerate(launches) if launch["kernel"] == "mark"]
    if len(marks) != 2 * len(recorded):
        raise BenchError(f"{len(marks) // 2} cases ran, but {len(recorded)} are recorded; record them again")
    print(f"{'case':<28}{'launches':>10}{'on H100':>9}{'us':>8}{'on H100':>9}{'ratio':>7}")
    ratios = []
    for row, start, end in zip(recorded, marks[::2], marks[1::2], strict=True):
        ours = sum(launch["metrics"]["gpu__time_duration.sum"] for launch in launches[start + 1 : end]) / 1000
        theirs = int(row["nanoseconds"]) / 1000
        ratios.append(ours / theirs)
        counts = f"{end - start - 1:>10}{row['launches']:>9}"
        print(f"{row['case']:<28}{counts}{ours:>8.1f}{theirs:>9.1f}{ratios[-1]:>7.2f}")
    print(f"the geometric mean of the ratios is {geometric_mean(ratios):.2f}")
    # Without its sign, so that one which is too fast does not make up for one which is too slow.
    gap = geometric_mean(max(ratio, 1 / ratio) for ratio in ratios)
    return [Result(f"{title}: geometric mean gap, {len(ratios)} cases", 100 * (gap - 1), "%", at_most=most_pct)]
