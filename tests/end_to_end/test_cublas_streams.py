"""cuBLAS as work in streams, and the ways into it. programs/cublas/ tests what it computes."""

import sys
import unittest

from harness import BUILD, ROOT, EndToEnd, compile_cuda, line_of, skip_without_libraries, toolkit_library
from library_harness import LibraryTest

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
    "amaxOfBatch": "64\n64\n64\n16\n",
    "threads": "91\n",
}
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


class StreamWork(LibraryTest):
    SOURCE, LIBRARIES = SOURCE, LIBRARIES

    def test_correct_programs_have_no_findings(self):
        self.assert_correct(CORRECT)

    def test_mistakes_are_found_at_the_call(self):
        self.assert_found_at_the_call(MISTAKES)

    def test_the_default_check_finds_a_bad_operand(self):
        for situation in ("leadingDimension", "captured"):
            (finding,) = self.ocelot_run(self.program(), situation).findings
            self.assertEqual(finding["kind"], "out-of-bounds")
            self.assertEqual(finding["locations"][0]["line"], line_of(SOURCE, "// multiply"))

    def test_without_checks_a_bad_operand_fails_the_context(self):
        result = self.ocelot_run(self.program(), "leadingDimension", flags=("--check", "none"))
        self.assertEqual((result.stdout, result.findings), (ILLEGAL, []))
        self.assertIn("cublasSgemm failed: its operand A", result.stderr)

    def test_refusals_say_why(self):
        for situation, status, reason in (
            ("small", 7, "cublasSgemm: the leading dimension of A is 15, but must be at least 16"),
            ("vastCopy", 11, "cublasSetMatrix: no memory is that large"),
            ("unsupported", 15, "cublasSetLoggerCallback: this function is not supported"),
        ):
            result = self.ocelot_run(self.program(), situation)
            self.assertEqual(result.stdout, f"{status} cudaSuccess\n")
            self.assertIn(reason, result.stderr)

    def test_kernels_around_it_replay(self):
        self.assertEqual(self.capture("betweenKernels").stdout, CORRECT["betweenKernels"])
        self.assert_replays(self.replay("saved"), 4)

    def test_the_profiler_lists_it(self):
        self.assert_profiled("graph", ["cublasSgemm"], calls=2, runs=3)


class WaysIn(EndToEnd):
    def test_nvidias_library_opened_by_its_path(self):
        skip_without_libraries("-lcublas")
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
