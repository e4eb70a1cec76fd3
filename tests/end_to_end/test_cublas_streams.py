"""cuBLAS as work in streams, and the ways into it. programs/cublas/ tests what it computes."""

import json
import sys
import unittest

from checkpoint_harness import CheckpointTest
from harness import BUILD, OCELOT, ROOT, EndToEnd, compile_cuda, line_of, toolkit_library

SOURCE = "cublas_situations.cu"
LIBRARIES = ("-lcublas", "-lcublasLt")
ILLEGAL = "0 cudaErrorIllegalAddress\n"

CORRECT = {
    "asynchronous": "cudaErrorNotReady 192\n",
    "graph": "1152\n",
    "betweenKernels": "73632\n",
    "triangle": "48\n",
    "blocks": "96\n",
    "onHost": "161\n",
    "lastPage": "8\n",
    "rowFactors": "102 294\n",
    "threads": "91\n",
}
# The situation, its output, and the kind, the mark of the line and part of the message of its one finding.
MISTAKES = (
    ("leadingDimension", ILLEGAL, "out-of-bounds", "multiply", "cublasSgemm's read of A (1,084 bytes)"),
    ("captured", ILLEGAL, "out-of-bounds", "multiply", "cublasSgemm's read of A"),
    ("increment", ILLEGAL, "out-of-bounds", "increment", "cublasSscal's write of x"),
    ("batch", ILLEGAL, "out-of-bounds", "batch", "cublasSgemmStridedBatched's write of C"),
    ("freed", ILLEGAL, "use-after-free", "multiply", "read of B"),
    ("hostScalar", ILLEGAL, "host-pointer", "multiply", "read of "),
    ("deviceScalar", "", "device-pointer", "multiply", "the host reads device memory"),
    ("hostPointers", ILLEGAL, "host-pointer", "hostPointers", "read of an array of pointers"),
    ("misaligned", "0 cudaErrorMisalignedAddress\n", "misaligned", "misaligned", "is not aligned to 4 bytes"),
    ("undefined", "0 cudaSuccess\n", "uninitialized", "multiply", "reads an uninitialised value in C"),
    ("race", "0 cudaSuccess\n", "stream-race", "multiply", "the read by cublasSgemm"),
    ("small", "7 cudaSuccess\n", "api-error", "multiply", "cublasSgemm fails with CUBLAS_STATUS_INVALID_VALUE"),
)


def program():
    return compile_cuda(SOURCE, "-g", "-lineinfo", *LIBRARIES)


class StreamWork(CheckpointTest):
    def test_correct_programs_have_no_findings(self):
        for situation, output in CORRECT.items():
            with self.subTest(situation):
                self.assert_prints(self.ocelot_run(program(), situation, flags=("--check", "all")), output)

    def test_mistakes_are_found_at_the_call(self):
        for situation, output, kind, mark, phrase in MISTAKES:
            with self.subTest(situation):
                result = self.ocelot_run(program(), situation, flags=("--check", "all"))
                self.assertEqual((result.stdout, [found["kind"] for found in result.findings]), (output, [kind]), result)
                self.assertIn(phrase, result.findings[0]["message"])
                lines = [place["line"] for place in result.findings[0]["locations"] if place["file"].endswith(SOURCE)]
                self.assertIn(line_of(SOURCE, f"// {mark}"), lines)

    def test_the_default_check_finds_a_bad_operand(self):
        for situation in ("leadingDimension", "captured"):
            (finding,) = self.ocelot_run(program(), situation).findings
            self.assertEqual(finding["kind"], "out-of-bounds")
            self.assertEqual(finding["locations"][0]["line"], line_of(SOURCE, "// multiply"))

    def test_without_checks_a_bad_operand_fails_the_context(self):
        result = self.ocelot_run(program(), "leadingDimension", flags=("--check", "none"))
        self.assertEqual((result.stdout, result.findings), (ILLEGAL, []))
        self.assertIn("cublasSgemm failed: its operand A", result.stderr)

    def test_refusals_say_why(self):
        for situation, status, reason in (
            ("small", 7, "cublasSgemm: the leading dimension of A is 15, but must be at least 16"),
            ("unsupported", 15, "cublasSetLoggerCallback: this function is not supported"),
        ):
            result = self.ocelot_run(program(), situation)
            self.assertEqual(result.stdout, f"{status} cudaSuccess\n")
            self.assertIn(reason, result.stderr)

    def test_kernels_around_it_replay(self):
        result = self.ocelot_run(program(), "betweenKernels", flags=("--checkpoint", "saved"))
        self.assertEqual(result.stdout, CORRECT["betweenKernels"])
        self.assert_replays(self.replay("saved"), 4)

    def test_the_profiler_lists_it(self):
        self.execute(OCELOT, "profile", "--json", "profile.json", "--", program(), "graph")
        profile = json.loads((self.folder / "profile.json").read_text())
        for table, calls in (("apiCalls", 2), ("kernels", 3)):
            self.assertEqual([row["calls"] for row in profile[table] if row["name"] == "cublasSgemm"], [calls])


class WaysIn(EndToEnd):
    def test_nvidias_library_opened_by_its_path(self):
        library = toolkit_library("libcublas.so.13")
        script = f"""if True:
            from ctypes import *
            blas, handle, memory, total = CDLL("{library}"), c_void_p(), c_void_p(), c_float()
            blas.cublasCreate_v2(byref(handle))
            blas.cublasAlloc(2, 4, byref(memory))
            blas.cublasSetVector(2, 4, (c_float * 2)(3, -4), 1, memory, 1)
            print(blas.cublasSnrm2_v2(handle, 2, memory, 1, byref(total)), total.value)"""
        self.assert_prints(self.ocelot_run(sys.executable, "-c", script), "0 5.0\n")

    def test_linked_with_no_launcher(self):
        flags = self.execute(BUILD / "bin" / "OcelotConfig", "-l").stdout.split()
        self.assert_prints(self.execute(compile_cuda(SOURCE, "-cudart", "none", *flags, *LIBRARIES), "graph"), "1152\n")


class Docs(EndToEnd):
    def test_the_lists_of_functions_are_current(self):
        self.assert_prints(self.execute(sys.executable, ROOT / "scripts" / "library_coverage.py", BUILD), "")


if __name__ == "__main__":
    unittest.main()
