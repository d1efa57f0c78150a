"""Old jobs: GPGPU-Sim's statistics lines, its limits and its power log."""

import re
import unittest

from harness import GUEST, SOURCE, CommandTest

CONFIG = (SOURCE / "tests/tools/cli/gpgpu_sim/version4.config").read_text()
EXIT, BREAK = "GPGPU-Sim: *** exit detected ***", "GPGPU-Sim: ** break due to reaching the maximum cycles"


def values(name, text):
    return [float(value) for value in re.findall(rf"^\s*{re.escape(name)}\s*=\s*([\d.e+]+)", text, re.M)]


class OldJobTest(CommandTest):
    def job(self, steps, more="", status=0, **variables):
        self.write("gpgpusim.config", f"{CONFIG}\n{more}")
        self.metrics = [launch["metrics"] for launch in self.launches(steps, "--gpgpu-sim", status=status, **variables)]
        return self.done.stdout

    def test_the_lines_give_each_kernel_and_the_totals(self):
        printed = self.job("crowd wait slow wait")
        cycles = [metrics["gpc__cycles_elapsed.max"] for metrics in self.metrics]
        threads = [metrics["smsp__thread_inst_executed_pred_on.sum"] for metrics in self.metrics]
        warps = sum(metrics["smsp__inst_executed.sum"] for metrics in self.metrics)
        self.assertEqual(values("kernel_launch_uid", printed), [1, 2])
        self.assertEqual(values("gpu_sim_cycle", printed), cycles)
        self.assertEqual(values("gpu_tot_sim_cycle", printed), [cycles[0], sum(cycles)])
        self.assertEqual(values("gpu_sim_insn", printed), threads)
        self.assertAlmostEqual(values("gpu_tot_ipc", printed)[1], sum(threads) / sum(cycles), 3)
        self.assertEqual(values("gpu_tot_issued_cta", printed), [16, 17])
        self.assertEqual(values("gpgpu_n_tot_w_icount", printed)[1], warps)
        self.assertEqual(values("total dram reads", printed)[0] * 32, self.metrics[0]["dram__bytes_read.sum"])
        banks = re.findall(r"L2_cache_bank\[\d+\]: Access = (\d+)", printed.split("kernel_name")[1])
        self.assertEqual(sum(map(int, banks)), values("L2_total_cache_accesses", printed)[0])
        self.assertRegex(printed, r"\A.*GPGPU-Sim.*\[build \S+\].*\nkernel_name = _Z\w+ \n")
        self.assertEqual(printed.splitlines()[-1], EXIT)

    def test_the_file_turns_the_mode_on_unless_a_gpu_is_named(self):
        self.write("gpgpusim.config", CONFIG)
        done = self.twinwarp("run", GUEST, "gpus", "append")
        self.assertEqual((done.stdout.splitlines()[1], done.stdout.splitlines()[-1]), ("6", EXIT))
        self.assertEqual(done.stderr.count("TWINWARP_GPGPU_SIM=0 turns that off"), 1)
        self.assertEqual(self.execute(GUEST, "stay", "gpus").stdout.splitlines()[1:], ["6", EXIT])
        for option in "--quiet", "--threads=1", "--stats=s.jsonl", "--mode=functional", "--set=l1.latency=30":
            self.assertEqual(self.twinwarp("run", option, GUEST, "gpus").stdout.splitlines()[1], "6")
        self.assertEqual(self.execute(GUEST, "stay", "gpus", TWINWARP_CHECK="all").stdout.splitlines()[1], "6")
        self.assertEqual(self.twinwarp("run", "--gpu", "h100", GUEST, "gpus").stdout, "132\n")
        self.assertEqual(self.twinwarp("run", GUEST, "gpus", TWINWARP_GPGPU_SIM="0").stdout, "132\n")
        self.assertIn("H100", self.twinwarp("config").stdout)

    def test_functional_mode_by_the_file_or_the_variable(self):
        for option, variable, is_timed in (("1", "", False), ("0", "1", False), ("1", "0", True)):
            printed = self.job("append", f"-gpgpu_ptx_sim_mode {option}", PTX_SIM_MODE_FUNC=variable)
            self.assertEqual(
                ("gpu_sim_cycle" in printed, "Done functional simulation" in printed), (is_timed, not is_timed)
            )

    def test_a_chosen_mode_wins_over_the_variable(self):
        self.write("gpgpusim.config", CONFIG)
        for option, modes in ("--mode=timing", "tt"), ("--timed=append:1", "ft"):
            launches = self.launches("append append", option, PTX_SIM_MODE_FUNC="1")
            self.assertEqual("".join(launch["mode"][0] for launch in launches), modes)

    def test_each_limit_ends_the_program_with_its_statistics(self):
        limits = {
            "-gpgpu_max_cycle 50000": ("endless", "gpu_tot_sim_cycle", 50000, 51500),
            "-gpgpu_max_insn 100000": ("endless", "gpu_tot_sim_insn", 100000, 101000),
            "-gpgpu_max_cta 5": ("crowd", "gpu_tot_issued_cta", 5, 5),
        }
        for option, (step, name, least, most) in limits.items():
            with self.subTest(option):
                printed = self.job(f"append wait {step} wait count", option, status=1)
                self.assertTrue(least <= values(name, printed)[-1] <= most, values(name, printed))
                self.assertEqual([line[: len(BREAK)] for line in printed.splitlines()[-2:]], [BREAK, EXIT])
                self.assertEqual(len(self.metrics), 2)

    def test_the_power_log_is_written_only_when_asked_for(self):
        path = self.folder / "accelwattch_power_report.log"
        self.job("crowd", "-power_simulation_enabled 0")
        self.assertFalse(path.exists())
        self.write("gpgpusim.config", f"{CONFIG}\n-power_simulation_enabled 1")
        self.launches("stay crowd wait append", "--gpgpu-sim")
        log, watts = path.read_text(), [launch["metrics"]["power_watts"] for launch in self.records(kind="launch")]
        self.assertEqual(values("kernel_avg_power", log), [float(f"{each:g}") for each in watts])
        parts = re.findall(r"^gpu_avg_\S+ = (\S+)", log.split("kernel_name")[1], re.M)
        self.assertAlmostEqual(sum(map(float, parts)), watts[0], 2)


class PowerTest(CommandTest):
    def test_energy_follows_events_and_the_limit_holds(self):
        def metrics(*keys):
            return self.launches("crowd", "--set", ";".join(keys))[0]["metrics"]

        plain = metrics("power.issue_pj=50", "power.gap_ns=0")
        seconds = plain["gpc__cycles_elapsed.max"] / 1980e6
        self.assertAlmostEqual(plain["power_watts.issue"], plain["smsp__inst_executed.sum"] * 50e-12 / seconds)
        self.assertAlmostEqual(plain["energy_joules"] / seconds, plain["power_watts"])
        capped = metrics("power.limit_watts=40")
        self.assertEqual(capped["power_watts"], 40)
        for each in plain, capped:
            parts = [value for name, value in each.items() if name.startswith("power_watts.")]
            self.assertAlmostEqual(sum(parts), each["power_watts"])
        self.assertNotIn("power_watts", self.launches("crowd", "--mode", "functional")[0]["metrics"])

    def test_another_preset_is_labelled_an_estimate(self):
        for gpu, is_estimate in ("h100", False), ("v100", True):
            self.launches("crowd", "--gpu", gpu)
            self.assertEqual(
                "not fitted to hardware" in self.twinwarp("compare", "s.jsonl", "s.jsonl").stdout, is_estimate
            )


unittest.main()
