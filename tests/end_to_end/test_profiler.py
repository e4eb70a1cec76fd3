"""`ocelot profile` and each of its outputs. A busy machine only makes times longer, so none has an upper bound."""

import csv
import json
import os
import re
import shutil
import signal
import unittest

from harness import OCELOT, ROOT, SOURCES, EndToEnd, compile_cuda, line_of, needs_llvm, WITHOUT_SANITIZER

MS = 1_000_000
ODD_NAME = '=step, "</script>"\n\ufffd'
FLAGS = ("-arch=sm_90", "-lineinfo")


def by_name(rows, key="name"):
    return {row[key]: row for row in rows}


class Profiled(EndToEnd):
    def profile(self, *command, flags=(), status=0):
        """The JSON, whose parts must add up. The run's result is left in `self.result`."""
        self.result = self.execute(OCELOT, "profile", "--json", "p.json", *flags, "--", *command)
        self.assertEqual(self.result.status, status, self.result)
        profile = json.loads((self.folder / "p.json").read_text())
        for table in ("account", "parts"):
            self.assertEqual(sum(row["nanoseconds"] for row in profile[table]), profile["wallNanoseconds"])
        return profile

    def situation(self, name, *flags, status=0):
        return self.profile(compile_cuda("profiled.cu", *FLAGS), name, flags=flags, status=status)

    def assert_sampled(self, profile, function, milliseconds):
        self.assertGreater(by_name(profile["hostFunctions"])[function]["nanoseconds"], milliseconds * MS)

    def timeline(self):
        """The slices by the names of their tracks, in each of which they must nest; and the other events."""
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        tracks, ends = {}, {}
        for event in (event for event in events if event["ph"] == "X"):
            begin, length = round(event["ts"] * 1000), round(event["dur"] * 1000)
            around = [end for end in ends.get(event["tid"], []) if end > begin]
            self.assertTrue(all(begin + length <= end for end in around), event)
            ends[event["tid"]] = [*around, begin + length]
            tracks.setdefault(names[event["tid"]], []).append(event)
        return tracks, [event for event in events if event["ph"] != "X"]


class Times(Profiled):
    def test_summary(self):
        profile = self.situation("phases")
        self.assertEqual(self.result.stdout, "13\n")
        kernels, calls = by_name(profile["kernels"]), by_name(profile["apiCalls"])
        launches = {name: row["calls"] for name, row in kernels.items()}
        self.assertEqual(launches, {"void linger<0>(int)": 1, "scale(float*, int)": 3})
        self.assertGreaterEqual(kernels["void linger<0>(int)"]["minimum"], 50 * MS)
        self.assertEqual(
            {row["name"]: row["bytes"] for row in profile["copies"]},
            {"[CUDA memset]": 8000, "[CUDA memcpy HtoD]": 4000, "[CUDA memcpy DtoD]": 2000, "[CUDA memcpy DtoH]": 4000},
        )
        self.assertEqual(
            {name: row["calls"] for name, row in calls.items()},
            {"cudaMalloc": 1, "cudaMemset": 1, "cudaMemcpy": 3, "cudaLaunchKernel": 4},
        )
        self.assert_sampled(profile, "void crunch<0>(double)", 50)
        account = by_name(profile["account"])
        self.assertGreater(account["[asleep]"]["nanoseconds"], 20 * MS)
        self.assertEqual([account[name]["part"] for name in ("void linger<0>(int)", "cudaMalloc")], ["kernel", "api"])
        for phrase in ("Wall time", "the emulator's on this CPU, not a GPU's", "--lines", "Host functions"):
            self.assertIn(phrase, self.result.stderr)
        self.assertRegex(self.result.stderr, r"s +3 .*s +scale\(float\*, int\)\n")
        self.assertRegex(self.result.stderr, r"4\.00 kB .*/s +\[CUDA memcpy HtoD\]\n")

    def test_ranges(self):
        profile = self.situation("phases")
        ranges = by_name(profile["ranges"])
        self.assertEqual(
            {name: row["calls"] for name, row in ranges.items()},
            {"prepare": 1, "compute é€😀": 1, ODD_NAME: 3, "done": 1, "solver:rest": 1},
        )
        self.assertGreater(ranges["prepare"]["nanoseconds"], 100 * MS)
        self.assertGreater(ranges["solver:rest"]["nanoseconds"], 30 * MS)
        self.assertEqual(ranges[ODD_NAME]["device"], by_name(profile["kernels"])["scale(float*, int)"]["nanoseconds"])
        self.assertTrue(all(line.startswith("==Ocelot== ") for line in self.result.stderr.splitlines()))

    def test_a_wait_is_charged_to_the_work_waited_for(self):
        profile = self.situation("waits", "--timeline", "t.json")
        tracks, _ = self.timeline()
        slices = [piece for track in tracks.values() for piece in track]

        def overlap(call, names):
            return 1000 * sum(
                max(0, min(a["ts"] + a["dur"], b["ts"] + b["dur"]) - max(a["ts"], b["ts"]))
                for a in slices
                if a["name"] == call
                for b in slices
                if b["name"] in names
            )

        calls = by_name(profile["apiCalls"])
        for call, kernel in (("cudaEventSynchronize", 3), ("cudaStreamQuery", 4)):
            self.assertAlmostEqual(calls[call]["waiting"], overlap(call, [f"void linger<{kernel}>(int)"]), delta=1000)
        # Through an event, and through a graph, of whose branches only the last to end is waited for.
        chain = [f"void linger<{kernel}>(int)" for kernel in (1, 2, 6)]
        least = overlap("cudaStreamSynchronize", chain)
        most = overlap("cudaStreamSynchronize", [*chain, "void linger<5>(int)", "[host function in a stream]"])
        self.assertTrue(least - 1000 <= calls["cudaStreamSynchronize"]["waiting"] <= most + 1000)
        # The kernel that nobody waits for gets none of that time.
        unawaited = by_name(profile["account"]).get("awaitFlag(int volatile*)", {"nanoseconds": 0})["nanoseconds"]
        self.assertLessEqual(unawaited, profile["wallNanoseconds"] - least)
        self.assertEqual(by_name(profile["kernels"])["void linger<6>(int)"]["calls"], 2)

    def test_a_full_queue_is_a_wait(self):
        calls = by_name(self.situation("fullQueue")["apiCalls"])
        self.assertEqual(calls["cudaLaunchKernel"]["calls"], 5001)
        self.assertGreater(calls["cudaLaunchKernel"]["waiting"], 0)

    def test_gpu_trace(self):
        trace = self.situation("phases", "--print-gpu-trace", "--rows", "1")["gpuTrace"]
        self.assertEqual(
            [(row["name"], row["grid"], row["block"], row["sharedBytes"], row["bytes"]) for row in trace],
            [
                ("[CUDA memset]", None, None, None, 8000),
                ("[CUDA memcpy HtoD]", None, None, None, 4000),
                *[("scale(float*, int)", "4x1x1", "256x1x1", 128, None)] * 3,
                ("void linger<0>(int)", "1x1x1", "1x1x1", 0, None),
                ("[CUDA memcpy DtoD]", None, None, None, 2000),
                ("[CUDA memcpy DtoH]", None, None, None, 4000),
            ],
        )
        self.assertEqual(len(re.findall(r"4x1x1 +256x1x1 +128 B", self.result.stderr)), 3)
        self.assertIn("(3 more)", self.result.stderr)

    def test_csv_has_what_json_has(self):
        profile = self.situation("phases", "--csv", "new/tables", "--lines", "--print-gpu-trace")
        tables = profile.keys() - {"command", "wallNanoseconds", "notes"}
        self.assertEqual({path.stem for path in self.folder.glob("new/tables/*")}, tables)
        for table in tables:
            with (self.folder / f"new/tables/{table}.csv").open(newline="", errors="replace") as file:
                for row, wanted in zip(csv.DictReader(file), profile[table], strict=True):
                    self.assertEqual(list(row), list(wanted))
                    for text, value in zip(row.values(), wanted.values(), strict=True):
                        if isinstance(value, str):
                            self.assertEqual(text, "'" + value if value == ODD_NAME else value)
                        else:
                            self.assertEqual(json.loads(text or "null"), value)

    def test_timeline(self):
        self.situation("phases", "--timeline", "t.json")
        tracks, others = self.timeline()
        (stream,) = (slices for name, slices in tracks.items() if name.startswith("device 0: stream"))
        self.assertEqual(stream[2]["args"], {"grid": "4x1x1", "block": "256x1x1", "sharedBytes": 128})
        self.assertEqual([len(stream), len(tracks["conductor: API calls"]), len(tracks["conductor: NVTX"])], [8, 9, 7])
        self.assertIn("void crunch<0>(double)", by_name(tracks["conductor: functions"]))
        for phase, slices in (("s", tracks["conductor: API calls"][1:]), ("f", stream)):
            self.assertEqual([event["ts"] for event in others if event["ph"] == phase], [piece["ts"] for piece in slices])

    @needs_llvm
    def test_kernels_stay_compiled(self):
        flags = ("--device", "llvm", "--verbose")
        program = compile_cuda("profiled.cu", *FLAGS)
        plain = self.execute(OCELOT, "run", "--check", "none", *flags, program, "lines")
        self.profile(program, "lines", flags=flags)
        (wanted,) = re.findall(r"scale.* is (compiled|interpreted)", plain.stderr)
        self.assertRegex(self.result.stderr, f"scale.* is {wanted}")


class Programs(Profiled):
    def test_threads_and_children(self):
        program = compile_cuda("profiled.cu", *FLAGS)
        profile = self.profile("sh", "-c", f"'{program}' family && exec '{program}' lines", flags=["--print-gpu-trace"])
        kernels = by_name(profile["kernels"])
        self.assertEqual([kernels[name]["calls"] for name in ("void linger<1>(int)", "void linger<2>(int)")], [1, 3])
        self.assertEqual(len({row["process"] for row in profile["gpuTrace"]}), 3)
        self.assertEqual(len({row["stream"] for row in profile["gpuTrace"] if "<2>" in row["name"]}), 3)
        self.assert_sampled(profile, "void crunch<1>(double)", 20)
        self.assert_sampled(profile, "void crunch<2>(double)", 75)

    def test_a_killed_program_keeps_its_profile(self):
        profile = self.situation("crash", status=-signal.SIGKILL)
        self.assertEqual(by_name(profile["kernels"]).keys(), {"void linger<0>(int)", "awaitFlag(int volatile*)"})
        self.assertGreater(by_name(profile["ranges"])["doomed"]["nanoseconds"], 0)

    def test_signals_stay_the_programs_own(self):
        profile = self.situation("signals")
        self.assertEqual(self.result.stdout, "1 caught, 0 interrupted, cancelled 1\n")
        self.assert_sampled(profile, "void crunch<1>(double)", 50)

    def test_without_sampling(self):
        profile = self.situation("phases", "--no-sampling")
        self.assertEqual(by_name(profile["hostFunctions"]).keys(), {"[starting the program]", "[host code, not sampled]"})
        self.assertEqual(len(profile["ranges"]), 5)

    def test_a_program_without_cuda(self):
        profile = self.profile("sh", "-c", "echo out; exit 3", status=3)
        self.assertEqual((self.result.stdout, profile["notes"]), ("out\n", ["The program made no CUDA call."]))

    def test_a_log_that_runs_out_of_room(self):
        program = compile_cuda("profiled.cu", *FLAGS)
        result = self.execute("sh", "-c", f"ulimit -f 200; ocelot profile '{program}' fullQueue")
        self.assert_fails(result, 0, "The profile ran out of room", "cudaLaunchKernel")

    def test_a_damaged_log_is_survived(self):
        script = self.write(
            "damage.py",
            "import mmap, os, random, subprocess, sys\n"
            "subprocess.run(sys.argv[2:])\n"
            "log = mmap.mmap(os.open(os.environ['OCELOT_PROFILE'], os.O_RDWR), 0)\n"
            "random.seed(int(sys.argv[1]))\n"
            "for _ in range(200): log[random.randrange(256, 16384)] = random.choice([0, 1, 3, 128, 255])\n"
            "os._exit(0)\n",
        )
        for seed in range(8):
            command = ("python3", script, seed, compile_cuda("profiled.cu", *FLAGS), "lines")
            self.profile(*command, flags=["--no-sampling", "--html", "p.html", "--print-gpu-trace"])

    def test_bad_usage(self):
        program = shutil.copy(shutil.which("true"), self.folder / "app")
        for words, phrase in (
            ([], "name the program to profile"),
            (["--rows", "many", "true"], "--rows: expected a number"),
            (["--lines=perhaps", "true"], "expected true or false"),
            (["--htlm", "p.html", "true"], "is it --html?"),
            (["--json", "/dev/null/p.json", "echo"], "/dev/null"),
            (["--json", program, "true"], "is a program"),
        ):
            result = self.execute(OCELOT, "profile", *words)
            self.assert_fails(result, 2, phrase)
            self.assertEqual(result.stdout, "")
        self.assertIn("--print-gpu-trace", self.execute(OCELOT, "profile", "--help").stdout)


class Lines(Profiled):
    def test_counts_and_advice(self):
        profile = self.situation("lines", "--lines")
        lines = by_name(profile["lines"], "line")
        for mark, counts, advice in (
            ("// conflicts", {"sharedRequests": 2, "bankConflicts": 62, "sharedBytes": 256}, "add 31.0 passes"),
            ("// scattered", {"globalRequests": 2, "sectors": 64, "idealSectors": 8}, "32.0 sectors where 4.0"),
            ("// collides", {"atomics": 64, "atomicCollisions": 62}, "97% of the atomics"),
            ("// spreads", {"atomics": 64, "atomicCollisions": 0, "sectors": 64}, "add up in shared memory"),
            ("// local", {"localRequests": 2, "localBytes": 256}, "local memory"),
            ("// splits", {"branches": 2, "divergentBranches": 2}, "split at 100%"),
            ("// idles", {"activeLanes": 8, "flops": 2 * 8 * 10 * 2}, "Only 8.0 of"),
            ("* 3 + 1", {"flops": 2048, "globalBytes": 8192, "sectorsPerRequest": 4, "waste": 0}, "Little is wasted"),
        ):
            with self.subTest(mark):
                line = lines[line_of("profiled.cu", mark)]
                self.assertEqual({key: line[key] for key in counts}, counts)
                self.assertIn(mark, line["source"])
                self.assertIn(advice, line["advice"])
        wastes = [line["waste"] for line in profile["lines"]]
        self.assertEqual(wastes, sorted(wastes, reverse=True))
        self.assertRegex(self.result.stderr, r"profiled.cu:\d+ in wasteful\n.*// scattered\n.*32.0 sectors")
        self.assertIn("Counting has slowed the kernels", self.result.stderr)

    def test_instructions_are_those_of_the_metrics(self):
        profile = self.situation("lines", "--lines", "--trace", "parallelism", "--kernel-name", "scale")
        (path,) = self.folder.glob("trace/*/parallelism.csv")
        (measured,), (counted,) = csv.DictReader(path.read_text().splitlines()), profile["kernelCounts"]
        for key in ("warpInstructions", "threadInstructions"):
            self.assertEqual(counted[key], int(measured[key]))
        self.assertEqual(len(profile["kernels"]), 3)

    def test_the_toolkits_functions_count_at_their_call(self):
        profile = self.profile(compile_cuda("profiled.cu", "-G"), "lines", flags=["--lines"])
        self.assertEqual(
            sorted(line["line"] for line in profile["lines"] if line["atomics"]),
            [line_of("profiled.cu", mark) for mark in ("// collides", "// spreads")],
        )

    def test_without_line_information(self):
        profile = self.profile(compile_cuda("launch_ptx.cu"), SOURCES / "on_paper.ptx", "paper", flags=["--lines"])
        self.assertEqual(sum(line["warpInstructions"] for line in profile["lines"]), 2 * (14 + 13))

    def test_the_counts_of_an_h100(self):
        text = (SOURCES / "access_patterns.txt").read_text()
        measured = {name: list(map(int, rest.split())) for name, rest in re.findall(r"(?m)^([a-z]\S+) (.*)", text)}
        self.assertEqual(len(measured), 16)
        # The GPU's assembler joins this kernel's two stores into one, which has no conflicts.
        measured["stencil"][-1] += 2 * 512 * 2
        # Ocelot's ideal counts an address once if lanes share it. In a few warps that saves a sector.
        words = [(i * 2654435761) ** 2 % 2**32 >> 23 for i in range(64 * 256)]
        measured["gather"][2] -= sum(len(set(words[i : i + 32])) <= 24 for i in range(0, len(words), 32))
        program = compile_cuda("access_patterns.cu", *FLAGS)
        counted = {
            row["kernel"].removeprefix("void ").split("(")[0]: [
                row[key] for key in ("globalRequests", "sectors", "idealSectors", "bankConflicts")
            ]
            for row in self.profile(program, flags=["--lines"])["kernelCounts"]
        }
        self.maxDiff = None
        self.assertEqual(counted, measured)

        self.assert_prints(self.execute(OCELOT, "run", "--trace", "memory", program, "warps"), "")
        (path,) = self.folder.glob("trace/*/memory.csv")
        rows = list(csv.DictReader(path.read_text().splitlines()))
        columns = [
            [row[key] for row in rows if (row["space"], row["kind"]) == (space, kind)]
            for space, key in (("global", "sectors"), ("shared", "bankConflicts"))
            for kind in ("read", "write")
        ]
        self.assertEqual([",".join(launch) for launch in zip(*columns, strict=True)], re.findall(r"\d+,\d+,\d+,\d+", text))


class Page(Profiled):
    def make_page(self):
        program = compile_cuda("profiled.cu", *FLAGS)
        flags = ("--html", "p.html", "--kernel-name-exclude", "linger")
        self.profile("sh", "-c", f"'{program}' phases; '{program}' lines # %DATA%", flags=flags)
        return (self.folder / "p.html").read_text()

    def test_it_needs_no_other_file_and_keeps_text_as_text(self):
        page = self.make_page()
        markup, data = re.fullmatch(r'(?s)(.*)id="data">([^<]*)</script>.*', page).groups()
        self.assertNotRegex(page.replace(data, ""), r"\b(src|href)=|url\(|@import|innerHTML")
        self.assertIn("default-src 'none'", markup)
        ((_, source),) = json.loads(data)["sources"]
        self.assertEqual(source[: len(source) - (source[-1] == "")], (SOURCES / "profiled.cu").read_text().splitlines())
        self.assertIn(ODD_NAME, by_name(json.loads(data)["timeline"]["traceEvents"]))

    @unittest.skipUnless(shutil.which("chromium"), "it needs Chromium, which `scripts/test --full` installs")
    def test_in_a_browser(self):
        self.make_page()
        page = (self.folder / "p.html").as_uri()
        flags = ["--headless", "--disable-gpu", "--user-data-dir=browser"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")  # Chromium does not start as root otherwise.
        offline = ("--disable-background-networking", "--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND")
        shown = self.execute(*WITHOUT_SANITIZER, "chromium", *flags, *offline, "--dump-dom", page).stdout
        shown = shown[: shown.index('<script type="application/json"')]
        self.assertIn("<title>Profile of sh</title>", shown)
        self.assertRegex(shown, r'<canvas id="timeline"[^>]* height="\d+"')
        self.assertRegex(shown, r'<tr class="chosen"[^>]*background[^>]*>.{0,200}// idles')
        self.assertIn('// &lt;/script&gt;&lt;img src=x onerror="document.title=1"&gt;</td>', shown)
        self.assertIn('=step, "&lt;/script&gt;"', shown)
        self.assertIn(">void tagged&lt;img&gt;()</td>", shown)
        self.assertNotIn("<img", re.sub(r'="[^"]*"', "", shown))


class WalkThrough(Profiled):
    def test_the_commands_of_the_manual(self):
        manual = (ROOT / "docs" / "profiler.md").read_text()
        shutil.copytree(ROOT / "examples", self.folder / "examples")
        commands = re.findall(r"(?m)^\$ (.*)", manual)
        self.assertEqual(len(commands), 5)
        results = [self.execute("sh", "-c", command) for command in commands]
        self.assertEqual([result.status for result in results], [0] * len(commands), results)
        # Counts repeat, so the manual's must be the real ones.
        counts = manual.split(commands[2])[1].split("```")[0]
        for line in filter(None, counts.replace("...", "").splitlines()):
            self.assertIn(line, results[2].stderr)
        for name in ("profile.html", "timeline.json", "profile.json", "tables/kernels.csv"):
            self.assertIn("transpose(float*, float const*)", (self.folder / name).read_text())


if __name__ == "__main__":
    unittest.main()
