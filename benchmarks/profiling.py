#!/usr/bin/env python3
"""Measure what `ocelot profile` costs. Exit 1 if a bound is missed."""

import statistics
import sys

import bench
import overheads
from overheads import Figure, Setup

# With `auto`, whichever runs first would meet a kernel that is not compiled yet.
DEVICE = ("--device", "llvm")


def plain(setup: Setup) -> tuple[str, ...]:
    return (setup.ocelot, "run", *DEVICE, "--check", "none", "--")


def profiled(setup: Setup, *flags: str) -> tuple[str, ...]:
    return (setup.ocelot, "profile", *DEVICE, *flags, "--")


def timing_cost(setup: Setup) -> float:
    return overheads.launcher_ratio(setup, profiled(setup), plain(setup))


def counting_cost(setup: Setup) -> float:
    return overheads.launcher_ratio(setup, profiled(setup, "--lines"), plain(setup))


def microseconds_for_a_launch(setup: Setup) -> float:
    def microseconds(launcher: tuple[str, ...]) -> float:
        return 1e6 / float(bench.execute([*launcher, overheads.probe_program(), "rate"])[0])

    return statistics.median(microseconds(profiled(setup)) - microseconds(plain(setup)) for _ in range(3 * setup.rounds))


FIGURES = {
    "timing": Figure("time when profiled over plain", timing_cost, 1.05, True),
    "launch": Figure("time added to a tiny launch, us", microseconds_for_a_launch, 1, True),
    "lines": Figure("time with --lines over plain", counting_cost, 50, True),
}

if __name__ == "__main__":
    sys.exit(overheads.main(FIGURES, __doc__))
