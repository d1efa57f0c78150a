import json
import re
import shutil
import signal
import unittest

from harness import GUEST, SOURCE, TWINWARP
from sweep_rig import SweepTest

CYCLES, TIME = "gpc__cycles_elapsed.max", "gpu__time_duration.sum"
APP = "[programs]\napp = ./app\n"
TWO_RUNS = APP + "[keys]\ngpu.sms = 2, 4\n"


class Outcome(SweepTest):
    def test_an_old_job_s_file_applies_only_where_the_study_asks(self):
        self.write("gpgpusim.config", (SOURCE / "tests/tools/cli/gpgpu_sim/version4.config").read_text())
        study = "[programs]\napp = ./guest gpus append\n[run]\nquiet = 1\n"
        for more, said in ("", "132\n"), ("gpgpu-sim = 1\n[study]\ngpus = gpgpusim.config", "gpu_sim_cycle"):
            self.sweep(study=study + more)
            self.assertIn(said, (self.results / self.column("folder")[0] / "stdout.txt").read_text())

    def test_each_row_has_the_totals_of_a_direct_run(self):
        self.sweep(
            study="[study]\ngpus = h100, v100\n[programs]\none = ./guest append\ntwo = ./guest append wait slow\n"
            "[keys]\ngpu.clock_mhz = 1000, 1500\n[baseline]\ngpu = V100\ngpu.clock_mhz = 1500\n[run]\nflush-caches = 1"
        )
        rows = {(row["program"], row["gpu"], row["gpu.clock_mhz"]): row for row in self.rows()}
        self.assertEqual(len(rows), 8)
        direct = self.launches("append wait slow", "--flush-caches", "--set", "gpu.clock_mhz=1000")
        row, baseline = rows["two", "h100", "1000"], rows["two", "v100", "1500"]

        def total(metric):
            return sum(launch["metrics"][metric] for launch in direct)

        self.assertEqual((row["launches"], int(row[CYCLES])), ("2", total(CYCLES)))
        self.assertAlmostEqual(float(row["energy_joules"]) / total("energy_joules"), 1, places=4)
        ipc = total("smsp__inst_executed.sum") / total("sm__cycles_active.sum")
        self.assertAlmostEqual(float(row["sm__inst_executed.avg.per_cycle_active"]) / ipc, 1, places=4)
        self.assertAlmostEqual(float(row["speedup"]), int(baseline[TIME]) / total(TIME), places=4)
        self.assertEqual(baseline["speedup"], "1")

    def test_functional_launches_do_not_dilute_timed_ones(self):
        self.sweep(study="[programs]\napp = ./guest append slow append\n[run]\ntimed = .:1:1")
        timed = self.launches("append slow append", "--timed", ".:1:1")[1]["metrics"]
        self.assertEqual(self.column("smsp__inst_executed.sum"), [str(timed["smsp__inst_executed.sum"])])

    def test_the_page_holds_the_table_and_keeps_text_as_text(self):
        self.sweep(study='[programs]\n</script><b> = ./guest append\n[keys]\ngpu.name = "a, b; c", d')
        page = (self.results / "results.html").read_text()
        self.assertNotIn("</script><b>", page)
        data = json.loads(re.search(r'id="data">(.*?)</script>', page)[1])
        self.assertEqual([axis["values"] for axis in data["axes"]], [["</script><b>"], ["h100"], ["a, b; c", "d"]])
        cycles = [str(run["metrics"][data["metrics"].index(CYCLES)]) for run in data["runs"]]
        self.assertEqual(cycles, self.column(CYCLES))
        stats = f"study.results/{self.rows()[0]['folder']}/stats.jsonl"
        self.assertEqual(self.records(stats, "run")[0]["config"]["gpu.name"], "a, b; c")

    def test_failures_have_their_cause_and_stop_nothing(self):
        self.script("exits", "echo no input >&2; exit 3")
        study = "[programs]\na = ./exits\nb = ./guest kill\nc = ./guest stray wait\nd = true\ne = ./guest append"
        self.assertIn("5 runs: 1 ok, 4 failed", self.sweep(study=study, status=1).stderr)
        status = self.sweep("--status").stdout
        for cause, row in zip(
            ["exit status 3: no input", "signal 9", "0x100000", "no kernel"], self.rows()[:4], strict=True
        ):
            self.assertIn(cause, row["cause"])
            self.assertIn(cause, status)
            self.assertEqual((row["status"], row[CYCLES]), ("failed", ""))

    def test_a_run_that_hangs_is_ended(self):
        self.sweep(study="[study]\ntimeout_seconds = 1\n[programs]\nhangs = sh -c 'sleep 600; true'", status=1)
        self.assertEqual(self.column("status"), ["timeout"])

    def test_words_reach_the_program_unchanged(self):
        self.check_awkward_words()

    def test_inputs_are_found_from_a_run_s_own_folder(self):
        for folder in ("deep/data", "deep/more"):
            (self.folder / folder).mkdir(parents=True)
        for path in ("deep/data/a", "b", "deep/more/c"):
            self.write(path, path[-1])
        self.script("app", 'cat "${1#*=}" "$2" more/c; echo mine >out')
        self.write("deep/s.ini", "[programs]\napp = ../app --in=data/a ../b\n[inputs]\napp = more/")
        self.twinwarp("sweep", "deep/s.ini", "-o", "study.results")
        run = self.results / self.rows()[0]["folder"]
        self.assertEqual([(run / name).read_text() for name in ("stdout.txt", "work/out")], ["abc", "mine\n"])


class Resuming(SweepTest):
    def assert_runs(self, count, study=None, *options):
        before = self.starts()
        self.sweep(*options, study=study)
        self.assertEqual(self.starts() - before, count)

    def test_only_what_is_missing_or_changed_runs(self):
        self.script("app")
        self.write("input", "1")
        self.write("gpu.ini", "l2.bytes = 26214400")
        study = "[study]\ngpus = gpu.ini\n[programs]\napp = ./app input\n[keys]\ngpu.name = x\ngpu.sms = 2"
        self.assertIn("1 run: 1 missing", self.sweep("--dry-run", study=study).stdout)
        self.assertFalse(self.results.exists())
        self.assert_runs(1)
        self.script("app")
        self.write("gpu.ini", "l2.bytes = 26214400 ; the same")
        self.assert_runs(0, study.replace("gpu.name = x\n", "") + "\ngpu.name = x\n[run]\nthreads = 2")
        self.assert_runs(1, study + ", 4")
        [first, _] = (self.results / folder / "result.json" for folder in self.column("folder"))
        first.write_text(first.read_text()[:100])
        self.assert_runs(1, study)
        for change, cause in [
            (lambda: self.script("app", ": rebuilt"), "the program"),
            (lambda: self.write("input", "2"), "its inputs"),
            (lambda: self.write("gpu.ini", "l2.bytes = 13107200"), "the configuration"),
            (lambda: self.write("study.ini", study + "\n[run]\nflush-caches = yes"), "the options"),
        ]:
            change()
            self.assertRegex(self.sweep("--status").stdout, f"stale .*{cause}")
            self.sweep("--collect", status=1)
            self.assertEqual(self.column("speedup"), [""])
            self.assert_runs(1)

    def test_results_move_with_their_study(self):
        self.script("app")
        self.assert_runs(2, TWO_RUNS)
        (self.folder / "moved").mkdir()
        for name in ("app", "study.ini", "study.results"):
            shutil.move(self.folder / name, self.folder / "moved")
        self.assertEqual(self.twinwarp("sweep", "--status", "moved/study.ini").stdout, "2 runs: 2 ok\n")

    def test_after_a_kill(self):
        for how, status in [(signal.SIGKILL, -signal.SIGKILL), (signal.SIGTERM, 128 + signal.SIGTERM)]:
            self.gated_script("app")
            self.write("study.ini", f"[programs]\nquick = ./guest append\napp = ./app {how}\nlast = ./app {how} 2")
            before, process = self.starts(), self.start_sweep("--jobs", "1")
            self.until(lambda before=before: self.starts() > before)
            self.assertIn("3 runs: 1 ok, 1 running", self.sweep("--status").stdout)
            process.send_signal(how)
            # Its stderr ends when its workers have.
            process.communicate(timeout=120)
            self.assertEqual(process.returncode, status)
            self.open_gate()
            self.assert_runs(2)
            self.assertEqual(list(self.results.glob("runs/.unfinished/*")), [])

    def test_after_a_full_disk(self):
        self.script("app", "head -c 100000 /dev/zero")
        self.write("study.ini", APP + f"records = ./guest {'append ' * 100}")
        limited = self.execute("prlimit", "--fsize=50000", TWINWARP, "sweep", "study.ini", status=1)
        self.assertIn("cannot keep its output: File too large", limited.stderr)
        self.assertEqual(self.column("status"), ["failed", "failed"])
        self.assertEqual([path.name for path in self.results.glob("results*")], ["results.csv"])
        self.sweep()
        self.assertEqual(self.column("launches"), ["1", "100"])

    def test_two_sweeps_do_each_run_once(self):
        self.gated_script("app")
        self.write("study.ini", TWO_RUNS)
        first = self.start_sweep()
        self.until(self.starts)
        second = self.start_sweep()
        self.assertIn("waiting for another sweep", second.stderr.readline())
        self.open_gate()
        self.assertEqual([first.wait(120), second.wait(120), self.starts()], [0, 0, 2])

    def test_a_file_that_changes_under_a_run_fails_it(self):
        self.write("data", "old")
        self.script("app", "echo new >data")
        self.assertIn("data changed", self.sweep(study="[programs]\napp = ./app data", status=1).stderr)


class Reading(SweepTest):
    def setUp(self):
        super().setUp()
        self.script("app")

    def test_files_as_people_save_them(self):
        clean = self.sweep("--dry-run", study=f"[programs]\napp = {GUEST} a\n[keys]\ngpu.sms = 2, 4\n").stdout
        self.assertIn("missing  app h100 gpu.sms=4\n", clean)
        for end in ("\n", "\r\n", "\r"):
            lines = [
                "\ufeff# mine",
                " [ Keys ] ; it's",
                "\tGPU.SMS:\u00a02 ,'4', # two",
                "[programs]",
                f"app={GUEST}  a ",
            ]
            self.assertEqual(self.sweep("--dry-run", study=end.join(lines)).stdout, clean)

    def test_a_command_line_is_kept_whole(self):
        words = f"'a ; b' 'c\u00a0# d' {'e' * 999}"
        self.assertIn(f" {words}\n", self.sweep("--dry-run", study=f"[programs]\napp = {GUEST} {words} ; it's").stdout)

    def test_errors_give_the_line_before_anything_runs(self):
        for text, line, part in [
            ("[keys]\ngpu.smz = 1", 4, "did you mean 'gpu.sms'"),
            ("[keys]\ngpu.sms = 1, 0", 4, "out of range"),
            ("[keys]\ngpu.sms = 1,,2", 4, "empty"),
            ("[keys]\ngpu.sms = 1,024", 4, "comma"),
            ("[keys]\ngpu.sms = 2, +2", 4, "twice"),
            ("[keys]\ngpu.sms = 2\nGPU.SMS = 3", 5, "line 4"),
            ("[keys]\ngpu.sms = 2\ndram.row_bytes = 1024, 1025\ngpu.name = x", 5, "dram.row_bytes=1025"),
            ("[keys]\ngpu.sms = 2\n[baseline]\ngpu.sms = 3", 6, "not among"),
            ("[key]", 3, "did you mean 'keys'"),
            ("[study]\ngpus = h100, h10", 4, "did you mean 'h100'"),
            ("[study]\ntimeout_seconds = 1m", 4, "whole number"),
            ("[run]\nmode = fast", 4, "timing or functional"),
            ("[run]\nstats = s.jsonl", 4, "own folder"),
            ("[slurm]\ntime = 2 hours", 4, "1:30:00"),
            ("[slurm]\nmemory = lots", 4, "4G"),
            ("[inputs]\napp = absent", 4, "No such file"),
            ("[inputs]\napp = .", 4, "own results"),
            ("b = ./absent", 3, "No such file"),
            ("b = app", 3, "write ./app"),
            ("b = ./app it's", 3, "not closed"),
            ("b = ./app \u201cx\u201d", 3, "typographic"),
            ("b = ./app < input", 3, "no shell"),
            ("just words", 3, "name = value"),
            (
                "[keys]" + "".join(f"\n{key} = {list(range(1, 400))}" for key in ("gpu.sms", "gpu.clock_mhz")),
                5,
                "limit",
            ),
        ]:
            with self.subTest(text):
                self.write("study.ini", APP + re.sub(r"= \[(.*)\]", r"= \1", text))
                self.assert_refused(["sweep", "study.ini"], f"study.ini:{line}: ", part)
        for content, part in [("", "no program"), (APP.encode("utf-16"), "UTF-8"), (b"[programs]\n\xe9 = x", "UTF-8")]:
            self.assert_refused(["sweep", self.write("study.ini", content)], part)
        self.assertEqual((self.starts(), self.results.exists()), (0, False))


if __name__ == "__main__":
    unittest.main()
