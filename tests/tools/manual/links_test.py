"""What each Markdown page names exists: links, anchors, source paths and functions."""

import os
import unittest
from pathlib import Path

from harness import SOURCE, CommandTest
from links import broken_links, links, missing_functions, missing_sources


def source_files():
    """Leaves out hidden folders and builds. It does not ask git, as the source may have come in a tarball."""
    for folder, folders, names in os.walk(SOURCE):
        folders[:] = [
            name
            for name in folders
            if (name == ".ci" or name[0] != ".") and not Path(folder, name, "CMakeCache.txt").exists()
        ]
        yield from (Path(folder, name).relative_to(SOURCE) for name in names)


FILES = list(source_files())
PAGES = [SOURCE / file for file in FILES if file.suffix == ".md"]


class LinksTest(CommandTest):
    def test_every_page_points_at_what_exists(self):
        self.assertGreater(len(PAGES), 20)
        for page in PAGES:
            with self.subTest(str(page.relative_to(SOURCE))):
                functions = missing_functions(page, lambda file: (SOURCE / file).read_text())
                missing = broken_links(page) + missing_sources(page, FILES) + functions
                self.assertFalse(missing)

    def test_the_readme_lists_every_page_of_the_manual(self):
        listed = {target for target, _ in links(SOURCE / "README.md")}
        self.assertEqual(set((SOURCE / "docs").glob("*.md")) - listed, set())

    def test_planted_faults_are_found(self):
        text = """# The `top`
[a](#the-top) [b](#bottom) [c](absent.md) [d](https://example.org/#x) `ir/ops.def` `ops.def` `ir/gone/` `gone.c`
`here()` and `gone()` in `ir/a.c`
"""
        page = self.folder / self.write("page.md", text)
        self.assertEqual(broken_links(page), ["page.md#bottom", "absent.md#"])
        self.assertEqual(missing_sources(page, [Path("ir/ops.def"), Path("ir/a.c")]), ["gone.c", "ir/gone/"])
        self.assertEqual(missing_functions(page, lambda _: "void here(void);"), ["gone in ir/a.c"])


unittest.main()
