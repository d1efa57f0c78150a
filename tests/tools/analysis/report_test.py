"""What twinwarp report says and refuses. page_test.py looks at the page in a browser."""

import json
import re
import unittest

from harness import CommandTest
from rig import record

# A launch, its bottleneck, and some words of the verdict.
BOTTLENECKS = {
    "copy:32:32": ("launch cost", "starting and finishing"),
    "more_instructions:2048:1024": ("too few blocks", "occupy 2 of the 8 SMs"),
    "double_precision:16384:256": ("the FP64 pipeline", "bound by the FP64 pipeline"),
    "bank_conflicts:8192:256": ("shared memory", "Bank conflicts in local memory"),
    "divergence:32768:256": ("instruction issue", "of a warp's 32 lanes are active"),
    "histogram:65536:256": ("atomics", "the same few addresses"),
    "long_chase:2048:256": ("latency", "Its grid has too few work-groups"),
    "one_long_block:2048:256": ("idle SMs", "while the last work-groups"),
    "shared_memory:65536:64": ("latency", "Occupancy is limited by its use of local memory"),
}


class ReportTest(CommandTest):
    def kernels(self, path):
        self.twinwarp("report", path, "-o", "page.html")
        page = (self.folder / "page.html").read_text()
        return json.loads(re.search(r'id="data">(.*?)</script>', page)[1])["files"][0]["kernels"]

    def test_each_planted_bottleneck_is_named(self):
        kernels = self.kernels(record(" ".join(BOTTLENECKS), slow=1))
        for kernel, (name, words) in zip(kernels, BOTTLENECKS.values(), strict=True):
            with self.subTest(kernel["name"], said=kernel["verdict"]):
                self.assertEqual(kernel["bottleneck"], name)
                self.assertIn(words, kernel["verdict"])
        self.assertIn("An SM has local memory for", kernels[-1]["occupancy"])

    def test_atomics_at_many_addresses_do_not_queue(self):
        [kernel] = self.kernels(record("histogram:65536:256"))
        self.assertNotEqual(kernel["bottleneck"], "atomics")

    def test_explain_gives_the_verdict_and_the_line(self):
        path = record("copy:32:32 bank_conflicts:8192:256", "--profile", slow=1)
        slowest, quickest = self.twinwarp("explain", path).stdout.split("\ncopy: 1 launch of 1 work-group with ")
        self.assertIn(self.kernels(path)[1]["verdict"].replace(". ", ".\n  "), slowest)
        self.assertRegex(slowest, r"\n +21 .* 32\.0x  for \(int column")
        self.assertIn("starting and finishing", quickest)
        self.assertNotIn("bank_conflicts", self.twinwarp("explain", "--kernel", "^copy", path).stdout)
        self.assertIn("No launch matches", self.twinwarp("explain", "--kernel", "absent", path).stdout)

    def test_explain_says_what_the_records_lack(self):
        said = self.twinwarp("explain", record("copy:32:32", "--mode", "functional")).stdout
        self.assertRegex(said, "(?s)functional mode.*Run with --profile")
        self.assert_refused(["explain", self.write("notes", "a,b\n")], "notes", status=1)

    def test_a_kernel_that_dram_bounds_lies_just_under_that_roof(self):
        [kernel] = self.kernels(
            record(
                "one_wrong:262144:256",
                "--flush-caches",
                "--set",
                "dram.channel_bits=8",
                "--set",
                "dram.channels=8",
                slow=1,
            )
        )
        self.assertEqual(kernel["bottleneck"], "DRAM")
        dram = kernel["roofline"]["levels"][0]
        self.assertEqual(dram["intensity"], 0.25)
        self.assertTrue(0.6 < kernel["roofline"]["rate"] / (dram["peak"] * dram["intensity"]) <= 1)

    def test_a_cut_file_is_read_up_to_the_cut(self):
        whole = record("copy:32:32 atomics:32:32").read_text()
        self.assertEqual([kernel["name"] for kernel in self.kernels(self.write("cut", whole[:-100]))], ["copy"])
        self.assertIn("warning", self.twinwarp("report", "cut").stderr)

    def test_bad_input_is_named_and_no_page_is_written(self):
        good = self.write("good", record("copy:32:32").read_text())
        newer = self.write("newer", record("copy:32:32").read_text().replace('"format":1', '"format":99'))
        self.assert_refused(["report", good, self.write("none", "")], "empty", status=1)
        self.assert_refused(["report", self.write("notes", "a,b\n")], "notes", status=1)
        self.assert_refused(["report", newer], "newer", "99", status=1)
        self.assert_refused(["report", good, good, "--pair", "copy=absent"], "absent")
        self.assert_refused(["report", good, "-o", f"./{good}"], "would overwrite")
        self.assert_refused(["report", good, "-o", "absent/page.html"], "cannot write", status=1)
        self.assertEqual(list(self.folder.glob("*.html")), [])


unittest.main()
