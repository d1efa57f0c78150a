"""The sweep against scripts that stand in for Slurm's commands, and answer in each way that those can."""

import os
import sys
import unittest
from concurrent.futures import ThreadPoolExecutor

from sweep_rig import SweepTest

# Each call does the next line of the tool's list, and the last line stays. In a line, $name is the newest array's name,
# `task N` runs one of its tasks, and `age` makes it an hour since the sweep saw it.
TOOL = """#!/bin/sh
tool=$(basename "$0") here=$(dirname "$0")
[ "$tool" = sbatch ] && pwd >"$here/newest"
[ -e "$here/newest" ] && folder=$(cat "$here/newest") && name=$(basename "$folder")
task() { for index; do SLURM_ARRAY_TASK_ID=$index sh "$folder/task.sh" >&2; done; }
age() { touch -d '1 hour ago' "$folder/jobs.jsonl"; }
echo "$*" >>"$here/$tool.calls"
eval "$(head -n "$(wc -l <"$here/$tool.calls")" "$here/$tool.lines" | tail -n 1)"
"""
TIMED_OUT = "echo 'sbatch: error: Batch job submission failed: Socket timed out on send/recv operation' >&2; exit 1"
NO_CONTROLLER = "echo 'slurm_load_jobs error: Unable to contact slurm controller (connect failure)' >&2; exit 1"


class RepliesTest(SweepTest):
    def setUp(self):
        super().setUp()
        self.tools = self.folder / "tools"
        self.tools.mkdir()
        for tool in "sbatch", "squeue", "sacct", "scontrol":
            (self.tools / tool).write_text(TOOL)
            (self.tools / tool).chmod(0o755)
        self.answer(
            sbatch=["echo 7"],
            squeue=["true"],
            sacct=["echo 'Slurm accounting storage is disabled' >&2; exit 1"],
            scontrol=["echo 'MaxArraySize            = 1001'"],
        )
        self.script("app")
        self.plan(1)

    def plan(self, runs, more=""):
        sizes = ", ".join(str(2 + run) for run in range(runs))
        self.write("study.ini", f"[programs]\napp = ./app\n[keys]\ngpu.sms = {sizes}\n{more}")

    def answer(self, **lines_of):
        for tool, lines in lines_of.items():
            (self.tools / f"{tool}.lines").write_text("\n".join(lines) + "\n")
            (self.tools / f"{tool}.calls").write_text("")

    def calls(self, tool):
        return (self.tools / f"{tool}.calls").read_text().splitlines()

    def sweep(self, *options, **keywords):
        return super().sweep(*options, PATH=f"{self.tools}:{os.environ['PATH']}", **keywords)

    def submit(self):
        return self.sweep("--slurm", "--no-wait").stderr

    def status(self, **variables):
        return self.sweep("--status", **variables).stdout

    def assert_done_once(self):
        self.sweep("--slurm")
        self.assertEqual((self.column("status"), self.starts(), len(self.calls("sbatch"))), (["ok"], 1, 1))

    def test_the_job_and_its_cluster_are_found_among_banners(self):
        self.answer(sbatch=["echo '2 days to maintenance'; echo '41;far'; echo 'sbatch: warning: quota' >&2; echo bye"])
        self.assertIn("as the Slurm array 41\n", self.submit())
        self.answer(squeue=['case "$*" in *"--clusters far") echo "CLUSTER: far"; echo " $name 0 RUNNING ";; esac'])
        self.assertEqual(self.status(), "running  app h100 gpu.sms=2\n1 run: 1 running\n")

    def test_each_state_and_each_list_of_tasks(self):
        self.plan(12)
        self.submit()
        states = "[0-4:2,5%2] PENDING", "1 SUSPENDED", "3 COMPLETING", "6 REQUEUE_HOLD", "7 SPECIAL_EXIT", "8 TIMEOUT"
        states += "9 OUT_OF_MEMORY", "10 CANCELLED+", "11 FAILED", "11 RUNNING", "N/A FAILED"
        lines = "; ".join(f'echo $name "{state}"' for state in states)
        self.answer(squeue=[f'[ -z "$SQUEUE_FORMAT2$SQUEUE_STATES" ] && {{ {lines}; }}'])
        counts = self.status(SQUEUE_FORMAT2="JobID", SQUEUE_STATES="R").splitlines()[-1]
        self.assertEqual(counts, "12 runs: 2 failed, 1 timeout, 3 running, 6 queued")

    def test_an_array_that_is_listed_late_or_not_at_all_times(self):
        self.answer(squeue=["true", "echo $name 0 RUNNING", "true", "task 0"])
        self.assert_done_once()

    def test_failed_replies_are_asked_for_again(self):
        self.answer(scontrol=[NO_CONTROLLER, "true"], squeue=[NO_CONTROLLER, "task 0; echo $name 0 COMPLETED"])
        self.assert_done_once()

    def test_a_task_that_is_requeued(self):
        states = [f"echo $name 0 {state}" for state in ("PREEMPTED", "PENDING", "NODE_FAIL")]
        self.answer(squeue=[*states, "task 0; export SLURM_RESTART_COUNT=1; task 0"])
        self.assert_done_once()

    def test_a_result_that_shows_late_to_a_later_sweep(self):
        self.submit()
        self.answer(squeue=["age; echo $name 0 COMPLETED", "task 0; echo $name 0 COMPLETED"])
        self.assert_done_once()

    def test_an_sbatch_that_fails_and_has_submitted(self):
        self.answer(sbatch=[TIMED_OUT], squeue=["true", "echo $name 0 PENDING", "task 0"])
        self.assert_done_once()

    def test_an_sbatch_that_fails_while_the_queue_does_too(self):
        self.answer(sbatch=[TIMED_OUT], squeue=[NO_CONTROLLER])
        self.assertIn("Slurm may have the runs", self.sweep("--slurm", status=1).stderr)
        self.answer(squeue=["echo $name 0 PENDING", "task 0"])
        self.assert_done_once()

    def test_an_sbatch_that_has_not_submitted_leaves_the_run_to_do(self):
        for line, said in ("echo 'invalid partition' >&2; exit 1", "invalid partition"), (TIMED_OUT, "timed out"):
            self.answer(sbatch=[line], squeue=["age"])
            self.assertIn(said, self.sweep("--slurm", status=1).stderr)
            self.assertEqual(self.status(), "1 run: 1 missing\n")

    def test_the_accounts_explain_a_task_that_the_queue_has_forgotten(self):
        self.plan(3)
        self.submit()
        rows = "other|7_0|FAILED", "$name|7_0|TIMEOUT", "batch|7_0.batch|CANCELLED", "$name|7_[1]|CANCELLED by 1000"
        self.answer(sacct=["; ".join(f'echo "{row}"' for row in (*rows, "$name|7_2|RUNNING"))])
        said = self.status()
        self.assertIn("gpu.sms=3: its Slurm job ended as CANCELLED without", said)
        self.assertIn("3 runs: 1 failed, 1 timeout, 1 running", said)

    def test_without_accounts_it_fails_once_the_queue_has_long_been_without_it(self):
        self.answer(squeue=["age"])
        self.assertIn("ended without a result", self.sweep("--slurm", status=1).stderr)
        self.assertEqual((len(self.calls("sbatch")), len(self.calls("sacct"))), (1, 1))

    def test_a_task_that_runs_is_not_lost_or_doubled_whatever_the_queue_says(self):
        self.gated_script("app")
        self.addCleanup((self.folder / "gate").unlink, missing_ok=True)
        self.answer(sbatch=["echo 7; task 0 &"], squeue=["age; task 0"])
        self.submit()
        self.until(self.starts)
        self.assertIn("1 running", self.status())
        self.open_gate()
        self.assert_done_once()

    def test_an_old_array_does_not_speak_for_a_run_that_was_submitted_again(self):
        self.plan(2)
        self.submit()
        old = (self.tools / "newest").read_text().strip().split("/")[-1]
        self.answer(squeue=[f"echo {old} 0 CANCELLED; echo {old} 1 RUNNING; [ $name = {old} ] || echo $name 0 PENDING"])
        self.assertIn("submitted 1 run ", self.submit())
        self.assertNotIn("submitted", self.submit())
        self.assertEqual(len(list(self.results.glob("runs/*/result.json"))), 0)
        self.assertIn("2 runs: 1 running, 1 queued", self.status())

    def test_results_are_collected_where_there_is_no_slurm(self):
        self.answer(sbatch=["echo 7; task 0"], squeue=[NO_CONTROLLER])
        self.submit()
        self.sweep("--collect")

    def test_a_task_needs_nothing_of_the_environment_and_its_options_must_apply(self):
        self.script("app", "echo $TWINWARP_PASSES")
        self.answer(sbatch=['echo 7; unset TWINWARP_PASSES; [ -z "$SBATCH_WAIT" ] && task 0'])
        self.sweep("--slurm", TWINWARP_PASSES="off", SBATCH_WAIT="1")
        self.assertEqual((self.results / self.column("folder")[0] / "stdout.txt").read_text(), "off\n")
        self.plan(1, "[slurm]\noptions = --array=0-9%2")
        self.assertIn("max_queued", self.sweep("--slurm", status=2).stderr)


# Side by side, as they mostly wait for the sweep to ask again.
with ThreadPoolExecutor(8) as pool:
    tests = unittest.defaultTestLoader.loadTestsFromTestCase(RepliesTest)
    results = list(pool.map(lambda test: unittest.TextTestRunner().run(test), tests))
sys.exit(not all(result.wasSuccessful() for result in results))
