"""The figures of a launch that is stopped are those of the part that ran."""

import re
import unittest

from harness import SOURCE
from simulation import CYCLES, SimulationTest

CONFIG = (SOURCE / "tests/tools/cli" / "gpgpu_sim" / "version4.config").read_text()
GPU = ["--set", "gpu.sms=6;dram.channels=4;l2.slices=4;l2.bytes=262144;launch.start_cycles=0;launch.finish_cycles=0"]
INSTRUCTIONS = "smsp__inst_executed.sum"
PASSING = "smsp__thread_inst_executed_pred_on.sum"


class StoppingTest(SimulationTest):
    def test_half_the_cycles_do_half_the_work_at_the_same_rates(self):
        whole = self.metrics("sequences stencil 4096", *GPU)[0]
        cap = whole[CYCLES] // 2
        records = self.simulate("sequences stencil 4096", *GPU, "--profile", "--max-cycles", str(cap), status=190)
        launch = next(record for record in records if record["type"] == "launch")
        part = launch["metrics"]
        self.assertEqual(launch["error"], "timeout")
        self.assertTrue(cap <= part[CYCLES] <= cap + 200)
        self.assertAlmostEqual(launch["end_ns"] - launch["start_ns"], part["gpu__time_duration.sum"], delta=1)
        for name, value in whole.items():
            if re.search(r"inst_executed.*sum|(warps|cycles)_active.sum|dram__bytes_read|t_sectors.sum", name):
                self.assertAlmostEqual(part[name], value / 2, delta=value / 20, msg=name)
            if re.search(r"^power_watts$|pct_of_peak|per_cycle|per_second|long_scoreboard", name):
                self.assertAlmostEqual(part[name], value, delta=value / 8, msg=name)
        lines = launch["profile"]["lines"].values()
        self.assertEqual(sum(line["instructions"] for line in lines), part[INSTRUCTIONS])

    def test_warps_that_have_executed_ahead_count_only_what_they_issued(self):
        (part, *_) = self.metrics("sequences code 4", *GPU, "--max-cycles", "1700", status=190)
        flops = sum(count for name, count in part.items() if "_op_f" in name)
        self.assertTrue(0 < flops <= part[PASSING] <= part["smsp__thread_inst_executed.sum"])
        self.assertLessEqual(sum(n for name, n in part.items() if "executed_pipe" in name), part[INSTRUCTIONS])
        stalled = sum(ratio for name, ratio in part.items() if "issue_stalled" in name)
        self.assertAlmostEqual((stalled + 1) * part[INSTRUCTIONS] / part["sm__warps_active.sum"], 1, delta=0.01)

    def job(self, program, option, status):
        self.write("gpgpusim.config", f"{CONFIG}\n{option}")
        self.simulate(program, "--gpgpu-sim", status=status)
        return lambda name: [float(n) for n in re.findall(rf"{name} ?= *([\d.]+)", self.done.stdout)]

    def test_a_job_ends_at_its_limit(self):
        whole = self.job("sequences strided 1024", "", 0)
        cycles, instructions, ipc = (whole(name)[0] for name in ("gpu_sim_cycle", "gpu_sim_insn", "gpu_ipc"))
        for option in f"-gpgpu_max_cycle {cycles * 1.5:.0f}", f"-gpgpu_max_insn {instructions * 1.5:.0f}":
            capped = self.job("sequences strided 1024", option, 1)
            self.assertAlmostEqual(capped("gpu_tot_sim_cycle")[1] / cycles, 1.5, delta=0.08)
            self.assertAlmostEqual(capped("gpu_tot_sim_insn")[1] / instructions, 1.5, delta=0.08)
            self.assertAlmostEqual(capped("gpu_ipc")[1] / ipc, 1, delta=0.15)
            banks, channels = capped("Access"), capped("n_rd")
            self.assertEqual(sum(banks[len(banks) // 2 :]), capped("L2_total_cache_accesses")[1])
            self.assertEqual(sum(channels[len(channels) // 2 :]), capped("total dram reads")[1])

    def test_launches_that_overlap_share_a_limit(self):
        instructions = self.job("sequences streams 2048", "", 0)("gpu_tot_sim_insn")[-1]
        capped = self.job("sequences streams 2048", f"-gpgpu_max_insn {instructions / 2:.0f}", 1)
        self.assertEqual(len(capped("gpu_sim_insn")), 2)
        self.assertAlmostEqual(capped("gpu_tot_sim_insn")[-1] / instructions, 0.5, delta=0.02)
        self.assertEqual(self.done.stdout.count("break due to"), 1)

    def test_a_launch_that_faults_counts_up_to_the_fault(self):
        (part, *_) = self.metrics("sequences stray 16384", *GPU, status=700 % 256)
        self.assertLessEqual(part[PASSING], part["smsp__thread_inst_executed.sum"])
        self.assertLessEqual(part["sm__cycles_active.avg"], part[CYCLES])
        loads = part["l1tex__t_requests_pipe_lsu_mem_global.sum"]
        self.assertAlmostEqual(part["sm__inst_executed_pipe_lsu.sum"] / loads, 1, delta=0.05)

    def test_flushing_l2_keeps_what_a_copy_brings(self):
        reads = self.job("sequences copies 8", "-gpgpu_flush_l2_cache 1", 0)("total dram reads")
        self.assertEqual(reads[0], 0)
        self.assertGreater(reads[1], 0)


unittest.main()
