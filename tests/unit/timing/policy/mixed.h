// Runs mixed.ptx, and checks its results.
#pragma once

#include "tests/unit/device/engine/bed.h"

enum { MIXED_THREADS = 96, MIXED_TURNS = 4, MIXED_INPUT = 65536, MIXED_SUMS = 1024 };

static inline uint32_t mixed_input(uint32_t word) { return word * 0x9e3779b9 >> 12; }

static inline struct outcome run_mixed(const char *settings, uint32_t blocks, unsigned host_threads) {
    memset(bed_data, 0, MIXED_INPUT * sizeof *bed_data);
    for (uint32_t word = 0; word < MIXED_INPUT; word++) bed_data[MIXED_INPUT + word] = mixed_input(word);
    return run_trial((struct trial){.file = "mixed.ptx",
                                    .kernel = "mixed",
                                    .blocks = blocks,
                                    .threads = MIXED_THREADS,
                                    .n = MIXED_TURNS,
                                    .timed = true,
                                    .settings = settings,
                                    .host_threads = host_threads,
                                    .keeps_data = true});
}

static inline bool mixed_is_right(uint32_t blocks) {
    uint32_t total = 0;
    for (uint32_t i = 0; i < blocks * MIXED_THREADS; i++) {
        uint32_t neighbour = i - i % MIXED_THREADS + (i + 32) % MIXED_THREADS, sum = 0;
        for (uint32_t n = 1; n <= MIXED_TURNS; n++) sum += 2 * mixed_input((5 * neighbour + 1024 * n) % MIXED_INPUT);
        if (bed_data[MIXED_SUMS + i] != sum) return false;
        total += sum;
    }
    return bed_data[0] == 0 && bed_data[32] == blocks * MIXED_THREADS / 32 && bed_data[64] == total;
}
