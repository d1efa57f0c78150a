"""What --timeline, explain and the report show of a pipeline of bulk copies and wgmma."""

import json
import unittest
from collections import Counter, defaultdict
from itertools import pairwise

from harness import BUILD, CommandTest

PRODUCT = BUILD / "examples/hopper-product"


class HopperViews(CommandTest):
    def trace(self, *options):
        self.twinwarp("run", "--timeline", "t.json", "--stats", "s.jsonl", *options, PRODUCT, "512")
        events = defaultdict(list)
        for event in json.loads((self.folder / "t.json").read_text()):
            if event["ph"] == "X":
                start = round(event["ts"] * 1000)
                events[event["cat"]].append(event | {"start": start, "end": start + round(event["dur"] * 1000)})
        return events

    def test_the_timeline_has_the_whole_pipeline_of_the_first_blocks(self):
        events, blocks, steps = self.trace(), 4, 8
        self.assertEqual(
            Counter(warp["name"] for warp in events["warp"]),
            {"producer": blocks, "consumer": 8 * blocks, "warp": 3 * blocks},
        )
        self.assertEqual(
            Counter(copy["args"]["bytes"] for copy in events["bulk"]), {32768: steps * blocks, 16384: steps * blocks}
        )
        self.assertEqual(sum(run["args"]["products"] for run in events["wgmma"]), 16 * steps * blocks)
        self.assertGreater(min(run["start"] for run in events["wgmma"]), min(copy["end"] for copy in events["bulk"]))

        lives = {warp["tid"]: warp for warp in events["warp"]}
        for wait in events["wait"]:
            self.assertTrue(lives[wait["tid"]]["start"] <= wait["start"] < wait["end"] <= lives[wait["tid"]]["end"])
            self.assertTrue(wait["args"]["file"].endswith("hopper_product.cu"))
        self.assertLessEqual(
            {("producer", "wait at mbarrier"), ("consumer", "wait at mbarrier"), ("consumer", "wait for wgmma")},
            {(lives[wait["tid"]]["name"], wait["name"]) for wait in events["wait"]},
        )
        in_rows = sorted(events["wait"] + events["bulk"] + events["wgmma"], key=lambda e: (e["tid"], e["start"]))
        for earlier, later in pairwise(in_rows):
            self.assertTrue(earlier["tid"] != later["tid"] or earlier["end"] <= later["start"])

    def test_tracing_changes_no_counter(self):
        self.trace("--threads", "2")
        (traced,) = self.records(kind="launch")
        self.twinwarp("run", "--stats", "s.jsonl", PRODUCT, "512")
        self.assertEqual([traced["metrics"]], [launch["metrics"] for launch in self.records(kind="launch")])

    def test_the_tensor_cores_can_be_the_limit(self):
        self.twinwarp("run", "--set", "gpu.sms=8", "--stats", "s.jsonl", PRODUCT, "1024")
        self.assertIn("bound by the tensor-core pipeline", self.twinwarp("explain", "s.jsonl").stdout)
        self.twinwarp("report", "s.jsonl", "-o", "r.html")
        self.assertIn("the tensor-core pipeline", (self.folder / "r.html").read_text())


unittest.main()
