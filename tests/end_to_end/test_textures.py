"""A misused texture or surface gives an error that names the cause, and never hurts the host."""

import unittest

from harness import EndToEnd, compile_cuda

MISTAKES = {
    "destroyed": ("cudaErrorIllegalAddress", "is not a texture object (it was destroyed"),
    "made-up": ("cudaErrorIllegalAddress", "0x12345678 is not a texture object"),
    "surface-as-texture": ("cudaErrorIllegalAddress", "it is a surface object"),
    "freed-memory": ("cudaErrorIllegalAddress", "freed"),
    "freed-array-texture": ("cudaErrorIllegalAddress", "freed"),
    "freed-array-surface": ("cudaErrorIllegalAddress", "freed"),
    "too-long": ("cudaErrorIllegalAddress", "past the end of the 1024-byte allocation"),
    "outside-surface": ("cudaErrorIllegalAddress", "outside a surface of 32 bytes x 8"),
    "anisotropy": ("cudaErrorLaunchFailure", "anisotropic filtering"),
    "compressed": ("cudaErrorNotSupported", "block-compressed"),
    "wrong-kind": ("cudaSuccess", "another kind of texture"),
}


class Textures(EndToEnd):
    def test_correct_use_is_silent(self) -> None:
        self.assert_prints(self.ocelot_run(compile_cuda("texture_mistakes.cu"), "none"), "cudaSuccess\n")

    def test_mistakes(self) -> None:
        program = compile_cuda("texture_mistakes.cu")
        for mistake, (error, phrase) in MISTAKES.items():
            with self.subTest(mistake):
                result = self.ocelot_run(program, mistake)
                self.assertEqual(result.stdout, f"{error}\n")
                self.assertIn(phrase, result.stderr)


if __name__ == "__main__":
    unittest.main()
