"""Prints, as CSV, the kernel time of each case of a program that calls NVIDIA's libraries. Needs a GPU and ncu.

usage: record_marked.py PROGRAM [ARGUMENT]...

The program prints each case's name, and launches a kernel before and after it: `mark`, or PyTorch's spinning one.
"""

import csv
import re
import subprocess
import sys
import tempfile
from pathlib import Path

DURATION = "gpu__time_duration.sum"
METHOD = f"--profile-from-start off --clock-control none --cache-control none --metrics {DURATION}"


def write(names: list[str], log: str) -> None:
    launches = [row for row in csv.DictReader(line for line in log.splitlines() if line.startswith('"')) if row["ID"]]
    marks = [i for i, launch in enumerate(launches) if re.match(r"mark\b|.*spin_kernel", launch["Kernel Name"])]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["case", "launches", "nanoseconds"])
    for name, start, end in zip(names, marks[::2], marks[1::2], strict=True):
        times = [int(launch[DURATION].replace(",", "")) for launch in launches[start + 1 : end]]
        writer.writerow([name, len(times), sum(times)])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch) / "log"
        output = ["--csv", "--page", "raw", "--print-units", "base", "--log-file", str(log)]
        names = subprocess.check_output(["ncu", *METHOD.split(), *output, *sys.argv[1:]], text=True)
        write(names.splitlines(), log.read_text())


if __name__ == "__main__":
    main()
