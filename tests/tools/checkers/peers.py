"""Prints a peer's verdict on each case, as CSV: peers.py compute-sanitizer|oclgrind PROGRAM

PROGRAM is cases-cuda, on a machine with a GPU, or cases-opencl. Each case is a process of its own.
"""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

KERNELS = Path(__file__).resolve().parent / "kernels"
TOOLS = {"memory": "memcheck", "race": "racecheck", "init": "initcheck", "sync": "synccheck"}
PEER, PROGRAM = sys.argv[1:]
IS_CUDA = PEER == "compute-sanitizer"
VARIABLES = {"CASES": (KERNELS / "cases.cl").read_text(), "CASES_OPTIONS": f"-I {KERNELS}"}


def verdict(name, check, twin):
    command = ["oclgrind", "--data-races", "--uninitialized", "--num-threads", "1"]
    if IS_CUDA:
        command = [PEER, "--tool", TOOLS[check], "--error-exitcode", "9"]
    try:
        done = subprocess.run(
            [*command, PROGRAM, twin, name], env=os.environ | VARIABLES, capture_output=True, text=True, timeout=40
        )
    except subprocess.TimeoutExpired:
        return "hangs"
    if IS_CUDA:
        return {0: "silent", 9: "reports"}.get(done.returncode, "cannot run")
    return "cannot run" if done.returncode else "reports" if done.stderr else "silent"


text = "".join((KERNELS / file).read_text() for file in ("common.h", "cuda_only.h" if IS_CUDA else "opencl_only.h"))
text = text if IS_CUDA else text.split("#if __OPENCL_C_VERSION__")[0]  # Oclgrind has OpenCL C 1.2
cases = re.findall(r"^CASE\((\w+)\).*?; // (\w+)/", text, re.M | re.S)
print("case,check,faulty,correct")
with ThreadPoolExecutor() as pool:
    for row in pool.map(lambda case: [*case, verdict(*case, "faulty"), verdict(*case, "correct")], cases):
        print(",".join(row), flush=True)
