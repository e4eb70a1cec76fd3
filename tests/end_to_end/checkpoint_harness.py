"""What the tests of checkpoints and of `ocelot replay` share."""

from pathlib import Path

from harness import OCELOT, EndToEnd, Result, compile_cuda


class CheckpointTest(EndToEnd):
    @staticmethod
    def program() -> Path:
        return compile_cuda("checkpointed.cu", "-lineinfo")

    def capture(self, *situation: str, flags: tuple[str, ...] = (), folder: str = "saved") -> Result:
        return self.ocelot_run(self.program(), *situation, flags=("--checkpoint", folder, *flags))

    def replay(self, *arguments: object, **variables: object) -> Result:
        return self.execute(OCELOT, "replay", *arguments, **variables)

    def assert_replays(self, result: Result, passed: int, failed: int = 0, status: int | None = None) -> None:
        self.assertEqual(result.stdout.splitlines()[-1:], [f"{passed} passed, {failed} failed"], result)
        self.assertEqual(result.status, min(failed, 1) if status is None else status, result)

    def listed(self, folder: str = "saved") -> list[str]:
        """Such as "launch 2 of scale"."""
        return [line.split(": ")[1].split(",")[0] for line in self.replay("--list", folder).stdout.splitlines()]
