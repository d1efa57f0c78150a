#include "timing/sm/front_end/constant_cache.h"

enum { CONSTANT_BYTES = 1 << 16, OUTER_FILL_LINES = 2, WAYS = 8 };

void constants_flush(struct constant_cache *constants, const struct gpu_config *config, bool is_cold) {
    cache_configure(&constants->inner, config->constant_cache_bytes,
                    ways_that_divide(config->constant_cache_bytes / LINE_BYTES, WAYS));
    cache_configure(&constants->outer, CONSTANT_BYTES / OUTER_FILL_LINES, WAYS);
    constants->is_cold = is_cold;
}

void constants_free(struct constant_cache *constants) {
    cache_free(&constants->inner);
    cache_free(&constants->outer);
}

static uint64_t miss_cycles(struct constant_cache *constants, const struct gpu_config *config, uint32_t line) {
    if (cache_touch(&constants->inner, line)) return 0;
    if (cache_touch(&constants->outer, line / OUTER_FILL_LINES)) return config->constant_outer_cycles;
    return config->constant_miss_cycles + (constants->is_cold ? config->constant_cold_cycles : 0);
}

uint64_t constants_read(struct constant_cache *constants, const struct gpu_config *config, uint64_t now,
                        unsigned addresses, const struct line_access *lines, unsigned line_count) {
    uint64_t slowest = 0;
    for (unsigned i = 0; i < line_count; i++) {
        uint64_t cycles = miss_cycles(constants, config, lines[i].line);
        slowest = MAX(slowest, cycles);
    }
    constants->free_at =
        MAX(constants->free_at, now) + (uint64_t)config->constant_replay_cycles * (addresses - 1) + slowest;
    return constants->free_at + config->constant_latency;
}
