import configparser
import re
import unittest

from harness import GUEST, SOURCE, CommandTest

VERSION3, VERSION4 = ((SOURCE / f"tests/tools/cli/gpgpu_sim/version{n}.config").read_text() for n in (3, 4))
NEXT_LINE = VERSION4.count("\n") + 1


class ConversionTest(CommandTest):
    def convert(self, text):
        return self.twinwarp("config", self.write("gpgpusim.config", text)).stdout

    def assert_keys(self, text, expected):
        parser = configparser.ConfigParser(inline_comment_prefixes=";")
        parser.read_string(self.convert(text))
        self.assertEqual(
            {key: parser.get(*key.split(".")) for key in expected}, {key: str(expected[key]) for key in expected}
        )

    def test_the_forms_of_version_4(self):
        expected = {
            "gpu.sms": 3 * 2,
            "gpu.compute_minor": 5,
            "gpu.clock_mhz": 1000,
            "launch.start_cycles": 300,
            "sm.max_warps": 1024 // 32,
            "sm.registers": 65536,
            "sm.scheduler": "two-level",
            "sm.active_warps": 6,
            "alu.latency": 5,
            "imad.interval": 2 * 2,  # two schedulers share one unit
            "fp32.latency": 9,
            "fp32.interval": 3,
            "l1.bytes": 96 * 1024,
            "l1.min_shared_bytes": 0,
            "l1.replacement": "fifo",
            "l1.index": "xor",
            "l1.fill_bytes": 32,
            "l1.max_requests": 200,
            "l2.slices": 5 * 2,
            "l2.bytes": 10 * 16 * 128 * 12,
            "l2.write_allocate": "fetch",
            "l2.clock_mhz": 900,
            "dram.channel_bits": 32,
            "dram.clock_mhz": 800 * 2,  # at two beats to a cycle
            "dram.cl": 14 * 2,
            "dram.banks": 8,
            "dram.scheduler": "fifo",
            "dram.address_map": "xor",
            "dram.interleave_bytes": 2**9,
            "dram.row_bytes": 2**11,
            "dram.address_bits": "R" * 16 + "BBBCCCCCCSSSSS",
        }
        self.assert_keys(VERSION4, expected)

    def test_the_forms_of_version_3(self):
        expected = {
            "gpu.compute_major": 2,
            "sm.scheduler": "warp-limiting",
            "sm.active_warps": 3,
            "l1.bytes": 32768 + 32 * 128 * 2,
            "l1.min_shared_bytes": 32768,
            "icache.bytes": 8 * 128 * 2,
            "l1.write_policy": "local-write-back",
            "l1.index": "fermi",
            "l1.fill_bytes": 128,
            "l2.index": "linear",
            "l2.write_allocate": "always-fetch",
            "dram.window": 20,
            "dram.rcd": 10,
            "dram.ras": 35 - 11,
            "dram.interleave_bytes": 2**8,
            "dram.address_bits": "R" * 13 + "BBCCCCCCCSSSSS",
        }
        self.assert_keys(VERSION3, expected)

    def test_repeats_includes_and_numbers(self):
        self.write("base.config", VERSION4)
        text = "-gpgpu_n_clusters 9 -config base.config -gpgpu_shader_cta 010#octal\n-gpgpu_gmem_skip_L1D"
        self.assert_keys(text, {"gpu.sms": 6, "sm.max_blocks": 8, "l1.bypass": "global"})
        self.assert_keys(VERSION4 + "-gpgpu_n_clusters 7x", {"gpu.sms": 14})
        self.assertIn("-gpgpu_n_clusters: it is 7,", self.convert(VERSION4 + "-gpgpu_n_clusters 7x"))

    def test_every_option_is_mapped_or_listed_once(self):
        for text in VERSION3, VERSION4 + "-visualizer_enabled 1 -gpgpu_l0_banks x -gpgpu_max_cycle 5":
            head = self.convert(text).split("[gpu]")[0]
            head = re.sub(r"; These are modelled in part:\n(;   .*\n)+", "", head)
            given = set(re.findall(r"(?<!\S)-[a-z]\S+", re.sub("#.*", "", text)))
            self.assertCountEqual([name.rstrip(":") for name in re.findall(r"(?<!\S)-[a-z]\S+", head)], given)
        self.assertRegex(head, r"not modelled.*\n;   .*-gpgpu_num_reg_banks -visualizer_enabled -gpgpu_l0_banks\n")
        self.assertIn("-gpgpu_n_cores_per_cluster: gpu.sms", head)

    def test_the_conversion_runs_as_the_original_does(self):
        self.write("converted.ini", self.convert(VERSION4))
        (converted,) = self.launches("slow", "--gpu", "converted.ini")
        self.assertNotIn("not modelled", self.done.stderr)
        (original,) = self.launches("slow", "--gpu", "gpgpusim.config")
        self.assertEqual(self.done.stderr.count("-gpgpu_num_reg_banks"), 1)
        self.assertEqual(converted["metrics"], original["metrics"])

    def test_files_as_people_save_them(self):
        expected = self.convert(VERSION4)
        forms = {
            "CRLF": VERSION4.replace("\n", "\r\n"),
            "CR": VERSION4.replace("\n", "\r"),
            "byte-order mark": "\ufeff" + VERSION4,
            "joined files": "\ufeff" + VERSION4 + "\ufeff" + VERSION4,
            "tabs": VERSION4.replace(" ", "\t"),
            "no-break spaces": VERSION4.replace(" ", "\xa0"),
            "no last newline": VERSION4.rstrip(),
            "comment within quotes": VERSION4.replace("RC=40:", 'RC=40: # "why"'),
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.assertEqual(self.convert(text), expected)

    def test_a_mistake_names_its_file_line_and_field(self):
        mistakes = {
            "-gpgpu_cache:dl1 S:8:128:x,L:T:m:L:L,A:9:6,12": "'ways'",
            "-gpgpu_cache:dl2 S:8:128:4,L:Q:m:L:L,A:9:6,12": "'write policy'",
            "-gpgpu_cache:dl2 S:8:128:4": "'replacement' is missing",
            "-gpgpu_clock_domains 700:700:700": "'DRAM' is missing",
            "-gpgpu_clock_domains 700,5:700:700:700": "'interconnect' is missing",
            "-gpgpu_dram_timing_opt nbk=8:XYZ=1": "no field 'XYZ'",
            "-gpgpu_dram_timing_opt nbk=8": "'CCD' is missing",
            '-gpgpu_dram_timing_opt "nbk=8': "no closing quote",
            "-gpgpu_mem_addr_mapping dramid@8;RRBBCC": "has 6 letters",
            "-gpgpu_scheduler fastest": "must be lrr",
            "-gpgpu_scheduler two_level_active:6": "'inner policy' is missing",
            "-gpgpu_shader_core_pipeline 1024:64": "'warp size' must be 32",
            "-gpgpu_n_clusters 0": "at least 1",
            "-gpgpu_n_clusters -3": "at least 1",
            "-gpgpu_n_clusters": "has no value",
            "-gpgpu_n_clusters=4": "expected an option",
            "-gpgpu_n_clusters 99999": "gpu.sms is 199998",
            "-gpgpu_n_clustres 4": "did you mean -gpgpu_n_clusters?",
            "-gpgpu_shmem_num_banks 24": "power of two",
            "-config absent.config": "absent.config",
            "-config gpgpusim.config": "include itself",
        }
        for line, part in mistakes.items():
            with self.subTest(line):
                self.write("gpgpusim.config", VERSION4 + line)
                self.assert_refused(["config", "gpgpusim.config"], f"gpgpusim.config:{NEXT_LINE}: ", part)
        self.write("gpgpusim.config", "# nothing\n")
        self.assert_refused(["run", "--gpu", "gpgpusim.config", GUEST], "sets no option")


if __name__ == "__main__":
    unittest.main()
