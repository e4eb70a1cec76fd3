"""`ptx_run` in libgpuocelot.so, loaded by ctypes with no launcher."""

import signal
import sys
import unittest

from harness import BUILD, EndToEnd

HEADER = ".version 7.5\n.target sm_35\n.address_size 64\n"
# The first kernel does out[i] += amount * i.
SOURCE = f"""{HEADER}
.func helper() {{ ret; }}
.visible .entry zebra(.param .u64 out, .param .u32 amount) {{
  .reg .b32 %r<4>; .reg .b64 %rd;
  ld.param.u64 %rd, [out];
  ld.param.u32 %r0, [amount];
  mov.u32 %r1, %ctaid.y;
  mov.u32 %r2, %tid.x;
  mad.lo.u32 %r1, %r1, 3, %r2;
  mad.wide.u32 %rd, %r1, 4, %rd;
  ld.global.u32 %r3, [%rd];
  mad.lo.u32 %r3, %r0, %r1, %r3;
  st.global.u32 [%rd], %r3;
}}
.visible .entry aardvark() {{ trap; }}
"""
COUNTER = f"""{HEADER}
.global .u32 launches;
.visible .entry count(.param .u64 out) {{
  .reg .b32 %r; .reg .b64 %rd;
  ld.param.u64 %rd, [out];
  atom.global.add.u32 %r, [launches], 1;
  st.u32 [%rd], %r;
}}
"""
PRELUDE = f"""
import ctypes, mmap, resource
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
library = ctypes.CDLL({str(BUILD / "lib" / "libgpuocelot.so")!r})
def run(source, *values, block=(3, 1, 1), grid=(1, 2, 1), shared=0):
    library.ptx_run(source.encode(), len(values), (ctypes.c_void_p * len(values))(*values), *block, *grid, shared)
words = (ctypes.c_int * 6)(*[1] * 6)
out = ctypes.addressof(words)
SOURCE, COUNTER = {SOURCE!r}, {COUNTER!r}
"""


class PtxRun(EndToEnd):
    def python(self, *lines):
        return self.execute(sys.executable, "-c", PRELUDE + "\n".join(lines))

    def test_the_first_kernel_runs_on_host_memory(self):
        result = self.python("run(SOURCE, out, 10)", "run(SOURCE, out, -1, shared=100000)", "print(*words)")
        self.assert_prints(result, "1 10 19 28 37 46\n")

    def test_memory_that_is_mapped_between_calls(self):
        result = self.python(
            "run(SOURCE, out, 0)",
            "words = (ctypes.c_int * 6).from_buffer(mmap.mmap(-1, 1 << 26))",
            "run(SOURCE, ctypes.addressof(words), 2)",
            "print(*words)",
        )
        self.assert_prints(result, "0 2 4 6 8 10\n")

    def test_a_module_is_loaded_once(self):
        launch = "run(COUNTER, out, block=(1, 1, 1), grid=(1, 1, 1)); print(words[0])"
        self.assert_prints(self.python(launch, "run(SOURCE, out, 0)", launch), "0\n1\n")

    def test_a_failure_never_returns(self):
        for call, phrase in {
            "run(SOURCE, 4096, 1)": "CUDA_ERROR_ILLEGAL_ADDRESS",
            "run(SOURCE, out)": "argument 2 is missing",
            "run(SOURCE, out, 1, block=(2000, 1, 1))": "the launch failed",
            "run(SOURCE.replace('mad.lo', 'nonsense'), out, 1)": "nonsense",
            f"run({HEADER!r})": "no kernel",
        }.items():
            with self.subTest(call):
                self.assert_fails(self.python(call), -signal.SIGABRT, phrase)


if __name__ == "__main__":
    unittest.main()
