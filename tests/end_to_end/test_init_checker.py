"""Undefined values in real programs: those that are used are found, and the others are left alone."""

import unittest

from harness import SOURCES, EndToEnd, compile_cuda, line_of

SOURCE = "undefined_values.cu"
SHUFFLES = ("other_group", "no_such_lane")


def marked_line(name):
    lines = (SOURCES / SOURCE).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"// {name.split('/')[0]}"))
    return number


class Optimised(EndToEnd):
    FLAGS = ("-lineinfo", "-g")

    def run_case(self, name, checks="init,sync", *flags):
        return self.ocelot_run(compile_cuda(SOURCE, *self.FLAGS), name, flags=["--check", checks, *flags])

    def test_copying_and_discarding_are_no_use(self):
        self.assert_prints(self.run_case("correct"), "")

    def test_each_use_is_found_once_with_its_origin(self):
        names = self.ocelot_run(compile_cuda(SOURCE, *self.FLAGS)).stdout.split()
        self.assertGreater(len(names), 20)
        for name in set(names) - {"correct"}:
            with self.subTest(name):
                result = self.run_case(name)
                self.assertEqual(result.status, 1, result)
                kind = "invalid-mask" if name in SHUFFLES else "uninitialized"
                found = [(f["kind"], f["locations"][0]["line"]) for f in result.findings]
                self.assertEqual(found, [(kind, marked_line(name))], result.stderr)

    def test_a_finding_tells_the_way_of_the_value(self):
        result = self.run_case("copied")
        self.assert_fails(result, 1, "the 256-byte allocation made at undefined_values.cu", "cudaMemcpy brings")
        lines = {location["role"]: location["line"] for location in result.findings[0]["locations"]}
        self.assertEqual(lines["read of its copy"], marked_line("increment"))
        self.assertEqual(lines["copy"], line_of(SOURCE, "// FETCH"))

    def test_a_result_that_nobody_fetches_is_still_a_result(self):
        self.assert_fails(self.run_case("abandoned"), 1, "a result in global memory")

    def test_kernels_that_are_not_checked_still_write_memory(self):
        self.assert_prints(self.run_case("correct", "init", "--kernel-name", "kns=readFlags"), "")
        self.assert_fails(self.run_case("copied", "init", "--kernel-name", "kns=increment"), 1, "uninitialized")
        self.assert_prints(self.run_case("copied", "init", "--kernel-name-exclude", "regex=copy|increment"), "")

    def test_each_check_has_its_own_findings(self):
        self.assert_prints(self.run_case("increment", "sync"), "")
        self.assert_prints(self.run_case("no_such_lane", "init"), "")
        self.assert_fails(self.run_case("no_such_lane", "sync"), 1, "thread (16,0,0)", "reads lane 20")


class Debug(Optimised):
    FLAGS = ("-G", "-g")


if __name__ == "__main__":
    unittest.main()
