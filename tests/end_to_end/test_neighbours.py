"""The memory checker on accesses that leave their object but land in valid memory."""

import unittest

from harness import ROOT, EndToEnd, Result, compile_cuda, line_of

SOURCE = "neighbours.cu"
PAST = "past the end of"


def at(mark: str) -> str:
    return f"at {SOURCE}:{line_of(SOURCE, f'// @{mark}.')}"


# The mode, the finding's kind, the mark of its line, and part of its message.
MISTAKES = (
    ("shared-end", "out-of-bounds", "left", f"4 bytes {PAST} the 128-byte shared variable 'left', and lands in"),
    ("shared-start", "out-of-bounds", "right", "starts 4 bytes before the 128-byte shared variable 'right'"),
    ("dynamic-start", "out-of-bounds", "rest", "starts 4 bytes before the 128-byte shared variable 'rest'"),
    ("local", "out-of-bounds", "counts", f"4 bytes {PAST} a 32-byte local array"),
    ("variable", "out-of-bounds", "first", "'first', and lands in the 16-byte __device__ variable 'second'"),
    ("constant", "out-of-bounds", "low", "'low', and lands in the 16-byte __constant__ variable 'high'"),
    ("allocation", "out-of-bounds", "store", f"made {at('a')}, and lands in the 1024-byte allocation made {at('b')}"),
    ("bulk", "out-of-bounds", "bulk", f"80 bytes reaches 16 bytes {PAST} the 64-byte shared variable 'stage'"),
    ("heap-end", "out-of-bounds", "useBlock", f"block from malloc or new in a kernel made {at('new')}"),
    ("heap-freed", "use-after-free", "useBlock", f"which was freed {at('delete')}"),
    ("piece", "out-of-bounds", "store", f"4 bytes {PAST} a 64-byte piece of the pool"),
    ("no-piece", "out-of-bounds", "indirect", f"36 bytes {PAST} a 64-byte piece of the pool"),
    ("freed-piece", "use-after-free", "store", "uses a freed 64-byte piece of the pool"),
)


class Neighbours(EndToEnd):
    def run_mode(self, mode: str, build: str, check: str = "memory") -> Result:
        program = compile_cuda(SOURCE, build, "-g", f"-I{ROOT / 'include'}")
        return self.ocelot_run(program, mode, flags=("--check", check))

    def test_mistakes(self) -> None:
        for build in ("-lineinfo", "-G"):
            for mode, kind, mark, message in MISTAKES:
                # Unoptimised, the shared address comes out of a call, and its object is not known.
                if (build, mode) == ("-G", "bulk"):
                    continue
                with self.subTest(mode, build=build):
                    result = self.run_mode(mode, build)
                    self.assert_fails(result, 1, message)
                    found = [(finding["kind"], finding["locations"][0]["line"]) for finding in result.findings]
                    self.assertEqual(found, [(kind, line_of(SOURCE, f"// @{mark}."))])

    def test_correct_code_is_left_alone(self) -> None:
        for build in ("-lineinfo", "-G"):
            with self.subTest(build):
                self.assert_prints(self.run_mode("correct", build), "cudaSuccess\n")

    def test_without_checks_they_pass_as_on_a_gpu(self) -> None:
        for mode in ("shared-end", "local", "allocation", "piece"):
            with self.subTest(mode):
                self.assert_prints(self.run_mode(mode, "-lineinfo", check="none"), "cudaSuccess\n")


if __name__ == "__main__":
    unittest.main()
