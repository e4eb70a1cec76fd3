"""Runs the kernel k of each PTX file on one thread, and prints the word that it stores, or `refused`."""

import ctypes
import sys
from pathlib import Path

cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel, word = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
cuda.cuMemAllocHost_v2(ctypes.byref(word), ctypes.c_size_t(4))
parameters = (ctypes.c_void_p * 1)(ctypes.addressof(word))
for path in sys.argv[1:]:
    failed = (
        cuda.cuModuleLoadData(ctypes.byref(module), Path(path).read_bytes())
        or cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"k")
        or cuda.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)
        or cuda.cuCtxSynchronize()
    )
    print("refused" if failed else f"{ctypes.cast(word, ctypes.POINTER(ctypes.c_uint32))[0]:08x}")
