"""Applications and replays under Open MPI, with all ranks on this machine."""

import json
import subprocess
import unittest

from checkpoint_harness import CheckpointTest
from harness import OCELOT, Result, compile_cuda

# Ranks talk through shared memory, and reach mpirun through the loopback interface.
LOCAL = "--host localhost:4 --bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo".split()


class Mpi(CheckpointTest):
    def mpirun(self, *arguments: object) -> Result:
        return self.execute("mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", *LOCAL, "-n", "4", OCELOT, *arguments)

    def test_each_rank_has_its_report_and_its_checkpoints_and_replays_its_share(self) -> None:
        folders = subprocess.check_output(["mpicc.openmpi", "--showme:incdirs"], text=True).split()
        program = compile_cuda("ranks.cu", "-lineinfo", *(f"-I{name}" for name in folders), "-DOMPI_SKIP_MPICXX", "-lmpi")
        flags = ("--report", "report.%q{OMPI_COMM_WORLD_RANK}.json", "--error-exitcode", "0")
        result = self.mpirun("run", *flags, "--checkpoint", "saved/rank%q{OMPI_COMM_WORLD_RANK}/%p", "--", program)
        self.assertEqual((result.status, result.stdout), (0, "80\n"), result)

        reports = [json.loads((self.folder / f"report.{rank}.json").read_text())["findings"] for rank in range(4)]
        self.assertEqual([[finding["kind"] for finding in report] for report in reports], [[], [], ["out-of-bounds"], []])
        self.assertEqual([len(self.listed(f"saved/rank{rank}")) for rank in range(4)], [2, 2, 3, 2])
        self.assertEqual([folder.name.isdigit() for folder in self.folder.glob("saved/*/*")], [True] * 4)

        result = self.mpirun("replay", "--junit", "results.xml", "saved")
        self.assertEqual(result.status, 0, result)
        totals = sorted(line for line in result.stdout.splitlines() if "passed" in line)
        self.assertEqual(totals, ["2 passed, 0 failed"] * 3 + ["3 passed, 0 failed"])
        self.assertEqual(sorted(file.name for file in self.folder.glob("*.xml")), [f"results.{n}.xml" for n in range(4)])


if __name__ == "__main__":
    unittest.main()
