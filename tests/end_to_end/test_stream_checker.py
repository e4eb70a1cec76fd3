"""The stream, leak and api checkers, and the memory checker's part on the host."""

import signal
import unittest

from harness import EndToEnd, Result, compile_cuda, line_of, lines_in

SOURCE = "stream_mistakes.cu"
CHECKS = "memory,stream,leak,api"

# The mode, the marks of the lines that its one finding must have, and part of the message.
RACES = (
    ("kernels", "put get", "the write by kernel put(int*, int) in stream"),
    ("halves", "put", "the write by kernel put"),
    ("interleaved", "putBytes", "the write by kernel putBytes"),
    ("fields", "field put", "the write by kernel putFields"),
    ("atomics", "clear count", "and the atomic by kernel count"),
    ("pitched", "columns rows", "the write by cudaMemset2DAsync"),
    ("symbol", "variable symbol", "__device__ variable 'total'"),
    ("recordedAgain", "put get", "and the read by kernel get"),
    ("shortStreams", "put", "the write by kernel put"),
    ("captured", "node get", "a memset node in a graph"),
    ("driver", "driverFill driverCopy", "the read by cuMemcpyDtoDAsync"),
    ("threads", "put get", "the 1024-byte allocation"),
    ("streamFlag", "put get", "the read by kernel get"),
)
ON_HOST = (
    ("hostRead", "put hostRead", "and the host's read, in the 1024-byte managed allocation"),
    ("hostWrite", "upload hostWrite", "and the host's write, in the 1024-byte pinned allocation"),
    ("systemCall", "download systemCall", "and the host's read"),
    ("idleThread", "put idleThread", "and the host's write"),
    ("hostSleeps", "put hostSleeps", "and the host's"),
)
# The mode, the kind, the mark of the allocation or free, and part of the message.
OUT_OF_ORDER = (
    ("freedEarly", "use-after-free", "freedEarly", "free"),
    ("usedEarly", "stream-race", "usedEarly", "wait for the allocation by cudaMallocAsync"),
    ("freeNode", "use-after-free", "freeNode", "comes after the free"),
)
IN_CALLS = (
    ("leak", "leak", "the 100-byte allocation made at"),
    ("leakInContext", "leak", "is not freed before its context ends"),
    ("leakInKernel", "leak", "24-byte block from malloc"),
    ("freedLate", "leak", "is never freed"),
    ("failedCall", "api-error", "cudaSetDevice fails with cudaErrorInvalidDevice"),
    ("failedDriverCall", "api-error", "cuStreamSynchronize fails with CUDA_ERROR_INVALID_HANDLE"),
    ("overlap", "api-error", "cudaMemcpy2D overlap"),
)
CORRECT = (
    "kernelsTalk",
    "kernelsLock",
    "copySetsFlag",
    "kernelTellsHost",
    "hostTellsKernel",
    "hostFunctions",
    "otherThreadWaits",
    "otherThreadReads",
    "ownSignals",
)


class StreamChecker(EndToEnd):
    def run_mode(self, *arguments: str, checks: str = CHECKS) -> Result:
        return self.ocelot_run(compile_cuda(SOURCE), *arguments, flags=("--check", checks))

    def assert_finds(self, result: Result, kind: str, marks: str, text: str) -> None:
        self.assertEqual([finding["kind"] for finding in result.findings], [kind], result.stderr)
        (finding,) = result.findings
        self.assertIn(text, finding["message"])
        lines = lines_in(SOURCE, result.findings)
        self.assertLessEqual({line_of(SOURCE, f"// @{mark}.") for mark in marks.split()}, lines, result.stderr)

    def assert_only_unfixed(self, mode: str, kind: str, marks: str, text: str, checks: str = CHECKS) -> None:
        with self.subTest(mode=mode, checks=checks):
            result = self.run_mode(mode, checks=checks)
            self.assert_finds(result, kind, marks, text)
            self.assertEqual((result.status, result.stdout), (1, "done\n"))
            self.assert_prints(self.run_mode(mode, "fixed", checks=checks), "done\n")

    def test_races_between_streams(self) -> None:
        for mode, marks, text in RACES:
            self.assert_only_unfixed(mode, "stream-race", marks, text)

    def test_choosing_either_kernel_keeps_their_race(self) -> None:
        def choose(kernel: str, *arguments: str) -> Result:
            flags = ("--check", "stream", "--kernel-name", kernel)
            return self.ocelot_run(compile_cuda(SOURCE), "kernels", *arguments, flags=flags)

        for kernel in ("put", "get"):
            self.assert_finds(choose(kernel), "stream-race", "put get", "the write by kernel put")
        self.assert_prints(choose("get", "fixed"), "done\n")
        self.assert_fails(choose("gte", "fixed"), 0, "'gte' matches none that ran")

    def test_only_the_calls_that_wait_on_an_h100_order_work(self) -> None:
        (finding,) = self.run_mode("implicitWaits").findings
        self.assertEqual(finding["count"], 4)
        self.assert_prints(self.run_mode("implicitWaits", "fixed"), "done\n")

    def test_races_with_the_host(self) -> None:
        for mode, marks, text in ON_HOST:
            self.assert_only_unfixed(mode, "stream-race", marks, text)

    def test_stream_ordered_memory(self) -> None:
        for mode, kind, mark, text in OUT_OF_ORDER:
            self.assert_only_unfixed(mode, kind, f"{mark} put", text)
            self.assert_only_unfixed(mode, kind, mark, text, checks="memory")

    def test_order_that_shows_only_in_memory_is_no_race(self) -> None:
        for mode in CORRECT:
            with self.subTest(mode=mode):
                self.assert_prints(self.run_mode(mode), "done\n")

    def test_leaks_and_failed_calls(self) -> None:
        for mode, kind, text in IN_CALLS:
            self.assert_only_unfixed(mode, kind, mode, text)

    def test_what_a_reset_frees_has_leaked(self) -> None:
        self.assertEqual([finding["kind"] for finding in self.run_mode("reset").findings], ["leak"] * 5)

    def test_leaks_of_one_line_are_counted(self) -> None:
        (finding,) = self.run_mode("leak").findings
        self.assertEqual(finding["count"], 3)
        self.assertIn("300 bytes are lost in all", finding["notes"])

    def test_a_refused_launch_counts_unless_the_program_looks(self) -> None:
        result = self.run_mode("refusedLaunch")
        self.assert_finds(result, "api-error", "refusedLaunch", "the program never looks")
        self.assertIn("exceeds the limit", result.findings[0]["notes"][0])
        self.assertEqual(self.run_mode("refusedLaunch", "fixed").findings, [])

    def test_the_host_still_crashes_on_a_device_pointer(self) -> None:
        result = self.run_mode("devicePointer", checks="memory")
        self.assert_finds(result, "device-pointer", "devicePointer data", "the host writes to device memory")
        self.assertIn(result.status, (-signal.SIGSEGV, 128 + signal.SIGSEGV))


if __name__ == "__main__":
    unittest.main()
