"""What the tests of `twinwarp sweep` share."""

import csv
import shlex
import subprocess
import time

from harness import GUEST, TWINWARP, CommandTest

# Words that a shell, sbatch or a spreadsheet would change if it saw them bare.
AWKWARD = ["two words", "it's", 'say "hi"', "$HOME", "`id`", "a;b ; c", "#1", "", "%j", "back\\slash", "=1+1", "<", "é"]


class SweepTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.results = self.folder / "study.results"
        (self.folder / "guest").symlink_to(GUEST)

    def script(self, name, body=""):
        """A program that notes each start in `starts`, does `body`, and launches a kernel."""
        note = f"echo >>{shlex.quote(str(self.folder / 'starts'))}"
        self.write(name, f"#!/bin/sh\n{note}\n{body}\nexec {shlex.quote(str(GUEST))} append\n")
        (self.folder / name).chmod(0o755)

    def gated_script(self, name):
        """Likewise, but it waits while the file `gate` exists."""
        self.write("gate", "")
        self.script(name, f"while [ -e {shlex.quote(str(self.folder / 'gate'))} ]; do sleep 0.1; done")

    def open_gate(self):
        (self.folder / "gate").unlink()

    def starts(self):
        path = self.folder / "starts"
        return len(path.read_text()) if path.exists() else 0

    def sweep(self, *options, study=None, **keywords):
        if study is not None:
            self.write("study.ini", study)
        return self.twinwarp("sweep", "study.ini", *options, **keywords)

    def start_sweep(self, *options):
        words = [TWINWARP, "sweep", "study.ini", *options]
        process = subprocess.Popen(words, cwd=self.folder, stderr=subprocess.PIPE, text=True)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.1)

    def rows(self):
        with (self.results / "results.csv").open(newline="", encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def column(self, name):
        return [row[name] for row in self.rows()]

    def check_awkward_words(self, *options, folder="out 'of' $HOME %j"):
        name = 'my $app\'s "x"'
        self.script(name, "printf '%s\\n' \"$@\"")
        command = shlex.join([f"./{name}", *AWKWARD])
        self.results = self.folder / folder
        self.sweep("--output", self.results.name, *options, study=f"[programs]\n-app = {command}")
        [row] = self.rows()
        self.assertEqual((self.results / row["folder"] / "stdout.txt").read_text().splitlines(), AWKWARD)
        self.assertEqual(row["program"], "'-app")
