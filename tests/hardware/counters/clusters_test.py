"""Clusters under each way of running: threads, modes, warming, limits and observers."""

import unittest

from simulation import BUILT, CYCLES, SimulationTest

SIZE, THREADS = 4, 64
SMALL = "--set", "gpu.sms=4;l2.bytes=163840"


def expected_sum(blocks, steps, launches=1):
    values = [[block * THREADS + thread for thread in range(THREADS)] for block in range(blocks)]
    before = [block - block % SIZE + (block - 1) % SIZE for block in range(blocks)]
    for _ in range(steps):
        taken = [[4 * value + 1 for value in values[other]] for other in before]
        values = [[a + b for a, b in zip(taken[own], taken[other], strict=True)] for own, other in enumerate(before)]
    total = sum(value * (thread + block) for block, row in enumerate(values) for thread, value in enumerate(row))
    return launches * total % 2**32


class ClustersTest(SimulationTest):
    def run_clusters(self, sizes, *options):
        records = self.simulate(" ".join(["clusters", *map(str, sizes)]), *options)
        self.assertEqual(int(self.done.stdout.split()[0]), expected_sum(*sizes))
        return [record for record in records if record["type"] == "launch"]

    def test_runs_repeat_with_any_number_of_threads(self):
        for mode in "timing", "functional":
            outcomes = [
                (self.run_clusters((1200, 2), "--mode", mode, "--threads", threads), self.done.stdout)
                for threads in ("1", "3")
            ]
            self.assertEqual(outcomes[0], outcomes[1], mode)

    def test_the_record_describes_the_clusters(self):
        (launch,) = self.run_clusters((8, 3))
        metrics = launch["metrics"]
        self.assertEqual(launch["cluster"], [SIZE, 1, 1])
        self.assertEqual((metrics["launch__cluster_size"], metrics["launch__cluster_max_active"]), (SIZE, 264))
        # In each step a warp loads four sectors and stores four. Unless it is in the first block, it also updates one.
        warps, updates = 8 * 3 * THREADS // 32, 6 * 3 * THREADS // 32
        self.assertEqual(metrics["l1tex__t_bytes_pipe_lsu_mem_dshared.sum"], 32 * (8 * warps + updates))
        self.assertEqual(metrics["l1tex__m_l1tex2xbar_write_sectors_mem_dshared.sum"], 8 * warps + 2 * updates)

    def test_short_epochs_change_little(self):
        usual, exact = (self.run_clusters((8, 4), "--set", f"gpu.epoch_cycles={n}")[0]["metrics"] for n in (0, 1))
        self.assertAlmostEqual(usual[CYCLES] / exact[CYCLES], 1, delta=0.02)

    def test_warming_passes_clusters_from_one_mode_to_the_other(self):
        # The first has functional clusters before its timed ones. The second uses up its budget, and leaves timing.
        for sizes in (1200, 1, 2), (64, 40, 2):
            launches = self.run_clusters(sizes, "--timed", "exchange:1", *SMALL)
            self.assertEqual([launch["mode"] for launch in launches], ["functional", "timing"])

    def test_a_launch_can_be_stopped(self):
        for mode in "timing", "functional":
            self.simulate("clusters 64 100000", "--mode", mode, "--max-cycles", "9000", *SMALL, status=1)
            self.assertIn("still running after 9000 cycles", self.done.stderr)

    def test_observers_change_nothing_and_find_no_fault(self):
        plain = self.run_clusters((8, 2))[0]["metrics"][CYCLES]
        for options in ["--profile"], ["--check", "all"]:
            self.assertEqual(self.run_clusters((8, 2), *options)[0]["metrics"][CYCLES], plain)
            self.assertNotIn("error", self.done.stderr)

    def test_the_debugger_sees_a_peer_write(self):
        commands = "break exchange block 2\ncontinue\nwatch pushed[3]\ncontinue\ndelete\ncontinue\n"
        done = self.twinwarp("debug", BUILT / "clusters", "4", "1", stdin=commands)
        self.assertRegex(done.stderr, r"(?s)pushed\[3\].*thread \(3,0,0\) of block \(1,0,0\)")
        self.assertIn(str(expected_sum(4, 1)), done.stdout)

    def test_a_gpu_that_cannot_hold_a_cluster_says_why(self):
        for options, words in (
            (["--gpu", "a100"], "9.0"),
            (["--set", "cluster.gpc_sms=1;cluster.blocks_per_sm=3"], "no GPC of this GPU"),
        ):
            self.simulate("clusters 8 1", *options, status=1)
            self.assertIn(words, self.done.stderr)
        self.assert_refused(["config", "--set", "cluster.gpc_sms=16 x"], "cluster.gpc_sms", "such as 16 16 18")


unittest.main()
