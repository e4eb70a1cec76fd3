"""PyCUDA, which compiles with a child nvcc. scripts/test-clients runs this under Ocelot."""

import unittest

import numpy
import pycuda.autoinit  # noqa: F401
from numpy.testing import assert_array_equal
from pycuda import curandom, driver, gpuarray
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

    def test_random_numbers(self):
        numbers = curandom.XORWOWRandomNumberGenerator().gen_uniform(100_000, numpy.float32).get()
        self.assertTrue(0 < numbers.min() < 0.01 and 0.99 < numbers.max() <= 1)
        self.assertAlmostEqual(numbers.mean(), 0.5, delta=0.02)

    def test_sobol_points(self):
        # Each thread has a dimension of its own, and all dimensions begin with the same four points.
        sobol = curandom.Sobol32RandomNumberGenerator()
        numbers = sobol.gen_uniform(4 * sobol.block_count * sobol.generators_per_block, numpy.float32).get()
        assert_array_equal(numpy.unique(numbers), [2**-33, 0.25, 0.5, 0.75])


if __name__ == "__main__":
    unittest.main()
