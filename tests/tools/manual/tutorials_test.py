"""Follows each tutorial as a reader would, by the blocks of its page.

A `console` block has commands after "$ ", each with lines that it must print in that order. In those, "..." stands for
anything, and a figure may move as far as another compiler would move it. A `diff FILE` block is an edit to make. Any
other block quotes from the file that it names.
"""

import re
import unittest
from pathlib import Path

from harness import BUILD, SOURCE, CommandTest

NUMBER = r"\d+(?:,\d{3})*(?:\.\d+)?"
FIGURE = re.compile(rf"(?<![\w.])({NUMBER})(?=(%?))")
LEEWAY, LEEWAY_POINTS = 0.2, 5  # relative, and for percentages
EXACT_BELOW = 100  # such whole numbers are lines, launches and SMs


def is_near(shown, printed, is_percentage):
    a, b = (float(text.replace(",", "")) for text in (shown, printed))
    if not is_percentage and (shown + printed).isdigit() and a < EXACT_BELOW:
        return a == b
    return abs(a - b) <= max(LEEWAY * a, LEEWAY_POINTS if is_percentage else 0)


def agrees(shown, printed):
    parts = FIGURE.split(" ".join(shown.split()))
    texts = [re.escape(text).replace(r"\.\.\.", ".*") for text in parts[::3]]
    match = re.fullmatch(f"({NUMBER})".join(texts), " ".join(printed.split()))
    return bool(match) and all(map(is_near, parts[1::3], match.groups(), parts[2::3]))


class TutorialsTest(CommandTest):
    def shell(self, command):
        """Each command starts with the folder and the variables that the last one left."""
        script = f"""exec 2>&1; set -ae -o pipefail; source "$0"; {command}
{{ export -p; printf 'cd %q\\n' "$PWD"; }} >"$0"; pwd >"$0.folder"
"""
        return self.execute("bash", "-c", script, self.folder / "state").stdout

    def file(self, name):
        return Path((self.folder / "state.folder").read_text().rstrip("\n"), name)

    def converse(self, block):
        for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block, re.M):
            output = self.shell(command)
            rest = iter(output.splitlines())
            for line in shown.splitlines():
                if line.strip() not in ("", "..."):
                    self.assertTrue(any(agrees(line, printed) for printed in rest), f"{line}\n$ {command}\n{output}")

    def edit(self, path, block):
        lines = block.splitlines(keepends=True)
        old, new = ("".join(line[1:] for line in lines if line[0] != sign) for sign in "+-")
        self.assertEqual(path.read_text().count(old), 1, old)
        path.write_text(path.read_text().replace(old, new))

    def follow(self, page):
        (self.folder / "build").mkdir()
        for name, tree in {"examples": SOURCE, "build/bin": BUILD, "build/include": BUILD}.items():
            (self.folder / name).symlink_to(tree / Path(name).name)
        self.write("state", "")
        blocks = re.findall(r"^```(\w+) ?(.*)\n((?s:.*?))^```", (SOURCE / "docs" / page).read_text(), re.M)
        self.assertGreater(len(blocks), 5)
        for language, name, block in blocks:
            if language == "console":
                self.converse(block)
            elif language == "diff":
                self.edit(self.file(name), block)
            else:
                self.assertIn(block, self.file(name).read_text())

    def test_from_a_slow_kernel_to_a_fix(self):
        self.follow("tutorial.md")

    def test_from_a_plugin_to_a_sweep(self):
        self.follow("research-tutorial.md")

    def test_only_figures_may_move_and_not_far(self):
        shown = "12  91%  A is 4.0x slower: ..."
        self.assertTrue(agrees(shown, " 12 88% A is 3.7x slower: its accesses"))
        for printed in "13 91% A is 4.0x", "12 50% A is 4.0x", "12 91% A is 2.0x", "12 91% B is 4.0x":
            self.assertFalse(agrees(shown, f"{printed} slower: its accesses"), printed)


unittest.main()
