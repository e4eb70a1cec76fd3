"""The race detector on idioms of synchronisation, right and wrong. See sources/races.cu."""

import re
import unittest
from collections import defaultdict

from harness import SOURCES, EndToEnd, compile_cuda, lines_in

SOURCE = "races.cu"
ARCHITECTURE = ("-gencode", "arch=compute_90a,code=compute_90a")
SCHEDULES = (("--workers", "1"), ("--workers", "3", "--seed", "5"))

# For each kernel, parts of its finding's text.
EXPLANATIONS = {
    "readAfterWrite": ("the 256-byte shared variable 'readAfterWrite::tile'", "another warp", "__syncthreads()"),
    "broadcastThenWrite": ("::value' races with a read", "__syncwarp()"),
    "halfWarps": ("the 128-byte shared variable 'dynamic'",),
    "globalBytes": ("by thread (9,0,0) of block (0,0,0) and, earlier, thread (8,0,0)", "at offset 9,"),
    "vectorOverlap": ("131072-byte allocation", "another block", "at offset 508,"),
    "blockScope": ("atomic update", "a wider scope"),
    "relaxedLoad": ("an acquire of enough scope",),
    "narrowFence": ("a release before it is stored",),
    "lockstep": ("volatile read", "a volatile write", "lockstep"),
    "olderGroup": ("an asynchronous write", "cp.async.wait_group"),
    "bulkStages": ("phase of the mbarrier",),
    "bulkStore": ("without .read",),
    "barrierInitialised": ("an mbarrier initialisation",),
    "partners": ("another block of the cluster", "cluster.sync()"),
}


def marked_lines() -> dict[str, set[int]]:
    lines = defaultdict(set)
    for number, text in enumerate((SOURCES / SOURCE).read_text().splitlines(), 1):
        if mark := re.search(r"// @(\w+)", text):
            lines[mark[1]].add(number)
    return lines


class Races(EndToEnd):
    def findings(self, mode: str, *flags: str, build: str = "-lineinfo") -> dict[str, list[dict]]:
        program = compile_cuda(SOURCE, *ARCHITECTURE, build)
        result = self.ocelot_run(program, mode, flags=("--check", "race", *flags))
        self.assertEqual(result.stdout, "cudaSuccess\n", result.stderr)
        self.assertEqual(result.status, 1 if result.findings else 0)
        by_kernel = defaultdict(list)
        for finding in result.findings:
            self.assertEqual(finding["kind"], "race")
            (kernel,) = re.findall(r"in kernel (\w+)", " ".join(finding["notes"]))
            by_kernel[kernel].append(finding)
        return by_kernel

    def assert_on_marked_lines(self, found: dict[str, list[dict]]) -> None:
        marked = marked_lines()
        self.assertEqual(set(found), set(marked))
        for kernel, findings in found.items():
            with self.subTest(kernel):
                self.assertLessEqual(marked[kernel], lines_in(SOURCE, findings))

    def test_right_idioms_draw_no_finding(self) -> None:
        for schedule in SCHEDULES:
            self.assertEqual(self.findings("right", *schedule), {})
        self.assertEqual(self.findings("right", build="-G"), {})

    def test_each_mistake_is_found_at_both_accesses_in_any_schedule(self) -> None:
        for seed in ("0", "5"):
            self.assert_on_marked_lines(self.findings("wrong", "--workers", "1", "--seed", seed))
        self.assert_on_marked_lines(self.findings("wrong", "--workers", "1", build="-G"))

    def test_a_finding_names_the_variable_and_what_is_missing(self) -> None:
        found = self.findings("wrong", "--workers", "1")
        for kernel, phrases in EXPLANATIONS.items():
            text = "\n".join((found[kernel][0]["message"], *found[kernel][0]["notes"]))
            for phrase in phrases:
                self.assertIn(phrase, text)

    def test_writes_of_one_value_are_reported_on_request(self) -> None:
        self.write("configure.ocelot", "{ trace: { raceDetector: { ignoreIrrelevantWrites: false } } }")
        found = self.findings("right", "--workers", "1")
        self.assertEqual(set(found), {"oneValue", "lanesStoreToOnePlace", "inPlace"})
        self.assertIn("but stores the same value", found["lanesStoreToOnePlace"][0]["message"])


if __name__ == "__main__":
    unittest.main()
