"""The commands of the manual do what it shows, and its links lead somewhere.

Each page's commands run in order, as typed, in a folder that looks like a built checkout. One that
cannot run here must be listed in ELSEWHERE.
"""

import os
import re
import shlex
import shutil
import sys
import unittest
from fnmatch import fnmatchcase
from pathlib import Path

import cached_nvcc
from harness import BUILD, OCELOT, ROOT, EndToEnd, skip_without_libraries
from manual import Page, pages, shows

MANUAL = pages("README.md", "docs/*.md", "benchmarks/README.md")

# A page, a pattern of its commands, the file below tests/ that runs them, and words that are in that file.
ELSEWHERE = [
    ("README", "cmake --install build", "end_to_end/test_install.py", '"--install"'),
    ("clients", "ocelot run python program.py", "../scripts/test-clients", "test_python()"),
    ("clients", "gcc-12 * x.c", "../scripts/test-clients", "test_gcc()"),
    ("clients", "ocelot run ./a.out", "../scripts/test-clients", "test_gcc()"),
    ("debugger", "nvcc * -o block_sums", "end_to_end/test_debugger.py", "test_the_walk_through"),
    ("debugger", "ocelot debug ./block_sums", "end_to_end/test_debugger.py", "test_the_walk_through"),
    ("gdb", "nvcc * -o smooth", "end_to_end/test_gdb.py", "test_the_walk_through"),
    ("gdb", "ocelot gdb -- ./smooth", "end_to_end/test_gdb.py", "test_the_walk_through"),
    ("install", "scripts/build && cmake --install build --prefix ~/.local", "end_to_end/test_install.py", '"--install"'),
    ("install", "scripts/package && sudo apt install *.deb", "end_to_end/full_release.py", "test_debian_package"),
    ("install", "cmake * *EMULATOR=ocelot;run;--*", "end_to_end/test_install.py", "test_crosscompiling_emulator"),
    ("install", "nvcc -cudart none x.cu * && ./a.out", "end_to_end/test_install.py", 'example("Linking", "sh")'),
    ("install", "clang++-19 x.cu *", "end_to_end/full_other_compilers.py", 'example("Other compilers", "sh")'),
    ("install", "ocelot run ./a.out", "end_to_end/full_other_compilers.py", 'example("Other compilers", "sh")'),
    ("instructions", "*test_executive 'the table?'", "executive/instruction_table_test.cpp", '"the table'),
    ("llvm-device", "*test_executive 'many more compiled?'", "suites.cmake", '"many more*"'),
    ("opengl", "apt-get install xvfb xauth libgl1-mesa-dri", "../scripts/test", "xvfb"),
    ("opengl", "xvfb-run ocelot run ./simpleGL", "end_to_end/test_opengl.py", "xvfb-run"),
    ("profiler", "*[ /]slow_transpose", "end_to_end/test_profiler.py", "test_the_commands_of_the_manual"),
    ("*", "cmake -B build && cmake --build build", "../scripts/common.sh", "cmake -B"),
]
# These install packages and build Ocelot, or are the tests themselves. Only their flags are checked.
SCRIPTS = re.compile(r"scripts/(build|demo|fuzz|lint|package|test|test-clients)( |$)")
# These measure for minutes, or write into the checkout. They run until they start their first program.
PYTHON_SCRIPTS = re.compile(r"(benchmarks|scripts|tests)/\S+\.py( |$)")
STOP_AT_FIRST_PROGRAM = """
import os, runpy, sys
sys.addaudithook(lambda event, _: event == "subprocess.Popen" and os._exit(0))
del sys.argv[0]
sys.path.insert(0, os.path.dirname(sys.argv[0]))
runpy.run_path(sys.argv[0], run_name="__main__")
"""
# The status of a compiled benchmark also tells of its speed.
BENCHMARK = re.compile(r"\brun .*\bbuild/\w+$")
# Only `scripts/test --full` runs these.
SLOW = re.compile(rf"benchmarks/\w+\.cu|{BENCHMARK.pattern}|\bdot -T")
FULL = "OCELOT_FULL" in os.environ

# All ranks are on this machine, and reach mpirun through the loopback interface.
MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": 1,
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
    "OMPI_MCA_rmaps_base_oversubscribe": 1,
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}


def files_of(page):
    """What the reader brings. Unless it says otherwise, a page's `x.cu` and `./app` are any correct program."""
    any_program = (ROOT / "examples/scale.cu").read_text()
    files = {"x.cu": any_program, "CTestTestfile.cmake": "add_test(app app)\n", "build/CTestTestfile.cmake": "subdirs(..)\n"}
    if page.name == "docs/plugins.md":
        files |= {"printer.cpp": page.blocks("cpp")[0], "x.cu": "#include <ocelot/api/ocelot.h>\n" + any_program}
    if page.name == "docs/checkers.md":
        files["x.cu"] = any_program.replace("scale", "scan")
    if page.name == "docs/libraries.md":
        files["x.cu"] = (ROOT / "tests/acceptance/programs/libraries/cublas_matrices.cu").read_text()
    return files


def is_listed(page, command, entry):
    return fnmatchcase(Path(page.name).stem, entry[0]) and fnmatchcase(command.text, entry[1])


def with_its_build(page, command):
    """Its text, and that of the command which has built the program that it ends with."""
    output = f" -o {command.text.split()[-1]}"
    return "\n".join([command.text, *(other.text for other in page.commands() if other.text.endswith(output))])


def is_synopsis(text):
    return text.startswith("ocelot ") and re.search(r" \[(FLAGS|PATH|--\w*)\]", text) is not None


class Commands(EndToEnd):
    def lay_out(self, page):
        for name in ("benchmarks", "examples", "scripts", "tests"):
            (self.folder / name).symlink_to(ROOT / name)
        (self.folder / "build").mkdir()
        for name in ("bin", "include", "lib"):
            (self.folder / "build" / name).symlink_to(BUILD / name)
        for name, text in files_of(page).items():
            self.write(name, text)
        (self.folder / ".path").mkdir()
        stand_in = shlex.join([sys.executable, cached_nvcc.__file__, shutil.which("nvcc")])
        self.write(".path/nvcc", f'#!/bin/sh\nexec {stand_in} "$@"\n').chmod(0o755)
        if re.search(r"\./(a\.out|app|program)\b", page.text):
            self.assert_prints(self.type("nvcc examples/scale.cu && cp a.out app && cp a.out program"), "")

    def type(self, line):
        """Its stdout is all that a terminal would show."""
        path = f"{self.folder}/.path:{OCELOT.parent}:{os.environ['PATH']}"
        result = self.execute("bash", "-o", "pipefail", "-c", f"exec 2>&1\n{line}", PATH=path, TMPDIR=self.folder, **MPI)
        result.stdout = cached_nvcc.as_if_compiled_here(result.stdout)
        return result

    def assert_flags_exist(self, text, *program):
        result = self.execute(*program, "--help")
        self.assertEqual(result.status, 0, result)
        for flag in re.findall(r"(?<![\w-])--\w[\w-]*", text.partition(" -- ")[0]):
            self.assertRegex(result.stdout, rf"{flag}(?![\w-])")

    def assert_is_a_use_of_ocelot(self, text):
        if name := re.match(r"ocelot ([a-z]+)\b", text):
            self.assertRegex(self.execute(OCELOT, "--help").stdout, rf"\n +{name[1]} ")
            self.assert_flags_exist(text, OCELOT, name[1])

    def assert_arguments_are_taken(self, text):
        def status(*more):
            return self.type(shlex.join([sys.executable, "-c", STOP_AT_FIRST_PROGRAM, *shlex.split(text), *more]))

        self.assertTrue(os.access(ROOT / text.split()[0], os.X_OK))
        self.assert_prints(status(), "")
        self.assertEqual(status("--no-such-flag").status, 2, "it starts a program before it reads its arguments")

    def assert_runs(self, command):
        result = self.type(command.text)
        if command.output is not None:
            self.assertTrue(shows(command.output, result.stdout), f"the page has:\n{command.output}it prints:\n{result.stdout}")
        elif "--device nvidia" not in command.text:
            self.assertNotRegex(result.stdout, "==Ocelot== (warning|error)")
        if BENCHMARK.search(command.text):
            self.assertIn(result.status, (0, 1))
            self.assertNotRegex(result.stdout, "wrong|differ")
        else:
            fails = re.search(r"==Ocelot== (error|seed)|FAILED", command.output or "") is not None
            self.assertEqual(result.status != 0, fails, result)

    def follow(self, page):
        self.lay_out(page)
        for command in page.commands():
            with self.subTest(command.text):
                if any(is_listed(page, command, entry) for entry in ELSEWHERE):
                    continue
                if SCRIPTS.match(command.text):
                    self.assert_flags_exist(command.text, command.text.split()[0])
                elif PYTHON_SCRIPTS.match(command.text):
                    self.assert_arguments_are_taken(command.text)
                elif is_synopsis(command.text):
                    self.assert_is_a_use_of_ocelot(command.text)
                elif FULL or not SLOW.search(command.text):
                    skip_without_libraries(with_its_build(page, command))
                    self.assert_runs(command)
        for span in set(page.spans()):
            with self.subTest(span):
                self.assert_is_a_use_of_ocelot(span)
        for settings in page.blocks("js"):
            with self.subTest(settings):
                self.assert_prints(self.execute(OCELOT, "run", "--config", self.write("settings", settings), "true"), "")

    def test_what_is_listed_is_still_in_its_page_and_in_its_test(self):
        for entry in ELSEWHERE:
            with self.subTest(entry):
                self.assertTrue(any(is_listed(page, command, entry) for page in MANUAL for command in page.commands()))
                self.assertIn(entry[3], (ROOT / "tests" / entry[2]).read_text())


for each in MANUAL:
    setattr(Commands, "test_" + re.sub(r"\W", "_", each.name), lambda self, page=each: self.follow(page))


class References(unittest.TestCase):
    def test_links_and_anchors(self):
        for page in pages("README.md", "docs/*.md", "benchmarks/**/*.md", "scripts/**/*.md", "tests/**/*.md"):
            for link in page.links():
                with self.subTest(page=page.name, link=link):
                    path, _, anchor = link.partition("#")
                    target = ((ROOT / page.name).parent / path).resolve() if path else ROOT / page.name
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, Page(str(target.relative_to(ROOT))).anchors())

    def test_paths_in_the_source(self):
        folders = "benchmarks|examples|executive|include|libraries|ptx|runtime|scripts|support|tests|tools"
        for page in MANUAL:
            for span in page.spans():
                if re.fullmatch(rf"({folders})/[a-z0-9_/.-]*|trace/[a-z_/]+(/|\.cpp|\.h)", span):
                    with self.subTest(page=page.name, path=span):
                        self.assertTrue((ROOT / span).exists() or (ROOT / f"{span}.cpp").exists())

    def test_the_path_of_a_launch(self):
        steps = re.findall(r"^\| `(\S+\.cpp)` \| `(\S+)` \|", Page("docs/architecture.md").text, re.MULTILINE)
        self.assertGreater(len(steps), 20)
        for file, name in steps:
            with self.subTest(file):
                self.assertRegex((ROOT / file).read_text(), rf"{name}\b")

    def test_the_architecture_quotes_real_code(self):
        quoted = ("executive/emulated/instructions/bit_fields.cpp", "runtime/driver/streams.cpp", "runtime/cudart/twins.cpp")
        quoted += ("examples/plugins/find_nans.cpp", "support/checks.def", "trace/host_checkers/leak_checker.cpp")
        for block, file in zip(Page("docs/architecture.md").blocks("cpp"), quoted, strict=True):
            self.assertEqual(set(block.splitlines()) - set((ROOT / file).read_text().splitlines()), set())


class Reading(unittest.TestCase):
    def test_commands_are_found_in_each_form(self):
        text = "Use `nvcc -g`, as in `nvcc -g\nx.cu`.\n\n    one  # why\n\n```sh\n# why\ntwo \\\n  words\n```\n"
        text += "```cpp\n\n    code;\n```\n```diff\n-old\n+new\n```\n```console\n$ quiet\n$ loud\nhello\n```\n"
        found = [(command.text, command.output) for command in Page("page", text).commands()]
        unseen = [(command, None) for command in ("nvcc -g x.cu", "one", "two words", "new")]
        self.assertEqual(found, [*unseen, ("quiet", ""), ("loud", "hello\n")])

    def test_only_dots_addresses_and_times_may_differ(self):
        shown = "at 0x550500010000 in 1.5 ms\n...\nfile ...x.cu:3\n"
        self.assertTrue(shows(shown, "at 0x550500020000 in 20 µs\nmore\nlines\nfile /a/x.cu:3\n"))
        for printed in ("", "at 0x550500010000 in 1.5 ms\nfile x.cu:4\n", "at 0x550500010000 in 1.5 ms\nfile x.cu:3\nmore\n"):
            self.assertFalse(shows(shown, printed))


if __name__ == "__main__":
    unittest.main()
