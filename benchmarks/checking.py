#!/usr/bin/env python3
"""Measure what `--check all` costs in time and memory, and how that grows. Exit 1 if a bound is missed."""

import argparse
import functools
import statistics
import sys
from typing import NamedTuple

import bench
import overheads
from overheads import Figure, Setup

ALL, NONE = ("--check", "all"), ("--check", "none")
MEGABYTES, BLOCKS, LAUNCHES = 200, 1_000_000, 10_000
# Ten times the work may take this many times as much. Caches and start-up blur the exact ten.
LINEAR = 15


class Usage(NamedTuple):
    seconds: float
    resident_megabytes: float
    touched_megabytes: float


@functools.cache
def usage(setup: Setup, flags: tuple[str, ...], task: str, size: int) -> Usage:
    """The least of the rounds."""
    command = [*setup.launcher(*flags), str(bench.build(bench.HERE / "growth", "cuda")), task, str(size)]
    rounds = [[float(word) for word in bench.execute(command)[0].split()] for _ in range(setup.rounds)]
    return Usage(*(min(values) for values in zip(*rounds, strict=True)))


def cost(setup: Setup) -> float:
    return overheads.time_ratio(setup, ALL, NONE)


def lead_over_oclgrind(setup: Setup) -> float:
    contestants = [bench.Contestant("ours", "cuda", "cuda", setup.launcher(*ALL)), bench.PEERS["oclgrind-races"]]
    options = argparse.Namespace(size="small", rounds=1, timeout=600)
    ratios = []
    for kernels in sorted(bench.HERE.glob("workloads/*/kernels.cu")):
        ratio = bench.ratio(bench.measure(kernels.parent, contestants, options), "oclgrind-races", "ours")
        if ratio is None:
            raise bench.Failure(f"{kernels.parent.name} gave no time")
        print(f"  {kernels.parent.name:<14}{ratio:.0f}", flush=True)
        ratios.append(ratio)
    return statistics.geometric_mean(ratios)


def shadow_size(setup: Setup) -> float:
    """The worst of three ways to use memory."""
    ratios = []
    for task in ("words", "bytes", "gather"):
        checked, unchecked = (usage(setup, flags, task, MEGABYTES) for flags in (ALL, NONE))
        ratios.append((checked.resident_megabytes - unchecked.resident_megabytes) / checked.touched_megabytes)
        print(f"  {task:<14}{ratios[-1]:.2f}", flush=True)
    return max(ratios)


def growth(task: str, size: int, setup: Setup) -> float:
    """Of time or of peak memory, whichever grows more from a tenth of the size to all of it."""
    small, large = (usage(setup, ALL, task, amount) for amount in (size // 10, size))
    for amount, used in ((size // 10, small), (size, large)):
        print(f"  {amount:>9,}{used.seconds:>9.3f} s{used.resident_megabytes:>7.0f} MB", flush=True)
    return max(large.seconds / small.seconds, large.resident_megabytes / small.resident_megabytes)


FIGURES = {
    "cost": Figure("time of --check all over none", cost, 10, True),
    "oclgrind": Figure("speed over Oclgrind's race detector", lead_over_oclgrind, 100, False),
    "shadow": Figure("shadow state over the memory touched", shadow_size, 6, True),
    "size": Figure("growth with ten times the memory", functools.partial(growth, "words", MEGABYTES), LINEAR, True),
    "blocks": Figure("growth with ten times the blocks", functools.partial(growth, "blocks", BLOCKS), LINEAR, True),
    "launches": Figure(
        "growth with ten times the launches", functools.partial(growth, "launches", LAUNCHES), LINEAR, True
    ),
}

if __name__ == "__main__":
    sys.exit(overheads.main(FIGURES, __doc__))
