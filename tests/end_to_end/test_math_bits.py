"""Maths functions give the bits that an H100 printed for the same program."""

import unittest

from harness import SOURCES, EndToEnd, compile_cuda


class MathBits(EndToEnd):
    def check(self, recording: str, *flags: str) -> None:
        result = self.ocelot_run(compile_cuda("math_bits.cu", "--extended-lambda", *flags))
        self.assertEqual((result.status, result.stderr), (0, ""))
        self.assertEqual(result.stdout.splitlines(), (SOURCES / recording).read_text().splitlines())

    def test_default(self) -> None:
        self.check("math_bits.expected")

    def test_fast_math(self) -> None:
        self.check("math_bits_fast.expected", "--use_fast_math")


if __name__ == "__main__":
    unittest.main()
