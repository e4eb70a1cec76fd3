"""Heavy loads, kernels that never end, and programs that do unusual things to their process."""

import os
import pty
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path

from harness import DEVICES, OCELOT, ROOT, TIMEOUT, EndToEnd, Result, compile_cuda, line_of, needs_llvm, unless_sanitized

SOURCE = "endurance.cu"
ANSWER = "cudaSuccess\n42\n"
UNLOADED = r"""#include <cstdio>
__device__ int total;
__global__ void count() {
  while (atomicAdd(&total, 1) < 999999) {}
  printf("%d\n", total);
}
extern "C" void start() { count<<<1, 1>>>(); }
"""
LOAD_TWICE = """import _ctypes, ctypes, sys
for _ in range(2):
    library = ctypes.CDLL(sys.argv[1])
    library.start()
    _ctypes.dlclose(library._handle)
sys.exit(ctypes.CDLL("libcudart.so.13").cudaDeviceSynchronize())
"""


def program() -> Path:
    return compile_cuda(SOURCE, "-lineinfo")


class Loads(EndToEnd):
    def situation(self, name: str, *flags: str) -> Result:
        return self.ocelot_run(program(), name, flags=flags)

    def test_sixteen_threads_on_128_streams(self) -> None:
        for checks in ("memory", "all"):
            self.assert_prints(self.situation("manyThreads", "--check", checks), "16\n")

    @unless_sanitized("freed memory is held back")
    def test_a_million_launches_leave_memory_flat(self) -> None:
        # The default device would load LLVM on the way.
        for device in DEVICES:
            self.assert_prints(self.situation("millionLaunches", "--device", device), "cudaSuccess\n1000000 flat\n")

    def test_an_allocation_over_4_gb(self) -> None:
        for flags in (("--device", "emulated", "--check", "all"), ("--device", DEVICES[-1], "--checkpoint", "saved")):
            result = self.situation("vastAllocation", "--memory-size", "8G", *flags)
            self.assert_prints(result, "cudaSuccess\n4 9 3\ncudaSuccess\n")
        result = self.execute(OCELOT, "replay", "--memory-size", "8G", "--memory-limit", "8000", "saved")
        self.assert_prints(result, "1 passed, 0 failed\n")

    def test_running_out_of_memory_is_an_error_that_passes(self) -> None:
        result = self.situation("outOfMemory", "--memory-size", "64M")
        self.assert_prints(result, "cudaErrorMemoryAllocation\n" * 10 + "64\n" + ANSWER)

    @unless_sanitized("it would take too much memory")
    def test_a_million_threads_each_call_malloc(self) -> None:
        self.assert_prints(self.situation("millionBlocks"), "cudaSuccess\n1048576\n")

    def test_a_grid_of_100_million_threads(self) -> None:
        self.assert_prints(self.situation("vastGrid"), "cudaSuccess\n390625\n")


class Processes(EndToEnd):
    def test_fork_and_exec(self) -> None:
        result = self.ocelot_run(program(), "forkAndExec")
        self.assertEqual(result.stdout, f"{ANSWER}child 0\ncudaErrorInitializationError\nchild 0\n{ANSWER}child 0\n{ANSWER}")
        self.assert_fails(result, 0, "forked after its parent's first CUDA call")

    @needs_llvm
    def test_exit_while_a_kernel_is_being_compiled(self) -> None:
        self.write("configure.ocelot", "executive: {devices: llvm, cacheKernels: false}")
        for situation in ("exitWhileCompiling", "exitOnAnotherThread"):
            for delay in range(0, 80_000, 10_000):
                with self.subTest(situation, delay=delay):
                    result = self.ocelot_run(program(), situation, CPU_MICROSECONDS=delay)
                    self.assertEqual((result.status, result.stdout), (0, "started\n"), result)

    def test_dlclose_waits_for_the_librarys_kernel(self) -> None:
        library = compile_cuda(self.write("unloaded.cu", UNLOADED), "-shared", "-Xcompiler", "-fPIC")
        self.assert_prints(self.ocelot_run(sys.executable, "-c", LOAD_TWICE, library), "1000000\n" * 2)

    def test_own_handlers_for_faults_and_timers(self) -> None:
        for checks in ("memory", "memory,stream"):
            self.assert_prints(self.ocelot_run(program(), "ownHandlers", flags=("--check", checks)), "100000\ncaught\n")

    @unless_sanitized("a process can have only one")
    def test_a_program_built_with_address_sanitizer(self) -> None:
        sanitized = compile_cuda("answer.cu", "-Xcompiler", "-fsanitize=address")
        for flags in (("--check", "all"), ("--device", DEVICES[-1])):
            self.assert_prints(self.ocelot_run(sanitized, flags=flags, ASAN_OPTIONS="detect_leaks=0"), "42 on Ocelot\n")

    @unless_sanitized("a process can have only one")
    def test_cufft_in_a_program_built_with_address_sanitizer(self) -> None:
        source = ROOT / "tests/acceptance/programs/libraries/cufft_real.cu"
        result = self.ocelot_run(
            compile_cuda(source, "-lcufft", "-Xcompiler", "-fsanitize=address"), ASAN_OPTIONS="detect_leaks=0"
        )
        self.assert_prints(result, source.with_suffix(".expected").read_text())

    @needs_llvm
    def test_a_home_folder_that_cannot_be_written(self) -> None:
        result = self.ocelot_run(program(), "answer", flags=("--device", "llvm"), HOME="/dev/null", XDG_CACHE_HOME="")
        self.assert_prints(result, ANSWER)

    def test_paths_with_spaces_and_accents(self) -> None:
        name = "mes données (1)"
        (self.folder / name).mkdir()
        copy = shutil.copy(program(), self.folder / name / "é x")
        self.write(f"{name}/réglages.ocelot", f'trace: {{instruction: true, database: "{name}/tracé/database.trace"}}')
        flags = ("--config", f"{name}/réglages.ocelot", "--checkpoint", f"{name}/gardé", "--log-file", f"{name}/journal é")
        self.assert_prints(self.ocelot_run(copy, "answer", flags=flags, TMPDIR=self.folder / name), ANSWER)
        self.assertIn(f"passed {name}/gardé/check0.trace", self.execute(OCELOT, "replay", "--verbose", name).stdout)
        self.assertIn("add", self.execute(OCELOT, "report", f"{name}/tracé").stdout)
        self.assertIn("Every kernel can run", self.execute(OCELOT, "parse", copy).stdout)


class EndlessKernels(EndToEnd):
    def assert_stopped(self, findings: list[dict], kind: str, text: str = "// Never 0.") -> None:
        (finding,) = findings
        self.assertEqual((finding["kind"], finding["locations"][0]["line"]), (kind, line_of(SOURCE, text)), finding)

    def start_endless(self, name: str, **variables: object) -> subprocess.Popen[str]:
        """Returns once the launch has taken long enough for Ocelot to catch signals."""
        script = 'echo $$; exec env --default-signal "$@"'
        process = self.start(OCELOT, "run", "--report", "report.json", "sh", "-c", script, "sh", program(), name, **variables)
        status = Path(f"/proc/{int(process.stdout.readline())}/status")
        while not int(status.read_text().partition("SigCgt:")[2].split()[0], 16) >> signal.SIGTERM - 1 & 1:
            time.sleep(0.01)
        return process

    def test_timeout(self) -> None:
        for flags in (("--device", "emulated", "--check", "none"), ("--device", "llvm")):
            result = self.ocelot_run(program(), "neverEnds", flags=("--timeout", "1", *flags))
            self.assert_fails(result, 1, "did not finish within 1 second, at endurance.cu:", "32 threads of 1 block were at")
            self.assertEqual(result.stdout, "started\n")
            self.assert_stopped(result.findings, "timeout")

    def test_timeout_ends_a_host_that_waits_by_itself(self) -> None:
        self.write("configure.ocelot", "executive: {timeout: 1}, report: {errorExitCode: 9}")
        result = self.ocelot_run(program(), "hostSpins")
        self.assert_fails(result, 9, "kernel await(", "it had started 4 of 4 blocks")

    def test_ctrl_c_and_sigterm(self) -> None:
        for number, blocking in ((signal.SIGINT, 0), (signal.SIGINT, 1), (signal.SIGTERM, 0)):
            with self.subTest(number.name, blocking=blocking):
                process = self.start_endless("neverEnds", CUDA_LAUNCH_BLOCKING=blocking)
                os.killpg(process.pid, number)
                self.assertEqual(process.wait(TIMEOUT), -number)
                self.assertIn(f"at endurance.cu:{line_of(SOURCE, '// Never 0.')}", process.stderr.read())
                self.assert_stopped(self.read_report(), "interrupted")

    def test_ctrl_c_ends_a_program_whose_handler_does_not(self) -> None:
        process = self.start_endless("handlerThatOnlyNotes")
        process.send_signal(signal.SIGINT)
        self.assertEqual((process.wait(TIMEOUT), process.stdout.read()), (-signal.SIGINT, "noted\nstarted\n"))
        self.assert_stopped(self.read_report(), "interrupted")

    def test_a_handler_may_end_the_kernel_itself_and_is_put_back(self) -> None:
        result = self.ocelot_run("env", "--default-signal", program(), "handlerThatEndsTheKernel")
        self.assert_prints(result, "cudaSuccess\n1 1\n")


class Progress(EndToEnd):
    def on_terminal(self, *arguments: object, until: bytes) -> tuple[bytes, int]:
        """What the command writes, and its status. Ctrl-C is typed once that text has come."""
        child, terminal = pty.fork()
        if child == 0:
            os.chdir(self.folder)
            os.execvp("env", ["env", "--default-signal", "TERM=xterm", "NO_COLOR=1", str(OCELOT), *map(str, arguments)])
        output = b""
        with os.fdopen(terminal, "r+b", 0) as stream:
            try:
                while chunk := stream.read(4096):
                    if until in output + chunk and until not in output:
                        stream.write(b"\x03")
                    output += chunk
            except OSError:
                pass  # The command has ended.
        return output, os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])

    def test_a_long_launch(self) -> None:
        command = ("run", "--timeout", TIMEOUT, program(), "neverEnds")
        output, status = self.on_terminal(*command, until=b"started 1 of 1 block\x1b[K")
        self.assertEqual(status, -signal.SIGINT)
        self.assertRegex(output, rb"==Ocelot== endless: \d+ s, .*\x1b\[K==Ocelot== error: .* was interrupted")

    def test_a_replay(self) -> None:
        self.ocelot_run(program(), "answer", flags=("--checkpoint", "saved"))
        output, status = self.on_terminal("replay", "saved", until=b"never")
        self.assertEqual(status, 0)
        self.assertRegex(output, rb"==Ocelot== replayed 1 of 1.*\x1b\[K1 passed, 0 failed\r\n$")


if __name__ == "__main__":
    unittest.main()
