"""twinwarp's stand-ins, simulated, against NVIDIA's libraries on an H100."""

from pathlib import Path
from statistics import geometric_mean

from .harness import HERE, Bench, BenchError, Record, Result, recording


def measure_fft(bench: Bench) -> list[Result]:
    """kernel time of our cuFFT against NVIDIA's, at the sizes that applications use"""
    return compare(bench, "fft/transforms", "-lcufft", "FFT against cuFFT", most_pct=30)


def measure_products(bench: Bench) -> list[Result]:
    """kernel time of our matrix products against cuBLASLt's, for squares and for the shapes of models"""
    return compare(bench, "products/products", "-lcublasLt", "products against cuBLASLt", most_pct=25)


def measure_convolutions(bench: Bench) -> list[Result]:
    """kernel time of our cuDNN against NVIDIA's, under PyTorch, for ResNet-18 and for single convolutions"""
    program = bench.torch_python(), "-B", HERE.parent / "hardware/dnn/cases.py"
    ratios = time_ratios(bench.launches("--timed", "range=measured", *program), "dnn/h100.csv")
    models = {case: ratio for case, ratio in ratios.items() if case.startswith("resnet18")}
    singles = [ratio for case, ratio in ratios.items() if case not in models]
    return [
        mean_gap("convolutions against cuDNN", singles, most_pct=25),
        *(Result(f"{case}: error", 100 * abs(ratio - 1), "%", at_most=20) for case, ratio in models.items()),
    ]


def compare(bench: Bench, program: str, library: str, title: str, most_pct: float) -> list[Result]:
    launches = bench.launches(bench.compile(f"../hardware/{program}", library))
    return [mean_gap(title, list(time_ratios(launches, f"{Path(program).parent}/h100.csv").values()), most_pct)]


def time_ratios(launches: list[Record], recorded_file: str) -> dict[str, float]:
    """Our time over the H100's, for each case. A case's launches lie between two marks."""
    recorded = recording(f"../{recorded_file}")
    marks = [i for i, launch in enumerate(launches) if launch["kernel"] == "mark" or "spin_kernel" in launch["kernel"]]
    if len(marks) != 2 * len(recorded):
        raise BenchError(f"{len(marks) // 2} cases ran, but {len(recorded)} are recorded; record them again")
    print(f"{'case':<38}{'launches':>10}{'on H100':>9}{'us':>8}{'on H100':>9}{'ratio':>7}")
    ratios = {}
    for row, start, end in zip(recorded, marks[::2], marks[1::2], strict=True):
        ours = sum(launch["metrics"]["gpu__time_duration.sum"] for launch in launches[start + 1 : end]) / 1000
        theirs = int(row["nanoseconds"]) / 1000
        ratios[row["case"]] = ours / theirs
        counts = f"{end - start - 1:>10}{row['launches']:>9}"
        print(f"{row['case']:<38}{counts}{ours:>8.1f}{theirs:>9.1f}{ours / theirs:>7.2f}")
    return ratios


def mean_gap(title: str, ratios: list[float], most_pct: float) -> Result:
    print(f"the geometric mean of the ratios is {geometric_mean(ratios):.2f}")
    # Without its sign, so that one which is too fast does not make up for one which is too slow.
    gap = geometric_mean(max(ratio, 1 / ratio) for ratio in ratios)
    return Result(f"{title}: geometric mean gap, {len(ratios)} cases", 100 * (gap - 1), "%", at_most=most_pct)
