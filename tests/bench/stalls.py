"""Compares why warps stall. Reasons are grouped where the model draws the line between two elsewhere than hardware."""

from statistics import mean

from .harness import Record

GROUPS = {
    "long scoreboard": ("long_scoreboard",),
    "short scoreboard": ("short_scoreboard",),
    "barrier, fence": ("barrier", "membar", "sleeping"),
    "fixed latency, branch": ("wait", "branch_resolving"),
    "memory pipelines": ("mio_throttle", "lg_throttle", "tex_throttle", "drain"),
    "maths pipelines, not selected": ("math_pipe_throttle", "not_selected", "dispatch_stall"),
    "cold instructions, constants": ("no_instruction", "imc_miss"),
}


def shares(metrics: Record) -> dict[str, float]:
    """Each group's part of the stalled warp cycles, in per cent."""
    cycles = {
        group: sum(
            float(metrics.get(f"smsp__average_warps_issue_stalled_{name}_per_issue_active.ratio", 0)) for name in names
        )
        for group, names in GROUPS.items()
    }
    return {group: 100 * part / sum(cycles.values()) for group, part in cycles.items()}


def print_comparison(pairs: list[tuple[Record, Record]]) -> None:
    both = [(shares(hardware), shares(simulated)) for hardware, simulated in pairs]
    print(f"\n{'share of stalls, %':<32}{'hardware':>8}{'twinwarp':>10}{'mean difference':>18}")
    for group in GROUPS:
        measured, modelled = (mean(side[group] for side in sides) for sides in zip(*both, strict=True))
        print(f"{group:<32}{measured:>8.1f}{modelled:>10.1f}{mean(abs(a[group] - b[group]) for a, b in both):>18.1f}")
    agreeing = sum(max(a, key=a.__getitem__) == max(b, key=b.__getitem__) for a, b in both)
    print(f"the largest group is the same in {agreeing} of {len(both)} launches")
