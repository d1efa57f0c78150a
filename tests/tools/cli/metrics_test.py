"""`twinwarp metrics` explains exactly what the records hold."""

import re
import unittest

from harness import CommandTest


class Metrics(CommandTest):
    def listed(self, *words):
        return dict(re.findall(r"^  (\S+) \((.+)\)\n {6}\S", self.twinwarp("metrics", *words).stdout, re.M))

    def test_it_lists_each_metric_of_each_mode(self):
        listed = self.listed()
        (timed,) = self.launches("append")
        self.assertEqual(set(listed), set(timed["metrics"]))
        (functional,) = self.launches("append", "--mode", "functional")
        self.assertEqual({name for name, notes in listed.items() if "functional" in notes}, set(functional["metrics"]))

    def test_a_pattern_matches_names_and_meanings(self):
        self.assertEqual(self.listed("^dram__bytes_r"), {"dram__bytes_read.sum": "bytes"})
        self.assertIn("memory_l2_theoretical_sectors_global_ideal", self.listed("coalesce"))

    def test_a_pattern_that_is_wrong_or_matches_nothing_is_refused(self):
        self.assert_refused(["metrics", "("], "'(' is not an extended regular expression")
        self.assert_refused(["metrics", "nothing_here"], "no metric matches 'nothing_here'", status=1)


unittest.main()
