"""The counters against Nsight Compute's on an H100, which record.sh records."""

import csv
import unittest
from pathlib import Path

from simulation import SimulationTest

REPEATS = 8
INSTRUCTIONS = "smsp__inst_executed.sum"
FLOPS = [f"smsp__sass_thread_inst_executed_op_{size}{op}_pred_on.sum" for size in "fd" for op in ("add", "mul", "fma")]

# ptxas makes other code of these than the IR's passes do.
OTHER_LENGTHS = {"div_s32_by_7", "rem_u32_by_7", "div_u32_by_8", "mul_f64_by_constant", "half_guarded_fma"}
OTHER_LENGTHS |= {"mma_f16", "mma_f64"}  # it moves their operands into neighbouring registers


def pipe(metrics, *names):
    return sum(metrics.get(f"sm__inst_executed_pipe_{name}.sum", 0) for name in names)


class HardwareTest(SimulationTest):
    def pairs(self, program, *options):
        """By kernel: the metrics of the H100 and of twinwarp."""
        with Path(__file__).with_name(f"{program}.csv").open(newline="") as file:
            rows = {row.pop("kernel"): {name: float(n) for name, n in row.items()} for row in csv.DictReader(file)}
        launches = [record for record in self.simulate(program, *options) if record["type"] == "launch"]
        self.assertEqual([launch["kernel"] for launch in launches], list(rows))
        return {launch["kernel"]: (rows[launch["kernel"]], launch["metrics"]) for launch in launches}

    def test_each_form_uses_the_hardwares_pipelines(self):
        for mode in "timing", "functional":
            pairs = self.pairs("instructions", "--mode", mode)
            for form, pair in pairs.items():
                real, ours = (
                    {name: (value - nothing[name]) / REPEATS for name, value in metrics.items()}
                    for metrics, nothing in zip(pair, pairs["nothing"], strict=True)
                )
                with self.subTest(form, mode=mode):
                    self.assertEqual([ours[name] for name in FLOPS], [real[name] for name in FLOPS])
                    self.assertEqual(pipe(ours, "fp64", "tex"), pipe(real, "fp64", "tex"))
                    self.assertEqual(pipe(ours, "cbu"), pipe(real, "cbu"))
                    # A constant divisor's reciprocal is found once.
                    self.assertAlmostEqual(pipe(ours, "xu"), pipe(real, "xu"), delta="_by_" in form)
                    if form.startswith("mma"):
                        self.assertEqual(pipe(ours, "tensor"), pipe(real, "tensor"))
                    if form in OTHER_LENGTHS:
                        continue
                    self.assertEqual(pipe(ours, "lsu"), pipe(real, "lsu"))
                    slack = 1 + real[INSTRUCTIONS] / 4
                    self.assertAlmostEqual(ours[INSTRUCTIONS], real[INSTRUCTIONS], delta=slack)
                    self.assertAlmostEqual(pipe(ours, "alu"), pipe(real, "alu"), delta=slack)
                    # The H100 runs halves, and some moves, on both of these.
                    self.assertAlmostEqual(
                        pipe(ours, "fma", "fp16", "tensor"), pipe(real, "fma", "tensor"), delta=slack
                    )

    def test_each_access_counts_as_its_own_kind(self):
        global_ = "l1tex__t_sectors_pipe_lsu_mem_global_op_"
        exact = [f"{global_}ld.sum", f"{global_}ld_lookup_hit.sum", f"{global_}st.sum", *FLOPS]
        exact += ["memory_l2_theoretical_sectors_global", "memory_l2_theoretical_sectors_global_ideal"]
        exact += ["lts__t_sectors_srcunit_tex_op_read.sum", "sm__inst_executed_pipe_tex.sum"]
        exact += [f"launch__occupancy_limit_{limit}" for limit in ("blocks", "warps", "registers")]
        for kernel, (real, ours) in self.pairs("accesses", "--flush-caches").items():
            with self.subTest(kernel):
                self.assertEqual({name: ours[name] for name in exact}, {name: real[name] for name in exact})
                requests = sum(count for name, count in real.items() if name.startswith("l1tex__t_requests"))
                self.assertEqual(ours["l1tex__t_requests_pipe_lsu_mem_global.sum"], requests)
                # The H100 keeps an array in tiles, so that a row of texels takes up to twice the sectors.
                texels, real_texels = ours["l1tex__t_sectors_pipe_tex.sum"], real["l1tex__t_sectors_pipe_tex.sum"]
                self.assertTrue(real_texels / 2 <= texels <= real_texels)
                self.assertEqual(ours["l1tex__t_sectors.sum"] - texels, real["l1tex__t_sectors.sum"] - real_texels)
                if not kernel.startswith("async"):
                    conflicts = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum"
                    self.assertEqual(ours[conflicts], real[conflicts])
                    self.assertAlmostEqual(pipe(ours, "lsu"), pipe(real, "lsu"), delta=8)


unittest.main()
