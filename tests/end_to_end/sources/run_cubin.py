"""usage: run_cubin.py FILE.cubin | NVRTC NVJITLINK ROUTE FILE.cu...

Launches `k(int* data)` on one thread and 64 bytes. The route to the cubin is `nvrtc` alone, or
nvJitLink from `ptx` or `ltoir`. The libraries are opened by their paths, as Python's clients do.
"""

import ctypes
import sys
from ctypes import byref, c_char_p, c_size_t, c_void_p
from pathlib import Path


def call(library, name, *arguments):
    if status := getattr(library, name)(*arguments):
        sys.exit(f"{name}: {status}")


def counted(*words):
    return len(words), (c_char_p * len(words))(*(word.encode() for word in words))


def output(library, getter, handle):
    size = c_size_t()
    call(library, f"{getter}Size", handle, byref(size))
    call(library, getter, handle, contents := ctypes.create_string_buffer(size.value))
    return contents


def compiled(nvrtc, file, kind, *options):
    program = c_void_p()
    call(nvrtc, "nvrtcCreateProgram", byref(program), Path(file).read_bytes(), file.encode(), 0, None, None)
    call(nvrtc, "nvrtcCompileProgram", program, *counted(*options))
    return output(nvrtc, f"nvrtcGet{kind}", program)


def cubin_from(nvrtc_path, linker_path, route, *files):
    nvrtc = ctypes.CDLL(nvrtc_path)
    if route == "nvrtc":
        return compiled(nvrtc, files[0], "CUBIN", "-arch=sm_90")
    input_type, compile_flags, link_flags = {"ptx": (2, [], []), "ltoir": (3, ["-dlto"], ["-lto"])}[route]
    linker, link = ctypes.CDLL(linker_path), c_void_p()
    call(linker, "nvJitLinkCreate", byref(link), *counted("-arch=sm_90", *link_flags))
    for file in files:
        code = compiled(nvrtc, file, route.upper(), "-arch=compute_90", "-rdc=true", *compile_flags)
        call(linker, "nvJitLinkAddData", link, input_type, code, c_size_t(len(code)), file.encode())
    call(linker, "nvJitLinkComplete", link)
    return output(linker, "nvJitLinkGetLinkedCubin", link)


cubin = Path(sys.argv[1]).read_bytes() if len(sys.argv) == 2 else cubin_from(*sys.argv[1:])
driver = ctypes.CDLL("libcuda.so.1")
context, module, kernel, data = c_void_p(), c_void_p(), c_void_p(), c_void_p()
call(driver, "cuInit", 0)
call(driver, "cuDevicePrimaryCtxRetain", byref(context), 0)
call(driver, "cuCtxSetCurrent", context)
call(driver, "cuModuleLoadData", byref(module), cubin)
call(driver, "cuModuleGetFunction", byref(kernel), module, b"k")
call(driver, "cuMemAlloc_v2", byref(data), c_size_t(64))
call(driver, "cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, byref(ctypes.pointer(data)), None)
call(driver, "cuCtxSynchronize")
