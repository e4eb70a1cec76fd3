"""What the tests of cuBLAS, cuFFT and cuRAND share."""

import json
from collections.abc import Iterable
from pathlib import Path

from checkpoint_harness import CheckpointTest
from harness import OCELOT, compile_cuda, line_of, lines_in


class LibraryTest(CheckpointTest):
    """The argument of its program names a situation."""

    SOURCE: str
    LIBRARIES: tuple[str, ...]

    @classmethod
    def program(cls) -> Path:
        return compile_cuda(cls.SOURCE, "-g", "-lineinfo", *cls.LIBRARIES)

    def assert_correct(self, outputs: dict[str, str]) -> None:
        program = self.program()
        for situation, output in outputs.items():
            with self.subTest(situation):
                self.assert_prints(self.ocelot_run(program, situation, flags=("--check", "all")), output)

    def assert_found_at_the_call(self, mistakes: Iterable[tuple[str, str, str, str, str]]) -> None:
        """Each has the situation, its output, and the kind, the mark of the line and part of the message of its one finding."""
        program = self.program()
        for situation, output, kind, mark, phrase in mistakes:
            with self.subTest(situation):
                result = self.ocelot_run(program, situation, flags=("--check", "all"))
                self.assertEqual((result.stdout, [found["kind"] for found in result.findings]), (output, [kind]), result)
                self.assertIn(phrase, result.findings[0]["message"])
                self.assertIn(line_of(self.SOURCE, f"// {mark}"), lines_in(self.SOURCE, result.findings))

    def assert_profiled(self, situation: str, names: Iterable[str], calls: int, runs: int) -> None:
        """Each function was called so often, and its work ran so often."""
        self.execute(OCELOT, "profile", "--json", "profile.json", "--", self.program(), situation)
        profile = json.loads((self.folder / "profile.json").read_text())
        for name in names:
            for table, count in (("apiCalls", calls), ("kernels", runs)):
                self.assertEqual([row["calls"] for row in profile[table] if row["name"] == name], [count], (name, table))
