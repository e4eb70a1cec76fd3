"""Real gdb, in batch mode, stops in kernels under `ocelot gdb`."""

import re
import shlex
import shutil
import sys
import unittest

from harness import OCELOT, ROOT, EndToEnd, compile_cuda, line_of, needs_llvm
from manual import Page

SOURCE = "stepped_in_gdb.cu"
RESULTS = "189 366 156480 9035.25 9021.25"
MARK = "@@@"


def program(*flags):
    return compile_cuda(SOURCE, *(flags or ("-g", "-G")))


def line(comment):
    return line_of(SOURCE, f"// {comment}")


def at(comment):
    return f"{SOURCE}:{line(comment)}"


@needs_llvm
class Gdb(EndToEnd):
    def converse(self, command, *steps, flags=(), **variables):
        """Each step is a command, or a command and what it prints, in that order. `...` stands for any text."""
        steps = [(step,) if isinstance(step, str) else step for step in steps]
        script = [word for step in steps for word in ("-ex", f"echo {MARK}", "-ex", step[0])]
        words = ["ocelot", "gdb", *flags, "--batch", "-nx", *script, "--", *command]
        output = self.execute("sh", "-c", '"$@" 2>&1', "sh", *words, **variables).stdout
        self.assertNotRegex(output, "Python Exception|Traceback|gdb cannot stop")
        answers = output.split(MARK)[1:]
        self.assertEqual(len(answers), len(steps), output)
        for (given, *expected), answer in zip(steps, answers):
            pattern = "(?s:.*)".join(re.escape(text).replace(re.escape("..."), ".*") for text in expected)
            self.assertTrue(re.search(pattern, answer), f"`{given}` should print {expected}:\n{answer}\nin:\n{output}")
        return output

    def test_the_walk_through(self):
        text = Page("docs/gdb.md").blocks("console")[0]
        shell, *entries = text.split("(gdb) ")
        build, start = (shlex.split(command[2:]) for command in shell.splitlines())
        self.assertEqual((build[0], build[-2], start[:3]), ("nvcc", "-o", ["ocelot", "gdb", "--"]))
        shutil.copy(compile_cuda(ROOT / build[-3], *build[1:-3]), self.folder / build[-1])
        self.converse(start[3:], *([text + "\n" * (text[0] == "$") for text in entry.splitlines()] for entry in entries))

    def test_one_thread_steps_past_barriers_and_shuffles(self):
        self.converse(
            [program()],
            f"break {at('loads')} if tid == 69",
            f"tbreak {at('launches')}",
            ("run", "main (argc=1", "// launches"),
            ("print values[69]", "= 207\n"),
            ("continue", "reverse (data=0x", "// loads", "[Switching to CUDA block (1,0,0), thread (5,0,0)]"),
            ("bt", f"#0  reverse (data=...{at('loads')}"),
            ("print tid", "= 69\n"),
            ("print data[tid]", "= 207\n"),
            ("print threadIdx", "= {x = 5, y = 0, z = 0}"),
            ("print gridDim.x * blockDim.x + warpSize", "= 160\n"),
            ("next", "// leads"),
            ("next", "// waits"),
            ("next", "// mirrors"),
            ("print tile[61]@3", "= {375, 378, 381}"),
            ("print leader", "= 1064\n"),
            ("next", "// shuffles"),
            ("next", "// adds"),
            ("info locals", "tid = 69\nvalue = 366\nnext = 369\n"),
            ("print data[1000000]", "Cannot access memory"),
            ("next 3", "The CUDA thread has ended"),
            ("continue", RESULTS, "exited normally"),
            ("run", "// loads", "[Switching to CUDA block (1,0,0), thread (5,0,0)]"),
        )

    def test_calls_and_types(self):
        self.converse(
            [program()],
            "cuda only thread 4",
            "break compute",
            ("run", "compute<float> (out=0x..., limit=6)", "int digits[4]", "thread (4,0,0)"),
            ("next 3", "// squares"),
            ("step", "square (x=0)", "// inlined"),
            ("bt", "#0  square (x=0)", f"#1  compute<float> ...{at('squares')}"),
            ("finish", "// squares"),
            (f"until {line('squares') + 1}", "int chosen = 7;"),
            ("x/2dw last - 1", "400\t9000"),
            ("ptype particle", "struct Particle : public Tagged", "float mass;"),
            ("print digits", "= {0, 10, 400, 9000}"),
            ("print last[-1]", "= 400\n"),
            ("print settings::weights", "= {1, 10, 100, 1000}"),
            f"tbreak {at('deepest')}",
            "continue",
            ("bt", *(f"factorial (n={n})" for n in (1, 2, 3, 4)), f"compute<float> ...{at('recurses')}"),
            "up 2",
            ("print n", "= 3\n"),
            ("finish", "factorial (n=4)", "Value returned is $... = 6\n"),
            ("step", "// joins"),
            ("print chosen", "= 31\n"),
            ("step", "makeParticle (id=4)"),
            ("finish", "= {<Tagged> = {tag = 4, rest = -4}, side = ...Right, mass = 2}"),
            "next",
            ("step", "widen (id=31)"),
            ("finish", "= {a = 31.25, b = 31.5, c = 31.75}"),
            "tbreak weight",
            ("continue", "g=2", "// in a method"),
            ("print this->mass", "= 2\n"),
            ("bt", "#0  ...weight", f"#1  ...operator()...{at('in a lambda')}", "#2  ...compute<float>"),
            ("finish", "Value returned is $... = 4\n"),
            ("print factorial(3)", "gdb cannot call a device function"),
            ("continue", RESULTS),
            "delete",
            "tbreak weight",
            ("run", "// in a method"),
            "return 0",
            ("continue", "gdb cannot make a device function return", RESULTS),
        )

    def test_a_variable_is_where_its_own_branch_has_left_it(self):
        self.converse(
            [program()],
            f"break {at('the other way')}",
            ("run", "thread (6,0,0)"),
            ("print chosen", "= 7\n"),
            ("continue", "thread (7,0,0)"),
            "next",
            ("print scratch[0]", "= 2.5\n"),
            ("continue", RESULTS),
        )

    def test_changes_reach_the_kernel(self):
        self.converse(
            [program()],
            f"break {at('mirrors')} if tid == 0",
            f"break {at('stores')} if tid == 69",
            f"break {at('joins')} if threadIdx.x == 4",
            "run",
            "set var tile[63] = 1189",
            ("watch leader", "gdb does not see what kernels write"),
            "delete 4",
            "continue",
            "set var value = -5",
            "continue",
            "set var digits[3] = 0",
            "set var launches = 100",
            "set var limit = 1",
            ("continue", "gdb cannot change a constant or a kernel's parameter", "1189 -5 157480 135.25 9121.25"),
        )

    def test_other_threads(self):
        self.converse(
            [program()],
            ("cuda thread 1", "The program is not being run."),
            ("cuda only warp 1", "Expected `block X,Y,Z` or `thread X,Y,Z` but found `warp 1`."),
            "cuda only block 1",
            f"break {at('loads')}",
            ("run", "block (1,0,0), thread (0,0,0)"),
            ("continue", "block (1,0,0), thread (1,0,0)"),
            ("cuda thread 40", "that thread has not begun"),
            ("cuda thread 64", "there is no such thread"),
            ("cuda block 2", "there is no such block"),
            ("cuda block 0", "that block has ended"),
            ("cuda", "CUDA block (1,0,0), thread (1,0,0)"),
            "cuda only block (1,0,0) thread (40,0,0)",
            ("continue", "thread (40,0,0)"),
            ("cuda thread 3", "// waits", "block (1,0,0), thread (3,0,0)"),
            ("print tid", "= 67\n"),
            ("next", "// mirrors"),
            ("print tid", "= 67\n"),
            ("continue", RESULTS),
        )

    def test_an_interrupted_kernel(self):
        self.converse(
            [program(), "spin"],
            ("run", "SIGINT"),
            ("cuda", "spin (state=0x", "thread (0,0,0)"),
            "set var *state = 2",
            ("continue", RESULTS),
        )

    def test_mistakes_stop_in_their_thread(self):
        self.converse(
            [program(), "mistake", 0],
            ("run", "a bad access", "// overruns", "thread (1,0,0)"),
            ("print index", "= 100\n"),
            ("run mistake 1", "a failed assertion", "// asserts", "thread (3,0,0)"),
            ("continue", "index != 300` failed"),
            ("run mistake 2", "a breakpoint instruction", "thread (4,0,0)"),
            ("bt", f"mistake ...{at('breaks')}"),
            ("continue", "stopping gdb: ...trap", "thread (5,0,0)"),
            ("bt", f"mistake ...{at('traps')}"),
            ("run host", "SIGSEGV", "// reads on the host"),
            ("print data[2]", "= 6\n"),
        )
        self.converse([program(), "mistake", 0], ("run", "// overruns", "thread (1,0,0)"), flags=("--check", "none"))

    def test_a_breakpoint_on_a_call_of_the_static_runtime(self):
        self.converse(
            [program()],
            "break cudaMemset",
            ("run", "cudaMemset"),
            ("bt", "#1  ... in main"),
            ("continue", RESULTS),
        )

    def test_lines_without_variables(self):
        self.converse(
            [program("-lineinfo")],
            f"break {at('stores')}",
            ("run", "reverse ()", "// stores"),
            ("print threadIdx.x", "= 0\n"),
            ("print tid", 'No symbol "tid"'),
            "delete",
            ("continue", RESULTS),
        )

    def test_relocatable_code_in_an_odd_folder(self):
        folder = self.folder / "Zoë's work"
        folder.mkdir()
        self.converse(
            [shutil.copy(program("-g", "-G", "-rdc=true"), folder)],
            "break reverse if threadIdx.x == 9",
            ("run", "// first", "thread (9,0,0)"),
            TMPDIR=folder,
        )

    def test_a_module_that_is_loaded_later(self):
        ptx = compile_cuda(ROOT / "examples" / "smooth.cu", "-G", "-ptx")
        client = f"""
from ctypes import *
cuda, context, module, kernel, data = CDLL("libcuda.so.1"), c_void_p(), c_void_p(), c_void_p(), c_void_p()
cuda.cuInit(0), cuda.cuDevicePrimaryCtxRetain(byref(context), 0), cuda.cuCtxSetCurrent(context)
cuda.cuModuleLoad(byref(module), {bytes(ptx)!r}), cuda.cuModuleGetFunction(byref(kernel), module, b"_Z6smoothPf")
cuda.cuMemAlloc_v2(byref(data), c_size_t(512))
cuda.cuLaunchKernel(kernel, 2, 1, 1, 64, 1, 1, 0, None, pointer(pointer(data)), None), cuda.cuCtxSynchronize()
"""
        self.converse(
            [sys.executable, self.write("client.py", client)],
            "break smooth.cu:14 if tid == 100",
            ("run", "block (1,0,0), thread (36,0,0)"),
        )

    def test_flags_of_compute_sanitizer_do_not_go_to_gdb(self):
        flags = ("--leak-check", "full", "--force-blocking-launches", "--quiet")
        self.converse(["echo", "ran"], ("run", "ran\n", "exited normally"), flags=flags)

    def test_bad_starts(self):
        self.assert_fails(self.execute(OCELOT, "gdb", "./absent"), 127, "no such file")
        self.assert_fails(self.execute(OCELOT, "gdb", "--batch"), 2, "name the program")
        self.assert_fails(self.execute(OCELOT, "gdb", program(), PATH=self.folder), 127, "gdb is not on PATH")
        plain = compile_cuda(ROOT / "examples" / "matrix_multiply.cu")
        self.assert_fails(self.execute(OCELOT, "gdb", "--batch", "-nx", plain), 0, "build it with nvcc -g -G")


if __name__ == "__main__":
    unittest.main()
