"""What the runtime does where a GPU's answer cannot be recorded: messages, exits, settings and exports."""

import re
import subprocess
import sys
import unittest

from harness import BUILD, ROOT, EndToEnd, compile_cuda, unless_sanitized


class Situations(EndToEnd):
    def situation(self, name, **variables):
        return self.ocelot_run(compile_cuda("runtime_situations.cu"), name, flags=["--check", "none"], **variables)

    def assert_says(self, result, stdout, *lines):
        """The run printed this, and Ocelot wrote one line for each pattern."""
        self.assertEqual((result.status, result.stdout), (0, stdout))
        self.assertEqual(len(result.stderr.splitlines()), len(lines), result.stderr)
        for line, pattern in zip(result.stderr.splitlines(), lines):
            self.assertRegex(line, pattern)

    def test_output_appears_when_the_host_waits_and_at_exit(self):
        self.assert_prints(self.situation("outputWaitsForTheHost"), "host 1\ndevice 1\nhost 2\ndevice 2\n")

    def test_launches_block_on_request(self):
        expected = "device 1\nhost\ncudaErrorIllegalAddress\n"
        self.assert_says(self.situation("blockingLaunch", CUDA_LAUNCH_BLOCKING=1), expected, "store")
        self.write("configure.ocelot", "{executive: {asynchronousKernelLaunch: false}}")
        self.assert_says(self.situation("blockingLaunch"), expected, "store")

    def test_exit_during_a_kernel(self):
        self.assert_fails(self.situation("exitDuringKernel"), 7, "ended while the device was busy")

    def test_exit_in_a_callback(self):
        self.assert_fails(self.situation("exitInCallback"), 8)

    def test_a_call_in_a_callback_is_refused_while_a_reset_waits_for_it(self):
        self.assert_prints(self.situation("callInCallbackDuringReset"), "cudaErrorNotPermitted\ncudaSuccess\n")

    def test_launch_from_a_static_destructor(self):
        self.assert_prints(self.situation("lateDestructor"), "device 3\ncudaSuccess\n")

    def test_our_threads_take_no_signals(self):
        self.assert_prints(self.situation("signals"), "1\ncudaSuccess\n")

    def test_an_unsupported_call_is_named_once(self):
        result = self.situation("unsupportedCall")
        self.assert_says(result, "cudaErrorNotSupported\n" * 3, "cudaDestroyExternalMemory is not supported")

    def test_the_api_check_finds_an_unsupported_call(self):
        result = self.ocelot_run(compile_cuda("runtime_situations.cu"), "unsupportedCall", flags=["--check", "api"])
        self.assert_fails(result, 1, "api-error: cudaDestroyExternalMemory fails with cudaErrorNotSupported")

    def test_each_reason_for_a_refused_launch_is_given_once(self):
        result = self.situation("refusedLaunches")
        self.assert_says(result, "cudaErrorInvalidValue\ndevice 4\n", r"nothing\(\).*2000.*1024", "100000 bytes.*49152")

    def test_an_unsupported_instruction_fails_only_its_kernel(self):
        result = self.situation("unsupportedInstruction")
        self.assert_says(result, "cudaSuccess\ncudaErrorNotSupported\ncudaSuccess\ncudaSuccess\n", "later.*tcgen05")

    def test_a_query_adds_no_dependency(self):
        self.assert_prints(self.situation("queryOfTheLegacyStream"), "cudaErrorNotReady\ncudaSuccess\n")

    def test_nvrtc_runs_without_a_message(self):
        source = ROOT / "tests/acceptance/programs/api/nvrtc_kernels.cu"
        self.assert_prints(self.ocelot_run(compile_cuda(source)), source.with_suffix(".expected").read_text())

    def test_stale_and_mistaken_handles_are_refused(self):
        self.assert_prints(self.situation("staleHandles"), "cudaErrorInvalidResourceHandle\n" * 3)

    @unless_sanitized("freed memory is held back")
    def test_a_long_queue_takes_little_memory(self):
        self.assert_prints(self.situation("longQueue"), "cudaSuccess\n1\n")

    def test_memory_that_a_stream_will_free_is_available(self):
        self.assert_prints(self.situation("reuseInStream"), "cudaSuccess\n")


class Surface(EndToEnd):
    def test_properties_are_the_recorded_ones_but_for_name_and_memory(self):
        recorded = ROOT / "tests/acceptance/programs/h100-properties.txt"
        result = self.ocelot_run(compile_cuda(recorded.with_suffix(".cu"), "-lcuda"))
        ours = re.compile(r"^(name|totalGlobalMem) = .*\n", re.MULTILINE)
        self.assertEqual(ours.sub("", result.stdout), ours.sub("", recorded.read_text()))
        self.assertIn("name = Ocelot", result.stdout)

    def test_the_library_exports_the_two_tables_and_nothing_else(self):
        def table(face):
            return re.findall(r"^OCELOT_SYMBOL\((\w+)\)", (ROOT / "runtime" / face / "symbols.def").read_text(), re.MULTILINE)

        listing = subprocess.check_output(["nm", "-D", "--defined-only", BUILD / "lib/libocelot.so"], text=True)
        exported = {name for _, kind, name in map(str.split, listing.splitlines()) if kind != "A"}
        tables = {f"{name}@@libcudart.so.13" for name in table("cudart")} | set(table("driver"))
        older = re.findall(r"^OCELOT_CUDA_12_SYMBOL\((\w+)\)", (ROOT / "runtime/cudart/symbols_12.def").read_text(), re.MULTILINE)
        tables |= {f"cuda12_{name}@@libcudart.so.13" for name in older}
        own = {name for name in exported if name.endswith("@@OCELOT_1")}
        self.assertEqual(exported - own, tables | {"ocelotMarkPool", "ocelotInternalReplay"})
        declared = 0
        for header in (ROOT / "include").rglob("*.h"):
            text = header.read_text()
            declared += text.partition("visibility push")[2].partition("visibility pop")[0].count(");")
            declared += len(re.findall(r'^\[\[gnu::visibility\("default"\)]] ', text, re.MULTILINE))
        self.assertEqual(len(own), declared)

    def test_the_coverage_table_is_current(self):
        table = subprocess.check_output([sys.executable, ROOT / "scripts/api_coverage.py", BUILD], text=True)
        self.assertIn(table, (ROOT / "docs/api.md").read_text(), "run scripts/api_coverage.py --write")


if __name__ == "__main__":
    unittest.main()
