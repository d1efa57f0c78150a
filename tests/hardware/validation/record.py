"""Records the validation programs, and the workloads, on a real GPU. Needs nvcc and ncu."""

import argparse
import csv
import re
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median

HERE = Path(__file__).resolve().parent
WORKLOADS = HERE.parent / "workloads"
CYCLES = "gpc__cycles_elapsed.max"
SPREAD = "cycles_spread_pct"
STALLS = [
    f"smsp__average_warps_issue_stalled_{reason}_per_issue_active.ratio"
    for reason in (
        *("barrier", "branch_resolving", "dispatch_stall", "drain", "gmma", "imc_miss", "lg_throttle"),
        *("long_scoreboard", "math_pipe_throttle", "membar", "mio_throttle", "misc", "no_instruction"),
        *("not_selected", "selected", "short_scoreboard", "sleeping", "tex_throttle", "wait"),
    )
]
LOCAL_AND_ATOMIC = [
    *(f"l1tex__t_sectors_pipe_lsu_mem_local_op_{op}.sum" for op in ("ld", "st")),
    *(f"lts__t_sectors_srcunit_tex_op_{op}.sum" for op in ("atom", "red")),
]

Row = dict[str, str | int | float]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(source: Path, folder: Path) -> Path:
    output_of("nvcc", "-arch=sm_90", "-O2", source, "-o", folder / source.stem)
    return folder / source.stem


def profile(program: Path, metrics: list[str]) -> list[dict[str, str]]:
    """One run: a row for each launch."""
    log = program.with_suffix(".log")
    method = ["--clock-control", "none", "--cache-control", "all", "--metrics", ",".join(metrics)]
    output_of("ncu", *method, "--csv", "--page", "raw", "--print-units", "base", "--log-file", log, program)
    table = csv.DictReader(line for line in log.read_text().splitlines() if line.startswith('"'))
    return [row for row in table if row["ID"]]  # the row without one holds the units


def measure(program: Path, metrics: list[str], runs: int) -> list[Row]:
    rows: list[Row] = []
    for launch, samples in enumerate(zip(*(profile(program, metrics) for _ in range(runs)), strict=True)):
        kernel = re.sub(r"^void |\(.*", "", samples[0]["Kernel Name"].replace("(int)", ""))
        row: Row = {"program": program.name, "launch": launch, "kernel": kernel}
        row["set"] = "held-out" if launch % 2 and (HERE / f"{program.name}.cu").exists() else "tuning"
        for name in metrics:
            values = [float(sample[name].replace(",", "")) for sample in samples]
            middle = median(values)
            row[name] = round(middle) if middle.is_integer() or "cycles" in name else middle
            if name == CYCLES:
                row[SPREAD] = round(100 * (max(values) - min(values)) / middle, 1)
        rows.append(row)
    print(f"recorded {program.name}", flush=True)
    return rows


def write(path: Path, columns: list[str], rows: list[Row]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, columns, extrasaction="ignore", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the recordings go")
    folder = parser.parse_args().folder
    card = re.findall(r"[A-Z]\d+", output_of("nvidia-smi", "--query-gpu=name", "--format=csv,noheader"))[0].lower()
    (folder / f"{card}-output").mkdir(parents=True, exist_ok=True)
    header = (WORKLOADS / "h100.csv").read_text().splitlines()[0].split(",")
    labels, counters = header[:3], header[3:] + LOCAL_AND_ATOMIC + STALLS
    metrics = [name for name in counters if name != SPREAD]

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        builds = [
            pool.map(lambda source: build(source, Path(scratch)), sorted(home.rglob("*.cu")))
            for home in (HERE, WORKLOADS)
        ]
        programs, workloads = map(list, builds)
        for program in programs:
            (folder / f"{card}-output" / f"{program.name}.txt").write_text(output_of(program))
        rows = [row for program in programs for row in measure(program, metrics, runs=3)]
        write(folder / f"{card}.csv", [*labels, "set", *counters], rows)
        rows = [row for program in workloads for row in measure(program, STALLS, runs=1)]
        write(folder / f"{card}-workload-stalls.csv", labels + STALLS, rows)
        of_workloads = [name for name in header[3:] if name != SPREAD]
        rows = [row for program in workloads for row in measure(program, of_workloads, runs=3)]
        write(folder / f"{card}-workloads.csv", header, rows)


if __name__ == "__main__":
    main()
