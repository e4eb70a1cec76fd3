"""Asynchronous instructions finish late, and their forms of later architectures are refused."""

import sys
import unittest

from harness import SOURCES, EndToEnd, compile_cuda

KERNEL = """.version 9.0
.target sm_90a
.address_size 64
.entry k() {{ .reg .b16 h; .reg .b32 r; .reg .b64 a; {}; }}
"""
SIGNALS = ".mbarrier::complete_tx::bytes"
REFUSED = {
    f"cp.async.bulk.tensor.2d.shared::cta.global.tile::gather4{SIGNALS} [r], [a, {{r, r, r, r, r}}], [r]": "gather4",
    f"cp.async.bulk.tensor.1d.shared::cta.global{SIGNALS}.cta_group::2 [r], [a, {{r}}], [r]": "cta_group::2",
    "cp.async.bulk.global.shared::cta.bulk_group.cp_mask [a], [r], r, h": "cp_mask",
    "st.async.release.gpu.global.b32 [a], r": "st.async.release",
    "tensormap.replace.tile.swizzle_atomicity.global.b1024.b32 [a], 1": "swizzle_atomicity",
    "tensormap.replace.tile.elemtype.global.b1024.b32 [a], 13": "no such value",
    "tensormap.replace.tile.box_dim.global.b1024.b32 [a], 5, r": "no such dimension",
    "cp.async.cg.shared.global [r], [a], 8": "size must be 16",
    "atom.global.inc.u64 a, [a], a": "does not apply to this type",
}


class Asynchronous(EndToEnd):
    def test_a_missing_wait_gives_stale_data(self):
        self.assert_prints(self.ocelot_run(compile_cuda("missing_waits.cu")), " 1 1 7;\n 1 7;\n 1 1 7;\n 7;\n 2;\n")

    def test_tensor_maps_are_validated_as_by_the_driver(self):
        script, table = SOURCES / "encode_tensor_maps.py", SOURCES / "tensor_map_encodings.txt"
        self.assert_prints(self.ocelot_run(sys.executable, script, table), "201\n0 0 1 1 1\n16\n")

    def test_a_vector_atom_can_discard_its_result(self):
        text = KERNEL.format("atom.global.add.v2.f32 _, [a], {r, r}")
        self.assert_prints(self.ocelot_run(sys.executable, SOURCES / "load_kernels.py", text), "loaded\n")

    def test_refusals_name_their_cause(self):
        for instruction, cause in REFUSED.items():
            with self.subTest(instruction):
                result = self.ocelot_run(sys.executable, SOURCES / "load_kernels.py", KERNEL.format(instruction))
                self.assertEqual(result.stdout, "refused\n")
                self.assertIn(cause, result.stderr)


if __name__ == "__main__":
    unittest.main()
