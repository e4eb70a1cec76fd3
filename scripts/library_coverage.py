#!/usr/bin/env python3
"""Check the docs' lists of what each replacement library covers against the built libraries."""

import argparse
import re
import subprocess
import sys
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BLOCK = re.compile(r"(<!-- coverage of (\w+) -->\n).*?(<!-- end of coverage -->)", re.DOTALL)
# The letters for the type in a name such as cublasSgemm or cublasIzamax.
TYPED = re.compile(r"(cublas(?:Xt|I)?)(?!Set|Create|Destroy|Copy|Swap|Scal|Dot|Shutdown|Device)([SDCZHsdcz])([a-z].*)")


def functions(build: Path, library: str) -> dict[str, bool] | None:
    """Whether all forms of each function are implemented; None if the library is not built."""
    (listing,) = ROOT.glob(f"libraries/*/{library}.def")
    binary = build / "lib" / f"libocelot_{listing.parent.name}.so"
    if not binary.exists():
        return None
    # What is not implemented is a weak symbol.
    defined = re.findall(r" T (\w+)", subprocess.check_output(["nm", "-D", binary], text=True))
    found: dict[str, bool] = {}
    public = listing.read_text().partition("// These are in no header.")[0]
    for symbol in re.findall(r"^OCELOT_SYMBOL\((\w+)\)", public, re.MULTILINE):
        name = re.sub(r"(_v2)?(_64)?(_internal)?$", "", symbol)
        found[name] = found.get(name, True) and symbol in defined
    return found


def paragraph(title: str, names: list[str]) -> str:
    """Names that differ only in their type are written as one: cublas[CDSZ]gemm."""
    letters: dict[tuple[str, str], str] = {}
    for name in sorted(names):
        typed = TYPED.fullmatch(name)
        key = (typed[1], typed[3]) if typed else (name, "")
        letters[key] = letters.get(key, "") + (typed[2] if typed else "")
    words = [f"`{start}{f'[{types}]' if types[1:] else types}{end}`" for (start, end), types in sorted(letters.items())]
    return textwrap.fill(f"**{title} ({len(names)}):** {', '.join(words) or 'none'}.", 110) + "\n"


def updated(text: str, build: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        found = functions(build, block[2])
        if found is None:
            return block[0]
        done = paragraph("Implemented", [name for name in found if found[name]])
        missing = paragraph("Refused by name", [name for name in found if not found[name]])
        return f"{block[1]}\n{done}\n{missing}\n{block[3]}"

    return BLOCK.sub(fill, text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path, default=ROOT / "build")
    parser.add_argument("--write", action="store_true", help="bring the lists up to date")
    options = parser.parse_args()
    for page in sorted(ROOT.glob("docs/*.md")):
        old = page.read_text()
        new = updated(old, options.build)
        if new != old and not options.write:
            sys.exit(f"docs/{page.name} is out of date: run scripts/library_coverage.py --write")
        if new != old:
            page.write_text(new)


if __name__ == "__main__":
    main()
