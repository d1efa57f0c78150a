"""Records the kernel time of each transform of transforms.cu with NVIDIA's cuFFT. Needs a GPU, nvcc and ncu."""

import csv
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
DURATION = "gpu__time_duration.sum"
METHOD = f"--profile-from-start off --clock-control none --cache-control none --metrics {DURATION}"


def write(names: list[str], log: str) -> None:
    launches = [row for row in csv.DictReader(line for line in log.splitlines() if line.startswith('"')) if row["ID"]]
    marks = [i for i, launch in enumerate(launches) if launch["Kernel Name"].startswith("mark")]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["transform", "launches", "nanoseconds"])
    for name, start, end in zip(names, marks[::2], marks[1::2], strict=True):
        times = [int(launch[DURATION].replace(",", "")) for launch in launches[start + 1 : end]]
        writer.writerow([name, len(times), sum(times)])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        program, log = Path(scratch) / "transforms", Path(scratch) / "log"
        subprocess.run(["nvcc", "-arch=sm_90", HERE / "transforms.cu", "-lcufft", "-o", program], check=True)
        output = ["--csv", "--page", "raw", "--print-units", "base", "--log-file", str(log)]
        names = subprocess.check_output(["ncu", *METHOD.split(), *output, program], text=True)
        write(names.splitlines(), log.read_text())


if __name__ == "__main__":
    main()
