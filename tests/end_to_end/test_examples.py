"""The programs of scripts/demo do what it says."""

import unittest

from harness import ROOT, EndToEnd, compile_cuda, line_of


class Examples(EndToEnd):
    def test_matrix_multiply(self):
        result = self.ocelot_run(compile_cuda(ROOT / "examples" / "matrix_multiply.cu"))
        self.assertEqual((result.status, result.stderr), (0, ""))
        self.assertRegex(result.stdout, "Ocelot.*: 65536 of 65536 elements are right")

    def test_off_by_one(self):
        source = ROOT / "examples" / "off_by_one.cu"
        self.assert_fails(
            self.ocelot_run(compile_cuda(source, "-lineinfo", "-g")),
            1,
            f"off_by_one.cu:{line_of(source, 'i <= count')}",
            "if (i <= count) squares[i] = i * i;",
            "4000-byte allocation",
            f"off_by_one.cu:{line_of(source, 'cudaMalloc')}",
        )

    def test_missing_barrier(self):
        program = compile_cuda(ROOT / "examples" / "missing_barrier.cu", "-lineinfo")
        self.assert_fails(self.ocelot_run(program, flags=("--check", "race")), 1, "'tile'", "__syncthreads()")


if __name__ == "__main__":
    unittest.main()
