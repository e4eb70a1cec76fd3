"""Every way in which a program reaches Ocelot, and what it is told when there is none."""

import shutil
import sys
import unittest

from harness import BUILD, OCELOT, SOURCES, EndToEnd, compile_cuda, toolkit_library, unless_sanitized

ANSWER = "42 on Ocelot\n"
LIBRARY = ("-DLIBRARY", "-shared", "-Xcompiler", "-fPIC")
CALL_ANSWER = "import ctypes, sys; sys.exit(ctypes.CDLL(sys.argv[1]).answer())"


def nvidia_runtime():
    return toolkit_library("libcudart.so.13")


class WaysIn(EndToEnd):
    def shell(self, command, **variables):
        shutil.copy(SOURCES / "answer.cu", self.folder / "x.cu")
        return self.execute("sh", "-c", command, **variables)

    def test_launcher(self):
        self.assert_prints(self.shell("nvcc x.cu && ocelot run ./a.out"), ANSWER)

    def test_host_compiler_links_against_ocelot(self):
        self.assert_prints(self.shell("nvcc -g -cuda x.cu && g++ -g x.cu.cpp.ii $(OcelotConfig -l) && ./a.out"), ANSWER)

    def test_nvcc_links_against_ocelot(self):
        self.assert_prints(self.shell("nvcc -cudart none x.cu $(OcelotConfig -l) && ./a.out"), ANSWER)
        self.assert_prints(self.ocelot_run("./a.out"), ANSWER)

    def test_linked_program_may_also_name_the_driver(self):
        self.write("main.c", "int cuInit(unsigned); int main(void) { return cuInit(0); }")
        self.assert_prints(self.shell("gcc -Wl,--no-as-needed main.c $(OcelotConfig -l) -lcuda && ./a.out"), "")

    def test_linking_against_the_stand_ins(self):
        self.write("main.c", "int cuInit(unsigned), cudaFree(void*); int main(void) { return cuInit(0) + cudaFree(0); }")
        folder = BUILD / "lib" / "ocelot"
        self.assert_prints(self.execute("gcc", "main.c", f"-L{folder}", f"-Wl,-rpath={folder}", "-lcuda", "-lcudart"), "")
        self.assert_prints(self.execute("./a.out"), "")
        self.assert_prints(self.ocelot_run("./a.out"), "")

    def test_the_runtime_of_cuda_12(self):
        self.write(
            "main.c",
            """int cudaFree(void*), cudaThreadSynchronize(void), cudaRuntimeGetVersion(int*), version;
            int main(void) {
              return cudaFree(0) || cudaThreadSynchronize() || cudaRuntimeGetVersion(&version) || version != 12090;
            }""",
        )
        folder = BUILD / "lib" / "ocelot"
        self.assertEqual(self.execute("gcc", "main.c", folder / "libcudart.so.12", f"-Wl,-rpath={folder}").status, 0)
        self.assert_prints(self.execute("./a.out"), "")
        self.assert_prints(self.ocelot_run("./a.out"), "")

    def test_builds(self):
        for flags in (
            ("-cudart", "shared"),
            ("-rdc=true",),
            ("-Xcompiler", "-no-pie"),
            ("-Xcompiler", "-pg"),
            ("-Xcompiler", "-rdynamic", "-Xlinker", "--gc-sections,-z,now"),
        ):
            with self.subTest(flags=flags):
                self.assert_prints(self.ocelot_run(compile_cuda("answer.cu", *flags)), ANSWER)

    def test_search_paths_that_lead_to_nvidias_runtime(self):
        for tags in ("--disable-new-dtags", "--enable-new-dtags"):
            with self.subTest(tags):
                program = compile_cuda("answer.cu", "-cudart", "shared", "-Xlinker", f"{tags},-rpath={nvidia_runtime().parent}")
                self.assert_prints(self.ocelot_run("env", f"LD_LIBRARY_PATH={nvidia_runtime().parent}", program), ANSWER)

    @unless_sanitized("LD_PRELOAD is in use")
    def test_preloaded_nvidia_runtime(self):
        program = compile_cuda("answer.cu", "-cudart", "shared")
        self.assert_prints(self.ocelot_run(program, LD_PRELOAD=nvidia_runtime()), ANSWER)

    def test_program_started_by_the_loader(self):
        self.assert_prints(self.ocelot_run("/lib64/ld-linux-x86-64.so.2", compile_cuda("answer.cu")), ANSWER)

    def test_child_processes(self):
        self.assert_prints(self.ocelot_run("sh", "-c", '"$0" && cd / && "$0"', compile_cuda("answer.cu")), ANSWER * 2)

    def test_launcher_within_launcher(self):
        self.assert_prints(self.ocelot_run(OCELOT, "run", compile_cuda("answer.cu")), ANSWER)

    def test_paths_with_spaces(self):
        home = self.folder / "my tööls"
        for part in ("bin", "lib"):
            shutil.copytree(BUILD / part, home / part, symlinks=True)
        program = shutil.copy(compile_cuda("answer.cu"), home / "my program")
        (self.folder / "link").symlink_to(home / "bin" / "ocelot")
        self.assert_prints(self.execute("./link", "run", "sh", "-c", '"$0"', program), ANSWER)
        link = 'nvcc -cudart none x.cu $("my tööls/bin/OcelotConfig" -x -l) && ./a.out'
        self.assert_prints(self.shell(link, XDG_CACHE_HOME=self.folder / "cache"), ANSWER)
        self.assert_fails(self.execute(home / "bin" / "OcelotConfig", "-l", XDG_CACHE_HOME=home), 1, "Move Ocelot")


class SharedObjects(EndToEnd):
    def build_caller(self, text, *flags):
        (self.folder / "lib").mkdir()
        shutil.copy(compile_cuda("answer.cu", *LIBRARY), self.folder / "lib" / "libanswer.so")
        self.write("main.c", text)
        self.assert_prints(self.execute("gcc", "main.c", "-Wl,-rpath=$ORIGIN/lib", *flags), "")
        return "./a.out"

    def test_needed_library(self):
        program = self.build_caller("int answer(void); int main(void) { return answer(); }", "-Llib", "-lanswer")
        self.assert_prints(self.ocelot_run(program), ANSWER)

    def test_needed_library_of_a_program_that_takes_the_profiling_hook(self):
        program = self.build_caller("int answer(void); int main(void) { return answer(); }", "-pg", "-Llib", "-lanswer")
        self.assert_fails(self.ocelot_run(program), 1, "libanswer.so started before", "-cudart shared")

    @unless_sanitized("dlopen is wrapped")
    def test_dlopen_follows_the_callers_runpath_and_can_be_repeated(self):
        program = self.build_caller(
            """#include <dlfcn.h>
            int main(void) {
              for (int i = 0; i < 2; ++i) {
                void* library = dlopen("libanswer.so", i ? RTLD_LAZY | RTLD_DEEPBIND : RTLD_NOW);
                if (!library || ((int (*)(void))dlsym(library, "answer"))() || dlclose(library)) return 1;
              }
            }"""
        )
        self.assert_prints(self.ocelot_run(program), ANSWER * 2)

    def test_library_with_the_shared_runtime(self):
        library = compile_cuda("answer.cu", *LIBRARY, "-cudart", "shared")
        self.assert_prints(self.ocelot_run(sys.executable, "-c", CALL_ANSWER, library), ANSWER)

    def test_ctypes_opens_the_runtime_and_the_driver(self):
        script = """if True:
            import ctypes, sys
            count = ctypes.c_int()
            library = ctypes.CDLL(sys.argv[1])
            if "cudart" in sys.argv[1]:
                print(library.cudaGetDeviceCount(ctypes.byref(count)), count.value)
            else:
                print(library.cuInit(0) or library.cuDeviceGetCount(ctypes.byref(count)), count.value)
        """
        for name in ("libcuda.so.1", "libcuda.so", "libcudart.so.13", "libcudart.so", nvidia_runtime()):
            with self.subTest(name):
                self.assert_prints(self.ocelot_run(sys.executable, "-c", script, name), "0 1\n")
        with self.subTest("without LD_LIBRARY_PATH"):
            result = self.ocelot_run("env", "-u", "LD_LIBRARY_PATH", sys.executable, "-c", script, "libcuda.so.1")
            self.assert_prints(result, "0 1\n")


class NoWayIn(EndToEnd):
    def stripped(self, *flags):
        self.assert_prints(self.execute("strip", "-o", "stripped", compile_cuda("answer.cu", *flags)), "")
        return "./stripped"

    def test_stripped_program(self):
        self.assert_fails(self.ocelot_run(self.stripped()), 126, "./stripped is stripped", "-cudart shared")

    def test_stripped_child(self):
        result = self.ocelot_run("sh", "-c", f"{self.stripped()}; echo $?")
        self.assertEqual(result.stdout, "126\n")
        self.assertIn("-cudart shared", result.stderr)

    def test_stripped_library(self):
        result = self.ocelot_run(sys.executable, "-c", CALL_ANSWER, self.stripped(*LIBRARY))
        self.assert_fails(result, 1, "./stripped is stripped", "-cudart shared")
        self.assertEqual(result.stderr.count("\n"), 1)

    def test_stripped_program_that_makes_no_cuda_call(self):
        self.assert_prints(self.ocelot_run(self.stripped(), "--help"), "no CUDA today\n")

    def test_stripped_program_with_the_shared_runtime(self):
        self.assert_prints(self.ocelot_run(self.stripped("-cudart", "shared")), ANSWER)

    def test_runtime_of_another_version(self):
        rename = "__cudaGetKernel=notInCuda11"
        self.assert_prints(self.execute("objcopy", "--redefine-sym", rename, compile_cuda("answer.cu"), "old"), "")
        self.assert_fails(self.ocelot_run("./old"), 126, "Rebuild it with CUDA 13")

    def test_another_driver_opened_by_its_path(self):
        self.write("driver.c", "int cuInit(unsigned flags) { return 0; }")
        self.assert_prints(self.execute("gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "driver.c"), "")
        result = self.ocelot_run(sys.executable, "-c", "import ctypes; ctypes.CDLL('./a.out')")
        self.assert_fails(result, 0, "warning: ./a.out was opened by its path")

    def test_the_driver_as_an_old_numba_calls_it(self):
        script = """if 1:
            from ctypes import *
            cuda, context, device = CDLL("libcuda.so"), c_void_p(), c_int(-1)
            cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(byref(context), 0), cuda.cuCtxSetCurrent(context)
            garbage = 12345
            print(cuda.cuCtxGetDevice_v2(byref(device), garbage), device.value, cuda.cuCtxSynchronize_v2(garbage))"""
        loaded = "import ctypes; print('libffi' in open('/proc/self/maps').read())"
        if self.execute(sys.executable, "-c", loaded).stdout != "True\n":
            self.skipTest("this Python has libffi built in")
        self.assert_prints(self.ocelot_run(sys.executable, "-c", script), "0 0 0\n")

    def test_a_binary_library_of_nvidia(self):
        source = """const char text[] = "driver version is insufficient for CUDA runtime";
            int cuGetProcAddress(), status;
            void start(void) { status = cuGetProcAddress(); }"""
        self.write("library.c", source)
        self.assert_prints(self.execute("gcc", "-shared", "-fPIC", "-Wl,-soname,libcusparse.so.12", "library.c"), "")
        result = self.ocelot_run(sys.executable, "-c", "import ctypes; ctypes.CDLL('./a.out').start()")
        self.assert_fails(result, 0, "./a.out is one of NVIDIA's binary libraries")

    def test_fully_static_program(self):
        self.assert_fails(self.ocelot_run(compile_cuda("answer.cu", "-Xcompiler", "-static")), 126, "without -static")

    def test_program_without_ptx(self):
        result = self.ocelot_run(compile_cuda("answer.cu", "-gencode", "arch=compute_90,code=sm_90"))
        self.assert_fails(result, 1, "PTX", "compute_90")
        self.assertEqual(result.stdout, "error 209\n")  # cudaErrorNoKernelImageForDevice


if __name__ == "__main__":
    unittest.main()
