"""Long kernels of many shapes, written as PTX since nvcc would take very long over them."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from .harness import Bench, Result, cost_of

SIZE = 4000
GROWTH = 10
RUNS = 3


def repeat(count: int, text: str) -> str:
    """The text for each i, where j is i + 1 and w is 4 i."""
    return "".join(text.format(i=i, j=i + 1, w=4 * i) + "\n" for i in range(count))


def backwards(count: int, text: str) -> str:
    return "".join(reversed(repeat(count, text).splitlines(keepends=True)))


def kernel(n: int, body: str, before: str = "", bounds: str = "") -> str:
    return f""".version 8.0\n.target sm_90a\n.address_size 64\n{before}
.entry k(.param .u64 data) {bounds} {{
.reg .b32 %r<{n + 1}>, %s<{n + 1}>, %t, %sum; .reg .b64 %a<{n + 1}>, %data; .reg .pred %p<{n + 1}>;
.shared .align 16 .b8 tile[32768];
ld.param.u64 %data, [data]; mov.u32 %t, %tid.x; mov.u32 %r0, %t; mov.u32 %sum, 0; mad.wide.u32 %a0, %t, 4, %data;
{body}
st.global.u32 [%a0], %sum; st.global.u32 [%a0+4], %r{n}; ret;
}}"""


LOAD = "ld.global.u32 %r{j}, [%a0+{w}];"
USE = "xor.b32 %sum, %sum, %r{j};"
BLOCK = "setp.eq.u32 %p{i}, %t, {i}; @%p{i} bra L{i}; bar.warp.sync -1; L{i}:"
TURN = "add.u32 %s{i}, %s{i}, 1; setp.lt.u32 %p{i}, %s{i}, %t; @%p{i} bra L{i};"
CALL = "{{ .param .b32 x; st.param.b32 [x], %t; call f{i}, (x); }}"
FUNCTION = ".func f{i}(.param .b32 x) {{ .reg .b32 v; ld.param.u32 v, [x]; st.global.u32 [{w}], v; }}"
SUMS = ", ".join(f"%s{i}" for i in range(128))
PRODUCT = (
    "wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {{" + SUMS + "}}, %a0, %data, "
    "1, 1, 1, 0, 0; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0; xor.b32 %sum, %sum, %s0;"
)

SHAPES: dict[str, Callable[[int], str]] = {
    "straight-line code": lambda n: kernel(n, repeat(n, "mad.lo.u32 %r{j}, %r{i}, %r{i}, {i};")),
    "blocks": lambda n: kernel(n, repeat(n, BLOCK)),
    "loops": lambda n: kernel(n, repeat(n // 4, "mov.u32 %s{i}, 0; L{i}:" + LOAD + USE + TURN)),
    "nested loops": lambda n: kernel(n, repeat(n, "mov.u32 %s{i}, 0; L{i}:") + backwards(n, TURN)),
    "nested conditions": lambda n: kernel(
        n, repeat(n, "setp.eq.u32 %p{i}, %t, {i}; @%p{i} bra L{i};") + backwards(n, "L{i}: bar.warp.sync -1;")
    ),
    "early returns": lambda n: kernel(
        n, repeat(n, "setp.ne.u32 %p{i}, %t, {i}; @%p{i} bra L{i}; st.global.u32 [%a0], {i}; ret; L{i}:")
    ),
    "live values": lambda n: kernel(n, repeat(n, LOAD) + "bar.sync 0;" + repeat(n, USE)),
    "live values across blocks": lambda n: kernel(n, repeat(n, LOAD) + repeat(n, BLOCK + USE)),
    "live predicates": lambda n: kernel(
        n, repeat(n, "setp.eq.u32 %p{i}, %t, {i};") + "bar.sync 0;" + repeat(n, "@%p{i} add.u32 %sum, %sum, 1;")
    ),
    "unset values": lambda n: kernel(n, repeat(n, BLOCK + "@%p{i} " + LOAD + USE)),
    "address chains": lambda n: kernel(n, repeat(n, "add.s64 %a{j}, %a{i}, 4; ld.global.u32 %r{j}, [%a{j}];" + USE)),
    "rotating copies": lambda n: kernel(
        n, "L0:" + backwards(n, "mov.u32 %r{j}, %r{i};") + "ld.shared.u32 %r0, [%r1];" + repeat(1, TURN)
    ),
    "shared loads": lambda n: kernel(n, repeat(n, "ld.shared.u32 %r{j}, [tile+{w}];" + USE)),
    "warp-group products": lambda n: kernel(n, repeat(n // 10, PRODUCT + BLOCK)),
    "calls": lambda n: kernel(n, repeat(n, CALL.replace("f{i}", "f0")), repeat(1, FUNCTION)),
    "functions": lambda n: kernel(n, repeat(n, CALL), repeat(n, FUNCTION)),
    "labels": lambda n: kernel(
        n, repeat(n, "setp.eq.u32 %p{i}, %t, {i}; @%p{i} bra L{i};") + "bar.sync 0;" + repeat(n, "L{i}:")
    ),
    "variables": lambda n: kernel(
        n, repeat(n, ".shared .b32 v{i}; mov.u32 %s{i}, %ntid.x; st.shared.u32 [v{i}], %s{i};")
    ),
    "parts of a stack frame": lambda n: kernel(
        n,
        f".local .align 4 .b8 __local_depot0[{4 * n}]; .reg .b64 %SPL; mov.u64 %SPL, __local_depot0;"
        + repeat(n, "add.u64 %a{j}, %SPL, {w}; st.local.u32 [%a{j}], %t;"),
    ),
    "source files": lambda n: kernel(
        n,
        repeat(n, ".loc {j} 1 1, function_name f, inlined_at {j} 2 2\nadd.u32 %r{j}, %r{i}, %t;"),
        repeat(n, '.file {j} "file{j}.cu"'),
    ),
}


def measure(bench: Bench) -> list[Result]:
    """how the time to parse and lower a kernel grows with its length"""
    results = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.ptx")
        for name, shape in SHAPES.items():
            seconds = []
            for size in SIZE, GROWTH * SIZE:
                path.write_text(shape(size))
                seconds.append(
                    min(
                        cost_of([bench.build / "bin/twinwarp", "ir", path], TWINWARP_PTXAS="off").cpu_seconds
                        for _ in range(RUNS)
                    )
                )
            print(f"{name:<28}{seconds[0]:7.3f} s{seconds[1]:7.3f} s")
            results.append(Result(f"lowering ten times the {name}", seconds[1] / seconds[0], "x", at_most=2 * GROWTH))
    return results
