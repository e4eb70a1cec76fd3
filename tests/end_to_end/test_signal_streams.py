"""cuFFT and cuRAND under the tools, and linked statically. programs/signal/ tests what they compute."""

import unittest

from checkpoint_harness import CheckpointTest
from harness import BUILD, SOURCES, EndToEnd, compile_cuda, skip_without_libraries, toolkit_library
from library_harness import LibraryTest

FINE, ILLEGAL = "0 cudaSuccess\n", "0 cudaErrorIllegalAddress\n"

MISTAKES = (
    ("tooMany", ILLEGAL, "out-of-bounds", "generate", "curandGenerateUniform's write of outputPtr (132 bytes)"),
    ("distance", ILLEGAL, "out-of-bounds", "transform", "cufftExecR2C's read of idata"),
    ("inPlace", ILLEGAL, "out-of-bounds", "inPlace", "cufftExecR2C's write of odata (144 bytes)"),
    ("undefined", FINE, "uninitialized", "transform", "reads an uninitialised value in idata"),
    ("race", FINE, "stream-race", "transform", "cufftExecR2C"),
    ("misaligned", "4 cudaSuccess\n", "api-error", "transform", "cufftExecR2C fails with CUFFT_INVALID_VALUE"),
    ("absentDevice", "11 cudaSuccess\n", "api-error", "absentDevice", "cufftXtSetGPUs fails with CUFFT_INVALID_DEVICE"),
)

# As on an H200, with NVIDIA's static library.
CALLBACKS = """\
3 cufftXtSetCallback(plan, &routine[0], CUFFT_CB_UNDEFINED, nullptr)
0 cufftXtSetCallbackSharedSize(plan, CUFFT_CB_LD_REAL, 64)
0 cufftXtSetCallback(plan, &routine[0], CUFFT_CB_LD_REAL, nullptr)
0 cufftXtSetCallback(plan, &routine[1], CUFFT_CB_ST_COMPLEX, nullptr)
0 cufftXtSetCallbackSharedSize(plan, CUFFT_CB_LD_REAL, 64)
0 cufftXtExec(plan, bytes, powers, CUFFT_FORWARD)
0: 25600 3200 1600
0: 16900 2500 900
0 cufftXtSetCallback(plan, &routine[2], CUFFT_CB_LD_COMPLEX_DOUBLE, (void**)&weights)
0 cufftXtSetCallback(plan, &routine[3], CUFFT_CB_ST_REAL_DOUBLE, nullptr)
0 cufftXtExec(plan, data, data, CUFFT_INVERSE)
0: 14 -15 2 1
0: 11 -10 -5 10
0 cufftXtClearCallback(plan, CUFFT_CB_ST_REAL_DOUBLE)
0 cufftXtExec(plan, data, data, CUFFT_INVERSE)
0: 20 -12 4 -12
"""

# For each device, the size of its share, its first element, and where the first run ends and the next starts.
# All but the line's are as on an H200; a line has the layout that cufftXtQueryPlan tells.
SPREAD = """\
format 3: 420 from 0, at 12 34; 408 from 12, at 11 46; 385 from 23, at 11 57; 0 wrong
format 3: 19040 from 0, at 576 1120; 17952 from 576, at 544 1696; 0 wrong
format 2: 32 from 0; 32 from 32; 16 from 64; 0 wrong
substrings of 16, 32 apart
format 3: 512 from 0, at 16 32; 512 from 16, at 16 48; 0 wrong
"""


class StreamWork(LibraryTest):
    SOURCE, LIBRARIES = "signal_situations.cu", ("-lcufft", "-lcurand")

    def test_correct_programs_have_no_findings(self):
        self.assert_correct({"normal": FINE, "gaps": FINE})

    def test_mistakes_are_found_at_the_call(self):
        self.assert_found_at_the_call(MISTAKES)

    def test_the_kernels_replay(self):
        self.assertEqual(self.capture("normal").stdout, FINE)
        self.assert_replays(self.replay("saved"), 3)

    def test_the_profiler_lists_them(self):
        self.assert_profiled("normal", ["curandGenerateUniform", "curandGenerateNormal", "cufftExecR2C"], calls=1, runs=1)


class Callbacks(CheckpointTest):
    def test_they_run_and_replay(self):
        skip_without_libraries("-lcufft")
        binary = compile_cuda("cufft_callbacks.cu", "-DSTAND_IN")
        self.assert_prints(self.ocelot_run(binary, flags=("--check", "memory,init,race,stream,leak")), CALLBACKS)
        self.assertEqual(self.ocelot_run(binary, flags=("--checkpoint", "saved")).stdout, CALLBACKS)
        self.assert_replays(self.replay("saved"), 5)

    def test_with_nvidias_static_library(self):
        if not toolkit_library("libcufft_static.a"):
            self.skipTest("this toolkit has no static cuFFT")
        binary = compile_cuda("cufft_callbacks.cu", "-rdc=true", "-lcufft_static", "-lculibos")
        self.assert_prints(self.ocelot_run(binary), CALLBACKS)


class Devices(EndToEnd):
    def test_arrays_are_spread_as_on_gpus(self):
        binary = compile_cuda("cufft_devices.cu", "-lcufft")
        self.assert_prints(self.ocelot_run(binary, flags=("--check", "all", "--device-count", "2")), SPREAD)


class Fftw(EndToEnd):
    SOURCE = SOURCES.parent / "programs/signal/cufftw.cu"

    def test_a_search_path_that_leads_to_nvidias_library(self):
        skip_without_libraries("-lcufftw")
        folder = toolkit_library("libcufftw.so.12").parent
        result = self.ocelot_run(compile_cuda(self.SOURCE, "-Xlinker", f"--disable-new-dtags,-rpath={folder}"))
        self.assertEqual((result.stdout, result.findings), (self.SOURCE.with_suffix(".expected").read_text(), []))
        self.assert_fails(result, 0, "fftw_plan_dft: the rank must be 1, 2 or 3", "fftw_execute: the plan's sign is neither")

    def test_cufft_alone_leaves_the_names_to_the_real_fftw(self):
        skip_without_libraries("-lcufft")
        symbols = self.execute("nm", "-D", BUILD / "lib/libocelot_cufft.so").stdout
        self.assertIn(" cufftPlan1d", symbols)
        self.assertNotIn(" fftw", symbols)


if __name__ == "__main__":
    unittest.main()
