"""Makes each call in the table that it is given, and prints the lines whose status differs."""

import ctypes
import sys
from pathlib import Path

cuda = ctypes.CDLL("libcuda.so.1")
storage = ctypes.create_string_buffer(256)
tensor_map = ctypes.c_uint64(ctypes.addressof(storage) + 127 & ~127)


def array(element, text, padding):
    values = [int(word) for word in text.split(",") if word != "-"]
    return (element * 8)(*(values + [padding] * 8)[:8])


def encode(kind, rank, address, sizes, strides, box, steps, *rest):
    head = [tensor_map, int(kind), int(rank), ctypes.c_uint64(int(address))]
    head += [array(ctypes.c_uint64, sizes, 1), array(ctypes.c_uint64, strides, 32)]
    tail = [array(ctypes.c_uint, steps, 1), *map(int, rest[:4])]
    if corners := [array(ctypes.c_int, corner, 1) for corner in rest[4:]]:
        return cuda.cuTensorMapEncodeIm2col(*head, *corners, *map(int, box.split(",")), *tail)
    return cuda.cuTensorMapEncodeTiled(*head, array(ctypes.c_uint, box, 1), *tail)


def replace(*addresses):
    print(*(cuda.cuTensorMapReplaceAddress(tensor_map, ctypes.c_uint64(address)) for address in addresses))


context = ctypes.c_void_p()
cuda.cuInit(0)
replace(1024)
cuda.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cuda.cuCtxSetCurrent(context)
for line in Path(sys.argv[1]).read_text().splitlines():
    status, *arguments = line.split()
    if status != "#" and encode(*arguments) != int(status):
        print(line)
replace(4096, 16, 8, 0, 1 << 57)
print(ctypes.c_uint64.from_address(tensor_map.value).value)
