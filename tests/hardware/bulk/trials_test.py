"""Bulk copies, tensor maps and mbarriers do what they did on an H100, and say why when they refuse."""

import unittest
from collections import defaultdict
from pathlib import Path

from harness import BUILD, CommandTest

TRIALS = BUILD / "tests/hardware/bulk/trials"
RECORDED = defaultdict(list)
for line in Path(__file__).with_name("h100.txt").read_text().splitlines():
    group, outcome = line.split(" ", 1)
    RECORDED[group].append(outcome)

CAUSES = {
    "encodings": ["boxDim[1] is 257", "must be a multiple of 32", "no pixel lies between the corners"],
    "bad_copies": ["must be a multiple of 16", "bytes of shared memory", "needs a launch with clusters"],
    "bad_boxes": ["must be a multiple of 128", "coordinates must not be negative", "between its map's corners"],
    "bad_maps": ["rank is not the instruction's", "__grid_constant__", "more bytes than the swizzle is wide"],
    "bad_reductions": ["does not exist for the tensor's element type"],
    "clusters": ["rank 2, in a cluster of 2"],
}


class TrialsTest(CommandTest):
    def assert_as_recorded(self, *options, **variables):
        self.assertEqual(self.twinwarp("run", "--quiet", TRIALS).stdout.split(), list(RECORDED))
        for group, recorded in RECORDED.items():
            with self.subTest(group):
                done = self.twinwarp("run", "--quiet", *options, TRIALS, group, **variables)
                self.assertEqual(done.stdout.splitlines(), recorded)
                for cause in CAUSES.get(group, []):
                    self.assertIn(cause, done.stderr)

    def test_functional(self):
        self.assert_as_recorded("--mode", "functional", TWINWARP_PASSES="off")

    def test_timed(self):
        self.assert_as_recorded("--mode", "timing")


unittest.main()
