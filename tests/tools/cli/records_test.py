import csv
import gzip
import json
import signal
import unittest
import zlib

from harness import GUEST, SOURCE, CommandTest

CYCLES = "gpc__cycles_elapsed.max"


def without_host(records):
    return [{field: value for field, value in record.items() if field != "host"} for record in records]


class RecordsTest(CommandTest):
    def modes(self, steps, *options):
        return "".join(launch["mode"][0] for launch in self.launches(steps, *options))

    def test_a_run_lists_its_settings_and_commands(self):
        self.write("s.jsonl", "old\n")
        self.launches("clear append count", "--set", "gpu.sms=4", "--threads", "3", "--flush-caches")
        run, fill, launch, copy = self.records()
        self.assertEqual(run["command"], [str(GUEST), "clear", "append", "count"])
        self.assertEqual((run["format"], run["config"]["gpu.sms"], run["host"]["threads"]), (1, 4, 3))
        self.assertEqual(run["options"], {"mode": "timing", "flush_caches": True})
        self.assertEqual((fill["type"], fill["bytes"]), ("fill", 1 << 20))
        self.assertEqual((copy["type"], copy["direction"], copy["bytes"]), ("copy", "device-to-host", 4))
        expected = {"api": "cuda", "device": 0, "kernel": "demo::append<int>", "grid": [1, 1, 1], "block": [1, 1, 1]}
        self.assertEqual({field: launch[field] for field in expected}, expected)
        self.assertTrue(fill["end_ns"] <= launch["start_ns"] < launch["end_ns"] <= copy["start_ns"])
        self.assertGreater(launch["host"]["seconds"], 0)

    def test_a_launch_has_every_counter_of_the_recordings(self):
        with (SOURCE / "tests/hardware/workloads/h100.csv").open() as file:
            counters = {column for column in next(csv.reader(file)) if "__" in column}
        self.assertEqual(counters - self.launches("append")[0]["metrics"].keys(), set())

    def test_records_repeat_exactly(self):
        first = without_host(self.launches("slow append clear append", "--threads", "1"))
        self.assertEqual(without_host(self.launches("slow append clear append", "--threads", "8")), first)

    def test_records_keep_launch_order_when_launches_end_out_of_it(self):
        slow, quick = self.launches("slow append")
        self.assertEqual((slow["id"], quick["id"]), (0, 1))
        self.assertLess(quick["end_ns"], slow["end_ns"])

    def test_a_compressed_file_has_a_member_for_each_record(self):
        self.twinwarp("run", "--stats", "s.gz", GUEST, "append", "append")
        data, lines = (self.folder / "s.gz").read_bytes(), []
        while data:
            member = zlib.decompressobj(wbits=31)
            lines.append(member.decompress(data).count(b"\n"))
            data = member.unused_data
        self.assertEqual(lines, [1, 1, 1])

    def test_the_mode_belongs_to_a_launch(self):
        five = "append " * 5
        self.assertEqual(self.modes(five, "--mode", "functional"), "fffff")
        self.assertNotIn(CYCLES, self.records(kind="launch")[0]["metrics"])
        self.assertEqual(self.modes(five, "--timed", "demo::append"), "ttttt")
        self.assertEqual(self.modes(five, "--timed", "^demo::app:3"), "ffftt")
        self.assertEqual(self.modes(five, "--timed", "[[:alpha:]]:1:2", "--mode", "functional"), "fttff")
        self.assertEqual(self.modes("append pause append resume append"), "tft")
        self.assertEqual(self.modes(five, "--timed", "other"), "fffff")
        self.assertIn("chose no launch", self.done.stderr)

    def test_a_failure_is_recorded_and_earlier_kernels_are_kept(self):
        cases = {
            "stray": ("illegal-address", "0x100000"),
            "deadlock": ("deadlock", "await"),
            "await-host": ("deadlock", "await"),
            "endless": ("timeout", "demo::append<int>"),
        }
        for step, (error, said) in cases.items():
            with self.subTest(step):
                options = ["--max-cycles", "50000"] if step == "endless" else []
                launches = self.launches(f"append {step} append wait", "--quiet", *options)
                self.assertEqual([launch.get("error") for launch in launches], [None, error, "cancelled"])
                self.assertIn(said, self.done.stderr)

    def test_a_killed_run_keeps_its_finished_kernels(self):
        self.assertEqual(len(self.launches("append append wait append kill", status=-signal.SIGKILL)), 2)

    def test_work_left_at_exit_runs_and_work_that_cannot_is_cancelled(self):
        launches = self.launches("hold append late")
        self.assertEqual([launch.get("error") for launch in launches], ["cancelled", None, None])

    def test_work_that_nobody_waits_for_gets_a_bounded_run(self):
        launches = self.launches("append endless append")
        self.assertEqual([launch.get("error") for launch in launches], [None, "cancelled", "cancelled"])
        self.assertIn("2 unfinished commands were cancelled", self.done.stderr)

    def test_a_child_reports_only_its_own_launches(self):
        self.assertEqual(len(self.launches("append wait append fork")), 2)
        self.assertEqual(self.done.stderr.count("launches on"), 1)
        child, parent = self.launches("append fork-busy")
        self.assertEqual(
            [run["host"]["pid"] for run in self.records(kind="run")], [parent["host"]["pid"], child["host"]["pid"]]
        )

    def test_processes_share_a_file(self):
        self.twinwarp("run", "--stats", "s.gz", "--quiet", "sh", "-c", '"$0" many & "$0" many; wait', GUEST)
        self.assertEqual(len(self.records("s.gz", "launch")), 10000)

    def test_any_bytes_on_the_command_line_give_valid_records(self):
        self.twinwarp("run", "--stats", "s.jsonl", GUEST, b"caf\xe9", 'é"\n', "")
        self.assertEqual(self.records()[0]["command"][1:], ["caf?", 'é"\n', ""])


class ShowTest(CommandTest):
    def record(self, name):
        self.twinwarp("run", "--stats", name, GUEST, "append", "count", "stray")
        return (self.folder / name).read_bytes()

    def test_each_launch_gets_a_row(self):
        for name in ("s.jsonl", "s.gz"):
            self.record(name)
            title, _, good, bad = self.twinwarp("show", name).stdout.splitlines()
            self.assertIn("append count stray on NVIDIA H100", title)
            self.assertIn(str(self.records(name, "launch")[0]["metrics"][CYCLES]), good.split())
            self.assertEqual(bad.split()[-1], "illegal-address")

    def test_filters(self):
        self.record("s.jsonl")
        cycles = self.records(kind="launch")[0]["metrics"][CYCLES]
        listing = self.twinwarp("show", "s.jsonl", "--metric", "^gpc__cycles").stdout
        self.assertRegex(listing, rf"{CYCLES} +{cycles}\n")
        self.assertNotIn("dram", listing)
        self.assertIn("no launch matches", self.twinwarp("show", "--kernel", "other", "s.jsonl").stdout)

    def test_a_cut_file_is_read_up_to_the_cut(self):
        for name in ("s.jsonl", "s.gz"):
            done = self.twinwarp("show", self.write(name, self.record(name)[:-40]))
            self.assertIn("cut short", done.stderr)
            self.assertEqual(done.stdout.count("demo::append"), 1)

    def test_records_after_a_cut_are_read(self):
        for name in ("s.jsonl", "s.gz"):
            whole = self.record(name)
            for kept in (5, *range(len(whole) - 1, 0, -len(whole) // 23)):
                shown = self.twinwarp("show", "--csv", self.write("joined", whole[:kept] + whole * 20)).stdout
                self.assertGreaterEqual(shown.count("demo::append"), 40, (name, kept))
                self.assertEqual(shown.count("illegal-address"), 20 + (kept == len(whole) - 1))

    def test_metrics_mean_the_same_in_any_form_of_json(self):
        self.twinwarp("run", "--profile", "--stats", "s.jsonl", GUEST, "crowd")
        records = self.records()
        odd = {"a": -1.5, "b": 1e-7, "c": 2**60, "d": 0.1234567890123456, "e": -3, "f": 2.5e20}
        [launch] = [record for record in records if record["type"] == "launch"]
        launch["metrics"] |= odd
        decoys = {"future": {"metrics": {"a": 9}, "series": {}}, "note": '"metrics":{"a":9}'}
        forms = [
            [json.dumps(record, separators=(",", ":")) for record in records],
            [json.dumps(record) for record in records],
            [json.dumps(record, separators=(" , ", " : ")) for record in records],
            [json.dumps(decoys | record) for record in records],
            [json.dumps(record | decoys) for record in records],
        ]
        pages = set()
        for lines in forms:
            self.write("form", gzip.compress("\n".join(lines).encode()))
            [row] = csv.DictReader(self.twinwarp("show", "--csv", "form").stdout.splitlines())
            self.assertEqual(
                {name: row[name] for name in launch["metrics"]},
                {name: f"{value:.15g}" for name, value in launch["metrics"].items()},
            )
            pages.add(self.twinwarp("report", "form", "-o", "/dev/stdout").stdout)
        [page] = pages
        self.assertIn(json.dumps(launch["profile"]["series"], separators=(",", ":")), page)

    def test_a_kernel_s_lines_add_up_among_many_kernels(self):
        self.twinwarp("run", "--profile", "--mode", "functional", "--stats", "s.jsonl", GUEST, "append")
        *head, launch = self.records()
        launches = [launch | {"kernel": f"k{number % 300}", "id": number} for number in range(900)]
        self.write("many", "\n".join(map(json.dumps, head + launches)))
        page = self.twinwarp("report", "many", "-o", "/dev/stdout").stdout
        kernels = json.loads(page.split('id="data">')[1].split("</script>")[0])["files"][0]["kernels"]
        once = sum(line["instructions"] for line in launch["profile"]["lines"].values())
        sums = [sum(line["instructions"] for line in kernel["listings"][0]["lines"].values()) for kernel in kernels]
        self.assertEqual(sums, [3 * once] * 300)

    def test_a_nul_in_a_metrics_name_is_damage(self):
        self.twinwarp("run", "--stats", "s.jsonl", GUEST, "append")
        text = (self.folder / "s.jsonl").read_bytes().replace(b'"metrics":{"', b'"metrics":{"\0')
        self.assertIn("no launches", self.twinwarp("show", self.write("nul.jsonl", text)).stdout)

    def test_unknown_types_and_resaved_files_are_read(self):
        clean = self.record("s.jsonl")
        resaved = b"\xef\xbb\xbf" + clean.replace(b"\n", b'\r\n\r\n{"type":"future"}\r\n')
        done = self.twinwarp("show", self.write("resaved", resaved))
        self.assertEqual((done.stdout, done.stderr), (self.twinwarp("show", "s.jsonl").stdout, ""))

    def test_whole_numbers_may_have_a_point(self):
        lines = [json.dumps(json.loads(line, parse_int=float)) for line in self.record("s.jsonl").splitlines()]
        shown = self.twinwarp("show", self.write("resaved", "\n".join(lines))).stdout
        self.assertEqual(shown, self.twinwarp("show", "s.jsonl").stdout)

    def test_other_files_are_named_for_what_they_are(self):
        cases = {
            b"": "is empty",
            b"kernel,cycles\n": "not a twinwarp statistics file",
            b'{"type":"Feature"}\n': "not a twinwarp statistics file",
            b"\0\1\2": "not a twinwarp statistics file",
            b'{"type":"run","form': "cut short",
            b'{"type":"run","format":2,"version":"9.0"}\n': "newer",
        }
        for content, message in cases.items():
            with self.subTest(content):
                self.assert_refused(["show", self.write("file", content)], message, status=1)
        self.assert_refused(["show", "absent"], "No such file", status=1)
        self.assert_refused(["show", "."], "Is a directory", status=1)


unittest.main()
