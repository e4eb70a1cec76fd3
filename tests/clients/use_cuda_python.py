"""cuda.bindings.driver and cuda.core. scripts/test-clients runs this under Ocelot."""

import unittest

import numpy
from cuda import core
from cuda.bindings import driver, nvrtc
from numpy.testing import assert_array_equal

COUNT = 256
SQUARES = numpy.arange(COUNT, dtype=numpy.int32) ** 2
SQUARE = "__device__ int square(int x) { return x * x; }"
FILL = """
    __device__ int square(int x);
    extern "C" __global__ void fill(int* out) { out[threadIdx.x] = square(threadIdx.x); }"""


def checked(answer):
    status, *values = answer
    if status:
        raise RuntimeError(status.name)
    return values[0] if values else None


class CudaPython(unittest.TestCase):
    def setUp(self):
        self.device = core.Device()
        self.device.set_current()
        self.out = checked(driver.cuMemAlloc(SQUARES.nbytes))
        self.addCleanup(driver.cuMemFree, self.out)

    def assert_filled(self):
        checked(driver.cuCtxSynchronize())
        result = numpy.empty_like(SQUARES)
        checked(driver.cuMemcpyDtoH(result, self.out, result.nbytes))
        assert_array_equal(result, SQUARES)
        checked(driver.cuMemsetD32(self.out, 0, COUNT))
        checked(driver.cuCtxSynchronize())

    def test_the_bindings(self):
        program = checked(nvrtc.nvrtcCreateProgram((FILL + SQUARE).encode(), b"fill.cu", 0, [], []))
        checked(nvrtc.nvrtcCompileProgram(program, 1, [b"-arch=sm_90"]))
        cubin = b" " * checked(nvrtc.nvrtcGetCUBINSize(program))
        checked(nvrtc.nvrtcGetCUBIN(program, cubin))
        fill = checked(driver.cuModuleGetFunction(checked(driver.cuModuleLoadData(cubin)), b"fill"))
        checked(driver.cuLaunchKernel(fill, 1, 1, 1, COUNT, 1, 1, 0, 0, ((self.out,), (None,)), 0))
        self.assert_filled()

    def test_linking(self):
        for kind in ("ptx", "cubin", "ltoir"):
            with self.subTest(kind):
                shared = {"arch": "sm_90", "link_time_optimization": kind == "ltoir" or None}
                options = core.ProgramOptions(relocatable_device_code=True, **shared)
                objects = [core.Program(text, "c++", options).compile(kind) for text in (FILL, SQUARE)]
                linked = core.Linker(*objects, options=core.LinkerOptions(**shared)).link("cubin")
                shape = core.LaunchConfig(grid=1, block=COUNT)
                core.launch(self.device.create_stream(), shape, linked.get_kernel("fill"), int(self.out))
                self.assert_filled()


if __name__ == "__main__":
    unittest.main()
