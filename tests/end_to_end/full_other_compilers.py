"""Programs built by CUDA 12 and by clang. `scripts/test --full` installs the toolkit."""

import os
import sys
import unittest

import harness
from harness import OCELOT, ROOT, SOURCES, EndToEnd, accept
from test_install import ANSWER, example

CUDA_12 = accept.CACHE.with_name("ocelot") / "cuda12"
TOOLKIT = CUDA_12 / "targets/x86_64-linux"
PATH = f"{CUDA_12}/bin:{OCELOT.parent}:{os.environ['PATH']}"


class OtherCompilers(EndToEnd):
    def setUp(self):
        super().setUp()
        self.assertTrue(TOOLKIT.exists(), "run scripts/test --full, which installs CUDA 12")

    def test_the_forms_of_cuda_12(self):
        nvcc = (CUDA_12 / "bin/nvcc", "-w", "-arch=sm_80")
        for defaults in ("legacy", "per-thread"):
            self.assert_prints(self.execute(*nvcc, "-c", "--default-stream", defaults, SOURCES / "cuda_12.cu"), "")
            nvidias = ("-cudart", "shared", "-Xlinker", f"--disable-new-dtags,-rpath={TOOLKIT}/lib")
            for flags in ((), ("-cudart", "shared"), nvidias):
                with self.subTest(defaults=defaults, flags=flags):
                    self.assert_prints(self.execute(*nvcc, "cuda_12.o", *flags), "")
                    result = self.ocelot_run("./a.out")
                    self.assertEqual((result.status, result.stdout, result.findings), (0, "", []))

    def test_acceptance_programs_built_by_cuda_12(self):
        arguments = ("programs", "^basic/", "--check", "all", "--ocelot", OCELOT)
        result = self.execute(sys.executable, accept.__file__, *arguments, PATH=PATH)
        self.assertEqual(result.status, 0, result.stdout)

    def clang(self, source):
        self.write("x.cu", source.read_text())
        return self.execute("sh", "-ec", example("Other compilers", "sh"), CUDA=TOOLKIT, PATH=PATH)

    def test_clang(self):
        result = self.clang(SOURCES / "answer.cu")
        self.assertEqual((result.status, result.stdout), (0, ANSWER))
        self.assertNotIn("==Ocelot==", result.stderr)

    def test_findings_in_a_program_of_clang(self):
        self.assert_fails(self.clang(ROOT / "examples/off_by_one.cu"), 1, "out-of-bounds", "at x.cu:6", "made at x.cu:12")


if __name__ == "__main__":
    harness.TIMEOUT = 900
    unittest.main()
