"""NVTX ranges: in the records, and in the commands that choose or group by them."""

import csv
import io
import json
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import CommandTest

RANGES = [
    None,
    ["forward", "schicht \u00e4\u20ac"],
    ["forward", "aten::mm, seq = 3, op_id = 17"],
    ["forward", "aten::mm, seq = 4, op_id = 18"],
    ["own", "solver@relax", "epoch"],
    ["solver@relax", "epoch"],
    ["epoch", "worker"],
    ["solver@relax"],
    ["replay", "layer"],
    ["replay"],
]


class RangesTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.app = Path(cls.enterClassContext(tempfile.TemporaryDirectory()), "app")
        source = Path(__file__).with_name("ranges.cu")
        subprocess.run(["env", "LD_PRELOAD=", "nvcc", "-arch=sm_90", source, "-o", cls.app], check=True)

    def setUp(self):
        super().setUp()
        self.done = self.twinwarp("run", "--stats", "s.jsonl", self.app)

    def test_each_command_has_the_ranges_that_it_was_given_in(self):
        self.assertEqual([launch.get("ranges") for launch in self.records(kind="launch")], RANGES)
        self.assertEqual(self.records(kind="fill")[0]["ranges"], RANGES[1])
        self.assertEqual(self.done.stdout, "0 1 1 -1\n")

    def test_timed_chooses_by_range(self):
        for choice, timed in {
            "range=^aten::mm$": [2, 3],
            "range=relax:1:1": [5],
            "range=layer": [8],
            "layer": [],
        }.items():
            self.twinwarp("run", "--timed", choice, "--stats", "s.jsonl", self.app)
            self.assertEqual([each["id"] for each in self.records(kind="launch") if each["mode"] == "timing"], timed)

    def test_show_groups_and_chooses(self):
        def rows(*options):
            return re.findall(r"^  (.*?) +cuda +(\d+)", self.twinwarp("show", *options, "s.jsonl").stdout, re.M)

        self.assertEqual(rows("--by-range", "1")[:3], [("(in no range)", "1"), ("forward", "3"), ("own", "1")])
        self.assertEqual(rows("--by-range", "2", "--range", "mm"), [("forward / aten::mm", "2")])
        self.assertIn(("epoch", "2"), rows("--by-range", "innermost"))
        self.assertEqual(rows("--range", "replay"), [("k<8>", "8"), ("k<9>", "9")])
        sheet = csv.DictReader(io.StringIO(self.twinwarp("show", "--csv", "--by-range", "1", "s.jsonl").stdout))
        self.assertEqual([row["range"] for row in sheet][-1], "replay")
        self.assert_refused(["show", "--by-range", "0", "s.jsonl"], "number of levels")

    def test_compare_and_the_report_group_and_choose(self):
        files = "s.jsonl", "s.jsonl"
        result = json.loads(
            self.twinwarp("compare", "--json", "--range", "forward", "--by-range", "innermost", *files).stdout
        )
        self.assertEqual(
            {part["name"]: part["a"]["launches"] for part in result["parts"]}, {"aten::mm": 2, RANGES[1][1]: 1}
        )
        inside = [each for each in self.records() if each.get("ranges", [""])[0] == "forward"]
        self.assertAlmostEqual(
            result["a"]["elapsed_ns"], sum(each["end_ns"] - each["start_ns"] for each in inside), delta=4
        )
        self.assert_refused(["compare", "--range", "absent", *files], "no launch", status=1)
        self.twinwarp("report", "s.jsonl")
        page = json.loads(re.search(r'id="data">(.*?)</script>', (self.folder / "report.html").read_text())[1])
        self.assertEqual(page["files"][0]["ranges"]["forward / aten::mm"]["launches"], 2)


unittest.main()
