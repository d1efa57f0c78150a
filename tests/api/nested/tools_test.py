"""Children, dependents and conditional nodes in records, under --timed and under the checkers."""

import unittest
from collections import Counter
from pathlib import Path

from harness import BUILD, CommandTest

LINES = (Path(__file__).parent / "scenes.cu").read_text().splitlines()
MODES = ("functional", "timing")


def line_marked(mark):
    return next(number for number, line in enumerate(LINES, 1) if line.endswith(f"// {mark}"))


class ToolsTest(CommandTest):
    def run_scenes(self, scenes, *options, kind="launch", status=0):
        (self.folder / "s.jsonl").unlink(missing_ok=True)
        program = BUILD / "tests/api/nested/scenes"
        self.done = self.twinwarp("run", "--stats", "s.jsonl", *options, program, *scenes.split(), status=status)
        return [
            {field: value for field, value in record.items() if field != "host"} for record in self.records(kind=kind)
        ]

    def test_each_child_has_a_record_that_names_its_parent(self):
        for mode in MODES:
            launches = self.run_scenes("family", "--mode", mode)
            self.assertEqual([launch["id"] for launch in launches], list(range(15)))
            ties = Counter((launches[child["parent"]]["kernel"], child["kernel"]) for child in launches[1:])
            self.assertEqual(ties, {("root", "branch"): 1, ("root", "last"): 1, ("branch", "leaf"): 12})
            self.assertNotIn("parent", launches[0])
            (tail,) = (launch for launch in launches if launch["kernel"] == "last")
            self.assertGreaterEqual(tail["start_ns"], max(other["end_ns"] for other in launches if other is not tail))

    def test_timed_chooses_among_children_and_bodies(self):
        for pattern, timed in ("leaf:2:3", ["leaf"] * 3), ("root", ["root"]), ("turn:1:1", ["turn"]):
            launches = self.run_scenes("family loop", "--timed", pattern)
            self.assertEqual([launch["kernel"] for launch in launches if launch["mode"] == "timing"], timed)
            self.assertEqual(len(launches), 15 + 3)

    def test_runs_repeat_at_any_thread_count(self):
        for mode in MODES:
            alone, together = (self.run_scenes("family dependent loop", "--mode", mode, "--threads", n) for n in "14")
            self.assertEqual(alone, together)

    def test_a_dependent_starts_early_and_sleeps(self):
        for mode in MODES:
            producer, consumer = self.run_scenes("dependent", "--mode", mode)
            self.assertLess(consumer["start_ns"], (producer["start_ns"] + producer["end_ns"]) / 2)
            self.assertGreater(consumer["end_ns"], producer["end_ns"])
            self.assertLess(consumer["metrics"]["smsp__inst_executed.sum"], 30)

    def test_the_checkers_accept_what_is_ordered(self):
        for mode in MODES:
            options = ["--mode", mode, "--check", "all"]
            scenes = "family patient chain dependent untriggered copier loop"
            self.assertEqual(self.run_scenes(scenes, *options, kind="finding"), [])

    def test_races_between_launches_are_found(self):
        races = {
            "impatient": ("child-race", "impatient", "leaf"),
            "hasty": ("dependent-race", "producer", "consumer"),
            "hasty_copier": ("dependent-race", "producer", "copier"),
        }
        for mode in MODES:
            for scene, (kind, *marks) in races.items():
                (finding,) = self.run_scenes(scene, "--mode", mode, "--check", "race", kind="finding", status=1)
                self.assertEqual(finding["kind"], kind)
                self.assertEqual({finding["line"], finding["other"]["line"]}, set(map(line_marked, marks)))

    def test_a_deadlock_includes_the_dependent_that_waits(self):
        for mode in MODES:
            launches = self.run_scenes("stuck", "--mode", mode, status=1)
            self.assertEqual([launch["error"] for launch in launches], ["deadlock"] * 2)
            self.assertIn("waiting for an earlier grid", self.done.stderr)


unittest.main()
