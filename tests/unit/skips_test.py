"""No test can drop out unseen: each file of tests is registered, and each kind of skip is reported."""

import ast
import json
import re
import sys
import unittest

from harness import BUILD, SOURCE, CommandTest
from skips import AVX512, is_beyond_the_host

TESTS = SOURCE / "tests"


def final_classes(script):
    classes = [node for node in ast.parse(script.read_text()).body if isinstance(node, ast.ClassDef)]
    return {node.name for node in classes if node.bases} - {ast.unparse(base) for c in classes for base in c.bases}


class Registration(CommandTest):
    def setUp(self):
        super().setUp()
        # From a folder of its own, where ctest does not overwrite the log of the run that this test is part of.
        self.write("CTestTestfile.cmake", f'subdirs("{BUILD}")')
        listing = json.loads(self.execute("ctest", "--show-only=json-v1").stdout)
        self.commands = [test.get("command", []) for test in listing["tests"]]

    def test_each_program_is_run(self):
        words = {word for command in self.commands for word in command}
        for source in TESTS.rglob("*_test.c"):
            self.assertIn(str(BUILD / source.parent.relative_to(SOURCE) / f"{source.parent.name}_{source.stem}"), words)

    def test_each_class_of_each_script_is_run(self):
        for script in TESTS.rglob("*_test.py"):
            with self.subTest(script.name):
                choices = [words[words.index(str(script)) + 1 :] for words in self.commands if str(script) in words]
                self.assertTrue(re.search(r"unittest\.(main|TextTestRunner)\(", script.read_text()), "it runs nothing")
                self.assertTrue(choices)
                if [] not in choices:
                    self.assertEqual({name for names in choices for name in names}, final_classes(script))


class Skips(CommandTest):
    def reported(self, code, properties="", status=1):
        """Runs Python code as ctest's only test but one, and gives what skips.py then says."""
        self.write("one.py", code)
        self.write(
            "CTestTestfile.cmake",
            f'add_test(one "{sys.executable}" one.py)\nadd_test(other true)\n'
            f"set_tests_properties(one PROPERTIES SKIP_RETURN_CODE 77 {properties})",
        )
        self.execute("ctest", "--output-junit", "report.xml")
        report = sys.executable, TESTS / "skips.py", "report.xml"
        said = self.execute(*report, NO_SKIPS="").stdout
        self.assertEqual(self.execute(*report, status=status, NO_SKIPS="1").stdout, said)
        return said

    def test_a_whole_run_passes(self):
        self.assertEqual(self.reported("", status=0), "None of these tests was skipped.\n")

    def test_a_skip_says_how_to_get_what_is_missing(self):
        self.assertRegex(self.reported("print('needs nvcc'); exit(77)"), r"Skipped 1 .*\(one\)\n.*`./dev nvcc`")

    def test_the_quiet_ways_to_skip(self):
        case = "import unittest\nclass T(unittest.TestCase):\n def %s(self): self.skipTest('')\nunittest.main()"
        self.assertIn("(one)", self.reported("", "DISABLED ON"))
        self.assertIn("(one)", self.reported("exit(77)"))
        self.assertIn("(one)", self.reported(case % "test"))
        self.assertIn("(one)", self.reported("print('Ran 0 tests in 0.000s')"))
        self.assertIn("(one)", self.reported("print('[  SKIPPED ] a_case')"))
        self.assertIn("(one)", self.reported("print('needs avx512'); exit(77)"))

    def test_only_avx512_on_a_host_without_it_is_excused(self):
        names = ["isa/avx512-passes-on"]
        self.assertTrue(is_beyond_the_host("avx512", names, {"avx2"}))
        self.assertFalse(is_beyond_the_host("avx512", names, AVX512))
        self.assertFalse(is_beyond_the_host("nvcc", names, {"avx2"}))
        self.assertFalse(is_beyond_the_host("avx512", [*names, "cuda/timed"], {"avx2"}))


unittest.main()
