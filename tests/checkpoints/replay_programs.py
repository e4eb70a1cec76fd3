#!/usr/bin/env python3
"""Capture every acceptance program, replay its launches, and name those that were declared unreplayable."""

import argparse
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ACCEPTANCE = Path(__file__).resolve().parents[1] / "acceptance"
sys.path.append(str(ACCEPTANCE))
import accept  # noqa: E402

# The kernels that depend on the host, a clock or another kernel. No other may be skipped.
UNREPLAYABLE = {"api/running_kernel_handshake": {"serve"}}


def judge(source: Path, options: argparse.Namespace) -> str:
    """A line that starts with FAIL unless all is well."""
    name = f"{source.parent.name}/{source.stem}"
    with tempfile.TemporaryDirectory() as folder:

        def ocelot(command: str, *arguments: str) -> subprocess.CompletedProcess[str]:
            words = [options.ocelot, command, "--workers", "1", *(["--device", options.device] if options.device else [])]
            return subprocess.run([*words, *arguments], cwd=folder, capture_output=True, text=True, errors="replace", timeout=900)

        run = ocelot("run", "--check", "none", "--checkpoint", "saved", "--", str(accept.build(source, ["-cudart", "static"])))
        if run.returncode or run.stdout != source.with_suffix(".expected").read_text():
            return f"FAIL {name}: wrong output under capture, exit {run.returncode}\n{run.stderr[-600:]}"
        # Last first, so that no launch can count on what the one before left behind.
        files = sorted(Path(folder).glob("saved/check*"), key=lambda file: -int(file.stem.removeprefix("check")))
        replay = ocelot("replay", *(["--check", options.check] if options.check else []), *map(str, files or ["saved"]))
    skipped = set(re.findall(r"^skipped .* of (.*)", replay.stdout, re.MULTILINE))
    if replay.returncode or skipped != UNREPLAYABLE.get(name, set()):
        return f"FAIL {name}: exit {replay.returncode}\n{replay.stdout[-1500:]}{replay.stderr[-1500:]}"
    return f"{name}: {replay.stdout.splitlines()[-1]}" + "".join(f"; skipped {kernel}" for kernel in sorted(skipped))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="regular expression over GROUP/NAME")
    parser.add_argument("--root", type=Path, default=ACCEPTANCE, help="folder that holds programs/")
    parser.add_argument("--ocelot", type=lambda path: str(Path(path).resolve()), default="build/bin/ocelot")
    parser.add_argument("--device", help="for both capture and replay")
    parser.add_argument("--check", help="checks to replay under")
    options = parser.parse_args()
    sources = [path for path in sorted(options.root.glob("programs/*/*.cu")) if re.search(options.only, str(path))]
    if not sources:
        sys.exit(f"no program in {options.root} matches {options.only!r}")
    sources = accept.runnable(sources, options.ocelot)
    failed = 0
    with ThreadPoolExecutor(2) as pool:
        for line in pool.map(lambda source: judge(source, options), sources):
            print(line, flush=True)
            failed += line.startswith("FAIL")
    print(f"{len(sources) - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
