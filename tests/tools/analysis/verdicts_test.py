"""What compare and explain must not say, on real runs."""

import json
import unittest

from harness import CommandTest
from rig import as_lines, load, record, with_launches

# Some words of the verdict on each kernel's results.
RESULTS = {
    "rounded": "as floats by at most 1e-07 of their value, which may be rounding",
    "rounded_doubles": "as doubles by at most",
    "off_by_one": "16 of 16 sampled words differ.",
    "coarse_doubles": "16 of 16 sampled words differ.",
    "one_far_out": "others are far apart",
    "one_nan": "others are far apart",
    "writes_nothing": "Neither wrote",
    "elsewhere": "as if swapped",
    "swapped": "as if swapped",
}
WAITING = "block_size:65536:256 long_chase:16384:256"


class VerdictsTest(CommandTest):
    def pairs(self, *words):
        return json.loads(self.twinwarp("compare", "--json", *words).stdout)["pairs"]

    def results_files(self):
        launches = " ".join(f"{kernel}:4096:256" for kernel in RESULTS)
        return [record(launches, "--profile", "--mode", "functional", slow=slow) for slow in (0, 1)]

    def test_only_floats_are_rounded_and_swapped_buffers_are_not_the_same(self):
        for kernel, words in RESULTS.items():
            with self.subTest(kernel):
                said = self.twinwarp("compare", "--kernel", f"^{kernel}$", *self.results_files()).stdout
                self.assertIn(words, said)
                self.assertNotIn("same results", said)

    def test_buffers_may_be_passed_or_allocated_in_another_order(self):
        def changed(path, change):
            records = load(path)
            for each in records:
                for buffer in each.get("profile", {}).get("results", []):
                    change(buffer)
            return self.write(f"changed{len(list(self.folder.iterdir()))}", as_lines(records))

        right, _ = self.results_files()
        for field in "argument", "allocation":
            other = changed(right, lambda buffer, field=field: buffer.update({field: 1 - buffer[field]}))
            [pair] = self.pairs("--kernel", "swapped", right, other)
            self.assertEqual(pair["results"], "same")
            self.assertIn("another order", pair["results_detail"])

    def test_records_that_name_no_argument_leave_a_swap_open(self):
        def stripped(name, path):
            records = load(path)
            for profile in (each["profile"] for each in records if "profile" in each):
                del profile["pointers"]
                profile["results"] = [
                    {key: one[key] for key in ("bytes", "digest", "samples")} for one in profile["results"]
                ]
            return self.write(name, as_lines(records))

        files = list(map(stripped, "ab", self.results_files()))
        self.assertEqual(self.pairs("--kernel", "swapped", *files)[0]["results"], "unknown")
        self.assertNotIn("rounding", self.twinwarp("compare", "--details", *files).stdout)

    def test_limiting_warps_is_not_blamed_on_memory(self):
        limits = {
            ("--set", "sm.max_warps=32"): "room for 32 of its warps against 64",
            ("--set", "sm.max_blocks=1"): "occupancy is limited",
            ("--set", "sm.scheduler=warp-limiting", "--set", "sm.active_warps=1"): "scheduler holds warps back",
        }
        for options, words in limits.items():
            for pair in self.pairs(record(WAITING), record(WAITING, *options)):
                with self.subTest(options, said=pair["explanation"]):
                    self.assertIn(words, pair["explanation"])
        self.assertIn("bound by its scheduler", self.twinwarp("explain", record(WAITING, *options)).stdout)

    def test_atomics_are_counted_as_operations(self):
        [pair] = self.pairs(*(record("more_atomics:65536:256", slow=slow) for slow in (0, 1)))
        self.assertIn("more atomic operations on global memory, 65,536 against 2,048", pair["explanation"])

    def test_too_few_blocks_is_said_of_the_launches_that_take_the_time(self):
        said = self.twinwarp("explain", record("more_threads:32:32:6 more_threads:524288:256")).stdout
        self.assertNotIn("too few", said)
        said = self.twinwarp("explain", record("block_size:256:256", "--flush-caches")).stdout
        self.assertIn("too little work", said)

    def test_the_gate_tells_another_input_from_better_code(self):
        failures = {
            "0.50\xd7 the work-items": (record("copy:65536:256"), record("copy:32768:256")),
            "0.50\xd7 the data": (record("strided:2048:256", slow=1), record("strided:2048:256")),
            "the code is the same": (
                record("set_turns take_turns:4096:256", slow=1),
                record("set_turns take_turns:4096:256"),
            ),
            "results differ": (record("one_wrong:4096", "--profile", slow=1), record("one_wrong:4096", "--profile")),
        }
        for words, files in failures.items():
            self.assertIn(words, self.twinwarp("compare", "--fail-above", "50", *files, status=1).stderr)
        mended = "coalescing:65536:256 bank_conflicts:8192:256 local_memory:16384:256 more_accesses:65536:256"
        self.twinwarp("compare", "--fail-above", "0", record(mended, slow=1), record(mended))
        self.twinwarp(
            "compare", "--fail-above", "50", *(record("rounded:4096", "--profile", slow=slow) for slow in (0, 1))
        )

    def test_the_compilers_part_is_the_gap_in_the_same_lines(self):
        launches = "divergence:16384:256 coalescing:65536:256"
        quick = record(launches, "--profile")
        cuda = self.write("cuda", with_launches(quick, api="cuda"))
        unoptimised = record(launches, "--profile", slow="0 -cl-opt-disable")
        pair = self.pairs(cuda, unoptimised)[0]
        gap = pair["b"]["figures"]["time_ns"] - pair["a"]["figures"]["time_ns"]
        self.assertAlmostEqual(pair["compilers_ns"] / gap, 1, delta=0.15)
        self.assertIn(
            "compilers' code for the same source costs OpenCL", self.twinwarp("compare", cuda, unoptimised).stdout
        )
        self.assertRegex(
            self.twinwarp("compare", "--kernel", "divergence", cuda, unoptimised).stdout,
            r"integer +float.*\n +for \(int turn.*\n +CUDA +8 .*\n +OpenCL +8 ",
        )
        for files in (quick, unoptimised), (cuda, record(launches, "--profile", slow=1)):
            self.assertNotIn("compilers_ns", self.pairs(*files)[1])
        longer = [record("more_instructions:16384:256", "--profile", slow=slow) for slow in (0, 1)]
        self.assertNotIn(
            "compilers",
            self.twinwarp("compare", self.write("cuda", with_launches(longer[0], api="cuda")), longer[1]).stdout,
        )


unittest.main()
