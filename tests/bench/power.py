"""The power model against an H100's energy counter, and the fit that gives its coefficients."""

import csv
import json
import tempfile
from collections import defaultdict
from statistics import mean

from .harness import HERE, Bench, BenchError, Record, Result, cost_of

KEYS = {"constant": "constant_watts", "static": "sm_watts"}  # any other component's is NAME_pj
PREFIX = "power_watts."
SWEEPS = 20000


def simulate(bench: Bench, which: str, *options: str) -> tuple[Record, list[Record]]:
    """The configuration, and the metrics of each launch's second run, which finds the caches warm."""
    with tempfile.NamedTemporaryFile("r", suffix=".jsonl") as stats:
        bench.run("--stats", stats.name, *options, bench.build / "tests/hardware/power" / "recorder", which)
        run, *records = map(json.loads, stats)
    return run["config"], [record["metrics"] for record in records if record["type"] == "launch"][1::2]


def least_squares(rows: list[list[float]]) -> list[float]:
    """The weights, none negative, that bring each row's sum nearest to 1: by coordinate descent."""
    columns = list(zip(*rows, strict=True))
    products = [[sum(a * b for a, b in zip(x, y, strict=True)) for y in columns] for x in columns]
    weights = [0.0] * len(columns)
    for _ in range(SWEEPS):
        for i, row in enumerate(products):
            missing = sum(columns[i]) - sum(product * weight for product, weight in zip(row, weights, strict=True))
            weights[i] = max(0.0, weights[i] + missing / row[i])
    return weights


def print_fit(bench: Bench, config: Record, launch: Record, measured: list[dict[str, str]]) -> None:
    parts = [name.removeprefix(PREFIX) for name in launch if name.startswith(PREFIX)]
    keys = [f"power.{KEYS.get(part, part + '_pj')}" for part in parts]
    _, units = simulate(bench, "fit", "--set", ";".join([*(f"{key}=1" for key in keys), "power.limit_watts=100000"]))
    rows = []
    for metrics, row in zip(units, measured, strict=True):
        # Events are spread over the period that the hardware took, so that no error in time enters an energy.
        stretch = (metrics["gpu__time_duration.sum"] + config["power.gap_ns"]) / (1000 * float(row["microseconds"]))
        if int(row["sm_mhz"]) == config["gpu.clock_mhz"]:
            rows.append(
                [metrics[PREFIX + part] * (1 if part in KEYS else stretch) / float(row["watts"]) for part in parts]
            )
    print(f"{'key':<24}{'preset':>10}{'this fit':>10}")
    for key, weight in zip(keys, least_squares(rows), strict=True):
        print(f"{key:<24}{config[key]:>10.4g}{weight:>10.4g}")


def measure(bench: Bench) -> list[Result]:
    """simulated against measured power of launches that repeat back to back"""
    cost_of(["cmake", "--build", bench.build, "--parallel", "--target", "power"])
    measured = defaultdict(list)
    with (HERE.parent / "hardware/power" / "h100.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            measured[row["set"]].append(row)
    errors = {}
    for which, rows in measured.items():
        config, launches = simulate(bench, which)
        if len(launches) != len(rows):
            raise BenchError(f"{len(launches)} launches ran, but {len(rows)} are recorded; record them again")
        errors[which] = [
            100 * (each["power_watts"] / float(row["watts"]) - 1) for each, row in zip(launches, rows, strict=True)
        ]
        if which != "fit":
            continue
        print(f"{'microbenchmark':<24}{'H100, W':>10}{'error':>10}")
        for row, error in zip(rows, errors[which], strict=True):
            print(f"{row['name']:<24}{row['watts']:>10}{error:>+9.1f}%")
        print_fit(bench, config, launches[0], rows)
    return [
        Result(f"power, {which}: mean error, {len(each)} launches", mean(map(abs, each)), "%", at_most=12)
        for which, each in errors.items()
    ]
