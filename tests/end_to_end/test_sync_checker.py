"""The sync checker on a real program, and the schedules that seeds give."""

import unittest

from harness import EndToEnd, Result, compile_cuda, line_of, lines_in

SOURCE = "sync_mistakes.cu"
DIVERGENCE, BARRIER, MASK, DEADLOCK = "barrier-divergence", "invalid-barrier", "invalid-mask", "deadlock"

# The mode, the finding's kind, the marks of its lines, and part of its text.
MISUSES = (
    ("warps", DIVERGENCE, ("then", "else"), "meet from different barriers"),
    ("lanes", DIVERGENCE, ("then", "else"), "thread (7,0,0)"),
    ("calls", DIVERGENCE, ("firstCall", "secondCall"), "by different ways"),
    ("counts", BARRIER, ("ninetySix", "sixtyFour"), "expect 96 threads"),
    ("outside", MASK, ("ballot",), "lanes 0xffff0000 run"),
    ("unlike", MASK, ("ballot",), "of that mask give 0xffff0000"),
    ("absent", MASK, ("any",), "names lanes 0xffffff00"),
    ("no-init", BARRIER, ("arrive",), "is not initialised"),
    ("zero-count", BARRIER, ("init",), "to expect 0 arrivals"),
    ("overflow", BARRIER, ("arrive",), "more arrivals"),
    ("no-arrival", BARRIER, ("clusterWait",), "without having arrived"),
    ("two-arrivals", BARRIER, ("again",), "for the second time"),
)
DEADLOCKS = (
    ("absent", DEADLOCK, ("any", "afterAny"), "for lanes 0xffffff00 of the warp"),
    ("bytes", DEADLOCK, ("tryWait",), "'ready', which has 1 of 1 arrivals and lacks 64 bytes"),
    ("too-few", DEADLOCK, ("tooFew",), "40 of 64 arrivals"),
    ("cluster", DEADLOCK, ("clusterSync", "otherBlock"), "for the rest of the cluster"),
    ("lock", DEADLOCK, ("lock",), "255 threads of 4 blocks wait"),
    ("shared-flag", DEADLOCK, ("go", "afterGo"), "shared variable 'go', which stays 0"),
    ("large-grid", DEADLOCK, ("grid",), "1 more block cannot start"),
    ("endless", DEADLOCK, ("endless",), "in a loop that nothing can end"),
    ("host-blocked", DEADLOCK, ("await",), "pinned allocation"),
    ("host-joins", DEADLOCK, ("await",), "pinned allocation"),
    ("same-stream", DEADLOCK, ("await",), "which stays 0"),
    ("two-kernels", DEADLOCK, ("await", "otherWait"), "offset 4 of"),
)
CORRECT = ("uniform", "specialised", "halves", "mbarrier", "full-grid", "timeout", "tries", "counter", "slow-block")
CORRECT += ("timed-wait", "host-writes", "host-copies", "thread-writes", "callback-writes")


class SyncTest(EndToEnd):
    def run_mode(self, mode: str, *flags: str, build: str = "-lineinfo") -> Result:
        return self.ocelot_run(compile_cuda(SOURCE, build), mode, flags=("--check", "sync", *flags))


class SyncChecker(SyncTest):
    def assert_found(self, result: Result, kind: str, marks: tuple[str, ...], text: str) -> None:
        self.assert_fails(result, 1, text)
        wanted = {line_of(SOURCE, f"// @{mark}.") for mark in marks}
        findings = [finding for finding in result.findings if finding["kind"] == kind]
        self.assertLessEqual(wanted, lines_in(SOURCE, findings), result.stderr)

    def test_misuses(self) -> None:
        for mode, kind, marks, text in MISUSES:
            with self.subTest(mode):
                self.assert_found(self.run_mode(mode), kind, marks, text)

    def test_a_deadlock_ends_the_program_with_any_number_of_workers(self) -> None:
        for mode, kind, marks, text in DEADLOCKS:
            for workers in ("1", "3"):
                with self.subTest(mode, workers=workers):
                    result = self.run_mode(mode, "--workers", workers)
                    self.assert_found(result, kind, marks, text)
                    self.assertEqual(result.stdout, "")

    def test_correct_waits_are_left_alone(self) -> None:
        for mode in CORRECT:
            for workers in ("1", "3"):
                with self.subTest(mode, workers=workers):
                    self.assert_prints(self.run_mode(mode, "--workers", workers), "cudaSuccess\n")

    def test_a_divergence_is_one_finding_and_changes_no_result(self) -> None:
        result = self.run_mode("warps")
        self.assertEqual(([finding["count"] for finding in result.findings], result.stdout), ([2], "cudaSuccess\n"))

    def test_debug_build(self) -> None:
        for mode, kind, marks, text in MISUSES + DEADLOCKS:
            if mode in ("warps", "outside", "bytes", "too-few", "lock", "shared-flag", "two-kernels"):
                with self.subTest(mode):
                    self.assert_found(self.run_mode(mode, build="-G"), kind, marks, text)
        for mode in ("uniform", "specialised", "timeout", "tries", "slow-block", "timed-wait"):
            with self.subTest(mode):
                self.assert_prints(self.run_mode(mode, build="-G"), "cudaSuccess\n")


class Seeds(SyncTest):
    def orders(self, seed: int) -> list[str]:
        result = self.run_mode("orders", "--workers", "1", "--seed", str(seed))
        self.assertEqual((result.status, result.stderr), (0, ""))
        return result.stdout.splitlines()[0].split()

    def test_every_order_varies_and_repeats(self) -> None:
        runs = [self.orders(seed) for seed in range(1, 9)]
        names = ("atomic's lane", "warp", "block", "store's lane", "branch", "streams")
        for name, values in zip(names, zip(*runs, strict=True), strict=True):
            self.assertGreater(len(set(values)), 1, name)
        for seed, run in enumerate(runs[:3], 1):
            self.assertEqual(self.orders(seed), run)
        for *_, digits in runs:
            self.assertTrue(all(digits.index(str(i)) < digits.index(str(i + 3)) for i in (1, 2, 3)), digits)

    def test_waits_still_end(self) -> None:
        for mode in ("full-grid", "slow-block", "host-writes", "host-copies"):
            with self.subTest(mode):
                self.assert_prints(self.run_mode(mode, "--seed", "5"), "cudaSuccess\n")


if __name__ == "__main__":
    unittest.main()
