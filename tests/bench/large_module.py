"""The program registers a fat binary of its own making, since nvcc would take very long over this much code."""

import tempfile
from pathlib import Path
from statistics import median

from .harness import HERE, Bench, Result, cost_of

PTX_BYTES = 50_000_000
RUNS = 3


def measure(bench: Bench) -> list[Result]:
    """wall time of a program with 50 MB of PTX, from start to the end of its one launch"""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ptx, program = folder / "large.ptx", folder / "large"
        cost_of(["nvcc", "-arch=sm_90", "-ptx", HERE.parent / "hardware/workloads" / "options.cu", "-o", ptx])
        text = ptx.read_text()
        kernel = text[text.rindex(".visible .entry") :]
        copies = (kernel.replace("_Z", f"copy{number}_Z") for number in range(PTX_BYTES // len(kernel)))
        ptx.write_text(text + "".join(copies) + ".visible .entry last() { ret; }\n")
        cost_of(["fatbinary", f"--create={folder}/large.fatbin", f"--image3=kind=ptx,sm=90,file={ptx}"])
        cost_of(["nvcc", HERE / "large_module.cu", "-Xcompiler", f"-Wa\\,-I{folder}", "-o", program])
        seconds = median(bench.run(program).wall_seconds for _ in range(RUNS))
    return [Result("50 MB of PTX, start to first launch", seconds, "s", at_most=2)]
