"""`ocelot debug`: each command, the other ways in, and the terminal."""

import os
import pty
import random
import re
import select
import signal
import unittest

from harness import OCELOT, ROOT, TIMEOUT, EndToEnd, compile_cuda, line_of
from manual import Page

PROMPT = "(ocelot-dbg) "
RESULTS = "results 636 -627 -16775\n"
EXITED = "[The program exited normally]\n"


def line(remark):
    return line_of("debugged.cu", f"// {remark}")


def at(remark):
    """How a stop at that line ends."""
    return f"// {remark}\n"


def program():
    return compile_cuda("debugged.cu", "-g", "-G")


class Debugging(EndToEnd):
    def converse(self, commands, *words):
        """What is printed after each command, errors included."""
        text = "".join(f"{command}\n" for command in commands)
        result = self.execute("sh", "-c", 'exec "$@" 2>&1', "sh", OCELOT, "debug", *words, stdin=text)
        self.assertEqual(result.status, 0, result.stdout)
        return result.stdout.split(PROMPT)[1:-1]

    def check(self, *steps, mode=None, words=None):
        """Each step is a command, or a command and the texts that it prints, in order."""
        steps = [(step,) if isinstance(step, str) else step for step in steps]
        answers = self.converse([step[0] for step in steps], *(words or [program(), *filter(None, [mode])]))
        self.assertEqual(len(answers), len(steps), answers)
        for (command, *texts), answer in zip(steps, answers):
            self.assertRegex(answer, "(?s)" + ".*".join(map(re.escape, texts)), command)
        return answers


class Breakpoints(Debugging):
    def test_at_a_line_each_warp_stops_once(self):
        self.check(
            (f"break debugged.cu:{line('loads')}", f"Breakpoint 1 at debugged.cu:{line('loads')}.\n"),
            ("run", "block (0,0,0), thread (0,0,0)", "Breakpoint 1, transform<<<(2,1,1),(64,1,1)>>>", "count=128"),
            ("continue", "thread (32,0,0), warp 1, lane 0"),
            ("", "block (1,0,0), thread (0,0,0)", at("loads")),
            ("print tid", "$1 = 64\n"),
            ("print data[tid]", "$2 = 640\n"),
            ("info breakpoints", "already hit 3 times"),
            "delete",
            ("continue", RESULTS + EXITED),
            ("continue", "The program is not being run."),
        )

    def test_kernels_functions_conditions_and_threads(self):
        self.check(
            "tbreak transform",
            "break square if value == 37",
            "break twice block 1 thread 5",
            ("break absent", "pending"),
            ("run", "Temporary breakpoint 1, transform", at("numbers")),
            ("continue", "thread (37,0,0)", "Breakpoint 2, square (value=37)"),
            ("continue", "block (1,0,0), thread (5,0,0)", "Breakpoint 3, twice (value=0)"),
            ("continue 2", "twice (value=2)"),
            ("run", "Breakpoint 2, square (value=37)"),
            "condition 2 missing > 0",
            ("run", "Error in testing condition", 'No symbol "missing"', "square (value=0)"),
        )

    def test_managing_them(self):
        self.check(
            f"break {line('loads')}",
            f"break {line('stores')}",
            "disable 1",
            ("ignore 2 3", "next 3 crossings"),
            ("run", "block (1,0,0), thread (32,0,0)", at("stores")),
            "enable 1",
            ("clear", "Deleted breakpoint 2"),
            ("run", at("loads")),
            ("break *0", "Breakpoint 3"),
            ("delete 9", "No breakpoint number 9."),
            "delete 1-2",
            ("continue", "Breakpoint 3"),
            ("detach", RESULTS + EXITED),
        )

    def test_commands_at_a_breakpoint(self):
        script = f"break {line('stores')} lane 1\ncommands\nsilent\nprintf \"%d \", tid\ncontinue\nend\nrun\n"
        result = self.execute(OCELOT, "debug", "--batch", "-x", self.write("script", script), program())
        self.assertIn("1 33 65 97 " + RESULTS, result.stdout)

    def test_a_breakpoint_cannot_quit(self):
        self.check(f"break {line('stores')}", "commands\nquit\nend", ("run", 'A breakpoint cannot run "quit".'))

    def test_every_launch(self):
        self.check(
            "set cuda break_on_launch application",
            ("run", "CUDA kernel 0"),
            ("continue", "CUDA kernel 1", "count=64"),
            ("kill", "killed"),
            ("kill", "not being run"),
            mode="twice",
        )

    def test_a_launch_that_the_program_does_not_wait_for(self):
        self.check("break square", ("run", at("squares")), "delete", ("continue", EXITED), mode="hasty")

    def test_watchpoints(self):
        self.check(
            f"tbreak {line('loads')}",
            "run",
            "watch tile[40]",
            ("continue", "New value = 400\nWritten by block (0,0,0), thread (40,0,0)"),
            "delete",
            "rwatch tile[40]",
            ("continue", "Value = 400\nRead by block (0,0,0), thread (23,0,0)", f"debugged.cu:{line('mirrors')}"),
            "delete",
            "next",
            "watch sum",
            ("continue", "Old value = 400\nNew value = 929\n"),
            "delete",
            "awatch data[100]",
            ("continue", "Value = 1000\nRead by block (1,0,0), thread (36,0,0)"),
            ("continue", "Old value = 1000\nNew value = 10916\n"),
            ("continue", EXITED),
            ("info watchpoints", "No breakpoints"),
        )

    def test_a_watchpoints_condition_is_tried_in_every_lane(self):
        self.check(
            f"tbreak {line('loads')}",
            "run",
            "watch tile if tid == 37",
            ("continue", "Written by block (0,0,0), thread (37,0,0)"),
            "delete",
            "watch calls if tid == 70",
            ("continue", "Written by block (1,0,0), thread (6,0,0)", at("counts")),
            ("continue", RESULTS + EXITED),
        )

    def test_watching_the_shared_memory_of_another_block(self):
        self.check(
            f"tbreak {line('borrows')} block 0",
            "run",
            ("print *other", "= 6\n"),
            "watch *other",
            ("reverse-continue", "Old value = 6", "Written by block (1,0,0)", at("shares")),
            mode="exchange",
        )


class Stepping(Debugging):
    def test_forwards(self):
        self.check(
            ("start", at("numbers")),
            ("cuda thread 3", "thread (3,0,0)"),
            ("next 3", at("waits"), at("mirrors")),
            ("next", at("calls square")),
            ("step", "square (value=3)", at("squares")),
            ("backtrace", "#0  square (value=3)", "#1  transform", f"debugged.cu:{line('calls square')}\n"),
            ("up", "#1  transform"),
            ("print sum", "= 600\n"),
            ("down", "#0  square"),
            ("frame 1", at("calls square")),
            "frame 0",
            ("finish", "Run till exit from #0", "Value returned is $2 = 9\n"),
            (f"advance {line('loops')}", at("loops")),
            ("step", "twice (value=0)", at("doubles")),
            ("backtrace full", "#0  twice", "#1  transform", "round = 0"),
            "finish",
            (f"until {line('branches')}", at("branches")),
            ("next", at("negates")),
            ("info lanes", "diverged", "* 3 ", "running"),
            ("info warps", "* 0 ", "0xaaaaaaaa 0x55555555 running"),
            ("finish", "not meaningful in the outermost frame"),
            ("continue", RESULTS),
        )

    def test_nested_inlined_calls(self):
        self.check(
            f"tbreak {line('calls relay')} block 0",
            (f"tbreak {line('has only inlined code')} block 0", f"debugged.cu:{line('has only inlined code')}."),
            "run",
            ("step", "relay (", at("relays")),
            ("step", "bump (", at("bumps")),
            ("continue", "Temporary breakpoint 2, exchange", at("has only inlined code")),
            ("next", at("parts")),
            ("reverse-next", at("has only inlined code")),
            ("reverse-next", at("calls relay")),
            ("next", at("has only inlined code")),
            mode="exchange",
        )

    def test_instructions(self):
        answers = self.check("start", "print $pc", "stepi", "nexti 2", "print $pc", "reverse-stepi", "reverse-nexti")
        first = int(answers[1].split()[-1])
        shown = [int(number) - first for number in re.findall(r"=> (\d+):", "".join(answers))]
        self.assertEqual(shown, [1, 2, 3, 2, 1])

    def test_backwards(self):
        self.check(
            f"break {line('counts')} if tid == 67",
            "run",
            ("print data[tid]", "= -5735\n"),
            ("reverse-step", at("stores")),
            ("print data[tid]", "= 670\n"),
            ("reverse-next", at("negates")),
            ("print sum", "= 5735\n"),
            "break square if value == 67",
            ("reverse-continue", "Breakpoint 2, square (value=67)"),
            ("reverse-finish", at("calls square")),
            "delete",
            "watch data[5]",
            ("reverse-continue", "Old value = -611\nNew value = 50\n", "block (0,0,0), thread (5,0,0)", at("stores")),
            ("print calls", "= 0\n"),
            ("reverse-continue", "No more reverse-execution history", at("numbers")),
            "delete",
            ("continue", RESULTS + EXITED),
        )

    def test_going_back_keeps_earlier_assignments_and_prints_once(self):
        answers = self.check(
            f"break {line('prints')}",
            "run",
            "set scratch[0] = 9",
            ("next", "proton 0 9\n"),
            "next",
            ("reverse-next", at("moves")),
            ("print scratch[0]", "= 9\n"),
            ("continue", EXITED),
            mode="describe",
        )
        self.assertEqual("".join(answers).count("proton 3 2\n"), 1)

    def test_launches_in_two_streams_take_turns(self):
        back = [("reverse-next", at("stores")), ("reverse-next", at("branches")), ("continue", at("counts"))]
        self.check(
            f"break {line('counts')} thread 0",
            "run",
            *back,
            "continue",
            *back,
            ("continue", "results 636 -627 -4615\n"),
            mode="streams",
        )

    def test_a_launch_that_waits_for_another_gets_it(self):
        self.check(("run", "results 1 ", EXITED), mode="handshake")

    def test_the_heap_cannot_go_back(self):
        self.check(f"break {line('frees')}", "run", ("reverse-step", "cannot go back: it calls"), mode="allocate")

    def test_the_focus_reaches_any_thread(self):
        self.check(
            f"tbreak {line('calls square')}",
            "run",
            ("cuda block 1 thread (40,0,0)", "Running on", "warp 1, lane 8", at("calls square")),
            ("print sum", "= 870\n"),
            ("info blocks", "* (1,0,0)", "1 running, 1 ended, 0 still to begin"),
            ("info cuda threads", "* (1,0,0)", "(32,0,0)-(63,0,0)", "running"),
            ("info cuda kernels", "(2,1,1)", "(64,1,1)", "transform(int*, int)"),
            ("cuda block 0", "Running back"),
            "cuda lane 2",
            ("print tid", "= 34\n"),
            "thread 35",
            ("cuda", "Current focus", "thread (35,0,0)"),
            ("cuda kernel block thread", "Current focus"),
            ("thread", "Current focus"),
            ("thread tid", 'Expected a number, but found "tid"'),
            ("cuda block 2", "no such block"),
            ("continue", RESULTS),
        )


class Values(Debugging):
    def stopped(self, *steps):
        self.check(f"break {line('prints')}", "run", *steps, mode="describe")

    def test_expressions(self):
        own = "{at = {x = 1, y = 2, z = 3}, colour = kGreen, small = 5, large = 300, history = {7, 8, 9}, next = 0x"
        self.stopped(
            ("print own", own),
            ("print own.next[3].history[1] * 2 + 0.5", "= 16.5\n"),
            ("print/x own.large", "= 0x12c\n"),
            ("print scratch[1]@2", "= {2, 3}\n"),
            ("print $[0] + $2", "= 18.5\n"),
            ("print spare", "= {0.5, 1.5}\n"),
            ("print kWeights", "= {0.5, 1.5, 2.5}\n"),
            ("print blockDim", "= {x = 2, y = 2, z = 1}\n"),
            ("print &particles[2] - particles", "= 2\n"),
            ("print *(unsigned*)&own.at.x == 0x3f800000 && own.colour != kRed", "= true\n"),
            ("print sizeof(Particle)", "= 32\n"),
            ("print *(int*)8", "Cannot access memory at address 0x8"),
            ("print own.mass", "no member named mass"),
            ("print 1 +", "syntax error"),
            ("print " + "(" * 500 + "1" + ")" * 500, "nested too deeply"),
            ("info locals", "scratch = {1.25, 2, 3, 4}\n", '"proton"'),
            ("info args", "particles = 0x", "seed = " + own),
            ("whatis own.at", "type = float3\n"),
            ("ptype own", "struct Particle {", "unsigned int large : 9;", "short history[3];", "} &"),
            ("x/3fw &own.at", ":\t1\t2\t3\n"),
            ("x/s name", '"proton"'),
            ("x/2i $pc", "=> "),
            ("lanes threadIdx.y", "* 0-1 ", " 0\n  2-3 ", " 1\n"),
            ('printf "%s %.1f\\n", name, scratch[3]', "proton 4.0\n"),
            ("echo a\\tb\\n", "a\tb\n"),
            "set print elements 4",
            ("x/2s name", '\t"prot"...\n', '\t"on"\n'),
        )

    def test_assignments_and_displays(self):
        self.stopped(
            "set own.small = 2",
            ("print own", "small = 2, large = 300"),
            "set var spare[0] = 10",
            ("display own.at.x", "1: own.at.x = 1\n"),
            ("info display", "1: own.at.x"),
            ("next 2", "1: own.at.x = 11\n"),
            "undisplay 1",
            ("info display", "no auto-display"),
        )

    def test_an_assignment_to_a_register_changes_the_result(self):
        self.check(f"tbreak {line('stores')}", "run", "set sum = 42", ("continue", "results 42 -627 "))

    def test_source_and_ptx(self):
        self.check(
            ("list square", at("squares")),
            (f"list {line('loads')},{line('waits')}", at("loads"), at("waits")),
            ("list", at("mirrors")),
            "start",
            ("disassemble", "PTX of transform(int*, int)", "=> ", "bar.sync"),
            ("disassemble square", 'The command "disassemble" takes no arguments.'),
            ("info cuda threads block 1", 'The info command "threads" takes no arguments.'),
            ("help lanes", "every lane"),
            ("frobnicate", "Undefined command"),
            ("re", "Ambiguous command"),
        )

    def test_line_information_alone(self):
        self.check(
            f"break {line('mirrors')}",
            ("run", at("mirrors")),
            ("print tid", "built with -G"),
            ("info locals", "without -G"),
            ("print tile[2]@2", "= {20, 30}\n"),
            ("info registers", "%r2            0x40               64\n"),
            ("lanes %r3", "* 0 ", "(31,0,0)           31\n"),
            ("next", at("calls square")),
            ("step", "square ()", at("squares")),
            ("reverse-continue", at("mirrors")),
            words=[compile_cuda("debugged.cu", "-lineinfo")],
        )

    def test_random_commands_do_no_harm(self):
        commands = re.findall(r"^  (\S+)", self.converse(["help"], program())[0], re.MULTILINE)
        ending = {"run", "start", "kill", "detach", "quit", "commands", "continue", "source"}
        commands = sorted(set(commands) - ending)
        words = "tid sum data tile[3] * & [ ] ( ) , @ = - / /x /3i 0 1 2 35 99999999999 block thread if $ %r1 \" ' lanes"
        chance = random.Random(1)
        lines = []
        for _ in range(8):
            lines += ["delete", "start", "next 4"]
            for _ in range(100):
                lines.append(" ".join([chance.choice(commands), *chance.choices(words.split(), k=chance.randrange(4))]))
        output = "".join(self.converse([*lines, "print 6 * 7"], "--check", "none", program()))
        self.assertNotRegex(output, "was killed|has ended\\.\n(?<!launch has ended\\.\n)|_M_|basic_string|bad optional")
        self.assertTrue(output.endswith("= 42\n"))


class Stops(Debugging):
    def test_at_a_finding_that_can_be_undone(self):
        self.check(
            ("run", "error: out-of-bounds", "Stopped at a finding", "thread (5,0,0)", at("overruns")),
            ("print index", "= 128\n"),
            "reverse-step",
            "set index = 5",
            ("continue", "results 1 1 1270\n", "exited with code 1"),
            "set stop-at-findings off",
            ("run", "exited with code 3"),
            mode="overrun",
        )

    def test_at_a_fault_without_checks(self):
        self.check(("run", "Stopped", at("overruns")), ("continue", "code 3"), words=["--check=none", program(), "overrun"])

    def test_at_a_race(self):
        self.check(("run", "finding: race", "thread (1,0,0), warp", at("races")), words=["--check=race", program(), "race"])

    def test_at_a_finding_that_is_made_after_the_thread_has_ended(self):
        self.check(
            ("run", "finding: uninitialized", "thread (9,0,0), warp 0", at("guesses")),
            ("print threadIdx.x", "= 9\n"),
            ("continue", "results", "exited with code 1"),
            words=["--check=init", program(), "guess"],
        )

    def test_at_a_finding_in_host_code(self):
        self.check(("run copy", "Stopped in host code"), ("backtrace", f"main at debugged.cu:{line('copies')}"))

    def test_at_an_assertion(self):
        self.check(
            "set args insist",
            ("run", "Assertion `value != 70` failed", "thread (7,0,0)", at("insists")),
            ("print value", "= 70\n"),
            ("continue", "exited with code 3"),
        )


class WaysIn(Debugging):
    def test_batch(self):
        script = self.write("script", "\ufeff# A comment\r\nbreak square\r\n\r\nrun\r\n")
        result = self.execute(OCELOT, "debug", "-q", "-batch", "-ex", "echo first", "-x", script, "-ex", "bt", program())
        self.assertEqual((result.status, result.stderr), (0, ""))
        self.assertRegex(result.stdout, "(?s)^firstBreakpoint 1 at.*#1  transform")

    def test_a_flag_of_compute_sanitizer_among_those_of_gdb(self):
        result = self.execute(OCELOT, "debug", "--tool", "racecheck", "--batch=yes", "-ex", "run", program(), "race")
        self.assertIn("Stopped at a finding: race", result.stdout)
        self.assertNotIn(PROMPT, result.stdout)

    def test_exit_statuses(self):
        batch = [OCELOT, "debug", "--batch"]
        self.write("script", "print 1\nprint nothing\nprint 3\n")
        result = self.execute(*batch, "-ex", "source script", "-ex", "print 4", program())
        self.assert_fails(result, 1, 'script:2: No symbol "nothing"')
        self.assertEqual(result.stdout, "$1 = 1\n$2 = 4\n")
        self.assert_fails(self.execute(*batch, "-x", self.write("loop", "source loop"), program()), 1, "too deeply")
        self.assertEqual(self.execute(*batch, "--return-child-result", "-ex", "run", "sh", "-c", "exit 7").status, 7)
        self.assert_fails(self.execute(*batch, "./missing"), 127, "no such file")
        self.assert_fails(self.execute(*batch, "./script"), 126, "not executable", "Nor is it a checkpoint")
        self.assert_fails(self.execute(*batch), 2, "name the program")
        self.assert_fails(self.execute(OCELOT, "debug", "--batch=perhaps", "true"), 2, "--batch: expected true or false")
        self.assert_fails(self.execute(*batch, "--device", "nvidia", program()), 2, "cannot be debugged")

    def test_a_script_that_runs_two_programs(self):
        self.check(
            ("break square block 1 warp 1", "pending"),
            ("run", "square (value=96)"),
            ("continue", RESULTS, "square (value=96)"),
            ("info breakpoints", "hit 2 times"),
            "kill",
            words=["sh", "-c", '"$0"; "$0"', program()],
        )

    def test_a_checkpoint(self):
        self.ocelot_run(program(), "twice", flags=["--checkpoint", "saved", "--workers", "1"])
        self.check(
            (f"break {line('mirrors')} thread 1", f"at debugged.cu:{line('mirrors')}"),
            ("run", "count=64"),
            ("print data[tid]", "= -627\n"),
            ("reverse-next", at("waits")),
            "delete",
            ("continue", "1 passed", "exited normally"),
            "start",
            words=["saved/check1.trace"],
        )

    def test_sources_that_have_moved(self):
        source = self.write("gone.cu", "__global__ void k() {\n  __brkpt();  // halts\n}\nint main() { k<<<1, 1>>>(); }\n")
        self.assertEqual(self.execute("nvcc", "-lineinfo", "gone.cu").status, 0)
        (self.folder / "new").mkdir()
        source.rename(self.folder / "new" / "gone.cu")
        self.check(("run", "brkpt", "2\tin "), "directory new", ("list", at("halts")), words=["./a.out"])

    def test_the_key_of_the_original(self):
        def run(settings, stdin, *arguments):
            self.write("configure.ocelot", f"{{trace: {{debugger: {{enabled: true, {settings}}}}}}}")
            return self.execute(OCELOT, "run", program(), *arguments, stdin=stdin)

        result = run('kernelFilter: "_Z9transformPii"', "s\np tid\nprint asm\nprint warp\nq\n")
        self.assertEqual((result.status, result.stderr), (0, ""))
        self.assertRegex(result.stdout, rf"(?s)// numbers.*// loads.*\$1 = 0.*=> .*Diverged.*{RESULTS}")
        self.assert_prints(run('kernelFilter: "other"', ""), RESULTS)
        self.assertEqual(run("alwaysAttach: true", "c\nc\n", "twice").stdout.count(PROMPT), 2)
        self.assertIn("$1 = 128", run("", "p index\n", "overrun").stdout)

    def test_the_walk_through(self):
        shell, *steps = Page("docs/debugger.md").blocks("console")[0].split(PROMPT)
        flags, source = re.match(r"\$ nvcc (.*) (\S+\.cu) ", shell).groups()
        steps = [step.split("\n", 1) for step in steps]
        answers = self.converse([command for command, _ in steps], compile_cuda(ROOT / source, *flags.split()))
        self.assertEqual(len(answers), len(steps))
        for (_, shown), answer in zip(steps, answers):
            self.assertRegex(answer, "(?s)^" + ".*".join(map(re.escape, shown.split("...\n"))) + r"\Z")

    def test_the_manual_names_every_command(self):
        page = (ROOT / "docs" / "debugger.md").read_text()
        for name in re.findall(r"^  (?:info (?=[a-z]))?(\S+)", self.converse(["help"], program())[0], re.MULTILINE):
            self.assertRegex(page, rf"`(info )?{name}[` ]")


class Terminal(EndToEnd):
    def open(self, *arguments, target=None):
        command = [str(word) for word in (OCELOT, "debug", target or program(), *arguments)]
        self.process, self.terminal = pty.fork()
        if self.process == 0:
            os.execve(OCELOT, command, {**os.environ, "TERM": "xterm", "XDG_STATE_HOME": str(self.folder)})
        self.addCleanup(self.close, self.process, self.terminal)
        self.type("", PROMPT)

    @staticmethod
    def close(process, terminal):
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
        os.close(terminal)

    def type(self, keys, *texts):
        os.write(self.terminal, keys.encode())
        shown = ""
        while not re.search("(?s)" + ".*".join(map(re.escape, texts)), shown):
            self.assertTrue(select.select([self.terminal], [], [], TIMEOUT)[0], shown)
            shown += os.read(self.terminal, 4096).decode(errors="replace")

    def test_editing_completion_and_history(self):
        left, up = "\x1b[D", "\x1b[A"
        self.open()
        self.type(f"print 63{left}*\n", "$1 = 18", PROMPT)
        self.type(f"{up}0\n", "$2 = 180", PROMPT)
        self.type("inf\tbr\t\n", "No breakpoints", PROMPT)
        self.open()
        self.type(f"{up}{up}\n", "$1 = 180")

    def test_interrupting_a_kernel(self):
        self.open("spin")
        self.type("tbreak spin\ncommands\nprint 6 * 7\ncontinue\nend\nrun\n", "$1 = 42")
        self.type("\x03", "Interrupted.", PROMPT)
        self.type("set data[0] = 4\n", "\n", PROMPT)
        self.type("continue\n", "results 4 ", "exited normally")

    def test_a_checkpoint_outlives_ctrl_c_and_shows_its_progress(self):
        self.ocelot_run(program(), flags=["--checkpoint", "saved"])
        self.open(target=self.folder / "saved")
        self.type("start\n", at("numbers").strip(), PROMPT)
        os.killpg(self.process, signal.SIGINT)
        self.type("continue\n", "replayed 1 of 1", "1 passed", "exited normally")

    def test_interrupting_a_program_that_reads_the_terminal(self):
        self.open("read")
        self.type("run\n", "ready")
        self.type("\x03", "Interrupted in host code", PROMPT)
        self.type("break spin\n", "Breakpoint 1 at", PROMPT)
        self.type("continue\n", "\n")
        self.type("\n", "Breakpoint 1, spin")


if __name__ == "__main__":
    unittest.main()
