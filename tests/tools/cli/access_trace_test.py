"""--access-trace"""

import csv
import gzip
import unittest

from harness import GUEST, CommandTest

ALL_LEVELS = ("--access-trace", "l1=l1.csv", "--access-trace", "l2=l2.csv.gz,dram=dram.csv")


class AccessTraceTest(CommandTest):
    def rows(self, name):
        with (gzip.open if name.endswith(".gz") else open)(self.folder / name, "rt") as lines:
            return list(csv.DictReader(lines))

    def test_each_level_has_its_own_rows(self):
        self.write("l1.csv", "left from an earlier run\n")
        self.launches("append append", *ALL_LEVELS, "--set", "l2.sides=1")
        l1, l2, dram = self.rows("l1.csv"), self.rows("l2.csv.gz"), self.rows("dram.csv")
        accesses = [(launch, kind) for launch in "01" for kind in ("load", "atomic", "store")]
        for level in (l1, l2):
            self.assertEqual([(row["launch"], row["kind"]) for row in level], accesses)
        self.assertEqual([row["hits"] for row in l2], ["0", "1", "1", "1", "1", "1"])
        self.assertEqual([(row["level"], row["kind"], row["sectors"]) for row in dram], [("dram", "load", "3")])
        self.assertEqual(len({row["address"] for row in l1 + l2 + dram}), 1)
        self.assertEqual([row["pc"] for row in l1], [row["pc"] for row in l2])
        self.assertGreaterEqual(int(l2[0]["cycle"]), int(l1[0]["cycle"]) + 100)  # the crossbar

    def test_rows_add_up_to_the_counters_which_stay_the_same(self):
        (plain,) = self.launches("crowd")
        (traced,) = self.launches("crowd", *ALL_LEVELS, "--threads", "1")
        self.assertEqual(traced["metrics"], plain["metrics"])
        for name, column, metric, unit in (
            ("l1.csv", "sectors", "l1tex__t_sectors.sum", 1),
            ("l1.csv", "hits", "l1tex__t_sectors_lookup_hit.sum", 1),
            ("l2.csv.gz", "sectors", "lts__t_sectors.sum", 1),
            ("l2.csv.gz", "hits", "lts__t_sectors_lookup_hit.sum", 1),
            ("dram.csv", "sectors", "dram__bytes_read.sum", 32),
        ):
            sectors = sum(bin(int(row[column])).count("1") for row in self.rows(name))
            self.assertEqual(sectors * unit, traced["metrics"][metric], metric)
        alone = self.rows("l2.csv.gz")
        self.launches("crowd", *ALL_LEVELS, "--threads", "4")
        self.assertEqual(self.rows("l2.csv.gz"), alone)

    def test_levels_can_share_a_file(self):
        self.launches("append", "--access-trace", "l1=all.csv,dram=all.csv")
        self.assertEqual(sorted(row["level"] for row in self.rows("all.csv")), ["dram", "l1", "l1", "l1"])

    def test_a_wrong_request_is_refused(self):
        for value, cause in (
            ("trace.csv", "l1=FILE"),
            ("l3=trace.csv", "l1=FILE"),
            ("l2=", "l1=FILE"),
            ("l2=a.csv,l2=b.csv", "each level one file"),
            ("l2=no/folder.csv", "cannot write to no/folder.csv"),
        ):
            self.assert_refused(["run", "--access-trace", value, GUEST], "--access-trace", cause)


if __name__ == "__main__":
    unittest.main()
