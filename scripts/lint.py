"""Run each linter on the files of its kind. scripts/lint installs the linters and calls this."""

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
# The build's flags are GCC's, and its warnings are the build's business.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-w", "--extra-arg=-Wno-error", "--checks=ocelot-own-code-only"]
PLUGIN = ROOT / "scripts/own_code_only.cpp"
# clang cannot read GCC's.
PRECOMPILED_HEADER = r'-Winvalid-pch -include (\S+|"[^"]+)/cmake_pch\.hxx"?'

Command = list[str]


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tidy_version() -> str:
    return subprocess.check_output([TIDY[0], "--version"], text=True).partition("Host CPU")[0]


def plugin_command() -> Command:
    headers = subprocess.check_output(["llvm-config-19", "--includedir"], text=True).strip()
    return ["g++", "-std=c++17", "-fPIC", "-isystem", headers, str(PLUGIN)]


def build_plugin(cache: Path) -> Path:
    key = hashlib.sha256((tidy_version() + digest(PLUGIN)).encode()).hexdigest()
    library = cache / f"{key}.so"
    if not library.exists():
        partial = library.with_suffix(f".{os.getpid()}")
        subprocess.run([*plugin_command(), "-shared", "-o", str(partial)], check=True)
        partial.replace(library)
    return library


def compile_commands() -> dict[Path, list[Command]]:
    """For each source, the commands that compile it, less what does not affect its meaning."""
    commands = defaultdict(list, {PLUGIN: [plugin_command()]})
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        command = re.sub(PRECOMPILED_HEADER, "", entry["command"])
        words = [word for word in shlex.split(command) if word != "-Werror"]
        output = words.index("-o")
        commands[Path(entry["file"]).resolve()].append(words[:output] + words[output + 2 :])
    return commands


def tidy_key(commands: list[Command]) -> str | None:
    """A hash of all that clang-tidy would read, wherever the checkout is. None if a header is missing."""
    parts = [tidy_version(), *TIDY, digest(ROOT / ".clang-tidy"), digest(PLUGIN)]
    for command in commands:
        rule = subprocess.run([*command, "-M", "-MT", "x"], cwd=BUILD, capture_output=True, text=True)
        if rule.returncode:
            return None
        names = re.findall(r"(?:\\ |[^\s\\])+", rule.stdout.removeprefix("x:"))
        parts += [word.replace(str(ROOT), "") for word in command]
        parts += [digest(BUILD / name.replace("\\ ", " ")) for name in names]
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def tidy(source: Path, commands: list[Command], plugin: Path, cache: Path) -> bool:
    key = tidy_key(commands)
    if key and (cache / key).exists():
        return True
    with tempfile.TemporaryDirectory() as folder:
        entries = [{"directory": str(BUILD), "file": str(source), "arguments": command} for command in commands]
        Path(folder, "compile_commands.json").write_text(json.dumps(entries))
        done = subprocess.run([*TIDY, f"--load={plugin}", "-p", folder, str(source)], capture_output=True, text=True)
    if done.returncode:
        print(done.stdout + done.stderr, end="", flush=True)
    elif key:
        (cache / key).touch()
    return done.returncode == 0


def tidy_all(files: list[Path], cache: Path) -> bool:
    commands = compile_commands()
    sources = [file for file in files if file in commands]
    cache.mkdir(parents=True, exist_ok=True)
    plugin = build_plugin(cache)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(lambda source: tidy(source, commands[source], plugin, cache), sources)))


def check(command: Command, files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *(str(file.relative_to(ROOT)) for file in files)]).returncode == 0


def is_shell_script(file: Path) -> bool:
    return file.suffix == ".sh" or (not file.suffix and file.read_bytes().startswith(b"#!/usr/bin/env bash"))


def project_files() -> list[Path]:
    names = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], text=True)
    return [ROOT / name for name in names.split("\0") if (ROOT / name).is_file()]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/lint", description=__doc__)
    parser.add_argument("--cache", type=Path, required=True, help="folder that remembers what passed clang-tidy")
    parser.add_argument("files", type=Path, nargs="*")
    options = parser.parse_args()
    files: list[Path] = options.files or project_files()
    for file in files:
        if not file.is_file() or not file.is_relative_to(ROOT):
            parser.error(f"{file} is not a file of the project")

    cpp = [file for file in files if file.suffix in (".c", ".cpp", ".cu", ".cuh", ".h")]
    python = [file for file in files if file.suffix == ".py"]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    passed = {
        "clang-format": check(["clang-format-19", "--dry-run", "--Werror"], cpp),
        "ruff": check(["ruff", "check", "--quiet"], python),
        "mypy": check(["mypy", "--strict", "--no-error-summary"], typed),
        "ShellCheck": check(["shellcheck", "--severity=warning", "-x", "-P", "SCRIPTDIR"], list(filter(is_shell_script, files))),
        "clang-tidy": tidy_all(cpp, options.cache),
    }
    if failed := [name for name, ok in passed.items() if not ok]:
        print(f"lint: failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
