"""The microbenchmarks of tests/hardware/calibration, on twinwarp beside an H100's recording."""

import json
import subprocess
import tempfile
from statistics import median

from .harness import HERE, Bench, Result, cost_of

# The groups whose figures are counters of their launches, as record.sh names them.
COUNTED = {
    "launches": {"launch": "gpc__cycles_elapsed.max"},
    "traffic": {
        "traffic.cycles": "gpc__cycles_elapsed.max",
        "traffic.reads": "lts__t_sectors_srcunit_tex_op_read.sum",
        "traffic.writes": "lts__t_sectors_srcunit_tex_op_write.sum",
    },
}


def measure(bench: Bench) -> list[Result]:
    """each microbenchmark's figure on twinwarp and on an H100"""
    cost_of(["cmake", "--build", bench.build, "--target", "microbenchmarks"])
    twinwarp = bench.build / "bin" / "twinwarp"
    program = bench.build / "tests/hardware/calibration" / "calibration"
    lines = subprocess.run([twinwarp, "run", program], check=True, capture_output=True, text=True).stdout.splitlines()
    simulated = {name: float(value) for name, value in map(str.split, lines)}
    for group, metrics in COUNTED.items():
        with tempfile.NamedTemporaryFile("r", suffix=".jsonl") as stats:
            bench.run("--flush-caches", "--stats", stats.name, program, group)
            launches = [record["metrics"] for record in map(json.loads, stats) if record["type"] == "launch"]
        simulated |= {
            f"{name}.{i}": launch[metric] for name, metric in metrics.items() for i, launch in enumerate(launches)
        }

    errors = []
    print(f"{'':<36}{'H100':>10}{'twinwarp':>10}{'error':>8}")
    for name, measured in map(str.split, (HERE.parent / "hardware/calibration" / "h100.txt").read_text().splitlines()):
        errors.append((simulated[name] - float(measured)) / (float(measured) or 1))
        print(f"{name:<36}{measured:>10}{simulated[name]:>10.2f}{errors[-1]:>+8.0%}")
    return [Result(f"median error of {len(errors)} microbenchmarks", 100 * median(map(abs, errors)), "%", at_most=10)]
