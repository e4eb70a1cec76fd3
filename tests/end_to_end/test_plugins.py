"""Users' own generators: plugins, those that a program attaches, and the original's interface."""

import unittest

from harness import OCELOT, ROOT, SOURCES, EndToEnd, compile_cuda

PTX = SOURCES / "on_paper.ptx"

ORIGINAL_ANSWERS = """\
paper grid 2 block 48 shared 384 arguments 8 width 32
st %at: 16 of 48 threads from 32, 4 bytes, last at 376
ld %v: 16 of 48 threads from 32, 4 bytes, last at 8
branch 10: 24 8
once 1264 1264
always 4336 4336
first 6, launches 1 3, in turn 1
unregistered 1
ocelot::launch(broken, fetch): a PTX JIT compilation failed
with pass: 400
without: 200
unbound 0
ocelot::registerTexture(without, absent): named symbol not found
external 1: 42
external 0
no module is registered as calls
ocelot::launch(on paper, absent): named symbol not found
error 0
moved to 1: 42
capability 9.0
no module is registered as on paper
last 63
large result: cudaErrorLaunchFailure
"""


class Plugins(EndToEnd):
    def shell(self, script, *words):
        self.assert_prints(self.execute("sh", "-c", script, *words), "")

    def build_example(self, name):
        self.shell('g++ -std=c++20 -shared -fPIC $(OcelotConfig -x) "$0" -o plugin.so', ROOT / "examples" / "plugins" / name)

    def launch(self, *kernels, flags=()):
        return self.ocelot_run(compile_cuda("launch_ptx.cu"), PTX, *kernels, flags=flags)

    def test_counting_example(self):
        self.build_example("count_instructions.cpp")
        counts = "paper: 1264 thread instructions\nloop: 3072 thread instructions\n"
        self.assertEqual(self.launch("paper", "loop", flags=("--plugin", "plugin.so")).stderr, counts)
        self.write("configure.ocelot", 'trace: {plugins: ["plugin.so"]}')
        self.assertEqual(self.launch("paper", "loop").stderr, counts)

    def test_checking_example(self):
        self.build_example("find_nans.cpp")
        self.assert_prints(self.launch("paper", flags=("--plugin", "plugin.so")), "")
        result = self.launch("loop", flags=("--plugin", "plugin.so"))
        self.assert_fails(result, 1, "nan: a NaN is made by sqrt.rn.f32")
        self.assertEqual([finding["kind"] for finding in result.findings], ["nan"])

    def test_a_bad_plugin_is_named(self):
        self.assert_fails(self.execute(OCELOT, "run", "--plugin", "absent.so", "true"), 2, "absent.so: there is no such file")
        self.write("bad.so", "text")
        self.assert_fails(self.launch(flags=("--plugin", "bad.so")), 3, "cannot load the plugin", "bad.so: ")
        for source, problem in (
            ("int other;", "no function ocelotInterfaceVersion; put OCELOT_PLUGIN"),
            ("unsigned ocelotInterfaceVersion(void) { return 0; }", "built for version 0 of the interface"),
        ):
            self.shell('echo "$0" | gcc -shared -fPIC -x c - -o bad.so', source)
            self.assert_fails(self.launch(flags=("--plugin", "bad.so")), 3, problem)

    def test_the_original_interface(self):
        self.shell('nvcc -arch=compute_90 -cudart none "$0" $(OcelotConfig -x -l -t)', SOURCES / "original_api.cu")
        self.write("configure.ocelot", "executive: {deviceCount: 2, workerThreadLimit: 3}")
        result = self.execute("./a.out", PTX)
        self.assert_fails(result, 0, "a pass failed on broken: no way", "large may return at most 64 bits")
        self.assertEqual(len(result.stderr.splitlines()), 2)
        # Warps leave a barrier in any order.
        self.assertCountEqual(result.stdout.splitlines(), ORIGINAL_ANSWERS.splitlines())

    def test_a_program_attaches_generators(self):
        self.shell('nvcc -std=c++20 -cudart none "$0" $(OcelotConfig -x -l)', SOURCES / "attached_generator.cpp")
        result = self.ocelot_run("./a.out", PTX, flags=("--workers", "3"))
        self.assertEqual(result.stdout, "54 54 2 2 on 1\n")
        self.assertEqual([finding["kind"] for finding in result.findings], ["refused"])


if __name__ == "__main__":
    unittest.main()
