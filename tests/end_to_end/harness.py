"""What the end-to-end tests share. See tests/README.md."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests" / "acceptance"))
import accept  # noqa: E402

BUILD = Path(os.environ.get("OCELOT_BUILD", ROOT / "build")).resolve()
OCELOT = BUILD / "bin" / "ocelot"
SOURCES = Path(__file__).resolve().parent / "sources"
TIMEOUT = 120
# What the linker says of ASan's runtime, which an instrumented libocelot brings in.
LINKING_WITH_ASAN = re.compile(r"^\S*ld: \S*/libasan\.so\S* warning: the use of .*\n", re.MULTILINE)
# For other people's programs that a preloaded sanitizer would stop.
WITHOUT_SANITIZER = ("env", "-u", "LD_PRELOAD")

HAS_LLVM = (BUILD / "lib" / "libocelot-llvm.so").exists()
DEVICES = ("emulated", "llvm") if HAS_LLVM else ("emulated",)
needs_llvm = unittest.skipUnless(HAS_LLVM, "Ocelot was built without LLVM")


def skip_without_libraries(flags):
    """Skips the test if the text links a library, as -lcublas does, that this build of Ocelot lacks."""
    if reason := accept.lacking_library(OCELOT, flags):
        raise unittest.SkipTest(reason)


def compile_cuda(source, *flags):
    """The cached result of nvcc for a file in sources/, or at a full path. It must include no other of ours.

    A copy in the cache is compiled, so the path in the line information outlives this checkout.
    """
    skip_without_libraries(" ".join(flags))
    source = SOURCES / source
    text = source.read_bytes()
    copy = accept.CACHE / "sources" / hashlib.sha256(text).hexdigest()[:16] / source.name
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        partial = copy.with_suffix(f".{os.getpid()}")
        partial.write_bytes(text)
        partial.rename(copy)
    return accept.build(copy, list(flags))


def toolkit_library(name):
    """NVIDIA's own library, or None. nvcc is asked, since it may be a wrapper far from its toolkit."""
    steps = subprocess.run(["nvcc", "--dryrun", "-E", "-x", "cu", os.devnull], capture_output=True, text=True).stderr
    folders = (Path(folder) for folder in re.findall(r'"-L([^"]+)"', steps) if not folder.endswith("stubs"))
    return next((folder.resolve() / name for folder in folders if (folder / name).exists()), None)


def unless_sanitized(reason):
    """Marks a test that cannot work under `scripts/test --sanitize`."""
    return unittest.skipIf("OCELOT_SANITIZER" in os.environ, f"with a sanitizer, {reason}")


def line_of(source, text):
    """The number of the only line of the source that contains the text."""
    (number,) = (n for n, line in enumerate((SOURCES / source).read_text().splitlines(), 1) if text in line)
    return number


def lines_in(source, findings):
    """The numbers of all the lines of that source at which the findings have a location."""
    return {place["line"] for finding in findings for place in finding["locations"] if Path(place["file"]).name == source}


@dataclass
class Result:
    status: int  # Negative for death by a signal.
    stdout: str
    stderr: str
    findings: list = field(default_factory=list)


class EndToEnd(unittest.TestCase):
    """Each test works in an empty folder of its own, `self.folder`."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        path = self.folder / name
        path.write_text(text)
        return path

    def start(self, *command, **variables):
        """Starts the command with these environment variables added. It ends with the test, at the latest."""
        path = f"{OCELOT.parent}:{os.environ['PATH']}"
        process = subprocess.Popen(
            [str(word) for word in command],
            cwd=self.folder,
            env={**os.environ, "PATH": path, **{name: str(value) for name, value in variables.items()}},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            start_new_session=True,
        )
        self.addCleanup(self._stop, process)
        return process

    def execute(self, *command, stdin="", **variables):
        process = self.start(*command, **variables)
        stdout, stderr = process.communicate(stdin, TIMEOUT)
        return Result(process.returncode, stdout, LINKING_WITH_ASAN.sub("", stderr))

    def ocelot_run(self, *command, flags=(), **options):
        """Runs the command under `ocelot run`, and reads the report."""
        result = self.execute(OCELOT, "run", "--report", "report.json", *flags, "--", *command, **options)
        result.findings = self.read_report()
        return result

    def read_report(self):
        report = self.folder / "report.json"
        findings = json.loads(report.read_text())["findings"]
        report.unlink()
        return findings

    def assert_prints(self, result, stdout):
        """The run succeeded, printed this, and Ocelot had nothing to say."""
        self.assertEqual(result, Result(0, stdout, ""))

    def assert_fails(self, result, status, *phrases):
        self.assertEqual(result.status, status, result)
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)

    @staticmethod
    def _stop(process):
        with process:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
