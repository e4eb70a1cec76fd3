"""The stock generators count what sources/on_paper.ptx says, and `ocelot report` prints it."""

import csv
import json
import shutil
import unittest

from harness import OCELOT, SOURCES, EndToEnd, compile_cuda

PTX = SOURCES / "on_paper.ptx"


class Measured(EndToEnd):
    def measure(self, *flags, kernels=("paper",)):
        shutil.rmtree(self.folder / "trace", ignore_errors=True)
        self.assert_prints(self.execute(OCELOT, "run", *flags, compile_cuda("launch_ptx.cu"), PTX, *kernels), "")

    def configure(self, text):
        self.write("configure.ocelot", text)

    def table(self, name, columns):
        """These columns of each row, joined by spaces."""
        (path,) = self.folder.glob(f"trace/*/{name}.csv")
        with path.open(newline="") as file:
            return [" ".join(row[column] for column in columns.split()) for row in csv.DictReader(file)]

    def report(self, *words):
        result = self.execute(OCELOT, "report", *words)
        self.assertEqual((result.status, result.stderr), (0, ""))
        return [" ".join(line.split()) for line in result.stdout.splitlines()]


class Counts(Measured):
    def test_instructions(self):
        self.measure("--trace", "instruction,parallelism,kernelTimer")
        self.assertEqual(
            self.table("instruction", "class opcode static warpInstructions threadInstructions"),
            [
                "control bra 1 4 96",
                "control ret 1 4 96",
                "integerArithmetic add 2 6 112",
                "integerArithmetic mad 1 4 96",
                "integerArithmetic mul 1 4 96",
                "integerCompare setp 1 4 96",
                "memoryOffChip st 1 4 96",
                "memoryOnChip ld 2 8 192",
                "memoryOnChip st 1 4 96",
                "other mov 2 8 192",
                "parallelism bar 1 4 96",
            ],
        )
        self.assertEqual(self.table("parallelism", "blocks warpInstructions threadInstructions longestBlock"), ["2 54 1264 27"])
        self.assertEqual(self.table("kernelTimer", "launch kernel grid block threadInstructions"), ["0 paper 2x1x1 48x1x1 1264"])
        (record,) = json.loads((self.folder / "trace" / "traceKernelTimer.json").read_text())
        self.assertEqual((record["kernel"], record["instructions"], record["sequenceNumberInApplication"]), ("paper", 1264, 0))
        self.assertGreater(record["kernelRuntime"], 0)

    def test_control(self):
        self.measure("--trace", "branch,basicBlockCount,hotPaths")
        self.assertEqual(self.table("branch", "branches divergent warpInstructions threadInstructions"), ["4 2 54 1264"])
        self.assertEqual(self.table("branchSites", "pc branches divergent threads taken"), ["10 4 2 96 80"])
        self.assertEqual(
            self.table("basicBlockCount", "pc instructions warpVisits threadVisits"), ["0 11 4 96", "11 1 2 16", "12 2 4 96"]
        )
        self.assertEqual(self.table("hotPaths", "from to threads"), ["0 11 16", "0 12 80", "11 12 16"])
        self.assertIn('"paper +0" -> "paper +12" [label=80', next(self.folder.glob("trace/*/hotPaths.dot")).read_text())
        convergence = self.table("warpSynchronous", "width category issued converged")
        for row in ("32 arithmetic 26 24", "16 arithmetic 38 36", "8 arithmetic 74 74", "32 memory 16 16", "2 control 96 96"):
            self.assertIn(row, convergence)

    def test_loops_and_calls(self):
        self.configure("trace: {basicBlockCount: true, inPlaceTraces: false, parallelism: true}")
        self.measure(kernels=["loop"])
        self.assertEqual(
            self.table("basicBlockCount", "function pc instructions threadVisits"),
            ["loop 0 1 96", "loop 1 5 288", "loop 6 4 96", "twice 0 4 288"],
        )
        self.assertEqual(self.table("parallelism", "threadInstructions"), [str(96 * (1 + 3 * 9 + 4))])
        visits = self.table("threadVisits", "block thread function pc visits")
        self.assertEqual(len(visits), 96 * 4)
        self.assertIn("1 47 loop 1 3", visits)

    def test_memory(self):
        self.configure("trace: {inPlaceTraces: false}")
        self.measure("--trace", "memory,sharedComputation")
        self.assertEqual(
            self.table("memory", "space kind requests accesses bytes sectors segments bankConflicts"),
            [
                "global write 4 96 384 12 4 0",
                "shared read 4 96 384 0 0 0",
                "shared write 4 96 384 0 0 2",
                "parameter read 4 96 768 0 0 0",
            ],
        )
        begin, end = (int(word, 16) for word in self.table("memory", "begin end")[0].split())
        self.assertEqual(end - begin, 48 * 4)
        self.assertEqual(self.table("sharedComputation", "loads stores crossThreadLoads"), ["96 96 94"])
        accesses = self.table("memoryAccesses", "block thread pc space kind address bytes")
        self.assertEqual(len(accesses), 4 * 96)
        self.assertIn(f"1 47 12 global write {end - 4:#x} 4", accesses)

    def test_cache(self):
        for settings, expected in (
            ("", "96 93 3 0 693"),
            ("cacheSize: 64", "96 90 6 5 1540"),
            ("cacheSize: 128, associativity: 2, hitTime: 0, missTime: 10, writebackTime: 1", "96 90 6 4 64"),
            ("cacheSize: 192, associativity: 3", "96 93 3 0 693"),
            ("instructionMemory: true", "54 50 4 0 850"),
        ):
            with self.subTest(settings):
                self.configure(f"trace: {{cacheSimulator: {{enabled: true, {settings}}}}}")
                self.measure()
                self.assertEqual(self.table("cacheSimulator", "accesses hits misses writebacks time"), [expected])

    def test_instruction_trace(self):
        self.measure("--trace", "instructionTrace")
        self.assertEqual(len(self.table("instructionTrace", "pc")), 1264)
        filters = ("--trace-blocks", "1", "--trace-threads", "7-8", "--trace-opcodes", "setp,bra")
        self.measure("--trace", "instructionTrace", *filters)
        self.assertEqual(
            self.table("instructionTrace", "block thread pc reads writes"),
            ["1 7 9 %tx=0x7 %p=0x0", "1 8 9 %tx=0x8 %p=0x1", "1 7 10 %p=0x0 ", "1 8 10 %p=0x1 "],
        )
        self.assertTrue(self.table("instructionTrace", "instruction")[-1].startswith("'@%p bra"))
        self.assertIn("0 paper 1 8 paper 10 @%p bra STORE; %p=0x1", self.report("--table", "instructionTrace"))

    def test_instruction_trace_has_a_limit(self):
        flags = ("--trace", "instructionTrace", "--trace-limit", "10", "--trace-launches", "1-")
        result = self.ocelot_run(compile_cuda("launch_ptx.cu"), PTX, "paper", "loop", flags=flags)
        self.assert_fails(result, 0, "ends after 10 rows")
        self.assertEqual(self.table("instructionTrace", "launch kernel"), ["1 loop"] * 10)

    def test_api_calls(self):
        self.configure("cuda: {runtimeApiTrace: true}")
        self.execute(OCELOT, "run", compile_cuda("launch_ptx.cu"), PTX, "paper", "absent")
        self.assertEqual(
            self.table("runtimeApiTrace", "call status"),
            [
                "cudaMalloc success",
                "cudaLibraryLoadFromFile success",
                "cudaLibraryGetKernel success",
                "cudaLaunchKernel success",
                "cudaLibraryGetKernel cudaErrorSymbolNotFound",
                "cudaDeviceSynchronize success",
                "cudaFree success",
            ],
        )

    def test_counts_do_not_depend_on_workers_or_checks(self):
        flags = ("--trace", "all", "--workers", "3", "--check", "init,sync", "--kernel-name", "loop")
        self.measure(*flags, kernels=["paper", "loop"])
        self.assertEqual(self.table("branch", "launch kernel branches threadInstructions"), ["1 loop 12 3072"])


class Files(Measured):
    def test_report_adds_up_launches(self):
        self.measure("--trace", "all", kernels=["paper", "loop", "paper"])
        lines = self.report()
        self.assertIn("kernel branches divergent warpInstructions threadInstructions divergence activeLanes", lines)
        self.assertIn("paper 8 4 108 2528 50.0% 23.41", lines)
        self.assertIn("paper 4 108 2528 54 23.41 2.00", lines)
        self.assertEqual(
            self.report("trace", "--launches", "--table", "branch", "--kernel", "pap*")[-2:],
            ["0 paper 4 2 54 1264 50.0% 23.41", "2 paper 4 2 54 1264 50.0% 23.41"],
        )

    def test_processes_share_a_folder_and_names_stay_text(self):
        name = '=a,"b"\\\u00e9'
        shutil.copy(compile_cuda("launch_ptx.cu"), self.folder / name)
        script = 'mkdir sub && cd sub && for i in 1 2 3 4; do "../$0" "$1" paper & done; wait'
        flags = ("--trace", "kernelTimer", "--trace-dir", "out/new")
        self.assert_prints(self.execute(OCELOT, "run", *flags, "sh", "-c", script, name, PTX), "")
        folder = self.folder / "out" / "new"
        records = json.loads((folder / "traceKernelTimer.json").read_text("utf-8"))
        self.assertEqual([record["application"] for record in records], [name] * 4)
        runs = list(csv.DictReader((folder / "database.trace").read_text("utf-8").splitlines()))
        self.assertEqual([run["application"] for run in runs], ["'" + name] * 4)
        self.assertEqual(sum(line.startswith(f"== {name} ") for line in self.report(folder)), 4)
        self.assertEqual(self.report(folder, "--last")[1:], self.report(folder / runs[-1]["run"]))
        self.assertEqual(len(self.report(folder / "database.trace", "--list")), 5)

    def test_accents_keep_the_columns_in_line(self):
        self.write("sharedComputation.csv", "launch,kernel,loads,stores,crossThreadLoads\n0,zoë,1,1,1\n1,zoe,1,1,1\n")
        accented, plain = self.execute(OCELOT, "report", ".").stdout.splitlines()[-2:]
        self.assertEqual(accented.replace("ë", "e"), plain)

    def test_settings_that_switch_nothing_on(self):
        for text, warning in (
            ('cuda: {runtimeApiTrace: "trace/CudaAPI.trace"}', "a path does not switch"),
            ("trace: {cacheSimulator: {enabled: true, lineSize: 0}}", "the cache is not simulated"),
            ('trace: {branch: true, database: "configure.ocelot/database"}', "no more metrics are written"),
            ('trace: {branch: true, database: "configure.ocelot"}', "has another format"),
        ):
            with self.subTest(text):
                self.configure(text)
                self.assert_fails(self.ocelot_run(compile_cuda("launch_ptx.cu"), PTX, "paper"), 0, warning)
                self.assertEqual([path.name for path in self.folder.iterdir()], ["configure.ocelot"])

    def test_mistakes_are_named(self):
        self.assert_fails(self.execute(OCELOT, "run", "--trace", "brunch", "true"), 2, "but found 'brunch'")
        self.assert_fails(self.execute(OCELOT, "run", "--trace-blocks", "1", "true"), 2, "needs --trace instructionTrace")
        self.assert_fails(self.execute(OCELOT, "report"), 2, "there are no metrics at trace/database.trace")
        self.measure("--trace", "branch")
        self.assert_fails(self.execute(OCELOT, "report", "--table", "brunch"), 2, "but found 'brunch'")
        self.assert_fails(self.execute(OCELOT, "report", "--table", "memory"), 0, "the table memory was not measured")
        self.assert_fails(self.execute(OCELOT, "report", "--kernel", "pepper"), 0, "'pepper' matches no kernel")
        (path,) = self.folder.glob("trace/*/branch.csv")
        self.assert_fails(self.execute(OCELOT, "report", "--list", path.parent), 2, "--list needs a database")
        text = path.read_text()
        path.write_text("\ufeff" + text.replace("\n", "\r\n") + "1,cut sh", "utf-8")
        self.assertIn("paper 4 2 54 1264 50.0% 23.41", self.report())
        path.write_text(text.replace("1264", "many"))
        self.assert_fails(self.execute(OCELOT, "report"), 2, "branch.csv: row 2: expected a number but found 'many'")


if __name__ == "__main__":
    unittest.main()
