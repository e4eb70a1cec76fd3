"""Numba's CUDA target. scripts/test-clients runs this under Ocelot."""

import unittest
import warnings

import numpy
from numba import cuda, int32
from numpy.testing import assert_array_equal

HOST = numpy.arange(1000, dtype=numpy.int32)


@cuda.jit
def scale(data, factor):
    i = cuda.grid(1)
    if i < data.size:
        data[i] *= factor


@cuda.jit
def histogram(data, bins):
    local = cuda.shared.array(8, int32)
    if cuda.threadIdx.x < 8:
        local[cuda.threadIdx.x] = 0
    cuda.syncthreads()
    for i in range(cuda.grid(1), data.size, cuda.gridsize(1)):
        cuda.atomic.add(local, data[i] % 8, 1)
    cuda.syncthreads()
    if cuda.threadIdx.x < 8:
        cuda.atomic.add(bins, cuda.threadIdx.x, local[cuda.threadIdx.x])


class Numba(unittest.TestCase):
    def setUp(self):
        warnings.filterwarnings("ignore", "Grid size|.*under-utilization")

    def test_a_kernel_in_a_stream(self):
        stream = cuda.stream()
        data = cuda.to_device(HOST, stream=stream)
        scale[8, 128, stream](data, 3)
        result = data.copy_to_host(stream=stream)
        stream.synchronize()
        assert_array_equal(result, HOST * 3)

    def test_managed_memory(self):
        data = cuda.managed_array(HOST.shape, HOST.dtype)
        data[:] = HOST
        scale[8, 128](data, 2)
        cuda.synchronize()
        assert_array_equal(data, HOST * 2)

    def test_shared_memory_and_atomics(self):
        bins = cuda.to_device(numpy.zeros(8, numpy.int32))
        histogram[3, 64](cuda.to_device(HOST), bins)
        assert_array_equal(bins.copy_to_host(), [125] * 8)

    def test_reduce(self):
        self.assertEqual(cuda.reduce(lambda a, b: a + b)(cuda.to_device(HOST)), HOST.sum())


if __name__ == "__main__":
    unittest.main()
