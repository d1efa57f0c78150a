"""No output costs the user a file, and none is lost unnoticed."""

import gzip
import json
import os
import resource
import shlex
import shutil
import subprocess
import unittest

from harness import BUILD, GUEST, SOURCE, TWINWARP, CommandTest

OPTIONS = {"--stats": "TWINWARP_STATS", "--timeline": "TWINWARP_TIMELINE", "--access-trace": "TWINWARP_ACCESS_TRACE"}
GPU = "[gpu]\nsms = 4\n"
OLD_JOB = (SOURCE / "tests/tools/cli/gpgpu_sim/version4.config").read_text()
POWER_LOG = "accelwattch_power_report.log"


def value(option, name):
    return f"l1={name}" if option == "--access-trace" else name


def output(option, name):
    return option, value(option, name)


ALL_OUTPUTS = [*output("--stats", "s.jsonl"), *output("--timeline", "t.json"), *output("--access-trace", "a.csv")]


class OutputTest(CommandTest):
    def read(self, name):
        return (self.folder / name).read_text()

    def shell(self, line, **keywords):
        """In the line, `tw` is the command and `$guest` the guest."""
        start = f'tw() {{ {shlex.quote(str(TWINWARP))} "$@"; }}; guest={shlex.quote(str(GUEST))}; '
        return self.execute("bash", "-c", start + line, **keywords)

    def assert_launches_in_all(self, count):
        self.assertEqual(len(self.records(kind="launch")), count)
        self.assertEqual(sum(event.get("cat") == "launch" for event in json.loads(self.read("t.json"))), count)
        self.assertEqual(len(self.read("a.csv").splitlines()), 1 + 3 * count)


class ApartTest(OutputTest):
    def spellings(self, name):
        (self.folder / "below").mkdir()
        (self.folder / "below/soft").symlink_to(f"../{name}")
        (self.folder / "here").symlink_to(".")
        return [name, f"./{name}", f"below/../{name}", "below/soft", f"here/{name}"]

    def test_an_input_is_kept_however_its_path_is_spelt(self):
        self.write("in", GPU)
        os.link(self.folder / "in", self.folder / "hard")
        for option in OPTIONS:
            for use in ["--gpu", "in", GUEST], [GUEST, "in"], [GUEST, "--graph=in"]:
                self.assert_refused(["run", *output(option, "in"), *use], option, "would overwrite")
            self.assert_refused(["debug", "-x", "in", *output(option, "in"), GUEST], "would overwrite")
            variables = {"TWINWARP_GPU": "in", OPTIONS[option]: value(option, "hard")}
            self.assertIn("would overwrite", self.execute(GUEST, "stay", status=3, **variables).stderr)
        for name in [*self.spellings("in"), "hard"]:
            self.assert_refused(["run", "--gpu", "in", "--stats", name, GUEST], "would overwrite the input in")
        self.assertEqual(self.read("in"), GPU)

    def test_an_old_job_s_files_are_kept(self):
        self.write("part", OLD_JOB)
        self.write("gpgpusim.config", "-config part\n-power_simulation_enabled 1\n")
        for name in "part", "gpgpusim.config", POWER_LOG:
            self.assert_refused(["run", "--stats", name, GUEST], "would overwrite")
        self.assertEqual(self.read("part"), OLD_JOB)

    def test_outputs_that_do_not_exist_yet_are_told_apart(self):
        for name in self.spellings("new"):
            self.assert_refused(["run", "--timeline", name, "--stats", "new", GUEST], "--timeline", "--stats")
        self.assert_refused(["run", "--stats", "new", "--access-trace", "l2=./new", GUEST], "would overwrite")
        self.assert_refused(["run", "--stats", "new", GUEST, "-o", "new"], "the program's argument")
        self.assertFalse((self.folder / "new").exists())
        self.twinwarp("run", *(word for option in OPTIONS for word in output(option, "/dev/null")), GUEST, "append")
        self.twinwarp("run", "--access-trace", "l1=new,dram=below/soft", GUEST, "append")
        self.assertEqual(len(self.read("new").splitlines()), 5)

    def test_redirected_streams_are_kept(self):
        self.launches("append")
        kept = self.read("s.jsonl")
        for line in "run --stats s.jsonl $guest <s.jsonl", "run --stats s.jsonl $guest >>s.jsonl":
            self.assertIn("would overwrite", self.shell(f"tw {line}", status=2).stderr)
        self.assertIn("redirected", self.shell("tw show s.jsonl >>s.jsonl", status=2).stderr)
        self.assertEqual(self.read("s.jsonl"), kept)

    def test_an_output_that_names_a_stream_takes_turns_with_the_program(self):
        self.shell("{ echo before; tw run --stats /dev/stdout $guest append count; } >log")
        lines = self.read("log").splitlines()
        self.assertEqual([line for line in lines if line[0] != "{"], ["before", "1"])
        self.assertEqual([json.loads(line)["type"] for line in lines if line[0] == "{"], ["run", "launch", "copy"])

    def test_a_run_that_cannot_start_leaves_earlier_outputs(self):
        self.write("s.jsonl", "kept")
        self.assert_refused(["run", "--stats", "s.jsonl", "--timeline", "absent/t", GUEST], "absent/t")
        self.assert_refused(["run", "--stats", "s.jsonl", "absent-program"], "absent-program", status=127)
        self.assert_refused(["run", "--stats", "s.jsonl", "./."], "Permission denied", status=126)
        self.assertEqual(self.read("s.jsonl"), "kept")

    def test_a_page_spares_its_inputs_and_follows_a_link(self):
        self.launches("append")
        for name in self.spellings("s.jsonl"):
            self.assert_refused(["report", "s.jsonl", "-o", name], "would overwrite the input")
        self.assert_refused(["report", "s.jsonl", "-o", GUEST], "would overwrite the program")
        (self.folder / "link.html").symlink_to("below/page.html")
        self.twinwarp("report", "s.jsonl", "-o", "link.html")
        self.assertIn("</html>", self.read("below/page.html"))

    def test_a_sweep_spares_its_inputs(self):
        self.write("results.csv", "data")
        start = f"[programs]\napp = {shlex.quote(str(GUEST))} append\n"
        cases = {
            "[inputs]\napp = results.csv": ("--output", "."),
            "[inputs]\napp = results.csv\n[run]\naccess-trace = l1=./results.csv": (),
        }
        for more, options in cases.items():
            self.assert_refused(["sweep", *options, self.write("study.ini", start + more)], "would overwrite")
        self.assert_refused(["sweep", self.write("study.ini", start + "[run]\ntimeline = ../t.json")], "every run")
        self.assertEqual(self.read("results.csv"), "data")


class GuestTest(OutputTest):
    def test_outputs_survive_a_program_that_takes_over_every_descriptor(self):
        self.twinwarp("run", *ALL_OUTPUTS, GUEST, "stay", "append", "wait", "take-over", "append", "wait", "fork-busy")
        self.assert_launches_in_all(3)
        self.assertEqual(self.read("own"), "")

    def test_the_summary_stays_out_of_a_file_that_has_taken_stderr_s_place(self):
        self.twinwarp("run", *ALL_OUTPUTS, GUEST, "stay", "append", "take-streams", "append")
        self.assert_launches_in_all(2)
        self.assertEqual(self.read("own"), "")

    def test_a_passed_descriptor_may_be_reused_before_the_first_launch(self):
        self.shell("""tw run --stats /dev/fd/3 sh -c 'exec "$0" append 3>own' $guest 3>s.jsonl""")
        self.assertEqual((len(self.records(kind="launch")), self.read("own")), (1, ""))

    def test_closed_streams_stay_apart_from_the_outputs(self):
        self.shell(f"tw run {shlex.join(ALL_OUTPUTS)} $guest append count <&- >&- 2>&-")
        self.assert_launches_in_all(1)
        self.shell("rm s.jsonl; TWINWARP_STATS=s.jsonl $guest stay append count <&- >&- 2>&-")
        self.assertEqual(len(self.records()), 3)

    def test_a_file_that_the_program_takes_for_itself_is_left_to_it(self):
        words = "run", "--stats", "own", GUEST, "stay", "append", "wait", "take-over", "append"
        self.assertIn("overwritten", self.twinwarp(*words, status=1).stderr)
        self.assertEqual(self.read("own"), "")

    def test_a_pipe_without_a_reader_does_not_kill_the_program(self):
        for option in "--stats", "--access-trace":
            reader, writer = os.pipe()
            words = [TWINWARP, "run", *output(option, f"/dev/fd/{writer}"), GUEST, "many", "count"]
            with subprocess.Popen(words, pass_fds=[writer], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as run:
                os.read(reader, 1)
                os.close(reader)
                printed, said = run.communicate()
            os.close(writer)
            self.assertEqual((run.returncode, printed, said.count(b"Broken pipe")), (1, b"5000\n", 1))


class LossTest(OutputTest):
    def limited(self, limit, *words):
        def set_limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

        done = subprocess.run([TWINWARP, *words], cwd=self.folder, preexec_fn=set_limit, capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr.count("File too large")), (1, 1), done.stderr)
        return done

    def test_an_output_that_runs_out_of_room_fails_the_run_and_stays_readable(self):
        steps = [GUEST, *["append"] * 200, "count"]
        for name in "s.jsonl", "s.gz":
            self.assertEqual(self.limited(20000, "run", "--stats", name, *steps).stdout, "200\n")
            self.assertTrue(self.records(name, "launch"))
        self.limited(5000, "run", "--timeline", "t.json", *steps)
        self.assertGreater(len(json.loads(self.read("t.json"))), 3)
        self.limited(5000, "run", "--access-trace", "l1=a.csv", *steps)
        self.assertEqual({line.count(",") for line in self.read("a.csv").splitlines()}, {14})

    def test_a_page_that_runs_out_of_room_leaves_the_earlier_one(self):
        self.launches("append")
        self.limited(5000, "report", "s.jsonl", "-o", self.write("page.html", "earlier"))
        self.assertEqual(self.read("page.html"), "earlier")
        self.assertCountEqual([path.name for path in self.folder.iterdir()], ["s.jsonl", "page.html"])

    def test_the_libraries_alone_fail_too_and_keep_the_program_s_own_failure(self):
        self.execute(GUEST, "append", "late", status=1, TWINWARP_STATS="/dev/full")
        opencl = {"OCL_ICD_VENDORS": str(BUILD / "lib/twinwarp/libtwinwarp-icd.so"), "XDG_CACHE_HOME": str(self.folder)}
        done = self.execute(BUILD / "examples/saxpy-opencl", status=1, TWINWARP_STATS="/dev/full", **opencl)
        self.assertIn("checksum", done.stdout)
        self.execute(GUEST, status=3, TWINWARP_TIMELINE="/dev/full")

    def test_an_old_job_s_outputs(self):
        self.write("gpgpusim.config", f"{OLD_JOB}\n-power_simulation_enabled 1")
        self.assertIn("GPGPU-Sim's statistics", self.shell("tw run $guest stay append >/dev/full", status=1).stderr)
        (self.folder / POWER_LOG).unlink()
        (self.folder / POWER_LOG).symlink_to("/dev/full")
        self.assertIn(POWER_LOG, self.twinwarp("run", GUEST, "stay", "append", status=1).stderr)

    def test_every_command_that_prints_notices_a_full_disk(self):
        self.launches("append")
        shutil.copy(self.folder / "s.jsonl", self.folder / "b")
        for line in "show b", "show --csv b", "compare b b", "compare --json b b", "config", "gpus", "run --help":
            self.assertIn("cannot write", self.shell(f"tw {line} >/dev/full", status=1).stderr)

    def test_a_cut_end_costs_the_next_process_no_record(self):
        self.twinwarp("run", "--stats", "s.gz", GUEST, "append", "append")
        packed = (self.folder / "s.gz").read_bytes()
        plain, last = gzip.decompress(packed), packed.rindex(packed[:8])
        cuts = [(packed[:-3], 3), (packed[:-200], 2), (packed[: last + 4], 2), (gzip.compress(plain)[:-3], 3)]
        for content, launches in cuts:
            self.execute(GUEST, "stay", "append", TWINWARP_STATS=self.write("s.gz", content))
            self.assertEqual(len(self.records("s.gz", "launch")), launches)
        self.execute(GUEST, "stay", "append", TWINWARP_STATS=self.write("s.jsonl", plain[:-200]))
        self.assertEqual(
            [json.loads(line)["type"] for line in self.read("s.jsonl").splitlines()[3:]], ["run", "launch"]
        )


unittest.main()
