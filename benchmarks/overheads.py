#!/usr/bin/env python3
"""Measure what Ocelot costs besides running kernels, and how it scales. Exit 1 if a bound is missed."""

import argparse
import hashlib
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bench

ROOT = bench.HERE.parent
THRUST_PROGRAM = ROOT / "tests/acceptance/programs/cccl/thrust_sorting.cu"


@dataclass(frozen=True)
class Setup:
    ocelot: str
    size: str
    rounds: int

    def launcher(self, *flags: str) -> tuple[str, ...]:
        return (self.ocelot, "run", "--device", "emulated", *flags, "--")

    def probe(self, task: str) -> list[str]:
        return [*self.launcher(), probe_program(), task]


@dataclass(frozen=True)
class Figure:
    title: str
    measure: Callable[[Setup], float]
    bound: float
    is_upper_bound: bool


def probe_program() -> str:
    return str(bench.build(bench.HERE / "probe", "cuda"))


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    bench.execute(command)
    return time.perf_counter() - start


def time_ratio(setup: Setup, first: tuple[str, ...], second: tuple[str, ...]) -> float:
    """Of `ocelot run` with the first flags and with the second."""
    return launcher_ratio(setup, setup.launcher(*first), setup.launcher(*second))


def launcher_ratio(setup: Setup, first: tuple[str, ...], second: tuple[str, ...]) -> float:
    """The geometric mean, over the workloads, of the time under the first launcher over that under the second."""
    contestants = [bench.Contestant(" ".join(words[1:]), "cuda", "cuda", words) for words in (first, second)]
    options = argparse.Namespace(size=setup.size, rounds=setup.rounds, timeout=600)
    ratios = []
    for kernels in sorted(bench.HERE.glob("workloads/*/kernels.cu")):
        one, other = bench.measure(kernels.parent, contestants, options).values()
        if one.error or other.error:
            raise bench.Failure(f"{kernels.parent.name} gave no time")
        # Rounds are compared in pairs. On shared hardware a core's speed comes and goes, and the best
        # time of one core would be set against the rarer moment at which two are fast.
        ratio = statistics.median(a / b for a, b in zip(one.rounds_ms, other.rounds_ms, strict=True))
        print(f"  {kernels.parent.name:<14}{ratio:.2f}", flush=True)
        ratios.append(ratio)
    return statistics.geometric_mean(ratios)


def worker_speedup(setup: Setup) -> float:
    return time_ratio(setup, ("--check", "none", "--workers", "1"), ("--check", "none", "--workers", "2"))


def checker_cost(setup: Setup) -> float:
    return time_ratio(setup, ("--check", "memory"), ("--check", "none"))


def compiled_checker_cost(setup: Setup) -> float:
    run = (setup.ocelot, "run", "--device", "llvm", "--check")
    return launcher_ratio(setup, (*run, "memory", "--"), (*run, "none", "--"))


def startup_milliseconds(setup: Setup) -> float:
    """Against the program doing nothing with no launcher, so all of Ocelot's start-up counts."""
    launch, nothing = setup.probe("launch"), [probe_program(), "nothing"]
    return 1000 * statistics.median(seconds(launch) - seconds(nothing) for _ in range(15 * setup.rounds))


def launch_rate(setup: Setup) -> float:
    return max(float(bench.execute(setup.probe("rate"))[0]) for _ in range(setup.rounds))


def extra_megabytes(setup: Setup) -> float:
    return float(bench.execute(setup.probe("memory"))[0])


def parse_speed(setup: Setup) -> float:
    """The whole command's, start-up included, on the PTX of a Thrust program."""
    key = hashlib.sha256(THRUST_PROGRAM.read_bytes() + bench.toolchain("cuda").encode()).hexdigest()[:16]
    ptx = bench.CACHE / f"thrust-{key}.ptx"
    if not ptx.exists():
        bench.CACHE.mkdir(parents=True, exist_ok=True)
        partial = ptx.with_suffix(".partial")
        bench.execute([bench.NVCC, "-std=c++17", "-arch=sm_90", "-ptx", str(THRUST_PROGRAM), "-o", str(partial)])
        partial.replace(ptx)
    return ptx.stat().st_size / 1e6 / min(seconds([setup.ocelot, "parse", str(ptx)]) for _ in range(3 * setup.rounds))


FIGURES = {
    "startup": Figure("one tiny launch beyond doing nothing, ms", startup_milliseconds, 15, True),
    "launches": Figure("tiny launches a second", launch_rate, 400_000, False),
    "memory": Figure("peak memory beyond the allocations, MB", extra_megabytes, 64, True),
    "parse": Figure("ocelot parse, MB/s", parse_speed, 30, False),
    "workers": Figure("speed of two workers over one", worker_speedup, 1.8, False),
    "checker": Figure("time of --check memory over none", checker_cost, 1.3, True),
    "compiled": Figure("the same in compiled code", compiled_checker_cost, 1.3, True),
}


def meets_bound(figure: Figure, setup: Setup) -> bool:
    try:
        value = figure.measure(setup)
    except bench.Failure as failure:
        print(f"{figure.title}: FAILED: {failure}", flush=True)
        return False
    met = value <= figure.bound if figure.is_upper_bound else value >= figure.bound
    bound = f"{'at most' if figure.is_upper_bound else 'at least'} {figure.bound}"
    print(f"{figure.title:<42}{bench.number(value):>9}   {bound}{'' if met else ': MISSED'}", flush=True)
    return met


def main(figures: dict[str, Figure], description: str | None) -> int:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", type=bench.split, default=list(figures), metavar=",".join(figures))
    parser.add_argument("--ocelot", type=Path, default=ROOT / "build/bin/ocelot")
    parser.add_argument("--size", choices=("small", "full"), default="full", help="of the workloads")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if unknown := [name for name in options.only if name not in figures]:
        parser.error(f"no figure {unknown[0]}; choose from {', '.join(figures)}")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    setup = Setup(str(options.ocelot.resolve()), options.size, options.rounds)
    return int(not all([meets_bound(figures[name], setup) for name in options.only]))


if __name__ == "__main__":
    sys.exit(main(FIGURES, __doc__))
