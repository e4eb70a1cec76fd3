"""Reads the blocks, commands, headings and links of the Markdown pages."""

import re
from dataclasses import dataclass

from harness import ROOT

_BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<fenced>(?s:.*?))^```$|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)", re.MULTILINE)
_SPAN = re.compile(r"`([^`]+)`")
# Code in a sentence is a command if it compiles a file, or gives arguments to one of these programs.
_COMMAND_IN_PROSE = re.compile(
    r"(\w+=\S+ )*((nvcc|g\+\+|gcc|clang)\S* .*\.(cu|c|cpp)\b|(cmake|ctest|dot|mpirun|(build|tests|scripts|benchmarks)/\S+) )"
)


@dataclass
class Command:
    text: str
    output: str | None = None  # What the page shows it to print, if it shows a terminal.


class Page:
    def __init__(self, name: str, text: str | None = None) -> None:
        self.name = name
        self.text = (ROOT / name).read_text() if text is None else text
        self.prose = _BLOCK.sub("", self.text)

    def blocks(self, language: str) -> list[str]:
        return [block["fenced"] for block in _BLOCK.finditer(self.text) if block["language"] == language]

    def spans(self) -> list[str]:
        return _spans(self.prose)

    def commands(self) -> list[Command]:
        """In the order of the page."""
        found, position = [], 0
        for block in _BLOCK.finditer(self.text):
            found += _commands_in_prose(self.text[position : block.start()]) + _commands_in_block(block)
            position = block.end()
        return found + _commands_in_prose(self.text[position:])

    def links(self) -> list[str]:
        """The targets within the project."""
        return [link for link in re.findall(r"\]\(([^)\s]+)\)", _SPAN.sub("", self.prose)) if "://" not in link]

    def anchors(self) -> set[str]:
        """As GitHub makes them from the headings."""
        headings = re.findall(r"^#+ (.*)", self.prose, re.MULTILINE)
        names = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
        return {f"{name}-{n}" if n else name for name in names for n in range(names.count(name))}


def pages(*patterns: str) -> list[Page]:
    return [Page(str(path.relative_to(ROOT))) for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def shows(shown: str, printed: str) -> bool:
    """Whether the texts agree, but for addresses and times. `...` stands for any lines, or any part of one."""

    def steady(text: str) -> str:
        return re.sub(r"\b0x[0-9a-f]{12}\b|\b[\d.]+ [mµun]?s\b", "?", text)

    lines = steady(shown).splitlines()
    pattern = "".join(r"(.*\n)*?" if line == "..." else ".*".join(map(re.escape, line.split("..."))) + "\n" for line in lines)
    return re.fullmatch(pattern, steady(printed)) is not None


def _spans(prose: str) -> list[str]:
    return [" ".join(span.split()) for span in _SPAN.findall(prose)]


def _commands_in_prose(prose: str) -> list[Command]:
    return [Command(span) for span in _spans(prose) if _COMMAND_IN_PROSE.match(span)]


def _commands_in_block(block: re.Match[str]) -> list[Command]:
    text = re.sub(r"\\\n\s*", "", block["indented"] or block["fenced"])
    if block["indented"] or block["language"] in ("sh", "bash", "shell"):
        return [Command(command) for line in text.splitlines() if (command := _without_comment(line))]
    if block["language"] == "diff":
        return [Command(line) for line in re.findall(r"^\+(.*)", text, re.MULTILINE)]
    entries = (entry.partition("\n") for entry in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:])
    return [Command(_without_comment(line), output) for line, _, output in entries]


def _without_comment(line: str) -> str:
    return re.sub(r"(^|\s)# .*", "", line).strip()
