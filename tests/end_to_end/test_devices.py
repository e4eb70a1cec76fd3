"""Several devices, small and old ones, priorities and graph branches. The answers are those of CUDA's manuals."""

import unittest

from harness import EndToEnd, Result, compile_cuda

FLAGS = ("-lcuda", "-gencode", "arch=compute_80,code=compute_80", "-gencode", "arch=compute_90,code=compute_90")


class Devices(EndToEnd):
    def part(self, name: str, flags: str, expected: str, **variables: str) -> Result:
        result = self.ocelot_run(compile_cuda("devices.cu", *FLAGS), name, flags=flags.split(), **variables)
        self.assertEqual(result.stdout.strip(), expected, result.stderr)
        return result

    def test_each_entry_is_a_device_and_the_count_repeats_it(self) -> None:
        self.part("list", "", "0 0:1:00 101")
        result = self.part("list", "--device amd,emulated,emulated", "0 0:1:00 1:2:01 101")
        self.assertIn("not available here: amd", result.stderr)
        self.write("configure.ocelot", "{executive: {deviceCount: 3, enableEmulated: true}}")
        self.part("list", "", "0 0:1:00 1:2:01 2:3:02 101")

    def test_visible_devices(self) -> None:
        for visible, expected in (
            ("2,0", "0 0:3:02 1:1:00 101"),
            ("1,7,0", "0 0:2:01 101"),
            ("GPU-012d4f63-656c,GPU-02", "0 0:2:01 1:3:02 101"),
            ("GPU-0", "100 100"),
            ("", "100 100"),
        ):
            with self.subTest(visible):
                self.part("list", "--device-count 3", expected, CUDA_VISIBLE_DEVICES=visible)

    def test_variables_limits_and_resets_are_separate(self) -> None:
        self.part("separateState", "--device-count 2 --check none", "6 2 1 7 4 0 0 1")

    def test_a_peer_needs_access(self) -> None:
        expected = "0 1 1 1 705 0 704 0 7 700 3"
        self.part("peerAccess", "--device-count 2 --check none", expected)
        read, write = self.part("peerAccess", "--device-count 2", expected).findings
        self.assertRegex(read["message"], "read.*not permitted in the 4-byte allocation.*on device 1")
        self.assertRegex(write["message"], "write.*not permitted")

    def test_pools_and_mappings_have_rights_of_their_own(self) -> None:
        self.part("poolAccess", "--device-count 3", "0 0 700")
        self.part("mappingAccess", "--device-count 3", "0 0 0 700 700 0 700")

    def test_a_pointer_is_imported_only_into_its_own_pool(self) -> None:
        self.part("importedPools", "--device-count 2", "0 1 0")

    def test_streams_and_events_of_two_devices_with_one_worker(self) -> None:
        result = self.part("streamsAndEvents", "--device-count 2 --workers 1", "0 0 3 400 400 400")
        self.assertIn("the kernel is on device 1, and the stream on device 0", result.stderr)

    def test_memory_size(self) -> None:
        self.part("smallMemory", "--device-count 2 --memory-size 64MiB", "0 2 0 16/64 0 2 0 16/64")

    def test_compute_capability(self) -> None:
        self.part("olderCard", "", "9.0 232448 1 0 900 0 0")
        self.part("olderCard", "--compute-capability 8", "8.0 166912 0 0 800 0 912")
        self.part("olderCard", "--compute-capability sm_86", "8.6 101376 0 0 800 1 912")
        result = self.part("olderCard", "--compute-capability 7.5", "7.5 65536 0 209 0 209 209")
        self.assertIn("arch=compute_75", result.stderr)

    def test_urgent_work_overtakes(self) -> None:
        for workers in (1, 3):
            self.part("priorities", f"--workers {workers}", "0 600 719")

    def test_graph_branches_may_wait_for_each_other(self) -> None:
        self.part("branches", "--workers 1", "3 0")

    def test_registered_neighbours(self) -> None:
        self.part("registeredNeighbours", "", "0 7 700")


if __name__ == "__main__":
    unittest.main()
