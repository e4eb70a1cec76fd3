"""CuPy against NumPy. scripts/test-clients runs this under Ocelot."""

import unittest

import cupy
import numpy
from numpy.testing import assert_allclose, assert_array_equal

HOST = numpy.random.default_rng(1).integers(-1000, 1000, (37, 129)).astype(numpy.int32)


class Arrays(unittest.TestCase):
    def same(self, compute):
        assert_array_equal(compute(cupy, cupy.asarray(HOST)).get(), compute(numpy, HOST.copy()))

    def test_element_wise(self):
        self.same(lambda xp, a: a * 3 + xp.arange(129))
        self.same(lambda xp, a: (a.T / 8).astype(xp.float16))
        assert_allclose(cupy.exp(cupy.asarray(HOST) * 0.01j).get(), numpy.exp(HOST * 0.01j), rtol=1e-14)

    def test_reductions(self):
        self.same(lambda xp, a: a.sum())
        self.same(lambda xp, a: a.argmax(axis=0))
        self.same(lambda xp, a: a.cumsum())

    def test_sorting(self):
        self.same(lambda xp, a: xp.sort(a))
        self.same(lambda xp, a: a.ravel().argsort(kind="stable"))

    def test_indexing(self):
        self.same(lambda xp, a: a[a > 0])
        self.same(lambda xp, a: a[xp.array([3, 1, 3]), ::-2])

    def test_random_numbers(self):
        numbers = cupy.random.default_rng(1).random(4096).get()
        self.assertEqual(len(set(numbers)), 4096)
        self.assertAlmostEqual(numbers.mean(), 0.5, delta=0.03)


class Kernels(unittest.TestCase):
    REVERSE = """
        extern "C" __global__ void reverse(int* data) {
          extern __shared__ int tile[];
          tile[threadIdx.x] = data[threadIdx.x];
          __syncthreads();
          data[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
        }"""

    def test_raw_kernel(self):
        for options in ({}, {"backend": "nvcc"}, {"options": ("-rdc=true",)}):
            with self.subTest(**options):
                data = cupy.asarray(HOST[0])
                cupy.RawKernel(self.REVERSE, "reverse", **options)((1,), (129,), (data,), shared_mem=4 * 129)
                assert_array_equal(data.get(), HOST[0, ::-1])

    def test_streams_and_graphs(self):
        first, second = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
        with first:
            data = cupy.asarray(HOST)
            data += 1
            first.begin_capture()
            data += 1
            graph = first.end_capture()
            graph.launch()
            graph.launch()
        second.wait_event(first.record())
        assert_array_equal(data.get(stream=second), HOST + 3)


if __name__ == "__main__":
    unittest.main()
