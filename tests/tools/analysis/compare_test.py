"""twinwarp compare, and show's CSV."""

import csv
import io
import json
import unittest

from harness import CommandTest
from rig import HOSTILE, as_lines, load, record, with_launches

TIME = "gpu__time_duration.sum"
# A kernel's shape in the quick run and in the slow one, and some words of the explanation.
PLANTED = {
    "coalescing": ("65536:256", "65536:256", "poorly coalesced"),
    "bank_conflicts": ("8192:256", "8192:256", "bank conflicts in local memory"),
    "divergence": ("16384:256", "16384:256", "warps diverge"),
    "more_instructions": ("16384:256", "16384:256", "the instructions"),
    "atomics": ("65536:256", "65536:256", "fewer addresses"),
    "more_accesses": ("65536:256", "65536:256", "more global memory"),
    "local_memory": ("16384:256", "16384:256", "private memory"),
    "block_size": ("65536:256", "65536:32", "work-group size (32 against 256)"),
    "few_blocks": ("2048:256", "2048:1024", "occupy 2 SMs against 8"),
    "more_threads": ("16384:256", "65536:256", "65,536 work-items against 16,384"),
    "shared_memory": ("65536:64", "65536:64", "limits occupancy"),
}
COPIES = "copy:4096:256:2 more_instructions:4096:256"


def planted(slow):
    return record(" ".join(f"{kernel}:{row[slow]}" for kernel, row in PLANTED.items()), slow=slow)


class CompareTest(CommandTest):
    def compare(self, *words):
        return json.loads(self.twinwarp("compare", "--json", *words).stdout)

    def test_each_planted_cause_is_named_whichever_file_is_first(self):
        for files, letter in (((planted(0), planted(1)), "B"), ((planted(1), planted(0)), "A")):
            pairs = self.compare(*files)["pairs"]
            self.assertEqual([pair["a"]["kernel"] for pair in pairs], list(PLANTED))
            for pair, (kernel, (*_, words)) in zip(pairs, PLANTED.items(), strict=True):
                with self.subTest(kernel, said=pair["explanation"]):
                    self.assertEqual(pair["cause"], kernel.replace("_", "-"))
                    self.assertRegex(pair["explanation"], rf"^{letter} is [\d.]+. slower: ")
                    self.assertIn(words, pair["explanation"])

    def test_a_size_left_to_the_driver_is_blamed_in_the_words_of_its_api(self):
        # No larger size divides a prime.
        cuda = self.write("cuda", with_launches(record("more_threads:4096:256"), api="cuda"))
        said = self.twinwarp("compare", cuda, record("more_threads:4099:0")).stdout
        self.assertRegex(said, r"OpenCL is [\d.]+. slower: the work-group size left to the driver \(1 against 256\)")

    def test_a_changed_key_is_named(self):
        quick, slow = (
            record("copy:65536:256", "--flush-caches", "--set", f"dram.clock_mhz={mhz}") for mhz in (2600, 100)
        )
        [pair] = self.compare(quick, slow)["pairs"]
        self.assertEqual((pair["cause"], pair["settings"]), ("configuration", {"dram.clock_mhz": [2600, 100]}))
        self.assertIn("dram.clock_mhz is 100 against 2600", pair["explanation"])

    def test_nothing_differs_between_identical_runs(self):
        said = self.twinwarp("compare", "--fail-above", "0", record(COPIES), record(COPIES, "--threads", "1")).stdout
        self.assertEqual(said.count("Nothing differs."), 2)

    def test_figures_are_the_records_sums(self):
        launches = [launch["metrics"] for launch in load(record(COPIES), "launch")]
        figures = self.compare(record(COPIES), record(COPIES))["pairs"][0]["b"]["figures"]
        self.assertEqual(figures["time_ns"], launches[0][TIME] + launches[1][TIME])
        self.assertEqual((figures["sectors_per_request"], figures["active_lanes"], figures["blocks"]), (4, 32, 16))
        each = self.compare("--each", record(COPIES), record(COPIES))["pairs"]
        for pair, metrics in zip(each, launches, strict=True):
            self.assertAlmostEqual(pair["a"]["figures"]["l2_hit_pct"], metrics["lts__t_sector_hit_rate.pct"])
            self.assertAlmostEqual(pair["a"]["figures"]["ipc"], metrics["sm__inst_executed.avg.per_cycle_active"])

    def test_launches_pair_by_name_and_order(self):
        a, b = record(COPIES), record("more_threads:4096:256 copy:4096:256:3")
        result = self.compare(a, b)
        self.assertEqual([(pair["a"]["ids"], pair["b"]["ids"]) for pair in result["pairs"]], [([0, 1], [1, 2])])
        unpaired = {(left["file"], left["kernel"], *left["ids"]) for left in result["unpaired"]}
        self.assertEqual(unpaired, {("a", "more_instructions", 2), ("b", "more_threads", 0), ("b", "copy", 3)})
        self.assertIn("only in B: copy (launch 3)", self.twinwarp("compare", a, b).stdout)
        renamed = self.compare("--pair", "more_instructions=more_threads", "--kernel", "more", a, b)
        self.assertEqual(([pair["b"]["ids"] for pair in renamed["pairs"]], renamed["unpaired"]), ([[0]], []))
        self.assert_refused(["compare", "--pair", "copy=more_thread", a, b], "did you mean 'more_threads'")

    def test_fail_above(self):
        quick, slow = record(COPIES), record(COPIES, slow=1)
        percent = 100 * (self.compare(quick, slow)["pairs"][1]["time_ratio"] - 1)
        self.twinwarp("compare", "--fail-above", f"{percent + 0.1}%", quick, slow)
        self.twinwarp("compare", "--fail-above", "0", slow, quick)
        failures = {
            "more_instructions takes": (percent - 0.1, quick, slow),
            "the sum of all launches": (5, record("copy:4096:256:2"), quick),
            "functional mode": (5, quick, record(COPIES, "--mode", "functional")),
            "nothing to judge": (5, quick, record("more_threads:4096:256")),
            "B failed (trap)": (5, quick, self.write("failed", with_launches(quick, error="trap"))),
        }
        for words, (limit, *files) in failures.items():
            self.assertIn(words, self.twinwarp("compare", "--fail-above", str(limit), *files, status=1).stderr)
        for wrong in ("-1", "2,5", "nan", "%"):
            self.assert_refused(["compare", f"--fail-above={wrong}", quick, slow], "give a percentage")

    def test_names_stay_text_in_csv(self):
        hostile = self.write("hostile", with_launches(record(COPIES), kernel=HOSTILE))
        for words, column in ((("compare", hostile, hostile), "kernel_b"), (("show", hostile), "kernel")):
            rows = list(csv.DictReader(io.StringIO(self.twinwarp(*words, "--csv").stdout)))
            self.assertEqual({row[column] for row in rows}, {"'" + HOSTILE})
            self.assertNotIn(None, [*rows[0], *rows[0].values()])
        self.assertEqual(
            self.compare("--pair", f"{HOSTILE}=copy", hostile, record(COPIES))["pairs"][0]["cause"], "none"
        )

    def test_show_has_a_column_for_each_metric_that_matches(self):
        path = record(COPIES, "--timed", "copy:1")
        said = self.twinwarp("show", "--csv", "--kernel", "copy", "--metric", "^gpu__time", path).stdout
        rows = [(row["id"], row["mode"], row[TIME]) for row in csv.DictReader(io.StringIO(said))]
        self.assertEqual(
            rows, [("0", "functional", ""), ("1", "timing", str(load(path, "launch")[1]["metrics"][TIME]))]
        )
        self.assertNotIn("dram", said)

    def test_bad_files(self):
        whole = record(COPIES)
        done = self.twinwarp("compare", whole, self.write("cut", whole.read_bytes()[:-40]))
        self.assertIn("cut short", done.stderr)
        self.assertIn("only in A: more_instructions", done.stdout)
        newer = as_lines([{"type": "run", "format": 2}])
        for content, words in (("", "is empty"), ("a,b\n", "not a twinwarp"), (newer, "newer")):
            self.assert_refused(["compare", whole, self.write("bad", content)], words, status=1)
        bare = self.write("bare", as_lines({"type": "launch", "api": "cuda", "kernel": "copy"} for _ in range(2)))
        self.assertEqual(self.compare(whole, bare)["pairs"][0]["cause"], "not-timed")


unittest.main()
