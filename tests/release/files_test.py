"""What the release wrote, and what was built for it, still works whole. 0.1.0/README.md says how each file was made."""

import configparser
import csv
import os
import platform
import shutil
import unittest

from harness import BUILD, SOURCE, CommandTest

os.environ["PATH"] += f":{BUILD / 'tests/twins'}"
THREADS = 16384
# The built-in policy that the plug-in's own imitates, for each key.
IMITATED = {
    "sm.scheduler": "oldest",
    "l1.replacement": "rrip",
    "l1.index": "linear",
    "l1.write_policy": "write-evict",
    "l2.write_allocate": "always-fetch",
    "l1.allocation": "on-fill",
    "l2.prefetcher": "next-line",
    "dram.address_map": "linear",
    "dram.scheduler": "fifo",
}


def rows_of(text):
    return list(csv.DictReader(text.splitlines()))


def keys_of(text):
    ini = configparser.ConfigParser(inline_comment_prefixes=";", interpolation=None)
    ini.read_string(text)
    return {(section, name): value for section in ini for name, value in ini[section].items()}


class Release(CommandTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(SOURCE / "tests/release/0.1.0", self.folder, dirs_exist_ok=True)

    def read(self, name):
        return (self.folder / name).read_text()

    def assert_holds(self, now, stored):
        self.assertTrue(stored)
        self.assertEqual({name: now.get(name) for name in stored}, stored)

    def test_a_statistics_file_gives_every_value(self):
        shown = self.twinwarp("show", "--csv", "stats.jsonl.gz")
        self.assertEqual(shown.stderr, "")
        self.assert_holds(*rows_of(shown.stdout), *rows_of(self.read("stats.csv")))
        self.twinwarp("report", "stats.jsonl.gz")
        self.assertIn("out[i] = table[index[i]]", self.read("report.html"))

    def test_a_statistics_file_compares_with_a_new_one(self):
        self.twinwarp(
            "run", "--gpu=gpu.ini", "--plugin=./plugin.so", "--profile", "--stats=s.jsonl", "./program", "1024"
        )
        [new], [old] = self.records(kind="launch"), self.records("stats.jsonl.gz", "launch")
        self.assertLessEqual(set(old), set(new))
        self.assertLessEqual(set(old["metrics"]), set(new["metrics"]))
        self.assertIn("gather", self.twinwarp("compare", "stats.jsonl.gz", "s.jsonl").stdout)

    def test_a_configuration_keeps_every_key(self):
        self.assert_holds(keys_of(self.twinwarp("config", "gpu.ini").stdout), keys_of(self.read("gpu.ini")))

    def test_a_study_finds_its_results_and_renews_them(self):
        stored = rows_of(self.read("study.results/results.csv"))
        for row in stored:
            [shown] = rows_of(self.twinwarp("show", "--csv", f"study.results/{row['folder']}/stats.jsonl").stdout)
            self.assertEqual(shown["gpc__cycles_elapsed.max"], row["gpc__cycles_elapsed.max"])
        # As the manual says, another version of twinwarp makes them stale. Nothing else may.
        self.twinwarp("sweep", "study.ini", "--collect", status=1)
        found = rows_of(self.read("study.results/results.csv"))
        self.assertEqual(
            [(row["status"], row["folder"]) for row in found], [("stale", row["folder"]) for row in stored]
        )
        self.assertFalse([row["cause"] for row in found if "program" in row["cause"]])

        self.twinwarp("sweep", "study.ini")
        for new, old in zip(rows_of(self.read("study.results/results.csv")), stored, strict=True):
            self.assertLessEqual(set(old), set(new))
            self.assert_holds(
                new, {name: old[name] for name in ("gpu", "sm.scheduler", "status", "launches", "folder")}
            )

    def metrics(self, policies, *options):
        keys = [f"--set={key}={value}" for key, value in policies.items()]
        self.twinwarp("run", "--gpu=gtx480", *keys, *options, "--stats=s.jsonl", "./program", str(THREADS))
        return self.records(kind="launch")[0]["metrics"]

    def check_plugin(self, path):
        for imitated in IMITATED, {"l1.bypass": "all"}:
            built_in = self.metrics(imitated)
            own = self.metrics(dict.fromkeys(imitated, "stored"), "--plugin", path, "--set=stored.weight=3")
            self.assert_holds(own, {name: value for name, value in built_in.items() if "next-line" not in name})
            self.assertIn(own["stored.lanes"], range(3 * THREADS, 300 * THREADS, 3 * THREADS))

    def test_a_compiled_plugin_loads(self):
        if platform.machine() != "x86_64":
            self.skipTest("it was compiled for x86-64")
        self.check_plugin("./plugin.so")

    def test_a_plugins_source_compiles(self):
        flags = "-shared", "-fPIC", "-O2", "-Wall", "-Wextra", "-Werror", f"-I{BUILD / 'include'}"
        self.execute("cc", *flags, "plugin.c", "-o", "new.so")
        self.check_plugin("./new.so")


unittest.main()
