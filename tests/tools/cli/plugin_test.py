"""Plug-ins as users make them: built outside the tree, against the installed header alone."""

import os
import re
import unittest

from harness import BUILD, GUEST, SOURCE, CommandTest

EXAMPLES = SOURCE / "examples" / "plugins"
GUIDE = (SOURCE / "docs" / "extending.md").read_text()

# Prints each event.
WITNESS = r"""
#include <stdio.h>
#include <twinwarp/plugin.h>
#define HOOK(name, ...) static void name(struct tw_self *self, const struct tw_observed_launch *launch, ##__VA_ARGS__)
static const struct tw_counter counters[] = {{"executed"}, {"issued"}, {"in-dram"}, {0}};
static const struct tw_key keys[] = {{"greeting", TW_TEXT, "hello"}, {"share", TW_REAL_NUMBER, "-0.5"}, {0}};
static void start(struct tw_self *self) { printf("%s %g\n", tw_text(self, "greeting"), tw_number(self, "share")); }
static void stop(struct tw_self *self) { printf("%d launches\n", *(int *)self->state); }
HOOK(begin) { ++*(int *)self->state; }
HOOK(end) { printf("%lu %s %g\n", launch->id, launch->kernel, tw_metric(self, "launch__grid_size")); }
HOOK(execute, const struct tw_warp *warp, uint32_t lanes) { tw_count(self, 0, 1); }
HOOK(issue, const struct tw_warp *warp, uint64_t cycle) { tw_count(self, 1, 1); }
HOOK(visit, const struct tw_visit *visit) { tw_count(self, 2, visit->level == TW_DRAM); }
HOOK(access, const struct tw_warp *warp, const struct tw_access *access) {
    uint64_t *first = launch->state;
    if (!*first) *first = access->address[0];
    printf("%s +%lu\n", warp->instruction->opcode, access->address[0] - *first);
}
static const struct tw_observer observer = {
    sizeof(int), 8, counters, start, stop, begin, end, execute, access, issue, visit};
TW_PLUGIN(.name = "witness", .keys = keys, .observer = &observer);
"""


class PluginTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.execute(os.environ["CMAKE"], "--install", BUILD / "timing", "--prefix", "prefix")

    def build(self, source, name="mine", *flags):
        self.write(f"{name}.c", source)
        self.execute("cc", "-shared", "-fPIC", "-O2", "-Iprefix/include", *flags, f"{name}.c", "-o", f"{name}.so")
        return f"{name}.so"

    def example(self, name):
        return self.build((EXAMPLES / f"{name}.c").read_text(), name, "-std=c99", "-Wall", "-Wextra", "-Werror")

    def test_the_guide_shows_the_examples_as_they_are(self):
        blocks = re.findall(r"```c\n(.*?)```", GUIDE, re.S)
        self.assertEqual(blocks[2:], [(EXAMPLES / name).read_text() for name in ("memory_first.c", "uniform_loads.c")])
        self.launches("append count", "--plugin", self.build(blocks[0]), "--set", "sm.scheduler=lowest")
        self.assertEqual(self.done.stdout, "1\n")
        self.launches("append count", "--plugin", self.build(blocks[1]), "--set", "sm.scheduler=staggered")
        self.assertEqual(self.done.stdout, "1\n")

    def test_keys_and_counters_appear_in_config_and_in_the_records(self):
        options = ["--plugin", self.example("memory_first"), "--set", "sm.scheduler=memory-first"]
        options += ["--set", "eager.most_loading=7"]
        printed = self.twinwarp("config", *options).stdout
        self.assertRegex(printed, r"\[eager\]\nmost_loading = 7 +; With so many .* \(0 to 64 warps\)")
        self.assertIn("; counter sm.memory-first.overtakes: Picks of", printed)
        (launch,) = self.launches("append", *options[:2], "--gpu", self.write("saved.ini", printed))
        self.assertEqual(self.records(kind="run")[0]["config"]["eager.most_loading"], 7)
        self.assertEqual(launch["metrics"]["sm.memory-first.overtakes"], 0)  # there is one warp
        self.assert_refused(["config", *options, "--set", "eager.most_loading=65"], "eager.most_loading", "0 to 64")
        self.assert_refused(["config", "saved.ini"], "saved.ini:", "memory-first", "--plugin")

    def test_the_example_scheduler_overtakes_and_changes_the_time(self):
        def metrics(*settings):
            options = [word for setting in ("gpu.sms=1", *settings) for word in ("--set", setting)]
            (launch,) = self.launches("crowd count", "--plugin", plugin, *options)
            self.assertEqual(self.done.stdout, "4096\n")
            return launch["metrics"]

        plugin, cycles = self.example("memory_first"), "gpc__cycles_elapsed.max"
        eager, oldest = metrics("sm.scheduler=memory-first"), metrics("sm.scheduler=oldest")
        never = metrics("sm.scheduler=memory-first", "eager.most_loading=0")
        self.assertGreater(eager["sm.memory-first.overtakes"], 0)
        self.assertNotEqual(eager[cycles], oldest[cycles])
        self.assertEqual(never, oldest | {"sm.memory-first.overtakes": 0})

    def test_the_example_observer_counts_in_either_mode_and_changes_nothing(self):
        plugin = self.example("uniform_loads")
        self.assertIn("; counter uniformity.loads: ", self.twinwarp("config", "--plugin", plugin).stdout)
        for mode in ("timing", "functional"):
            (plain,) = self.launches("slow", "--mode", mode)
            (watched,) = self.launches("slow", "--mode", mode, "--plugin", plugin, "--plugin", f"./{plugin}")
            self.assertEqual(
                watched["metrics"], plain["metrics"] | {"uniformity.loads": 300, "uniformity.uniform": 300}
            )

    def test_an_observer_sees_each_event(self):
        plugin = self.build(WITNESS)
        first, _ = self.launches("append append", "--plugin", plugin, "--set", "witness.greeting=good day")
        events = ["good day -0.5", "ld +0", "atom +0", "st +4", "0 demo::append<int> 1"]
        events += ["ld +0", "atom +0", "st +8", "1 demo::append<int> 1", "2 launches"]
        self.assertEqual(self.done.stdout.splitlines(), events)
        self.assertEqual(first["metrics"]["witness.executed"], first["metrics"]["witness.issued"])
        self.assertGreater(first["metrics"]["witness.issued"], 5)
        self.assertEqual(first["metrics"]["witness.in-dram"], 1)

    def test_an_observer_that_misuses_a_service_is_named(self):
        plugin = self.build(WITNESS.replace('(self, "share")', '(self, "shares")'))
        self.assertIn("'witness' asked for", self.twinwarp("run", "--plugin", plugin, GUEST, status=3).stderr)
        (launch,) = self.launches("append", "--plugin", self.build(WITNESS.replace("(self, 1, 1)", "(self, 3, 1)")))
        self.assertIn("'witness' counted", self.done.stderr)
        self.assertEqual(launch["error"], "failed")

    def test_each_instance_of_a_policy_stops_at_exit(self):
        source = re.search(r"```c\n(.*?)```", GUIDE, re.S)[1].replace(".pick_warp", ".stop = stop, .pick_warp")
        stop = (
            '#include <stdio.h>\n#include <twinwarp/plugin.h>\nstatic void stop(struct tw_self *s) { puts("end"); }\n'
        )
        self.launches("append", "--plugin", self.build(stop + source), "--set", "sm.scheduler=lowest")
        self.assertEqual(self.done.stdout, "end\n" * 4)

    def test_what_is_no_plugin_of_this_version_is_refused_by_name(self):
        header = "#include <twinwarp/plugin.h>\n"
        future = header + 'const struct tw_plugin twinwarp_plugin = {TW_PLUGIN_VERSION + 1, "mine"};'
        unlinked = header + 'void absent(void); void use(void) { absent(); } TW_PLUGIN(.name = "mine");'
        for path, cause in (
            ("missing.so", "No such file"),
            (self.build(future, "future"), "built for version 3 of the interface, and this twinwarp has version 2"),
            (self.build("int nothing;", "plain"), "needs a TW_PLUGIN"),
            (self.build(unlinked, "unlinked"), "undefined symbol: absent"),
            ("plain.c", "cc -shared"),
        ):
            self.assert_refused(["run", "--plugin", path, "echo", "started"], path, cause)
        done = self.execute(GUEST, status=3, TWINWARP_PLUGIN=str(self.folder / "future.so").replace(",", "\\,"))
        self.assertIn("future.so was built for version 3", done.stderr)
        twins = [self.build(header + 'TW_PLUGIN(.name = "twin");', name) for name in "ab"]
        self.assert_refused(["config", "--plugin", ",".join(twins)], "b.so is named 'twin', as another is")


if __name__ == "__main__":
    unittest.main()
