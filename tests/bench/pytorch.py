"""PyTorch on twinwarp: a model's accuracy and speed, and whether each operator is right."""

import subprocess
from collections import Counter
from pathlib import Path

from .harness import HERE, Bench, BenchError, Result
from .libraries import time_ratios


def printed_by(bench: Bench, script: str, *options: str) -> str:
    path = HERE.parent / "api/ecosystem/pytorch" / script
    command: list[str | Path] = [bench.build / "bin/twinwarp", "run", *options, bench.torch_python(), path]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        raise BenchError(f"{script} failed with status {done.returncode}\n{done.stderr}")
    return done.stdout


def measure_gpt2(bench: Bench) -> list[Result]:
    """GPT-2's forward pass: its kernel times against an H100's, and its simulation against PyTorch on the CPU"""
    launches = bench.launches(bench.torch_python(), HERE.parent / "hardware/pytorch/gpt2.py")
    ratios = time_ratios(launches, "pytorch/h100.csv")
    on_cpu, simulated, error = map(float, printed_by(bench, "gpt2_speed.py", "--threads", "1").split())
    print(f"{simulated:.2f} s to simulate in bf16, and {on_cpu:.2f} s on the CPU in fp32")
    return [
        *(Result(f"{case}: error of the kernel time", 100 * abs(ratio - 1), "%", 20) for case, ratio in ratios.items()),
        Result("GPT-2 bf16: error of the scores", 100 * error, "%", at_most=1),
        Result("GPT-2 bf16: time to simulate, against the CPU's fp32", simulated / on_cpu, "x", at_most=25),
    ]


def measure_operators(bench: Bench) -> list[Result]:
    """PyTorch's own samples of its operators, against the CPU"""
    lines = printed_by(bench, "operators.py", "--mode", "functional").splitlines()
    print(*(line for line in lines if not line.startswith("right")), sep="\n")
    verdicts = Counter(line.split()[0] for line in lines)
    return [
        Result(f"operators: right, of {len(lines)} samples", 100 * verdicts["right"] / len(lines), "%", at_least=95),
        Result("operators: samples that are silently wrong", verdicts["wrong"], "", at_most=0),
    ]
