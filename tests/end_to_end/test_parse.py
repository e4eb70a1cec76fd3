"""`ocelot parse`, and PTX files as editors save them."""

import sys
import unittest

from harness import OCELOT, EndToEnd, compile_cuda

HEADER = ".version 8.0\n.target sm_90\n.address_size 64\n"
# An instruction of a later architecture.
UNSUPPORTED = "tcgen05.fence::before_thread_sync;"
LOAD_FILE = """
from ctypes import CDLL, byref, c_void_p
cuda, context, module, kernel = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(byref(context), 0), cuda.cuCtxSetCurrent(context)
print(cuda.cuModuleLoad(byref(module), b"x.ptx") or cuda.cuModuleGetFunction(byref(kernel), module, b"k"))
"""


class Parse(EndToEnd):
    def parse(self, text, *flags):
        return self.execute(OCELOT, "parse", *flags, self.write("x.ptx", HEADER + text).name)

    def assert_summary(self, result, summary):
        self.assertEqual((result.status, result.stderr), (0, ""))
        self.assertRegex(result.stdout, rf"^.*: {summary}.* Every kernel can run\.\n$")

    def test_every_kind_of_file(self):
        for flags in ((), ("-rdc=true",), ("-ptx",), ("-fatbin",), ("-c",), ("-DLIBRARY", "-shared", "-Xcompiler", "-fPIC")):
            with self.subTest(flags=flags):
                self.assert_summary(self.execute(OCELOT, "parse", compile_cuda("answer.cu", *flags)), "1 kernel and")

    def test_pipe(self):
        result = self.execute(OCELOT, "parse", "/dev/stdin", stdin=HEADER + ".entry a() { ret; } .entry b() { ret; }")
        self.assert_summary(result, "2 kernels and 0 device functions")

    def test_only_the_kernels_that_reach_a_problem_are_named(self):
        result = self.parse(
            f"""
            .extern .func absent();
            .extern .global .u32 nowhere;
            .func leaf() {{ {UNSUPPORTED} ret; }}
            .func middle() {{ call middle; call leaf; ret; }}
            .global .u64 table[1] = {{leaf}};
            .entry direct() {{ {UNSUPPORTED} ret; }}
            .entry nested() {{ call middle; ret; }}
            .entry tabled() {{ .reg .u64 %a; ld.global.u64 %a, [table]; p: .callprototype _ (); call %a, p; ret; }}
            .entry caller() {{ call absent; ret; }}
            .entry reader() {{ .reg .u32 %v; ld.global.u32 %v, [nowhere]; ret; }}
            .entry innocent() {{ ret; }}
            """
        )
        self.assertEqual(result.status, 1)
        self.assertIn("5 kernels cannot run", result.stdout)
        for pattern in ("direct .*tcgen05", "nested .*leaf.*tcgen05", "tabled .*leaf", "caller .*absent", "reader .*nowhere"):
            self.assertRegex(result.stderr, f"kernel {pattern}")
        self.assertNotIn("innocent", result.stderr)

    def test_a_function_that_no_kernel_uses_gets_a_warning(self):
        result = self.parse(f".extern .func absent(); .func unused() {{ {UNSUPPORTED} ret; }} .entry k() {{ ret; }}")
        self.assertEqual(result.status, 0)
        self.assertRegex(result.stderr, r"^[^\n]*warning: function unused .*tcgen05")

    def test_built_in_functions_and_dynamic_shared_memory_are_defined(self):
        result = self.parse(
            """
            .extern .func free(.param .b64 pointer);
            .extern .shared .b8 dynamic[];
            .entry k() { .param .b64 p; st.param.b64 [p], 0; call free, (p); st.shared.u8 [dynamic], 1; ret; }
            """
        )
        self.assert_summary(result, "1 kernel and")

    def test_syntax_errors_give_their_place(self):
        for text in (".entry k() {\n  add.u32 , ;\n}", ".func unused() {\n  add.u32 , ;\n}", "\n.entry 5"):
            with self.subTest(text):
                self.assert_fails(self.parse(text), 1, "x.ptx:5:", "expected")

    def test_encodings_and_line_ends(self):
        text = f"\ufeff// Caf\u00e9\n{HEADER}// A kernel\n.entry k() {{ ret; }}\n"
        for encoding, end in (("utf-8", "\r"), ("utf-8", "\r\n"), ("utf-16-le", "\r\n"), ("utf-16-be", "\r")):
            with self.subTest(encoding, end=end):
                (self.folder / "x.ptx").write_bytes(text.replace("\n", end).encode(encoding))
                self.assert_summary(self.execute(OCELOT, "parse", "x.ptx"), "1 kernel and")
                self.assert_prints(self.ocelot_run(sys.executable, "-c", LOAD_FILE), "0\n")

    def test_files_with_no_ptx(self):
        self.write("empty", "")
        machine_code = compile_cuda("answer.cu", "-gencode", "arch=compute_90,code=sm_90")
        for file in ("absent", "empty", self.folder, "/bin/sh", machine_code):
            with self.subTest(file):
                result = self.execute(OCELOT, "parse", file)
                self.assert_fails(result, 1, "error")
                self.assertEqual(result.stdout, "")
        self.assertIn("compute_90", result.stderr)

    def test_printed_ptx_prints_the_same(self):
        first = self.execute(OCELOT, "parse", "--print", compile_cuda("answer.cu"))
        self.assertIn("mul.lo.s32", first.stdout)
        self.assert_prints(self.execute(OCELOT, "parse", "--print", self.write("x.ptx", first.stdout)), first.stdout)


if __name__ == "__main__":
    unittest.main()
