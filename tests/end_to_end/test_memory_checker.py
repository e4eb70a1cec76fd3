"""The memory checker's reports on a real program, for each kind of mistake and each state space."""

import os
import signal
import unittest

from harness import OCELOT, EndToEnd, compile_cuda, line_of

SOURCE = "memory_mistakes.cu"
ILLEGAL, MISALIGNED = "cudaErrorIllegalAddress", "cudaErrorMisalignedAddress"


def line(mark):
    return line_of(SOURCE, f"// @{mark}.")


def at(mark):
    return f"at {SOURCE}:{line(mark)}"


DATA = f"the 512-byte allocation made {at('data')}"
PAST = "reaches 4 bytes past the end of"

# The mode, the finding's kind, the mark of its line, and part of its message.
IN_KERNELS = (
    ("end", "out-of-bounds", "store", f"global write of 4 bytes {PAST} {DATA}"),
    ("start", "out-of-bounds", "store", f"starts 8 bytes before the 512-byte allocation made {at('allocate')}"),
    ("wrapped", "out-of-bounds", "store", "near no allocation"),
    ("null", "out-of-bounds", "store", "null pointer (address 0x10)"),
    ("host", "host-pointer", "store", "host memory"),
    ("misaligned", "misaligned", "store", f"at offset 2 of {DATA} is not aligned to 4 bytes"),
    ("freed", "use-after-free", "store", f"{DATA}, which was freed {at('free')}"),
    ("managed", "out-of-bounds", "store", f"{PAST} the 40-byte managed allocation"),
    ("pinned", "out-of-bounds", "store", f"{PAST} the 40-byte pinned allocation"),
    ("registered", "out-of-bounds", "store", f"{PAST} the 40-byte registered host range"),
    ("variable", "out-of-bounds", "count", f"update of 4 bytes {PAST} the 16-byte __device__ variable 'counters'"),
    ("constant", "out-of-bounds", "lookUp", f"{PAST} the 48-byte __constant__ variable 'table'"),
    ("shared", "out-of-bounds", "tiled", f"{PAST} the 128-byte shared variable 'tile'"),
    ("dynamic", "out-of-bounds", "staged", f"{PAST} the 64-byte shared variable 'stage'"),
    ("local", "out-of-bounds", "digits", f"{PAST} the 32 bytes of the function's local arrays"),
    ("parameter", "out-of-bounds", "weigh", f"parameter read of 4 bytes {PAST} the 16-byte parameter"),
    ("heap", "out-of-bounds", "heap", f"{PAST} the 16-byte block from malloc"),
)
IN_CALLS = (
    ("copy", "out-of-bounds", "copy", f"cudaMemcpy's write of 516 bytes {PAST} {DATA}"),
    ("freed-copy", "use-after-free", "staleCopy", f"cudaMemcpy's read of 4 bytes uses {DATA}"),
    ("direction", "api-error", "direction", "needs device memory as its destination"),
    ("symbol", "out-of-bounds", "symbol", f"{PAST} the 48-byte __constant__ variable 'table'"),
    ("freed-twice", "invalid-free", "twice", f"already freed {at('free')}"),
    ("interior", "invalid-free", "interior", f"a pointer 4 bytes into {DATA}"),
    ("wrong-free", "invalid-free", "wrongFree", f"cudaFreeHost of {DATA}, which needs cudaFree"),
    ("heap-free", "invalid-free", "kernelFree", "already freed"),
)


def places(finding):
    return [(place["role"], os.path.basename(place["file"]), place["line"]) for place in finding["locations"]]


class MemoryChecker(EndToEnd):
    def check(self, mode, build=("-lineinfo", "-g"), flags=()):
        """The result, and its only finding."""
        result = self.ocelot_run(compile_cuda(SOURCE, *build), mode, flags=flags)
        self.assertEqual((result.status, len(result.findings)), (1, 1), result.stderr)
        return result, result.findings[0]

    def assert_reported(self, mode, kind, mark, message):
        result, finding = self.check(mode)
        self.assertEqual(finding["kind"], kind)
        self.assertIn(message, finding["message"])
        self.assertEqual(places(finding)[0][1:], (SOURCE, line(mark)))
        self.assert_fails(result, 1, f"error: {kind}: {finding['message']}", f"// @{mark}.")
        return result

    def test_correct_program(self):
        self.assert_prints(self.ocelot_run(compile_cuda(SOURCE, "-lineinfo", "-g"), "none"), "cudaSuccess\n")

    def test_accesses(self):
        for case in IN_KERNELS:
            with self.subTest(mode=case[0]):
                result = self.assert_reported(*case)
                self.assertEqual(result.stdout, f"{MISALIGNED if case[1] == 'misaligned' else ILLEGAL}\n")

    def test_copies_and_frees(self):
        for case in IN_CALLS:
            with self.subTest(mode=case[0]):
                self.assert_reported(*case)

    def test_a_report_has_what_it_takes_to_fix_the_bug(self):
        result, _ = self.check("end")
        phrases = ("thread (128,0,0) of block (0,0,0)", "kernel store(int*, int)", "st.global", "nearby allocations")
        self.assert_fails(result, 1, *phrases, "cudaMalloc(&data, 512);")
        self.assertLess(len(result.stderr.splitlines()), 16)

    def test_a_million_threads_are_one_finding(self):
        for workers in ("1", "4"):
            result, finding = self.check("million", flags=["--workers", workers, "--seed", "3"])
            self.assertEqual(finding["count"], 1_000_000)
            self.assert_fails(result, 1, "1,000,000 times", PAST, "thread (0,0,0) of block (0,0,0)")

    def test_one_line_is_one_finding(self):
        result, finding = self.check("loop")
        self.assertEqual((finding["count"], result.stderr.count("also: ")), (3, 2))
        self.assertEqual(self.check("fill")[1]["count"], 1000)

    def test_callers(self):
        self.assertEqual(
            places(self.check("call")[1])[:2],
            [("access", SOURCE, line("poke")), ("called from", SOURCE, line("caller"))],
        )
        self.assertEqual(
            places(self.check("start")[1])[1:],
            [("allocated", SOURCE, line("allocate")), ("called from", SOURCE, line("spare"))],
        )

    def test_without_line_information(self):
        result, _ = self.check("end", build=())
        self.assert_fails(result, 1, "store(int*, int)", "st.global", "made in main", "-lineinfo", "with -g")

    def test_a_fault_is_shown_while_its_kernel_hangs(self):
        program = compile_cuda(SOURCE, "-lineinfo", "-g")
        process = self.start(OCELOT, "run", "--report", "report.json", "--", program, "hang")
        self.assertIn("out-of-bounds", process.stderr.readline())
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(places(self.read_report()[0])[0], ("access", SOURCE, line("hang")))


if __name__ == "__main__":
    unittest.main()
