"""The help, the man page, completion and colour."""

import os
import pty
import re
import shlex
import shutil
import subprocess
import unittest

from harness import BUILD, OCELOT, EndToEnd, compile_cuda, WITHOUT_SANITIZER


class Help(EndToEnd):
    def help_of(self, *command):
        return self.execute(OCELOT, *command, "--help").stdout

    def commands(self):
        commands = re.findall(r"^  (\w+)  ", self.help_of().partition("Subcommands:")[2].partition("\n\n")[0], re.MULTILINE)
        self.assertIn("run", commands)
        return commands

    def flags_of(self, command):
        options = self.help_of(command).partition("Options:")[2].partition("\n\n")[0]
        return set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", options, re.MULTILINE))

    def complete(self, *words):
        return [line.partition("\t")[0] for line in self.execute(OCELOT, "--complete", *words).stdout.splitlines()]

    def test_each_command_has_an_example(self):
        for command in self.commands():
            with self.subTest(command):
                self.assertRegex(self.help_of(command), rf"\n  .*ocelot {command}\b")

    def test_the_man_page_has_every_command_and_flag(self):
        page = BUILD / "share/man/man1/ocelot.1"
        text = self.execute(*WITHOUT_SANITIZER, "groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=500n", page)
        self.assertEqual((text.status, text.stderr), (0, ""))
        sections = dict(re.findall(r"^   ocelot (\w+)\n((?:(?: {7}.*)?\n)*)", text.stdout, re.MULTILINE))
        self.assertEqual(list(sections), self.commands())
        for command, section in sections.items():
            self.assertLessEqual(self.flags_of(command) - {"--help"}, set(re.findall(r"--[\w-]+", section)))
        self.assertIn(r"\-l, \-\-libs", page.with_name("OcelotConfig.1").read_text())

    def test_completion_has_every_command_and_flag(self):
        self.assertEqual(self.complete(""), ["words", *self.commands()])
        for command in self.commands():
            self.assertLessEqual(self.flags_of(command), set(self.complete(command, "--")))

    def test_completion_of_values(self):
        for line, answer in (
            ("run --device ''", ["words", "emulated", "llvm", "nvidia", "auto"]),
            ("run --check memory,s", ["words", "memory,sync", "memory,stream"]),
            ("run --check=r", ["words", "--check=race"]),
            ("run --check = r", ["words", "race"]),
            ("--check a", ["words", "all", "api"]),
            ("profile --work", ["words", "--workers"]),
            ("run --workers ''", ["words"]),
            ("run --report ''", ["files"]),
            ("run --checkpoint ''", ["folders"]),
            ("replay --jobs 2 ''", ["files"]),
            ("completion z", ["words", "zsh"]),
            ("run --verbose ct", ["program 3"]),
            ("run --check all -- ctest --", ["program 5"]),
            ("./a.", ["program 1"]),
        ):
            with self.subTest(line):
                self.assertEqual(self.complete(*shlex.split(line)), answer)

    def test_bash(self):
        script = """source <(ocelot completion bash); COMP_WORDS=(ocelot run --check s) COMP_CWORD=3
            _ocelot ocelot; echo "${COMPREPLY[@]}" """
        self.assert_prints(self.execute("bash", "-c", script), "sync stream\n")

    @unittest.skipUnless(shutil.which("fish"), "scripts/test --full installs fish")
    def test_fish(self):
        script = "ocelot completion fish | source; complete -C 'ocelot run --device=l'"
        self.assertEqual(self.execute("fish", "--no-config", "-c", script).stdout.split(), ["--device=llvm"])

    @unittest.skipUnless(shutil.which("zsh"), "scripts/test --full installs Zsh")
    def test_zsh(self):
        script = """compdef() {}; _describe() { print -l -- ${(P)2} }; source <(ocelot completion zsh)
            words=(ocelot run --sar) CURRENT=3; _ocelot"""
        self.assert_prints(self.execute("zsh", "-fc", script), "--sarif:Write the findings to this file as SARIF\n")

    def test_another_shell(self):
        self.assert_fails(self.execute(OCELOT, "completion", "csh"), 2, "bash, fish and zsh, not for 'csh'")


class Colour(EndToEnd):
    def on_terminal(self, *arguments, stream="stderr", **variables):
        terminal, inside = pty.openpty()
        environment = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, stream: inside}
        subprocess.run([OCELOT, *arguments], **streams, env=environment, cwd=self.folder)
        os.close(inside)
        with os.fdopen(terminal, "rb", 0) as screen:
            return screen.read(4096)

    def test_the_terminal_and_no_color_decide(self):
        self.assert_prints(self.execute("strip", "-o", "stripped", compile_cuda("answer.cu")), "")
        for program in ("./missing", "./stripped"):  # The launcher speaks, and the preloaded library.
            with self.subTest(program):
                self.assertRegex(self.on_terminal("run", program), rb"^==Ocelot== \x1b\[1;31merror:\x1b\[0m ")
                self.assertRegex(self.on_terminal("run", program, NO_COLOR="1"), rb"^==Ocelot== error: [^\x1b]*$")
                self.assertRegex(self.on_terminal("run", program, TERM="dumb"), rb"^==Ocelot== error: [^\x1b]*$")
                self.assertNotIn("\x1b", self.execute(OCELOT, "run", program, TERM="xterm").stderr)

    @unittest.skipUnless(shutil.which("gdb"), "it needs gdb")
    def test_gdb_follows_too(self):
        words = ("gdb", "-q", "-nx", "-ex", "show style enabled", "-ex", "quit", "true")
        self.assertIn(b"styling is enabled", self.on_terminal(*words, stream="stdout"))
        self.assertNotRegex(self.on_terminal(*words, stream="stdout", NO_COLOR="1"), rb"styling is enabled|\x1b\[\d+m")


if __name__ == "__main__":
    unittest.main()
