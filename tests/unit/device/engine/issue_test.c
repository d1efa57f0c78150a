// The issue loop counts in bytes and in 32 bits. None of that may show, however long anything takes.
#include "tests/unit/device/engine/bed.h"
#include "tests/unit/device/seeded.h"

#include <stdio.h>
#include <stdlib.h>

static unsigned short_or_long(void) { return 1 + random_below(random_below(4) ? 8 : 700); }

static void assert_same_metrics(struct trial trial, const char *settings, const char *more,
                                const struct outcome *expected) {
    char all[512];
    snprintf(all, sizeof all, "%s %s", settings, more);
    trial.settings = all;
    struct outcome outcome = run_cleanly(trial);
    for (size_t i = 0; i < expected->launch.metric_count; i++)
        if (outcome.launch.metrics[i].value != expected->launch.metrics[i].value)
            fail_msg("%s is %g and not %g with %s", outcome.launch.metrics[i].name, outcome.launch.metrics[i].value,
                     expected->launch.metrics[i].value, all);
}

TEST(neither_the_epochs_length_nor_the_hosts_vectors_change_a_cycle) {
    for (unsigned round = 0; round < 40; round++) {
        char settings[400];
        int used =
            snprintf(settings, sizeof settings, "gpu.sms=2 crossbar.latency=150 sm.subcores=%u sm.scheduler=greedy-%s",
                     1 + round % 8, round / 8 % 2 ? "oldest" : "youngest");
        static const char *const keys[] = {"alu.latency",    "alu.interval",     "imad.interval", "fp32.latency",
                                           "fp64.interval",  "sfu.latency",      "sfu.interval",  "lsu.interval",
                                           "shared.latency", "sm.barrier_cycles"};
        for (size_t i = 0; i < COUNT_OF(keys); i++)
            used += snprintf(settings + used, sizeof settings - used, " %s=%u", keys[i], short_or_long());
        struct trial trial = {.file = "timing.ptx",
                              .kernel = "pipelines",
                              .timed = true,
                              .blocks = 7,
                              .threads = 32 * (1 + random_below(24)),
                              .n = 3,
                              .settings = settings};
        struct outcome expected = run_cleanly(trial);
        assert_same_metrics(trial, settings, "gpu.epoch_cycles=1", &expected);
        assert_same_metrics(trial, settings, "gpu.epoch_cycles=77", &expected);
        setenv("TWINWARP_ISA", "baseline", true);
        assert_same_metrics(trial, settings, "", &expected);
        unsetenv("TWINWARP_ISA");
    }
}

TEST(a_chain_takes_as_long_after_hundreds_of_millions_of_cycles) {
    struct trial trial = {
        .file = "timing.ptx", .kernel = "timed_chains", .threads = 1, .n = 150000, .settings = "sfu.latency=1000"};
    assert_true(cycles_of(trial) > 1 << 28);
    assert_in_range(bed_data[0], 2000, 2020);
    assert_int_equal(bed_data[1], bed_data[0]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neither_the_epochs_length_nor_the_hosts_vectors_change_a_cycle),
        cmocka_unit_test(a_chain_takes_as_long_after_hundreds_of_millions_of_cycles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
