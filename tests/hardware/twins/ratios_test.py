"""Twins that each depend on one choice of the compiler must keep the H100's results, and its ratio between the APIs."""

import os
import unittest
from pathlib import Path

from bench.harness import Bench
from bench.twins import FOLDER, error_pct, recorded, simulated

# By file and kernel: the error allowed, in per cent, which is a little above that reached.
LIMITS = {
    "arrays": {"insertion_sort": 10},  # a private array that stays in memory
    "control": {"rank_pairs": 20, "stack_machine": 10},  # || and &&; a switch
    "grids": {"plain_product": 10},  # a loop that ptxas unrolls
    "numerics": {"continued_fraction": 10, "path_length": 10},  # a division; a square root
    "pictures": {"bilateral": 10},  # a division by a constant
}


class Ratios(unittest.TestCase):
    def test_twins_keep_to_the_hardware(self):
        bench, hardware = Bench(Path(os.environ["BUILD_DIR"])), recorded()
        for name, limits in LIMITS.items():
            ours = simulated(bench, FOLDER / "kernels" / f"{name}.cl", "|".join(limits))
            for kernel, limit in limits.items():
                with self.subTest(kernel):
                    self.assertLess(abs(error_pct(ours, hardware, kernel)), limit)
            for launch, run in ours.items():
                with self.subTest(launch):
                    self.assertAlmostEqual(run.checksum / hardware[launch].checksum, 1, places=5)


unittest.main()
