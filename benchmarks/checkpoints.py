#!/usr/bin/env python3
"""Measure the size of checkpoints and the time that capture takes. Exit 1 if a bound is missed."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
MOST_MEGABYTES, MOST_ZSTD_TIMES, MOST_FILTERED = 100, 1.5, 1.05


class Bench:
    def __init__(self, options: argparse.Namespace, program: str) -> None:
        self.options = options
        self.program = program
        self.missed = False

    def seconds(self, task: list[str], *flags: str) -> float:
        launcher = [self.options.ocelot, "run", "--check", "none", "--workers", self.options.workers, *flags]
        return float(subprocess.check_output([*launcher, "--", self.program, *task]))

    def folder(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(dir=self.options.folder)

    def captured(self, task: str, *flags: str) -> float:
        with self.folder() as folder:
            return self.seconds([task], "--checkpoint", folder, *flags)

    def judge(self, text: str, value: float, bound: float) -> None:
        self.missed |= value > bound
        print(f"{text}: {value:.2f} (at most {bound}){'  MISSED' if value > bound else ''}", flush=True)

    def size(self) -> None:
        with self.folder() as folder:
            seconds = self.seconds(["sparse"], "--checkpoint", folder)
            files = [file.stat() for file in Path(folder).iterdir()]
        blocks = sum(file.st_blocks for file in files) * 512 / 1e6
        self.judge("10,000 launches that change 4 KB of 1 GB of noise, MB of disk blocks", blocks, MOST_MEGABYTES)
        print(f"  {sum(file.st_size for file in files) / 1e6:.1f} MB of bytes, {seconds * 100:.0f} us a launch")

    def zstd(self, task: str) -> float:
        with self.folder() as folder:
            self.seconds([task, f"{folder}/changes"])
            times = []
            for _ in range(self.options.rounds):
                start = time.perf_counter()
                subprocess.check_call(["zstd", "-1", "-qf", "--single-thread", "--no-asyncio", f"{folder}/changes"])
                times.append(time.perf_counter() - start)
        return min(times)

    def capture(self) -> None:
        for task in ("stir", "smooth", "multiply"):
            pairs = [(self.seconds([task]), self.captured(task)) for _ in range(self.options.rounds)]
            plain, captured = (min(times) for times in zip(*pairs))
            zstd = self.zstd(task)
            text = f"{task}: {plain * 1e3:.0f} ms, {captured * 1e3:.0f} captured, {zstd * 1e3:.0f} for zstd -1; extra / zstd"
            self.judge(text, (captured - plain) / zstd, MOST_ZSTD_TIMES)

    def filtered(self) -> None:
        for task in ("tiny", "smooth"):
            ratios = [self.captured(task, "--checkpoint-first", "1") / self.seconds([task]) for _ in range(self.options.rounds)]
            self.judge(f"{task}: time when filtered out / without checkpoints", statistics.median(ratios), MOST_FILTERED)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ocelot", default="build/bin/ocelot")
    parser.add_argument("--only", default="size,capture,filtered")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--workers", default="1")
    parser.add_argument("--folder", help="where checkpoints are written (default: the temporary folder)")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, f"{folder}/checkpointed")
        subprocess.check_call(["nvcc", "-O2", "-arch=sm_90", HERE / "checkpointed.cu", "-o", bench.program])
        for name in options.only.split(","):
            {"size": bench.size, "capture": bench.capture, "filtered": bench.filtered}[name]()
    return int(bench.missed)


if __name__ == "__main__":
    sys.exit(main())
