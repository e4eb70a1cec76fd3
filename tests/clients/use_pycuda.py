"""PyCUDA, which compiles with a child nvcc. scripts/test-clients runs this under Ocelot."""

import unittest

import numpy
import pycuda.autoinit  # noqa: F401
from numpy.testing import assert_array_equal
from pycuda import driver, gpuarray
from pycuda.compiler import DynamicSourceModule, SourceModule

HOST = numpy.arange(1000, dtype=numpy.float32)
SCALE = """
    __constant__ float factor;
    __global__ void scale(float* data) { data[threadIdx.x] *= factor; }"""


class PyCuda(unittest.TestCase):
    def test_modules(self):
        for kind in (SourceModule, DynamicSourceModule):
            with self.subTest(kind.__name__):
                module, data = kind(SCALE), HOST.copy()
                driver.memcpy_htod(module.get_global("factor")[0], numpy.float32([3]))
                module.get_function("scale")(driver.InOut(data), block=(1000, 1, 1))
                assert_array_equal(data, HOST * 3)

    def test_arrays(self):
        data = gpuarray.to_gpu(HOST)
        assert_array_equal((2 * data + 1).get(), 2 * HOST + 1)
        self.assertEqual(gpuarray.sum(data).get(), HOST.sum())

    def test_streams(self):
        stream, pinned = driver.Stream(), driver.pagelocked_zeros_like(HOST)
        gpuarray.to_gpu_async(HOST, stream=stream).get_async(stream, pinned)
        driver.Event().record(stream).synchronize()
        assert_array_equal(pinned, HOST)


if __name__ == "__main__":
    unittest.main()
