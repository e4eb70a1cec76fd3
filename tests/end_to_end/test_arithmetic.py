"""What the conformance suite cannot record: old spellings, refusals, and registers that are reused."""

import sys
import unittest

from harness import SOURCES, EndToEnd

KERNEL = """{header}
.entry k(.param .u64 out) {{
  .reg .b16 h; .reg .b32 r, s; .reg .b64 a;
  mov.u32 r, %tid.x;
  {body};
  ld.param.u64 a, [out];
  st.global.b32 [a], r;
}}
"""
OLD = ".version 2.3\n.target sm_13\n.address_size 64"
NEW = ".version 9.0\n.target sm_90a\n.address_size 64"

RESULTS = [
    (OLD, "mad.f32 r, 0f40000000, 0f40400000, 0f3f800000", "40e00000"),
    (OLD, "div.f32 r, 0f40400000, 0f40000000", "3fc00000"),
    (OLD, "sqrt.f32 r, 0f40800000", "40000000"),
    (OLD, "div.f64 a, 1.0, 3.0; cvt.u32.u64 r, a", "55555555"),
    (OLD, "add.f32 r, r, 0f00000001", "00000000"),
    (NEW, "add.f32 r, r, 0f00000001", "00000001"),
    (NEW, "sub.u32 r, r, 1; add.cc.u32 r, r, r; addc.cc.u32 r, r, r; addc.u32 r, r, 0", "fffffffe"),
    (NEW, "cvt.u16.u32 h, r; sub.u16 h, h, 2; mov.b32 s, {h, h}; cvt.u32.u16 r, h; xor.b32 r, r, s", "fffe0000"),
    (NEW, "cvt.u16.u32 h, r; sub.u16 h, h, 2; shr.u16 h, h, 8; cvt.s32.s16 r, h", "000000ff"),
]
REFUSED = {
    "max.f32 r, r, r, r": "max.f32",
    "add.f32.f16 r, h, r": "add.f32.f16",
    "fma.rn.f32x2 a, a, a, a": "f32x2",
    "cvt.rn.satfinite.tf32.f32 r, r": "satfinite",
    "cvt.rn.satfinite.e2m3x2.f32 h, r, r": "e2m3x2",
    "cvt.rs.f16x2.f32 r, r, r, r": ".rs",
    "add.sat.u32 r, r, r": ".sat",
    "cvt.s32.f32 r, r": ".rzi",
    "lop3.b32 r, r, r, r, 256": "lookup table",
    "vadd2.u32.u32.u32 r, r.b0, r, r": "selector",
}


class Arithmetic(EndToEnd):
    def evaluate(self, kernels):
        texts = [KERNEL.format(header=header, body=body) for header, body in kernels]
        paths = [self.write(f"{index}.ptx", text) for index, text in enumerate(texts)]
        return self.ocelot_run(sys.executable, SOURCES / "evaluate_ptx.py", *paths)

    def test_results(self):
        result = self.evaluate((header, body) for header, body, _ in RESULTS)
        self.assert_prints(result, "".join(f"{word}\n" for _, _, word in RESULTS))

    def test_refusals_name_their_cause(self):
        for instruction, cause in REFUSED.items():
            with self.subTest(instruction):
                result = self.evaluate([(NEW, instruction)])
                self.assertEqual(result.stdout, "refused\n")
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
