"""When kernels are compiled, and that nothing else changes."""

import re
import unittest
from pathlib import Path

from harness import OCELOT, EndToEnd, compile_cuda, line_of, needs_llvm


@needs_llvm
@unittest.skipUnless(" avx2" in Path("/proc/cpuinfo").read_text(), "needs AVX2")
class LlvmDevice(EndToEnd):
    def run_on(self, device, *arguments, flags=(), **variables):
        variables.setdefault("XDG_CACHE_HOME", self.folder)
        flags = ["--device", device, "--verbose", *flags]
        return self.ocelot_run(compile_cuda("compiled.cu", "-lineinfo"), *arguments, flags=flags, **variables)

    def test_the_second_run_takes_the_code_from_the_cache(self):
        expected = self.run_on("emulated", 3).stdout
        for how in ("translated", "loaded from the cache"):
            result = self.run_on("llvm", 3)
            self.assertEqual(result.stdout, expected)
            self.assertRegex(result.stderr, rf"^==Ocelot== mix\(.*\) is compiled: {how} in \d+ ms\n$")

    def test_the_cache_can_be_switched_off(self):
        self.write("configure.ocelot", "executive: {cacheKernels: false, optimizationLevel: none}")
        self.assertIn("is compiled: translated", self.run_on("llvm", 1).stderr)
        self.assertFalse((self.folder / "ocelot").exists())

    def test_a_long_run_moves_to_compiled_code(self):
        result = self.run_on("auto", 4000)
        self.assertIn("is compiled", result.stderr)
        self.assertEqual(result.stdout, self.run_on("llvm", 4000).stdout)

    def test_findings_are_the_interpreters(self):
        findings = self.run_on("llvm", 0, "overrun").findings
        self.assertEqual(findings, self.run_on("emulated", 0, "overrun").findings)
        self.assertEqual(findings[0]["locations"][0]["line"], line_of("compiled.cu", "into the neighbour"))

    def test_threads_that_wait_for_each_other_finish_with_one_worker(self):
        result = self.run_on("llvm", 0, "lock", flags=["--workers", "1"])
        self.assertEqual(result.stdout, "120\n")
        self.assertIn("takeTurns(unsigned int*) is compiled", result.stderr)

    def test_a_kernel_that_is_first_launched_after_llvm_has_shut_down(self):
        result = self.run_on("llvm", 1, "exit")
        self.assertEqual(result.status, 0, result)
        self.assertIn("takeTurns(unsigned int*) is interpreted: the process is exiting", result.stderr)

    def test_it_says_why_a_kernel_is_interpreted(self):
        self.assertIn("a seed varies its schedule", self.run_on("llvm", 1, flags=["--seed", "3"]).stderr)
        self.assertIn("watches its instructions", self.run_on("llvm", 1, flags=["--check", "race"]).stderr)
        self.assertIn("needs AVX2", self.run_on("llvm", 1, OCELOT_SIMD="baseline").stderr)

    def test_perf_is_told_the_name(self):
        command = f"echo $$; exec {compile_cuda('compiled.cu', '-lineinfo')} 1"
        result = self.execute(OCELOT, "run", "--device", "llvm", "--perf-map", "sh", "-c", command)
        names = Path(f"/tmp/perf-{result.stdout.split()[0]}.map")
        self.addCleanup(names.unlink)
        self.assertTrue(re.search(r"^[0-9a-f]+ [0-9a-f]+ mix\(unsigned int\*, int, int\)$", names.read_text(), re.M))


if __name__ == "__main__":
    unittest.main()
