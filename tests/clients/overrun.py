"""usage: overrun.py CLIENT. Has that client's kernel write past an array, for Ocelot to find."""

import sys
import warnings

import numpy

# The write is on line 3.
KERNEL = """extern "C" __global__ void overrun(int* data) {
  int index = threadIdx.x + 1000;
  data[index] = 1;
}"""


def cupy():
    import cupy

    cupy.RawKernel(KERNEL, "overrun")((1,), (1,), (cupy.empty(8, numpy.int32),))
    cupy.cuda.Device().synchronize()


def pycuda():
    import pycuda.autoinit
    from pycuda import compiler, driver

    module = compiler.SourceModule(KERNEL, no_extern_c=True)
    module.get_function("overrun")(driver.mem_alloc(32), block=(1, 1, 1))
    pycuda.autoinit.context.synchronize()


def numba():
    from numba import cuda

    @cuda.jit(lineinfo=True)
    def overrun(data):
        data[cuda.threadIdx.x + 1000] = 1

    warnings.simplefilter("ignore")
    overrun[1, 1](cuda.device_array(8, numpy.int32))
    cuda.synchronize()


globals()[sys.argv[1]]()
