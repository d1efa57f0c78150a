"""Runs the command as a user would, in a fresh folder."""

import gzip
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["BUILD_DIR"])
TWINWARP = BUILD / "bin" / "twinwarp"
GUEST = BUILD / "tests/tools/cli" / "cli_guest"
SOURCE = Path(__file__).resolve().parents[3]


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="twinwarp, test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def execute(self, *words, status=0, stdin="", **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TWINWARP_")}
        done = subprocess.run(
            words,
            cwd=self.folder,
            env=environment | {"TWINWARP_PTXAS": "off"} | variables,
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=120,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def twinwarp(self, *words, **keywords):
        return self.execute(TWINWARP, *words, **keywords)

    def assert_refused(self, words, *parts, status=2, **variables):
        done = self.twinwarp(*words, status=status, **variables)
        self.assertEqual(done.stdout, "")
        for part in parts:
            self.assertIn(part, done.stderr)

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def records(self, name="s.jsonl", kind=None):
        with (gzip.open if name.endswith(".gz") else open)(self.folder / name, "rb") as lines:
            return [record for record in map(json.loads, lines) if kind in (None, record["type"])]

    def launches(self, steps, *options, **keywords):
        """Runs the guest's steps, and keeps what it printed in self.done."""
        self.done = self.twinwarp("run", "--stats", "s.jsonl", *options, GUEST, *steps.split(), **keywords)
        return self.records(kind="launch")
