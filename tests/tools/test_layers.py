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


if __name__ == "__main__":
    unittest.main()
