"""The kernels of tests/hardware/twins: our ratio of OpenCL's time to CUDA's, against an H100's."""

import csv
import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from .accuracy import CYCLES
from .harness import HERE, Bench, BenchError, Result

FOLDER = HERE.parent / "hardware/twins"
APIS = ("cuda", "opencl")


@dataclass(frozen=True)
class Run:
    set: str
    checksum: float
    time: float  # in any unit


Runs = dict[tuple[str, str], Run]  # by kernel and API


def recorded() -> Runs:
    """Microseconds, with OpenCL's launch made to cost what CUDA's does."""
    with (FOLDER / "h100.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    idle = {row["api"]: float(row["microseconds"]) for row in rows if row["set"] == "baseline"}
    return {
        (row["kernel"], row["api"]): Run(
            row["set"], float(row["checksum"]), float(row["microseconds"]) - idle[row["api"]] + idle["cuda"]
        )
        for row in rows
    }


def simulated(bench: Bench, source: Path, pattern: str) -> Runs:
    """The cycles of each kernel's last launch."""
    built = bench.build / "tests/hardware/twins"
    if not (built / "harness").exists():
        raise BenchError(f"{built}/harness is not built; the twins need nvcc on the PATH")
    options = f'-I"{FOLDER}"' + (" -cl-fast-relaxed-math" if source.stem == "fast_maths" else "")
    runs = {}
    for api, code in zip(APIS, (str(built / f"{source.stem}.fatbin"), options), strict=True):
        with tempfile.NamedTemporaryFile("r", suffix=".jsonl") as stats:
            twinwarp = [str(bench.build / "bin/twinwarp"), "run", "--quiet", "--stats", stats.name]
            harness = [str(built / "harness"), api, str(source), code, "0", pattern]
            done = subprocess.run([*twinwarp, *harness], capture_output=True, text=True, check=False)
            if done.returncode:
                raise BenchError(f"{source.name} failed through {api}\n{done.stderr}")
            launches = [record for record in map(json.loads, stats) if record["type"] == "launch"]
        cycles = {launch["kernel"]: launch["metrics"][CYCLES] for launch in launches}
        for kernel, its_set, checksum, _ in csv.reader(done.stdout.splitlines()):
            runs[kernel, api] = Run(its_set, float(checksum), cycles[kernel])
    return runs


def ratio(runs: Runs, kernel: str) -> float:
    return runs[kernel, "opencl"].time / runs[kernel, "cuda"].time


def error_pct(ours: Runs, hardware: Runs, kernel: str) -> float:
    return 100 * (ratio(ours, kernel) / ratio(hardware, kernel) - 1)


def report(bench: Bench, its_set: str) -> list[float]:
    """Prints each twin of a set, and gives the size of its error."""
    hardware, errors = recorded(), []
    print(f"{its_set:<22}{'H100':>8}{'twinwarp':>10}{'error':>9}")
    for source in sorted(FOLDER.glob("kernels/*.cl")):
        if f"// {its_set}:" not in source.read_text():
            continue
        ours = simulated(bench, source, f"^{its_set} ")
        for kernel in dict.fromkeys(kernel for kernel, _ in ours):
            error = error_pct(ours, hardware, kernel)
            print(f"{kernel:<22}{ratio(hardware, kernel):>8.2f}{ratio(ours, kernel):>10.2f}{error:>+8.1f}%", flush=True)
            errors.append(abs(error))
    within = sum(error <= 10 for error in errors)
    print(f"mean {mean(errors):.1f} %, worst {max(errors):.1f} %; {within} of {len(errors)} are within 10 %\n")
    return errors


def measure(bench: Bench) -> list[Result]:
    """the ratio of a kernel's time through OpenCL to its time through CUDA, against an H100's"""
    report(bench, "tuning")
    functions = report(bench, "functions")
    errors = report(bench, "held out")
    return [
        Result(f"error of the ratio between the APIs, mean of {len(errors)} held out", mean(errors), "%", at_most=5),
        Result("error of the ratio between the APIs, worst held out", max(errors), "%", at_most=10),
        Result(f"the same, mean of {len(functions)} maths functions", mean(functions), "%", at_most=10),
    ]
