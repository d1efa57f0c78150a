// An SM's path to constant memory: a small cache, and behind it one that holds all that the SM has read in a launch.
#pragma once

#include "timing/config/config.h"
#include "timing/memory/cache.h"
#include "timing/sm/load_store/coalesce.h"

struct constant_cache {
    struct cache inner, outer;
    uint64_t free_at; // it serves loads in order, so all wait for a miss
    bool is_cold;     // L2 does not have the constants either
};

void constants_flush(struct constant_cache *constants, const struct gpu_config *config, bool is_cold);
void constants_free(struct constant_cache *constants);
// Returns when a load of so many distinct addresses, in these lines, has its values.
uint64_t constants_read(struct constant_cache *constants, const struct gpu_config *config, uint64_t now,
                        unsigned addresses, const struct line_access *lines, unsigned line_count);
