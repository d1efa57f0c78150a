"""wgmma and setmaxnreg as programs meet them. What they print and count here, they did on an H100 or an H200."""

import unittest

from harness import BUILD, SOURCE, CommandTest

CASES = BUILD / "tests/hardware/warp_groups/cases"
PRODUCT = BUILD / "examples/hopper-product"
MODES = "timing", "functional"


class Cases(CommandTest):
    def check_case(self, case, printed, *said):
        for mode in MODES:
            with self.subTest(mode):
                done = self.twinwarp("run", "--quiet", "--mode", mode, CASES, case)
                self.assertEqual(done.stdout, printed + "\n")
                for part in said:
                    self.assertIn(part, done.stderr)

    def test_a_wait_covers_the_whole_group(self):
        self.check_case("overwrite", "cudaSuccess 16896")

    def test_registers_come_from_the_same_subcore(self):
        self.check_case("wait", "cudaSuccess 2")

    def test_setmaxnreg_needs_a_bound(self):
        self.check_case("unbounded", "cudaSuccess 1")

    def test_a_decrease_may_not_increase(self):
        self.check_case("upwards", "cudaErrorIllegalInstruction 0", "would raise", "starts with 168")

    def test_a_bad_descriptor_is_spelt_out(self):
        self.check_case("descriptor", "cudaErrorIllegalAddress 0", "descriptor of A", "stride of 16384", "m64n64k16")

    def test_what_hangs_on_hardware_is_named(self):
        self.check_case("starve", "cudaErrorLaunchTimeout 0", "8 warps waiting for registers")
        self.check_case("three-warps", "cudaErrorLaunchTimeout 0", "3 warps waiting for the rest of their warp group")

    def test_other_gpus_refuse_it(self):
        done = self.twinwarp("run", "--gpu", "a100", CASES, "products")
        self.assertIn("sm_90a", done.stderr)

    def test_times_are_the_hardwares(self):
        recording = SOURCE / "tests/hardware/calibration/h200.txt"
        recorded = dict(map(str.split, recording.read_text().splitlines()))
        lines = self.twinwarp("run", "--quiet", "--gpu", "h200", CASES, "times").stdout.splitlines()
        errors = {name: abs(float(value) / float(recorded[name]) - 1) for name, value in map(str.split, lines)}
        alone = [error for name, error in errors.items() if ".latency." in name or ".interval." in name]
        self.assertLess(sum(alone) / len(alone), 0.03)
        for work in "fma_1", "fma_2", "ld_shared":  # docs/ptx.md says where hardware differs for other work
            self.assertLess(errors[f"{work}.beside_wgmma.f16_n128"], 0.1, work)
            self.assertLess(errors[f"wgmma.beside_{work}.f16_n128"], 0.1, work)
        for name in "wgmma.issue_16.f16_n256", "setmaxnreg":
            self.assertLess(errors[name], 0.1, name)

    def test_the_example_has_the_hardwares_bits_under_every_tool(self):
        for options in [], ["--mode", "functional"], ["--check", "all"], ["--profile", "--stats", "s.jsonl"]:
            with self.subTest(options):
                done = self.twinwarp("run", "--quiet", *options, PRODUCT, "256")
                self.assertEqual((done.stdout, done.stderr), ("sum -1353.1823104098439, largest error 6.2e-06\n", ""))

    def test_the_example_counts_the_same_on_any_number_of_threads(self):
        for threads in "14":
            self.twinwarp("run", "--quiet", "--threads", threads, "--stats", f"{threads}.jsonl", PRODUCT, "512")
        one, four = (self.records(f"{threads}.jsonl", "launch")[0]["metrics"] for threads in "14")
        self.assertEqual(one, four)

    def test_the_example_takes_the_hardwares_cycles(self):
        self.twinwarp("run", "--quiet", "--flush-caches", "--stats", "s.jsonl", PRODUCT, "1024")
        (launch,) = self.records(kind="launch")
        metrics = launch["metrics"]
        self.assertEqual(metrics["sm__pipe_tensor_cycles_active.sum"], 2097152)
        self.assertAlmostEqual(metrics["l1tex__data_pipe_lsu_wavefronts_mem_shared.sum"] / 393984, 1, delta=0.05)
        self.assertAlmostEqual(metrics["gpc__cycles_elapsed.max"] / 32677, 1, delta=0.12)


unittest.main()
