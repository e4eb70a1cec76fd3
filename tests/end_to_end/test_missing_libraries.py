"""NVIDIA's binary libraries that Ocelot does not replace."""

import sys
import unittest

from harness import EndToEnd, Result, skip_without_libraries, toolkit_library

# The statuses are each library's "not supported".
LIBRARIES = (
    ("cuSPARSE", "libcusparse.so.12", "cusparseCreate", 10),
    ("cuSOLVER", "libcusolver.so.12", "cusolverDnCreate", 9),
    ("cuDNN", "libcudnn.so.9", "cudnnCreate", 3000),
    ("NPP", "libnppial.so.13", "nppiAdd_8u_C1RSfs_Ctx", -3),
    ("cuBLAS", "libcublas.so.11", "cublasCreate_v2", 15),
)
CALL_TWICE = """if True:
    import ctypes, os, sys
    library, result = ctypes.CDLL(sys.argv[1], os.RTLD_NOW), ctypes.c_void_p()
    print(*(getattr(library, name)(ctypes.byref(result)) for name in sys.argv[2:] * 2))"""


class MissingLibraries(EndToEnd):
    def imitate(self, soname, *functions, versioned=True):
        last = '__attribute__((visibility("hidden"))) last'  # As in NVIDIA's, each function has 16 bytes to itself.
        self.write("library.c", "".join(f"int {name}(void) {{ return 7; }}" for name in (*functions, last)))
        flags = f"-Wl,-soname,{soname}" + (",--default-symver" if versioned else "")
        self.assert_prints(self.execute("gcc", "-O2", "-shared", "-fPIC", flags, "library.c", "-o", soname), "")
        return f"./{soname}"

    def call(self, library, *functions):
        return self.ocelot_run(sys.executable, "-c", CALL_TWICE, library, *functions)

    def assert_refused_once(self, result, name, function, status):
        self.assertEqual((result.status, result.stdout), (0, f"{status} {status}\n"))
        self.assertRegex(result.stderr, rf"\A==Ocelot== error: {function}: {name} \(lib.*\) runs only on a real GPU.*\n\Z")

    def test_the_first_call_names_the_library(self):
        for name, soname, function, status in LIBRARIES:
            with self.subTest(name):
                self.assert_refused_once(self.call(self.imitate(soname, function), function), name, function, status)

    def test_those_of_the_toolkit(self):
        for name, soname, function, status in LIBRARIES:
            with self.subTest(name):
                if not (library := toolkit_library(soname)):
                    self.skipTest(f"the toolkit has no {soname}")
                self.assert_prints(self.call(library), "\n")
                self.assert_refused_once(self.call(library, function), name, function, status)

    def test_a_linked_program(self):
        library = self.imitate("libcusparse.so.12", "cusparseCreate")
        self.write("main.c", "int cusparseCreate(void); int main(int count) { return count > 1 ? cusparseCreate() : 0; }")
        self.assert_prints(self.execute("gcc", "main.c", library, "-Wl,-z,now,-rpath=$ORIGIN"), "")
        self.assert_prints(self.ocelot_run("./a.out"), "")
        self.assert_fails(self.ocelot_run("./a.out", "call"), 10, "cusparseCreate: cuSPARSE")

    def test_the_cublas_of_cuda_12_is_replaced_instead(self):
        skip_without_libraries("-lcublas")
        self.assert_prints(self.call(self.imitate("libcublas.so.12", "cublasCreate_v2"), "cublasCreate_v2"), "0 0\n")

    def test_versions_and_error_texts_are_still_given(self):
        functions = ("cudnnGetVersion", "cudnnGetErrorString")
        self.assertEqual(self.call(self.imitate("libcudnn.so.9", *functions), *functions), Result(0, "7 7 7 7\n", ""))

    def test_a_users_library_with_such_a_name_is_left_alone(self):
        library = self.imitate("libcusparse_helpers.so", "cusparseHelp", versioned=False)
        self.assert_prints(self.call(library, "cusparseHelp"), "7 7\n")


if __name__ == "__main__":
    unittest.main()
