"""`ocelot replay`, also of checkpoints that are damaged or that lie."""

import re
import shutil
import signal
import unittest
from pathlib import Path
from xml.etree import ElementTree

from checkpoint_harness import CheckpointTest
from harness import BUILD, OCELOT, ROOT, TIMEOUT

SAMPLES = ROOT / "tests/checkpoints/version1"

# scale() of checkpointed.cu, with room for changes.
SCALE = """.version 8.0
.target sm_90
.address_size 64
.visible .entry _Z5scalePfPif(.param .u64 values, .param .u64 counts, .param .f32 factor) {{
  .reg .b64 value, count, offset;
  .reg .f32 x, y;
  .reg .b32 n;
  ld.param.u64 value, [values];
  ld.param.u64 count, [counts];
  ld.param.f32 y, [factor];
  mov.u32 n, %tid.x;
  mul.wide.u32 offset, n, 4;
  add.u64 value, value, offset;
  add.u64 count, count, offset;
  ld.global.f32 x, [value];
  ld.global.u32 n, [count];
  mul.rn.f32 x, x, y;
  add.u32 n, n, 1;
  {}
  st.global.f32 [value], x;
  st.global.u32 [count], n;
}}
"""


class Replay(CheckpointTest):
    def setUp(self) -> None:
        super().setUp()
        self.capture("alternate")

    def substitute(self, change: str, *arguments: str):
        return self.replay("--ptx", self.write("other.ptx", SCALE.format(change)), *arguments, "saved")

    def test_list(self) -> None:
        line = self.replay("--list", "saved").stdout.splitlines()[2]
        expected = "saved/check2.trace: launch 2 of scale, grid (1,1,1), block (32,1,1), 384 bytes in 2 buffers, "
        self.assertTrue(line.startswith(expected), line)

    def test_output_that_is_lost_is_a_failure(self) -> None:
        for words in ("--list saved", "saved"):
            self.assert_fails(self.execute("sh", "-c", f"ocelot replay {words} > /dev/full"), 1, "cannot write the output")

    def test_flags_of_generators_are_checked_as_for_a_run(self) -> None:
        self.assert_fails(self.replay("--trace-dir", "out", "saved"), 2, "--trace-dir needs --trace LIST")
        self.assert_fails(self.replay("--plugin", "absent.so", "saved"), 2, "absent.so: there is no such file")

    def test_repeat_times_each_launch(self) -> None:
        result = self.replay("--repeat", "5", "--kernel", "stir", "saved")
        self.assert_replays(result, 3)
        self.assertEqual(len(re.findall(r"of stir: min [\d.]+ .?s, median .* in 5 runs\n", result.stdout)), 3)

    def test_equivalent_ptx_passes(self) -> None:
        self.assert_replays(self.substitute(""), 6)
        own = self.write("own.ptx", self.replay("--print-ptx", "saved/check0.trace").stdout)
        self.assert_replays(self.replay("--ptx", own, "saved"), 6)
        self.assert_replays(self.replay("--ptx", self.program(), "saved"), 6)

    def test_differences_name_the_buffer_and_the_elements(self) -> None:
        result = self.substitute("add.rn.f32 x, x, 0.25;")
        self.assert_replays(result, 3, 3)
        self.assertIn("FAILED saved/check0.trace: launch 0 of scale from ", result.stdout)
        self.assertRegex(result.stdout, r"parameter 1, 256 bytes of device memory at \w+: 32 f32 elements differ, by up to 0.25")
        self.assertIn("[1] expected 3 (0x40400000), got 3.25 (0x40500000)\n", result.stdout)

    def test_tolerances_apply_to_floats_alone(self) -> None:
        nudge = "mul.rn.f32 x, x, 1.0001;"
        self.assert_replays(self.substitute(nudge, "--tolerance", "1e-3"), 6)
        self.assert_replays(self.substitute(nudge, "--tolerance", "1e-5"), 3, 3)
        self.assert_replays(self.substitute(nudge, "--abs-tolerance", "0.1"), 6)
        self.assert_replays(self.substitute(nudge, "--abs-tolerance", "0.1", "--type", "u32"), 3, 3)
        result = self.substitute("add.u32 n, n, 1;", "--abs-tolerance", "10")
        self.assert_replays(result, 3, 3)
        self.assertIn("[0] expected 1, got 2\n", result.stdout)

    def test_a_write_beyond_the_original_footprint_fails(self) -> None:
        result = self.substitute("st.global.u32 [count+8000], -1;")
        self.assert_replays(result, 3, 3)
        self.assertIn("128 bytes changed that the original launch did not touch, from offset 8000", result.stdout)

    def test_a_launch_that_traps_or_hangs_fails_alone(self) -> None:
        self.assertIn("it failed with launch-failure, but the original launch succeeded", self.substitute("trap;").stdout)
        spin = self.write("spin.ptx", SCALE.format("again: ld.volatile.global.u32 n, [count]; add.u32 n, n, 1; "
                                                   "st.global.u32 [count], n; bra again;"))  # fmt: skip
        flags = ("--ptx", spin, "--timeout", "1", "--report", "report.json")
        result = self.replay(*flags, "saved/check0.trace", "saved/check1.trace")
        self.assert_replays(result, 1, 1)
        self.assertEqual([finding["kind"] for finding in self.read_report()], ["timeout"])
        self.assertIn("32 threads of 1 block were at instruction", result.stderr)
        self.assertIn("did not finish within 1 second", result.stdout)

    def test_ctrl_c_still_writes_the_reports(self) -> None:
        spin = self.write("spin.ptx", SCALE.format("again: st.volatile.global.u32 [count], n; bra again;"))
        flags = ("--ptx", spin, "--verbose", "--junit", "results.xml", "--report", "report.json")
        process = self.start("env", "--default-signal", OCELOT, "replay", *flags, "saved/check1.trace", "saved/check2.trace")
        self.assertIn("passed saved/check1.trace", process.stdout.readline())
        process.send_signal(signal.SIGINT)
        self.assertEqual((process.wait(TIMEOUT), process.stdout.read()), (-signal.SIGINT, "1 skipped\n1 passed, 0 failed\n"))
        self.assertIn("the replay was interrupted", (self.folder / "results.xml").read_text())
        self.assertLessEqual({finding["kind"] for finding in self.read_report()}, {"interrupted"})

    def test_a_launch_that_takes_too_much_memory_is_stopped(self) -> None:
        greedy = ".local .b32 pile[120000]; st.local.u32 [pile], n; again: st.volatile.global.u32 [count], n; bra again;"
        text = SCALE.format(greedy).replace("_Z5scalePfPif", "_Z4stirPj")
        text = text.replace(", .param .u64 counts, .param .f32 factor", "").replace("[counts]", "[values]")
        other = self.write("greedy.ptx", text.replace("ld.param.f32 y, [factor];", ""))
        self.capture("sparse", "1", folder="wide")
        result = self.replay("--ptx", other, "--memory-limit", "33", "wide")
        self.assertIn("it took more than 305 MB of memory", result.stdout)

    def test_ptx_that_is_of_no_use_is_an_error(self) -> None:
        other = self.write("other.ptx", SCALE.format("").replace("_Z5scale", "_Z5other"))
        self.assert_fails(self.replay("--ptx", other, "saved"), 1, "no kernel of")
        self.assert_fails(self.replay("--ptx", self.write("bad.ptx", ".version 8.0 nonsense"), "saved"), 2, "bad.ptx")

    def test_a_packed_file_needs_no_other(self) -> None:
        self.assert_fails(self.replay("--pack", "one.checkpoint", "saved"), 2, "takes one launch")
        self.assert_prints(self.replay("--pack", "one.checkpoint", "saved/check3.trace"), "")
        shutil.rmtree(self.folder / "saved")
        self.assert_replays(self.replay("one.checkpoint"), 1)

    def test_junit(self) -> None:
        (self.folder / "saved/check5.trace").rename(self.folder / 'saved/z<&"\x01é.trace')
        self.write("saved/check1.trace", "")
        self.assert_replays(self.substitute("add.u32 n, n, 1;", "--junit", "out/results.xml"), 2, 4, status=2)
        (suite,) = ElementTree.parse(self.folder / "out/results.xml").getroot()
        self.assertEqual([suite.get(name) for name in ("tests", "failures", "errors", "skipped")], ["6", "3", "1", "0"])
        self.assertEqual([[part.tag for part in case] for case in suite[:4]], [["failure"], ["error"], ["failure"], []])
        self.assertEqual((suite[5].get("classname"), suite[5].get("name")), ("stir", 'saved/z<&"?é.trace'))

    def test_jobs_keep_the_order(self) -> None:
        self.assertEqual(self.replay("--jobs", "3", "--verbose", "saved"), self.replay("--verbose", "saved"))

    def test_shards_cover_everything_once(self) -> None:
        def numbers(*arguments: str, **variables: object) -> list[int]:
            return [int(n) for n in re.findall(r"launch (\d)", self.replay("--verbose", *arguments, "saved", **variables).stdout)]

        self.assertEqual([numbers("--shard", f"{index}/4") for index in range(5)], [[0, 4], [1, 5], [2], [3], [0, 4]])
        self.assertEqual(numbers(SLURM_PROCID=1, SLURM_NTASKS=3), [1, 4])
        self.assertEqual(numbers(PMI_RANK=2, PMI_SIZE=3), [2, 5])
        self.assertEqual(numbers("--shard", "0/2", PMI_RANK=2, PMI_SIZE=3), [0, 2, 4])
        self.assertEqual(len(numbers(SLURM_PROCID=0, SLURM_NTASKS=3, SLURM_JOB_ID=7, SLURM_JOB_NAME="script")), 6)
        self.assert_fails(self.replay("--shard", "5/4", "saved"), 2, "expected I/N")

    def test_a_check_finds_what_was_not_checked_at_capture(self) -> None:
        self.capture("overrun", flags=("--check", "none"), folder="unchecked")
        self.assert_replays(self.replay("--check", "none", "unchecked"), 2)
        self.assert_replays(self.replay("--report", "report.json", "unchecked"), 1, 1)
        self.assertEqual(self.read_report()[0]["kind"], "out-of-bounds")

    def test_a_race_is_found_in_a_checkpoint(self) -> None:
        self.capture("race", flags=("--workers", "1"), folder="racy")
        self.assert_replays(self.replay("racy"), 1)
        result = self.replay("--check", "race", "--error-exitcode", "7", "--report", "report.json", "racy")
        self.assert_replays(result, 0, 1, status=7)
        self.assertIn("race", self.read_report()[0]["kind"])


class Strangers(CheckpointTest):
    def altered(self, *changes: str) -> list[Path]:
        """Copies of a sample with right checksums and wrong contents."""
        self.assert_prints(self.execute(BUILD / "tests/alter_checkpoint", SAMPLES / "walk.checkpoint", *changes), "")
        return [self.folder / f"{change}.checkpoint" for change in changes]

    def test_altered_expected_memory_fails(self) -> None:
        result = self.replay(*self.altered("expectation"))
        self.assert_replays(result, 0, 1)
        self.assertIn("managed memory", result.stdout)
        self.assertIn("[0] expected 0, got 519\n", result.stdout)

    def test_damage_is_named(self) -> None:
        shutil.copytree(SAMPLES / "folder", self.folder / "saved")
        (content,) = self.folder.glob("saved/content-*")
        launch = self.folder / "saved/check0.trace"
        cases = [
            (launch, lambda data: data[:-1], "truncated"),
            (launch, lambda data: b"", "truncated"),
            (launch, lambda data: data + b"\n", "other data follows"),
            (launch, lambda data: b"x" + data[1:], "not a checkpoint"),
            (launch, lambda data: data[:20] + b"?" + data[21:], "checksum"),
            (launch, lambda data: b'{"application": {}}', "original Ocelot"),
            (content, lambda data: data[:60], "truncated"),
            (content, lambda data: data[:48] + bytes(len(data)), "corrupt"),
        ]
        for file, damage, phrase in cases:
            with self.subTest(phrase):
                intact = file.read_bytes()
                file.write_bytes(damage(intact))
                self.assert_fails(self.replay("saved"), 2, "cannot read saved/check0.trace", phrase)
                file.write_bytes(intact)
        content.unlink()
        self.assert_fails(self.replay("saved"), 2, f"it needs saved/{content.name}: No such file")

    def test_lies_are_refused(self) -> None:
        cases = {
            "vast-buffer": "MB of memory; see --memory-limit",
            "host-address": "no room for",
            "overlap": "no room for",
            "outside": "outside its buffer",
            "texture": "a texture has",
            "kernel": "does not define its kernel",
            "block": "refused",
            "parameters": "bytes of parameters",
        }
        for file, phrase in zip(self.altered(*cases), cases.values()):
            with self.subTest(file.name):
                result = self.replay(file)
                self.assertIn(result.status, (1, 2))
                self.assertIn(phrase, result.stdout + result.stderr)

    def test_random_lies_crash_nothing_and_write_nothing(self) -> None:
        files = self.altered(*(f"seed{seed}" for seed in range(300)))
        result = self.replay("--timeout", "2", "--memory-limit", "256", ".")
        self.assertRegex(result.stdout, r"\d+ passed, [1-9]\d* failed\n$")
        self.assertNotIn("its process", result.stdout)
        self.assertEqual(sorted(self.folder.iterdir()), sorted(files))


if __name__ == "__main__":
    unittest.main()
