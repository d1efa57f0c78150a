import os
import pty
import re
import select
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import BUILD, GUEST, SOURCE, TWINWARP, CommandTest


class CommandLineTest(CommandTest):
    def test_every_command_has_help_without_holes(self):
        manual = "".join(page.read_text() for page in (SOURCE / "docs").glob("*.md"))
        commands = re.findall(r"^  (\w+) +\w", self.twinwarp("--help").stdout, re.M)
        self.assertCountEqual(
            commands, re.findall(r"^\| `twinwarp (\w+)", (SOURCE / "docs/usage.md").read_text(), re.M)
        )
        for command in commands:
            text = self.twinwarp(command, "--help").stdout
            self.assertRegex(text, rf"\Ausage: twinwarp {command}.*\n\n\w")
            self.assertNotRegex(text, r"\(null\)|%[a-z]|@\w+@|\$\{| \n")
            for line in re.findall(r"^  --.*", text, re.M):
                self.assertRegex(line, r"\A  --[a-z-]+( \S+)?  +\S+ \S")
                self.assertTrue(line.split()[0] in manual, line)
            for option in re.findall(rf"twinwarp {command} [^`\n]*", manual):
                for word in re.findall(r"(?<=[ \[])--[a-z-]+", re.split(r" \./| -- ", option)[0]):
                    self.assertTrue(word in text or command == "cc", (command, word))
        self.assertRegex(self.twinwarp("--version").stdout, r"^twinwarp \d+\.\d+\.\d+\n$")

    def test_mistakes_get_a_hint(self):
        cases = {
            "": "usage:",
            "rnu": "did you mean 'run'",
            "./app": "twinwarp run ./app",
            "run": "PROGRAM",
            "run --stat s true": "did you mean '--stats'",
            "run --flush true": "did you mean '--flush-caches'",
            "run -quiet true": "did you mean '--quiet'",
            "run --stats --quiet true": "--stats needs a value",
            "run --quiet=no true": "takes no value",
            "run --mode fast true": "timing or functional",
            "run --threads 0 true": "from 1 to",
            "run --max-cycles 1e6 true": "whole number",
            "run --timed ( true": "regular expression",
            "run --timed k:-1 true": "SKIP and COUNT",
            "run --stats absent/s true": "cannot write to absent/s",
            "run --check memory,rase true": "did you mean 'race'?",
            "run --timeline absent/t true": "cannot write to absent/t",
            "run --gpgpu-sim true": "gpgpusim.config",
            "run --trace wrap=1 true": "'wrap' is not one of",
            "gpus extra": "unexpected argument 'extra'",
            "config --gpu h100,h100": "one GPU",
            "config --gpu h100 v100": "one GPU",
            "show --kernel [ s": "regular expression",
        }
        for line, hint in cases.items():
            with self.subTest(line):
                self.assert_refused(line.split(), hint)
        self.assert_refused(["run", "true"], "TWINWARP_QUIET", "1 or 0", TWINWARP_QUIET="maybe")


class RunTest(CommandTest):
    def test_input_output_and_status_are_the_programs_own(self):
        done = self.twinwarp("run", "sh", "-c", 'cat; echo "$@"; exit 7', "sh", "--quiet", "--", stdin="in ", status=7)
        self.assertEqual((done.stdout, done.stderr), ("in --quiet --\n", ""))

    def test_a_missing_program_is_named_and_costs_no_records(self):
        self.write("s.jsonl", "kept")
        self.assert_refused(["run", "--stats", "s.jsonl", "./absent"], "./absent", status=127)
        self.assert_refused(["run", "./s.jsonl"], "Permission denied", status=126)
        self.assertEqual((self.folder / "s.jsonl").read_text(), "kept")
        shutil.copy(GUEST, self.folder / "app")
        self.assert_refused(["run", "app"], "write ./app", status=127)
        self.assert_refused(["run", "--stats", "./app", "true"], "would overwrite the program")

    def test_the_users_own_preloads_stay_first(self):
        own = os.environ.get("LD_PRELOAD", "libm.so.6")
        done = self.twinwarp("run", "printenv", "LD_PRELOAD", "LD_LIBRARY_PATH", LD_PRELOAD=own, LD_LIBRARY_PATH="/own")
        preload, path = done.stdout.splitlines()
        self.assertRegex(preload.removeprefix(own), r"^:.*cudart\.so$")
        self.assertEqual(path, f"{BUILD.resolve()}/lib/twinwarp:/own")

    def test_no_library_is_taken_from_the_working_folder(self):
        for name in ("libz.so.1", "libzstd.so.1", "libm.so.6"):
            self.write(name, "not a library")
        for api in ("cuda", "opencl"):
            self.twinwarp("run", BUILD / "examples" / f"saxpy-{api}", XDG_CACHE_HOME=str(self.folder))

    def test_an_installation_runs_both_apis_after_moving_to_a_path_with_a_space(self):
        self.execute(os.environ["CMAKE"], "--install", BUILD, "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "moved here")
        for api in ("cuda", "opencl"):
            self.execute(prefix / "bin/twinwarp", "run", "--stats", "s.jsonl", BUILD / "examples" / f"saxpy-{api}")
            self.assertEqual({launch["api"] for launch in self.records(kind="launch")}, {api})
        maps = self.execute(prefix / "bin/twinwarp", "run", "cat", "/proc/self/maps").stdout
        self.assertIn(f"{prefix.resolve()}/lib/twinwarp/libtwinwarp-core.so", maps)

    def test_the_summary_has_one_row_for_a_kernel(self):
        done = self.twinwarp("run", GUEST, "many", "count")
        self.assertEqual(done.stdout, "5000\n")
        title, heading, row, note = done.stderr.splitlines()
        self.assertIn("5000 launches on NVIDIA H100", title)
        self.assertRegex(heading, "cycles +time +IPC +occupancy +L1 hit +L2 hit +DRAM")
        self.assertEqual(row.split()[:3], ["demo::append<int>", "cuda", "5000"])
        self.assertIn("wall-clock timers measured the simulator", note)
        self.assertEqual(self.twinwarp("run", "--quiet", GUEST, "append").stderr, "")

    def test_a_long_launch_shows_progress_on_a_terminal(self):
        pid, terminal = pty.fork()
        if not pid:
            os.execv(TWINWARP, [TWINWARP, "run", GUEST, "endless", "wait"])
        try:
            self.assertTrue(select.select([terminal], [], [], 60)[0])
            self.assertRegex(os.read(terminal, 4096).decode(), r"demo::append<int>: 0 of 1 blocks, .* simulated")
        finally:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
            os.close(terminal)

    def test_a_full_disk_is_reported_once_and_the_program_goes_on(self):
        done = self.twinwarp("run", "--stats", "/dev/full", GUEST, "append", "count", status=1)
        self.assertEqual((done.stdout, done.stderr.count("No space left")), ("1\n", 1))
        with Path("/dev/full").open("w") as full:
            self.assertEqual(subprocess.run([TWINWARP, "config"], stdout=full, stderr=subprocess.PIPE).returncode, 1)


unittest.main()
