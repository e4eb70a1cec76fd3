"""The Debian package, and a whole build from a clone."""

import shutil
import unittest

import harness
from harness import BUILD, ROOT, SOURCES, compile_cuda
from test_install import ANSWER, Project, example


class Release(Project):
    def test_debian_package(self):
        self.succeed("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", ".")
        (package,) = self.folder.glob("ocelot_*_amd64.deb")
        needs = self.succeed("dpkg-deb", "--field", package, "Depends")
        self.assertRegex(needs, r"libdw1.*libzstd1|libzstd1.*libdw1")
        self.assertNotRegex(needs, "cuda|nvidia")
        self.succeed("dpkg-deb", "--extract", package, "root")
        self.assert_prints(self.execute("root/usr/bin/ocelot", "run", compile_cuda("answer.cu")), ANSWER)
        self.assertTrue((self.folder / "root/usr/share/man/man1/ocelot.1").exists())

    def test_fetch_build_install_and_delete(self):
        if not (ROOT / ".git").exists():
            self.skipTest("this is not a clone")
        shutil.copy(SOURCES / "answer.cu", self.folder)
        commit = self.succeed("git", "-C", ROOT, "rev-parse", "HEAD").strip()
        text = """add_executable(plain answer.cu)
            add_executable(linked answer.cu)
            target_link_libraries(linked PRIVATE Ocelot::ocelot)
            add_test(NAME plain COMMAND plain)
            ocelot_run_tests(--check all)"""
        options = (f"-DOCELOT_REPOSITORY={ROOT}", f"-DOCELOT_COMMIT={commit}", "-DOCELOT_INSTALL=ON")
        self.configure("CUDA", example("FetchContent", "cmake") + text, *options, "-DOCELOT_LLVM=OFF", "-DOCELOT_OPENBLAS=OFF")
        self.succeed("cmake", "--build", "build")
        self.assertEqual(self.verdicts(), {"plain": "Passed"})
        self.assert_prints(self.execute("build/linked"), ANSWER)

        self.succeed("cmake", "--install", "build", "--prefix", self.folder / "installed")
        shutil.move(self.folder / "build/plain", self.folder)
        shutil.rmtree(self.folder / "build")
        self.assert_prints(self.execute("installed/bin/ocelot", "run", "./plain"), ANSWER)


if __name__ == "__main__":
    harness.TIMEOUT = 3000
    unittest.main()
