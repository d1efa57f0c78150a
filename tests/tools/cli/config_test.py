import unittest

from harness import GUEST, CommandTest

CLEAN = "[gpu]\nname = Prototype #2\nsms = 16\n\n[copy]\nhost_bandwidth = 12.5\n"


class ConfigTest(CommandTest):
    def config(self, text):
        return self.twinwarp("config", self.write("my.ini", text)).stdout

    def test_the_presets_are_listed_and_load(self):
        names = [line.split()[0] for line in self.twinwarp("gpus").stdout.splitlines()]
        self.assertIn("h100", names)
        for name in names:
            self.assertIn("[dram]", self.twinwarp("config", "--gpu", name).stdout)

    def test_the_output_gives_units_and_loads_again(self):
        printed = self.twinwarp("config", "--set", "gpu.sms=7", "--set", "launch.dispatch_interval=0.1").stdout
        self.assertRegex(printed, r"\nsms = 7 +; Streaming multiprocessors \(1 to \d+ SMs\)")
        self.assertEqual(self.config(printed), printed)

    def test_a_file_overrides_only_its_own_keys(self):
        overrides = "gpu.name=Prototype #2;gpu.sms=16;copy.host_bandwidth=12.5"
        self.assertEqual(self.config(CLEAN), self.twinwarp("config", TWINWARP_SET=overrides).stdout)

    def test_files_as_people_save_them(self):
        expected = self.config(CLEAN)
        self.assertIn("name = Prototype #2 ", expected)
        forms = {
            "CRLF": CLEAN.replace("\n", "\r\n"),
            "CR": CLEAN.replace("\n", "\r"),
            "byte-order mark": "\ufeff; comment\n" + CLEAN,
            "tabs": CLEAN.replace(" = ", "\t=\t").replace("\n", "\t\n"),
            "no-break spaces": CLEAN.replace(" ", "\xa0"),
            "indentation": CLEAN.replace("\n", "\n    "),
            "no last newline": CLEAN.rstrip(),
            "comments": "# title\n" + CLEAN.replace("16", "16#why").replace("#2", "#2 # why").replace("]", "] ; why"),
            "long comment": CLEAN.replace("16", "16 ; " + "why " * 500),
            "quotes": CLEAN.replace("Prototype #2", '"Prototype #2"'),
            "case": CLEAN.replace("[gpu]", "[ GPU ]").replace("sms", "SMs"),
            "whole keys": "preset = h100\ngpu.sms=16\ngpu.name=Prototype #2\ncopy.host_bandwidth=12.5\n",
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(self.config(text), expected)

    def test_a_wrong_file_names_its_line(self):
        cases = {
            "[gpu]\n\nsmss = 4\n": ("my.ini:3:", "did you mean 'gpu.sms'"),
            "[gpu]\r\nsms = 0\r\n": ("my.ini:2:", "out of range", "from 1 to"),
            "[l2]\nbytes = 50M\n": ("my.ini:2:", "whole number of bytes"),
            "[copy]\nhost_bandwidth = 1,5\n": ("my.ini:2:", "such as 1.5"),
            "[copy]\nhost_bandwidth = nan\n": ("my.ini:2:", "out of range"),
            "[gpu]\nsms =\n": ("my.ini:2:", "no value"),
            "[gpu]\nsms = 4\nsms = 5\n": ("my.ini:3:", "already set on line 2"),
            "[gpu]\nsms 4\nsmss = 4\n": ("my.ini:2:", "expected"),
            "[gpu\nsms = 4\n": ("my.ini:1:", "expected"),
            "[gpu]\nname = " + "x" * 150: ("my.ini:2:", "at most 127 bytes"),
            "[gpu]\nname = " + "x" * 999: ("my.ini:2:", "at most 127 bytes"),
            "[l2]\n[gpu] sms = 4\n": ("my.ini:2:", "expected"),
            "preset = h10\n": ("my.ini:1:", "did you mean 'h100'"),
            "gpu.sms = 4\npreset = h100\n": ("my.ini:2:", "first key"),
            "[l2]\nslices = 81\n": ("my.ini", "l2.slices", "dram.channels"),
            "; nothing\n": ("sets no key",),
            CLEAN.encode("utf-16"): ("UTF-8",),
            ";" * (2 << 20): ("at most",),
        }
        for text, parts in cases.items():
            with self.subTest(text[:40]):
                self.assert_refused(["config", self.write("my.ini", text)], *parts)

    def test_wrong_settings_stop_the_program_from_starting(self):
        cases = {
            ("--gpu", "h1000"): ("unknown GPU 'h1000'", "did you mean 'h100'"),
            ("--gpu", "absent.ini"): ("absent.ini", "No such file"),
            ("--gpu", "."): ("regular file",),
            ("--gpu", "h100,"): ("empty",),
            ("--gpu", ",".join(["h100"] * 17)): ("over 16",),
            ("--set", "l2.byte=4096"): ("did you mean 'l2.bytes'",),
            ("--set", "sms=4"): ("did you mean 'gpu.sms'",),
            ("--set", "gpu.sms"): ("KEY=VALUE",),
            ("--set", "gpu.sms=-1"): ("out of range",),
            ("--set", "gpu.sms=18446744073709551617"): ("out of range",),
            ("--set", "l1.replacement=lur"): ("did you mean 'lru'",),
            ("--set", "sm.shared_bytes=1024"): ("sm.shared_bytes", "block.shared_optin_bytes"),
        }
        for option, parts in cases.items():
            with self.subTest(option):
                self.assert_refused(["run", *option, "echo", "started"], *parts)

    def test_files_and_overrides_reach_every_device(self):
        words = ["run", "--gpu", self.write("my.ini", CLEAN), "--gpu=h100,my.ini"]
        self.assertEqual(self.twinwarp(*words, GUEST, "gpus", TWINWARP_GPU="unused").stdout, "16\n132\n16\n")
        done = self.twinwarp(*words, "--set", "gpu.sms=3", GUEST, "gpus", TWINWARP_SET="gpu.sms=2")
        self.assertEqual(done.stdout, "3\n3\n3\n")

    def test_without_the_command_a_wrong_variable_leaves_no_gpu(self):
        self.assertIn("did you mean 'h100'", self.execute(GUEST, status=3, TWINWARP_GPU="h10").stderr)
        self.assertIn("cannot write to /absent/s", self.execute(GUEST, status=3, TWINWARP_STATS="/absent/s").stderr)


unittest.main()
