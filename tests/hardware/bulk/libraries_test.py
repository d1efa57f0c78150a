"""libcu++'s pipelines of bulk copies give the right results, whatever runs or watches them."""

import unittest

from harness import BUILD, CommandTest

PROGRAM = BUILD / "tests/hardware/bulk/libraries"
LOADED = "l1tex__m_xbar2l1tex_read_bytes_mem_global_op_tma_ld.sum"
STORED = "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_st.sum"
REDUCED = "l1tex__m_l1tex2xbar_write_bytes_mem_global_op_tma_red.sum"
DATA_BYTES = 80000


class LibrariesTest(CommandTest):
    def metrics(self, *options, **keywords):
        (self.folder / "s.jsonl").unlink(missing_ok=True)
        self.done = self.twinwarp("run", "--quiet", "--stats", "s.jsonl", *options, PROGRAM, **keywords)
        self.assertEqual(self.done.stdout.count("ok "), 6)
        return [launch["metrics"] for launch in self.records(kind="launch")]

    def test_the_checkers_are_quiet(self):
        for mode in "functional", "timing":
            self.metrics("--mode", mode, "--check", "all")
            self.assertEqual(self.done.stderr, "")

    def test_threads_and_observers_change_no_figure(self):
        plain = self.metrics("--threads", "1")
        self.assertEqual(self.metrics("--threads", "4"), plain)
        self.assertEqual(self.metrics("--profile"), plain)

    def test_the_counters_count_sectors_inside_the_tensor(self):
        boxes, reduction = self.metrics()[3:5]
        self.assertEqual([boxes[name] for name in (LOADED, STORED, REDUCED)], [DATA_BYTES, DATA_BYTES, 0])
        self.assertEqual([reduction[name] for name in (LOADED, STORED, REDUCED)], [DATA_BYTES, 0, DATA_BYTES])
        self.assertEqual(boxes["l1tex__t_sectors.sum"], 0)

    def test_policies_see_their_requests(self):
        metrics = self.metrics("--set", "l2.replacement=random;l1.replacement=random")
        self.assertEqual(metrics[3]["lts__t_sectors_srcunit_tex_op_write.sum"] * 32, DATA_BYTES)

    def test_functional_launches_warm_the_cache(self):
        metrics = self.metrics("--timed", "by_edited_map", "--set", "gpu.sms=4")
        self.assertLess(metrics[-1]["dram__bytes_read.sum"], DATA_BYTES / 10)

    def test_the_debugger_steps_through_a_wait(self):
        steps = "break by_pipeline\nrun\n" + "stepi\n" * 300 + "delete\ncontinue\n"
        done = self.twinwarp("debug", PROGRAM, stdin=steps)
        self.assertIn("mbarrier_arrive(&empty", done.stdout + done.stderr)
        self.assertEqual(done.stdout.count("ok "), 6)


unittest.main()
