"""Registers and spills follow what ptxas decided, from a cubin or from the installed ptxas."""

import shutil
import unittest

from harness import BUILD, CommandTest

PROGRAMS = BUILD / "tests/api/loading"
LOCAL_SECTORS = "l1tex__t_sectors_pipe_lsu_mem_local.sum"


class Registers(CommandTest):
    def observe(self, program, **variables):
        """What it printed, its records' sources, and whether each kernel spilled."""
        stats = f"{len(list(self.folder.iterdir()))}.jsonl"
        variables = {"TWINWARP_PTXAS": "on", "XDG_CACHE_HOME": str(self.folder / "cache")} | variables
        done = self.twinwarp("run", "--stats", stats, PROGRAMS / program, **variables)
        launches = self.records(stats, "launch")
        sources = {launch["registers_from"] for launch in launches}
        return done.stdout, sources, [launch["metrics"][LOCAL_SECTORS] > 0 for launch in launches]

    def wrap_ptxas(self, script):
        (self.folder / self.write("ptxas", f"#!/bin/sh\n{script}\n")).chmod(0o755)
        return str(self.folder)

    def test_only_an_estimate_spills_what_ptxas_kept(self):
        printed, sources, spills = self.observe("crowded")
        self.assertRegex(printed, r"^\d+ 0\n32 [1-9]\d*\n$")
        self.assertEqual((sources, spills), ({"cubin"}, [False, True]))
        self.assertEqual(self.observe("crowded-ptx"), (printed, {"ptxas"}, [False, True]))
        for without in {"TWINWARP_PTXAS": "off"}, {"PATH": "/nowhere"}, {"PATH": self.wrap_ptxas("exit 1")}:
            self.assertEqual(self.observe("crowded-ptx", **without)[1:], ({"estimate"}, [True, True]))

    def test_ptxas_runs_once_for_each_kernel_without_a_cubin(self):
        path = self.wrap_ptxas(f'echo >>calls; exec "{shutil.which("ptxas")}" "$@"')
        for program in "crowded", "crowded-ptx", "crowded-ptx":
            self.assertEqual(self.observe(program, PATH=path)[2], [False, True])
        self.assertEqual((self.folder / "calls").read_text(), "\n\n")


if __name__ == "__main__":
    unittest.main()
