"""Each layer, and its unit tests, include only that layer and those before it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# `ocelot` is the folder of the public headers, as it is included.
LAYERS = ["ocelot", *re.search(r"foreach\(layer (.*)\)", (ROOT / "CMakeLists.txt").read_text())[1].split()]


def wrong_includes(layer, text):
    later = LAYERS[LAYERS.index(layer) + 1 :]
    headers = re.findall(r'^\s*#\s*include\s*["<]([^">]+)', text, re.MULTILINE)
    return [header for header in headers if header.split("/")[0] in (*later, "..")]


def in_architecture(pattern):
    """What the pattern finds in the first column of the tables."""
    return re.findall(rf"^\| `runtime/({pattern})` \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


RUNTIME_FOLDERS = ["", *in_architecture(r"\w+/")]
OPEN_TO_SOURCES = in_architecture(r"\w+/\w+\.h")


def wrong_runtime_includes(name, text):
    """Names are relative to runtime/."""

    def rank(path):
        return RUNTIME_FOLDERS.index(path[: path.rfind("/") + 1])

    if name in ("machine.cpp", "symbols.cpp"):
        return []
    allowed = OPEN_TO_SOURCES if name.endswith(".cpp") else []
    headers = re.findall(r'^#include "runtime/([^"]+)', text, re.MULTILINE)
    return [header for header in headers if rank(header) > rank(name) and header not in allowed]


class Layers(unittest.TestCase):
    def test_no_file_includes_a_later_layer(self):
        for layer in LAYERS:
            folders = [ROOT / "include"] if layer == "ocelot" else [ROOT / layer, ROOT / "tests" / layer]
            files = [file for folder in folders for file in folder.rglob("*") if file.suffix in (".cpp", ".h", ".def")]
            self.assertTrue(files, layer)
            for file in files:
                with self.subTest(file=str(file.relative_to(ROOT))):
                    self.assertEqual(wrong_includes(layer, file.read_text()), [])

    def test_a_wrong_include_is_noticed(self):
        text = '#include "support/a.h"\n#include <runtime/b.h>\n#include "../tools/c.h"\n#include "ptx/d.h"\n'
        self.assertEqual(wrong_includes("ptx", text), ["runtime/b.h", "../tools/c.h"])

    def test_the_folders_of_the_runtime_keep_their_order(self):
        files = [file for file in (ROOT / "runtime").rglob("*") if file.suffix in (".cpp", ".h")]
        self.assertTrue(files)
        for file in files:
            name = str(file.relative_to(ROOT / "runtime"))
            with self.subTest(file=name):
                self.assertEqual(wrong_runtime_includes(name, file.read_text()), [])

    def test_a_wrong_include_in_the_runtime_is_noticed(self):
        text = '#include "runtime/api.h"\n#include "runtime/graphs/capture.h"\n#include "runtime/graphs/graph.h"\n'
        self.assertEqual(wrong_runtime_includes("streams/a.cpp", text), ["graphs/graph.h"])
        self.assertEqual(wrong_runtime_includes("streams/a.h", text), ["graphs/capture.h", "graphs/graph.h"])


if __name__ == "__main__":
    unittest.main()
