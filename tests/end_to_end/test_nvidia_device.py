"""What can be tested of the nvidia device without a GPU."""

import unittest

from checkpoint_harness import CheckpointTest
from harness import DEVICES, ROOT, compile_cuda, unless_sanitized

# What on_hardware.cu printed on an H100.
OUTPUT = "cudaSuccess 32 0x1.d5d818p+0 0x1.d6827cp-1\n"


class NvidiaDevice(CheckpointTest):
    def test_launches_captured_on_hardware_replay(self):
        for device in DEVICES:
            self.assert_replays(self.replay("--device", device, ROOT / "tests/checkpoints/hardware"), 5)

    def test_textures_give_what_an_h100_printed(self):
        result = self.ocelot_run(compile_cuda("on_hardware_textures.cu", "-arch=compute_90"))
        self.assert_prints(result, "cudaSuccess e5d9abec\ncudaSuccess 5a460ab5\ncudaSuccess\n")

    def run_with_driver(self, driver):
        program = compile_cuda("on_hardware.cu", "-arch=compute_90")
        return self.ocelot_run(program, flags=["--device", "nvidia"], OCELOT_NVIDIA_DRIVER=driver)

    def test_it_is_left_out_without_a_driver(self):
        result = self.run_with_driver(self.folder / "missing")
        self.assertEqual(result.stdout, OUTPUT)
        self.assertEqual(result.stderr, "==Ocelot== warning: devices not available here: nvidia; using the emulated device\n")

    @unless_sanitized("dlopen refuses RTLD_DEEPBIND")
    def test_a_driver_that_does_not_load_is_named(self):
        result = self.run_with_driver(self.write("libcuda.so.580.1", "no library"))
        self.assertEqual(result.stdout, OUTPUT)
        self.assert_fails(result, 0, "checks do not run on the nvidia device", "kernels are emulated", "libcuda.so.580.1")


if __name__ == "__main__":
    unittest.main()
