import tempfile
import unittest
from pathlib import Path

import cluster
from cluster import slurm
from sweep_rig import SweepTest

APP = "[programs]\napp = ./app\n"


def queue(fields, *options):
    return slurm("squeue", "--noheader", "--array", f"--format={fields}", *options).splitlines()


class OnSlurm(SweepTest):
    def tearDown(self):
        slurm("scancel", "--me")
        self.until(lambda: not queue("%i"))

    def test_more_runs_than_an_array_holds_give_the_local_results(self):
        self.script("app")
        study = (
            APP + "[keys]\ngpu.clock_mhz = 1000, 1100, 1200, 1300\n[slurm]\npartition = other\ntime = 7\nmemory = 1G"
        )
        said = self.sweep("--slurm", study=study).stderr
        self.assertIn(f"submitted {cluster.MAX_ARRAY_SIZE} runs", said)
        self.assertEqual(queue("%l %m %T", "--states=all", "--partition=other"), ["7:00 1G COMPLETED"] * 4)
        self.assertNotIn("submitted", self.sweep("--slurm").stderr)
        self.assertEqual(self.starts(), 4)
        on_slurm = [row | {"host_seconds": ""} for row in self.rows()]
        self.results = self.folder / "local"
        self.sweep("--output", "local")
        self.assertEqual(on_slurm, [row | {"host_seconds": ""} for row in self.rows()])

    def test_words_reach_the_program_unchanged(self):
        self.check_awkward_words("--slurm")
        self.check_awkward_words("--slurm", folder="back\\slash")

    def test_a_lost_job_has_its_cause_and_is_the_only_one_done_again(self):
        self.gated_script("app")
        self.sweep("--slurm", "--no-wait", study=APP + "[keys]\ngpu.sms = 2, 4")
        self.until(lambda: self.starts() == 2)
        self.assertIn("2 runs: 2 running", self.sweep("--status", SQUEUE_PARTITION="other").stdout)
        self.assertIn("Slurm still has 2", self.sweep(status=1).stderr)
        self.assertNotIn("submitted", self.sweep("--slurm", "--no-wait").stderr)
        waiting = self.start_sweep("--slurm")
        self.until(lambda: "waiting for Slurm" in waiting.stderr.readline())
        slurm("scancel", *(task for task in queue("%i") if task.endswith("_1")))
        self.until(lambda: len(queue("%i")) == 1)
        self.open_gate()
        self.assertEqual(waiting.wait(120), 1)
        self.assertEqual(self.column("status"), ["ok", "failed"])
        self.assertIn("CANCELLED", self.sweep("--status").stdout)
        self.assertIn("submitted 1 run ", self.sweep("--slurm").stderr)
        self.assertEqual(self.starts(), 3)

    def test_a_program_that_is_rebuilt_while_its_job_waits(self):
        self.script("app")
        self.sweep("--slurm", "--no-wait", study=APP + "[slurm]\noptions = --hold")
        self.assertIn("1 queued", self.sweep("--status").stdout)
        self.script("app", "echo new")
        slurm("scontrol", "release", *queue("%i"))
        self.sweep("--slurm", study=APP)
        self.assertEqual((self.column("status"), self.starts()), (["ok"], 1))

    def test_max_queued(self):
        self.gated_script("app")
        self.sweep("--slurm", "--no-wait", study=APP + "[keys]\ngpu.sms = 2, 4, 6\n[slurm]\nmax_queued = 2")
        self.assertEqual(len(queue("%i")), 2)
        self.open_gate()
        self.sweep("--slurm")
        self.assertEqual(self.starts(), 3)

    def test_slurm_s_refusal_gives_the_line(self):
        self.script("app")
        self.write("study.ini", APP + "[slurm]\npartition = absent")
        self.assert_refused(["sweep", "--slurm", "study.ini"], "study.ini:3: ", "invalid partition", status=1)
        self.assertEqual(self.sweep("--status").stdout, "1 run: 1 missing\n")


if __name__ == "__main__":
    cluster.isolate()
    with tempfile.TemporaryDirectory(prefix="slurm-") as home, cluster.running(Path(home)):
        unittest.main()
