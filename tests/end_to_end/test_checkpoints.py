"""Capturing launches: what is kept, how much room it takes, and what survives."""

import os
import signal
import time
import unittest

from checkpoint_harness import CheckpointTest
from harness import OCELOT, ROOT


class Contents(CheckpointTest):
    def test_pointers_variables_textures_and_the_heap_replay(self) -> None:
        self.assert_prints(self.capture("pointers"), "walked to 519\ncudaSuccess\n")
        result = self.replay("--verbose", "saved")
        self.assert_replays(result, 3)
        self.assertIn("| walked to 519\n", result.stdout)
        for number in (2, 1):
            self.assert_replays(self.replay(f"saved/check{number}.trace"), 1)

    def test_a_texture_of_linear_memory_replays(self) -> None:
        self.capture("linear")
        self.assert_replays(self.replay("saved"), 1)

    def test_snapshots_of_all_memory_replay(self) -> None:
        self.write("configure.ocelot", "checkpoint: {allMemory: true}")
        self.capture("pointers")
        self.capture("alternate")
        self.assert_replays(self.replay("saved"), 9)
        self.assertIn("17,714 bytes in 8 buffers", self.replay("--list", "saved/check3.trace").stdout)

    def test_no_check_finds_anything_in_a_correct_launch(self) -> None:
        for situation in ("pointers", "alternate", "rereads"):
            self.capture(situation)
        result = self.replay("--check", "all", "saved")
        self.assert_replays(result, 20)
        self.assertEqual(result.stderr, "")

    def test_the_samples_of_version_1_replay(self) -> None:
        self.assert_replays(self.replay(ROOT / "tests/checkpoints/version1"), 4)

    def test_a_launch_that_fails_must_fail_again(self) -> None:
        self.capture("wild", flags=("--check", "none"))
        self.assertIn("failed with illegal-address", self.replay("--list", "saved").stdout)
        self.assert_replays(self.replay("saved"), 1)

    def test_other_streams_and_the_host_do_not_leak_into_a_launch(self) -> None:
        self.assert_prints(self.capture("neighbours"), "cudaSuccess\n")
        self.assert_prints(self.capture("bystander"), "cudaSuccess\n")
        self.assert_replays(self.replay("saved"), 9)

    def test_what_cannot_be_replayed_is_said_at_capture(self) -> None:
        result = self.capture("dependent")
        self.assert_fails(
            result,
            0,
            "launch 0 of readClock cannot be replayed: its results depend on a clock",
            "launch 1 of await cannot be replayed: the host changed memory that it was reading",
            "of await cannot be replayed: work in another stream changed its memory",
            "of answer cannot be replayed: work in another stream changed its memory",
        )
        result = self.replay("saved")
        self.assert_replays(result, 1)
        self.assertIn("4 skipped\n", result.stdout)
        self.assert_replays(self.replay("--all", "saved/check0.trace"), 0, 1)

    def test_atomics_whose_order_matters_get_a_warning_with_several_workers(self) -> None:
        self.assert_prints(self.capture("atomics", flags=("--workers", "1")), "cudaSuccess\n")
        (warning,) = self.capture("atomics", flags=("--workers", "2")).stderr.splitlines()
        self.assertIn("launch 1 of queue may replay with other results", warning)


class Size(CheckpointTest):
    def size(self) -> int:
        return sum(file.stat().st_size for file in (self.folder / "saved").iterdir())

    def test_only_what_is_touched_is_kept(self) -> None:
        self.capture("sparse", "100")
        self.assertLess(self.size(), 100 * 9000)
        self.assert_replays(self.replay("saved"), 100)

    def test_content_is_kept_once(self) -> None:
        self.capture("rereads", flags=("--workers", "2"))
        self.assertLess(self.size(), (2 << 20) + 100_000)
        self.assert_replays(self.replay("saved"), 11)


class Series(CheckpointTest):
    def setUp(self) -> None:
        super().setUp()
        self.capture("many", "1150")
        self.last = self.folder / "saved/check1100.trace"

    def test_later_launches_share_files_and_each_has_a_name(self) -> None:
        self.assertEqual(sorted(file.name for file in self.folder.glob("saved/check????.*")), ["check1000.trace", self.last.name])
        self.assertEqual(self.listed(), [f"launch {number} of stir" for number in range(1150)])
        self.assert_replays(self.replay("saved/check1000.trace"), 100)
        self.assertEqual(self.listed(f"{self.last}#34"), ["launch 1134 of stir"])
        self.assert_prints(self.replay("--pack", "one#1", f"{self.last}#49"), "")
        self.assert_replays(self.replay("one#1"), 1)
        self.assert_fails(self.replay(f"{self.last}#50"), 2, "holds only the launches #0 to #49")
        self.assert_fails(self.replay("saved/check7.trace#1"), 2, "holds only one launch")

    def test_a_write_that_was_cut_short_is_ignored_but_damage_is_named(self) -> None:
        intact = self.last.read_bytes()
        self.last.write_bytes(intact + intact[48:70])
        self.assert_replays(self.replay(self.last), 50)
        self.last.write_bytes(intact[:-1])
        self.assert_replays(self.replay(self.last), 49, 1, status=2)
        self.last.write_bytes(intact[: len(intact) // 2])
        self.assert_fails(self.replay(self.last), 2, "truncated")
        self.last.write_bytes(intact[:48] + bytes(len(intact)))
        self.assert_fails(self.replay(self.last), 2, "#0: it is corrupt", "do not end where its header says")


class Selection(CheckpointTest):
    def test_filters(self) -> None:
        cases = [
            (("--checkpoint-kernel", "stir"), [1, 3, 5]),
            (("--checkpoint-kernel", "sc*"), [0, 2, 4]),
            (("--checkpoint-kernel", "_Z5sca"), [0, 2, 4]),
            (("--checkpoint-first", "1"), [0, 1]),
            (("--checkpoint-launches", "2-4"), [2, 3, 4]),
            (("--checkpoint-launches", "4-"), [4, 5]),
            (("--checkpoint-launches", "3"), [3]),
            (("--checkpoint-launches", "1-", "--checkpoint-kernel", "scale", "--checkpoint-first", "1"), [2]),
        ]
        for index, (flags, numbers) in enumerate(cases):
            with self.subTest(flags):
                self.assert_prints(self.capture("alternate", flags=flags, folder=f"{index}"), "3.375\ncudaSuccess\n")
                self.assertEqual(self.listed(f"{index}"), [f"launch {n} of {('scale', 'stir')[n % 2]}" for n in numbers])
                self.assert_replays(self.replay(f"{index}"), len(numbers))

    def test_a_pattern_that_matches_nothing_is_named(self) -> None:
        self.assert_fails(self.capture("alternate", flags=("--checkpoint-kernel", "stri")), 0, "'stri' matches no kernel")
        self.assert_replays(self.replay("saved"), 0)

    def test_a_bad_range_is_refused(self) -> None:
        result = self.execute(OCELOT, "run", "--checkpoint-launches", "5-2", "true")
        self.assert_fails(result, 2, "--checkpoint-launches: expected")

    def test_only_launches_with_a_finding(self) -> None:
        original = self.capture("overrun", flags=("--checkpoint-when", "finding"))
        self.assertEqual(self.listed(), ["launch 1 of stir"])
        result = self.replay("--check", "memory", "--report", "report.json", "saved")
        self.assert_replays(result, 0, 1)
        (finding,) = self.read_report()
        self.assertEqual(finding["locations"][0], original.findings[0]["locations"][0])
        self.assertIn("past the end of the 256-byte allocation", finding["message"])

    def test_the_keys_of_the_original(self) -> None:
        keys = 'enabled: True, path: "out/a-", prefix: "launch", suffix: ".checkpoint", kernelFilter: "_Z4stir"'
        self.write("configure.ocelot", f"{{checkpoint: {{{keys}}}}}")
        self.assert_prints(self.ocelot_run(self.program(), "alternate"), "3.375\ncudaSuccess\n")
        names = sorted(file.name for file in self.folder.glob("out/a-*"))
        self.assertEqual(names, [f"a-launch{number}.checkpoint" for number in range(3)])
        self.assert_replays(self.replay("out"), 3)


class Survival(CheckpointTest):
    def test_a_kill_leaves_every_checkpoint_readable(self) -> None:
        process = self.start(OCELOT, "run", "--checkpoint", "saved", self.program(), "many", "-1")
        while not (self.folder / "saved/check1100.trace").exists():
            self.assertIsNone(process.poll())
            time.sleep(0.001)
        os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        count = len(self.listed())
        self.assertGreater(count, 1100)
        self.assert_replays(self.replay("saved"), count)

    def test_a_full_disk_is_reported_and_leaves_the_program_and_its_checkpoints_alone(self) -> None:
        command = 'ulimit -f 400 && exec "$@"'
        result = self.execute("sh", "-c", command, "sh", OCELOT, "run", "--checkpoint", "saved", self.program(), "sparse", "99")
        self.assertEqual(result.stdout, "cudaSuccess\n")
        self.assert_fails(result, 0, "cannot write checkpoints in saved/: File too large")
        count = len(self.listed())
        self.assertIn(count, range(10, 50))
        self.assert_replays(self.replay("saved"), count)

    def test_a_folder_that_cannot_be_made_stops_the_launcher(self) -> None:
        self.write("file", "")
        result = self.execute(OCELOT, "run", "--checkpoint", "file/saved", self.program(), "alternate")
        self.assert_fails(result, 2, "file/saved")

    def test_processes_share_a_folder(self) -> None:
        script = '"$0" alternate & "$0" pointers; wait'
        self.ocelot_run("sh", "-c", script, self.program(), flags=("--checkpoint", "saved"))
        self.assert_replays(self.replay("saved"), 9)


if __name__ == "__main__":
    unittest.main()
