"""Interoperation with OpenGL, on Mesa's software renderer."""

import unittest

from harness import BUILD, OCELOT, EndToEnd, compile_cuda, line_of

SOURCE = "opengl.cu"
MESA = {"LIBGL_ALWAYS_SOFTWARE": 1, "MESA_SHADER_CACHE_DISABLE": "true"}


class OpenGL(EndToEnd):
    @classmethod
    def setUpClass(cls):
        cls.program = compile_cuda(SOURCE, "-std=c++17", "-lineinfo", "-g", "-w", "-lcuda", "-lGL", "-lEGL", "-lX11")

    def run_case(self, case, profile="core", checks="memory", **variables):
        return self.ocelot_run(self.program, "egl", profile, case, flags=("--check", checks), **MESA, **variables)

    def test_both_profiles(self):
        for profile in ("core", "compatibility"):
            for case in ("buffers", "formats", "targets", "objects", "state", "deprecated", "driver"):
                with self.subTest(profile=profile, case=case):
                    self.assert_prints(self.run_case(case, profile), "")

    def test_checkers_raise_no_false_alarm(self):
        for case in ("buffers", "objects", "state", "deprecated"):
            with self.subTest(case):
                self.assert_prints(self.run_case(case, checks="all"), "")

    def test_old_versions(self):
        for version, case in (("2.1", "deprecated"), ("3.0", "objects"), ("3.3", "objects")):
            with self.subTest(version):
                self.assert_prints(self.run_case(case, "compatibility", MESA_GL_VERSION_OVERRIDE=version), "")

    def test_glx(self):
        command = (OCELOT, "run", self.program, "glx", "compatibility", "objects")
        self.assert_prints(self.execute("xvfb-run", "-a", *command, **MESA), "")

    def test_errors(self):
        result = self.run_case("errors")
        self.assertEqual(result.stdout, "")
        self.assert_fails(
            result,
            0,
            "OpenGL buffer 999 does not exist",
            "OpenGL texture 1 has no storage yet",
            "has the format 0x8815",
            "was made for another target",
            "is multisampled",
            "got new storage while it was mapped",
        )

    def test_contexts_that_cannot_share(self):
        for profile, status, phrase in (
            ("none", "cudaErrorInvalidGraphicsContext", "no OpenGL context is current"),
            ("es", "cudaErrorNotSupported", "OpenGL ES is not supported"),
        ):
            with self.subTest(profile):
                result = self.run_case("register", profile)
                self.assertEqual(result.stdout, status + "\n")
                self.assert_fails(result, 0, phrase)

    def test_mistakes(self):
        mapped, unmapped = line_of(SOURCE, "Mapped here"), line_of(SOURCE, "Unmapped here")
        for case, kind, phrase in (
            ("overrun", "out-of-bounds", f"the 8-byte OpenGL buffer 1 mapped at opengl.cu:{mapped}"),
            ("after_unmap", "use-after-free", f"which was unmapped at opengl.cu:{unmapped}"),
            ("free", "invalid-free", "needs cudaGraphicsUnmapResources"),
            ("other_stream", "stream-race", "cudaGraphicsMapResources"),
        ):
            with self.subTest(case):
                result = self.run_case(case, checks="memory,stream")
                self.assertEqual({finding["kind"] for finding in result.findings}, {kind})
                self.assertIn(phrase, result.stderr)

    def test_opengl_is_not_linked(self):
        self.assertNotIn("GL", self.execute("ldd", BUILD / "lib" / "libocelot.so").stdout)


if __name__ == "__main__":
    unittest.main()
