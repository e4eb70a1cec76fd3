"""`ocelot run` as a parent process: its arguments, streams, signals, exit status and report."""

import json
import os
import signal
import sys
import unittest

from harness import OCELOT, TIMEOUT, EndToEnd, Result, compile_cuda, line_of, unless_sanitized


class CommandLine(EndToEnd):
    def test_help_and_version(self):
        self.assertRegex(self.execute(OCELOT, "--version").stdout, r"^ocelot \d+\.\d+\.\d+\n$")
        self.assertIn("run", self.execute(OCELOT, "--help").stdout)
        result = self.execute(OCELOT, "run", "--help")
        self.assertEqual(result.status, 0)
        for flag in ("--device", "--check", "--report", "--error-exitcode", "--workers", "--seed", "--config"):
            self.assertIn(flag, result.stdout)

    def test_bad_usage_starts_nothing(self):
        for words, phrase in (
            ([], "name a command"),
            (["walk"], "walk"),
            (["run"], "name the program"),
            (["run", "--workers", "2", "--"], "name the program"),
            (["run", "--wokers", "2", "echo"], "--wokers"),
            (["run", "--workers", "--", "echo"], "--workers"),
            (["run", "--workers", "many", "echo"], "many"),
            (["run", "--check", "memroy", "echo"], "memroy"),
            (["run", "--config", "absent.ocelot", "echo"], "absent.ocelot"),
            (["run", "--report", "/dev/null/report.json", "echo"], "report.json"),
        ):
            with self.subTest(words=words):
                result = self.execute(OCELOT, *words)
                self.assert_fails(result, 2, phrase)
                self.assertEqual(result.stdout, "")

    def test_arguments_reach_the_program_as_typed(self):
        arguments = ["--workers", "--help", "--", "++", "%%", "[a,b]", "", "two words", "parse", "-x=1"]
        for flags in ([], ["--"], ["--workers", "1"], ["--seed=3", "--device", "emulated", "--"]):
            with self.subTest(flags=flags):
                result = self.execute(OCELOT, "run", *flags, "printf", "%s\n", *arguments)
                self.assert_prints(result, "".join(f"{argument}\n" for argument in arguments))

    def test_programs_that_cannot_start(self):
        self.write("plain", "")
        self.write("x.cu", "")
        self.write("garbage", "\x7fELF").chmod(0o755)
        self.write("script", "#!/no/such/shell\n").chmod(0o755)
        for program, status, phrase in (
            ("./absent", 127, "build the program first"),
            ("no-such-program", 127, "not found on PATH"),
            ("plain", 127, "write ./plain"),
            ("", 127, "empty"),
            ("./plain", 126, "chmod +x"),
            ("./x.cu", 126, "Compile it with nvcc"),
            ("./", 126, "folder"),
            ("./garbage", 126, "not a program for this machine"),
            ("./script", 126, "interpreter"),
        ):
            with self.subTest(program):
                result = self.ocelot_run(program)
                self.assert_fails(result, status, program, phrase)
                self.assertEqual(result.findings, [])


class WithoutCuda(EndToEnd):
    def test_streams_and_status_are_the_programs(self):
        result = self.ocelot_run("sh", "-c", "cat; echo two >&2; exit 42", stdin="one\n")
        self.assertEqual(result, Result(42, "one\n", "two\n"))

    @unless_sanitized("the C++ library is preloaded")
    def test_neither_the_emulator_nor_the_cpp_library_is_loaded(self):
        maps = self.ocelot_run("cat", "/proc/self/maps").stdout
        self.assertIn("libocelot_preload", maps)
        self.assertNotIn("libocelot.so", maps)
        self.assertNotIn("libstdc++", maps)

    def test_files_and_signal_state_are_as_without_the_launcher(self):
        ignore = ["env", "--ignore-signal=CHLD,HUP", "--block-signal=USR1"]
        for command in (["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"], ["ls", "/proc/self/fd"]):
            self.assertEqual(self.execute(*ignore, OCELOT, "run", *command), self.execute(*ignore, *command))

    def test_sanitized_programs(self):
        self.write("main.c", "int main(void) { return 7; }")
        self.assert_prints(self.execute("gcc", "-fsanitize=address", "main.c"), "")
        self.assertEqual(self.ocelot_run("./a.out", ASAN_OPTIONS="detect_leaks=0"), Result(7, "", ""))

    def test_no_temporary_files_remain(self):
        self.execute(OCELOT, "run", "sh", "-c", "kill -KILL $$", TMPDIR=self.folder)
        self.assertEqual(list(self.folder.iterdir()), [])


class Signals(EndToEnd):
    def start_sleeper(self, preparation=""):
        script = f"import signal, sys, time\n{preparation}\nprint(flush=True)\ntime.sleep({TIMEOUT * 2})"
        process = self.start(OCELOT, "run", "--report", "report.json", sys.executable, "-c", script, TMPDIR=self.folder)
        process.stdout.readline()
        return process

    def test_a_signal_is_passed_on_and_ends_both(self):
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGUSR1):
            with self.subTest(number.name):
                process = self.start_sleeper(f"signal.signal({number}, signal.SIG_DFL)")
                process.send_signal(number)
                self.assertEqual(process.wait(TIMEOUT), -number)
                self.assertEqual(self.read_report(), [])

    def test_the_program_may_handle_it(self):
        process = self.start_sleeper("signal.signal(signal.SIGTERM, lambda *_: sys.exit(9))")
        process.terminate()
        self.assertEqual(process.wait(TIMEOUT), 9)

    def test_killing_the_launcher_kills_the_program(self):
        process = self.start_sleeper()
        process.kill()
        self.assertEqual(process.communicate(timeout=TIMEOUT), ("", ""))  # Nothing holds the pipes.


class Findings(EndToEnd):
    def setUp(self):
        super().setUp()
        self.program = compile_cuda("overrun.cu")

    def assert_overrun(self, findings):
        self.assertEqual({finding["kind"] for finding in findings}, {"out-of-bounds"})
        places = [(os.path.basename(place["file"]), place["line"]) for place in findings[0]["locations"]]
        self.assertIn(("overrun.cu", line_of("overrun.cu", "values[threadIdx.x]")), places)

    def test_exit_status(self):
        for flags, ending, status in (
            ([], 0, 1),
            ([], 5, 5),
            (["--error-exitcode", "77"], 0, 77),
            (["--error-exitcode", "77"], 5, 5),
            (["--error-exitcode", "0"], 0, 0),
            ([], -signal.SIGSEGV, -signal.SIGSEGV),
            ([], -signal.SIGKILL, -signal.SIGKILL),
        ):
            with self.subTest(flags=flags, ending=ending):
                result = self.ocelot_run(self.program, ending, flags=flags)
                self.assertEqual((result.status, result.stdout), (status, ""))
                self.assert_overrun(result.findings)

    def test_check_none(self):
        result = self.ocelot_run(self.program, flags=["--check", "none"])
        self.assertEqual((result.status, result.findings), (0, []))

    def test_findings_of_descendants_count_whatever_their_parents_return(self):
        result = self.ocelot_run("sh", "-c", 'cd /; "$0" & "$0" 3; wait; true', self.program)
        self.assertEqual(result.status, 1)
        self.assert_overrun(result.findings)

    def test_flags_override_the_file(self):
        self.write("configure.ocelot", "{ trace: { memoryChecker: { enabled: false } } }")
        self.assertEqual(self.ocelot_run("sh", "-c", 'cd /; "$0"', self.program).findings, [])
        self.assert_overrun(self.ocelot_run(self.program, flags=["--check", "memory"]).findings)

    def test_config_names_another_file(self):
        self.write("quiet.ocelot", "{ trace: { memoryChecker: { enabled: false } } }")
        self.assertEqual(self.ocelot_run(self.program, flags=["--config", "quiet.ocelot"]).findings, [])

    def test_report_replaces_an_old_one(self):
        self.write("report.json", json.dumps({"findings": [{"kind": "stale"}] * 100}))
        self.assertEqual(self.ocelot_run("true").findings, [])


class OcelotConfig(EndToEnd):
    def answer(self, *flags):
        result = self.execute("OcelotConfig", *flags)
        self.assertEqual((result.status, result.stderr, result.stdout.count("\n")), (0, "", 1))
        return result.stdout.strip()

    def test_folders_hold_their_files(self):
        for flag, file in (("-b", "ocelot"), ("-L", "libocelot.so"), ("-i", "ocelot/trace/generator.h"), ("-p", "bin")):
            self.assertTrue(os.path.exists(f"{self.answer(flag)}/{file}"), flag)

    def test_answers_combine(self):
        self.assertEqual(self.answer("--cxxflags", "-l"), f"{self.answer('-x')} {self.answer('--libs')}")
        self.assertEqual(f"ocelot {self.answer('-v')}\n", self.execute(OCELOT, "--version").stdout)

    def test_bad_usage(self):
        for words in ([], ["--nonsense"], ["-l", "extra"]):
            result = self.execute("OcelotConfig", *words)
            self.assert_fails(result, 2, "Usage")
            self.assertEqual(result.stdout, "")


if __name__ == "__main__":
    unittest.main()
