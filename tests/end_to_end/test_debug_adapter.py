"""`ocelot debug --dap`. The sessions are in debug_adapter.js."""

import os
import re
import shutil
import unittest
from pathlib import Path

from harness import OCELOT, EndToEnd, compile_cuda

MODULES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ocelot" / "dap" / "node_modules"


class DebugAdapter(EndToEnd):
    @unittest.skipUnless(MODULES.is_dir() and shutil.which("node"), "scripts/test installs the DAP client")
    def test_sessions_with_a_real_client(self):
        program = compile_cuda("debugged.cu", "-g", "-G")
        source = re.search(r'"(.*/debugged\.cu)"', self.execute(OCELOT, "parse", "--print", program).stdout)[1]
        script = Path(__file__).resolve().with_name("debug_adapter.js")
        result = self.execute("node", script, NODE_PATH=MODULES, DEBUGGED_PROGRAM=program, DEBUGGED_SOURCE=source)
        self.assertEqual(result.status, 0, result.stdout + result.stderr)
        self.assertRegex(result.stdout, r"pass [1-9]")

    def test_input_that_is_not_of_the_protocol(self):
        deep = "[" * 5000
        for text, complaint in (
            ("hello\r\n\r\n", "Content-Length"),
            ("x" * 5000, "Content-Length"),
            ("Content-Length: 99999999999\r\n\r\n", "at most"),
            ("Content-Length: 2\r\n\r\n{]", "expected a request"),
            (f"Content-Length: {len(deep)}\r\n\r\n{deep}", "nested too deeply"),
        ):
            with self.subTest(text[:40]):
                self.assert_fails(self.execute(OCELOT, "debug", "--dap", stdin=text), 2, complaint)

    def test_it_ends_with_its_input(self):
        self.assert_prints(self.execute(OCELOT, "debug", "--dap"), "")


if __name__ == "__main__":
    unittest.main()
