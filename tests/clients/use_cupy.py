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


class Libraries(unittest.TestCase):
    def close(self, compute, dtype):
        host = (HOST / 500 + (1j * HOST[::-1] / 500 if numpy.dtype(dtype).kind == "c" else 0)).astype(dtype)
        expected = compute(numpy, host)
        limit = 20 * numpy.finfo(dtype).eps * abs(expected).max()
        assert_allclose(compute(cupy, cupy.asarray(host)).get(), expected, rtol=0, atol=limit)

    def test_products(self):
        for dtype in "efdFD":
            with self.subTest(dtype):
                self.close(lambda xp, a: a @ a.T, dtype)
                self.close(lambda xp, a: a.T @ a[:, :5], dtype)
                self.close(lambda xp, a: a @ a[0], dtype)
                self.close(lambda xp, a: a.reshape(37, 3, 43) @ a[:5, :43].T, dtype)
                self.close(lambda xp, a: a.reshape(37, 3, 43) @ a.reshape(37, 43, 3), dtype)

    def test_batched_solutions(self):
        def systems(xp, a):
            return a[:36, :4].reshape(9, 4, 4) + 8 * xp.eye(4)

        self.close(lambda xp, a: xp.linalg.inv(systems(xp, a)), "d")
        self.close(lambda xp, a: xp.linalg.solve(systems(xp, a), a[:9, :4, None]), "d")

    def test_transforms(self):
        for dtype in "FD":
            with self.subTest(dtype):
                self.close(lambda xp, a: xp.fft.fft(a), dtype)
                self.close(lambda xp, a: xp.fft.ifft(a, axis=0), dtype)
                self.close(lambda xp, a: xp.fft.fftn(a.reshape(37, 3, 43)), dtype)
                self.close(lambda xp, a: xp.fft.rfft2(a.real), dtype)
                self.close(lambda xp, a: xp.fft.irfft(xp.fft.rfft(a.real, 128)), dtype)

    def test_random_numbers_are_a_gpus(self):
        """The values are those of CuPy 14.2 on an H200."""
        random = cupy.random
        for draw, expected in (
            (lambda: random.rand(4), [0.9632054651273738, 0.8539275845045196, 0.9941629308353064, 0.5425735539258723]),
            (lambda: random.rand(4, dtype="f"), [0.301294207572937, 0.30253866314888, 0.017008373513817787, 0.2870049476623535]),
            (lambda: random.randn(4), [-0.15342489517562496, 0.22679916792585483, 0.17112795927598065, -0.5352877641569941]),
            (lambda: random.randn(4, dtype="f")[:3], [-0.3549237549304962, 1.5077682733535767, -1.2281876802444458]),
            (lambda: random.lognormal(0, 1, 4), [0.8577651840831811, 1.2545778831593615, 1.186642581232877, 0.585500779762025]),
            (lambda: random.randint(0, 1000, 6), [771, 676, 411, 824, 304, 543]),
            (lambda: random.poisson(5, 6), [8, 3, 10, 5, 3, 5]),
            (lambda: random.permutation(8), [6, 4, 7, 2, 3, 0, 1, 5]),
            (lambda: random.default_rng(7).integers(0, 1000, 6), [260, 689, 595, 18, 349, 932]),
        ):
            with self.subTest(expected):
                random.seed(7)
                self.assertEqual(draw().tolist(), expected)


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
