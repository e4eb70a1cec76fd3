"""Loads the kernel `k` of each PTX text that it is given, and prints whether that worked."""

import ctypes
import sys

cuda = ctypes.CDLL("libcuda.so.1")
context, module, kernel = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
for text in sys.argv[1:]:
    status = cuda.cuModuleLoadData(ctypes.byref(module), text.encode())
    status = status or cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"k") or cuda.cuFuncLoad(kernel)
    print("refused" if status else "loaded")
