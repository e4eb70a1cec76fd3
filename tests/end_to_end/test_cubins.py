"""Cubins that are compiled under `ocelot run` keep their PTX and their source lines."""

import re
import sys
import unittest
from pathlib import Path

from harness import SOURCES, EndToEnd, compile_cuda, unless_sanitized

RUN_CUBIN = (sys.executable, SOURCES / "run_cubin.py")
STORE = """__device__ inline void store(int* at) {
  *at = 1;
}
__device__ void overrun(int* data) {
  data[1] = 2;
  store(data + 20);
}
"""
KERNEL = """__device__ void overrun(int* data);
extern "C" __global__ void k(int* data) {
  data[0] = 3;
  overrun(data);
}
"""
WHOLE = [("whole.cu", 2), ("whole.cu", 6), ("whole.cu", 11)]


class Cubins(EndToEnd):
    def setUp(self):
        super().setUp()
        for name, text in {"store.cu": STORE, "kernel.cu": KERNEL, "whole.cu": STORE + KERNEL}.items():
            self.write(name, text)

    def assert_overrun_at(self, result, places):
        self.assertEqual([finding["kind"] for finding in result.findings], ["out-of-bounds"], result)
        locations = result.findings[0]["locations"][: len(places)]
        self.assertEqual([(Path(place["file"]).name, place["line"]) for place in locations], places)

    def libraries(self):
        linked = self.execute("ldd", compile_cuda("nvrtc_cubin.cu", "-lnvrtc")).stdout
        nvrtc = Path(re.search(r"=> (.*libnvrtc\S*)", linked)[1])
        return nvrtc, nvrtc.with_name("libnvJitLink.so.13")

    def test_nvrtc_that_is_linked(self):
        program = compile_cuda("nvrtc_cubin.cu", "-lnvrtc")
        for options in ("-arch=sm_90", "--gpu-architecture=sm_80", "-arch=sm_90 -G", "-arch=sm_90 -lineinfo"):
            with self.subTest(options):
                self.assert_prints(self.ocelot_run(program, *options.split()), "42, no log\n")
        self.assert_prints(self.ocelot_run(program, "-arch=sm_90", LD_BIND_NOW=1), "42, no log\n")
        self.assert_fails(self.ocelot_run(program, "-arch=sm_90", "--nonsense"), 3)

    def test_nvrtc_that_is_opened(self):
        result = self.ocelot_run(*RUN_CUBIN, *self.libraries(), "nvrtc", "whole.cu")
        self.assert_overrun_at(result, WHOLE)
        self.assertIn("whole.cu:2 in store(int*)", result.stderr)

    def test_nvjitlink(self):
        nvrtc, linker = self.libraries()
        if not linker.exists():
            self.skipTest("this toolkit has no nvJitLink")
        for route in ("ptx", "ltoir"):
            with self.subTest(route):
                result = self.ocelot_run(*RUN_CUBIN, nvrtc, linker, route, "kernel.cu", "store.cu")
                self.assert_overrun_at(result, [("store.cu", 2), ("store.cu", 6)])

    def test_a_child_nvcc_keeps_the_flags_of_the_user(self):
        for flags, places in (("", WHOLE), ("-G", WHOLE[:1])):
            with self.subTest(flags):
                built = self.ocelot_run("nvcc", "-cubin", "whole.cu", NVCC_APPEND_FLAGS=f"-o named.cubin {flags}")
                self.assert_prints(built, "")
                self.assert_overrun_at(self.ocelot_run(*RUN_CUBIN, "named.cubin"), places)

    @unless_sanitized("ptxas crashes")
    def test_a_cubin_from_elsewhere_is_refused_and_one_from_a_child_ptxas_runs(self):
        self.write("k.ptx", ".version 8.0\n.target sm_90\n.address_size 64\n.entry k(.param .u64 data) { ret; }")
        steps = self.execute("nvcc", "--dryrun", "-cubin", "k.ptx").stderr
        assemble = (Path(re.search(r"_HERE_=(.*)", steps)[1]) / "ptxas", "-arch=sm_90", "k.ptx", "-o", "k.cubin")
        self.assert_prints(self.execute(*assemble), "")
        refused = self.ocelot_run(*RUN_CUBIN, "k.cubin")
        self.assert_fails(refused, 1, "k is in a cubin with no PTX", "empty that cache", "cuModuleLoadData: 209")
        self.assert_prints(self.ocelot_run(*assemble), "")
        self.assert_prints(self.ocelot_run(*RUN_CUBIN, "k.cubin"), "")

    def test_cupy_gets_a_cache_of_its_own(self):
        self.assert_prints(self.ocelot_run("printenv", "CUPY_CACHE_DIR", CUPY_CACHE_DIR="/mine"), "/mine/ocelot\n")


if __name__ == "__main__":
    unittest.main()
