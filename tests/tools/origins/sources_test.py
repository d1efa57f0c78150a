"""A kernel's profile has its source text, however it was compiled and linked."""

import os
import unittest
from pathlib import Path

from harness import BUILD, CommandTest

HERE = Path(__file__).resolve().parent
PLACES = {"in the kernel", "in the helper", "in the given header"}


class SourceTest(CommandTest):
    def lines_run(self, *command, **variables):
        self.done = self.twinwarp("run", "--quiet", "--profile", "--stats", "s.jsonl", *command, **variables)
        [listing], [launch] = self.records(kind="listing"), self.records(kind="launch")
        places = (key.split(":") for key in launch["profile"]["lines"])
        return [listing["files"][int(file)]["text"][line] for file, line in places]

    def comments(self, *command, **variables):
        return {line.split("// ")[1] for line in self.lines_run(*command, **variables) if "// " in line}


class OpenCl(SourceTest):
    def test_objects_libraries_and_binaries_keep_their_sources_and_headers(self):
        self.write("on_disk.h", "static int on_disk(int x) { return x ^ 99; } // on disk\n")
        for way in "link", "link", "library", "save", "load":
            if way == "load":
                (self.folder / "on_disk.h").unlink()
            self.assertEqual(
                self.comments(BUILD / "tests/tools/origins/origins_linked", way), PLACES | {"on disk"}, way
            )


class Cuda(SourceTest):
    def build(self, *flags):
        command = "nvcc", "-x", "c++", "-std=c++20", "-cudart", "none", HERE / "compiled.cu", "-lcuda", "-o", "app"
        self.execute(*command, *flags, LD_PRELOAD="", LIBRARY_PATH=BUILD / "lib/twinwarp")
        return "./app"

    def check_ways(self, app, *ways, **variables):
        for way in ways:
            with self.subTest(way):
                self.assertEqual(self.comments(app, way, **variables), PLACES)
                self.assertEqual(self.done.stdout, "default_program:5\n")

    def test_a_program_that_is_linked_to_the_compilers(self):
        app = self.build("-lnvrtc", "-lnvJitLink", "-Xlinker", f"-z,now,-rpath,{os.environ['TOOLKIT_LIBRARIES']}")
        self.check_ways(app, "ptx", "load", "cubin", "load", "cuLink", "nvJitLink", "lto")
        self.check_ways(app, "ptx", XDG_CACHE_HOME="/dev/null/unwritable")
        ptx = " ".join(self.lines_run(app, "bare"))
        self.assertRegex(ptx, r"mul\.hi.*st\.global")
        on_its_own = self.execute(app, "log", LD_LIBRARY_PATH=BUILD / "lib/twinwarp").stdout
        self.assertIn("default_program(2): error", on_its_own)
        self.assertEqual(self.twinwarp("run", app, "log").stdout, on_its_own)

    def test_a_program_that_asks_their_files(self):
        libraries = os.environ["TOOLKIT_LIBRARIES"]
        for name in "libnvrtc", "libnvJitLink":
            (self.folder / f"{name}-renamed.so").symlink_to(Path(libraries, f"{name}.so"))
        self.check_ways(self.build("-DBY_DLSYM"), "cubin", "nvJitLink", LD_LIBRARY_PATH=libraries)


unittest.main()
