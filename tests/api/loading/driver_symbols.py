"""Without an argument, prints what this machine's libcuda.so.1 exports; driver_symbols.txt is that of NVIDIA's 580.178.
With such a list and unsupported.def, fails with each way in which this machine's driver falls short of the list.

A line is a symbol, and then the versions from which cuGetProcAddress gives it: as 3020, or as t7000 for a program with
a default stream for each thread.
"""

import ctypes
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

DRIVER = ctypes.CDLL("libcuda.so.1")
VERSIONS = [1000 * major + 10 * minor for major in range(1, 13) for minor in range(10)] + [13000]
STREAM_FLAGS = {"": 1, "t": 2}


def address_of(symbol: str) -> int | None:
    return ctypes.cast(getattr(DRIVER, symbol), ctypes.c_void_p).value if hasattr(DRIVER, symbol) else None


def call_of(symbol: str) -> str:
    return re.sub(r"(_v\d)?(_pt(ds|sz))?$", "", symbol)


def search(call: str, version: int, streams: str) -> int | None:
    found = ctypes.c_void_p()
    DRIVER.cuGetProcAddress_v2(
        call.encode(), ctypes.byref(found), version, ctypes.c_uint64(STREAM_FLAGS[streams]), None
    )
    return found.value


def print_list() -> None:
    path = next(line.split()[-1] for line in Path("/proc/self/maps").read_text().splitlines() if "/libcuda.so" in line)
    table = subprocess.run(["nm", "-D", "--defined-only", path], capture_output=True, text=True, check=True).stdout
    for symbol in sorted(line.split()[-1] for line in table.splitlines()):
        starts = []
        for streams in STREAM_FLAGS:
            versions = [v for v in VERSIONS if search(call_of(symbol), v, streams) == address_of(symbol)]
            starts += [f"{streams}{version}" for version in versions[:1]]
        print(symbol, *starts)


def find_shortfalls(listed: Path, unsupported: Path) -> Iterator[str]:
    refusals = {address_of(symbol) for symbol in re.findall(r"MISSING\((\w+)\)", unsupported.read_text())}
    forms: dict[tuple[str, str], dict[int, str]] = {}
    for symbol, *starts in map(str.split, listed.read_text().splitlines()):
        if not address_of(symbol):
            yield f"there is no {symbol}"
        for start in starts:
            forms.setdefault((call_of(symbol), start.rstrip("0123456789")), {})[int(start.lstrip("t"))] = symbol
    for (call, streams), symbols in forms.items():
        for version in (version for version in VERSIONS if version >= min(symbols)):
            symbol = symbols[max(start for start in symbols if start <= version)]
            found, wanted = search(call, version, streams), address_of(symbol)
            if found != wanted and not {found, wanted} <= refusals:  # which form refuses does not matter
                yield f"{call} of {streams}{version} is not {symbol}"
                break


if len(sys.argv) == 1:
    print_list()
else:
    sys.exit("\n".join(find_shortfalls(Path(sys.argv[1]), Path(sys.argv[2]))) or None)
