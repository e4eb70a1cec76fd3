"""How findings are chosen, suppressed and written, and the flags of compute-sanitizer."""

import json
import re
import signal
import unittest
from pathlib import Path

from harness import OCELOT, EndToEnd, Result, compile_cuda, line_of

SOURCE = "several_mistakes.cu"


def program() -> Path:
    return Path(compile_cuda(SOURCE, "-lineinfo", "-g"))


def kinds(result: Result) -> list[str]:
    return sorted(finding["kind"] for finding in result.findings)


class Formats(EndToEnd):
    def test_sarif_points_at_the_line(self) -> None:
        result = self.ocelot_run(program(), "free", "overrun", flags=["--sarif", "out/a.sarif"])
        self.assertEqual(result.status, 1)
        log = json.loads((self.folder / "out/a.sarif").read_text())
        self.assertEqual(log["version"], "2.1.0")
        (run,) = log["runs"]
        rules = [rule["id"] for rule in run["tool"]["driver"]["rules"]]
        self.assertEqual([rules[entry["ruleIndex"]] for entry in run["results"]], ["invalid-free", "out-of-bounds"])
        overrun = run["results"][1]
        place = overrun["locations"][0]["physicalLocation"]
        self.assertEqual(place["region"]["startLine"], line_of(SOURCE, "writes past the end"))
        self.assertRegex(place["artifactLocation"]["uri"], f"^file:///.*/{SOURCE}$")
        self.assertEqual(overrun["relatedLocations"][0]["message"]["text"], "allocated")
        self.assertEqual(overrun["properties"]["kernel"], "void image::overrun<1>(int*)")

    def test_a_report_named_sarif_is_sarif(self) -> None:
        self.assert_prints(self.execute(OCELOT, "run", "--report", "a.sarif", program()), "")
        self.assertEqual(json.loads((self.folder / "a.sarif").read_text())["runs"][0]["results"], [])

    def test_the_log_has_the_messages_of_all_processes(self) -> None:
        self.write("log.3.%", "an earlier run\n")
        script = f"{program()} free; mkdir sub; cd sub; {program()} copy"
        flags = ["--log-file", "log.%q{RANK}.%%", "--report", "report.%p"]
        process = self.start(OCELOT, "run", *flags, "sh", "-c", script, RANK=3)
        self.assertEqual(process.communicate(), ("", ""))
        log = (self.folder / "log.3.%").read_text()
        self.assertEqual(re.findall(r"error: ([\w-]+):", log), ["invalid-free", "out-of-bounds"])
        self.assertIn("2 findings:", log)
        self.assertNotIn("earlier", log)
        self.assertTrue((self.folder / f"report.{process.pid}").exists())

    def test_the_print_limit_leaves_the_report_whole(self) -> None:
        result = self.ocelot_run(program(), "free", "copy", "misalign", flags=["--print-limit", "1"])
        self.assertEqual(len(result.findings), 3)
        self.assertEqual(result.stderr.count("error: "), 1)
        self.assertEqual(result.stderr.count("further findings are not printed"), 1)


class Suppressions(EndToEnd):
    def test_suppressed_findings_are_only_counted(self) -> None:
        flags = ["--suppress", "kind=invalid-free", "--suppress", "kernel=overrun", "--report", "report.json"]
        result = self.execute(OCELOT, "run", *flags, "sh", "-c", f"{program()} free overrun; {program()} free")
        self.assertEqual(result, Result(0, "", "==Ocelot== 2 findings suppressed\n"))
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual(report["findings"], [])
        self.assertEqual([finding["count"] for finding in report["suppressed"]], [2, 1])

    def test_rules_come_from_keys_and_files(self) -> None:
        self.write("known.txt", f"\ufeff# Ours\r\nfile={SOURCE}:{line_of(SOURCE, 'data + 1);')}\r\n")
        self.write("configure.ocelot", "report: {suppressions: known.txt, suppress: ['misaligned kernel=mis*']}")
        result = self.ocelot_run("sh", "-c", f"cd / && {program()} free copy misalign")
        self.assertEqual(kinds(result), ["out-of-bounds"])
        self.assert_fails(result, 1, "2 findings suppressed")

    def test_a_misspelt_kind_gets_one_warning(self) -> None:
        result = self.ocelot_run(program(), "free", flags=["--suppress", "kind=invalid-fre"])
        self.assertEqual(result.status, 1)
        self.assertEqual(result.stderr.count("the nearest is 'invalid-free'"), 1)


class KernelFilters(EndToEnd):
    def test_only_chosen_kernels_are_checked(self) -> None:
        for flags, found in (
            (["--kernel-name", "overrun"], ["invalid-free", "out-of-bounds"]),
            (["--kernel-name", "kns=absent", "--kernel-name=regex=ov.*n"], ["invalid-free", "out-of-bounds"]),
            (["--kernel-name", "*", "--kernel-name-exclude", "image::*"], ["invalid-free"]),
        ):
            with self.subTest(flags):
                result = self.ocelot_run(program(), "free", "overrun", flags=flags)
                self.assertEqual(kinds(result), found)
                self.assertNotIn("warning", result.stderr)

    def test_an_unchecked_kernel_fails_only_as_on_a_gpu(self) -> None:
        flags = ["--kernel-name-exclude", "overrun,misalign"]
        self.assert_prints(self.ocelot_run(program(), "overrun", "sync", flags=flags), "cudaSuccess\n")
        result = self.ocelot_run(program(), "misalign", "sync", flags=flags)
        self.assertEqual((result.stdout, result.findings), ("cudaErrorMisalignedAddress\n", []))
        self.assertIn("misalign", result.stderr)

    def test_a_filter_that_matches_nothing_is_named(self) -> None:
        result = self.ocelot_run(program(), "order", flags=["--kernel-name", "firstComes"])
        self.assert_fails(result, 0, "no kernel was checked: 'firstComes'", "such as firstComesFirst")


class Seeds(EndToEnd):
    def test_the_failing_seed_is_named_and_repeats(self) -> None:
        result = self.ocelot_run(program(), "order", flags=["--seeds", "50"])
        self.assertEqual(result.status, 7)
        (flags,) = re.findall(r"seed [1-9]\d* failed .* repeat it with (.*)", result.stderr)
        self.assertEqual(self.ocelot_run(program(), "order", flags=flags.split()).status, 7)

    def test_a_finding_ends_the_search(self) -> None:
        result = self.ocelot_run(program(), "free", flags=["--seeds", "9", "--seed", "4"])
        self.assert_fails(result, 1, "seed 4 failed (run 1 of 9)")
        self.assertEqual(result.findings[0]["count"], 1)

    def test_every_run_starts_alike(self) -> None:
        self.write("input", "text\n")
        state = "grep -h -e text -e SigBlk - /proc/self/status"
        once = self.execute("sh", "-c", f"ocelot run {state} < input").stdout
        self.assert_prints(self.execute("sh", "-c", f"ocelot run --seeds 3 {state} < input"), 3 * once)

    def test_a_signal_ends_the_search(self) -> None:
        script = "trap 'exit 0' TERM; echo ready; while :; do sleep 0.05; done"
        process = self.start(OCELOT, "run", "--seeds", "100", "sh", "-c", script)
        self.assertEqual(process.stdout.readline(), "ready\n")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.communicate(timeout=60), ("", "==Ocelot== stopped at seed 0 (run 1 of 100)\n"))


class ComputeSanitizer(EndToEnd):
    def test_flags_choose_checks(self) -> None:
        for flags, found in (
            ([], ["api-error", "invalid-free"]),
            (["--tool", "memcheck", "--leak-check", "full", "--padding=32"], ["api-error", "invalid-free", "leak"]),
            (["--report-api-errors", "no", "--target-processes", "all"], ["invalid-free"]),
            (["--tool=racecheck", "--racecheck-report", "all"], []),
        ):
            with self.subTest(flags):
                words = [*flags, "--error-exitcode", "5", "--report", "report.json", program(), "free", "call", "leak"]
                result = self.execute(OCELOT, *words)
                self.assertEqual(sorted({finding["kind"] for finding in self.read_report()}), found)
                self.assertEqual(result.status, 5 if found else 0)

    def test_the_summary_is_there_for_scripts(self) -> None:
        self.assertEqual(self.execute(OCELOT, program()), Result(0, "", "==Ocelot== ERROR SUMMARY: 0 errors\n"))
        self.assert_fails(self.execute(OCELOT, "--tool", "racecheck", "true"), 0, "RACECHECK SUMMARY: 0 hazards")
        self.assert_prints(self.execute(OCELOT, "-q", program()), "")
        self.assert_prints(self.execute(OCELOT, "run", "--tool", "memcheck", program()), "")

    def test_what_cannot_hold_starts_nothing(self) -> None:
        self.write("rules", "leak\nreduce\n")
        for flags, phrase in (
            ("--xml", "--xml is not supported: --report"),
            ("--tool leakcheck", "takes memcheck, racecheck"),
            ("--launch-skip 2", "--launch-skip 2 is not supported"),
            ("--kernel-name name=x", "--kernel-name: expected kne="),
            ("--log-file %q{OCELOT_UNSET}", "OCELOT_UNSET is not set"),
            ("--log-file /dev/null/log", "/dev/null/log"),
            ("--suppressions rules", "rules:2: expected kind="),
            ("--suppressions absent", "absent: No such file"),
            ("--seeds 0", "from 1 to"),
            ("--check all run", "flags come after `run`"),
        ):
            with self.subTest(flags):
                result = self.execute(OCELOT, *flags.split(), "echo", "started")
                self.assert_fails(result, 2, phrase)
                self.assertEqual(result.stdout, "")


if __name__ == "__main__":
    unittest.main()
