"""An installed tree that has been moved, and the outside projects that use it. See docs/install.md."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from harness import BUILD, ROOT, SOURCES, EndToEnd, accept, compile_cuda, toolkit_library

ANSWER = "42 on Ocelot\n"
CLIENT = "int cudaFree(void*); int main(void) { return cudaFree(0); }"


def example(heading, language):
    """The first block of code in that language under that heading of the manual."""
    section = (ROOT / "docs/install.md").read_text().partition(f"# {heading}\n")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


class Project(EndToEnd):
    def succeed(self, *command, **variables):
        result = self.execute(*command, **variables)
        self.assertEqual(result.status, 0, result.stdout + result.stderr)
        return result.stdout

    def configure(self, languages, text, *flags):
        start = f"cmake_minimum_required(VERSION 3.25)\nproject(Outside {languages})\nenable_testing()\n"
        self.write("CMakeLists.txt", start + text)
        self.succeed("cmake", "-B", "build", "-G", "Ninja", *flags)

    def verdicts(self, folder="build"):
        output = self.execute("ctest", "--test-dir", folder).stdout
        return dict(re.findall(r"Test +#\d+: (\w+) \.+[ *]*(\w+)", output))


class Installed(Project):
    @classmethod
    def setUpClass(cls):
        home = tempfile.TemporaryDirectory()
        cls.addClassCleanup(home.cleanup)
        first = Path(home.name) / "first"
        subprocess.run(["cmake", "--install", BUILD, "--prefix", first], check=True, stdout=subprocess.DEVNULL)
        cls.prefix = first.rename(first.with_name("moved"))
        cls.ocelot = cls.prefix / "bin/ocelot"
        cls.found = f"-DCMAKE_PREFIX_PATH={cls.prefix}"

    def test_all_that_is_built_is_installed(self):
        def files(root):
            return {path.relative_to(root) for part in ("bin", "lib", "include") for path in (root / part).rglob("*")}

        self.assertEqual(files(self.prefix), files(BUILD))

    def test_nothing_leads_back_to_the_checkout_or_the_toolkit(self):
        for path in filter(Path.is_file, self.prefix.rglob("*")):
            with self.subTest(path.name):
                self.assertTrue(path.resolve().is_relative_to(self.prefix.resolve()))
                text = path.read_bytes()
                if text.startswith(b"\x7fELF"):
                    text = subprocess.check_output(["readelf", "-d", path])
                    self.assertNotRegex(text, rb"PATH.*(cuda|\[:|::|:\])")
                self.assertNotIn(bytes(ROOT) + b"/", text)
                self.assertNotIn(bytes(BUILD), text)

    def test_a_run_opens_nothing_of_the_checkout_or_the_toolkit(self):
        for flags in ((), ("-cudart", "shared")):
            program = shutil.copy(compile_cuda("answer.cu", *flags), self.folder)
            result = self.execute("env", "-i", "LD_DEBUG=libs", self.ocelot, "run", "--check", "all", program)
            self.assertEqual((result.status, result.stdout), (0, ANSWER))
            loaded = re.findall(r"calling init: (.*)", result.stderr)
            self.assertIn("libocelot.so", [Path(path).name for path in loaded])
            self.assertEqual([path for path in loaded if not path.startswith((str(self.prefix), "/lib", "/usr/lib"))], [])

    def copy_without_llvm_and_openblas(self):
        shutil.copytree(self.prefix, self.folder / "small", symlinks=True, ignore=shutil.ignore_patterns("*llvm*", "*blas*"))

    def test_without_openblas(self):
        self.copy_without_llvm_and_openblas()
        library = toolkit_library("libcublas.so.13")
        self.write("main.c", "int cublasCreate_v2(void**); void* handle; int main(void) { return cublasCreate_v2(&handle); }")
        self.succeed("gcc", "main.c", library, f"-Wl,-rpath={library.parent}")
        self.assert_fails(self.execute("small/bin/ocelot", "run", "./a.out"), 15, "cublasCreate_v2: cuBLAS", "with OpenBLAS")
        suite = (accept.__file__, "programs", "^libraries/cublas", "--ocelot", "small/bin/ocelot")
        result = self.execute(sys.executable, *suite)
        self.assertEqual(result.status, accept.SKIPPED, result)
        self.assertRegex(result.stdout, r"\A(SKIP libraries/cublas_\w+: .* needs OpenBLAS\n)+\Z")

    def test_without_llvm(self):
        self.copy_without_llvm_and_openblas()
        self.assert_prints(self.execute("small/bin/ocelot", "run", compile_cuda("answer.cu")), ANSWER)
        result = self.execute("small/bin/ocelot", "run", "--device", "llvm", compile_cuda("answer.cu"))
        self.assertEqual(result.stdout, ANSWER)
        self.assertIn("without LLVM", result.stderr)

    def test_pkg_config_and_ocelotconfig(self):
        shutil.copy(SOURCES / "answer.cu", self.folder / "x.cu")
        self.write("main.c", "#include <ocelot/pool.h>\n" + CLIENT)
        variables = {"PKG_CONFIG_PATH": self.prefix / "lib/pkgconfig", "PATH": f"{self.prefix}/bin:{os.environ['PATH']}"}
        self.assert_prints(self.execute("sh", "-ec", example("Linking", "sh"), **variables), ANSWER * 2)
        self.succeed("sh", "-c", "gcc main.c $(pkg-config --cflags --libs ocelot) -lcuda && ./a.out", **variables)
        self.assertIn(str(self.prefix), self.succeed("ldd", "a.out"))

    def test_find_package(self):
        shutil.copy(SOURCES / "answer.cu", self.folder / "app.cu")
        plugin = f"""add_library(plugin MODULE "{ROOT}/examples/plugins/count_instructions.cpp")
            target_link_libraries(plugin PRIVATE Ocelot::headers)"""
        self.configure("CUDA CXX", example("CMake", "cmake") + plugin, self.found)
        self.succeed("cmake", "--build", "build")
        self.assert_prints(self.execute("build/app"), ANSWER)
        self.assertIn("multiply", self.execute(self.ocelot, "run", "--plugin", "build/libplugin.so", "build/app").stderr)

    def suite(self, text, *flags):
        shutil.copy(compile_cuda("answer.cu"), self.folder / "good")
        shutil.copy(compile_cuda(ROOT / "examples/off_by_one.cu", "-lineinfo", "-g"), self.folder / "bad")
        self.write("start.c", "#include <unistd.h>\nint main(int n, char** words) { return execv(words[1], words + 1); }")
        tests = """add_executable(start start.c)
            add_test(NAME good COMMAND start ${CMAKE_SOURCE_DIR}/good)
            add_test(NAME bad COMMAND start ${CMAKE_SOURCE_DIR}/bad)\n"""
        self.configure("C", tests + text, *flags)
        self.succeed("cmake", "--build", "build")

    def test_crosscompiling_emulator(self):
        self.suite("", f"-DCMAKE_CROSSCOMPILING_EMULATOR={self.ocelot};run;--")
        self.assertEqual(self.verdicts(), {"good": "Passed", "bad": "Failed"})

    def test_the_helper_reaches_every_kind_of_test(self):
        (self.folder / "inner").mkdir()
        self.write("inner/CMakeLists.txt", "add_test(NAME script COMMAND sh -c ${CMAKE_SOURCE_DIR}/good)")
        self.write("found.cmake", f'add_test(discovered "{self.folder}/good")')
        more = r"""add_subdirectory(inner)
            add_test(old_form start ${CMAKE_SOURCE_DIR}/good)
            add_test(NAME words COMMAND printf "<%s>" "" "a;b" "c d" [[${e}"]])
            set_tests_properties(words PROPERTIES PASS_REGULAR_EXPRESSION [[^<><a.b><c d><\${e}">]])
            add_test(NAME by_output COMMAND start ${CMAKE_SOURCE_DIR}/bad)
            set_tests_properties(by_output PROPERTIES PASS_REGULAR_EXPRESSION ".")
            set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_SOURCE_DIR}/found.cmake)
            """
        self.suite(more + example("Running a CTest suite", "cmake"), self.found)
        passed = dict.fromkeys(("good", "script", "old_form", "words", "discovered"), "Passed")
        self.assertEqual(self.verdicts(), {**passed, "bad": "Failed", "by_output": "Failed"})
        self.assertEqual(self.verdicts("build/inner"), {"script": "Passed"})

    def test_the_recipe_for_ci(self):
        self.suite("")
        (command,) = re.findall(r"run: ocelot (.*)", example("Continuous integration", "yaml"))
        self.assertNotEqual(self.execute("sh", "-c", f'"$0" {command}', self.ocelot).status, 0)
        (file,) = re.findall(r"sarif_file: (.*)", example("Continuous integration", "yaml"))
        results = json.loads((self.folder / file).read_text())["runs"][0]["results"]
        self.assertIn("out-of-bounds", [result["ruleId"] for result in results])


class FetchContent(Project):
    """Only as far as the plan of the build. full_release.py carries one out."""

    def test_a_project_gets_the_targets_and_keeps_its_settings(self):
        self.write("main.c", CLIENT)
        text = """add_executable(app main.c)
            target_link_libraries(app PRIVATE Ocelot::ocelot)
            add_test(NAME app COMMAND app)
            ocelot_run_tests()"""
        optional = ("-DOCELOT_LLVM=OFF", "-DOCELOT_OPENBLAS=OFF")
        self.configure("C", example("FetchContent", "cmake") + text, f"-DFETCHCONTENT_SOURCE_DIR_OCELOT={ROOT}", *optional)
        plan = self.succeed("ninja", "-C", "build", "-t", "commands", "app")
        self.assertRegex(plan, r"-o app .*_deps/ocelot-build/lib/libocelot\.so")
        self.assertNotRegex(plan, "libLLVM|libopenblas")
        for line in plan.splitlines():
            if line.endswith(("main.c", ".cpp")):
                self.assertEqual(bool(re.search(" -O[23] ", line)), line.endswith(".cpp"), line)
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (self.folder / "build/CMakeCache.txt").read_text())
        self.assertRegex(self.succeed("ctest", "--test-dir", "build", "-N"), r"#1: app\s+Total Tests: 1\n")


if __name__ == "__main__":
    unittest.main()
