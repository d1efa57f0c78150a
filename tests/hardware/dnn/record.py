"""Records the kernel time of each case of cases.py with NVIDIA's cuDNN. Needs a GPU, PyTorch and ncu.

twinwarp's time for a launch is as Nsight Compute's, which takes too long over so many launches. So PyTorch's profiler
times them all, Nsight Compute times the first case too, and the median of their differences there is added to each.
"""

import csv
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from statistics import median

DURATION = "gpu__time_duration.sum"
METHOD = f"--nvtx --nvtx-include measured/ --clock-control none --cache-control none --metrics {DURATION}"
REPEATS = 3
Launch = tuple[str, float]  # its kernel, and its nanoseconds


def between_marks(launches: list[Launch]) -> list[list[float]]:
    marks = [i for i, (kernel, _) in enumerate(launches) if "spin_kernel" in kernel]
    return [
        [time for kernel, time in launches[start + 1 : end] if not kernel.startswith("Mem")]
        for start, end in zip(marks[::2], marks[1::2], strict=True)
    ]


def profiled() -> Iterable[tuple[str, list[Launch]]]:
    import cases
    from torch.profiler import DeviceType, ProfilerActivity, profile

    for name, prepare in cases.cases():
        run = prepare()
        with profile(activities=[ProfilerActivity.CUDA]) as profiler:
            for _ in range(REPEATS):
                cases.run_marked(run)
        events = [event for event in profiler.events() if event.device_type == DeviceType.CUDA]
        events.sort(key=lambda event: event.time_range.start)
        yield name, [(event.name, 1000 * event.time_range.elapsed_us()) for event in events if event.name != "measured"]


def nsight_launches(case: str) -> list[Launch]:
    with tempfile.NamedTemporaryFile("r") as log:
        output = ["--csv", "--page", "raw", "--print-units", "base", "--log-file", log.name]
        program = [sys.executable, str(Path(__file__).with_name("cases.py")), case]
        subprocess.run(["ncu", *METHOD.split(), *output, *program], check=True, stdout=subprocess.DEVNULL)
        rows = csv.DictReader(line for line in log if line.startswith('"'))
        return [(row["Kernel Name"], float(row[DURATION].replace(",", ""))) for row in rows if row["ID"]]


def write(cases: list[tuple[str, list[Launch]]], first_in_nsight: list[Launch]) -> None:
    times = {name: [median(own) for own in zip(*between_marks(launches), strict=True)] for name, launches in cases}
    pairs = zip(between_marks(first_in_nsight)[0], times[cases[0][0]], strict=True)
    offset = median(in_nsight - in_profiler for in_nsight, in_profiler in pairs)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["case", "launches", "profiler_nanoseconds", "nanoseconds"])
    for name, own in times.items():
        writer.writerow([name, len(own), round(sum(own)), round(sum(own) + len(own) * offset)])


def main() -> None:
    cases = list(profiled())
    write(cases, nsight_launches(cases[0][0]))


if __name__ == "__main__":
    main()
