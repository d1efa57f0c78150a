from statistics import median

from .harness import Bench, Result, cost_of

RUNS = 31
LONG_RUNS = 7
MANY_LAUNCHES = 10_000


def measure(bench: Bench) -> list[Result]:
    """wall time of a program that adds 2 and 7 in one thread, from start to exit"""
    program = bench.compile("add")
    release = bench.release()

    def seconds(runs: int, *arguments: str) -> tuple[float, float]:
        """Ours, and as a multiple of the release's."""
        pairs = [[build.run(program, *arguments).wall_seconds for build in (bench, release)] for _ in range(runs)]
        return median(ours for ours, _ in pairs), median(ours / theirs for ours, theirs in pairs)

    baseline = median(cost_of(["true"]).wall_seconds for _ in range(RUNS))
    once, once_ratio = seconds(RUNS, "1")
    many, many_ratio = seconds(LONG_RUNS, str(MANY_LAUNCHES))
    awaited, awaited_ratio = seconds(LONG_RUNS, str(MANY_LAUNCHES), "wait")
    print(f"one launch: {1e3 * once:.1f} ms, or {once / baseline:.1f} times a program that does nothing")
    for what, total in ("further launch", many), ("launch that is waited for", awaited):
        print(f"each {what}: {1e6 * (total - once) / (MANY_LAUNCHES - 1):.1f} us")
    return [
        Result("2 + 7, start to exit", 1e3 * once, "ms", at_most=20),
        Result("  against the release", once_ratio, "x", at_most=1.2),
        Result(f"{MANY_LAUNCHES:,} such launches, timed", many, "s", at_most=2),
        Result("  against the release", many_ratio, "x", at_most=1.2),
        Result("  and with a wait after each", awaited_ratio, "x", at_most=1.2),
    ]
