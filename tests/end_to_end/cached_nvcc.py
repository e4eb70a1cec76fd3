"""Stands in for nvcc: `cached_nvcc.py NVCC ARGS` leaves in this folder what that command would.

It compiles copies of the sources in the cache, so the paths in the line information stay valid.
"""

import fcntl
import hashlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

from harness import accept

CACHE = accept.CACHE / "manual"


def as_if_compiled_here(output: str) -> str:
    """Ocelot names a file below the working directory by its relative path."""
    return re.sub(rf"{re.escape(str(CACHE))}/\w+/work/", "", output)


def main(nvcc: str, *arguments: str) -> int:
    if any(word.startswith("-I") for word in arguments):  # Those headers may have changed.
        return subprocess.call([nvcc, *arguments])
    sources = {Path(word): Path(word).read_bytes() for word in arguments if word.endswith(".cu")}
    version = subprocess.check_output([nvcc, "--version"])
    entry = CACHE / hashlib.sha256(repr((arguments, sources, version)).encode()).hexdigest()[:16]
    work, done = entry / "work", entry / "done"
    (work / "build").mkdir(parents=True, exist_ok=True)
    with (entry / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            for path, text in sources.items():
                (work / path).parent.mkdir(parents=True, exist_ok=True)
                (work / path).write_bytes(text)
            if status := subprocess.call([nvcc, *arguments], cwd=work):
                return status
            done.touch()
    for path in work.rglob("*"):
        if path.is_file() and path.relative_to(work) not in sources:
            shutil.copy(path, path.relative_to(work))
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
